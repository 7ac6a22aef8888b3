"""Which of the merchant's decisions apply to a page, a cart or a rule. Serving and the admin ask here."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import product
from typing import Any

from django.utils import timezone

from recommendations.host.categories import with_descendants
from recommendations.models import Decision, Review, RuleKey
from recommendations.store.expressions import KeyIn

Kind = Decision.Kind
CategoriesOf = Callable[[Sequence[str]], Mapping[str, Collection[str]]]


class DecisionIndex:
    """Products and categories are keys. `given` is a page's product, a cart, or a rule's antecedent.

    It answers for the products whose decisions were added: those filed under them, and under no product.
    """

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self._hidden: dict[str, dict[str, Decision]] = {kind: {} for kind in Decision.HIDING}
        self._filed: dict[tuple[str, str], dict[tuple[frozenset[str], str], Decision]] = {}
        self._between: dict[str, dict[str, Decision]] = {}  # blocks, by both categories
        self.has_categories = False  # whether the products' categories matter
        self.add(decisions)

    @classmethod
    def read(cls, given: Iterable[str]) -> "DecisionIndex":
        return cls(Decision.objects.filter(KeyIn("lead", ["", *set(given)])))

    @classmethod
    def for_rules(cls, rules: Iterable[Any]) -> "DecisionIndex":
        return cls.read(key for rule in rules for key in rule.antecedent)

    def add(self, decisions: Iterable[Decision]) -> None:
        """Give all that have one `lead` in one call. Other threads may go on asking meanwhile."""
        hidden: defaultdict[str, dict[str, Decision]] = defaultdict(dict)
        filed: defaultdict[tuple[str, str], dict[tuple[frozenset[str], str], Decision]] = defaultdict(dict)
        between: defaultdict[str, dict[str, Decision]] = defaultdict(dict)
        within = cache(with_descendants)
        for each in decisions:
            self.has_categories |= each.is_about_categories
            if each.kind in self._hidden:
                for key in within(each.consequent) if each.is_about_categories else [each.consequent]:
                    hidden[each.kind][key] = each
            elif each.is_about_categories and each.antecedent:
                for given, key in product(within(each.antecedent[0]), within(each.consequent)):
                    between[given][key] = each
            elif each.antecedent:
                filed[each.kind, min(each.antecedent)][frozenset(each.antecedent), each.consequent] = each
        self._hidden.update(hidden)
        self._filed.update(filed)
        self._between.update(between)

    def on_rule(self, kind: str, antecedent: Collection[str], consequent: str) -> Decision | None:
        """The approval or block of exactly these products: "bought together" and "went on to buy" alike."""
        return self._filed.get((kind, min(antecedent, default="")), {}).get(
            (frozenset(antecedent), consequent)
        )

    def review(self, rule: Any) -> Decision | None:
        """The rule's own decision, or the weightier of its two."""
        found = (self.on_rule(kind, rule.antecedent, rule.consequent) for kind in reversed(Review.KINDS))
        return next(filter(None, found), None)

    def is_approved(self, antecedent: Collection[str], consequent: str) -> bool:
        """An approval stays while a block covers it, so ask `barred` as well."""
        return self.on_rule(Kind.APPROVE, antecedent, consequent) is not None

    def approvals(self, given: Collection[str]) -> list[Decision]:
        """The approvals of rules whose whole antecedent is given."""
        return self._applying(Kind.APPROVE, given)

    def barred(
        self, given: Sequence[str], candidates: Sequence[str], categories_of: CategoriesOf
    ) -> dict[str, Decision]:
        """The candidates that may not be suggested, whatever brings them, and the decision responsible."""
        products = self.barred_products(given)
        found = {key: products[key] for key in products.keys() & candidates}
        if self.has_categories:
            categories = categories_of([*given, *candidates])
            barred = self.barred_categories({each for key in given for each in categories.get(key, ())})
            for key in candidates:
                if key not in found and (hit := barred.keys() & categories.get(key, ())):
                    found[key] = barred[min(hit)]
        return found

    def barred_products(self, given: Collection[str]) -> Mapping[str, Decision]:
        """Of several decisions, the widest is named: lifting a narrower one would change nothing."""
        blocks = sorted(self._applying(Kind.BLOCK, given), key=lambda each: -len(each.antecedent))
        hidden = self._hidden[Kind.HIDE]
        return ChainMap(hidden, {each.consequent: each for each in blocks}) if blocks else hidden

    def barred_categories(self, given_categories: Collection[str]) -> Mapping[str, Decision]:
        """A decision on a category covers those inside it."""
        blocks = (self._between.get(key, {}) for key in sorted(given_categories))
        return ChainMap(self._hidden[Kind.HIDE_CATEGORY], *blocks)

    def pins(self, given: Collection[str], now: datetime | None = None) -> dict[str, Decision]:
        """The current pins by product, in order of position. One pinned twice takes the better position."""
        pins: dict[str, Decision] = {}
        for pin in sorted(self._applying(Kind.PIN, given), key=lambda pin: (pin.position, pin.consequent)):
            if pin.is_current(now or timezone.now()):
                pins.setdefault(pin.consequent, pin)
        return pins

    def _applying(self, kind: str, given: Collection[str]) -> list[Decision]:
        members = frozenset(given)
        return [
            decision
            for key in sorted(members)
            for (antecedent, _), decision in self._filed.get((kind, key), {}).items()
            if antecedent <= members
        ]


def reviewed() -> dict[RuleKey, str]:
    """The kind of `DecisionIndex.review` for every rule that has one, with no model instances."""
    rules = Review.objects.values_list("antecedent", "consequent")
    return {RuleKey(*rule): kind for kind in Review.KINDS for rule in rules.filter(kind=kind)}
