"""Fit a rule book and ask it for suggestions."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from mining.baskets import Baskets
from mining.options import Options
from mining.rulebook import RuleBook
from mining.sharding import make_plan, merge, mine_share


@dataclass(frozen=True)
class Suggestion:
    item: Any
    score: float
    rule: Any  # the rule that best explains it; None for a bestseller


class Recommender:
    def __init__(self, book: RuleBook) -> None:
        self.book = book
        self._codes = {item: code for code, item in enumerate(book.items)}

    @classmethod
    def fit(cls, baskets: Baskets, tuning: dict[str, Any] | None = None, **options: Any) -> Self:
        plan = make_plan(baskets, Options(**options), tuning)
        return cls(merge(plan, [mine_share(share) for share in plan.split(1)]))

    def recommend(self, items: Iterable[Hashable], limit: int = 10) -> list[Suggestion]:
        cart = [self._codes.get(item, -2 - place) for place, item in enumerate(dict.fromkeys(items))]
        best = zip(*(column[:limit].tolist() for column in self.book.rank(cart)), strict=True)
        return [
            Suggestion(
                self.book.items[item], score, self.book.starts[cart[shelf]] + row if shelf >= 0 else None
            )
            for item, score, shelf, row in best
        ]
