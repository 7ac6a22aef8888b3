"""Choose one list from its candidates. Nothing here asks the host whether a product is available."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from recommendations.decisions.index import DecisionIndex
from recommendations.host import catalogue
from recommendations.host.availability import Available, Names
from recommendations.models import Decision
from recommendations.serving import variety
from recommendations.serving.ranking import Ranking
from recommendations.serving.records import Basis, Cause, Options, Why

LOOK_AHEAD = 30  # how far down a different product may come from, to break a run of similar ones

Refusal = tuple[Cause, Decision | None]


class Task(NamedTuple):
    """One list to fill."""

    given: Sequence[str]
    ranking: Ranking
    pins: Mapping[str, Decision]
    options: Options


class Choice(NamedTuple):
    """It holds if the host confirms `names`."""

    picks: list[tuple[str, Why]]
    left_out: list[tuple[str, Why, Refusal]]  # only if the options say `explain`
    names: Names
    ran_out: bool  # further candidates could change it
    notes: dict[Hashable, Any]  # see `Page`


def needs_categories(options: Options, decisions: DecisionIndex) -> bool:
    return bool(options.per_category or options.other_categories or decisions.has_categories)


def choose(task: Task, candidates: Sequence[str], decisions: DecisionIndex, available: Available) -> Choice:
    """`candidates` are the ranking's first keys, or all of them and then further fillers."""
    return _Chooser(task, candidates, decisions, available).choice()


class _Item(NamedTuple):
    key: str
    place: int  # among the candidates; -1 for a pin
    name: variety.Name


