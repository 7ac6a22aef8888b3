"""Which of the merchant's decisions apply, at one moment and in one channel. Serving and the admin ask here.

    book = DecisionBook()  # valid until the publication's version changes
    page = book.active("de").for_page({tea: Facts(categories)})
    page.barred(coffee, Facts(categories))

Products, categories and channels are named by their keys.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from django.utils import timezone

from recommendations.decisions.boosts import Boosts
from recommendations.decisions.category_tree import CategoryTree
from recommendations.decisions.matching import Facts, ProductFacts, Targets
from recommendations.host.caching import uncached
from recommendations.models import Decision
from recommendations.models.decision_kinds import Effect, Kind, Side
from recommendations.models.schedule import Schedule
from recommendations.store.expressions import KeyIn

__all__ = ["ActiveDecisions", "DecisionBook", "Facts", "PageDecisions"]

Term = tuple[str, str]  # ("word", "ssd") or ("category", "12")


class DecisionBook:
    """All the stored decisions. Threads may share one.

    A shop may approve or block very many rules, so the decisions for one product's page are read only when
    that page is first asked for. Most products have none, and cost no query.
    """

    def __init__(self, using: str | None = None) -> None:
        self._stored = uncached(Decision.objects.using(using))
        rows = list(self._stored.order_by().values_list("lead", "channel", *Schedule._fields).distinct())
        self._leads = {row[0] for row in rows}
        self._channels = {row[1] for row in rows}
        self._schedules = {Schedule(*row[2:]) for row in rows}
        self._by_lead: dict[str, list[Decision]] = {}
        self._active: dict[str, ActiveDecisions] = {}

    def read(self, keys: Iterable[str]) -> None:
        """Read the decisions for these products' pages in one query, ahead of asking for each."""
        unread = [key for key in ("", *keys) if key in self._leads and key not in self._by_lead]
        if unread:
            found: dict[str, list[Decision]] = {key: [] for key in unread}
            for decision in self._stored.filter(KeyIn("lead", list(found))).order_by("pk"):
                found[decision.lead].append(decision)
            self._by_lead.update(found)

    def filed_under(self, keys: Collection[str]) -> list[Decision]:
        """The key "" stands for the decisions that are not for one product's page."""
        self.read(keys)
        return [decision for key in keys for decision in self._by_lead.get(key, ())]

    def active(self, channel: str | None = "", now: datetime | None = None) -> "ActiveDecisions":
        """The decisions in force. The answer is the same object until one of them starts or ends."""
        now = now or timezone.now()
        channel = channel if channel and channel in self._channels else ""
        active = self._active.get(channel)
        if active is None or now < active.since or (active.until and active.until <= now):
            until = min(filter(None, (each.next_change(now) for each in self._schedules)), default=None)
            active = self._active[channel] = ActiveDecisions(self, channel, now, until)
        return active


