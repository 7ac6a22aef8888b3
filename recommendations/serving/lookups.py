"""Between a caller's products and `compose`'s keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Model, Q

from mining.validation import whole_number
from recommendations.host import catalogue, categories
from recommendations.host.history import is_guest
from recommendations.host.keys import as_list, product_behind
from recommendations.host.privacy import others_could_see
from recommendations.host.settings import config
from recommendations.serving import wording
from recommendations.serving.pages import compose
from recommendations.serving.records import ALL_SOURCES, Bundle, Entry, Options, Page, Source, Subject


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
        return wording.reason(self.entry.why, named, self.in_cart)


class Answer(NamedTuple):
    page: Page
    given: Mapping[str, Any]  # the caller's products, each under the key that its rules are found by

    def suggestions(self, in_cart: bool = False) -> list[Suggestion]:
        return [self.suggestion(entry, in_cart) for entry in self.page.entries]

    def bundle(self) -> Bundle:
        partners = self.page.bundle
        return Bundle(list(partners[0].antecedent) if partners else [], [each.product for each in partners])

    def suggestion(self, entry: Entry, in_cart: bool = False) -> Suggestion:
        why = entry.why
        source = why.source
        antecedent = () if why.category else why.antecedent
        because = tuple([product for key, product in self.given.items() if key in antecedent])
        confidence, lift = (why.confidence, why.lift) if source == Source.RULE else (None, None)
        in_cart = in_cart or len(self.given) > 1
        return Suggestion(entry.product, source, because, why.score, confidence, lift, entry, in_cart)


def look_up(
    groups: Iterable[Any],
    customers: Iterable[Any] | None,
    exclude: Any = (),
    category: Any = None,
    **given: Any,
) -> list[Answer]:
    """An answer for each product or cart. The keywords are those of `Options`."""
    lists = list(map(as_list, groups))
    owners = [None] * len(lists) if customers is None else list(customers)
    if len(owners) != len(lists):
        raise ValueError(f"Give a customer, or None, for each of the {len(lists)} lists, not {len(owners)}.")
    excluded = [] if exclude is None or exclude == "" else as_list(exclude)
    keys = iter(catalogue.rolled_up([*(product for group in lists for product in group), *excluded]))
    carts = [{next(keys): product for product in group} for group in lists]
    options = Options(exclude=frozenset(keys), **given)
    _validate(options, category)
    if category is not None:
        within = Q((str(config().category_field), categories.key_of(category)))
        options = replace(options, where=within & (options.where or Q()))
    subjects = [
        Subject(list(cart), None if is_guest(owner) or others_could_see(owner) else owner)
        for cart, owner in zip(carts, owners, strict=True)
    ]
    return list(map(Answer, compose(subjects, options), carts))


def _validate(options: Options, category: Any) -> None:
    whole_number("limit", options.limit, at_least=0, at_most=2**31 - 1)
    if options.per_category is not None:
        whole_number("per_category", options.per_category)
    if not ALL_SOURCES.issuperset(options.sources):
        raise ValueError(f"sources must be a list of {', '.join(Source)}, not {options.sources!r}.")
    if options.where is not None and not isinstance(options.where, Q):
        raise ValueError(f"where must be a Q on the product model, not {options.where!r}.")
    by_category = category is not None or options.per_category or options.other_categories
    if by_category and not config().category_field:
        raise ImproperlyConfigured("Choosing by category needs RECOMMENDATIONS['CATEGORY_FIELD'].")