class _Chooser:
    def __init__(
        self, task: Task, candidates: Sequence[str], decisions: DecisionIndex, available: Available
    ) -> None:
        given, self._ranking, self._pins, options = task
        self._candidates, self._decisions, self._options = candidates, decisions, options
        self._available = available

        keys, bought = [*self._pins, *candidates], self._ranking.bought
        asked = [*given, *bought, *keys] if needs_categories(options, decisions) else []
        self._categories = catalogue.categories(asked)
        self._barred = self._barred_by(given, keys)
        self._maybe_barred = self._barred_by(bought, keys) if bought else {}
        own = [self._categories[key] for key in given] if options.other_categories else []
        self._own_categories = frozenset[str]().union(*own)

        self._offered: dict[str, str | None] = {}
        self._mentioned = {key: available.mentioned.name(key) for key in given}
        # A product that is itself sold out has no name here, and so may be offered its namesake.
        on_page = [*filter(None, self._mentioned.values()), *map(str, options.shown)]
        self._names = {variety.name(each).text for each in on_page}
        self._settled = {*given, *[str(product.pk) for product in options.shown]}
        self._filled: Counter[str] | None = Counter() if options.per_category else None

        self._reached = 0  # the first place not looked at yet
        self._waiting: list[_Item] = []  # what may be shown, and was put off for being too similar
        self._left_out: list[tuple[str, int, Refusal]] = []
        self._ran_out = False

    def choice(self) -> Choice:
        pinned = self._choose_pins()
        room = self._options.limit - len(pinned)
        above = self._cards_above()
        picks: list[tuple[str, int]] = []
        while len(picks) < room and (item := self._next(above)):
            if self._take(item):
                picks.append(item[:2])
                above.append(item.name)
        for key, place, _ in self._waiting:
            if place < max((place for _, place in picks), default=0):
                self._leave_out(key, place, (Cause.SIMILAR, None))
        for index, key in pinned:
            picks.insert(index, (key, -1))

        self._ranking.explain([place for _, place in picks] + [place for _, place, _ in self._left_out])
        explained = [(key, self._why(key, place)) for key, place in picks]
        left_out = [(key, self._why(key, place), refusal) for key, place, refusal in self._left_out]
        return Choice(explained, left_out, Names(self._offered, self._mentioned), self._ran_out, {})

    def _cards_above(self) -> list[variety.Name]:
        """After a bundle or another list: its last two cards, and the page's product."""
        shown = self._options.shown
        own = self._mentioned.values() if shown and len(self._mentioned) == 1 else ()
        return [variety.name(str(each)) for each in (*filter(None, own), *shown[-2:])]

    def _choose_pins(self) -> list[tuple[int, str]]:
        """Each with its index. The product of a pin past the end may earn a place as any other."""
        pinned: list[tuple[int, str]] = []
        for key, pin in self._pins.items():
            index = max(pin.position - 1, pinned[-1][0] + 1 if pinned else 0)
            if item := self._admit(key, -1):
                if index >= self._options.limit:
                    self._leave_out(key, -1, (Cause.PIN_TOO_FAR, pin))
                elif self._take(item):
                    pinned.append((index, key))
        return pinned

    def _next(self, above: list[variety.Name]) -> _Item | None:
        """The best candidate; or, if it is too like those above it, a different one from not far below."""
        waiting, reasons = self._waiting, self._ranking.reasons
        if not waiting and not self._advance(None):
            return None
        best = waiting[0]
        if self._options.variety and best.place < len(reasons) and variety.crowds(best.name, above):
            end, index = min(best.place + LOOK_AHEAD, len(reasons)), 1
            while (index < len(waiting) or self._advance(end)) and (other := waiting[index]).place < end:
                if reasons[other.place] == reasons[best.place] and not variety.crowds(other.name, above):
                    return waiting.pop(index)
                index += 1
        return waiting.pop(0)

    def _advance(self, end: int | None) -> bool:
        """Add to those waiting the next candidate that may be shown, if one is before the place `end`."""
        while end is None or self._reached < end:
            place = self._reached
            if place == len(self._candidates):
                self._ran_out = True
                break
            self._reached += 1
            if item := self._admit(self._candidates[place], place):
                self._waiting.append(item)
                return True
        return False

    def _admit(self, key: str, place: int) -> _Item | None:
        if key in self._settled:
            return None
        refusal = self._refusal(key, place)
        if not refusal:
            if self._is_full(key):
                return None
            name = self._offered[key] = self._available.offered.name(key)
            if name is not None:
                return _Item(key, place, variety.name(name))
        self._settled.add(key)
        self._leave_out(key, place, refusal or (Cause.UNAVAILABLE, None))
        return None

    def _refusal(self, key: str, place: int) -> Refusal | None:
        decision = self._barred.get(key)
        if not decision and key in self._maybe_barred and (bought := self._ranking.bought_lead(place)):
            decision = self._barred_by([bought], [key]).get(key)  # a block of A → B holds if A was bought
        if decision:
            return Cause.HIDDEN if decision.kind in Decision.HIDING else Cause.BLOCKED, decision
        own = self._own_categories
        if key in self._options.exclude or (own and not own.isdisjoint(self._categories[key])):
            return Cause.EXCLUDED, None
        return None

    def _barred_by(self, given: Sequence[str], keys: Sequence[str]) -> dict[str, Decision]:
        return self._decisions.barred(given, keys, lambda _: self._categories)

    def _take(self, item: _Item) -> bool:
        """Put it on the page, unless its name or its category has had its turn."""
        key, place, name = item
        if name.text and name.text in self._names:
            self._leave_out(key, place, (Cause.SAME_NAME, None))
            return False
        if self._filled is not None:
            if self._is_full(key):
                return False
            self._filled.update(self._categories[key])
        self._settled.add(key)
        self._names.add(name.text)
        return True

    def _is_full(self, key: str) -> bool:
        filled, most = self._filled, self._options.per_category
        return bool(filled and most and any(filled[each] >= most for each in self._categories[key]))

    def _leave_out(self, key: str, place: int, refusal: Refusal) -> None:
        if self._options.explain:
            self._left_out.append((key, place, refusal))

    def _why(self, key: str, place: int) -> Why:
        why = Why(Basis.PIN, self._pins[key].antecedent) if place < 0 else self._ranking.why(key, place)
        for bought in why.antecedent if why.from_history else ():
            self._mentioned[bought] = self._available.mentioned.name(bought)
        return why
