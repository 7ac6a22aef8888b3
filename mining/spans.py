"""Index arrays for several ranges at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ranges(firsts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.int64]:
    """The numbers of several ranges, one range after the other.

    >>> ranges(np.array([10, 5]), np.array([2, 3])).tolist()
    [10, 11, 5, 6, 7]
    """
    numbers: NDArray[np.int64] = (firsts - sizes.cumsum(dtype=np.int64) + sizes).repeat(sizes)
    return numbers + np.arange(len(numbers))


def spans(
    starts: NDArray[Any], rows: NDArray[Any], most: int | None = None
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The places `starts[row]:starts[row + 1]` of each row, or their first `most`, and whose each is."""
    firsts = starts[rows]
    sizes = starts[rows + 1] - firsts
    if most is not None:
        sizes = np.minimum(sizes, most)
    return ranges(firsts, sizes), np.arange(len(rows)).repeat(sizes)
