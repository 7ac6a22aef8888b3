"""Try many blends on one set of rules, fast enough to tune with."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import MAX_RULES
from mining.compiled import kernel, run_threads
from mining.ranking.batch import Batch, study
from mining.ranking.blend import Evidence, Singles, bestseller_scorer, gains, longer_scores
from mining.ranking.cases import Cases
from mining.ranking.exact import exact_rules
from mining.ranking.neighbours import Floats, Ints, Longs
from mining.ranking.options import Options
from mining.ranking.recipe import Tuning
from mining.ranking.sales import Sales
from mining.ranking.share import Share

NOWHERE = 1000  # the place of an item that is no candidate


class Trial:
    """The rules that the cases can fire, and how their weights would change under other weightings."""

    def __init__(
        self,
        baskets: Baskets,
        options: Options,
        tuning: Tuning,
        weightings: Mapping[str, tuple[Any, ...]],
        cases: Cases,
    ) -> None:
        asked, exact = cases.mentions(len(baskets.items)), None
        if options.exact:
            exact, _ = exact_rules(baskets, replace(options, max_rules=MAX_RULES))
            exact = exact.take(asked[exact.leads])
        share = Share.whole(baskets, options, tuning, exact)
        self._baskets, self._half_life = baskets, options.half_life
        self.item_counts = share.item_counts
        self._sales = {weighting(tuning): share.sales}
        changes = [
            (name, value)
            for name in weightings
            for value in weightings[name]
            if value != getattr(tuning, name)
        ]
        rivals = [replace(tuning, **{name: value}) for name, value in changes]
        weights = run_threads(self._weigh, rivals, options.threads)

        def measure(batch: Batch) -> tuple[Evidence, NDArray[np.float32]]:
            evidence, pair = batch.evidence()
            can_fire = np.flatnonzero(asked[evidence.antecedent].all(axis=1))
            evidence, pair = evidence.take(can_fire), pair[can_fire]
            ratios = np.empty((len(weights), len(pair)), np.float32)
            for ratio, other in zip(ratios, weights, strict=True):
                ratio[:] = (batch.pair_weights(other) / batch.weight)[pair]
            return evidence, ratios

        found, ratios = zip(*study(share, measure, asked), strict=True)
        self.rules = Evidence.join(found)
        del found
        self.ratios = dict(zip(changes, np.concatenate(ratios, axis=1), strict=True))
        self.gain = self.rules.trust * gains(self.rules, self.rules.confidence, len(baskets.items))

    def sales(self, tuning: Tuning) -> Sales:
        if weighting(tuning) not in self._sales:
            self._weigh(tuning)
        return self._sales[weighting(tuning)]

    def _weigh(self, tuning: Tuning) -> NDArray[np.float64]:
        weights, self._sales[weighting(tuning)] = tuning.weigh(self._baskets, self._half_life)
        return weights


def weighting(tuning: Tuning) -> tuple[float, float | None]:
    return tuning.basket_weighting, tuning.memory


class Exam:
    """Cases that are all pages or all carts, and the rules that they can fire."""

    def __init__(self, trial: Trial, cases: Cases) -> None:
        self._trial, self.cases = trial, cases
        self._of_carts = len(cases.given) > len(cases)
        rules, self._item_count = trial.rules, len(trial.item_counts)
        usable = cases.mentions(self._item_count)[rules.leads]
        self._rows = np.flatnonzero(usable & (rules.sizes == 1))
        self._pairs = rules.take(self._rows)
        self._shelves = self._pairs.shelf_starts(self._item_count)
        sold = trial.item_counts[cases.hidden] > 0
        self._plain_places = np.where(sold, np.minimum(cases.bestseller_places(), NOWHERE), NOWHERE)
        self._reweighed: dict[Any, Evidence] = {}
        longer_rows = np.flatnonzero(usable & (trial.gain > 0) & self._of_carts)
        self._longer, self._gain = rules.take(longer_rows), trial.gain[longer_rows]
        self._longer_shelves = self._longer.shelf_starts(self._item_count)

    def places(self, tuning: Tuning) -> NDArray[np.int64]:
        """Where each hidden item would be suggested, from 0."""
        sales, pairs, longer = self._trial.sales(tuning), self._pairs_under(tuning), self._longer
        scorer = bestseller_scorer(tuning, sales, self._trial.item_counts)
        if self._of_carts:
            points, popularity = pairs.strength(tuning.cart, sales), scorer.cart_score
        else:
            points, popularity = pairs.page_scores(tuning.page, sales, scorer), scorer.score
        points = points * (pairs.count >= tuning.min_count)
        bonus = longer_scores(self._gain, tuning.cart) * (longer.count >= tuning.min_count)
        prior = np.zeros(self._item_count)
        prior[scorer.bestsellers] = popularity
        bestsellers = scorer.bestsellers[np.argsort(-popularity)]
        cases, places = self.cases, np.empty(len(self.cases), np.int64)
        size = self._item_count + 1
        _place(
            (cases.starts, cases.given, cases.hidden),
            (self._shelves, pairs.consequent, points),
            (self._longer_shelves, np.ascontiguousarray(longer.antecedent), longer.consequent, bonus),
            bestsellers,
            prior,
            places,
            (np.zeros(size), np.zeros(size, np.uint32), np.zeros(size, bool)),
        )
        return np.where(places < 0, self._plain_places, places)

    def _pairs_under(self, tuning: Tuning) -> Evidence:
        """Where two parts of the weighting have changed, the effects of each are multiplied."""
        if weighting(tuning) not in self._reweighed:
            self._reweighed.clear()
            trial, pairs, sales = self._trial, self._pairs, self._trial.sales(tuning)
            for (name, value), ratio in trial.ratios.items():
                if getattr(tuning, name) == value:
                    pairs = replace(pairs, weight=pairs.weight * ratio[self._rows])
            if pairs is not self._pairs:
                leads = self._pairs.leads
                lead_weight = sales.weight.astype(np.float32)[leads]
                pairs = replace(
                    pairs, antecedent_weight=lead_weight, trend=sales.rule_trend(leads, pairs.consequent)
                )
            self._reweighed[weighting(tuning)] = pairs
        return self._reweighed[weighting(tuning)]


@kernel
def _place(
    cases: tuple[Longs, Ints, Ints],
    pairs: tuple[Longs, Ints, Singles],
    longer: tuple[Longs, Ints, Ints, Floats],
    bestsellers: Longs,
    prior: Floats,
    places: Longs,
    scratch: tuple[Floats, NDArray[np.uint32], NDArray[np.bool_]],
) -> None:
    """Count the items that `Scorer.rank` would put above each hidden one; -1 where no rule fires."""
    starts, given, hidden = cases
    shelves, consequent, points = pairs
    longer_shelves, longer_antecedent, longer_consequent, bonus = longer
    total, touched, in_cart = scratch
    in_cart[-1] = True  # the padding of antecedents
    for case in range(len(hidden)):
        cart, size = given[starts[case] : starts[case + 1]], 0
        for item in cart:
            in_cart[item] = True
        for item in cart:
            for row in range(shelves[item], shelves[item + 1]):
                code = np.uint32(consequent[row])
                touched[size] = code
                size += (total[code] == 0) & (points[row] > 0)
                total[code] += points[row]
            for row in range(longer_shelves[item], longer_shelves[item + 1]):
                fires = in_cart[longer_antecedent[row, 1]]
                if fires and bonus[row] > 0:
                    for other in longer_antecedent[row]:
                        fires &= in_cart[other]
                    code = np.uint32(longer_consequent[row])
                    touched[size] = code
                    size += (total[code] == 0) & fires
                    total[code] += bonus[row] / len(cart) * fires
        own, place, fired = total[hidden[case]] + prior[hidden[case]], 0, False
        for item in bestsellers:
            if prior[item] < own or own == 0:
                break
            place += total[item] == 0 and not in_cart[item] and (prior[item] > own or item < hidden[case])
        for code in touched[:size]:
            score, total[code] = total[code] + prior[code], 0.0
            place += ((score > own) | ((score == own) & (code < hidden[case]))) & (not in_cart[code])
            fired |= not in_cart[code]
        places[case] = (min(place, NOWHERE) if own > 0 else NOWHERE) if fired else -1
        for item in cart:
            in_cart[item] = False
