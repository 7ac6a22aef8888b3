"""Choose a shop's blend by predicting its newest orders from the older ones."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import run_threads
from mining.ranking.cases import LIMIT, Cases, split
from mining.ranking.neighbours import TOP_SELLERS
from mining.ranking.options import Options
from mining.ranking.recipe import SHORTEST_MEMORY, Blend, Tuning
from mining.ranking.rulebook import RuleTable
from mining.ranking.sales import ranked_by_sales
from mining.ranking.trial import NOWHERE, Exam, Trial

FEWEST_CASES = 300
MOST_CASES = 6000
MOST_RULES_READ = 3_000_000  # for one try; a low fixed support makes shelves of thousands
WORTH_A_THREAD = 1_000_000
SIGMAS = 2.0  # a change must gain this many standard errors
TAIL_KEPT = 0.98  # of the defaults' hits outside the top sellers: carrier bags score well and sell nothing
LEADS_KEPT = 0.98
HOPEFUL_PLACE = 40  # a case that the defaults rank lower than this is not tried again

Ladders = Mapping[str, tuple[Any, ...]]
Worth = NDArray[np.float64]
Choice = TypeVar("Choice", Tuning, Blend)

_SOFT_HIT = 1 / (1 + ((np.arange(NOWHERE + 1) + 0.5) / LIMIT) ** 3)

PAGE: Ladders = {
    "trend_exponent": (0.2, 0.6, 1.0),
    "lift_exponent": (0.0, 0.125, 0.25, 0.5),
    "bestseller_weight": (0.2, 0.5, 1.0),
}
CART: Ladders = {
    "power": (0.5, 0.7, 1.0, 1.5),
    "longer_weight": (0.25, 1.0, 4.0, 16.0),
    "bestseller_weight": (0.1, 0.3, 0.6),
    "directness_exponent": (0.4, 0.75, 1.25),
    "trend_exponent": (0.0, 0.5, 1.0),
    "lift_exponent": (0.0, 0.125, 0.3),
}
SHARED: Ladders = {
    "basket_weighting": (0.25, 0.75, 1.25),
    "memory": (0.07, 0.2, None),
    "min_count": (2, 3, 5),
}


def tune(baskets: Baskets, options: Options) -> tuple[Tuning, dict[str, float] | None]:
    """The choices, and the hit rates that they reached; the defaults and None for too few orders."""
    older, newer = split(baskets)
    carts = Cases.draw(newer, MOST_CASES)
    if len(carts) < FEWEST_CASES:
        return Tuning(), None
    older, code_of = ranked_by_sales(older)
    carts = carts.recoded(code_of)
    fixed = {
        "lift_exponent": options.lift_exponent is not None,
        "basket_weighting": options.basket_weighting is not None,
        "memory": options.half_life is not None or len(older) <= SHORTEST_MEMORY,
        "min_count": options.exact,
    }
    tuning = Tuning().under(options)
    page, cart, shared = (
        {name: ladder for name, ladder in ladders.items() if not fixed.get(name)}
        for ladders in (PAGE, CART, SHARED)
    )
    trial = Trial(
        older, options, tuning, {name: shared[name] for name in shared if name != "min_count"}, carts
    )
    if "min_count" in shared:
        shared["min_count"] = tuple(least for least in SHARED["min_count"] if _covers(trial.rules, least))
    rules_read = np.diff(trial.rules.shelf_starts(len(older.items)))[carts.given].sum()
    threads = options.threads if rules_read > WORTH_A_THREAD else 1
    stride = min(rules_read // MOST_RULES_READ + 1, len(carts) // FEWEST_CASES)
    carts = carts.take(np.arange(len(carts)) % stride == 0)
    pages, of_one = carts.pages(), np.diff(carts.starts) == 1  # a cart of one is served as a page
    on_page, in_cart = run_threads(
        lambda cases: _Judge(trial, cases, tuning), [pages, carts.take(~of_one)], threads
    )

    def worth_on_both(each: Tuning) -> Worth:
        trial.sales(each)  # here, so that the threads do not both work it out
        return np.concatenate(run_threads(lambda judge: judge.worth(each), [on_page, in_cart], threads))

    tuning = _climb(tuning, shared, worth_on_both)

    climbs = [
        partial(_climb, tuning.page, page, lambda blend: on_page.worth(replace(tuning, page=blend))),
        partial(_climb, tuning.cart, cart, lambda blend: in_cart.worth(replace(tuning, cart=blend))),
    ]
    best_page, best_cart = run_threads(call, climbs, threads)
    tuning = replace(tuning, page=best_page, cart=best_cart)

    page_places = on_page.places(tuning)
    places = {
        "page": page_places,
        "cart": np.append(page_places[of_one], in_cart.places(tuning)),
        "bestsellers_page": pages.bestseller_places(),
        "bestsellers_cart": carts.bestseller_places(),
    }
    return tuning, {name: float(np.mean(found < LIMIT)) for name, found in places.items()}


def _covers(rules: RuleTable, min_count: int) -> bool:
    """Whether a minimum count leaves slow sellers their rules, which hit rates hardly notice."""
    return len(np.unique(rules.leads[rules.count >= min_count])) >= LEADS_KEPT * len(np.unique(rules.leads))


class _Judge:
    """Compares tunings on cases that are all pages or all carts."""

    def __init__(self, trial: Trial, cases: Cases, default: Tuning) -> None:
        self._exam, self._default = Exam(trial, cases), default
        self._default_places = self._exam.places(default)
        hopeful = self._default_places < HOPEFUL_PLACE
        self._hopeful = Exam(trial, cases.take(hopeful))
        self._hits = {default: _SOFT_HIT[self._default_places[hopeful]]}
        self._in_tail = cases.hidden[hopeful] >= TOP_SELLERS
        self._least_in_tail = TAIL_KEPT * self._hits[default][self._in_tail].sum()

    def places(self, tuning: Tuning) -> NDArray[np.int64]:
        return self._default_places if tuning == self._default else self._exam.places(tuning)

    def worth(self, tuning: Tuning) -> Worth:
        """Each hopeful case's hit, with a soft edge that is far less noisy; none if the tail suffers."""
        if tuning not in self._hits:
            self._hits[tuning] = _SOFT_HIT[self._hopeful.places(tuning)]
        hits = self._hits[tuning]
        return hits if hits[self._in_tail].sum() >= self._least_in_tail else np.zeros(len(hits))


def _climb(choice: Choice, ladders: Ladders, worth: Callable[[Choice], Worth]) -> Choice:
    """Move each field along its ladder for as long as the cases show a gain."""
    standing = worth(choice)
    for name, ladder in ladders.items():
        start = ladder.index(getattr(choice, name))
        for rungs in (ladder[start + 1 :], ladder[:start][::-1]):
            for rung in rungs:
                rival = replace(choice, **{name: rung})
                gain = worth(rival) - standing
                if gain.sum() <= SIGMAS * np.sqrt(np.square(gain).sum()):
                    break
                choice, standing = rival, standing + gain
            if getattr(choice, name) != ladder[start]:
                break
    return choice
