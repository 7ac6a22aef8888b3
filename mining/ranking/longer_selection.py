"""Which longer rules are real: more confident, beyond chance, than every rule with one item fewer.

Counting all of a rule's sub-rules is costly. So `shortlist` first compares each rule with the one sub-rule
that is at hand, from its lead alone to its consequent, and `best_real` then judges the few that remain.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.metrics import Metrics
from mining.ranking.arrays import Flags, Floats, Ints, Longs
from mining.ranking.chance import places_among
from mining.ranking.criteria import MOST_LONGER, PARTNERS, rule_limits
from mining.ranking.demand import LEAST_BUYERS
from mining.ranking.longer import LongerRules, places_by_count
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.rules import RuleTable
from mining.ranking.transactions import ConditionalBaskets
from mining.significance import p_values

Masks = NDArray[np.uint64]

LEAST_Z_SCORE = 2.0  # standard deviations above the pair's confidence, for a rule to be worth an exact test
MOST_TESTED = 40  # rules of each lead
MAX_ERROR = 0.02  # the chance allowed that a lead gets any false rule of a given length


def shortlist(
    rules: LongerRules, group: LeadGroup, pairs: Pairs, projected: Baskets
) -> tuple[LongerRules, Floats]:
    """The rules that are significantly more confident than their pair, and their p-values."""
    pair_confidences = pairs.count / group.lead_counts[pairs.lead_number]
    rules = rules.take(_most_promising(rules, pairs.lead_number, pair_confidences, len(group.leads)))
    rule_buyers, antecedent_buyers, antecedent_lines = _count_buyers_and_lines(rules, group, pairs, projected)

    # Orders that hold a whole antecedent tend to be large, and a buyer may have placed several. Both give the
    # consequent more occasions to turn up by chance than one average order of the lead has.
    lead_numbers = pairs.lead_number[rules.consequent]
    size_ratios = _size_ratios(rules, antecedent_lines, _mean_other_items(group)[lead_numbers])
    occasions = size_ratios * rules.antecedent_count / antecedent_buyers
    chance = 1 - (1 - pair_confidences[rules.consequent]) ** occasions

    p_value = _binomial_tails(rule_buyers, antecedent_buyers, chance)
    passes = (rule_buyers >= LEAST_BUYERS) & _is_significant(p_value, rules.antecedent_sizes)
    return rules.take(passes), p_value[passes]


def best_real(
    rules: RuleTable, shortlist_p_values: Floats, sub_rule_confidences: Floats, item_counts: Longs
) -> NDArray[np.intp]:
    """The rows of each lead's most significant rules, among those that also beat their best sub-rule."""
    against_sub_rules = _binomial_tails(rules.count, rules.antecedent_count, sub_rule_confidences)
    p_value = np.maximum(shortlist_p_values, against_sub_rules)
    real = np.flatnonzero(_is_significant(p_value, rules.sizes))
    real = real[np.lexsort((p_value[real], rules.leads[real]))]
    leads = rules.leads[real]
    return real[places_among(leads) < rule_limits(item_counts[leads], MOST_LONGER)]


def _most_promising(
    rules: LongerRules, lead_of_pair: Ints, pair_confidences: Floats, lead_count: int
) -> NDArray[np.intp]:
    """The rows of each lead's rules with the highest z-scores against their pair, highest first."""
    lead_numbers, confidence = lead_of_pair[rules.consequent], pair_confidences[rules.consequent]
    expected = rules.antecedent_count * confidence
    z_scores = (rules.count - expected) / np.sqrt(expected * (1 - confidence) + 1e-9)
    rows = np.flatnonzero(z_scores >= LEAST_Z_SCORE)

    # Sorting by several columns is slow. So first cut by one key, which orders by lead and then by z-score.
    keys = lead_numbers[rows] + 1 / z_scores[rows]
    ascending = np.sort(keys)
    last_places = ascending.searchsorted(np.arange(lead_count)) + MOST_TESTED - 1
    rows = rows[keys <= ascending.take(last_places[lead_numbers[rows]], mode="clip")]

    # The rule's own items settle ties, so that the result does not depend on the other leads of the group.
    ties = *rules.others[rows].T, rules.consequent[rows]
    rows = rows[np.lexsort((*ties, -z_scores[rows], lead_numbers[rows]))]
    return rows[places_among(lead_numbers[rows]) < MOST_TESTED]


