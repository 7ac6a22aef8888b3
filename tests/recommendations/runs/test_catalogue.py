"""Runs read the catalogue and the orders' channels."""

from decimal import Decimal

import pytest

from mining.text import Likeness
from recommendations import store
from recommendations.host.checks import check_settings
from recommendations.host.texts import catalogue_of
from recommendations.runs.pipeline import mine
from recommendations.runs.reading import read_orders
from recommendations.suggestions import similar, suggest
from shop.models import Order, Product

NAMES = ["Sencha green tea", "Garden hose", "Cat litter", "Desk lamp", "Wool socks", "Bike pump"]


def add(*names, **fields):
    return [Product.objects.create(sku=name, name=name, **fields) for name in names]


def test_a_shop_with_no_orders_publishes_a_run_that_knows_its_products(db):
    *_, premium = products = add(*NAMES, "Sencha premium")
    run = mine()
    assert (run.state, run.order_count, run.product_count, run.rule_count) == ("live", 0, 0, 0)
    assert store.live().keys == [str(product.pk) for product in products]
    assert suggest(premium, 1)[0].product.name == "Sencha green tea"


def test_a_new_product_is_on_other_pages_from_the_next_run(place_orders):
    sencha = place_orders([[name] for name in NAMES] * 3)[NAMES[0]]
    mine()
    (premium,) = add("Sencha premium")
    assert mine().state == "live"
    assert suggest(sencha, 1)[0].product == premium


def test_names_stay_with_their_products_when_sales_or_names_change(place_orders):
    names = ["Sencha green tea", "Green tea cup", "Garden hose", "Garden hose reel", "Cat litter"]
    add(*names)

    def assert_likeness_is_right():
        run = store.live()
        texts = [Product.objects.get(pk=key).name for key in run.keys]
        stored, fresh = run.summary.likeness, Likeness.of(texts)
        for code in range(len(texts)):
            assert stored.scores(code) == pytest.approx(fresh.scores(code), abs=1e-5)
            assert stored.nearest(code)[0].tolist() == fresh.nearest(code)[0].tolist()
            own = slice(*stored.words.starts[code : code + 2])
            words = zip(stored.word_places[own], stored.words.columns[own], strict=True)
            assert [stored.vocabulary[word] for _, word in sorted(words)] == texts[code].lower().split()

    mine()
    before = store.live().keys
    place_orders([["Cat litter"]] * 5 + [["Garden hose"]] * 3)
    mine()
    assert store.live().keys != before
    assert_likeness_is_right()
    Product.objects.filter(name="Cat litter").update(name="Hose clip")
    mine()
    assert_likeness_is_right()


def test_one_changed_name_among_many_shows_from_the_next_run(db):
    sencha, hose, *_ = add(*NAMES, *(f"Key ring {number}" for number in range(30)))
    mine()
    (premium,) = add("Sencha premium")
    mine()
    assert [each.product for each in similar(sencha)] == [premium]
    Product.objects.filter(pk=premium.pk).update(name="Garden hose reel")
    mine()
    assert (similar(sencha), [each.product for each in similar(hose)]) == ([], [premium])


def test_the_name_is_read_with_no_setting(db, configure, django_assert_num_queries):
    configure(CATEGORY_FIELD=None, PRICE_FIELD=None)
    tea, hose = (str(product.pk) for product in add("Green\ntea", "Hose"))
    with django_assert_num_queries(1):
        assert vars(catalogue_of([tea, "0"])) == {"names": {tea: "Green tea"}, "categories": {}, "prices": {}}
    assert list(catalogue_of(most=1).names) == [hose]


def test_settings_add_text_categories_and_prices(place_orders, configure):
    configure(TEXT_FIELDS=["name", "emoji", "category"], PRICE_FIELD="price")
    key = str(add("Sencha", category="Tea", price=Decimal("4.50"))[0].pk)
    assert vars(catalogue_of()) == {
        "names": {key: "Sencha\n\nTea"},
        "categories": {key: ("Tea",)},
        "prices": {key: 4.5},
    }
    mine()
    Product.objects.update(price=5)
    assert mine().state == "live"
    Product.objects.update(stock=0)
    assert mine().state == "unchanged"


@pytest.mark.parametrize(
    ("setting", "number"),
    [
        ({"MIN_NEW_BUYERS": 0}, 50),
        ({"TEXT_FIELDS": "name"}, 51),
        ({"TEXT_FIELDS": ["name", "colour"]}, 51),
        ({"PRICE_FIELD": "name"}, 52),
        ({"CHANNEL_FIELD": "order__site"}, 53),
    ],
)
def test_a_wrong_setting_is_named(configure, setting, number):
    configure(**setting)
    assert [error.id for error in check_settings()] == [f"recommendations.E0{number}"]


def test_each_channel_has_its_own_bestsellers(place_orders, configure):
    configure(CHANNEL_FIELD="order__status")  # the demo has no channels, and any column will do
    place_orders([["tea"]] * 120 + [["beer"]] * 10 + [["soap"]] * 120, status="uk")
    products = place_orders([["beer"]] * 50 + [["tea"], ["soap"]] * 5, status="de")
    place_orders([["soap"]], status="")
    mine()
    run = store.live()
    best = {channel: run.keys[run.summary.bestsellers_in(channel)[0]] for channel in ("de", "uk")}
    assert best["de"] == str(products["beer"].pk) != best["uk"]
    Order.objects.filter(status="").update(status="de")
    assert mine().state == "live"


def test_a_channel_stays_with_its_order_when_orders_are_sorted_by_time(place_orders, configure):
    configure(CHANNEL_FIELD="order__customer")
    for day, customer in ((3, "ann"), (1, "bob"), (2, None)):
        place_orders([["tea"]], customer=customer, placed_at=f"2024-01-0{day}T00:00Z")
    baskets = read_orders().baskets
    expected = Order.objects.order_by("placed_at").values_list("customer", flat=True)
    names = [baskets.channel_names[code] if code >= 0 else None for code in baskets.channels]
    assert names == [key and str(key) for key in expected]
