"""Fit a rule book and ask it for suggestions."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mining.baskets import Baskets, as_baskets
from mining.encoding.columns import seconds
from mining.metrics import MEASURES
from mining.ranking.bundles import CANDIDATES, bundle
from mining.ranking.catalogue import Catalogue, NewItem
from mining.ranking.categories import ItemCategories
from mining.ranking.fit import make_plan, prepare_catalogue
from mining.ranking.history import MOST_ORDERS, History
from mining.ranking.options import Options
from mining.ranking.rulebook import RuleBook
from mining.ranking.rules import RuleTable
from mining.ranking.scoring import Ranked, owned, rank, similar
from mining.ranking.sources import Source
from mining.ranking.tuning import tune
from mining.ranking.weights import Tuning
from mining.rules import Rule
from mining.validation import collection, whole_number

Orders = Baskets | Iterable[Iterable[Hashable]]


@dataclass(frozen=True, slots=True)
class Suggestion:
    item: Any
    score: float
    rule: Rule | None  # the rule about products that best explains it
    source: str  # the value of a `Source`, such as "rule"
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
        names: Mapping[Any, str] | None = None,
        *,
        prices: Mapping[Any, Any] | None = None,
        tuning: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Self:
        """`categories`, `names` and `prices` are keyed by item, and may hold items that never sold.

        `options` are the fields of `Options`; `tuning` reuses an earlier `book.report["tuning"]`.
        """
        chosen, baskets = Options(**options), as_baskets(baskets)
        catalogue = Catalogue(baskets.names if names is None else names, categories or {}, prices or {})
        baskets = ranked_by_sales(baskets, catalogue.items)
        coded = prepare_catalogue(catalogue, baskets.items, chosen)
        tuned = tune(baskets, chosen, coded) if tuning is None else Tuning.from_json(tuning)
        plan = make_plan(baskets, chosen, coded, tuned)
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
        viewed: Iterable[Hashable] = (),
        channel: str | None = None,
    ) -> list[Suggestion]:
        """The best suggestions for a product page (one item), a cart (several) or a customer (`history`).

        `viewed` are products that the shopper looked at, the latest first. A product that is newer than the
        fit may be among `items` as a `NewItem`.
        """
        book, limit = self.book, whole_number("limit", limit)
        given = list(collection("items", items))
        new = [item for item in given if isinstance(item, NewItem)]
        cart = self._codes("items", [item for item in given if not isinstance(item, NewItem)])
        earlier, seen = self._history(history, now), self._codes("viewed", viewed)
        taken = {*cart, *self._codes("exclude", exclude)}
        if earlier:
            taken.update(owned(book.summary, earlier).tolist())

        rules, needed = book.rules_for(cart, earlier, seen), limit + len(taken)
        ranked = rank(
            book.summary, rules, cart, earlier, new=new, viewed=seen, channel=channel, needed=needed
        )
        if not earlier or not len(earlier.codes):  # the fillers' own scale would not compare with the rules'
            ranked = replace(ranked, scores=ranked.scores * (ranked.rows >= 0))
        suggestions = self._suggestions(ranked, rules, taken, limit)
        if missing := limit - len(suggestions):
            bestsellers = book.summary.bestsellers_in(channel)
            rest = bestsellers[~np.isin(bestsellers, [*taken, *seen, *ranked.items])][:missing]
            suggestions += [Suggestion(book.items[code], 0.0, None, Source.POPULAR.value) for code in rest]
        return suggestions

    def similar(
        self, item: Hashable, limit: int = 10, *, exclude: Iterable[Hashable] = ()
    ) -> list[Suggestion]:
        """Alternatives to an item or a `NewItem`, by name, category and price. An unknown item has none."""
        limit, product = (
            whole_number("limit", limit),
            item if isinstance(item, NewItem) else self._code_of.get(item),
        )
        if product is None:
            return []
        ranked = similar(self.book.summary, product)
        return self._suggestions(ranked, RuleTable.join([]), set(self._codes("exclude", exclude)), limit)

    def _suggestions(self, ranked: Ranked, rules: RuleTable, taken: set[int], limit: int) -> list[Suggestion]:
        codes = ranked.items[: limit + len(taken)].tolist()
        suggestions = []
        for place in [place for place, code in enumerate(codes) if code not in taken][:limit]:
            row = ranked.rows.item(place)
            rule = self._rule(rules.take(slice(row, row + 1))) if row >= 0 else None
            item, source = self.book.items[codes[place]], ranked.sources[place].value
            later = row >= 0 and bool(rules.later[row])
            suggestions.append(Suggestion(item, ranked.scores.item(place), rule, source, later))
        return suggestions

    def bundle(self, item: Hashable) -> list[Any]:
        """The one or two items to sell together with `item`; none if no rule has a partner for it."""
        if item not in self._code_of:
            return []
        book, code = self.book, self._code_of[item]
        partners = book.rank([code], needed=0).items.tolist()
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
