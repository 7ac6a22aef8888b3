import json

import numpy as np
import pytest

from mining import InputError, Recommender
from mining.ranking.logit import Choice, fit_weights
from mining.ranking.weights import Tuning, Weights
from tests.mining.ranking.shops import kit_shop, returning_customers, with_customers


@pytest.fixture(scope="module")
def baskets():
    return with_customers(returning_customers(500))


@pytest.fixture(scope="module")
def tuned(baskets):
    return Recommender.fit(baskets).book


def test_fitting_finds_the_weights_that_made_the_choices():
    random = np.random.default_rng(0)
    true = random.normal(0, 0.5, len(Weights()))
    candidates = random.normal(size=(3000, len(true), 12))
    choices = [Choice(each, int(np.argmax(true @ each + random.gumbel(size=12)))) for each in candidates]
    assert fit_weights(choices, Weights(), 3) == pytest.approx(true, abs=0.1)


def test_the_report_says_what_knowing_the_customer_gains(tuned):
    weights, rates, _ = Tuning.from_json(tuned.report["tuning"])
    assert tuned.summary.weights == weights != Weights()
    assert rates.personal > 1.5 * rates.anonymous > 0


def test_without_customers_only_hit_rates_are_measured():
    weights, rates, _ = Tuning.from_json(Recommender.fit(kit_shop(2000)).book.report["tuning"])
    assert (weights, rates.personal) == (Weights(), None)
    assert rates.cart > rates.page > rates.bestsellers > 0


def test_thin_data_and_tune_false_keep_the_defaults(baskets):
    for shop in (
        Recommender.fit(with_customers(returning_customers(50))),
        Recommender.fit(baskets, tune=False),
    ):
        assert (shop.book.summary.weights, shop.book.report["hit_rate"]) == (Weights(), None)


def test_an_earlier_tuning_is_used_without_tuning_again(baskets, tuned):
    stored = json.loads(json.dumps(tuned.report["tuning"]))
    stored["weights"]["trend"] = 7.0
    book = Recommender.fit(baskets, tuning=stored).book
    assert book.summary.weights == tuned.summary.weights._replace(trend=7.0)
    assert book.report["hit_rate"] == tuned.report["hit_rate"]


def test_a_tuning_that_is_no_report_is_refused():
    with pytest.raises(InputError, match="tuning must be an earlier report's"):
        Recommender.fit([["a"]], tuning={"speed": 1})
