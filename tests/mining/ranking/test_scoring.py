import json
import subprocess
import sys

import numpy as np
import pytest

from mining.ranking.scoring import Scorer, Shelf

SCORER = Scorer(np.array([0, 1]), np.array([0.25, 0.125]), np.array([0.0625, 0.03125]))
EMPTY = Shelf(np.empty((0, 0), np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))


def shelf(*rules):
    """From rows of (others, consequent, score, cart score)."""
    return Shelf(*map(np.array, zip(*rules, strict=True)))


FIVE = shelf(([-1], 1, 0.5, 0.25), ([-1], 3, 0.25, 0.5), ([-1], 7, 0.25, 0.125), ([3], 7, 1.0, 0.5))
THREE = Shelf(np.empty((2, 0), np.int64), np.array([1, 7]), np.array([0.75, 0.5]), np.array([0.125, 0.125]))


def rows(ranked):
    return list(zip(*(column.tolist() for column in ranked), strict=True))


def test_a_page_adds_rule_and_bestseller_and_breaks_ties_by_code():
    assert rows(SCORER.rank([FIVE], [5])) == [
        (1, 0.625, 0, 0),
        (0, 0.25, -1, -1),
        (3, 0.25, 0, 1),
        (7, 0.25, 0, 2),
    ]


def test_a_cart_adds_the_rules_that_fire_and_names_the_strongest():
    assert rows(SCORER.rank([FIVE, THREE], [5, 3])) == [
        (7, 0.5, 0, 3),
        (1, 0.40625, 1, 0),
        (0, 0.0625, -1, -1),
    ]


def test_an_unknown_item_neither_fires_nor_hides_anything():
    assert SCORER.rank([EMPTY, FIVE, EMPTY], [-2, 5, -3]).items.tolist() == [3, 1, 7, 0]


def test_where_no_rule_fires_bestsellers_come_in_order_of_sales():
    rising = Scorer(SCORER.bestsellers, SCORER.score[::-1], SCORER.cart_score[::-1])
    only_longer = shelf(([3], 1, 1.0, 1.0))
    assert rows(rising.rank([only_longer], [5])) == [(0, 0, -1, -1), (1, 0, -1, -1)]
    assert rows(rising.rank([EMPTY], [0])) == [(1, 0, -1, -1)]


def test_bestsellers_can_be_left_out():
    assert SCORER.rank([THREE], [3], popular=False).items.tolist() == [1, 7]
    assert rows(SCORER.rank([], [], popular=False)) == rows(SCORER.rank([EMPTY], [-2], popular=False)) == []


@pytest.mark.parametrize("adds_up", [True, False])
def test_a_scorer_survives_json(adds_up):
    scorer = Scorer(SCORER.bestsellers, SCORER.score / 3, SCORER.cart_score / 3, adds_up)
    loaded = Scorer.from_json(json.loads(json.dumps(scorer.to_json())))
    assert rows(loaded.rank([FIVE, THREE], [5, 3])) == rows(scorer.rank([FIVE, THREE], [5, 3]))


def test_what_web_processes_import_does_not_load_numba():
    code = "import sys, mining.ranking.rulebook, mining.ranking.options; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
