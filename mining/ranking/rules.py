"""Rules as parallel arrays, which is how a fit, the store and scoring pass them to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class RuleTable:
    """A row for each rule. A rule is filed under its lead: the highest item code of its antecedent.

    The bestsellers have the lowest codes, so the lead is the antecedent's rarest item. That keeps the
    many longer rules that involve a bestseller from all being filed under it.
    """

    antecedent: NDArray[np.int32]  # rules x width, falling and padded with -1; column 0 is the lead
    consequent: NDArray[np.int32]
    later: NDArray[np.bool_]  # "went on to buy": the counts are of customers, not of orders
    count: NDArray[np.int32]
    antecedent_count: NDArray[np.int32]
    score: NDArray[np.float32]  # on a product's page
    cart_score: NDArray[np.float32]  # in a cart of several products

    def __len__(self) -> int:
        return len(self.consequent)

    @cached_property
    def leads(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.antecedent[:, 0])

    @cached_property
    def sizes(self) -> NDArray[np.int32]:
        """The number of items in each antecedent."""
        return np.asarray((self.antecedent >= 0).sum(axis=1, dtype=np.int32))

    def take(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.antecedent[rows], *(column[rows] for column in self._flat_columns()))

    def of_lead(self, code: int) -> Self:
        """The rules filed under an item, in a table that is in order of lead."""
        return self.take(slice(*self.leads.searchsorted(np.array([code, code + 1], np.int32))))

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        if len(tables) == 1:
            return tables[0]
        if not tables:
            codes, scores = np.empty(0, np.int32), np.empty(0, np.float32)
            return cls(codes.reshape(0, 1), codes, np.empty(0, bool), codes, codes, scores, scores)
        columns = list(map(np.concatenate, zip(*(table._flat_columns() for table in tables), strict=True)))
        width = max(table.antecedent.shape[1] for table in tables)
        antecedent, start = np.full((len(columns[0]), width), -1, np.int32), 0
        for table in tables:
            rows, own_width = table.antecedent.shape
            antecedent[start : start + rows, :own_width] = table.antecedent
            start += rows
        return cls(antecedent, *columns)

    def identities(self) -> NDArray[np.uint64]:
        """A hash of each rule's antecedent, consequent and kind, but not of its counts or scores."""
        antecedent = scrambled(self.antecedent + 1).sum(axis=1, dtype=np.uint64)
        return scrambled(scrambled(antecedent + self.consequent.astype(np.uint64)) + self.later)

    def _flat_columns(self) -> tuple[NDArray[Any], ...]:
        return self.consequent, self.later, self.count, self.antecedent_count, self.score, self.cart_score


def scrambled(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each number. Their sum is a hash of the set, to which the number 0 adds nothing."""
    hashes = numbers.astype(np.uint64)
    for _ in range(3):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes
