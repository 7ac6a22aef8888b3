"""A product on its way to a shelf. Products and categories are named by their keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Model, TextChoices
from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from mining.ranking.word_rules import WordRule
from recommendations.decisions.boosts import AppliedBoost
from recommendations.models import Decision


class Candidate(NamedTuple):
    """A product that a source proposes, and why."""

    key: str
    source: Source
    score: float | None = None  # None if the source only puts its products in order
    antecedent: tuple[str, ...] = ()  # the products that led to it
    from_history: bool = False  # the customer bought the antecedent in an earlier order
    from_viewed: bool = False  # the shopper viewed the antecedent

    # The rule that best explains it, if its source is a rule.
    confidence: float | None = None
    lift: float | None = None
    count: int | None = None  # type: ignore[assignment]
    later: bool = False  # customers went on to buy it, so the rule counts customers and not orders

    # What an inferred candidate rests on, if it is not just like its antecedent. Only Preview asks for it.
    word_rule: WordRule | None = None
    is_bestseller: bool = False  # a "popular" candidate that is none only fills up a list
    pin: Decision | None = None

    @property
    def is_personal(self) -> bool:
        return self.from_history or self.from_viewed


class Entry(NamedTuple):
    """A candidate with what the live query found."""

    candidate: Candidate
    product: Any  # None only in a `LeftOut`, if the product is not on sale
    antecedent: tuple[Model, ...] = ()  # the candidate's antecedent, if all of it may be shown
    boosts: Sequence[AppliedBoost] = ()  # only Preview asks for them

    @property
    def key(self) -> str:
        return self.candidate.key

    @property
    def source(self) -> Source:
        return self.candidate.source


class Cause(TextChoices):
    """Why a candidate is not shown."""

    DELETED = "deleted", _("No longer in the catalogue")
    UNAVAILABLE = "unavailable", _("Not available")
    HIDDEN = "hidden", _("Never suggested")
    BLOCKED = "blocked", _("Blocked")
    UNAPPROVED = "unapproved", _("Not approved")
    BOUGHT_BEFORE = "bought_before", _("This customer has bought it before")
    ON_THE_PAGE = "on_the_page", _("Already on another shelf of the page")
    SAME_NAME = "same_name", _("Has the name of another product on the page")
    SIMILAR = "similar", _("Too like the products above it")
    PIN_TOO_FAR = "pin_too_far", _("Pinned past the end of the list")
    BURIED = "buried", _("Moved down by a boost")
    EXCLUDED = "excluded", _("Left out by the page")


class LeftOut(NamedTuple):
    entry: Entry
    cause: Cause
    decision: Decision | None = None
