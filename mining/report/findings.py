"""What the report says, chosen from the same fit that a shop would serve."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from mining.baskets import Baskets
from mining.ranking.options import Options
from mining.ranking.recommender import Recommender
from mining.ranking.sources import Source
from mining.ranking.weights import HitRates, Tuning
from mining.ranking.word_rules import WordRule
from mining.report.wording import inferred_reasons
from mining.rules import Rule

AnyRule = TypeVar("AnyRule", Rule, WordRule)

STRONGEST, BUNDLES, WORD_RULES, PAGES, DOTS = 20, 9, 10, 6, 200  # the most that each section shows
SUGGESTIONS, ALTERNATIVES = 6, 3  # for each product
TIMES_EACH = 2  # that a product or a word may appear in a list of rules, so that no one range fills it
CONSIDERED = 2_000  # of the best rules, when bundles and products are picked


class Bundle(NamedTuple):
    items: list[Any]  # the first is the product on whose page to offer it
    orders: int  # that hold them all
    orders_of_first: int


class ProductPage(NamedTuple):
    """What a shop would show beside one product."""

    item: Any
    rules: list[Rule]
    inferred: dict[Any, str]  # item -> what it rests on
    alternatives: list[Any]


@dataclass(frozen=True)
class Findings:
    baskets: Baskets
    oversize_baskets: int
    rule_count: int
    strongest: list[Rule]
    bundles: list[Bundle]
    word_rules: list[WordRule]
    pages: list[ProductPage]
    plotted: list[Rule]
    hit_rates: HitRates | None

    @classmethod
    def of(cls, baskets: Baskets, **catalogue: Any) -> Self:
        """`catalogue` has the `names`, `categories` and `prices` for `Recommender.fit`."""
        shop = Recommender.fit(baskets, **catalogue)
        book = shop.book
        rows = np.flatnonzero(~book.rules.later)
        measures = book.summary.measures(book.rules.take(rows))
        best = rows[np.lexsort((-measures.confidence, -measures.leverage))][:CONSIDERED]
        plotted = list(map(shop.rule, best[:DOTS]))
        strongest = _varied(map(shop.rule, best), lambda rule: rule.antecedent | rule.consequent)
        word_rules = _varied(
            book.summary.word_rules.listed(), lambda rule: {rule.antecedent, rule.consequent}
        )
        anchors = list(dict.fromkeys(book.items[code] for code in book.rules.leads[best]))
        counted = baskets.select(np.diff(baskets.starts) <= Options.max_basket_size)  # as the rules are
        return cls(
            baskets=baskets,
            oversize_baskets=book.report["oversize_baskets"],
            rule_count=len(rows),
            strongest=list(islice(strongest, STRONGEST)),
            bundles=sorted(islice(_bundles(shop, counted, anchors), BUNDLES), key=lambda each: -each.orders),
            word_rules=list(
                islice((rule for rule in word_rules if rule.antecedent != rule.consequent), WORD_RULES)
            ),
            pages=list(islice(_pages(shop, baskets.names), PAGES)),
            plotted=plotted,
            hit_rates=Tuning.from_json(book.report["tuning"]).hit_rates,
        )


def _varied(rules: Iterable[AnyRule], parts: Callable[[AnyRule], Iterable[Hashable]]) -> Iterator[AnyRule]:
    """The first rule about each set of products or words, with none of those in more than `TIMES_EACH`."""
    seen: set[frozenset[Hashable]] = set()
    times: Counter[Hashable] = Counter()
    for rule in rules:
        items = frozenset(parts(rule))
        if items not in seen and all(times[item] < TIMES_EACH for item in items):
            seen.add(items)
            times.update(items)
            yield rule


def _bundles(shop: Recommender, baskets: Baskets, anchors: list[Any]) -> Iterator[Bundle]:
    """No product is in two."""
    used: set[Any] = set()
    counts = baskets.item_counts()
    for anchor in anchors:
        if len(items := [anchor, *shop.bundle(anchor)]) > 1 and used.isdisjoint(items):
            used.update(items)
            codes = baskets.codes_of(items)
            order_of_line = baskets.starts.searchsorted(
                np.flatnonzero(np.isin(baskets.codes, codes)), "right"
            )
            yield Bundle(items, int((np.bincount(order_of_line) == len(items)).sum()), int(counts[codes[0]]))


def _pages(shop: Recommender, names: Mapping[Any, str]) -> Iterator[ProductPage]:
    """For the bestsellers, passing over any that an earlier page shows, so that the pages differ."""
    shown: set[Any] = set()
    for item in shop.book.items[:CONSIDERED]:  # they are in order of sales
        if item in shown:
            continue
        suggestions = shop.recommend([item], SUGGESTIONS)
        rules = [each.rule for each in suggestions if each.rule and not each.later]
        inferred = inferred_reasons(shop, [item], suggestions, names)
        if rules or inferred:
            others = shop.similar(item, ALTERNATIVES, exclude=[each.item for each in suggestions])
            shown.update(each.item for each in (*suggestions, *others) if each.source != Source.POPULAR)
            yield ProductPage(item, rules, inferred, [each.item for each in others])
