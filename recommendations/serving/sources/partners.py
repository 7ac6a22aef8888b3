"""What goes with a shopper's products: rules first, then inferred partners; and a customer's reorders."""

from collections.abc import Collection, Iterable, Iterator, Set
from itertools import islice

import numpy as np

from mining.ranking import scoring
from mining.ranking.history import LEAST_REPURCHASE
from mining.ranking.rules import RuleTable
from mining.ranking.sources import Source
from recommendations.decisions.boosts import RELEVANT
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context
from recommendations.serving.sources.ranking import Ranking, cached


def of_the_page(context: Context, wanted: Set[Source]) -> Iterable[Candidate]:
    """For the given products, in the order that suits this shopper.

    A list that may hold reorders draws on all that the customer has bought. Any other keeps to what goes
    with the given products.
    """
    if context.given and context.is_personal and Source.REORDER not in wanted:
        return _reordered(context, wanted)
    return _without_owned(context, cached(context, wanted, lambda: _rank(context, wanted)))


def of_the_shopper(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    """For what the shopper has bought and viewed, whatever the page is about."""
    return context.purchases.without_older(_rank(context._replace(given=()), wanted))


def unranked_reorders(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    """Purchases that are newer than the run. Each counts as bought again if most products are."""
    run, times = context.run, context.purchases.times
    if Source.REORDER not in wanted or not (unknown := [key for key in times if key not in run.codes]):
        return
    rates = run.summary.repurchase
    least = 2 if len(rates) and np.median(rates) < LEAST_REPURCHASE else 1
    for key in sorted(unknown, key=lambda key: -times[key]):
        if times[key] >= least:
            yield Candidate(key, Source.REORDER)


def _reordered(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    """Everyone's list without what this customer has bought, and with its best in the shopper's own order."""
    for_everyone = of_the_page(context.for_everyone(), wanted)
    not_recent = (each for each in for_everyone if each.key not in context.purchases.times)
    candidates = _without_owned(context, not_recent)
    scores = _rank(context, wanted).scores()
    best = [each._replace(score=scores.get(each.key, 0.0)) for each in islice(candidates, RELEVANT)]
    yield from sorted(best, key=lambda each: (each.source != Source.RULE, -(each.score or 0)))
    yield from candidates


def _rank(context: Context, wanted: Set[Source]) -> Ranking:
    run, history, leads = context.run, context.purchases.history, context.rule_leads()
    rules = run.rules(leads)
    if context.approved_only:
        rules = _approved(context, rules, [run.keys[code] for code in leads])
    ranked = scoring.rank(
        run.summary,
        rules,
        run.codes_of(context.given),
        history,
        new=[context.new_items[key] for key in context.given if key in context.new_items],
        viewed=run.codes_of(context.viewed),
        channel=context.options.channel,
        blocked=context.decisions.blocked_words,
        needed=None if Source.INFERRED in wanted else 0,  # without inference, rules are all that is needed
    )
    # Inference has taken the place of some bestsellers here. Without it, `bestsellers` gives all, in order.
    kept = wanted if Source.INFERRED in wanted else wanted - {Source.POPULAR}
    return Ranking(context, ranked.take(np.isin(ranked.sources, np.array([*kept], object))), rules)


def _without_owned(context: Context, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Leave out what the customer bought long ago, if it is something that customers buy only once."""
    codes, repurchase = context.run.codes, context.run.summary.repurchase
    return context.purchases.without_older(candidates, lambda key: repurchase[codes[key]] < LEAST_REPURCHASE)


def _approved(context: Context, rules: RuleTable, leads: Collection[str]) -> RuleTable:
    """Those of the rules that the merchant has approved."""
    codes, no_such_code = context.run.codes, -2
    keep = np.zeros(len(rules), bool)
    for approval in context.decisions.approvals(leads):
        antecedent = [codes.get(key, no_such_code) for key in approval.antecedent]
        same = (rules.sizes == len(antecedent)) & (
            rules.consequent == codes.get(approval.consequent, no_such_code)
        )
        keep |= same & (np.isin(rules.antecedent, antecedent).sum(axis=1) == len(antecedent))
    return rules.take(keep)
