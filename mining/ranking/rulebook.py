"""The fitted rules of a shop, filed by lead."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.ranking.scoring import Ranked, Scorer, Shelf


@dataclass(frozen=True, eq=False)
class RuleTable:
    """Parallel arrays with a row for each rule, in order of lead, then consequent, then length.

    An item's code is its rank by sales: 0 is the bestseller. A rule's lead is the rarest item of its
    antecedent, which keeps the shelves of bestsellers short.
    """

    antecedent: NDArray[np.int32]  # rules x width, falling and padded with -1; column 0 is the lead
    consequent: NDArray[np.int32]
    count: NDArray[np.int32]
    antecedent_count: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.consequent)

    @cached_property
    def leads(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.antecedent[:, 0])

    @cached_property
    def sizes(self) -> NDArray[np.int32]:
        """The number of items in each antecedent."""
        return np.asarray(sum((column >= 0).astype(np.int32) for column in self.antecedent.T))

    def shelf_starts(self, item_count: int) -> NDArray[np.intp]:
        """The rules of lead `code` are the rows `starts[code]:starts[code + 1]`."""
        return np.searchsorted(self.leads, np.arange(item_count + 1, dtype=np.int32))

    def book_order(self) -> NDArray[np.intp]:
        """The order that sorts a table being built."""
        pair = self.leads.astype(np.int64) * (int(self.consequent.max(initial=0)) + 1) + self.consequent
        return np.argsort(pair * self.antecedent.shape[1] + self.sizes, kind="stable")

    def take(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        if len(tables) == 1:
            return tables[0]
        return cls(*(np.concatenate([getattr(each, field.name) for each in tables]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class RuleBook(RuleTable):
    score: NDArray[np.float64]
    cart_score: NDArray[np.float64]
    items: Sequence[Any]  # code -> the caller's own item
    item_counts: NDArray[np.int64]
    baskets: int
    scorer: Scorer
    report: dict[str, Any]

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return self.shelf_starts(len(self.items))

    def shelf(self, code: int) -> Shelf:
        """The rules filed under an item; none for a negative code, which stands for an unknown item."""
        rows = slice(self.starts[code], self.starts[code + 1]) if code >= 0 else slice(0)
        others = self.antecedent[rows, 1:].astype(np.int64)
        return Shelf(others, self.consequent[rows], self.score[rows], self.cart_score[rows])

    def rank(self, cart: Sequence[int]) -> Ranked:
        return self.scorer.rank([self.shelf(code) for code in cart], cart)
