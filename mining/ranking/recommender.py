"""Fit a rule book and ask it for suggestions."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mining.baskets import Baskets, as_baskets
from mining.encoding.columns import seconds
from mining.metrics import MEASURES
from mining.ranking.bundles import CANDIDATES, bundle
from mining.ranking.categories import ItemCategories
from mining.ranking.fit import make_plan
from mining.ranking.history import MOST_ORDERS, History
from mining.ranking.options import Options
from mining.ranking.rulebook import RuleBook
from mining.ranking.rules import RuleTable
from mining.ranking.scoring import Reason, owned, rank
from mining.ranking.tuning import tune
from mining.ranking.weights import Tuning
from mining.rules import Rule
from mining.validation import collection, whole_number

Orders = Baskets | Iterable[Iterable[Hashable]]

SOURCES = {Reason.RULE: "rule", Reason.REORDER: "reorder"}


@dataclass(frozen=True, slots=True)
class Suggestion:
    item: Any
    score: float
    rule: Rule | None  # the rule about products that best explains it
    source: str  # "rule", "reorder" or "popular"
    later: bool = False  # whether the rule is "went on to buy", and so counts customers


class Recommender:
    """Suggests what else a customer may buy. docs/ranking.md says how.

    >>> shop = Recommender.fit([["tea", "cup"], ["jam"], ["bun"], ["jam", "bun"]] * 10)
    >>> best = shop.recommend(["tea"])[0]
    >>> best.item, str(best.rule), best.rule.lift
    ('cup', '{tea} -> {cup}', 4.0)
    """

    def __init__(self, book: RuleBook) -> None:
        self.book = book
        self._code_of = {item: code for code, item in enumerate(book.items)}

    @classmethod
    def fit(
        cls,
        baskets: Orders,
        categories: ItemCategories | None = None,
        *,
        tuning: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Self:
        """`options` are the fields of `Options`; `tuning` reuses an earlier `book.report["tuning"]`."""
        chosen, baskets = Options(**options), ranked_by_sales(as_baskets(baskets), categories)
        tuned = tune(baskets, chosen, categories) if tuning is None else Tuning.from_json(tuning)
        plan = make_plan(baskets, chosen, categories, tuned)
        rules = plan.mine()
        plan.check_size(len(rules))
        thresholds = ("min_count", "min_confidence", "min_lift", "max_length", "raised")
        report = {
            "tuning": tuned.to_json(),
            "hit_rate": tuned.to_json()["hit_rates"],
            "baskets": plan.summary.order_count,
            "oversize_baskets": plan.oversize_baskets,
            "rules": len(rules),
            "thresholds": {name: getattr(plan.criteria, name) for name in thresholds},
        }
        return cls(RuleBook(baskets.items, rules, plan.summary, report))

    def recommend(
        self,
        items: Iterable[Hashable],
        limit: int = 10,
        *,
        exclude: Iterable[Hashable] = (),
        history: Orders | None = None,
        now: Any = None,
    ) -> list[Suggestion]:
        """The best suggestions for a product page (one item), a cart (several) or a customer (`history`)."""
        book, limit = self.book, whole_number("limit", limit)
        cart, earlier = self._codes("items", items), self._history(history, now)
        rules = book.rules_for(cart, earlier)
        ranked = rank(book.summary, rules, cart, earlier)
        taken = {*cart, *self._codes("exclude", exclude)}
        if earlier:
            taken.update(owned(book.summary, earlier).tolist())

        suggestions: list[Suggestion] = []
        best = zip(*(column[: limit + len(taken)].tolist() for column in ranked), strict=True)
        for code, score, reason, row in [each for each in best if each[0] not in taken][:limit]:
            rule = self._rule(rules.take(slice(row, row + 1))) if reason == Reason.RULE else None
            source, later = SOURCES.get(reason, "popular"), rule is not None and bool(rules.later[row])
            suggestions.append(Suggestion(book.items[code], score, rule, source, later))
        if missing := limit - len(suggestions):
            rest = book.summary.bestsellers[~np.isin(book.summary.bestsellers, [*taken, *ranked.items])]
            score = float(ranked.scores.min(initial=0))
            suggestions += [Suggestion(book.items[code], score, None, "popular") for code in rest[:missing]]
        return suggestions

    def bundle(self, item: Hashable) -> list[Any]:
        """The one or two items to sell together with `item`; none if no rule has a partner for it."""
        if item not in self._code_of:
            return []
        book, code = self.book, self._code_of[item]
        partners = book.rank([code]).items.tolist()
        rules = book.rules_for([code, *partners[:CANDIDATES]])
        return [book.items[partner] for partner in bundle(rules, code, partners)]

    def rule(self, row: int) -> Rule:
        """A row of `book.rules`, with the plain, unweighted measures."""
        return self._rule(self.book.rules.take(np.array([row])))

    def _rule(self, row: RuleTable) -> Rule:
        items, metrics = self.book.items, self.book.summary.measures(row)
        antecedent = frozenset(items[code] for code in row.antecedent[0] if code >= 0)
        measures = (getattr(metrics, name).item() for name in MEASURES)
        return Rule(antecedent, frozenset([items[row.consequent[0]]]), *measures)

    def _codes(self, name: str, items: Iterable[Hashable]) -> list[int]:
        """Of the distinct items that the book knows."""
        distinct = dict.fromkeys(collection(name, items))
        return [self._code_of[item] for item in distinct if item in self._code_of]

    def _history(self, orders: Orders | None, now: Any) -> History | None:
        if orders is None:
            return None
        baskets = as_baskets(orders).select(slice(-MOST_ORDERS, None))
        codes = np.split(baskets.codes, baskets.starts[1:-1]) if len(baskets) else []
        known = [self._codes("history", [baskets.items[code] for code in order]) for order in codes]
        times = None if baskets.times is None else baskets.times.tolist()
        return History.of(known, times, None if now is None else float(seconds([now])[0]))


def ranked_by_sales(baskets: Baskets, more_items: Iterable[Hashable] | None = None) -> Baskets:
    """Recoded so that 0 is the bestseller, ties by first sale. Unsold `more_items` come last."""
    first_line = np.full(len(baskets.items), len(baskets.codes))
    np.minimum.at(first_line, baskets.codes, np.arange(len(baskets.codes)))
    order = np.lexsort((first_line, -baskets.item_counts()))
    code_of = np.empty(len(order), np.int32)
    code_of[order] = np.arange(len(order))
    items = dict.fromkeys([*(baskets.items[code] for code in order.tolist()), *(more_items or ())])
    return replace(baskets, codes=code_of[baskets.codes], items=list(items))
