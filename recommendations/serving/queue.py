"""The candidates of one shelf, in the order in which they are considered."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from recommendations.decisions.boosts import RELEVANT
from recommendations.serving import boosting
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context
from recommendations.serving.shelves import Shelf

SPARE = 20  # candidates that are read beyond twice the list's length, in case some cannot be shown
GROWTH = 8  # each further query reads this many times as far ahead


class Queue:
    """Iterating gives each candidate once, after the live query has been asked about its product."""

    def __init__(self, context: Context, shelf: Shelf, length: int) -> None:
        self._context = context
        self._candidates = _distinct(shelf.candidates(context), context.given)
        self._ahead: deque[Candidate] = deque()  # taken from the sources, and not considered yet
        self._window = 2 * length + SPARE + len(context.options.shown)
        self._is_boosted = shelf.is_boosted and context.decisions.has_boosts
        self.unboosted: list[Candidate] = []  # the order of the best candidates before boosts changed it
        self.needed: list[Candidate] = []  # those whose products had to be read

    def likely_needed(self) -> list[Candidate]:
        """The candidates to read first, before anything is known about them."""
        return self.peek(max(self._window, RELEVANT if self._is_boosted else 0))

    def __iter__(self) -> Iterator[Candidate]:
        if self._is_boosted:
            self._boost()
        has_read = self._context.products.offered.has_read
        while candidate := self._ahead.popleft() if self._ahead else next(self._candidates, None):
            if not has_read(candidate.key):
                self._read([candidate, *self.peek(self._window)])
                self._window *= GROWTH
            self.needed.append(candidate)
            yield candidate

    def _boost(self) -> None:
        products, factor = self._context.products, self._context.decisions.factor
        best = self.unboosted = self.peek(RELEVANT)
        if products.facts_need_reading:
            self._read(best)
            self.needed += best
        reordered = boosting.boosted(best, lambda key: factor(key, products.facts(key)))
        self._ahead = deque([*reordered, *islice(self._ahead, len(best), None)])

    def peek(self, count: int) -> list[Candidate]:
        """The next candidates, which stay in the queue. Their products may not have been read."""
        self._ahead.extend(islice(self._candidates, max(count - len(self._ahead), 0)))
        return list(islice(self._ahead, count))

    def _read(self, candidates: list[Candidate]) -> None:
        named = {key for each in candidates for key in each.antecedent}
        self._context.products.read([each.key for each in candidates], named)


def _distinct(candidates: Iterable[Candidate], given: Iterable[str]) -> Iterator[Candidate]:
    """A product's first proposal counts. The given products are never offered."""
    seen = set(given)
    for candidate in candidates:
        if candidate.key not in seen:
            seen.add(candidate.key)
            yield candidate
