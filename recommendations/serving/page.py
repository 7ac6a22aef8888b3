"""Fill the shelves of one page, so that nothing comes twice."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from mining.ranking.sources import Source
from recommendations.decisions.index import Facts
from recommendations.host.settings import config
from recommendations.serving import bundles
from recommendations.serving.candidates import Candidate, Cause, Entry, LeftOut
from recommendations.serving.context import Context
from recommendations.serving.filters import PageFilters
from recommendations.serving.queue import Queue
from recommendations.serving.selection import Refused, Selection
from recommendations.serving.shelves import Shelf

MOST_REMEMBERED = 300  # keys of one page
EVERYTHING = "everything"  # in place of the keys, where the page needed all of a very small shop


class Filled(NamedTuple):
    """A shelf with its products."""

    shelf: Shelf
    entries: list[Entry]  # best first, with each pin at its position
    left_out: Sequence[LeftOut] = ()  # only if the options say `explain`


class Page:
    """Ask for `likely_keys`, read those products, and then `fill`."""

    def __init__(self, context: Context, shelves: Sequence[Shelf]) -> None:
        self._context, self._shelves = context, shelves
        self._lengths = [_length(shelf) for shelf in shelves]
        self._queues = [
            Queue(context, shelf, length + context.options.offset)
            for shelf, length in zip(shelves, self._lengths, strict=True)
        ]
        self._pinned: list[str] = []

        # The products that this page needed last time are nearly always those that it needs now. Asking for
        # just those keeps the query small. If others are needed, that costs a query and changes no result.
        options = context.options
        is_plain = not (context.is_personal or options.exclude or options.shown or options.where)
        self._name = None
        if is_plain and len(context.given) <= 1:
            own = [(shelf.name, shelf.sources, shelf.limit) for shelf in shelves]
            self._name = "needed", *context.given, *own, options.channel, options.offset
        self._needed_before = context.run.results.get(self._name) if self._name else None

    def likely_keys(self) -> tuple[list[str], list[str]]:
        """The products that will probably be offered, and those that reasons or decisions will refer to."""
        context, given = self._context, list(self._context.given)
        if self._needed_before == EVERYTHING:
            context.products.offered.read_first()
        elif self._needed_before:
            return list(self._needed_before), given
        candidates = [each for queue in self._queues for each in queue.likely_needed()]
        pins = context.decisions.for_page(dict.fromkeys(given, Facts())).pins
        named = [key for each in candidates for key in each.antecedent]
        return [*pins, *(each.key for each in candidates)], given + named

    def fill(self) -> list[Filled]:
        """The shelves in the order in which they are shown."""
        filters = PageFilters(self._context)
        order = self._display_order(filters)
        filled = {}
        # A bundle is the best pair or nothing, so it chooses first wherever it stands. Alternatives come
        # next, or the best of them would be used up to fill the list of what goes with the product.
        shelves = self._shelves
        for place in sorted(
            order, key=lambda n: (not shelves[n].is_bundle, not _has_alternatives(shelves[n]))
        ):
            filled[place] = self._fill(place, filters)
            products = [entry.product for entry in filled[place].entries]
            filters.add_shown(products, is_above=not _has_alternatives(shelves[place]))
        self._remember_needed()
        return [filled[place] for place in order]

    def _display_order(self, filters: PageFilters) -> list[int]:
        """On the page of a product that is sold out, its alternatives come first."""
        places = list(range(len(self._shelves)))
        if self._is_sold_out(filters):
            places.sort(key=lambda place: not _has_alternatives(self._shelves[place]))
        return places

    def _is_sold_out(self, filters: PageFilters) -> bool:
        return len(self._context.given) == 1 and not filters.given_names

    def _fill(self, place: int, filters: PageFilters) -> Filled:
        context, shelf, length = self._context, self._shelves[place], self._lengths[place]
        if not length:
            return Filled(shelf, [])
        pins = self._pins(filters) if Source.PINNED in shelf.sources else []
        candidates: Iterable[Candidate] = self._queues[place]
        if _has_alternatives(shelf) and (reserved := self._pinned_or_ruled(filters)):
            candidates = (each for each in candidates if each.key not in reserved)
        selection = Selection(context, filters, candidates, pins, shelf.is_varied)
        if shelf.is_bundle:
            picks = bundles.bundle(context, selection.take(length))
        else:
            # Taking the earlier pages one by one gives just what the caller was given for them.
            for start in range(0, context.options.offset, length):
                if not selection.take(min(length, context.options.offset - start)):
                    break
            picks = selection.take(length)
        entries = list(map(self._entry, picks))
        return Filled(
            shelf,
            entries,
            self._left_out(place, filters, selection, picks) if context.options.explain else (),
        )

    def _pinned_or_ruled(self, filters: PageFilters) -> set[str]:
        """The products that a pin or a rule will put on the page's main list.

        A product that is sold out needs its alternatives more, so its rules reserve none of them.
        """
        keys = set[str]()
        for shelf, queue, length in zip(self._shelves, self._queues, self._lengths, strict=True):
            if Source.PINNED in shelf.sources:
                best = [] if self._is_sold_out(filters) else queue.peek(length + len(filters.shown_names))
                keys.update(filters.decisions.pins, (each.key for each in best if each.source == Source.RULE))
        return keys

    def _pins(self, filters: PageFilters) -> list[Candidate]:
        pins = {key: pin for key, pin in filters.decisions.pins.items() if key not in self._context.given}
        self._pinned = list(pins)
        self._context.products.read(pins)
        return [
            Candidate(
                key, Source.PINNED, antecedent=() if pin.is_about_categories else pin.antecedent, pin=pin
            )
            for key, pin in pins.items()
        ]

    def _entry(self, candidate: Candidate) -> Entry:
        context, key = self._context, candidate.key
        named = tuple(map(context.products.named, candidate.antecedent))
        boosts = context.decisions.boosts(key, context.products.facts(key)) if context.options.explain else ()
        return Entry(candidate, context.products.offered.found.get(key), named if all(named) else (), boosts)

    def _left_out(
        self, place: int, filters: PageFilters, selection: Selection, picks: list[Candidate]
    ) -> list[LeftOut]:
        shelf, length = self._shelves[place], self._lengths[place]
        refused = [*selection.refused, *selection.passed_over()]
        if not shelf.is_bundle:
            refused += self._moved_down(place, filters)
            refused += [Refused(each, Cause.BOUGHT_BEFORE) for each in self._bought_before(shelf, length)]
        shown, left_out = {each.key for each in picks}, dict[str, LeftOut]()
        for candidate, cause, decision in refused:
            if candidate.key not in left_out and (candidate.key not in shown or candidate.pin):
                left_out[candidate.key] = LeftOut(self._entry(candidate), cause, decision)
        return list(left_out.values())

    def _moved_down(self, place: int, filters: PageFilters) -> list[Refused]:
        """What the shelf would hold without boosts, and what it would have refused on the way."""
        shelf, unboosted = self._shelves[place], self._queues[place].unboosted
        self._context.products.read(each.key for each in unboosted)
        pins = self._pins(filters) if Source.PINNED in shelf.sources else []
        plain = Selection(self._context, filters, unboosted, pins, shelf.is_varied)
        picks = plain.take(self._lengths[place])
        return [*plain.refused, *(Refused(each, Cause.BURIED) for each in picks if not each.pin)]

    def _bought_before(self, shelf: Shelf, length: int) -> list[Candidate]:
        """What a guest would be offered here, and this customer is not, because they have bought it."""
        purchases = self._context.purchases
        if not purchases.times or Source.RULE not in shelf.sources:
            return []
        for_guests = list(islice(shelf.candidates(self._context.for_everyone()), length))
        others = {*self._context.given, *(each.key for each in purchases.never_bought(for_guests))}
        return [each for each in for_guests if each.key not in others]

    def _remember_needed(self) -> None:
        if self._name is None:
            return
        results = self._context.run.results
        if self._context.products.offered.has_all:
            results.set(self._name, EVERYTHING)
            return
        before = self._needed_before if isinstance(self._needed_before, frozenset) else frozenset()
        needed = before.union(self._pinned, (each.key for queue in self._queues for each in queue.needed))
        if needed != self._needed_before and len(needed) <= MOST_REMEMBERED:
            results.set(self._name, needed)


def _has_alternatives(shelf: Shelf) -> bool:
    return Source.SIMILAR in shelf.sources


def _length(shelf: Shelf) -> int:
    if shelf.is_bundle:
        return bundles.PARTNERS
    return config().list_length if shelf.limit is None else shelf.limit