def _count_buyers_and_lines(
    rules: LongerRules, group: LeadGroup, pairs: Pairs, projected: Baskets
) -> tuple[Floats, Floats, Floats]:
    """By rule: the buyers of all its items, those of its antecedent, and the lines of the latter's orders."""
    # Rules are made of a lead's commonest partners only, so a set of those fits in the bits of one number.
    bit_of_pair = np.uint64(1) << np.minimum(places_by_count(pairs), PARTNERS).astype(np.uint64)
    antecedents = np.append(bit_of_pair, np.uint64(0))[rules.others].sum(axis=1, dtype=np.uint64)
    contents = np.zeros(len(projected), np.uint64)
    _mask_baskets(projected.starts, projected.codes, bit_of_pair, contents)

    counts = np.zeros((3, len(rules)))
    lead_numbers, consequents = pairs.lead_number[rules.consequent], bit_of_pair[rules.consequent]
    _scan_baskets(group.baskets, contents, lead_numbers, antecedents, consequents, *counts)
    return counts[0], counts[1], counts[2]


def _mean_other_items(group: LeadGroup) -> Floats:
    """By lead: how many other items its average order holds."""
    baskets = group.baskets
    return np.asarray(np.diff(baskets.starts[baskets.firsts]) / np.diff(baskets.firsts) - 1)


def _size_ratios(rules: LongerRules, antecedent_lines: Floats, usual_other_items: Floats) -> Floats:
    """By rule: how many times more other items its antecedent's orders hold than its lead's, or else 1."""
    other_items = np.maximum(antecedent_lines / rules.antecedent_count - rules.antecedent_sizes, 0)
    return np.asarray(np.maximum(other_items / usual_other_items, 1))


def _is_significant(p_value: Floats, antecedent_sizes: NDArray[Any]) -> Flags:
    """Bonferroni's correction, for all the rules of that length that a lead's partners could form."""
    return np.asarray(p_value * float(PARTNERS) ** antecedent_sizes <= MAX_ERROR)


def _binomial_tails(successes: NDArray[Any], trials: NDArray[Any], chance: Floats) -> Floats:
    """The chance of at least so many successes. In a huge population, Fisher's test is the binomial test."""
    population = 10**7
    favourable: NDArray[Any] = np.minimum(chance, 1) * population
    return p_values(Metrics(successes, trials, favourable, population))


@kernel
def _mask_baskets(starts: Longs, rows: Ints, bit_of_pair: Masks, contents: Masks) -> None:
    for basket in range(len(contents)):
        for row in rows[starts[basket] : starts[basket + 1]]:
            contents[basket] |= bit_of_pair[row]


@kernel
def _scan_baskets(
    baskets: ConditionalBaskets,
    contents: Masks,
    lead_numbers: Ints,
    antecedents: Masks,
    consequents: Masks,
    rule_buyers: Floats,
    antecedent_buyers: Floats,
    antecedent_lines: Floats,
) -> None:
    """Fill in the last three arrays. Each buyer's baskets come together, so a buyer is new if they differ."""
    for rule, lead in enumerate(lead_numbers):
        last_rule_buyer = last_antecedent_buyer = -1
        for basket in range(baskets.firsts[lead], baskets.firsts[lead + 1]):
            if contents[basket] & antecedents[rule] == antecedents[rule]:
                buyer = baskets.buyers[basket]
                antecedent_buyers[rule] += buyer != last_antecedent_buyer
                antecedent_lines[rule] += baskets.starts[basket + 1] - baskets.starts[basket]
                last_antecedent_buyer = buyer
                if contents[basket] & consequents[rule]:
                    rule_buyers[rule] += buyer != last_rule_buyer
                    last_rule_buyer = buyer
