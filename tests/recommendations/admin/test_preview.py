from django.contrib import admin

from recommendations import decisions
from shop.models import Product
from tests.recommendations.admin.pages import subject, suggested


def entries(desk, *products):
    context = desk.get("rule/preview/", products=[product.pk for product in products]).context
    return [{entry["name"]: entry for entry in context[part]} for part in ("shown", "filtered")]


def found(desk, words, **query):
    return [result["text"] for result in desk.get("rule/products/", term=words, **query).json()["results"]]


def test_it_shows_what_a_shopper_gets_and_why(desk, tea_shop):
    tea = tea_shop["tea"]
    decisions.pin(tea, tea_shop["soap"], position=2)
    decisions.block(tea, tea_shop["mug"])
    Product.objects.filter(name="lemon").update(stock=0)
    shown, filtered = entries(desk, tea)
    assert list(shown) == suggested(tea)
    assert "59% of orders with tea also had honey" in shown["honey"]["why"]
    assert (shown["soap"]["why"], shown["bread"]["why"]) == ("Pinned for tea", "A bestseller")
    assert {name: entry["filtered"] for name, entry in filtered.items()} == {
        "mug": "Blocked",
        "lemon": "Not available",
    }


def test_a_cart(desk, tea_shop):
    cart = tea_shop["tea"], tea_shop["bread"]
    shown, _ = entries(desk, *cart)
    assert list(shown) == suggested(*cart)
    assert "orders with bread also had butter" in shown["butter"]["why"]


def test_its_buttons_block_unblock_and_hide(desk, tea_shop):
    tea = tea_shop["tea"]
    desk.post("rule/preview/", block=entries(desk, tea)[0]["bread"]["block"])
    assert "bread" not in suggested(tea)
    desk.post("rule/preview/", undo=entries(desk, tea)[1]["bread"]["undo"])
    assert "bread" in suggested(tea)
    desk.post("rule/preview/", hide=entries(desk, tea)[0]["bread"]["hide"])
    assert "bread" not in suggested(tea_shop["butter"])


def test_approve_first(desk, tea_shop, configure):
    configure(APPROVE_FIRST=True)
    tea = tea_shop["tea"]
    assert "Approve-first is on" in desk.text("rule/preview/")
    shown, filtered = entries(desk, tea)
    assert not shown
    assert filtered["mug"]["approve"] == subject(tea, tea_shop["mug"])
    desk.post("rule/preview/", approve=filtered["mug"]["approve"])
    assert suggested(tea) == ["mug"]


def test_bad_choices_are_explained(desk, tea_shop):
    assert "Choose a product from the list" in desk.text("rule/preview/", products="tea")
    assert "no more than 100" in desk.text("rule/preview/", products=list(range(101)))
    assert "Choose a product from the list" in desk.text("rule/pictures/", product=2**70)


def test_autocomplete_puts_the_closest_first_and_pages(desk):
    Product.objects.bulk_create(Product(sku=f"K{n:02}", name=f"Steak knife {n:02}") for n in range(25))
    Product.objects.create(sku="T01", name="Tea")
    assert found(desk, "tea")[:2] == ["Tea (T01)", "Steak knife 00 (K00)"]
    assert len(found(desk, "tea", page=2)) == 6
    assert found(desk, "T01", page="last") == ["Tea (T01)"]


def test_search_fields_come_from_the_setting_the_hosts_admin_or_the_model(desk, configure, monkeypatch):
    Product.objects.create(sku="T1", name="Tea", category="Drinks")
    assert not found(desk, "drinks")
    with monkeypatch.context() as patch:
        patch.setattr(admin.site, "is_registered", lambda model: False)
        assert found(desk, "drinks") == ["Tea (T1)"]
    configure(SEARCH_FIELDS=["sku"])
    assert found(desk, "T1")
    assert not found(desk, "tea")
