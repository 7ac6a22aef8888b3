"""Measure how well suggestions predict a shop's newest orders, with the code that serves them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.errors import InputError
from mining.ranking.cases import LIMIT, Case, Holdout, case_weights
from mining.ranking.categories import ItemCategories
from mining.ranking.options import Options
from mining.ranking.recommender import Recommender
from mining.validation import whole_number

MOST_CASES = 10_000
TOP_SELLERS = 20
Z95 = NormalDist().inv_cdf(0.975)

Ranker = Callable[[Case], Sequence[int] | NDArray[Any]]  # item codes, best first


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of_rate(cls, hits: NDArray[np.bool_], weights: NDArray[np.float64] | None = None) -> Self:
        """With Wilson's interval, which holds for few cases and for rates near 0."""
        total = len(hits) if weights is None else weights.sum() ** 2 / np.square(weights).sum()
        rate = float(np.average(hits, weights=weights))
        middle = rate + Z95**2 / (2 * total)
        reach = Z95 * np.sqrt(rate * (1 - rate) / total + Z95**2 / (4 * total**2))
        low, high = np.clip(np.array([middle - reach, middle + reach]) / (1 + Z95**2 / total), 0, 1).tolist()
        return cls(rate, low, high)

    @classmethod
    def of_mean(cls, values: NDArray[np.float64]) -> Self:
        """For values from 0 to 1."""
        mean = float(values.mean())
        reach = float(Z95 * values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 1.0
        return cls(mean, max(mean - reach, 0.0), min(mean + reach, 1.0))


class Figures(NamedTuple):
    hit_rate: Estimate
    tail_hit_rate: Estimate | None  # where the hidden item is not a top seller; None if it always is
    weighted_hit_rate: Estimate  # a case weighs less, the more its hidden item sells
    mrr: Estimate  # the mean of 1 / place, a miss counting 0
    coverage: float  # the share of the items sold that was ever suggested

    @classmethod
    def of(cls, ranker: Ranker, cases: Sequence[Case], sales: NDArray[np.int64]) -> Self:
        suggested = np.full((len(cases), LIMIT), -1)
        for row, case in zip(suggested, cases, strict=True):
            best = ranker(case)[:LIMIT]
            row[: len(best)] = best
        hidden = np.array([case.hidden for case in cases])
        right = suggested == hidden[:, None]
        hits, tail = right.any(axis=1), ~np.isin(hidden, (-sales).argsort(kind="stable")[:TOP_SELLERS])
        return cls(
            Estimate.of_rate(hits),
            Estimate.of_rate(hits[tail]) if tail.any() else None,
            Estimate.of_rate(hits, case_weights(cases, sales)),
            Estimate.of_mean(hits / (right.argmax(axis=1) + 1)),
            float(np.count_nonzero(sales[np.unique(suggested[suggested >= 0])]) / np.count_nonzero(sales)),
        )


@dataclass(frozen=True)
class Evaluation:
    fitted_on: int  # baskets
    cases: int
    figures: dict[str, dict[str, Figures]]  # by ranker, then "page", "cart" or "for you"
    report: dict[str, Any]  # of the fit


def evaluate(
    baskets: Baskets,
    options: Options | None = None,
    most_cases: int = MOST_CASES,
    seed: int = 0,
    categories: ItemCategories | None = None,
    names: Mapping[Any, str] | None = None,
) -> Evaluation:
    """Fit on the older orders and predict the rest, beside bestsellers and pair rules ordered by lift.

    Without `names`, those of `baskets` are used.
    """
    options, holdout = options or Options(), Holdout.of(baskets, whole_number("cases", most_cases), seed)
    places = {place: cases for place, cases in holdout.cases.items() if cases}
    if not places or not len(holdout.older.codes):
        raise InputError(
            f"Too few orders to evaluate: of {len(baskets):,}, the newest fifth must have one with two or "
            "more items or from a returning customer, and there must be older ones to learn from."
        )
    ours = Recommender.fit(holdout.older, categories, names, **vars(options))
    ours.book.summary.remembered.most = len(ours.book.items)  # the cases ask about most products many times
    limits: dict[str, Any] = {"max_basket_size": options.max_basket_size, "threads": options.threads}
    by_lift = Recommender.fit(holdout.older, names={}, rank_by="lift", max_length=2, tune=False, **limits)
    sales = holdout.older.item_counts()
    rankers = {"alsobought": as_ranker(ours, holdout)}
    if "for you" in places:
        rankers["with the customer"] = as_ranker(ours, holdout, personal=True)
    rankers |= {"bestsellers": bestsellers(sales), "plain lift": as_ranker(by_lift, holdout)}
    figures = {
        name: {place: Figures.of(ranker, cases, sales) for place, cases in places.items()}
        for name, ranker in rankers.items()
    }
    return Evaluation(ours.book.report["baskets"], max(map(len, places.values())), figures, ours.book.report)


def as_ranker(
    recommender: Recommender, holdout: Holdout, personal: bool = False, needed: int | None = LIMIT
) -> Ranker:
    """Asks and answers in the holdout's item codes, which differ from the recommender's.

    Only the first `needed` suggestions are sure to be there.
    """
    book, items = recommender.book, holdout.baskets.items
    code_of = {item: code for code, item in enumerate(items)}
    ours = np.array([code_of.get(item, -1) for item in book.items])
    theirs = np.empty(len(items), np.intp)
    theirs[ours[ours >= 0]] = np.flatnonzero(ours >= 0)

    def ask(case: Case) -> NDArray[Any]:
        history = holdout.history(case.order, theirs) if personal else None
        return np.asarray(ours[book.rank(theirs[case.given].tolist(), history, needed).items])

    return ask


def bestsellers(sales: NDArray[np.int64]) -> Ranker:
    best = (-sales).argsort(kind="stable")[: np.count_nonzero(sales)].tolist()
    return lambda case: [code for code in best[: LIMIT + len(case.given)] if code not in case.given]
