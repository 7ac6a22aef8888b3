"""Fit the weights of the signals to a shop's own orders, and see how well it then predicts them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking import partner_signals
from mining.ranking.cases import LIMIT, Case, Holdout, case_weights
from mining.ranking.fit import AnyCatalogue, make_plan, prepare_catalogue
from mining.ranking.history import History
from mining.ranking.logit import Choice, fit_weights
from mining.ranking.options import Options
from mining.ranking.ranked import Ranked
from mining.ranking.rulebook import RuleBook
from mining.ranking.shopper import Shopper
from mining.ranking.signals import ENOUGH_RULES, personal_candidates
from mining.ranking.weights import HitRates, InferenceWeights, Tuning, Weights

MOST_ORDERS = 250_000  # the newest, of which a trial is made
CASES = 1000  # of each kind
FEWEST_CASES = 300  # for a hit rate, and for fitting the personal weights
FEWEST_PERSONAL_CHOICES = 200  # cases whose hidden item was a candidate
FEWEST_PAGES = 10  # for fitting the weights of inference
MOST_PAGES = 800
RARITY_EXPONENT = 0.5
CLEAR_GAIN = 1.5  # times the hit rate of bestsellers

# How firmly each default weight holds against a shop's own cases. The shops differ most in what names say.
PERSONAL_PRIOR = 3.0
INFERENCE_PRIOR = InferenceWeights(
    alike_names=1,
    shared_words=1,
    same_category=3,
    word_rules=10,
    category_rules=10,
    rules_to_the_item=20,
    buyers=50,
    trend=5,
    bought_with_others=10,
    unsold=10,
)


def tune(baskets: Baskets, options: Options, catalogue: AnyCatalogue = None) -> Tuning:
    """Mine the older orders and predict the newer. With too few of those, the defaults stay."""
    if not options.tune:
        return Tuning()
    coded, holdout = prepare_catalogue(catalogue, baskets.items, options), _holdout(baskets)
    cases = {place: asked for place, asked in holdout.cases.items() if len(asked) >= FEWEST_CASES}
    is_described = coded.likeness is not None or bool(coded.categories.names)
    can_infer = is_described and len(holdout.cases["cart"]) >= FEWEST_PAGES
    if not cases and not can_infer:
        return Tuning()

    book, tuning = _trial(holdout, options, coded), Tuning()
    if can_infer:
        tuning = Tuning(inference_weights=_fit_inference(book, holdout))
        book = replace(book, summary=replace(book.summary, inference_weights=tuning.inference_weights))
    if not cases:
        return tuning
    rates = _anonymous_rates(book, cases)
    everyone = [(case, holdout.history(case.order)) for asked in cases.values() for case in asked]
    known = [(case, history) for case, history in everyone if history]
    if len(known) < FEWEST_CASES:
        return tuning._replace(hit_rates=rates)
    weights, hits = _fit_personal(book, known)
    asked = [case for case, _ in known]
    rates = rates._replace(personal=_rate(book, asked, hits), anonymous=_anonymous_rate(book, asked))
    return tuning._replace(weights=weights, hit_rates=rates)


def held_out_pages(
    baskets: Baskets, options: Options, catalogue: AnyCatalogue = None, tuning: Tuning | None = None
) -> list[tuple[Ranked, list[int]]]:
    """For some newer orders: the list that the older orders give for one of its items, and its other items.

    With these, a caller can see what reordering the lists would cost.
    """
    holdout = _holdout(baskets)
    if not holdout.cases["cart"]:
        return []
    book = _trial(holdout, options, catalogue, tuning)
    return [(book.rank(case.given[:1]), [case.hidden, *case.given[1:]]) for case in holdout.cases["cart"]]


def _holdout(baskets: Baskets) -> Holdout:
    holdout = Holdout.of(baskets.select(slice(-MOST_ORDERS, None)), CASES)
    if len(holdout.cases["cart"]) < FEWEST_CASES:  # orders of one product give one kind of case, not three
        return replace(holdout, most_cases=3 * CASES)
    return holdout


def _trial(
    holdout: Holdout, options: Options, catalogue: AnyCatalogue, tuning: Tuning | None = None
) -> RuleBook:
    plan = make_plan(holdout.older, options, catalogue, tuning)
    return RuleBook(holdout.baskets.items, plan.mine(), plan.summary, {})


def _fit_inference(book: RuleBook, holdout: Holdout) -> InferenceWeights:
    """Learn from the pages that need inference, which are those with few rules."""
    has_few_rules = np.bincount(book.rules.leads, minlength=len(book.items)) < ENOUGH_RULES
    candidates = cache(partial(partner_signals.candidates, book.summary))
    choices = [
        # A product that sells anyway counts less, or pages would all drift towards the same bestsellers.
        Choice.of(*candidates(given), hidden, (book.summary.buyer_counts[hidden] + 3) ** -RARITY_EXPONENT)
        for given, hidden in holdout.pairs(has_few_rules, MOST_PAGES)
    ]
    usable = [choice for choice in choices if choice and partner_signals.has_evidence(choice.values)]
    return _leaning_on_sales(fit_weights(usable, InferenceWeights(), np.array(INFERENCE_PRIOR)), usable)


def _leaning_on_sales(weights: InferenceWeights, choices: Sequence[Choice]) -> InferenceWeights:
    """Give sales more weight and names less, unless these weights predict clearly better than bestsellers do.

    On a restaurant's menu, for example, names say little of what is ordered together.
    """
    by_sales = InferenceWeights(*np.zeros(len(weights)))._replace(buyers=1, trend=1)
    hits, sales_hits = (
        sum(choice.place(np.array(each)) < LIMIT for choice in choices) for each in (weights, by_sales)
    )
    gain = (hits + 3) / (sales_hits + 2)  # with no cases, the names are trusted
    doubt = float(np.interp(gain, [1, CLEAR_GAIN], [1, 0]))
    return weights._replace(
        buyers=round(weights.buyers + doubt * RARITY_EXPONENT, 4),  # undoes the preference for rare products
        alike_names=round(weights.alike_names * (1 - doubt / 2), 4),
        shared_words=round(weights.shared_words * (1 - doubt / 2), 4),
    )


def _fit_personal(book: RuleBook, known: Sequence[tuple[Case, History]]) -> tuple[Weights, list[bool]]:
    """The weights, and whether each case is a hit with them."""
    choices = []
    for case, history in known:
        shopper = Shopper(np.array(case.given, np.intp), history=history)
        candidates, values = personal_candidates(book.summary, book.rules_for(case.given, history), shopper)
        choices.append(Choice.of(candidates.items, values, case.hidden))
    usable, weights = list(filter(None, choices)), Weights()
    if len(usable) >= FEWEST_PERSONAL_CHOICES:
        weights = fit_weights(usable, weights, PERSONAL_PRIOR)
    return weights, [choice is not None and choice.place(np.array(weights)) < LIMIT for choice in choices]


def _anonymous_rates(book: RuleBook, cases: dict[str, list[Case]]) -> HitRates:
    pages, best = cases.get("page", []), book.summary.bestsellers[: LIMIT + 1].tolist()
    hits = [case.hidden in [code for code in best if code not in case.given][:LIMIT] for case in pages]
    return HitRates(
        cases=max(map(len, cases.values())),
        page=_anonymous_rate(book, pages),
        cart=_anonymous_rate(book, cases.get("cart", [])),
        bestsellers=_rate(book, pages, hits),
    )


def _anonymous_rate(book: RuleBook, cases: Sequence[Case]) -> float | None:
    hits = [case.hidden in book.rank(case.given, needed=LIMIT).items[:LIMIT] for case in cases]
    return _rate(book, cases, hits)


def _rate(book: RuleBook, cases: Sequence[Case], hits: Sequence[Any] | NDArray[Any]) -> float | None:
    return float(np.average(hits, weights=case_weights(cases, book.summary.order_counts))) if cases else None
