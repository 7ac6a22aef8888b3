"""Preview and "Mine now", over REST."""

import pytest
from django.core.management import call_command

from recommendations import decisions
from recommendations.models import Decision, MiningRun
from shop.models import Product

ADDRESS = "/api/preview/"
BASKETS = [*[["tea", "honey"]] * 3, *[["tea", "lemon"]] * 2, *[["soap"], ["bread"]] * 5] * 4


@pytest.fixture
def shop(place_orders, configure):
    """Products are named by their SKUs, which are their names."""
    products = place_orders(BASKETS)
    configure(PRODUCT_ID_FIELD="sku")
    call_command("mine_rules", verbosity=0)
    return products


def results(answer):
    return [each for shelf in answer["shelves"] for group in shelf["groups"] for each in group["results"]]


def only_staff_see_drafts(request):
    return Product.objects.all() if request.user.is_staff else Product.objects.filter(active=True)


@pytest.mark.parametrize(
    "query", [{"page": "home"}, {"page": "product", "product": "tea"}, {"page": "cart", "product": "tea"}]
)
def test_preview_shows_what_a_guest_gets(client, admin_client, shop, configure, query):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.only_staff_see_drafts")
    Product.objects.filter(name="honey").update(active=False)
    public = client.get("/api/recommendations/shelves/", query).json()["shelves"]
    expected = [each["product"]["id"] for shelf in public for each in shelf["results"]]
    assert "lemon" in expected
    assert [each["product"] for each in results(admin_client.get(ADDRESS, query).json())] == expected


def test_preview_gives_exact_figures_and_names_each_decision(admin_client, shop):
    decisions.block(shop["tea"], shop["honey"])
    decisions.boost(shop["lemon"], 2)
    decisions.pin(shop["tea"], shop["soap"])
    ids = dict(Decision.objects.values_list("kind", "pk"))
    answer = admin_client.get(ADDRESS, {"product": "tea"}).json()
    shown = {each["product"]: each for each in results(answer)}

    assert answer["page"] == "product"
    lemon = {"source": "rule", "because": ["tea"], "count": 8, "confidence": 0.4, "lift": 3}
    assert {name: shown["lemon"][name] for name in lemon} == lemon
    assert shown["lemon"]["boosts"] == [{"decision": ids["boost"], "factor": 2}]
    assert shown["soap"]["pin"] == ids["pin"]
    left_out = [each for shelf in answer["shelves"] for each in shelf["left_out"]]
    honey = {(each["cause"], each["decision"]) for each in left_out if each["name"] == "honey"}
    assert honey == {("blocked", ids["block"])}


@pytest.mark.parametrize(
    "query", [{"product": "coffee"}, {"page": "attic"}, {"channel": "moon"}, {"limit": 0}, {"customer": 1}]
)
def test_a_bad_preview_is_refused_by_name(admin_client, shop, query):
    response = admin_client.get(ADDRESS, query)
    assert (response.status_code, response.json().keys()) == (400, query.keys())


def test_mine_now_queues_one_run_in_the_users_name(admin_client, shop):
    first, second = admin_client.post("/api/runs/"), admin_client.post("/api/runs/")
    assert first.status_code == 202
    assert first.json().items() >= {"state": "queued", "requested_by": "admin"}.items()
    assert second.json()["id"] == first.json()["id"] == MiningRun.objects.get(state="queued").pk


def test_guests_may_neither_preview_nor_mine(client, shop):
    assert client.get(ADDRESS).status_code == client.post("/api/runs/").status_code == 403
    assert MiningRun.objects.count() == 1
