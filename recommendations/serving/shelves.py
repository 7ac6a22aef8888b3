"""The kinds of shelf, and the pages that the setting PAGES makes of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

from django.core.checks import Error
from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from mining.validation import whole_number
from recommendations.host.settings import config
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context
from recommendations.serving.sources import alternatives, partners, shop, viewed

Proposer = Callable[[Context, Set[Source]], Iterable[Candidate]]

ALL_SOURCES = frozenset(Source)
LIST_SOURCES = frozenset({Source.PINNED, Source.RULE, Source.INFERRED, Source.POPULAR, Source.REORDER})
MOST_ON_A_SHELF = 50


class Shelf(NamedTuple):
    name: str
    sources: frozenset[Source]  # what it may show
    proposers: tuple[Proposer, ...]  # each goes on where the one before it ends
    heading: Any = None  # without one, its products are grouped by source, each group under its own
    limit: int | None = None  # LIST_LENGTH if None
    is_personal: bool = False  # it is empty unless the shopper has bought or viewed something
    for_everyone: bool = False  # it is the same whatever the shopper has bought or viewed
    is_bundle: bool = False  # it holds one or two products to sell together with the given one
    is_varied: bool = True  # similar products take at most half of it
    is_boosted: bool = True

    def narrowed(self, limit: int | None = None, sources: Iterable[str] | None = None) -> "Shelf":
        """The same shelf with a caller's own length or sources. Raises `ValueError` for a wrong one."""
        shelf = self
        if limit is not None:
            shelf = shelf._replace(limit=whole_number("limit", limit, at_least=0, at_most=2**31 - 1))
        if sources is not None:
            if isinstance(sources, str) or not ALL_SOURCES.issuperset(sources):
                raise ValueError(f"sources must be a list of {', '.join(Source)}, not {sources!r}.")
            possible = LIST_SOURCES if self.name == "also_bought" else self.sources
            shelf = shelf._replace(sources=possible.intersection(sources))
            if sources and not shelf.sources:
                raise ValueError(f"{self.name} shows none of the sources {', '.join(sources)}.")
        return shelf

    def placement(self, page: str) -> str:
        """The name under which tracking counts this shelf on a page."""
        return {"also_bought": page, "bought_together": "bundle"}.get(self.name, self.name)

    def candidates(self, context: Context) -> Iterator[Candidate]:
        """Best first. A product may come more than once. Pins are not among them: they have positions."""
        if not self.sources or (self.is_personal and not context.is_personal):
            return
        context = context.for_everyone() if self.for_everyone else context
        for propose in self.proposers:
            yield from propose(context, self.sources)


def _only(source: Source) -> frozenset[Source]:
    return frozenset({source})


SHELVES = {
    shelf.name: shelf
    for shelf in [
        Shelf(
            "bought_together",
            _only(Source.RULE),
            (partners.of_the_page,),
            _("Frequently bought together"),
            is_bundle=True,
            for_everyone=True,
            is_varied=False,
        ),
        # A regular's staples would crowd out what goes with the product, so reorders must be asked for.
        Shelf(
            "also_bought",
            LIST_SOURCES - {Source.REORDER},
            (partners.of_the_page, partners.unranked_reorders, shop.fillers),
        ),
        Shelf(
            "similar", _only(Source.SIMILAR), (alternatives.alternatives,), for_everyone=True, is_varied=False
        ),
        Shelf(
            "for_you",
            frozenset({Source.RULE, Source.INFERRED, Source.POPULAR}),
            (partners.of_the_shopper, shop.fillers),
            _("Picked for you"),
            is_personal=True,
        ),
        Shelf(
            "buy_again",
            _only(Source.REORDER),
            (partners.of_the_shopper, partners.unranked_reorders),
            is_personal=True,
        ),
        Shelf(
            "recently_viewed",
            _only(Source.VIEWED),
            (viewed.recently_viewed,),
            is_personal=True,
            is_varied=False,
            is_boosted=False,
        ),
        Shelf("bestsellers", _only(Source.POPULAR), (shop.bestsellers, shop.the_rest)),
        Shelf("trending", _only(Source.TRENDING), (shop.trending,)),
        Shelf("new_arrivals", _only(Source.NEW), (shop.new_arrivals,)),
    ]
}

DEFAULT_PAGES = {
    "product": ["bought_together", "also_bought", "similar", "recently_viewed"],
    "cart": ["also_bought", "buy_again"],
    "home": ["buy_again", "for_you", "recently_viewed", "bestsellers", "trending", "new_arrivals"],
}


def page_names() -> list[str]:
    return list({**DEFAULT_PAGES, **config().pages})


def shelves_of(page: str) -> list[Shelf]:
    """The shelves that PAGES names for a page, or else the default ones."""
    entries = config().pages.get(page, DEFAULT_PAGES.get(page))
    if entries is None:
        raise ValueError(f"There is no page {page!r}. PAGES has {', '.join(page_names())}.")
    return list(map(_shelf, entries))


def _shelf(entry: Any) -> Shelf:
    """From an entry of PAGES: a name, or a dict such as `{"shelf": "similar", "limit": 8}`."""
    if not isinstance(entry, Mapping):
        return _named(entry)
    if unknown := entry.keys() - {"shelf", "limit", "sources"}:
        raise ValueError(f"a shelf takes 'shelf', 'limit' and 'sources', not {min(map(str, unknown))!r}")
    if "limit" in entry:
        whole_number("limit", entry["limit"], at_most=MOST_ON_A_SHELF)
    return _named(entry.get("shelf")).narrowed(entry.get("limit"), entry.get("sources"))


def _named(name: Any) -> Shelf:
    if not isinstance(name, str) or name not in SHELVES:
        raise ValueError(f"there is no shelf {name!r}")
    return SHELVES[name]


def check_pages(**kwargs: Any) -> list[Error]:
    """A system check of the setting PAGES."""
    try:
        pages = config().pages
    except Exception:  # `check_settings` reports a setting that cannot be read
        return []
    try:
        if not isinstance(pages, Mapping):
            raise ValueError("it is not a dict")
        for name, entries in pages.items():
            if not (isinstance(name, str) and name.isidentifier() and isinstance(entries, list | tuple)):
                raise ValueError(f"{name!r} must be a plain name with a list of shelves")
            shelves_of(name)
    except (TypeError, ValueError) as error:
        message = f"RECOMMENDATIONS['PAGES'] cannot be {pages!r}: {str(error).rstrip('.')}."
        hint = (
            f'Give a list for each page: {{"cart": ["also_bought"]}}. The shelves are {", ".join(SHELVES)}.'
        )
        return [Error(message, hint=hint, id="recommendations.E033")]
    return []
