"""Fill many lists in few queries.

Each list is first chosen from what the host last said about its candidates. Then one query reads just the
products that had a part in it. If the host now says otherwise, the list is chosen again, and the next query
asks further ahead. So what was remembered changes only the number of queries, never the result.
"""

from collections.abc import Hashable, Iterator, Sequence

from recommendations.host import catalogue
from recommendations.host.availability import UNSEEN, Available
from recommendations.host.settings import config
from recommendations.serving.cache import Cache
from recommendations.serving.records import Source
from recommendations.serving.selection import LOOK_AHEAD, Choice, Task, choose, needs_categories

GROWTH = 8
FEW_PRODUCTS = 100  # it is quicker to read them all than to list their keys first
LISTINGS = 5_000, 50_000  # how many keys of available products are read, when a ranking has too few


class _Draft:
    choice: Choice

    def __init__(self, task: Task, name: Hashable, windows: Iterator[list[str]]) -> None:
        self.task, self.name, self._windows = task, name, windows
        self.candidates = next(windows)

    def widen(self) -> bool:
        wider = next(self._windows, None)
        self.candidates = wider or self.candidates
        return wider is not None


class Filler:
    """For one call: it keeps what it has read of the host."""

    def __init__(self, cache: Cache, available: Available) -> None:
        self._run, self._decisions, self._choices = cache.rules.run, cache.decisions, cache.choices
        self._available = available
        self._listings: dict[int, tuple[list[str], bool]] = {}

    def fill(self, tasks: Sequence[Task]) -> list[Choice]:
        """A choice for each, which the host has confirmed."""
        drafts = pending = [_Draft(task, self._name(task), self._windows(task)) for task in tasks]
        available, failures = self._available, 0
        while pending:
            self._choose(pending)
            offered, mentioned = set[str](), set[str]()
            for draft in pending:
                names, task = draft.choice.names, draft.task
                if failures and available.confirms(names):
                    continue
                offered.update(names.offered)
                mentioned.update(names.mentioned)
                if failures or UNSEEN in names.offered.values() or UNSEEN in names.mentioned.values():
                    offered.update(task.pins, draft.candidates[: _depth(task) * GROWTH**failures])
                    mentioned.update(task.ranking.bought)
            available.read(offered, mentioned)
            pending = [draft for draft in pending if not available.confirms(draft.choice.names)]
            failures += 1
        return [draft.choice for draft in drafts]

    def _choose(self, drafts: list[_Draft]) -> None:
        drafts = [draft for draft in drafts if not self._recall(draft)]
        while drafts:
            if needs_categories(drafts[0].task.options, self._decisions):  # one query for all the lists
                parts = [(e.task.given, e.task.pins, e.task.ranking.bought, e.candidates) for e in drafts]
                catalogue.categories(set[str]().union(*(keys for part in parts for keys in part)))
            for draft in drafts:
                draft.choice = choose(draft.task, draft.candidates, self._decisions, self._available)
                if draft.name and not draft.choice.ran_out and not self._listings:
                    self._choices.set(draft.name, draft.choice)
            drafts = [draft for draft in drafts if draft.choice.ran_out and draft.widen()]

    def _recall(self, draft: _Draft) -> bool:
        """Take an earlier call's choice, if choosing again would give the same."""
        choice = self._choices.get(draft.name) if draft.name else None
        if choice is None or not self._available.expects(choice.names):
            return False
        draft.choice = choice
        return True

    def _name(self, task: Task) -> Hashable:
        """All that a choice depends on, but for the products' names. None unless its page is a plain one."""
        given, ranking, pins, options = task
        narrowed = options.where or options.exclude or options.shown or options.explain
        if narrowed or not ranking.is_shared or needs_categories(options, self._decisions):
            return None
        return ranking, *given, tuple(pins.values()), options.limit, options.variety

    def _windows(self, task: Task) -> Iterator[list[str]]:
        """Ever more candidates: those of the ranking, and then whatever else is available."""
        ranking = task.ranking
        yield from map(ranking.keys, _depths(task, len(ranking)))
        for most in LISTINGS if Source.POPULAR in ranking.sources else ():
            if most not in self._listings:
                self._listings[most] = self._listing(most)
            keys, is_all = self._listings[most]
            ranked, further = ranking.keys(len(ranking)), ranking.further_fillers(keys)
            yield from (ranked + further[:depth] for depth in _depths(task, len(further)))
            if is_all:
                break

    def _listing(self, most: int) -> tuple[list[str], bool]:
        """The keys of all that is available; or else of the first `most`, and of the bestsellers among it."""
        offered = self._available.offered
        if not self._listings:
            offered.read_all(FEW_PRODUCTS)
        keys = offered.first_keys(most)
        is_all = len(keys) < most
        if self._run and not is_all:
            best = self._run.summary.bestsellers[:most].tolist()
            keys += offered.keys_among([self._run.keys[code] for code in best])
        if config().parent_paths:  # a variant is never suggested, and so only seems never to have sold
            keys = [key for key, parent in zip(keys, catalogue.rolled_up(keys), strict=True) if key == parent]
        return keys, is_all


def _depth(task: Task) -> int:
    return 2 * task.options.limit + LOOK_AHEAD + len(task.options.shown)


def _depths(task: Task, most: int) -> Iterator[int]:
    depth = _depth(task)
    while depth < most:
        yield depth
        depth *= GROWTH
    yield most
