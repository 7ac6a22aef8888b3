"""Rules between the words and categories of different products in one order.

"Who buys an SSD also buys an enclosure" holds for a disk that has never sold. These are the generalised rules
of Srikant and Agrawal (1995), with the words of a name standing beside its categories. `word_search` finds
them, and this module holds what it found.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.metrics import Metrics
from mining.ranking.terms import Term, Terms
from mining.text.sparse import SparseRows

ADDED_BUYERS = 5  # to the denominator of a rule's confidence, so that thin evidence counts less
ADDED_SHARE = 0.003  # to its consequent's share of the sales, for the same reason


def _empty(dtype: type) -> Callable[[], NDArray[Any]]:
    return lambda: np.empty(0, dtype)


class WordRule(NamedTuple):
    antecedent: Term
    consequent: Term
    count: int  # type: ignore[assignment]  # the buyers who had both in one order
    confidence: float
    lift: float


@dataclass(frozen=True, eq=False)
class WordRuleTable:
    """A row for each rule, in order of antecedent. Its sides are codes of `Terms`; counts are of buyers."""

    antecedent: NDArray[np.int32] = field(default_factory=_empty(np.int32))
    consequent: NDArray[np.int32] = field(default_factory=_empty(np.int32))
    count: NDArray[np.int32] = field(default_factory=_empty(np.int32))
    antecedent_count: NDArray[np.int32] = field(default_factory=_empty(np.int32))
    consequent_count: NDArray[np.int32] = field(default_factory=_empty(np.int32))
    # About how many more times than usual the consequent sells with the antecedent; see `strength`.
    score: NDArray[np.float32] = field(default_factory=_empty(np.float32))
    # Whether the rule is beyond doubt by itself. The others are only hints, which count when several agree.
    is_real: NDArray[np.bool_] = field(default_factory=_empty(bool))
    buyer_count: int = 0

    def __len__(self) -> int:
        return len(self.antecedent)

    def take(self, rows: NDArray[Any]) -> Self:
        columns = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "buyer_count"}
        return type(self)(
            **{name: column[rows] for name, column in columns.items()}, buyer_count=self.buyer_count
        )

    def measures(self) -> Metrics:
        return Metrics(self.count, self.antecedent_count, self.consequent_count, self.buyer_count)


def strength(count: Any, expected: Any, antecedent_count: Any, consequent_share: Any) -> NDArray[np.float32]:
    """The confidence that chance does not explain, over the consequent's share of the sales."""
    added_confidence = np.maximum(count - expected, 0) / (antecedent_count + ADDED_BUYERS)
    return np.asarray(added_confidence / (consequent_share + ADDED_SHARE), np.float32)


@dataclass(frozen=True, eq=False)
class WordRules:
    """A table of rules, with the terms that its codes stand for."""

    table: WordRuleTable
    terms: Terms

    @cached_property
    def scores(self) -> SparseRows:
        """Antecedents x consequents. Its cells are the table's rows."""
        starts = self.table.antecedent.searchsorted(np.arange(self.terms.first_item + 1))
        return SparseRows(starts, self.table.consequent, self.table.score)

    def listed(self) -> list[WordRule]:
        """The real rules between words and categories, the best attested first.

        Words that always come together, such as a brand and its only product, give rules with the very same
        counts. All but the first of those are listed last.
        """
        table = self.table
        rows = np.flatnonzero(table.is_real & (table.consequent < self.terms.first_item))
        real = table.take(rows)
        counts = np.column_stack([real.count, real.antecedent_count, real.consequent_count])
        is_repeat = np.ones(len(rows), bool)
        is_repeat[np.unique(counts, axis=0, return_index=True)[1]] = False
        evidence = real.count * np.log(real.measures().lift)
        return self.at(rows[np.lexsort((-evidence, is_repeat))])

    def at(self, rows: NDArray[Any]) -> list[WordRule]:
        table, term = self.table.take(rows), self.terms.term
        measures = table.measures()
        columns = table.antecedent, table.consequent, table.count, measures.confidence, measures.lift
        return [
            WordRule(term(antecedent), term(consequent), *figures)
            for antecedent, consequent, *figures in zip(*(column.tolist() for column in columns), strict=True)
        ]
