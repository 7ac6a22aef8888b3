"""Candidates that depend on no product: bestsellers, what is trending or new, and all the rest."""

from collections.abc import Iterator, Set
from itertools import chain

from mining.ranking.sources import Source
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context

TOP_SELLERS = 200  # nearly every list ends among these
FEW_ON_SALE = 2_000


def bestsellers(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    if Source.POPULAR not in wanted:
        return
    run = context.run
    codes = run.summary.bestsellers_in(context.options.channel)
    for code in codes[:TOP_SELLERS].tolist():
        yield Candidate(run.keys[code], Source.POPULAR, is_bestseller=True)
    if len(codes) <= TOP_SELLERS:
        return

    # Few products may be on sale, or meet the caller's filter. Listing those is then quicker than trying all.
    on_sale = set(context.products.offered.keys(FEW_ON_SALE))
    for code in codes[TOP_SELLERS:].tolist():
        if len(on_sale) == FEW_ON_SALE or run.keys[code] in on_sale:
            yield Candidate(run.keys[code], Source.POPULAR, is_bestseller=True)


def the_rest(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    """Whatever else is on sale, so that a list is short only if the shop has nothing more."""
    if Source.POPULAR in wanted:
        # The run's own products take no query to list, and are nearly always enough.
        for key in chain(context.run.first_keys, context.products.offered.all_keys()):
            yield Candidate(key, Source.POPULAR)


def fillers(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    """The bestsellers and then the rest, without what the shopper has already bought or viewed."""
    candidates = chain(bestsellers(context, wanted), the_rest(context, wanted))
    return context.purchases.never_bought(each for each in candidates if each.key not in context.viewed)


def trending(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    run = context.run
    for code in run.summary.trending_in(context.options.channel).tolist():
        yield Candidate(run.keys[code], Source.TRENDING)


def new_arrivals(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    for key in context.run.arrivals():
        yield Candidate(key, Source.NEW)