class ActiveDecisions:
    """The decisions that hold in one channel, from `since` until `until`."""

    def __init__(self, book: DecisionBook, channel: str, since: datetime, until: datetime | None) -> None:
        self._book, self.channel, self.since, self.until = book, channel, since, until
        general = self._in_force([""])
        self._tree = CategoryTree(
            {each.consequent for each in general if each.target_side is Side.CATEGORY}
            | {each.antecedent[0] for each in general if each.given_side is Side.CATEGORY}
        )

        self._hidden = Targets((each for each in general if each.hides), self._tree)
        self._by_category: dict[str, list[Decision]] = {}
        for decision in general:
            if decision.given_side is Side.CATEGORY:
                self._by_category.setdefault(decision.antecedent[0], []).append(decision)
        self.blocked_words = {
            (term(each.antecedent[0]), term(each.consequent)): each
            for each in general
            if each.effect is Effect.MUTE
        }

        boosts = Boosts([each for each in general if each.effect is Effect.BOOST], self._tree)
        self.factor, self.boosts, self.has_boosts = boosts.factor, boosts.of, bool(boosts)

        # Which of a product's `Facts` the answers depend on. The others need not be read.
        self.needs_categories = any(each.is_about_categories for each in general)
        self.needs_new = any(each.target_side is Side.NEW for each in general)
        self.needs_margin = any(each.kind == Kind.MARGIN for each in general)

    def for_page(self, given: Mapping[str, ProductFacts]) -> "PageDecisions":
        """`given` is a page's product, a cart, or the earlier purchases that a suggestion rests on."""
        return self._page(self._for_products(given), given.values())

    def _page(self, decisions: list[Decision], given: Iterable[ProductFacts]) -> "PageDecisions":
        if self._by_category:
            categories = self._tree.covering({category for facts in given for category in facts.categories})
            decisions += [each for category in categories for each in self._by_category.get(category, ())]
        return PageDecisions(self._hidden, decisions, self._tree)

    def approvals(self, given: Collection[str]) -> list[Decision]:
        """The approvals of rules whose whole antecedent is given."""
        return [each for each in self._for_products(given) if each.effect is Effect.APPROVE]

    def is_approved(self, antecedent: Collection[str], consequent: str) -> bool:
        """An approval stays while a block covers it, so ask the page what is barred as well."""
        return self._on_rule(Kind.APPROVE, antecedent, consequent) is not None

    def review(self, rule: Any) -> Decision | None:
        """The block of exactly this rule, or else its approval."""
        keys = rule.antecedent, rule.consequent
        return self._on_rule(Kind.BLOCK, *keys) or self._on_rule(Kind.APPROVE, *keys)

    def on_word_rule(self, antecedent: Term, consequent: Term) -> Decision | None:
        """Its own block, or the decision on categories that keeps its products from the page."""
        if own := self.blocked_words.get((antecedent, consequent)):
            return own
        given, suggested = (
            Facts([name] if kind == "category" else []) for kind, name in (antecedent, consequent)
        )
        return self._page([], [given]).barred("", suggested)

    def _on_rule(self, kind: Kind, antecedent: Collection[str], consequent: str) -> Decision | None:
        keys = tuple(sorted(antecedent))
        for each in self._book.filed_under(keys[:1]):
            if (each.consequent, each.kind, each.antecedent) == (consequent, kind, keys) and self._holds(
                each
            ):
                return each
        return None

    def _for_products(self, given: Collection[str]) -> list[Decision]:
        members = set(given)
        return [each for each in self._in_force(sorted(members)) if members.issuperset(each.antecedent)]

    def _in_force(self, leads: Collection[str]) -> list[Decision]:
        """A channel's own decision takes the place of the same decision for all channels."""
        holding = sorted(filter(self._holds, self._book.filed_under(leads)), key=lambda each: each.channel)
        return list({(each.kind, each.antecedent, each.consequent): each for each in holding}.values())

    def _holds(self, decision: Decision) -> bool:
        return decision.channel in ("", self.channel) and decision.is_current(self.since)


class PageDecisions:
    """What is barred from one page or cart, and what is pinned on it."""

    def __init__(self, hidden: Targets, decisions: list[Decision], tree: CategoryTree) -> None:
        blocks = [each for each in decisions if each.effect is Effect.BAR]
        blocks.sort(key=lambda each: len(each.antecedent))
        self._hidden, self._blocked = hidden, Targets(blocks, tree)

        # By product, in order of position. At one position, a product's own pin precedes its category's.
        self.pins: dict[str, Decision] = {}
        pins = [each for each in decisions if each.effect is Effect.PIN]
        for pin in sorted(pins, key=lambda pin: (pin.position, pin.is_about_categories, pin.consequent)):
            self.pins.setdefault(pin.consequent, pin)

    def barred(self, key: str, facts: ProductFacts) -> Decision | None:
        """The decision that keeps the product off this page, whatever proposes it.

        Of several, the widest is named, because lifting a narrower one would change nothing.
        """
        found = self._hidden.matching(key, facts) or self._blocked.matching(key, facts)
        return found[0] if found else None


def term(key: str) -> Term:
    kind, _, name = key.partition(":")
    return kind, name
