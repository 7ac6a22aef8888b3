import math
from fractions import Fraction

import numpy as np
import pytest

from mining.metrics import MEASURES, Metrics
from mining.thresholds import count_for_support


def test_each_measure():
    rule = Metrics(count=6, antecedent_count=10, consequent_count=8, basket_count=100)
    assert {name: getattr(rule, name) for name in MEASURES} == {
        "count": 6,
        "support": 0.06,
        "confidence": 0.6,
        "lift": 7.5,
        "conviction": 2.3,
        "leverage": 0.052,
        "jaccard": 0.5,
        "kulczynski": 0.675,
        "zhang": 26 / 27,
    }


def test_edges():
    assert Metrics(2, 2, 3, 4).conviction == math.inf
    assert Metrics(2, 4, 2, 4).zhang == 0
    assert Metrics(1, 5, 5, 10).zhang == -0.75


def test_large_counts_in_narrow_arrays_do_not_overflow():
    counts = (np.array([count], np.int32) for count in (3_000_000, 4_000_000, 5_000_000))
    assert Metrics(*counts, 20_000_000).lift.tolist() == [3]


@pytest.mark.parametrize("basket_count", [1, 7, 50, 100, 300, 9835, 10_000_000])
def test_a_support_means_the_decimal_typed(basket_count):
    for thousandths in range(1, 1001):
        expected = math.ceil(Fraction(thousandths, 1000) * basket_count)
        assert count_for_support(thousandths / 1000, basket_count) == expected


def test_other_spellings_of_a_support():
    assert count_for_support(np.float32(0.28), 50) == count_for_support(Fraction(7, 25), 50) == 14
    assert count_for_support(5 / 6, 6) == 5
    assert count_for_support(0.2800001, 50) == 15
    assert count_for_support(1e-300, 50) == 1
