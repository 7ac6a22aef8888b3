"""Choose the one or two products to sell together with the given one."""

from collections.abc import Sequence

from mining.ranking import bundles
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context

PARTNERS = bundles.CANDIDATES  # how many of the best rules are considered


def bundle(context: Context, partners: Sequence[Candidate]) -> list[Candidate]:
    """`partners` are those that rules bring and that may be shown, best first."""
    # What a partner is sold with must be on sale too.
    partners = [each for each in partners if all(map(context.products.named, each.antecedent))]
    if len(context.given) != 1 or not partners:
        return [each for each in partners if not each.later][:1]

    run = context.run
    anchor, by_code = run.codes[context.given[0]], {run.codes[each.key]: each for each in partners}
    codes = run.results.get_or_make(
        ("bundle", anchor, *by_code),
        lambda: bundles.bundle(run.rules([anchor, *by_code]), anchor, list(by_code)),
    )
    chosen = [by_code[code] for code in codes]
    if len(chosen) == 2 and (_bars(context, *chosen) or _bars(context, *chosen[::-1])):
        return chosen[:1]
    return chosen


def _bars(context: Context, one: Candidate, other: Candidate) -> bool:
    """Whether a decision keeps `other` from a cart of the given product and `one`."""
    facts = context.products.facts
    given = {key: context.products.facts_of_named(key) for key in context.given} | {one.key: facts(one.key)}
    return context.decisions.for_page(given).barred(other.key, facts(other.key)) is not None
