"""Products that a shopper might buy in place of the page's own."""

from collections.abc import Iterable, Set

from mining.ranking import scoring
from mining.ranking.rules import RuleTable
from mining.ranking.sources import Source
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context
from recommendations.serving.sources.ranking import Ranking, cached


def alternatives(context: Context, wanted: Set[Source]) -> Iterable[Candidate]:
    """A cart of several products has none."""
    if len(context.given) != 1:
        return ()
    [key], run = context.given, context.run
    product = run.codes.get(key, context.new_items.get(key))
    if product is None:
        return ()
    return cached(
        context,
        "similar",
        lambda: Ranking(context, scoring.similar(run.summary, product), RuleTable.join([])),
    )
