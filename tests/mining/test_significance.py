import random
from fractions import Fraction
from math import comb

import numpy as np
import pytest

from mining import apriori
from mining.metrics import Metrics
from mining.significance import discovery_cutoff, multiplicities, p_values


@pytest.mark.parametrize("n", [1, 2, 9, 60, 1500])
def test_p_values_agree_with_exact_sums(n):
    rng = random.Random(n)
    for _ in range(30):
        x, y = rng.randint(1, n), rng.randint(1, n)
        both = rng.choice([rng.randint(max(1, x + y - n), min(x, y)), max(1, x * y // n)])
        ways = sum(comb(y, shared) * comb(n - y, x - shared) for shared in range(both, min(x, y) + 1))
        exact = float(Fraction(ways, comb(n, x)))
        assert p_values(Metrics(both, x, y, n))[0] == pytest.approx(exact, rel=1e-9, abs=1e-300)


def test_the_cutoff_steps_up_past_a_value_that_fails_alone():
    assert discovery_cutoff(np.array([0.9, 0.14, 0.11, 0.12]), 0.05) == 0.14
    assert discovery_cutoff(np.array([0.06]), 0.05) < 0


def test_every_possible_rule_counts_as_tested():
    assert multiplicities(10, 2, 1, only_pairs=True)[2] == 90
    assert multiplicities(10, 3, 2, only_pairs=False)[2:].tolist() == [90 * 2, 120 * 6 * 4]


def test_false_discovery_control_keeps_the_planted_pair_and_no_coincidence():
    rng = np.random.default_rng(0)
    baskets = [np.flatnonzero(row).tolist() for row in rng.random((3000, 400)) < 0.005]
    for basket in baskets[:12]:
        basket += ["nappies", "beer"]
    assert (apriori(baskets, min_count=2).p_value < 0.01).sum() > 100
    for settings in ({}, {"top_k": 1}, {"max_length": 2}):
        rules = apriori(baskets, min_count=2, max_fdr=0.05, **settings)
        assert sorted(map(str, rules)) == ["{beer} -> {nappies}", "{nappies} -> {beer}"]
