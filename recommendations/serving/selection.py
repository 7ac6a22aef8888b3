"""Choose the products of one shelf from its candidates."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mining.ranking.sources import Source
from recommendations.models import Decision
from recommendations.serving import variety
from recommendations.serving.candidates import Candidate, Cause
from recommendations.serving.context import Context
from recommendations.serving.filters import PageFilters

LOOK_AHEAD = 30  # how far down a different product may come from, to break a run of similar ones
LEAST_SHARE = 0.5  # of the similar product's score, that the different one must reach


class Refused(NamedTuple):
    candidate: Candidate
    cause: Cause
    decision: Decision | None = None


class _Allowed(NamedTuple):
    candidate: Candidate
    place: int  # among the shelf's candidates
    name: variety.Name


class Selection:
    """Each call of `take` goes on where the last one ended, as the pages of a long list do."""

    def __init__(
        self,
        context: Context,
        filters: PageFilters,
        candidates: Iterable[Candidate],
        pins: Iterable[Candidate] = (),
        varied: bool = True,
    ) -> None:
        self._context, self._filters = context, filters
        self._varied = varied and context.options.variety
        self.refused: list[Refused] = []

        self._taken: set[str] = set()
        self._names = {name.text for name in (*filters.given_names, *filters.shown_names)}
        self._in_category = Counter[str]()
        # Below a bundle or another list, its last two cards and the page's product count towards a run.
        own = filters.given_names if filters.last_names and len(context.given) == 1 else []
        self._above = [*own, *filters.last_names]

        self._pins = list(self._allowed(pins))
        self._candidates = self._allowed(candidates)
        self._waiting: list[_Allowed] = []  # looked at, and put off for being too similar
        self._furthest = 0  # the place of the worst candidate taken

    def take(self, count: int) -> list[Candidate]:
        """The next products of the list, with each pin at its position."""
        pinned = self._take_pins(count)
        picks: list[Candidate] = []
        while len(picks) + len(pinned) < count and (best := self._next()):
            if self._add(best):
                picks.append(best.candidate)
                self._above.append(best.name)
                self._furthest = max(self._furthest, best.place)
        for index, candidate in pinned:
            picks.insert(index, candidate)
        return picks

    def passed_over(self) -> list[Refused]:
        """What could have been shown, but is not in the part of the list that was taken."""
        similar = [each for each in self._waiting if each.place < self._furthest]
        return [
            *(Refused(each.candidate, Cause.PIN_TOO_FAR, each.candidate.pin) for each in self._pins),
            *(Refused(each.candidate, Cause.SIMILAR) for each in similar),
        ]

    def _allowed(self, candidates: Iterable[Candidate]) -> Iterator[_Allowed]:
        found, refusal = self._context.products.offered.found, self._filters.refusal
        for place, candidate in enumerate(candidates):
            if refused := refusal(candidate):
                self.refused.append(Refused(candidate, *refused))
            else:
                yield _Allowed(candidate, place, variety.name(str(found[candidate.key])))

    def _take_pins(self, count: int) -> list[tuple[int, Candidate]]:
        """Each with its index. The product of a pin past the end may earn a place as any other does."""
        start = len(self._taken)
        pinned: list[tuple[int, Candidate]] = []
        while self._pins and (pin := self._pins[0].candidate.pin):
            index = max(pin.position - 1 - start, pinned[-1][0] + 1 if pinned else 0)
            if index >= count:
                break
            if self._add(allowed := self._pins.pop(0)):
                pinned.append((index, allowed.candidate))
        return pinned

    def _next(self) -> _Allowed | None:
        """The best candidate; or, if it is too like those above it, a different one nearly as good."""
        if not self._waiting and not self._look_further():
            return None
        best, index = self._waiting[0], 1
        if self._varied and _has_a_reason(best.candidate) and variety.crowds(best.name, self._above):
            while index < len(self._waiting) or self._look_further():
                other = self._waiting[index]
                if other.place >= best.place + LOOK_AHEAD:
                    break
                may_swap = other.name.words != best.name.words and _is_nearly_as_good(
                    other.candidate, best.candidate
                )
                if may_swap and not variety.crowds(other.name, self._above):
                    return self._waiting.pop(index)
                index += 1
        return self._waiting.pop(0)

    def _look_further(self) -> bool:
        for allowed in self._candidates:
            if allowed.candidate.key not in self._taken:
                self._waiting.append(allowed)
                return True
        return False

    def _add(self, allowed: _Allowed) -> bool:
        """Put it on the shelf, unless its name or its category has had its turn."""
        candidate, _, name = allowed
        if candidate.key in self._taken:
            return False
        if name.text and name.text in self._names:
            self.refused.append(Refused(candidate, Cause.SAME_NAME))
            return False
        if most := self._context.options.per_category:
            categories = self._context.products.facts(candidate.key).categories
            if any(self._in_category[each] >= most for each in categories):
                self.refused.append(Refused(candidate, Cause.EXCLUDED))
                return False
            self._in_category.update(categories)
        self._taken.add(candidate.key)
        self._names.add(name.text)
        return True


def _has_a_reason(candidate: Candidate) -> bool:
    """What only fills up a list is not worth a search for something different."""
    return candidate.source != Source.POPULAR or candidate.is_bestseller


def _is_nearly_as_good(other: Candidate, best: Candidate) -> bool:
    """Variety must not bring in an unrelated product, nor one with a weaker kind of reason."""
    if (other.source, other.is_bestseller) != (best.source, best.is_bestseller):
        return False
    return other.score is None or best.score is None or other.score >= LEAST_SHARE * best.score
