"""What a fit knows of the shop as a whole: all that scoring needs besides the rules between products."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.metrics import Metrics
from mining.ranking.catalogue import Catalogue, CodedCatalogue
from mining.ranking.categories import Categories
from mining.ranking.demand import LEAST_BUYERS, Demand
from mining.ranking.rules import RuleTable
from mining.ranking.smoothing import Smoothing
from mining.ranking.terms import Terms
from mining.ranking.weights import InferenceWeights, Weights
from mining.ranking.word_rules import WordRules, WordRuleTable, strength
from mining.spans import spans
from mining.text import Likeness
from mining.text.kinds import Kinds

Items = NDArray[np.intp]
Floats32 = NDArray[np.float32]

ORDERS_TO_HIDE_IN = 100  # with this many, that a product has sold once or twice points to no one's basket


class Remembered(dict[Any, Any]):
    """Products' partners, which take about a millisecond each to work out."""

    most = 5000  # few enough for a web process


@dataclass(frozen=True, eq=False)
class Summary:
    """Arrays are by item code. Summaries are stored, so a field that is added needs a default."""

    order_count: int
    customer_count: int
    order_counts: NDArray[np.int32]
    customer_counts: NDArray[np.int32]
    popularity: Floats32  # about the share of orders that hold it now
    repurchase: Floats32  # of its buyers who came back, about the share who bought it again
    categories: tuple[str, ...]  # this and the next two are the fields of `Categories`
    category_starts: NDArray[np.int64]
    category_codes: NDArray[np.int32]
    category_counts: NDArray[np.int32]  # by category: the order lines of its items
    weights: Weights
    rank_by: str
    demand: Demand | None = None
    likeness: Likeness | None = None
    prices: Floats32 | None = None
    catalogue_places: NDArray[np.int32] | None = None
    # The buyers who had it in an order of several products. A large order counts less.
    buyers_with_others: Floats32 | None = None
    smoothing: Smoothing | None = None
    word_rule_table: WordRuleTable = field(default_factory=WordRuleTable)
    inference_weights: InferenceWeights = field(default_factory=InferenceWeights)

    @classmethod
    def of_counts(cls, order_counts: NDArray[Any], order_count: int) -> Self:
        """For a shop of which only the sales are known."""
        counts, nothing = np.asarray(order_counts, np.int32), np.empty(0, np.int32)
        return cls(
            order_count=int(order_count),
            customer_count=0,
            order_counts=counts,
            customer_counts=np.zeros_like(counts),
            popularity=(counts / max(order_count, 1)).astype(np.float32),
            repurchase=np.ones(len(counts), np.float32),
            categories=(),
            category_starts=np.zeros(len(counts) + 1, np.int64),
            category_codes=nothing,
            category_counts=nothing,
            weights=Weights(),
            rank_by="blend",
        )

    @classmethod
    def of_catalogue(cls, items: Sequence[Any], catalogue: Catalogue) -> Self:
        """For a shop with no orders, or before its first fit. An item's code is its place in `items`."""
        coded = catalogue.coded(items, catalogue.likeness(items))
        return cls.of_counts(np.zeros(len(items)), 0).with_catalogue(coded)

    def with_catalogue(self, catalogue: CodedCatalogue) -> Self:
        names, starts, codes = catalogue.categories
        sales = np.bincount(codes, self.order_counts.repeat(np.diff(starts)), len(names))
        return replace(
            self,
            categories=names,
            category_starts=starts,
            category_codes=codes,
            category_counts=sales.astype(np.int32),
            likeness=catalogue.likeness,
            prices=catalogue.prices,
            catalogue_places=catalogue.places,
        )

    @staticmethod
    def upgrade(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        """Version 0.2 stored rules between categories, which are word rules now. See `mining.records`."""
        if not len(count := arrays.get("category_rules.count", np.empty(0))):
            return {}
        consequent, total = arrays["category_rules.consequent"], arrays["category_order_count"].item()
        counts = count, arrays["category_rules.antecedent_count"], arrays["category_counts"][consequent]
        share = counts[2] / total
        score = strength(count, counts[1] * share, counts[1], share)
        sides = arrays["category_rules.antecedent"][:, 0], consequent
        return {"word_rule_table": WordRuleTable(*sides, *counts, score, np.ones(len(count), bool), total)}

    @property
    def item_count(self) -> int:
        return len(self.order_counts)

    @property
    def is_described(self) -> bool:
        """Whether any item has a name or a category."""
        return self.likeness is not None or bool(self.categories)

    def measures(self, rules: RuleTable) -> Metrics:
        """The plain support, confidence, lift and so on."""
        consequent = np.where(
            rules.later, self.customer_counts[rules.consequent], self.order_counts[rules.consequent]
        )
        total = np.where(rules.later, self.customer_count, self.order_count)
        return Metrics(rules.count, rules.antecedent_count, consequent, total)

    @cached_property
    def ubiquitous(self) -> NDArray[np.bool_]:
        """In over half of all orders, as carrier bags are. Suggesting one sells nothing."""
        return self.has_enough_buyers & (self.order_counts > self.order_count / 2)

    @cached_property
    def bestsellers(self) -> Items:
        """The whole shop's, in the order in which they fill a list."""
        return self._ubiquitous_last(self._demand.bestsellers_in(None))

    def bestsellers_in(self, channel: str | None = None) -> Items:
        """Every item with enough buyers, the most popular first. An unknown channel is the whole shop."""
        if self.known_channel(channel) is None:
            return self.bestsellers
        return self._ubiquitous_last(self._demand.bestsellers_in(channel))

    def trending_in(self, channel: str | None = None) -> Items:
        """The items that sell clearly faster than they did, the clearest first."""
        return self._ubiquitous_last(self._demand.trending_in(channel))

    def popularity_in(self, channel: str | None = None) -> Floats32:
        return self._demand.popularity_in(channel)

    def known_channel(self, channel: str | None) -> str | None:
        return channel if channel in self._demand.channel_names else None

    @property
    def buyer_counts(self) -> NDArray[np.int32]:
        return self._demand.buyer_counts

    @cached_property
    def has_enough_buyers(self) -> NDArray[np.bool_]:
        """For its sales to show in a public list."""
        return np.asarray(self.buyer_counts >= LEAST_BUYERS)

    @cached_property
    def _demand(self) -> Demand:
        """Earlier versions did not count buyers. Until the next fit, all that sold stays in their lists."""
        return self.demand or Demand.of_popularity(self.popularity, self.order_counts * LEAST_BUYERS)

    def _ubiquitous_last(self, items: NDArray[np.int32]) -> Items:
        return items[self.ubiquitous[items].argsort(kind="stable")].astype(np.intp)

    @cached_property
    def terms(self) -> Terms:
        return Terms(Categories(self.categories, self.category_starts, self.category_codes), self.likeness)

    @cached_property
    def kinds(self) -> Kinds | None:
        return Kinds(self.likeness) if self.likeness else None

    @cached_property
    def word_rules(self) -> WordRules:
        return WordRules(self.word_rule_table, self.terms)

    def bestsellers_with(self, terms: NDArray[Any], limit: int) -> Items:
        """For each of these words or categories, the `limit` items with it that sell best, or are unsold."""
        starts, items = self._items_by_term
        return items[spans(starts, terms, limit)[0]]

    @cached_property
    def sales_may_show(self) -> NDArray[np.bool_]:
        """By item. While a shop has few orders, favouring all that has sold would show their baskets."""
        return self.has_enough_buyers | (self.order_count >= ORDERS_TO_HIDE_IN)

    @cached_property
    def tie_breakers(self) -> Floats32:
        """By item, a factor just under 1. Codes go by sales, so equal scores must not be ordered by code."""
        places = np.arange(self.item_count) if self.catalogue_places is None else self.catalogue_places
        return np.asarray(1 - places / (1000 * max(self.item_count, 1)), np.float32)

    @cached_property
    def _items_by_term(self) -> tuple[NDArray[np.intp], Items]:
        """The items of term `n` are `items[starts[n]:starts[n + 1]]`, the most popular first."""
        best_first = np.lexsort((-self.tie_breakers, -self.popularity * self.sales_may_show))
        by_item = self.terms.by_item.take(best_first)
        sizes = np.bincount(by_item.columns, minlength=self.terms.first_item)
        items = best_first[by_item.rows()[by_item.columns.argsort(kind="stable")]]
        return np.append(0, sizes.cumsum()), items

    @cached_property
    def remembered(self) -> Remembered:
        """What `inference` has worked out from this summary. It lasts as long as the summary does."""
        return Remembered()
