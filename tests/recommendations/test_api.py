import random
import uuid
from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import Permission
from django.utils.translation import gettext_lazy
from rest_framework import serializers
from rest_framework.renderers import JSONRenderer

from recommendations import decisions
from recommendations.host.filters import RESERVED
from recommendations.models import Rule
from shop.models import Product

URL = "/api/recommendations/"


def test_an_answer_has_these_fields_and_no_others(tea_shop, client):
    tea, honey = tea_shop["tea"], tea_shop["honey"]
    (result,) = client.get(URL, {"product": tea.pk, "limit": 1}).json()["results"]
    assert result.pop("score") > 0
    assert result == {
        "product": {"id": honey.pk, "name": "honey", "url": f"/products/{honey.pk}/"},
        "source": "rule",
        "because": [tea.pk],
        "reason": "Often bought with tea",
        "confidence": 0.6,  # 20 of 34
        "lift": 2.0,  # 75 over 34
    }


def test_an_empty_shop_gives_an_empty_list(db, client):
    assert client.get(URL, {"product": 1}).json() == {"results": []}


def test_an_unknown_id_is_a_product_with_no_history(tea_shop, client):
    results = client.get(URL, {"product": 2**62}).json()["results"]
    assert {(each["source"], each["confidence"]) for each in results} == {("popular", None)}


