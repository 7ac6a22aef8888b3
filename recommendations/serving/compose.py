"""Compose what a shopper sees. The tags, the API, `suggest` and Preview all call this one function."""

from collections.abc import Sequence
from contextlib import suppress

from mining.ranking.sources import Source
from recommendations import store
from recommendations.experiments.assignment import Group, group
from recommendations.host.privacy import keep_private
from recommendations.host.settings import config
from recommendations.serving import cache
from recommendations.serving.cache import Snapshot
from recommendations.serving.context import Context
from recommendations.serving.options import LookupOptions, Subject
from recommendations.serving.page import Filled, Page
from recommendations.serving.products import LiveProducts
from recommendations.serving.purchases import read_purchases
from recommendations.serving.shelves import SHELVES, Shelf

PAGES_AT_ONCE = 2_000  # bounds a campaign's memory
UNDER_APPROVE_FIRST = frozenset({Source.RULE, Source.PINNED, Source.REORDER, Source.VIEWED})


def compose(
    subjects: Sequence[Subject], shelves: Sequence[Shelf], options: LookupOptions
) -> list[list[Filled]]:
    """The filled shelves for each subject, all from one run and one state of the decisions.

    The query for the products also tells whether this process's snapshot is current. So a warm call is one
    query, and the first call after a run or a decision composes its pages twice.
    """
    if shoppers := [each.customer for each in subjects if each.customer is not None or each.viewed]:
        keep_private(options.request, shoppers)
    elif all(shelf.is_personal for shelf in shelves):
        return [[Filled(shelf, []) for shelf in shelves] for _ in subjects]

    if snapshot := cache.remembered():
        with suppress(store.RulesGone):  # its run has been replaced and deleted
            pages, version = _compose(snapshot, subjects, shelves, options)
            if snapshot.is_current(version):
                return pages
    return _compose(cache.renewed(), subjects, shelves, options)[0]


def _compose(
    snapshot: Snapshot, subjects: Sequence[Subject], shelves: Sequence[Shelf], options: LookupOptions
) -> tuple[list[list[Filled]], str | None]:
    """The pages, and the version of the publication that came with their products."""
    approved_only = config().approve_first and not options.with_unapproved
    visitor = Group.SUGGESTIONS if options.for_staff else group(options.request, snapshot.experiment)
    if visitor != Group.SUGGESTIONS:
        shelves = _for_holdout(shelves, visitor)
        subjects = [Subject(subject.given) for subject in subjects]
    if approved_only:
        shelves = [shelf._replace(sources=shelf.sources & UNDER_APPROVE_FIRST) for shelf in shelves]

    run, decisions = snapshot.run, snapshot.decisions.active(options.channel)
    products = LiveProducts(run, decisions, options, snapshot.alias)
    filled: list[list[Filled]] = []
    for start in range(0, len(subjects), PAGES_AT_ONCE):
        some = subjects[start : start + PAGES_AT_ONCE]
        purchases = read_purchases([subject.customer for subject in some], run)
        new_items = run.new_items({key for subject in some for key in subject.given})
        contexts = [
            Context(run, decisions, products, options, approved_only, new_items, given, own, viewed)
            for (given, _, viewed), own in zip(some, purchases, strict=True)
        ]
        if len(contexts) > 1 or contexts[0].is_personal:
            _read_ahead(snapshot, contexts)

        pages = [Page(context, shelves) for context in contexts]
        likely = [page.likely_keys() for page in pages]
        products.read(
            (key for offered, _ in likely for key in offered), (key for _, named in likely for key in named)
        )
        filled += [page.fill() for page in pages]
    return filled, products.version


def _read_ahead(snapshot: Snapshot, contexts: Sequence[Context]) -> None:
    """Read the rules and decisions of many products together, where each would take a query of its own."""
    run = contexts[0].run
    codes = {code for context in contexts for code in context.rule_leads()}
    run.tables(codes)
    given = {key for context in contexts for key in context.given}
    snapshot.decisions.read(given.union(run.keys[code] for code in codes))


def _for_holdout(shelves: Sequence[Shelf], visitor: Group) -> list[Shelf]:
    """An experiment's holdout group sees nothing, or bestsellers on the first shelf that could show them."""
    held_out = [shelf._replace(sources=frozenset()) for shelf in shelves]
    for place, shelf in enumerate(shelves):
        if visitor == Group.BESTSELLERS and Source.POPULAR in shelf.sources:
            held_out[place] = SHELVES["bestsellers"]._replace(name=shelf.name, limit=shelf.limit)
            break
    return held_out
