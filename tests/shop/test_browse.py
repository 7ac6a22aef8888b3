from decimal import Decimal

import pytest

from recommendations.models import Experiment
from shop.models import Product
from shop.pictures import picture_of
from shop.synthetic.baskets import articles

pytestmark = pytest.mark.usefixtures("db")


def names(response):
    return [product.name for product in response.context["page"]]


@pytest.fixture
def stocked():
    Product.objects.bulk_create(
        [
            Product(sku="007", name="Red wine", category="Drinks & more", price=Decimal(9)),
            Product(sku="2", name="White wine", category="Drinks & more", price=Decimal(7), stock=0),
            Product(sku="3", name="Red onions", category="Vegetables"),
            Product(sku="4", name="Draft wine", category="Unreleased", active=False),
        ]
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["Red onions", "Red wine", "White wine"]),
        ({"q": " WINE  red"}, ["Red wine"]),
        ({"q": "vegetables"}, ["Red onions"]),
        ({"q": "007"}, ["Red wine"]),
        ({"q": "%"}, []),
        ({"category": "Drinks & more", "sort": "price"}, ["White wine", "Red wine"]),
        ({"category": "Unreleased"}, []),
        ({"page": "nonsense", "sort": "-price"}, ["Red wine", "White wine", "Red onions"]),
    ],
)
def test_search_filter_and_sort(client, stocked, query, expected):
    assert names(client.get("/products/", query)) == expected


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("eggs", ["Free-range eggs", "Egg noodles"]),
        ("nappy", ["Nappies", "Nappy cream"]),
        ("nappies", ["Nappies", "Nappy cream"]),
        ("beers", ["Beer"]),
        ("puree", ["Baby fruit purée"]),
        ("PURÉE", ["Baby fruit purée"]),
        ("tea", ["Green tea", "Breakfast tea"]),
        ("tomatos", ["Tomato salsa", "Vine tomatoes"]),
        ("cookie", ["Chocolate chip cookies"]),
        ("sourd", ["Sourdough loaf"]),
        ("washing-up", ["Washing-up liquid"]),
        ("washing up", ["Washing-up liquid"]),
        ("nappies,", ["Nappies", "Nappy cream"]),
        ("ice-cream", ["Ice cream cones", "Vanilla ice cream"]),
        ("“Beer”?", ["Beer"]),
        ("[a-z] (.*\\ ß İ ½", []),
    ],
)
def test_search_forgives_plurals_and_accents_and_puts_names_first(client, text, first):
    Product.objects.bulk_create(Product(sku=a.name, name=a.name, category=a.category) for a in articles())
    found = names(client.get("/products/", {"q": text}))
    assert (found[: len(first)] if first else found) == first


def test_search_finds_a_sku_in_any_case(client):
    Product.objects.create(sku="AB-12x", name="Kettle")
    for text in ("AB-12x", "ab-12x", "AB-12X"):
        assert names(client.get("/products/", {"q": text})) == ["Kettle"]


def test_search_follows_a_new_name(client):
    product = Product.objects.create(sku="1", name="Kettle")
    product.name = "Children’s teapot"
    product.save(update_fields=["name"])
    assert names(client.get("/products/", {"q": "kettle"})) == []
    assert names(client.get("/products/", {"q": "childrens"})) == [product.name]


@pytest.mark.parametrize("query", [{"q": "\0"}, {"q": "x" * 101}, {"category": "\0"}, {"sort": "stock"}])
def test_a_bad_query_is_refused_by_name(client, stocked, query):
    response = client.get("/products/", query)
    assert response.status_code == 400
    assert f"{next(iter(query))}: " in response.text


def test_navigation_lists_only_categories_with_something_to_show(client, stocked):
    text = client.get("/").text
    assert "?category=Drinks%20%26%20more" in text
    assert "Unreleased" not in text


def test_paging_shows_each_product_once_in_three_queries_a_page(client, django_assert_num_queries):
    Product.objects.bulk_create(Product(sku=str(number), name="Same name") for number in range(60))
    seen = list(client.get("/products/", {"q": "same"}).context["page"])
    for number in (2, 3):
        with django_assert_num_queries(3):
            response = client.get("/products/", {"q": "same", "page": number})
        seen += response.context["page"]
    assert sorted(int(product.sku) for product in seen) == list(range(60))
    assert "?q=same&amp;page=2" in response.text


def test_a_sold_out_product_has_a_page_but_cannot_be_added(client, stocked):
    text = client.get(Product.objects.get(sku="2").get_absolute_url()).text
    assert "Sold out" in text
    assert "Add to cart" not in text


def test_inactive_and_unknown_products_get_the_shops_own_404(client, stocked):
    for address in [Product.objects.get(active=False).get_absolute_url(), f"/products/{2**70}/", "/nowhere/"]:
        response = client.get(address)
        assert response.status_code == 404
        assert "We cannot find that page" in response.text


@pytest.mark.parametrize(
    "address",
    [
        "/",
        "/products/",
        "/cart/",
        "/admin/shop/product/",
        "/admin/shop/order/",
        "/api/schema/",
        "/api/",
        "/orders/",
        "/sign-up/",
    ],
)
def test_an_empty_shop_opens_under_a_strict_policy(admin_client, address):
    response = admin_client.get(address)
    assert response.status_code == 200
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_names_stay_text(client):
    hostile = "<script>alert(1)</script>"
    product = Product.objects.create(sku=hostile, name=hostile, category=hostile, emoji="<script>")
    client.post("/cart/add/", {"product": product.pk})
    for address in ["/cart/", "/checkout/", "/", f"/products/?q={hostile}", product.get_absolute_url()]:
        text = client.get(address).text
        assert "&lt;script&gt;alert" in text
        assert "<script>" not in text


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("milk chocolate", "🍫"),
        ("chocolate milk", "🥛"),
        ("ORGANIC BANANAS", "🍌"),
        ("tomatoes, tinned", "🍅"),
        ("berries", "🍓"),
        ("pencils, skull pattern", "✏️"),
        ("outer space", "OS"),
        ("???", ""),
    ],
)
def test_a_product_with_only_a_name_gets_a_picture(name, symbol):
    assert picture_of(Product(name=name)).symbol == symbol


def test_the_api_page_lists_each_parameter_with_its_choices(client):
    text = client.get("/api/").text
    assert "<code>max_price</code>" in text
    assert "One of: rule, pinned, popular, reorder, inferred." in text
    assert (
        client.get("/api/schema/", headers={"Accept": "text/html,*/*"})["Content-Type"] == "application/json"
    )


@pytest.mark.parametrize(
    ("holdout", "said"), [("nothing", "are empty"), ("bestsellers", "hold only bestsellers")]
)
def test_the_api_page_says_when_its_visitor_is_held_out(client, grocer, holdout, said):
    experiment = Experiment.objects.create(name="Test", holdout=holdout)
    client.cookies["alsobought_visitor"] = f"{experiment.pk}-99"
    assert "held out" not in client.get("/api/").text
    client.cookies["alsobought_visitor"] = f"{experiment.pk}-1"
    assert f"the answers below {said}" in client.get("/api/").text