@pytest.mark.parametrize("url", [URL, f"{URL}batch/"], ids=["list", "batch"])
@pytest.mark.parametrize(
    ("query", "parameter"),
    [
        *((f"product={bad}", "product") for bad in ["", "tea", "1.5", 2**70, "%00", "9" * 5000]),
        ("product=1&" * 101, "product"),
        *((f"product=1&limit={bad}", "limit") for bad in ["", "0", "-1", "51", "many", "²", "9" * 5000]),
        ("product=1&source=magic", "source"),
        ("product=1&limt=3", "limt"),
        ("product=1&exclude=tea", "exclude"),
        ("product=1&per_category=0", "per_category"),
        ("product=1&other_categories=maybe", "other_categories"),
        ("product=1&category=%00", "category"),
        ("product=1&placement=roof", "placement"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_parameter_is_named(db, client, url, query, parameter):
    response = client.get(f"{url}?{query}")
    assert (response.status_code, list(response.json())) == (400, [parameter])


def found(client, **query):
    return [each["product"]["name"] for each in client.get(URL, query).json()["results"]]


@pytest.mark.parametrize("url", [f"{URL}batch/", f"{URL}bundle/"])
def test_only_the_list_needs_no_product(db, client, url):
    assert list(client.get(url).json()) == ["product"]


def test_bestsellers_overall_and_by_category(tea_shop, client):
    Product.objects.filter(name__in=["mug", "soap"]).update(category="Home")
    assert found(client, limit=1) == ["tea"]
    assert found(client, category="Home") == ["mug", "soap"]
    assert found(client, category="Nowhere") == []


def test_a_list_can_be_narrowed(tea_shop, client):
    Product.objects.update(category="Food")
    Product.objects.filter(name__in=["mug", "soap"]).update(category="Home")
    tea = tea_shop["tea"].pk
    assert found(client, product=tea, limit=1, exclude=[tea_shop["honey"].pk, tea_shop["mug"].pk]) == [
        "lemon"
    ]
    assert found(client, product=tea, per_category=1) == ["honey", "mug"]
    assert found(client, product=tea, other_categories="true") == ["mug", "soap"]


class TestNamedFilters:
    @pytest.fixture(autouse=True)
    def _filters(self, configure):
        configure(
            FILTERS={"max_price": "price__lte", "sku": "sku__in", "active": "active", "stock": "stock__gte"}
        )

    def test_they_narrow_before_the_limit(self, tea_shop, client):
        Product.objects.filter(name="honey").update(price=9)
        tea = tea_shop["tea"].pk
        assert found(client, product=tea, limit=2, max_price="5.50", active="true") == ["mug", "lemon"]
        assert found(client, product=tea, max_price=5, sku=["honey", "soap", "lemon"]) == ["lemon", "soap"]

    @pytest.mark.parametrize(
        "query",
        ["max_price=cheap", "max_price=nan", "max_price=1e99", "active=2", f"stock={2**70}", "price=1"],
    )
    def test_a_bad_value_or_a_field_that_the_host_did_not_name_is_refused(self, db, client, query):
        response = client.get(f"{URL}?{query}")
        assert (response.status_code, list(response.json())) == (400, [query.partition("=")[0]])

    def test_the_schema_lists_them(self, client):
        operation = client.get("/api/schema/?format=json").json()["paths"][URL]["get"]
        named = {each["name"] for each in operation["parameters"]}
        assert named - RESERVED == {"max_price", "sku", "active", "stock"}


def test_the_bundle(tea_shop, client):
    answer = client.get(f"{URL}bundle/", {"product": tea_shop["butter"].pk, "placement": "bundle"}).json()
    assert [each["name"] for each in answer["given"]] == ["butter"]
    assert [(each["product"]["name"], "token" in each) for each in answer["results"]] == [("bread", True)]
    assert client.get(f"{URL}bundle/", {"product": tea_shop["soap"].pk}).json() == {
        "given": [],
        "results": [],
    }


def test_a_batch_answers_for_each_product(tea_shop, client):
    keys = [tea_shop["bread"].pk, tea_shop["tea"].pk]
    assert client.get(f"{URL}batch/", {"product": keys, "source": "rule"}).json()["results"] == [
        {"product": key} | client.get(URL, {"product": key, "source": "rule"}).json() for key in keys
    ]


def honey_for_members(request):
    products = Product.objects.all()
    return products if request.user.is_authenticated else products.exclude(name="honey")


def test_availability_may_depend_on_the_user(tea_shop, client, admin_client, configure):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.honey_for_members")
    query = {"product": tea_shop["tea"].pk}
    for_member, for_guest = admin_client.get(URL, query), client.get(URL, query)
    assert b"honey" in for_member.content
    assert b"honey" not in for_guest.content
    assert for_member["Cache-Control"] == for_guest["Cache-Control"] == "private, no-cache"


def test_a_warm_request_is_one_query_even_with_a_session(tea_shop, admin_client, django_assert_num_queries):
    admin_client.get(URL, {"product": tea_shop["tea"].pk})
    with django_assert_num_queries(1):
        admin_client.get(URL, {"product": tea_shop["tea"].pk})


class Card(serializers.ModelSerializer):
    class Meta:
        model = Product
        fields = ("sku", "price")


def test_the_host_chooses_the_product_fields(tea_shop, client, configure):
    configure(PRODUCT_SERIALIZER=f"{__name__}.Card")
    results = client.get(URL, {"product": tea_shop["tea"].pk}).json()["results"]
    assert results[0]["product"] == {"sku": "honey", "price": "1.00"}
    assert "Card" in client.get("/api/schema/?format=json").json()["components"]["schemas"]


class Unconverted(serializers.Serializer):
    def to_representation(self, product):
        when = datetime(2026, 1, 2, 3, 4, 5, 678_000, UTC)
        return {"price": product.price, "when": when, "lazy": gettext_lazy("é"), 1: {uuid.UUID(int=1)}}


def test_values_that_a_serializer_leaves_are_written_as_rest_framework_does(tea_shop, client, configure):
    configure(PRODUCT_SERIALIZER=f"{__name__}.Unconverted")
    assert JSONRenderer().render(Unconverted(Product.objects.first()).data) in client.get(URL).content


@pytest.mark.parametrize(
    ("url", "permission"), [("/api/rules/", "view_rule"), ("/api/runs/", "view_miningrun")]
)
@pytest.mark.parametrize(("staff", "permitted"), [(False, True), (True, False), (True, True)])
def test_lists_need_staff_with_the_permission(client, django_user_model, url, permission, staff, permitted):
    assert client.get(url).status_code == 403
    user = django_user_model.objects.create(username="clerk", is_staff=staff)
    user.user_permissions.set(Permission.objects.filter(codename=permission) if permitted else [])
    client.force_login(user)
    assert client.get(url).status_code == (200 if staff and permitted else 403)


def test_rules_are_filtered_sorted_and_paged(tea_shop, admin_client):
    def rules(**query):
        return admin_client.get("/api/rules/", query).json()

    tea, lemon = str(tea_shop["tea"].pk), str(tea_shop["lemon"].pk)
    decisions.block(tea, lemon)
    found = rules(product=lemon, ordering="-confidence")["results"]
    assert [(r["antecedent"], r["consequent"], r["decision"]) for r in found] == [
        ([lemon], tea, None),
        ([tea], lemon, "block"),
    ]
    assert found[0]["conviction"] is None
    assert rules(decision="block")["results"] == found[1:]
    assert rules(decision="none")["count"] == Rule.objects.count() - 1
    assert rules(min_count=20, length=2)["count"] == 4
    assert len(rules(page_size=3, page=2)["results"]) == 3
    assert list(rules(min_lift="high")) == ["min_lift"]


def test_runs_are_filtered(tea_shop, admin_client):
    assert admin_client.get("/api/runs/?state=live").json()["results"][0]["order_count"] == 75
    assert admin_client.get("/api/runs/?state=failed").json()["count"] == 0
    assert admin_client.get("/api/runs/?since=2999-01-01T00:00Z").json()["count"] == 0


def test_seeded_junk_gets_an_answer_or_a_clear_refusal(tea_shop, admin_client):
    draw = random.Random(7)
    names = [
        "product",
        "limit",
        "source",
        "exclude",
        "category",
        "per_category",
        "personal",
        "run",
        "length",
        "decision",
        "min_lift",
        "min_count",
        "ordering",
        "page",
        "page_size",
        "state",
        "since",
    ]
    values = ["", " ", "1", "-1", "nan", "inf", "1e999", "\0", "'", "%", "|", "٣", "9" * 30, "rule", "last"]
    values += ["0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "😀", str(2**63), str(tea_shop["tea"].pk)]
    for _ in range(400):
        url = draw.choice([URL, f"{URL}batch/", "/api/rules/", "/api/runs/"])
        query = [("product", 1)] + [
            (draw.choice(names), draw.choice(values)) for _ in range(draw.randint(1, 2))
        ]
        response = admin_client.get(url, query)
        assert response.status_code in (200, 400, 404), (url, query)
        if response.status_code == 400:
            assert set(response.json()) <= dict(query).keys()
