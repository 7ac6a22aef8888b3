"""A shop with few orders or none: inferred partners, alternatives, and what they must not give away."""

import pytest
from django.db.models import Q

from recommendations import decisions
from recommendations.runs.pipeline import mine
from recommendations.suggestions import BadProduct, bundle, shelves, similar, suggest, trending
from recommendations.tracking.tokens import read_token
from shop.models import Product
from tests.recommendations.test_suggestions import names
from tests.recommendations.test_tags import cards, render

API = "/api/recommendations/"
CATALOGUE = [
    *(f"{colour} regency teacup" for colour in ("green", "pink", "roses")),
    *(f"{colour} garden hose" for colour in ("long", "short")),
    *("olive oil", "wool socks", "desk lamp", "bird feeder", "paper napkins", "door mat"),
]


@pytest.fixture
def catalogue(db):
    return {name: Product.objects.create(sku=name, name=name) for name in CATALOGUE}


@pytest.mark.parametrize("stage", ["no run", "no orders", "some orders"])
def test_a_new_product_has_a_fitting_page_at_once(catalogue, place_orders, stage):
    if stage == "some orders":
        place_orders([["olive oil"]] * 9 + [["wool socks"]] * 8 + [["door mat"]] * 7)
    if stage != "no run":
        mine()
    assert suggest(catalogue["desk lamp"])  # the process has read the catalogue, without the new product
    blue = Product.objects.create(sku="blue", name="blue regency teacup")
    assert set(names(similar(blue))) == set(CATALOGUE[:3])
    best = suggest(blue)[0]
    assert (best.source, "regency" in best.product.name) == ("inferred", True)
    html = render("{% also_bought it %}", blue)
    assert ("You may also like" in html, "Popular" in html, "also bought" in html) == (True, False, False)


def test_it_is_on_other_pages_from_the_next_run(catalogue):
    mine()
    Product.objects.create(sku="blue", name="blue regency teacup")
    mine()
    assert "blue regency teacup" in names(similar(catalogue["pink regency teacup"]))


def test_a_call_that_names_the_older_sources_gets_a_full_list_of_them(catalogue, place_orders):
    place_orders([["olive oil"]] * 9 + [["wool socks"]] * 8 + [["door mat"]] * 7)
    mine()
    found = suggest(catalogue["pink regency teacup"], 6, sources=["pinned", "rule", "popular"])
    assert names(found)[:3] == ["olive oil", "wool socks", "door mat"]
    assert [each.source for each in found] == ["popular"] * 6


def test_alternatives_obey_filters_and_decisions_in_every_interface(catalogue, client):
    mine()
    green, pink, roses = (catalogue[name] for name in CATALOGUE[:3])
    assert similar(green)[0].reason == "Similar to green regency teacup"
    assert names(similar(green, exclude=pink)) == names(similar(green, where=~Q(pk=pink.pk))) == [roses.name]
    decisions.block(green, roses)
    assert names(similar(green)) == cards(render("{% similar it %}", green)) == [pink.name]
    [result] = client.get(f"{API}similar/", {"product": green.pk, "placement": "similar"}).json()["results"]
    assert (result["product"]["name"], read_token(result["token"]).source) == (pink.name, "similar")
    html = client.get(f"{API}fragment/", {"product": green.pk, "shelf": "similar"}).text
    assert (pink.name in html, roses.name in html, "Similar products" in html) == (True, False, True)


def test_on_a_page_the_best_alternatives_are_not_used_up_as_fillers(catalogue, place_orders, configure):
    green, pink, roses = CATALOGUE[:3]
    place_orders(([[green, pink]] + [[green], ["olive oil"], ["door mat"], ["wool socks"]] * 3) * 10)
    mine()
    configure(PAGES={"product": ["also_bought", "similar"]})
    page = {shelf.heading: names(shelf.suggestions) for shelf in shelves("product", catalogue[green])}
    assert (page["Customers also bought"], page["Similar products"]) == ([pink], [roses])


def test_alternatives_are_for_one_product(catalogue, client):
    with pytest.raises(BadProduct, match="one product"):
        similar(list(catalogue.values()))
    for products in ([], [1, 2]):
        assert list(client.get(f"{API}similar/", {"product": products}).json()) == ["product"]


def test_variety_brings_in_nothing_unrelated(place_orders):
    rings = [f"letter {letter} bling key ring" for letter in "ABCDE"]
    orders = [rings, ["bread"], ["milk"]] * 4 + [[rings[0], "scented candle"]] + [["bread"], ["milk"]] * 20
    products = place_orders(orders * 12)
    mine()
    found = suggest(products[rings[0]], 5)
    assert {(str(each.product), each.source) for each in found[:4]} == {(ring, "rule") for ring in rings[1:]}
    assert (str(found[4].product), found[4].source) == ("scented candle", "rule")


def public_lists(products):
    lists = {"bestsellers": suggest([], 20), "trending": trending()}
    for name, product in products.items():
        page = [each for shelf in shelves("product", product) for each in shelf.suggestions]
        lists |= {name: suggest(product, 20), f"page of {name}": page, f"like {name}": similar(product)}
    return {
        name: [(str(each.product), each.source, each.reason) for each in found]
        for name, found in lists.items()
    }


@pytest.mark.parametrize("others", [0, 30], ids=["first orders", "later orders"])
def test_no_public_list_rests_on_the_baskets_of_two_buyers(catalogue, place_orders, others):
    place_orders([["olive oil"], ["wool socks"], ["door mat"]] * others)
    mine()
    before = public_lists(catalogue)
    place_orders([["desk lamp", "bird feeder"]] * 4, customers=["ann", "bob"] * 2)
    mine(force=True)
    assert public_lists(catalogue) == before


@pytest.mark.parametrize("change", [{"stock": 0}, {"active": False}], ids=str)
def test_nothing_public_names_a_product_that_is_not_on_sale(catalogue, place_orders, client, change):
    secret = catalogue["pink regency teacup"]
    place_orders([[secret.name, "olive oil"]] * 9 + [["door mat"], ["wool socks"]] * 20)
    mine()
    decisions.pin(catalogue["door mat"], secret)

    def answers():
        for product in catalogue.values():
            for path in ("", "bundle/", "similar/", "batch/"):
                yield client.get(API + path, {"product": product.pk}).text
            for path in ("shelves/", "fragment/"):
                for page in ("product", "cart", "home"):
                    yield client.get(
                        API + path, {"product": product.pk, "page": page, "viewed": secret.pk}
                    ).text

    assert secret.name in next(answers())
    Product.objects.filter(pk=secret.pk).update(**change)
    assert not any(secret.name in answer for answer in answers())
    assert bundle(catalogue["olive oil"]) == ([], [])
