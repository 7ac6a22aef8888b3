"""Pick out baskets and change their codes, with no index as long as their lines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel, read_only

Starts = NDArray[np.int64]
Codes = NDArray[np.int32]


def gather(starts: Starts, codes: Codes, baskets: NDArray[Any]) -> tuple[Starts, Codes]:
    """The starts and codes of these baskets, in this order. One may come more than once."""
    begins = starts[baskets]
    new_starts = np.append(0, (starts[1:][baskets] - begins).cumsum())
    new_codes = np.empty(new_starts[-1], np.int32)
    _copy(read_only(codes, np.int32), begins, new_starts, new_codes)
    return new_starts, new_codes


@kernel
def _copy(codes: Codes, begins: Starts, new_starts: Starts, new_codes: Codes) -> None:
    for basket in range(len(begins)):
        begin, start = np.uint64(begins[basket]), np.uint64(new_starts[basket])
        for line in range(np.uint64(new_starts[basket + 1]) - start):
            new_codes[start + line] = codes[begin + line]


@kernel
def recode(codes: Codes, new: Codes, recoded: Codes) -> None:
    """`recoded[:] = new[codes]`, with no array in between. It may be `codes` itself."""
    for line in range(len(codes)):
        recoded[line] = new[np.uint32(codes[line])]
