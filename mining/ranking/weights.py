"""The weights of the two linear scores, with defaults for a shop that has too few orders to fit its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from mining.errors import InputError


class InferenceWeights(NamedTuple):
    """What each signal adds to the score of a product's likely partner; `partner_signals` measures them."""

    # From the two products' names and categories.
    alike_names: float = 3.0
    shared_words: float = 2.5
    same_category: float = 1.5
    # From the word rules of the given product, by what they lead to.
    word_rules: float = 0.5
    category_rules: float = 0.45
    rules_to_the_item: float = 0.15
    # From the partner's sales.
    buyers: float = 0.7
    trend: float = 0.5
    bought_with_others: float = 0.4
    unsold: float = 0.0


class Weights(NamedTuple):
    """What each signal adds to the score of a known customer's candidate; `signals` measures them."""

    # From the given products.
    page_rules: float = 0.6
    cart_rules: float = 0.9
    near_the_best_rule: float = 1.0
    partner_of_the_cart: float = 1.0
    # From the customer's recent products.
    went_on_to_buy: float = 0.4
    often_comes_next: float = 2.0
    goes_with_purchases: float = 0.1
    partner_of_purchases: float = 0.5
    tends_to_follow: float = 0.6
    near_the_best_follower: float = 0.2
    same_categories: float = 0.3
    # From the whole shop.
    popularity: float = 0.7
    trend: float = 0.0
    many_buyers: float = 0.5
    # For what the customer has bought before.
    bought_before: float = 1.0
    bought_often: float = 0.4
    share_of_own_orders: float = 0.5
    bought_lately: float = 0.3
    bought_with_these: float = 0.8
    rule_agrees: float = -0.4
    others_rebuy: float = 0.4
    customer_rebuys: float = 1.0
    cart_is_rebought: float = 0.8


class HitRates(NamedTuple):
    """How often ten suggestions, made from older orders, held a product hidden from a newer one.

    A case weighs less, the more its product sells.
    """

    cases: int
    page: float | None = None  # this and the next are None where no order has two products
    cart: float | None = None
    bestsellers: float | None = None
    personal: float | None = None  # for returning customers, with their earlier orders
    anonymous: float | None = None  # for the same cases without


class Tuning(NamedTuple):
    """What a trial on the shop's own orders gave."""

    weights: Weights = Weights()
    hit_rates: HitRates | None = None
    inference_weights: InferenceWeights = InferenceWeights()

    def to_json(self) -> dict[str, Any]:
        return {name: part and part._asdict() for name, part in self._asdict().items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Another version may have had other signals. Those that it lacked keep their defaults."""
        try:
            hit_rates = data["hit_rates"]
            return cls(
                Weights(**_only(Weights._fields, data["weights"])),
                hit_rates and HitRates(**hit_rates),
                InferenceWeights(**_only(InferenceWeights._fields, data.get("inference_weights", {}))),
            )
        except (AttributeError, KeyError, TypeError):
            raise InputError("tuning must be an earlier report's, made by this version.") from None


def _only(names: tuple[str, ...], weights: Mapping[str, float]) -> dict[str, float]:
    return {name: weight for name, weight in weights.items() if name in names}
