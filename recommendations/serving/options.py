"""What a caller asks of `compose`, besides the shelves. Products are named by their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Model, Q
from django.http import HttpRequest


class Subject(NamedTuple):
    """What and whom one page is for."""

    given: Sequence[str] = ()  # the page's product, or the cart's
    customer: Any = None
    viewed: Sequence[str] = ()  # the latest first


@dataclass(frozen=True)
class LookupOptions:
    """These hold for every shelf of every page."""

    request: HttpRequest | None = None
    channel: str | None = None
    exclude: frozenset[str] = frozenset()
    where: Q | None = None
    per_category: int | None = None
    other_categories: bool = False
    variety: bool = True
    offset: int = 0  # how many of a list's first products to skip
    shown: Sequence[Model] = ()  # an earlier tag showed them, so neither they nor their names come again
    explain: bool = False  # say what was left out, and what else Preview shows
    for_staff: bool = False  # the request is not a shopper's, so it joins no experiment
    with_unapproved: bool = False  # as if APPROVE_FIRST were off
