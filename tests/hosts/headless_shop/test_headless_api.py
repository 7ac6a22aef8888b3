"""The API of a shop with opaque ids, its own tokens and its own permissions."""

from base64 import b64encode

import pytest
from django.template import Context, Template

from recommendations.host.checks import check_settings
from recommendations.models import DailyTotal, Decision
from tests.hosts.headless_shop.models import Order

API = "/api/recommendations/"
JSON = {"content_type": "application/json"}


def global_id(product, kind="Product"):
    return b64encode(f"{kind}:{product.pk}".encode()).decode()


def names(response):
    return [each["product"]["name"] for each in response.json()["results"]]


@pytest.fixture(params=["opaque id", "slug"])
def id_of(request, settings):
    if request.param == "slug":
        settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | {
            "PRODUCT_ID_CONVERTER": None,
            "PRODUCT_ID_FIELD": "slug",
        }
    assert check_settings() == []
    return global_id if request.param == "opaque id" else lambda product: product.slug


def test_public_endpoints_take_and_give_the_shops_ids(client, products, id_of):
    tea, honey, lemon = (id_of(products[slug]) for slug in ("tea", "honey", "lemon"))
    best = client.get(API, {"product": tea}).json()["results"][0]
    assert (best["product"], best["because"]) == ({"id": honey, "name": "Honey", "url": None}, [tea])
    assert names(client.get(API, {"product": tea, "exclude": honey}))[0] == "Lemon"
    batch = client.get(f"{API}batch/", {"product": [tea, lemon], "limit": 1}).json()["results"]
    assert [(each["product"], each["results"][0]["product"]["id"]) for each in batch] == [
        (tea, honey),
        (lemon, tea),
    ]
    assert client.get(f"{API}bundle/", {"product": tea}).json()["given"][0]["id"] == tea
    assert "Honey" in client.get(f"{API}fragment/", {"product": tea}).text


def test_a_suggestions_token_counts_a_click(client, products, id_of):
    best = client.get(API, {"product": id_of(products["tea"]), "placement": "product"}).json()["results"][0]
    assert client.post(f"{API}events/", {"clicks": [best["token"]]}, **JSON).status_code == 204
    assert DailyTotal.objects.get().clicks == 1


def test_an_id_of_another_kind_is_refused(client, products):
    for given in (products["tea"].pk, global_id(products["tea"], "Order"), "é", "/w==", "UHJvZHVjdDp4"):
        response = client.get(API, {"product": given})
        assert response.status_code == 400
        assert "not a valid product id" in response.json()["product"][0]


def test_the_card_of_a_product_with_no_address_has_no_link(products):
    template = Template("{% load recommendations %}{% also_bought tea %}{% bought_together tea %}")
    html = template.render(Context(products))
    assert "Honey" in html
    assert "href" not in html
    assert "MISSING" not in html


def test_a_channel_has_its_own_products_and_decisions(client, api, products):
    tea = global_id(products["tea"])
    assert names(client.get(API, {"product": tea, "channel": "germany"}))[0] == "Lemon"
    hide = {"kind": "hide", "consequent": global_id(products["lemon"]), "channel": "germany"}
    assert api("merchant").post("/api/decisions/", hide, **JSON).status_code == 201
    assert "Lemon" not in names(client.get(API, {"product": tea, "channel": "germany"}))
    assert "Lemon" in names(client.get(API, {"product": tea, "channel": "uk"}))


def test_a_customer_is_known_by_the_shops_token(client, api, products, users):
    Order.objects.filter(orderline__variant__slug="soap").update(user=users["customer"])
    asked = {"personal": "true", "source": "reorder"}
    assert names(api("customer").get(API, asked)) == ["Soap"]
    assert names(client.get(API, asked)) == []


def test_staff_endpoints_take_and_give_the_shops_ids(api, products, id_of):
    merchant, tea, honey = api("merchant"), id_of(products["tea"]), id_of(products["honey"])
    rules = merchant.get("/api/rules/", {"product": honey}).json()["results"]
    assert [(each["antecedent"], each["consequent"]) for each in rules] == [([honey], tea), ([tea], honey)]

    block = {"kind": "block", "antecedent": [tea], "consequent": honey}
    assert merchant.post("/api/decisions/", block, **JSON).json().items() >= block.items()
    assert Decision.objects.get().decided_by == "merchant@example.com"
    shelves = merchant.get("/api/preview/", {"product": tea}).json()["shelves"]
    assert (honey, "blocked") in [(each["product"], each["cause"]) for s in shelves for each in s["left_out"]]


def test_the_shop_says_who_is_staff(client, api, products):
    hide = {"kind": "hide", "consequent": global_id(products["soap"])}
    for address in ("/api/rules/", "/api/runs/", "/api/decisions/", "/api/preview/"):
        callers = client, api("customer"), api("analyst"), api("merchant")
        assert [each.get(address).status_code for each in callers] == [403, 403, 200, 200]
    assert api("analyst").post("/api/decisions/", hide, **JSON).status_code == 403
    assert api("analyst").post("/api/runs/").status_code == 403


def test_mine_now_queues_a_run(api, products):
    response = api("merchant").post("/api/runs/")
    assert (response.status_code, response.json()["state"]) == (202, "queued")
