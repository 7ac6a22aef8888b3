from recommendations import decisions
from recommendations.suggestions import suggest
from tests.hosts.contract import API, BASKETS, mine, names
from tests.hosts.uuid_shop.models import Category, Product


def test_a_category_stands_also_for_those_that_have_it_as_an_ancestor(db, store, client):
    products = store.place(BASKETS)
    food = Category.objects.create()
    spreads = Category.objects.create(parent=Category.objects.create(parent=food))
    Category.objects.filter(pk=food.pk).update(parent=spreads)  # a circle must not hang the shop
    Product.objects.filter(pk=products["honey"].pk).update(category=spreads)
    mine()
    assert [each.product for each in suggest(products["tea"], category=food)] == [products["honey"]]
    found = client.get(API, {"category": food.pk}).json()["results"]
    assert [each["product"]["id"] for each in found] == [str(products["honey"].pk)]
    decisions.hide_category("a key of another kind")
    assert names(products["tea"]) == ["honey", "mug", "lemon"]
    decisions.hide_category(food)
    assert names(products["tea"]) == ["mug", "lemon"]
