"""The live query: which candidates are on sale, and what decisions need to know about them."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import router

from recommendations.decisions.index import ActiveDecisions, Facts
from recommendations.host import availability, catalogue, categories, margins
from recommendations.host.availability import AvailableProducts
from recommendations.host.settings import config
from recommendations.models import Publication
from recommendations.serving.options import LookupOptions
from recommendations.serving.run import LiveRun

NO_FACTS = Facts()


class LiveProducts:
    """The products of one call to `compose`. Its pages share what has been read."""

    def __init__(self, run: LiveRun, decisions: ActiveDecisions, options: LookupOptions, alias: str) -> None:
        by_category = decisions.needs_categories or options.per_category or options.other_categories
        self._with_categories = bool(by_category and config().category_field)
        margin = margins.margin() if decisions.needs_margin else None
        self._arrivals: Collection[str] = run.arrivals() if decisions.needs_new else ()
        self.facts_need_reading = self._with_categories or margin is not None

        products = availability.allowed(options.request, options.channel)
        if router.routers:  # one may name another database each time it is asked
            products = products.using(products.db)
        if self._with_categories:
            products = products.annotate(alsobought_categories=categories.expression())
        if margin is not None:
            products = products.annotate(alsobought_margin=margin)
        with_version = products.db in (alias, router.db_for_read(Publication))

        # A reason may name any product that is on sale, but only those that meet `where` may be offered.
        self._named = self.offered = AvailableProducts(products, with_version)
        if options.where:
            self.offered = AvailableProducts(products.filter(options.where), with_version)
        self._named_keys: set[str] = set()
        self._categories_off_sale: dict[str, frozenset[str]] = {}

    @property
    def version(self) -> str | None:
        """The version of the publication, if it came with a query."""
        return self._named.version if self.offered.version is None else self.offered.version

    def read(self, offered: Iterable[str], named: Iterable[str] = ()) -> None:
        """One query, or two if the caller gave `where`. None for what has been read."""
        named = set(named)
        self._named_keys |= named
        if self.offered is self._named:
            self.offered.read(named.union(offered))
        else:
            self.offered.read(offered)
            self._named.read(named)

    def named(self, key: str) -> Any:
        """A given, bought or viewed product; None if it is not on sale."""
        if key not in self._named_keys:
            self.read((), [key])
        return self._named.found.get(key)

    def facts(self, key: str) -> Facts:
        """Of a candidate. If `facts_need_reading`, it must have been read."""
        return self._facts(key, self.offered.found.get(key))

    def facts_of_named(self, key: str) -> Facts:
        """A decision for a category also holds on the page of a product that is sold out."""
        if not self._with_categories:
            return NO_FACTS
        if (product := self.named(key)) is not None:
            return self._facts(key, product)
        if key not in self._categories_off_sale:
            unknown = self._named_keys - self._named.found.keys() - self._categories_off_sale.keys()
            self._categories_off_sale.update(catalogue.categories(unknown))
        return Facts(self._categories_off_sale[key])

    def _facts(self, key: str, product: Any) -> Facts:
        if product is None or not self.facts_need_reading:
            return Facts(is_new=True) if key in self._arrivals else NO_FACTS
        own = categories.from_annotation(product.alsobought_categories) if self._with_categories else ()
        return Facts(own, getattr(product, "alsobought_margin", None), key in self._arrivals)
