"""Suggestions from Python. Products are instances, primary keys, variants or order lines."""

from collections.abc import Collection, Iterable
from typing import Any, TypedDict, Unpack

from django.db.models import Q
from django.http import HttpRequest

from recommendations.host.history import BadCustomer
from recommendations.host.keys import BadProduct
from recommendations.serving.lookups import Suggestion, look_up
from recommendations.serving.records import ALL_SOURCES, NEW_TO_CUSTOMER, Bundle, Source

__all__ = [
    "BadCustomer",
    "BadProduct",
    "Bundle",
    "Source",
    "Suggestion",
    "bundle",
    "buy_again",
    "for_you",
    "suggest",
    "suggest_many",
]


class Narrowing(TypedDict, total=False):
    exclude: Any  # one product or several
    where: Q | None
    category: Any
    per_category: int | None
    other_categories: bool
    variety: bool


def suggest(
    products: Any,
    limit: int = 10,
    request: HttpRequest | None = None,
    sources: Collection[str] = ALL_SOURCES,
    *,
    customer: Any = None,
    **narrowing: Unpack[Narrowing],
) -> list[Suggestion]:
    """What goes with one product or a cart of them, best first. With an empty list, the bestsellers."""
    return suggest_many([products], limit, request, sources, customer=customer, **narrowing)[0]


def suggest_many(
    groups: Iterable[Any],
    limit: int = 10,
    request: HttpRequest | None = None,
    sources: Collection[str] = ALL_SOURCES,
    *,
    customer: Any = None,
    customers: Iterable[Any] | None = None,
    **narrowing: Unpack[Narrowing],
) -> list[list[Suggestion]]:
    """`suggest` for many products or carts: all for one `customer`, or each for one of `customers`."""
    groups = list(groups)
    if customers is None:
        customers = [customer] * len(groups)
    elif customer is not None:
        raise ValueError("Give customer or customers, not both.")
    answers = look_up(groups, customers, limit=limit, request=request, sources=sources, **narrowing)
    return [answer.suggestions() for answer in answers]


def for_you(
    customer: Any, limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """Products that are new to a customer. Nothing for a guest, or for someone with no orders."""
    return _personal(customer, limit=limit, request=request, sources=NEW_TO_CUSTOMER, **narrowing)


def buy_again(
    customer: Any, limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """What a customer has ordered before and is likely to want again. Nothing for a guest."""
    return _personal(customer, limit=limit, request=request, sources=[Source.REORDER], **narrowing)


def bundle(products: Any, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]) -> Bundle:
    """The product and the one or two most often bought with it; both lists are empty if there are none."""
    return look_up([products], None, limit=0, request=request, bundle=True, **narrowing)[0].bundle()


def _personal(customer: Any, **options: Any) -> list[Suggestion]:
    return look_up([[]], [customer], personal_only=True, **options)[0].suggestions()
