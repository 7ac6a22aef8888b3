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
    """What ranking needs besides the shelves. A bestseller scores as a rule that always fires."""

    bestsellers: NDArray[np.int64]  # in order of sales
    score: NDArray[np.float64]
    cart_score: NDArray[np.float64]
    adds_up: bool = True  # otherwise a candidate scores as its best rule does

    def to_json(self) -> dict[str, Any]:
        """A dict of plain lists and numbers, fit for a JSON column."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        scores = np.array(data["score"], np.float64), np.array(data["cart_score"], np.float64)
        return cls(np.array(data["bestsellers"], np.int64), *scores, data["adds_up"])

    def rank(self, shelves: Sequence[Shelf], cart: Sequence[int], popular: bool = True) -> Ranked:
        """Score what the rules suggest, ties by code. `shelves[i]` is filed under `cart[i]`.

        The codes in `cart` are distinct; one below -1 stands for an item that the book does not know.
        """
        # Shelves go in order of code, so that neither a sum nor a tie depends on the cart's order.
        places = sorted(range(len(cart)), key=cart.__getitem__)
        rules = [shelves[place] for place in places]
        starts = np.cumsum([0, *(len(shelf.consequent) for shelf in rules)])
        shown = slice(None if popular else 0)
        item = np.concatenate(
            [*(shelf.consequent for shelf in rules), self.bestsellers[shown]], dtype=np.int64
        )
        score = np.concatenate([*(shelf.score for shelf in rules), self.score[shown]])
        others = _others(rules, starts.tolist(), len(item))
        points = score
        if len(cart) > 1:
            points = np.concatenate([*(shelf.cart_score for shelf in rules), self.cart_score[shown]])
            if self.adds_up and len(others):  # a large cart fires many longer rules that say the same
                points[others[0] != -1] /= len(cart)

        rows = _firing(others, item, cart)
        if not len(rows) or rows[0] >= starts[-1]:  # no rule fires: plain bestsellers, all scoring 0
            return Ranked(item[rows], np.zeros(len(rows)), *np.full((2, len(rows)), -1))
        rows = rows[item[rows].argsort(kind="stable")]
        item = item[rows]
        is_first = np.ones(len(rows), bool)
        np.not_equal(item[1:], item[:-1], out=is_first[1:])
        firsts = is_first.nonzero()[0]
        totals = (np.add if self.adds_up else np.maximum).reduceat(points[rows], firsts)

        # The rule with the highest page score explains a candidate; any rule comes before none.
        strength = np.where(rows < starts[-1], score[rows], -np.inf)
        strongest = strength == np.maximum.reduceat(strength, firsts)[is_first.cumsum() - 1]
        reasons = np.minimum.reduceat(np.where(strongest, rows, len(score)), firsts)

        best = (-totals).argsort(kind="stable")
        reasons = reasons[best]
        slot = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(score)))[reasons]
        shelf = np.array([*places, -1])[slot]
        row = np.where(shelf >= 0, reasons - starts[slot], -1)
        return Ranked(item[firsts[best]], totals[best], shelf, row)


def _others(shelves: Sequence[Shelf], starts: Sequence[int], rows: int) -> NDArray[np.int64]:
    """The shelves' further antecedent items, whatever their widths, as one width x rows table."""
    others = np.full((max((shelf.others.shape[1] for shelf in shelves), default=0), rows), -1)
    for shelf, start in zip(shelves, starts, strict=False):
        length, width = shelf.others.shape
        others[:width, start : start + length] = shelf.others.T
    return others


def _firing(others: NDArray[np.int64], item: NDArray[np.int64], cart: Sequence[int]) -> NDArray[np.intp]:
    """The rows whose further antecedent items are all in the cart, and whose consequent is not."""
    known = [code for code in cart if code >= 0]
    # Higher codes clip to the last but one entry, and the padding, -1, reads the last.
    beyond = max(known, default=-1) + 1
    in_cart = np.zeros(beyond + 2, bool)
    in_cart[[*known, -1]] = True
    fires = in_cart[np.minimum(others, beyond)].all(axis=0) & ~in_cart[np.minimum(item, beyond)]
    return np.flatnonzero(fires)
