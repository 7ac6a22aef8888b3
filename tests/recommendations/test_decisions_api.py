from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from recommendations import decisions
from recommendations.models import Decision
from recommendations.suggestions import suggest
from shop.models import Product

ADDRESS = "/api/decisions/"
BASKETS = [*[["tea", "honey"]] * 3, *[["tea", "lemon"]] * 2, *[["soap"], ["bread"]] * 5] * 4


@pytest.fixture
def shop(place_orders, configure):
    """Tea sells with honey, then with lemons. Products are named by their SKUs, which are their names."""
    products = place_orders(BASKETS)
    Product.objects.update(category="food")
    Product.objects.filter(name="soap").update(category="home")
    configure(PRODUCT_ID_FIELD="sku")
    call_command("mine_rules", verbosity=0)
    return products


def decide(client, **body):
    return client.post(ADDRESS, body, content_type="application/json")


def change(client, decision, **body):
    return client.patch(f"{ADDRESS}{decision['id']}/", body, content_type="application/json")


def shown(product):
    return [each.product.name for each in suggest(product, sources=["rule", "pinned"])]


def staff_with(*codenames):
    user = User.objects.create_user("-".join(codenames), is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client = Client()
    client.force_login(user)
    return client


def test_a_pin_is_made_moved_and_deleted_with_effect_at_once(admin_client, shop):
    response = decide(admin_client, kind="pin", antecedent=["tea"], consequent="soap")
    pin = response.json()
    assert response.status_code == 201
    expected = {"antecedent": ["tea"], "consequent": "soap", "decided_by": "admin", "in_force": True}
    assert pin.items() >= expected.items()
    assert shown(shop["tea"]) == ["soap", "honey", "lemon"]

    assert change(admin_client, pin, **pin | {"position": 2}).json()["position"] == 2
    assert shown(shop["tea"]) == ["honey", "soap", "lemon"]
    assert admin_client.delete(f"{ADDRESS}{pin['id']}/").status_code == 204
    assert shown(shop["tea"]) == ["honey", "lemon"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"kind": "block", "antecedent": ["tea"], "consequent": "honey"}, ["lemon"]),
        ({"kind": "approve", "antecedent": ["tea"], "consequent": "honey"}, ["honey", "lemon"]),
        ({"kind": "hide", "consequent": "lemon"}, ["honey"]),
        ({"kind": "hide_category", "consequent": "food"}, []),
        ({"kind": "block_category", "antecedent": ["food"], "consequent": "food"}, []),
        ({"kind": "pin_category", "antecedent": ["food"], "consequent": "soap"}, ["soap", "honey", "lemon"]),
        ({"kind": "boost", "consequent": "lemon", "factor": 10}, ["lemon", "honey"]),
        ({"kind": "boost_category", "consequent": "home", "factor": 10}, ["honey", "lemon"]),
        ({"kind": "boost_new", "factor": 2}, ["honey", "lemon"]),
        ({"kind": "margin", "factor": 0.5}, ["honey", "lemon"]),
        (
            {"kind": "block_words", "antecedent": ["word:tea"], "consequent": "category:home"},
            ["honey", "lemon"],
        ),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_every_kind_can_be_made_and_reads_back_as_it_was_given(admin_client, shop, body, expected):
    assert decide(admin_client, **body).status_code == 201
    [listed] = admin_client.get(ADDRESS).json()["results"]
    assert listed.items() >= body.items()
    assert shown(shop["tea"]) == expected
    assert change(admin_client, listed, **listed).status_code == 200


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        ({"kind": "adore"}, "kind", "valid choice"),
        ({"kind": "hide"}, "consequent", "required"),
        ({"kind": "hide", "consequent": "coffee"}, "consequent", "No product"),
        ({"kind": "hide", "antecedent": ["tea"], "consequent": "soap"}, "antecedent", "does not take"),
        ({"kind": "hide", "consequent": "soap", "factor": 2}, "factor", "does not take"),
        ({"kind": "hide", "consequent": "soap", "channel": "moon"}, "channel", "no such channel"),
        ({"kind": "hide", "consequent": "soap", "ends": "2030-01-01"}, "ends", "no such field"),
        ({"kind": "hide", "consequent": "soap", "yearly": True}, "yearly", "a start and an end"),
        ({"kind": "hide_category", "consequent": "toys"}, "consequent", "no category"),
        ({"kind": "block", "consequent": "soap"}, "antecedent", "required"),
        ({"kind": "block", "antecedent": ["tea", []], "consequent": "soap"}, "antecedent", "valid string"),
        ({"kind": "pin", "antecedent": ["tea"], "consequent": "tea"}, "consequent", "itself"),
        ({"kind": "boost", "consequent": "tea"}, "factor", "required"),
        ({"kind": "boost", "consequent": "tea", "factor": 0}, "factor", "Give a factor"),
        ({"kind": "approve", "antecedent": ["tea"], "consequent": "soap"}, "non_field_errors", "No rule"),
        ({"kind": "block_words", "antecedent": ["tea"], "consequent": "word:x"}, "antecedent", "word:ssd"),
    ],
)
def test_a_bad_decision_is_refused_with_its_cause(admin_client, shop, body, field, cause):
    response = decide(admin_client, **body)
    assert response.status_code == 400
    assert cause in response.json()[field][0]
    assert not Decision.objects.exists()


def test_a_decision_is_made_once_and_keeps_its_kind(admin_client, shop):
    first = decide(admin_client, kind="hide", consequent="soap").json()
    assert "already" in decide(admin_client, kind="hide", consequent="soap").text
    assert "cannot be changed" in change(admin_client, first, kind="boost").text


def test_the_list_can_be_narrowed(admin_client, shop):
    def kinds(**query):
        return {each["kind"] for each in admin_client.get(ADDRESS, query).json()["results"]}

    decisions.block([shop["tea"], shop["lemon"]], shop["soap"])
    decisions.hide(shop["lemon"], starts_at=timezone.now() + timedelta(days=1))
    decisions.hide_category(shop["lemon"].pk)  # a category's key is not a product's
    assert kinds(product="lemon") == {"block", "hide"}
    assert kinds(kind=["hide", "hide_category"], in_force="true") == {"hide_category"}
    assert kinds(in_force="false") == {"hide"}
    assert admin_client.get(ADDRESS, {"prodcut": "lemon"}).status_code == 400


def test_each_kind_takes_its_own_permissions(client, admin_client, shop):
    hidden = decide(admin_client, kind="hide", consequent="soap").json()
    pin = {"kind": "pin", "antecedent": ["tea"], "consequent": "bread"}
    assert client.get(ADDRESS).status_code == decide(client, **pin).status_code == 403

    pinner, viewer = staff_with("add_pin", "view_pin"), staff_with("view_hiddenproduct")
    assert decide(pinner, **pin).status_code == 201
    assert decide(pinner, kind="hide", consequent="tea").status_code == 403
    assert [each["kind"] for each in pinner.get(ADDRESS).json()["results"]] == ["pin"]
    assert pinner.get(f"{ADDRESS}{hidden['id']}/").status_code == 404
    assert change(viewer, hidden, yearly=False).status_code == 403
    assert viewer.delete(f"{ADDRESS}{hidden['id']}/").status_code == 403
    assert Decision.objects.count() == 2


@pytest.mark.parametrize("address", [ADDRESS, "/api/rules/"])
def test_a_bad_product_with_a_percent_sign_is_quoted_as_it_is(admin_client, address):
    response = admin_client.get(address, {"product": "100%s"})
    assert (response.status_code, "100%s" in response.json()["product"][0]) == (400, True)
