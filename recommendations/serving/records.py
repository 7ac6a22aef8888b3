"""What is asked of `pages.compose`, and what it answers. Products and categories are named by their keys."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Model, Q, TextChoices
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommendations.models import Decision


class Source(StrEnum):
    RULE = "rule"
    PINNED = "pinned"
    POPULAR = "popular"
    REORDER = "reorder"


ALL_SOURCES = frozenset(Source)
NEW_TO_CUSTOMER = frozenset({Source.RULE, Source.POPULAR})


class Basis(StrEnum):
    """What a suggestion rests on: finer than its source."""

    PIN = "pin"
    RULE = "rule"  # bought in the same orders
    LATER = "later"  # customers went on to buy it
    CATEGORY_RULE = "category_rule"
    SAME_CATEGORY = "same_category"
    BESTSELLER = "bestseller"
    UNSOLD = "unsold"
    REORDER = "reorder"


_SOURCES = {
    Basis.PIN: Source.PINNED,
    Basis.RULE: Source.RULE,
    Basis.LATER: Source.RULE,
    Basis.REORDER: Source.REORDER,
}


class Why(NamedTuple):
    basis: Basis
    antecedent: tuple[str, ...] = ()  # products; categories for a CATEGORY_RULE
    score: float | None = None
    confidence: float | None = None
    lift: float | None = None
    count: int | None = None  # type: ignore[assignment]
    category: str | None = None  # the consequent of a CATEGORY_RULE
    from_history: bool = False  # the antecedent is among the customer's orders, and not all in the cart

    @property
    def source(self) -> Source:
        return _SOURCES.get(self.basis, Source.POPULAR)


class Entry(NamedTuple):
    key: str
    product: Any
    why: Why
    antecedent: tuple[Model, ...] = ()  # the products that explain it, if all of them may be shown


class Cause(TextChoices):
    DELETED = "deleted", _("No longer in the catalogue")
    UNAVAILABLE = "unavailable", _("Not available")
    HIDDEN = "hidden", _("Never suggested")
    BLOCKED = "blocked", _("Blocked")
    UNAPPROVED = "unapproved", _("Not approved")
    SAME_NAME = "same_name", _("Has the name of another product on the page")
    SIMILAR = "similar", _("Too like the products above it")
    PIN_TOO_FAR = "pin_too_far", _("Pinned past the end of the list")
    EXCLUDED = "excluded", _("Left out by the page")


class LeftOut(NamedTuple):
    entry: Entry
    cause: Cause
    decision: Decision | None = None


class Subject(NamedTuple):
    """Whom a list is for: a product's page, a cart or neither, and perhaps a customer."""

    given: Sequence[str]
    customer: Any = None


@dataclass(frozen=True)
class Options:
    limit: int = 10
    request: HttpRequest | None = None
    sources: Collection[str] = ALL_SOURCES
    exclude: frozenset[str] = frozenset()
    where: Q | None = None
    per_category: int | None = None
    other_categories: bool = False
    variety: bool = True
    bundle: bool = False  # compose a bundle first, and keep its products out of the list
    shown: Sequence[Model] = ()  # on the page already: neither they nor their names come again
    personal_only: bool = False  # no list unless the customer has ordered before
    explain: bool = False  # list what was left out
    for_staff: bool = False  # the request is not a shopper's, so it joins no experiment
    with_unapproved: bool = False  # as if APPROVE_FIRST were off


class Bundle(NamedTuple):
    given: list[Any]
    suggested: list[Any]


class Page(NamedTuple):
    bundle: list[Entry]  # what to sell with the first entry's `antecedent`
    entries: list[Entry]  # best first, with each pin at its position
    left_out: list[LeftOut]
    notes: dict[Hashable, Any]  # for what a caller derives from `entries`: kept while the list stays the same

    def products(self) -> dict[str, Model]:
        return {each.key: each.product for each in (*self.bundle, *self.entries)}
