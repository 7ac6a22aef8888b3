"""Compose what a shopper sees. The tags, the API, `suggest` and the admin's preview all come here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mining.ranking import bundles
from recommendations import store
from recommendations.experiments.assignment import Group, group
from recommendations.host import catalogue
from recommendations.host.availability import Available
from recommendations.host.history import recent_orders
from recommendations.host.privacy import keep_private
from recommendations.host.settings import config
from recommendations.serving import cache as caches
from recommendations.serving.cache import Cache, Packed, joined
from recommendations.serving.filling import Filler
from recommendations.serving.ranking import Purchases, Ranking, approved
from recommendations.serving.records import Basis, Entry, LeftOut, Options, Page, Source, Subject, Why
from recommendations.serving.selection import Choice, Task

LISTS_AT_ONCE = 2_000  # bounds a campaign's memory


def compose(subjects: Sequence[Subject], options: Options) -> list[Page]:
    """A page for each subject, all from one run and one state of the decisions.

    The query for the products also tells whether the cache is current, so a warm call is one query.
    """
    if any(subject.customer is not None for subject in subjects):
        keep_private(options.request, personal=True)
    elif options.personal_only:
        return [Page([], [], [], {}) for _ in subjects]
    if cache := caches.remembered():
        with suppress(store.RulesGone):
            composer = _Composer(cache, options)
            pages = composer.pages(subjects)
            if composer.available.version() == cache.version:
                return pages
    with suppress(store.RulesGone):  # the run was replaced, and dropped, between two queries
        return _Composer(caches.renewed(), options).pages(subjects)
    return _Composer(caches.renewed(), options).pages(subjects)


class _Composer:
    def __init__(self, cache: Cache, options: Options) -> None:
        self._approve_first = config().approve_first and not options.with_unapproved
        if self._approve_first:
            options = replace(options, sources=set(options.sources) - {Source.POPULAR})
        visitor = Group.SUGGESTIONS if options.for_staff else group(options.request, cache.experiment)
        self._held_out = visitor != Group.SUGGESTIONS
        if self._held_out:
            sources = {Source.POPULAR}.intersection(options.sources if visitor == Group.BESTSELLERS else ())
            options = replace(options, sources=sources, bundle=False, personal_only=False)
        self._cache, self._options = cache, options
        self._run = cache.rules.run
        self._codes = self._run.codes if self._run else {}
        self.available = Available(options.request, options.where, cache.last_names)
        self._filler = Filler(cache, self.available)

    def pages(self, subjects: Sequence[Subject]) -> list[Page]:
        pages = []
        for start in range(0, len(subjects), LISTS_AT_ONCE):
            some = subjects[start : start + LISTS_AT_ONCE]
            sets = self._bundles(some) if self._options.bundle else [[] for _ in some]
            pages += self._lists(some, sets, self._options)
        return pages

    def _lists(self, subjects: Sequence[Subject], sets: list[list[Entry]], options: Options) -> list[Page]:
        """Each subject's page: its bundle, and a list of other products."""
        if not options.limit:
            return [Page(bundle, [], [], {}) for bundle in sets]
        # A visitor who is held out gets the bestsellers, whatever the page and whoever the customer.
        rankings = self._rankings([Subject([])] * len(subjects) if self._held_out else subjects, options)
        tasks = []
        for (given, _), ranking, bundle in zip(subjects, rankings, sets, strict=True):
            pins = self._cache.decisions.pins(given) if Source.PINNED in ranking.sources else {}
            tasks.append(Task(given, ranking, pins, _after(bundle, options)))
        return list(map(self._page, sets, self._filler.fill(tasks)))

    def _page(self, bundle: list[Entry], choice: Choice) -> Page:
        entries = [self._entry(key, why) for key, why in choice.picks]
        left_out = [LeftOut(self._entry(key, why), *refusal) for key, why, refusal in choice.left_out]
        return Page(bundle, entries, left_out, choice.notes)

    def _entry(self, key: str, why: Why) -> Entry:
        named = () if why.category else tuple(map(self.available.mentioned.found.get, why.antecedent))
        return Entry(key, self.available.offered.found.get(key), why, named if all(named) else ())  # type: ignore[arg-type]

    def _rankings(self, subjects: Sequence[Subject], options: Options) -> list[Ranking]:
        cache, codes = self._cache, self._codes
        customers = [customer for _, customer in subjects if customer is not None]
        orders = iter(recent_orders(customers) if customers else ())
        purchases = [
            Purchases() if customer is None else Purchases.of(next(orders), self._run)
            for _, customer in subjects
        ]
        known = [{*given, *own.recent} for (given, _), own in zip(subjects, purchases, strict=True)]
        everything = set[str]().union(*known)
        cache.read_decisions(everything)
        tables = cache.rules.tables([codes[key] for key in everything if key in codes])
        # The run knows the categories only of the products that it has seen.
        new = catalogue.categories([key for key in everything if key not in codes])

        rankings = []
        for (given, customer), own, keys in zip(subjects, purchases, known, strict=True):
            categories = frozenset([each for key in keys for each in new.get(key, ())] if new else ())
            sources = frozenset(options.sources)
            if options.personal_only and own.history is None:
                sources &= {Source.REORDER}
            leads = sorted([codes[key] for key in keys if key in codes])
            shared = len(keys) <= 1 and customer is None and not self._approve_first
            name = *leads, sources, categories
            if not shared or (ranking := cache.rules.rankings.get(name)) is None:
                rules = joined([tables[code] for code in leads])
                if self._approve_first:
                    rules = approved(rules, codes, cache.decisions, keys)
                ranking = Ranking(self._run, rules, given, sources, own, categories)
                if shared:
                    ranking.is_shared = True
                    cache.rules.rankings.set(name, ranking)
            rankings.append(ranking)
        return rankings

    def _bundles(self, subjects: Sequence[Subject]) -> list[list[Entry]]:
        """A bundle is the same for every customer."""
        options = replace(self._options, limit=bundles.CANDIDATES, sources=[Source.RULE], variety=False)
        lists = self._lists([Subject(each.given) for each in subjects], [[] for _ in subjects], options)
        # What a partner is sold with must be on sale too.
        partners = [[entry for entry in each.entries if entry.antecedent] for each in lists]
        keys = {key for some in partners for each in some for key in (each.key, *each.why.antecedent)}
        tables = self._cache.rules.tables([self._codes[key] for key in keys])
        self._cache.read_decisions(keys)
        return [self._bundle(each.given, some, tables) for each, some in zip(subjects, partners, strict=True)]

    def _bundle(self, given: Sequence[str], partners: list[Entry], tables: dict[int, Packed]) -> list[Entry]:
        if len(given) != 1 or not partners:
            return [each for each in partners if each.why.basis == Basis.RULE][:1]
        by_code, anchor = {self._codes[each.key]: each for each in partners}, self._codes[given[0]]
        rules = joined([tables[code] for code in sorted([anchor, *by_code])])
        chosen = [by_code[code] for code in bundles.bundle(rules, anchor, list(by_code))]
        return chosen[:1] if len(chosen) > 1 and self._kept_apart(given[0], *chosen) else chosen

    def _kept_apart(self, anchor: str, one: Entry, other: Entry) -> bool:
        return any(
            self._cache.decisions.barred([anchor, first], [second], catalogue.categories)
            for first, second in ((one.key, other.key), (other.key, one.key))
        )


def _after(bundle: list[Entry], options: Options) -> Options:
    return replace(options, shown=[*options.shown, *(each.product for each in bundle)]) if bundle else options
