"""Whole pages: one composition for the tag, the API, the fragment and Preview, steered by the merchant."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.checks import run_checks
from django.db.models import Q
from django.utils import timezone

from recommendations import decisions
from recommendations.runs.pipeline import mine
from recommendations.serving.preview import preview
from recommendations.serving.wording import groups_of
from recommendations.suggestions import for_you, new_arrivals, shelves, similar, suggest, trending
from recommendations.tracking.tokens import read_token
from shop.models import Order, Product
from tests.recommendations.test_suggestions import names, random_orders
from tests.recommendations.test_tags import cards, render

API = "/api/recommendations/"


@pytest.fixture
def shop(place_orders, configure):
    """Nappies sell with beer and wipes. Ann keeps buying beer and coffee."""
    configure(LIST_LENGTH=2, PAGES={}, CHANNEL_FIELD=None)
    place_orders(
        [
            *[["nappies small", "beer"]] * 20,
            *[["nappies small", "wipes"]] * 12,
            *[["nappies small", "cream"]] * 8,
            *[[name] for name in ("milk", "eggs", "rice", "salt", "coffee") for _ in range(30)],
            ["nappies large"],
        ]
    )
    products = place_orders([["beer", "coffee"]] * 4, customer="ann")
    mine()
    return products


@pytest.fixture
def ann(shop):
    return User.objects.get(username="ann")


def outline(page):
    return [(shelf.heading, names(shelf.suggestions)) for shelf in page]


@pytest.mark.parametrize("signed_in", [False, True])
@pytest.mark.parametrize("page", ["product", "cart", "home"])
def test_every_interface_gives_the_same_page(shop, ann, client, page, signed_in):
    given, viewed = [] if page == "home" else [shop["nappies small"]], [shop["salt"]]
    customer = ann if signed_in else None
    expected = outline(shelves(page, given, customer=customer, viewed=viewed))
    listed = [name for _, some in expected for name in some]
    assert len(listed) == len(set(listed)) >= 2

    if signed_in:
        client.force_login(ann)
    query = {"page": page, "product": [each.pk for each in given], "personal": "true", "viewed": viewed[0].pk}
    found = client.get(f"{API}shelves/", query).json()["shelves"]
    assert [(each["heading"], [r["product"]["name"] for r in each["results"]]) for each in found] == expected

    previewed = [
        group
        for shelf in preview(page, given, customer=customer, viewed=viewed)
        for group in groups_of(shelf)
    ]
    assert [(group.heading, names(group.entries)) for group in previewed] == expected

    tag = render("{% shelves it.0 it.1 customer=it.2 viewed=it.3 %}", [page, given, customer, viewed])
    assert [name for name in cards(tag) if name not in map(str, given)] == listed
    for html in (tag, client.get(f"{API}fragment/", query).text):
        assert re.findall('alsobought-heading">(.*?)<', html) == [heading for heading, _ in expected]


def test_a_warm_page_is_one_query_whatever_is_decided(shop, django_assert_num_queries):
    Product.objects.bulk_create(Product(sku=n, name=f"toy{n}", category="Baby") for n in range(150))
    mine()
    decisions.hide_category("Charges")
    decisions.boost_category("Baby", 2)
    decisions.pin(shop["nappies small"], shop["salt"])
    before = shelves("product", shop["nappies small"])
    assert {each.name for each in before} == {"bought_together", "also_bought", "similar"}
    with django_assert_num_queries(1):
        assert shelves("product", shop["nappies small"]) == before


def test_pages_names_the_shelves(shop, configure):
    configure(PAGES={"thanks": ["bestsellers", {"shelf": "also_bought", "limit": 1, "sources": ["rule"]}]})
    [popular, related] = shelves("thanks", shop["nappies small"])
    assert (popular.heading, len(popular.suggestions)) == ("Popular in the shop", 2)
    assert outline([related]) == [("Customers also bought", ["beer"])]
    assert shelves("cart", [shop["wipes"]])  # the default pages stay
    with pytest.raises(ValueError, match="no page 'thnaks'"):
        shelves("thnaks")


@pytest.mark.parametrize(
    "bad", [["alsobought"], "similar", [{"shelf": "similar", "limit": 0}], [{"limit": 2}]]
)
def test_check_refuses_a_wrong_page(configure, bad):
    configure(PAGES={"cart": bad})
    assert [error.id for error in run_checks(tags=["recommendations"])] == ["recommendations.E033"]


def test_a_regular_gets_what_goes_with_the_product_and_not_only_reorders(shop, ann, client):
    client.force_login(ann)
    query = {
        "product": shop["nappies small"].pk,
        "shelf": ["bought_together", "also_bought"],
        "personal": "true",
    }
    html = client.get(f"{API}fragment/", query).text
    assert "Customers also bought" in html
    assert "Buy it again" not in html


def test_a_products_page_keeps_to_the_product_whatever_the_shopper_bought_or_viewed(shop, ann):
    page = shelves("product", shop["milk"], customer=ann, viewed=[shop["wipes"]], limit=20)
    assert "Picked for you" not in dict(outline(page))
    assert "Picked for you" in dict(outline(shelves("home", customer=ann)))


def test_a_block_holds_on_every_shelf(shop, ann):
    cart = [shop["nappies small"]]
    assert "beer" in dict(outline(shelves("cart", cart, customer=ann)))["Buy it again"]
    decisions.block(cart, shop["beer"])
    assert dict(outline(shelves("cart", cart, customer=ann)))["Buy it again"] == ["coffee"]
    assert "beer" not in cards(render("{% also_bought it.0 %}{% buy_again it.1 %}", [cart, ann]))


def test_preview_says_that_a_customer_has_bought_what_it_leaves_out(shop, ann):
    page = preview("product", shop["wipes"], customer=ann, limit=9)
    causes = {str(each.entry.product): each.cause for shelf in page for each in shelf.left_out}
    assert causes["coffee"] == "bought_before"


def test_a_sold_out_products_alternatives_come_first(shop):
    assert shelves("product", shop["nappies small"])[0].name == "bought_together"
    Product.objects.filter(name="nappies small").update(stock=0)
    assert outline(shelves("product", shop["nappies small"]))[0] == ("Similar products", ["nappies large"])


def test_a_sold_out_product_keeps_an_alternative_that_a_rule_brings_too(place_orders):
    products = place_orders([["green apples", "bread"], ["green apples", "red apples"], *[["salt"]] * 8] * 10)
    mine()
    Product.objects.filter(name="green apples").update(stock=0)
    assert outline(shelves("product", products["green apples"]))[:2] == [
        ("Similar products", ["red apples"]),
        ("Customers also bought", ["bread"]),
    ]


class TestBoosts:
    def test_a_boost_reorders_rules_at_once(self, shop):
        assert names(suggest(shop["nappies small"], 3)) == ["beer", "wipes", "cream"]
        decisions.boost(shop["cream"], 10)
        decisions.boost(shop["beer"], 0.1)
        assert names(suggest(shop["nappies small"], 3)) == ["cream", "wipes", "beer"]
        [listed, _] = preview("cart", [shop["nappies small"]])
        assert [boost.factor for boost in listed.entries[0].boosts] == [10]
        assert [(str(each.entry.product), each.cause) for each in listed.left_out] == [("beer", "buried")]

    def test_it_never_passes_a_rule_nor_takes_its_heading(self, shop):
        decisions.boost(shop["salt"], 10)
        found = suggest(shop["nappies small"], 4, sources=["rule", "popular"])
        assert [(str(each.product), each.source) for each in found][2:] == [
            ("cream", "rule"),
            ("salt", "popular"),
        ]

    def test_a_categorys_boost_follows_a_product_that_moves_there(self, shop):
        decisions.boost_category("Skin", 10)
        assert names(suggest(shop["nappies small"], 1)) == ["beer"]
        Product.objects.filter(name="cream").update(category="Skin")
        assert names(suggest(shop["nappies small"], 1)) == ["cream"]


class TestCategories:
    def test_a_product_that_moves_into_a_hidden_category_is_gone_at_once(self, shop):
        decisions.hide_category("Alcohol")
        assert "beer" in names(suggest(shop["nappies small"]))
        Product.objects.filter(name="beer").update(category="Alcohol")
        assert "beer" not in names(suggest(shop["nappies small"]))

    @pytest.mark.parametrize("stock", [0, 1])
    def test_so_do_blocks_and_pins_follow_the_pages_own_product(self, shop, stock):
        Product.objects.filter(name="beer").update(category="Alcohol")
        decisions.block_categories("Baby", "Alcohol")
        decisions.pin_category("Baby", shop["salt"])
        assert names(suggest(shop["nappies small"], 2)) == ["beer", "wipes"]
        Product.objects.filter(name="nappies small").update(category="Baby", stock=stock)
        assert names(suggest(shop["nappies small"], 2)) == ["salt", "wipes"]

    def test_category_and_where_may_each_name_one_of_several(self, shop, place_orders, configure):
        configure(CATEGORY_FIELD="lines__order__reference")  # each order stands for a category
        place_orders([["milk", "eggs"]], reference="kitchen")
        place_orders([["eggs", "rice"]], reference="gifts")
        assert names(suggest([], category="kitchen", where=Q(lines__order__reference="gifts"))) == ["eggs"]
        decisions.hide_category("gifts")
        assert names(suggest([], category="kitchen")) == ["milk"]


@pytest.mark.parametrize("size", [1, 4, 7])
def test_the_pages_of_a_list_hold_each_product_once(place_orders, client, size):
    products = place_orders(random_orders(400, products=25))
    mine()
    given = products["p0"]
    decisions.pin(given, suggest(given, 1)[0].product, position=6)  # it also earns the first place
    decisions.pin(given, suggest(given, 24)[-1].product, position=9)
    pages = [names(suggest(given, size, offset=start)) for start in range(0, 28, size)]
    listed = [name for page in pages for name in page]
    assert sorted(listed) == sorted(products.keys() - {"p0"})
    assert suggest(given, size, offset=8 - 8 % size)[8 % size].source == "pinned"
    second = client.get(API, {"product": given.pk, "limit": size, "offset": size}).json()["results"]
    assert [each["product"]["name"] for each in second] == pages[1]
    both = f"{{% also_bought it limit={size} %}}{{% also_bought it limit={size} offset={size} %}}"
    assert sorted(cards(render(both, given))) == sorted(pages[0] + pages[1])


def by_channel(request, channel):
    return Product.objects.exclude(name="beer") if channel == "sa" else Product.objects.all()


def by_numbered_channel(request, channel):
    return Product.objects.exclude(lines__order=channel) if channel else Product.objects.all()


def test_a_channel_that_could_not_exist_is_refused_before_the_host_sees_it(shop, configure, client):
    configure(CHANNEL_FIELD="order", AVAILABLE_PRODUCTS=f"{__name__}.by_numbered_channel")
    assert client.get(API, {"channel": "1"}).status_code == 200
    for address in (API, f"{API}shelves/", f"{API}fragment/"):
        response = client.get(address, {"channel": "moon"})
        assert (response.status_code, response.json()) == (
            400,
            {"channel": ["The shop has no such channel."]},
        )


def test_sources_that_a_shelf_never_shows_are_refused(shop, configure):
    with pytest.raises(ValueError, match="also_bought shows none of the sources"):
        suggest(shop["beer"], sources=["similar"])
    configure(PAGES={"product": [{"shelf": "trending", "sources": ["rule"]}]})
    assert [error.id for error in run_checks(tags=["recommendations"])] == ["recommendations.E033"]


class TestChannels:
    @pytest.fixture(autouse=True)
    def sales_abroad(self, shop, place_orders, configure):
        configure(CHANNEL_FIELD="order__status", EXCLUDE_LINES={})  # the status stands for a country
        place_orders([["pretzel"]] * 25, status="de")
        mine(force=True)

    def test_bestsellers_are_the_channels_own(self):
        assert names(suggest([], 1, channel="de")) == ["pretzel"] != names(suggest([], 1))
        assert suggest([], channel="nowhere") == suggest([])

    def test_a_decision_may_hold_in_one_channel(self, shop):
        decisions.hide(shop["beer"], channel="de")
        assert [names(suggest(shop["nappies small"], 1, channel=each)) for each in ("de", None)] == [
            ["wipes"],
            ["beer"],
        ]

    def test_available_products_learns_it(self, shop, configure, client):
        configure(AVAILABLE_PRODUCTS=f"{__name__}.by_channel")
        assert run_checks(tags=["recommendations"]) == []
        assert names(suggest(shop["nappies small"], 1)) == ["beer"]
        assert cards(render("{% also_bought it limit=1 channel='sa' %}", shop["nappies small"])) == ["wipes"]
        assert "beer" not in client.get(API, {"product": shop["nappies small"].pk, "channel": "sa"}).text

    def test_tokens_name_it_unless_the_caller_made_it_up(self, client):
        for channel, counted in [("de", "de"), ("made up", "")]:
            [result] = client.get(API, {"limit": 1, "channel": channel, "placement": "home"}).json()[
                "results"
            ]
            assert read_token(result["token"]).channel == counted
        html = render("{% shelves 'home' channel='de' %}", None)
        assert {read_token(each).channel for each in re.findall('data-alsobought="(.*?)"', html)} == {"de"}


class TestViewed:
    def test_a_guest_gets_what_goes_with_them(self, shop):
        assert for_you(None) == []
        found = for_you(None, 20, viewed=[shop["nappies small"], shop["salt"]])
        assert (str(found[0].product), found[0].reason) == ("beer", "Because you viewed nappies small")
        assert {"nappies small", "salt"}.isdisjoint(names(found))

    def test_a_block_holds_for_them(self, shop):
        decisions.block(shop["nappies small"], shop["beer"])
        assert "beer" not in names(for_you(None, 20, viewed=[shop["nappies small"]]))

    def test_the_shelf_has_the_latest_first_and_only_what_is_on_sale(self, shop):
        Product.objects.filter(name="rice").update(active=False)
        viewed = [shop[name] for name in ("salt", "rice", "milk", "salt", "eggs")]
        assert cards(render("{% recently_viewed it limit=9 %}", viewed)) == ["salt", "milk", "eggs"]

    def test_a_fragment_cache_gets_none_of_them(self, shop):
        source = "{% load cache %}{% cache 60 side %}{% recently_viewed it %}{% endcache %}"
        assert render(source, [shop["salt"]]) == ""


def test_what_sells_better_lately_is_trending(place_orders):
    now = timezone.now()
    for week in range(20, 0, -1):
        place_orders([["milk"]] * 10 + [["eggs"]] * 10, placed_at=now - timedelta(weeks=week))
    place_orders([["milk"], ["eggs"], ["tinsel"], ["tinsel"]] * 10, placed_at=now)
    mine()
    assert [(str(each.product), each.reason) for each in trending()] == [("tinsel", "Trending now")]


class TestNewArrivals:
    def test_without_a_date_they_are_the_last_tenth(self, db):
        Product.objects.bulk_create(Product(sku=n, name=f"p{n}", stock=n != 28) for n in range(30))
        assert names(new_arrivals()) == ["p29", "p27"]

    def test_with_a_date_they_are_those_of_the_last_weeks(self, place_orders, configure):
        place_orders([["old"], ["second"], ["first"]])
        for name, days in {"old": 90, "second": 9, "first": 1}.items():
            placed = timezone.now() - timedelta(days=days)
            Order.objects.filter(lines__product__name=name).update(placed_at=placed)
        configure(ADDED_FIELD="lines__order__placed_at")
        assert names(new_arrivals()) == ["first", "second"]

    def test_they_may_be_boosted(self, db):
        titles = ["green tea", "green tea bags", *"abcdefg", "loose green tea leaves"]
        tea, *_ = [Product.objects.create(sku=name, name=name) for name in titles]
        assert names(similar(tea)) == [titles[1], titles[-1]]
        decisions.boost_new(10)
        assert names(similar(tea)) == [titles[-1], titles[1]]
