"""Choose a shop's blend by predicting its newest orders from the older ones."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.cases import LIMIT, Cases, split
from mining.neighbours import TOP_SELLERS
from mining.options import Options
from mining.recipe import SHORTEST_MEMORY, Blend, Tuning
from mining.sales import ranked_by_sales
from mining.trial import NOWHERE, Exam, Trial

FEWEST_CASES = 300
MOST_CASES = 10_000
SIGMAS = 2.0  # a change must gain this many standard errors
TAIL_KEPT = 0.98  # of the defaults' hits outside the top sellers: carrier bags score well and sell nothing
HOPEFUL_PLACE = 60  # a case that the defaults rank lower than this is not tried again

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
    "longer_weight": (0.05, 0.25, 1.0, 4.0),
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
    pages = carts.pages()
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
    trial = Trial(older, options, tuning, {name: shared[name] for name in shared if name != "min_count"})
    of_one = np.diff(carts.starts) == 1  # served as pages
    on_page, in_cart = trial.exam(pages), trial.exam(carts.take(~of_one))
    worth_on_page, worth_in_cart = _judge(on_page, tuning), _judge(in_cart, tuning)

    tuning = _climb(tuning, shared, lambda each: np.append(worth_on_page(each), worth_in_cart(each)))
    best_page = _climb(tuning.page, page, lambda blend: worth_on_page(replace(tuning, page=blend)))
    best_cart = _climb(tuning.cart, cart, lambda blend: worth_in_cart(replace(tuning, cart=blend)))
    tuning = replace(tuning, page=best_page, cart=best_cart)

    page_places = on_page.places(tuning)
    places = {
        "page": page_places,
        "cart": np.append(page_places[of_one], in_cart.places(tuning)),
        "bestsellers_page": pages.bestseller_places(),
        "bestsellers_cart": carts.bestseller_places(),
    }
    return tuning, {name: float(np.mean(found < LIMIT)) for name, found in places.items()}


def _judge(exam: Exam, default: Tuning) -> Callable[[Tuning], Worth]:
    """What each case is worth under a tuning: a hit rate with a soft edge, which is far less noisy."""
    places = exam.places(default)
    hopeful = places < HOPEFUL_PLACE
    exam = exam.narrowed(hopeful)
    in_tail = exam.cases.hidden >= TOP_SELLERS
    known = {default: places[hopeful]}
    least_in_tail = TAIL_KEPT * _SOFT_HIT[known[default]][in_tail].sum()

    def worth(tuning: Tuning) -> Worth:
        if tuning not in known:
            known[tuning] = exam.places(tuning)
        hits = _SOFT_HIT[known[tuning]]
        return hits if hits[in_tail].sum() >= least_in_tail else np.zeros(len(hits))

    return worth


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
