"""A process remembers a product's ranking. A repeated request must still give the list of this moment."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from recommendations import decisions
from recommendations.experiments import lifecycle
from recommendations.models import Experiment
from recommendations.runs.pipeline import mine
from recommendations.serving import cache
from recommendations.tracking.tokens import read_token
from shop.models import Product

URL = "/api/recommendations/"


@pytest.fixture
def ask(tea_shop, client):
    def results(client=client, **query):
        return client.get(URL, {"product": tea_shop["tea"].pk, "limit": 2, **query}).json()["results"]

    return results


def change(sku, **fields):
    return lambda *fixtures: Product.objects.filter(sku=sku).update(**fields)


def test_a_repeat_is_one_query_and_has_its_own_tokens(ask, django_assert_num_queries, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    first = ask(placement="product")
    time_machine.shift(1)
    with django_assert_num_queries(1):
        second = ask(placement="product")
    for before, after in zip(first, second, strict=True):
        assert read_token(before.pop("token")).at < read_token(after.pop("token")).at
    assert second == first


CHANGES = {
    "sold out": change("honey", stock=0),
    "back in stock": change("mug", stock=1),
    "renamed as another": change("lemon", name="honey"),
    "the page's product renamed": change("tea", name="chai"),
    "the page's product sold out": change("tea", stock=0),
    "all sold out": lambda shop, place: Product.objects.update(stock=0),
    "blocked": lambda shop, place: decisions.block(shop["tea"], shop["honey"]),
    "a new run": lambda shop, place: (place([["tea", "soap"]] * 40), mine(force=True)),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_shows_at_once(ask, tea_shop, place_orders, what):
    change("mug", stock=0)()
    before = ask()
    assert ask() == before
    CHANGES[what](tea_shop, place_orders)
    after = ask()
    cache.forget()
    assert ask() == after != before


def test_a_list_that_was_short_takes_a_new_product(ask):
    before = ask(limit=20)
    Product.objects.create(sku="kettle", name="kettle")
    assert len(ask(limit=20)) == len(before) + 1


@pytest.mark.parametrize("other", [{"limit": 1}, {"source": "popular"}, {"per_category": 1}], ids=str)
def test_other_options_get_another_list(ask, other):
    Product.objects.update(category="Food")
    assert ask() != ask(**other)


def test_so_does_excluding(ask, tea_shop):
    assert ask()[0]["product"] != ask(exclude=tea_shop["honey"].pk)[0]["product"]


def test_a_filter_is_applied_afresh(ask):
    assert ask(max_price=5)[0]["product"]["name"] == "honey"
    change("honey", price=9)()
    assert ask(max_price=5)[0]["product"]["name"] == "mug"


def test_a_pin_starts_on_time(ask, tea_shop, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    later = timezone.now() + timedelta(seconds=30)
    decisions.pin(tea_shop["tea"], tea_shop["soap"], starts_at=later)
    assert ask()[0]["source"] == "rule"
    time_machine.move_to(later)
    assert ask()[0]["source"] == "pinned"


def test_the_hosts_fields_are_live(ask, configure):
    configure(PRODUCT_SERIALIZER="tests.recommendations.test_api.Card")
    ask()
    change("honey", price=9)()
    assert ask()[0]["product"] == {"sku": "honey", "price": "9.00"}


def test_a_guests_answer_is_not_a_customers(ask, place_orders, django_user_model, client):
    place_orders([["soap"]] * 9, customer="ann")
    for_guest = ask(personal="true", limit=5)
    client.force_login(django_user_model.objects.get(username="ann"))
    assert "reorder" in {each["source"] for each in ask(personal="true", limit=5)}
    assert ask(Client(), personal="true", limit=5) == for_guest


def test_each_group_of_an_experiment_gets_its_own(ask):
    experiment = lifecycle.start(Experiment(name="Test", percent=50, holdout="bestsellers"))
    held_out, other = Client(), Client()
    held_out.cookies["alsobought_visitor"] = f"{experiment.pk}-1"
    other.cookies["alsobought_visitor"] = f"{experiment.pk}-99"
    assert [ask(each)[0]["source"] for each in (held_out, other) * 2] == ["popular", "rule"] * 2
