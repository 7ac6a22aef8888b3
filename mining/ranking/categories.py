"""Which categories each item is in, as arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.errors import InputError

ItemCategories = Mapping[Any, Iterable[Hashable]]


class Categories(NamedTuple):
    """Item `n` is in the categories whose places in `names` are `codes[starts[n]:starts[n + 1]]`."""

    names: tuple[str, ...]
    starts: NDArray[np.int64]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, items: Sequence[Any], categories: ItemCategories) -> Self:
        if not categories:
            return cls((), np.zeros(len(items) + 1, np.int64), np.empty(0, np.int32))
        listed = [categories.get(item, ()) for item in items]
        kinds = set(map(type, listed))
        if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
            raise InputError("categories must map each item to a list, such as {'torch': ['lights']}.")
        by_item = [sorted(set(map(str, own))) for own in listed]
        names = tuple(sorted(set(chain.from_iterable(by_item))))
        code_of = {name: code for code, name in enumerate(names)}
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(by_item)), np.int32)
        return cls(names, np.cumsum([0, *map(len, by_item)]), codes)
