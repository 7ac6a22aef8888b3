"""Suggestions from Python. Products are instances, primary keys, variants or order lines."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypedDict, Unpack

from django.db.models import Q
from django.http import HttpRequest

from mining.ranking.sources import Source
from recommendations.host.history import BadCustomer
from recommendations.host.keys import BadProduct, is_several
from recommendations.serving.lookups import Bundle, Suggestion, bundle_of, look_up
from recommendations.serving.shelves import LIST_SOURCES, SHELVES, shelves_of
from recommendations.serving.wording import groups_of

__all__ = [
    "BadCustomer",
    "BadProduct",
    "Bundle",
    "Section",
    "Source",
    "Suggestion",
    "bundle",
    "buy_again",
    "for_you",
    "new_arrivals",
    "shelves",
    "similar",
    "suggest",
    "suggest_many",
    "trending",
]


class Narrowing(TypedDict, total=False):
    exclude: Any  # one product or several
    where: Q | None
    category: Any
    per_category: int | None
    other_categories: bool
    variety: bool
    offset: int
    channel: Any
    viewed: Any  # products, the latest first


class Section(NamedTuple):
    """A heading with the products under it. A shelf with several sources makes several of these."""

    name: str  # of its shelf
    heading: str
    suggestions: list[Suggestion]


def suggest(
    products: Any,
    limit: int = 10,
    request: HttpRequest | None = None,
    sources: Collection[str] = LIST_SOURCES,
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
    sources: Collection[str] = LIST_SOURCES,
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
    shelf = SHELVES["also_bought"].narrowed(limit, sources)
    return [each.suggestions() for each in look_up(groups, [shelf], customers, request=request, **narrowing)]


def similar(
    product: Any, limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """Alternatives to a product, the most alike first."""
    if is_several(product):
        raise BadProduct("Alternatives are for one product, not for several.")
    return _shelf("similar", product, None, limit, request, narrowing)


def for_you(
    customer: Any, limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """Products that are new to a shopper. Nothing for someone who has neither ordered nor `viewed` any."""
    return _shelf("for_you", [], customer, limit, request, narrowing)


def buy_again(
    customer: Any, limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """What a customer has ordered before and is likely to want again. Nothing for a guest."""
    return _shelf("buy_again", [], customer, limit, request, narrowing)


def trending(
    limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """What sells better lately than it used to."""
    return _shelf("trending", [], None, limit, request, narrowing)


def new_arrivals(
    limit: int = 10, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]
) -> list[Suggestion]:
    """What was added to the shop lately, the newest first."""
    return _shelf("new_arrivals", [], None, limit, request, narrowing)


def bundle(products: Any, request: HttpRequest | None = None, **narrowing: Unpack[Narrowing]) -> Bundle:
    """The product and the one or two most often bought with it; both lists are empty if there are none."""
    [answer] = look_up([products], [SHELVES["bought_together"]], request=request, **narrowing)
    return bundle_of(answer.shelves[0])


def shelves(
    page: str,
    products: Any = (),
    request: HttpRequest | None = None,
    *,
    customer: Any = None,
    limit: int | None = None,
    **narrowing: Unpack[Narrowing],
) -> list[Section]:
    """A page of the setting PAGES, as `{% shelves %}` shows it. Empty shelves are left out."""
    wanted = [shelf.narrowed(limit) for shelf in shelves_of(page)]
    [answer] = look_up([products], wanted, [customer], request=request, **narrowing)
    return [
        Section(
            filled.shelf.name,
            group.heading,
            [answer.suggestion(each, page == "cart") for each in group.entries],
        )
        for filled in answer.shelves
        for group in groups_of(filled)
    ]


def _shelf(
    name: str, products: Any, customer: Any, limit: int, request: HttpRequest | None, narrowing: Narrowing
) -> list[Suggestion]:
    [answer] = look_up([products], [SHELVES[name].narrowed(limit)], [customer], request=request, **narrowing)
    return answer.suggestions()
