import math
from dataclasses import replace

import numpy as np
import pytest

from recommendations.experiments.forecast import Forecast
from recommendations.experiments.statistics import Figures, Look, Verdict, VisitorOrders, daily_looks
from shop.synthetic.experiment import Traffic


def sized(shown, held_out):
    return Look(*(Figures(visitors, 0, 0, 0, 0, 0) for visitors in (shown, held_out)), 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "traffic",
    [
        Traffic(),
        Traffic(visitors_a_day=150),
        Traffic(share_held_out=0.05),
        Traffic(share_held_out=0.05, huge_share=0.03),
    ],
    ids=["usual", "small shop", "small holdout", "small holdout and many huge orders"],
)
def test_without_an_effect_daily_looks_seldom_call_a_winner(traffic):
    runs = [traffic.looks(seed) for seed in range(300)]
    assert all(len(looks) == 60 and looks[-1].revenue for looks in runs)
    called = [any(look.verdict is not Verdict.UNDECIDED for look in looks) for looks in runs]
    assert np.mean(called) <= 0.05
    assert (
        np.mean([any(look.split_is_off(traffic.share_held_out) for look in looks) for looks in runs]) <= 0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize("effect", ["more_buyers", "larger_orders"])
def test_a_planted_gain_is_found_and_covered(effect):
    runs = [Traffic(visitors_a_day=8000, **{effect: 0.1}).looks(seed) for seed in range(200)]
    assert np.mean([looks[-1].verdict is Verdict.BETTER for looks in runs]) >= 0.9
    intervals = [[look.revenue for look in looks if look.revenue] for looks in runs]
    assert np.mean([all(low <= 0.1 <= high for low, _, high in each) for each in intervals]) >= 0.95


def test_conversion_and_revenue_per_buyer_tell_where_a_gain_comes_from():
    more, larger = (Traffic(**{effect: 0.2}).looks(0)[-1] for effect in ("more_buyers", "larger_orders"))
    for changed, same in [(more.conversion, more.per_buyer), (larger.per_buyer, larger.conversion)]:
        assert 0 < changed.low < 0.2 < changed.high
        assert same.low < 0 < same.high


def test_a_loss_is_called_worse():
    assert Traffic(more_buyers=-0.2).looks(0)[-1].verdict is Verdict.WORSE


def test_the_interval_is_where_the_mixture_martingale_reaches_twenty():
    look = Look(Figures(10_000, 500, 500, 500, 500, 500), Figures(10_000, 500, 500, 500, 500, 500), 1)
    variance, distance = 2 * 0.95 / 500, math.log1p(look.conversion.high)
    effects = np.linspace(-1, 1, 20_001)
    prior = np.exp(-(effects**2) / (2 * 0.1**2))
    likelihood_ratio = np.exp((distance * effects - effects**2 / 2) / variance)
    assert np.average(likelihood_ratio, weights=prior) == pytest.approx(20)


def test_a_few_huge_orders_neither_hide_a_gain_nor_reverse_it():
    held_out = np.arange(2000) >= 1200
    amount = np.random.default_rng(0).lognormal(3, 0.5, 2000)
    amount[-3:] = 1e6
    orders = VisitorOrders(np.zeros(2000, int), np.arange(2000), held_out, amount)
    (look,) = daily_looks(np.array([[20_000, 20_000]]), orders)
    assert look.held_out.revenue > 3e6
    assert look.verdict is Verdict.BETTER
    assert look.revenue.low < 0.5 < look.revenue.high


def test_a_buyer_counts_once_however_often_they_order():
    orders = VisitorOrders(
        np.array([0, 1, 1]), np.array([0, 0, 1]), np.array([0, 0, 1], bool), np.array([2.0, 3, 4])
    )
    first, second = daily_looks(np.array([[5, 6], [1, 2]]), orders)
    assert (first.shown, first.held_out) == (Figures(5, 1, 1, 2, 2, 4), Figures(6, 0, 0, 0, 0, 0))
    assert (second.shown, second.held_out) == (Figures(6, 1, 2, 5, 5, 25), Figures(8, 1, 1, 4, 4, 16))
    assert second.revenue is None


def test_the_promised_wait_is_about_right():
    traffic = Traffic(days=10, huge_share=0)
    days = round(10 * traffic.looks(0)[-1].growth_needed(0.1))
    runs = [replace(traffic, days=days, more_buyers=0.1).looks(seed) for seed in range(40)]
    assert 0.7 <= np.mean([looks[-1].verdict is Verdict.BETTER for looks in runs]) <= 0.95


def test_the_gain_that_a_forecast_names_usually_shows():
    traffic = Traffic(visitors_a_day=500, huge_share=0)
    past = traffic.looks(0)[-1].shown
    unevenness = past.buyers_spending.relative_variance + 1
    gain = Forecast(60, 2 * past.orders, 2 * past.buyers, unevenness, True).smallest_gain(60, 0.5)
    runs = [replace(traffic, larger_orders=gain).looks(seed) for seed in range(60)]
    assert 0.7 <= np.mean([looks[-1].verdict is Verdict.BETTER for looks in runs]) <= 0.95


def test_a_split_that_does_not_match():
    assert not any(sized(*sizes).split_is_off(0.1) for sizes in [(0, 0), (3, 3), (9000, 1050)])
    assert all(sized(*sizes).split_is_off(0.1) for sizes in [(9000, 800), (500, 0), (50, 50)])
