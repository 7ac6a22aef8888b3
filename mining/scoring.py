"""Rank the candidates for a page or a cart. Web processes import this module: NumPy only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Shelf(NamedTuple):
    """The rules filed under one lead, in book order."""

    others: NDArray[np.int64]  # rules x width: the further antecedent items, padded with -1
    consequent: NDArray[np.integer[Any]]
    score: NDArray[np.float64]
    cart_score: NDArray[np.float64]


class Ranked(NamedTuple):
    """Every candidate, best first. Rule `row` of shelf `shelf` explains it; both are -1 for a bestseller."""

    items: NDArray[np.int64]
    scores: NDArray[np.float64]
    shelf: NDArray[np.int64]
    row: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Scorer:
    """What ranking needs besides the shelves."""

    bestsellers: NDArray[np.int64]
    popularity: NDArray[np.float64]

    def to_json(self) -> dict[str, Any]:
        """A dict of plain lists and numbers, fit for a JSON column."""
        return {"bestsellers": self.bestsellers.tolist(), "popularity": self.popularity.tolist()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(np.array(data["bestsellers"], np.int64), np.array(data["popularity"], np.float64))

    def rank(self, shelves: Sequence[Shelf], cart: Sequence[int], popular: bool = True) -> Ranked:
        """Score what the rules on `shelves` suggest. `shelves[i]` belongs to the item `cart[i]`."""
        codes = np.asarray(cart, np.int64)
        items, scores, shelf, row = [], [], [], []
        for place in np.argsort(codes):
            rules = shelves[place]
            rows = np.flatnonzero(((rules.others == -1) | np.isin(rules.others, codes)).all(axis=1))
            items.append(rules.consequent[rows])
            scores.append((rules.score if len(cart) == 1 else rules.cart_score)[rows])
            shelf.append(np.full(len(rows), place))
            row.append(rows)
        kept = len(self.bestsellers) if popular else 0
        item = np.concatenate([*items, self.bestsellers[:kept]])
        score = np.concatenate([*scores, self.popularity[:kept]])
        at = np.concatenate([*shelf, np.full(kept, -1)])
        line = np.concatenate([*row, np.full(kept, -1)])
        order = np.lexsort((-score, at < 0, item))
        candidates, first, group = np.unique(item[order], return_index=True, return_inverse=True)
        total = np.bincount(group, score[order])
        best = np.argsort(-total, kind="stable")
        best = best[~np.isin(candidates[best], codes)]
        return Ranked(candidates[best], total[best], at[order[first[best]]], line[order[first[best]]])
