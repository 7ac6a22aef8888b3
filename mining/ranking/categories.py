"""Baskets of categories, for rules between them (Srikant and Agrawal, 1995)."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.encoding.codes import encode_objects, without_repeats
from mining.errors import InputError
from mining.gather import gather
from mining.ranking.purchases import Ints, Longs
from mining.ranking.rules import RuleTable
from mining.spans import spans

ItemCategories = Mapping[Any, Iterable[Hashable]]


@dataclass(frozen=True, eq=False)
class Categories:
    """Item `n` is in the categories numbered `codes[starts[n]:starts[n + 1]]`."""

    names: tuple[str, ...]
    starts: Longs
    codes: Ints

    @classmethod
    def of(cls, items: Sequence[Any], categories: ItemCategories | None) -> Self:
        if not categories:
            return cls((), np.zeros(len(items) + 1, np.int64), np.empty(0, np.int32))
        if not isinstance(categories, Mapping):
            raise InputError("categories must map each item to a list of its categories.")
        listed = [categories.get(item, ()) for item in items]
        if any(
            issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in set(map(type, listed))
        ):
            raise InputError("categories must map each item to a list, such as {'torch': ['lights']}.")
        # Few lists differ, so each is put in order once.
        list_of_item, distinct = encode_objects(map(tuple, listed), "categories")
        own = [sorted(set(map(str, names))) for names in distinct]
        numbers = {name: number for number, name in enumerate(sorted(set(chain.from_iterable(own))))}
        codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(own)), np.int32)
        return cls(tuple(numbers), *gather(np.cumsum([0, *map(len, own)]), codes, list_of_item))

    def baskets(self, baskets: Baskets) -> Baskets:
        """The same orders, each with the categories of its items. A last code stands for having none."""
        sizes = np.diff(self.starts)
        own_starts = np.append(0, np.maximum(sizes, 1).cumsum())
        own = np.insert(self.codes, self.starts[:-1][sizes == 0], len(self.names))
        line_starts, codes = gather(own_starts, own, baskets.codes)
        starts, codes = without_repeats(line_starts[baskets.starts], codes, len(self.names) + 1)
        return replace(baskets, starts=starts, codes=codes, items=(*self.names, None))

    def apart(self, rules: RuleTable) -> NDArray[np.bool_]:
        """Whether no item is in both of a rule's categories. One that is would make the rule by itself."""
        item = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        others, own = spans(self.starts, item)
        size = np.int64(len(self.names))
        return ~np.isin(rules.leads * size + rules.consequent, self.codes[own] * size + self.codes[others])
