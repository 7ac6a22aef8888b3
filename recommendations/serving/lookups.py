"""Between a caller's products and `compose`'s keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Model, Q

from mining.ranking.history import RECENT_PRODUCTS
from mining.ranking.sources import Source
from mining.validation import whole_number
from recommendations.host import catalogue, categories, channels
from recommendations.host.cache_blocks import in_cache_block, others_could_see
from recommendations.host.history import is_guest
from recommendations.host.keys import as_list, product_behind
from recommendations.host.settings import config
from recommendations.serving import wording
from recommendations.serving.candidates import Entry
from recommendations.serving.compose import compose
from recommendations.serving.options import LookupOptions, Subject
from recommendations.serving.page import Filled
from recommendations.serving.shelves import Shelf

MOST_SKIPPED = 10_000


@dataclass(frozen=True, slots=True)
class Suggestion:
    product: Any
    source: Source
    because: tuple[Any, ...]  # those of the given products that explain it, as they were given
    score: float | None
    confidence: float | None
    lift: float | None
    entry: Entry = field(repr=False, compare=False)
    in_cart: bool = field(repr=False, compare=False)

    @property
    def reason(self) -> str:
        """A sentence for the shopper, in the language that is active when it is read."""
        named: Sequence[Any] = self.entry.antecedent
        # The caller shows its own products anyway.
        if not named and all(isinstance(each, Model) for each in self.because):
            named = list(map(product_behind, self.because))
        return wording.reason(self.entry.candidate, named, self.in_cart)


class Bundle(NamedTuple):
    given: list[Any]
    suggested: list[Any]


class Answer(NamedTuple):
    """One page."""

    shelves: list[Filled]
    given: Mapping[str, Any]  # the caller's products, each under the key that its rules are found by
    channel: str | None  # its key

    def suggestions(self, in_cart: bool = False) -> list[Suggestion]:
        """Of all the shelves."""
        return [self.suggestion(entry, in_cart) for shelf in self.shelves for entry in shelf.entries]

    def suggestion(self, entry: Entry, in_cart: bool = False) -> Suggestion:
        candidate = entry.candidate
        because = tuple([product for key, product in self.given.items() if key in candidate.antecedent])
        figures = candidate.score, candidate.confidence, candidate.lift
        in_cart = in_cart or len(self.given) > 1
        return Suggestion(entry.product, candidate.source, because, *figures, entry, in_cart)


def bundle_of(filled: Filled) -> Bundle:
    partners = filled.entries
    return Bundle(list(partners[0].antecedent) if partners else [], [each.product for each in partners])


def look_up(
    groups: Iterable[Any],
    shelves: Sequence[Shelf],
    customers: Iterable[Any] | None = None,
    *,
    viewed: Any = (),
    exclude: Any = (),
    category: Any = None,
    channel: Any = None,
    where: Q | None = None,
    **other_options: Any,
) -> list[Answer]:
    """A page of `shelves` for each product or cart. The other keywords are those of `LookupOptions`."""
    lists = list(map(as_list, groups))
    owners = [None] * len(lists) if customers is None else list(customers)
    if len(owners) != len(lists):
        raise ValueError(f"Give a customer, or None, for each of the {len(lists)} lists, not {len(owners)}.")
    _validate(where, category, other_options)

    # What `{% cache %}` stores for everyone must show nothing of one shopper.
    owners = [None if is_guest(owner) or others_could_see(owner) else owner for owner in owners]
    seen = optional_list(viewed)[:RECENT_PRODUCTS]
    seen = [] if seen and in_cache_block() else seen

    keys = iter(
        catalogue.rolled_up([*(each for group in lists for each in group), *seen, *optional_list(exclude)])
    )
    carts = [{next(keys): product for product in group} for group in lists]
    viewed_keys = list(dict.fromkeys(islice(keys, len(seen))))
    if category is not None:
        where = categories.within(categories.keys_of(category)) & (where or Q())
    options = LookupOptions(
        exclude=frozenset(keys), where=where, channel=channels.key_of(channel), **other_options
    )
    subjects = [
        Subject(list(cart), owner, [key for key in viewed_keys if key not in cart])
        for cart, owner in zip(carts, owners, strict=True)
    ]
    pages = compose(subjects, shelves, options) if subjects else []
    return [Answer(page, cart, options.channel) for page, cart in zip(pages, carts, strict=True)]


def optional_list(products: Any) -> list[Any]:
    """A template gives empty text for a variable that the page lacks."""
    return [] if products is None or products == "" else as_list(products)


def _validate(where: Any, category: Any, options: Mapping[str, Any]) -> None:
    if "offset" in options:
        whole_number("offset", options["offset"], at_least=0, at_most=MOST_SKIPPED)
    if options.get("per_category") is not None:
        whole_number("per_category", options["per_category"])
    if where is not None and not isinstance(where, Q):
        raise ValueError(f"where must be a Q on the product model, not {where!r}.")
    by_category = category is not None or options.get("per_category") or options.get("other_categories")
    if by_category and not config().category_field:
        raise ImproperlyConfigured("Choosing by category needs RECOMMENDATIONS['CATEGORY_FIELD'].")
