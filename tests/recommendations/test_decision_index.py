import random
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib import import_module
from itertools import combinations
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import F

from recommendations import decisions
from recommendations.decisions.index import DecisionBook, Facts
from recommendations.models import Boost, Decision
from shop.models import Product

pytestmark = pytest.mark.usefixtures("db")

PRODUCTS = list("abcdef")
CATEGORIES = {"a": {"x"}, "b": {"x", "y"}, "c": {"y"}, "d": {"a"}, "e": {"z"}}  # one is named like a product
FACTS = {key: Facts(CATEGORIES.get(key, set())) for key in PRODUCTS}


def page(*given, channel="", now=None):
    return DecisionBook().active(channel, now).for_page({key: FACTS.get(key, Facts()) for key in given})


def bars(decision, cart, product):
    if decision.channel == "fr":
        return False
    if decision.kind in ("block_category", "hide_category"):
        given = set().union(*(CATEGORIES.get(key, ()) for key in cart))
        return set(decision.antecedent) <= given and decision.consequent in CATEGORIES.get(product, ())
    return (
        decision.kind in ("block", "hide")
        and {*decision.antecedent} <= {*cart}
        and decision.consequent == product
    )


def test_what_is_barred_agrees_with_brute_force():
    chance = random.Random(1)
    sizes = {"approve": 1, "pin": 1, "block": 2, "hide": 0, "block_category": 1, "hide_category": 0}
    sizes |= {"boost": 0, "boost_category": 0, "pin_category": 1}
    for _ in range(40):
        Decision.objects.all().delete()
        made = []
        for kind in chance.choices(list(sizes), k=8):
            keys = list("xyza") if "category" in kind else PRODUCTS
            given = chance.sample(keys, sizes[kind] and chance.randint(1, sizes[kind]))
            channel = chance.choice(["", "", "de", "fr"])
            made.append(
                Decision(kind=kind, antecedent=given, consequent=chance.choice(keys), channel=channel)
            )
        decisions.record(made)
        active = DecisionBook().active("de")
        for cart in (cart for size in range(4) for cart in combinations(PRODUCTS, size)):
            on_page = active.for_page({key: FACTS[key] for key in cart})
            for key in PRODUCTS:
                decision = on_page.barred(key, FACTS[key])
                assert bool(decision) == any(bars(each, cart, key) for each in made)
                assert not decision or bars(decision, cart, key)


def test_the_widest_decision_is_named():
    decisions.block([1, 2], 3)
    decisions.block(2, 3)
    assert page("1", "2").barred("3", Facts()).antecedent == ("2",)
    decisions.hide(3)
    assert page("1", "2").barred("3", Facts()).kind == "hide"


def test_a_categorys_pin_is_on_each_of_its_pages_after_the_products_own():
    decisions.pin_category("x", 7)
    decisions.record([Decision(kind="pin", antecedent=["a"], consequent="8")])
    assert [list(page(key).pins) for key in "abc"] == [["8", "7"], ["7"], []]


def test_boosts_multiply_and_a_channels_own_replaces_the_shops():
    decisions.boost(1, 2)
    decisions.boost(1, 0.5, channel="de")
    decisions.boost_category("x", 3)
    decisions.boost_new(5)
    book = DecisionBook()
    assert [book.active().factor("1", facts) for facts in (Facts(), Facts({"x"}, is_new=True))] == [2, 30]
    assert [book.active(channel).factor("1", Facts()) for channel in ("de", "fr")] == [0.5, 2]
    assert [boost.factor for boost in book.active().boosts("2", Facts({"x", "y"}, is_new=True))] == [3, 5]
    decisions.boost(1, 4)
    assert (Boost.objects.count(), DecisionBook().active().factor("1", Facts())) == (4, 4)


def test_margin_is_measured_against_the_median_and_within_bounds(configure):
    configure(MARGIN_FIELD=F("price") - 1)
    Product.objects.bulk_create(Product(sku=price, price=price) for price in (0, 2, 5, 900))
    Boost.objects.create(kind="margin", factor=1)
    active = DecisionBook().active()
    factors = [active.factor("1", Facts(margin=margin)) for margin in (None, -1, 1, 4, 899)]
    assert factors == [1, 0.1, 0.25, 1, 10]


def test_a_season_returns_each_year_at_the_shops_own_midnight(settings):
    settings.TIME_ZONE = "America/New_York"
    zone, second = ZoneInfo(settings.TIME_ZONE), timedelta(seconds=1)
    season = {"starts_at": datetime(2024, 11, 3, tzinfo=zone), "ends_at": datetime(2025, 1, 7, tzinfo=zone)}
    decisions.hide(1, yearly=True, **season)
    book = DecisionBook()
    start, end = datetime(2030, 11, 3, tzinfo=zone), datetime(2031, 1, 7, tzinfo=zone)
    moments = {start - second: False, start: True, end - second: True, end: False}
    for moment, hidden in (moments | {datetime(2023, 12, 1, tzinfo=zone): False}).items():
        assert bool(book.active(now=moment).for_page({}).barred("1", Facts())) == hidden
        with time_machine.travel(moment.astimezone(UTC), tick=False):
            assert Decision.objects.current().exists() == hidden
    assert book.active(now=start) is book.active(now=end - second)
    assert book.active(now=start).until == end


def test_a_block_that_has_ended_does_not_stop_an_approval():
    decisions.block(1, 2, ends_at=datetime(2020, 1, 1, tzinfo=UTC))
    decisions.approve(1, 2)
    assert DecisionBook().active().is_approved(["1"], "2")
    assert page("1").barred("2", Facts()) is None


@pytest.mark.parametrize(
    "wrong",
    [
        {"factor": 0},
        {"factor": float("nan")},
        {"yearly": True},
        {"starts_at": datetime(2030, 1, 2, tzinfo=UTC), "ends_at": datetime(2030, 1, 1, tzinfo=UTC)},
        {
            "starts_at": datetime(2030, 1, 1, tzinfo=UTC),
            "ends_at": datetime(2031, 1, 2, tzinfo=UTC),
            "yearly": True,
        },
    ],
)
def test_a_senseless_decision_is_refused(wrong):
    with pytest.raises(ValidationError):
        decisions.boost(1, **{"factor": 2} | wrong)
    assert not Decision.objects.exists()


def test_a_block_stored_by_the_first_version_is_still_found(db):
    decisions.approve(1, 2)
    decisions.block(1, 2)
    migration = import_module("recommendations.migrations.0002_category_decisions")
    migration.keep_one_decision_a_rule(apps, connection.schema_editor())
    assert Decision.objects.values_list("kind", "subject").get() == (
        "block",
        sha256(b"review|1|2").hexdigest(),
    )
    migration.part_approvals_from_blocks(apps, connection.schema_editor())
    decisions.unblock(1, 2)
    assert not Decision.objects.exists()
