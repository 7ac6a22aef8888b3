"""Any leads can be mined apart."""

import json

import numpy as np
import pytest

from mining import Baskets, InputError, Recommender
from mining.ranking.fit import Plan, make_plan
from mining.ranking.options import Options
from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import from_arrays, to_arrays
from tests.mining.ranking.shops import (
    assert_same_rules,
    kit_orders,
    kit_shop,
    returning_customers,
    with_customers,
)


@pytest.fixture(scope="module")
def orders():
    return [(None, order) for order in kit_orders(1500)] + returning_customers(300)


@pytest.mark.parametrize(
    "options", [{}, {"min_count": 12}, {"relative_support": 0.1}, {"rank_by": "lift"}, {"max_rules": 900}]
)
@pytest.mark.parametrize("shards", [1, 2, 7])
def test_rules_are_the_same_for_any_shards_and_threads(orders, options, shards):
    baskets = with_customers(orders)
    expected = make_plan(baskets, Options(threads=1, **options)).mine()
    arrays = to_arrays(make_plan(baskets, Options(threads=2, **options)), without=["options"])
    plan = from_arrays(Plan, arrays, options=Options(threads=3, **options))
    assert len(expected) > 0
    assert_same_rules(RuleTable.join([plan.mine(leads) for leads in plan.split(shards)]), expected)


def test_a_shop_that_several_threads_share_has_the_same_rules():
    baskets = kit_shop(15_000)
    one, several = (make_plan(baskets, Options(threads=threads)) for threads in (1, 3))
    steps = []
    rules = several.mine(progress=steps.append)
    assert len(steps) > 1
    assert_same_rules(rules, RuleTable.join([one.mine(leads) for leads in one.split(5)]))


@pytest.mark.parametrize("orders", [[], [["a", "b"], [], ["a", "b"], ["c"]]])
def test_more_shards_than_items(orders):
    plan = make_plan(Baskets.from_lists(orders), Options(min_count=2))
    parts = plan.split(8)
    assert len(parts) == 8
    assert_same_rules(RuleTable.join(list(map(plan.mine, parts))), plan.mine())


def test_more_lines_than_the_search_can_address_are_refused(monkeypatch):
    monkeypatch.setattr("mining.search.ranked.MAX_LINES", 3)
    with pytest.raises(InputError, match="At most 3 order lines"):
        make_plan(Baskets.from_lists([["a", "b"], ["a", "b"]]), Options())


def test_shards_are_balanced():
    baskets = kit_shop(2000)
    work = [baskets.item_counts()[leads].sum() for leads in make_plan(baskets, Options()).split(4)]
    assert max(work) < 1.6 * min(work)


def test_a_summary_survives_as_plain_arrays(orders):
    summary = Recommender.fit(with_customers(orders), {"p1": ["a"], "p2": ["b", "c"]}).book.summary
    again = from_arrays(Summary, to_arrays(summary))
    assert (again.categories, again.weights, again.rank_by) == (("a", "b", "c"), summary.weights, "blend")
    np.testing.assert_equal(to_arrays(again), to_arrays(summary))


def test_the_report_is_strict_json():
    report = Recommender.fit(kit_shop(2000), half_life=float("inf")).book.report
    assert json.loads(json.dumps(report, allow_nan=False)) == report
