"""The fitted rules of a shop, filed by lead."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.archive import Archived
from mining.scoring import Ranked, Scorer, Shelf


@dataclass(frozen=True, eq=False)
class Part(Archived):
    """Parallel arrays with a row for each rule."""

    antecedent: NDArray[np.int32]  # rules x width, padded with -1; column 0 is the lead
    consequent: NDArray[np.int32]
    count: NDArray[np.int64]
    antecedent_count: NDArray[np.int64]
    score: NDArray[np.float64]
    cart_score: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.consequent)

    def columns(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(Part)]

    def take(self, rows: NDArray[Any]) -> "Part":
        return Part(*(column[rows] for column in self.columns()))

    @classmethod
    def join(cls, parts: Sequence["Part"]) -> Self:
        return cls(*map(np.concatenate, zip(*(part.columns() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class RuleBook(Part):
    """Rules in rising order of lead. An item's code is its rank by sales: 0 is the bestseller."""

    items: Sequence[Any]
    item_counts: NDArray[np.int64]
    baskets: int
    scorer: Scorer
    report: dict[str, Any]

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The rules of lead `code` are the rows `starts[code]:starts[code + 1]`."""
        return np.searchsorted(self.antecedent[:, 0], np.arange(len(self.items) + 1))

    def shelf(self, code: int) -> Shelf:
        """The rules filed under an item; none for a negative code, which stands for an unknown item."""
        rows = slice(self.starts[code], self.starts[code + 1]) if code >= 0 else slice(0)
        others = self.antecedent[rows, 1:].astype(np.int64)
        return Shelf(others, self.consequent[rows], self.score[rows], self.cart_score[rows])

    def rank(self, cart: Sequence[int]) -> Ranked:
        return self.scorer.rank([self.shelf(code) for code in cart], cart)
