import re

from django.contrib import admin

from recommendations import decisions
from recommendations.host.settings import config
from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import subject, suggested


def entries(merchant, *products, **query):
    context = merchant.get("rule/preview/", products=[product.pk for product in products], **query).context
    return [
        {entry.name: entry for _, group in context[part] for entry in group} for part in ("shown", "left_out")
    ]


def in_the_shop(client, address):
    """The suggested products, in the order of the shop's own page."""
    names = "|".join(Product.objects.values_list("name", flat=True))
    return re.findall(rf"data-alsobought=.*?>\s*({names})\s*<", client.get(address).text, re.DOTALL)


def found(merchant, words, **query):
    return [
        result["text"] for result in merchant.get("rule/products/", term=words, **query).json()["results"]
    ]


def test_it_shows_what_a_shopper_gets_and_why(merchant, client, tea_shop):
    tea = tea_shop["tea"]
    decisions.pin(tea, tea_shop["soap"], position=2)
    decisions.block(tea, tea_shop["mug"])
    Product.objects.filter(name="lemon").update(stock=0)
    shown, filtered = entries(merchant, tea)
    assert list(shown) == in_the_shop(client, tea.get_absolute_url())
    assert "59% of orders with tea also had honey" in shown["honey"].why
    assert (shown["soap"].why, shown["bread"].why) == ("Pinned for tea", "A bestseller")
    assert {name: entry.cause.label for name, entry in filtered.items()} == {
        "mug": "Blocked",
        "lemon": "Not available",
    }


def test_a_cart(merchant, tea_shop):
    cart = tea_shop["tea"], tea_shop["bread"]
    shown, _ = entries(merchant, *cart)
    assert list(shown) == suggested(*cart)[: config().list_length]
    assert "orders with bread also had butter" in shown["butter"].why


def test_any_page_can_be_chosen(merchant, tea_shop, configure):
    configure(PAGES={"thank_you": [{"shelf": "also_bought", "limit": 1}, "buy_again"]})
    tea = tea_shop["tea"]
    assert "Frequently bought together" in merchant.text("rule/preview/", products=tea.pk)
    cart = merchant.text("rule/preview/", products=tea.pk, page="cart")
    assert "Cart: tea For a guest Pin a product here Customers also bought honey" in cart
    assert "Home page For a guest Popular in the shop" in merchant.text("rule/preview/")
    assert list(entries(merchant, tea, page="thank_you")[0]) == ["honey"]
    assert "does not show them: Buy it again." in merchant.text(
        "rule/preview/", products=tea.pk, page="thank_you"
    )
    assert "Choose one product" in merchant.text("rule/preview/", page="product")
    assert "valid choice" in merchant.text("rule/preview/", page="nowhere")


def test_after_viewing(merchant, tea_shop):
    viewed = [tea_shop[name].pk for name in ("soap", "bread")]
    groups = dict(merchant.get("rule/preview/", viewed=viewed).context["shown"])
    assert [line.name for line in groups["Recently viewed"]] == ["bread", "soap"]
    page = merchant.text("rule/preview/", viewed=viewed)
    assert "butter From what this shopper viewed: 50% of orders with bread also had butter" in page


def test_an_alternative_says_what_it_replaces(merchant, tea_shop, configure):
    configure(PAGES={"product": ["similar"]})
    green, black = (
        Product.objects.create(sku=name, name=f"Loose {name} leaves") for name in ("green", "black")
    )
    mine()
    shown, _ = entries(merchant, green, limit=1)
    assert shown[black.name].why == "An alternative to Loose green leaves"


def test_boosts_are_named_and_what_they_push_out_is_explained(merchant, tea_shop):
    tea = tea_shop["tea"]
    decisions.boost(tea_shop["lemon"], 20)
    decisions.boost(tea_shop["soap"], 100)
    shown, left_out = entries(merchant, tea, page="cart", limit=2)
    assert list(shown) == ["lemon", "honey"]  # no boost puts soap among the rules
    assert [effect for _, effect in shown["lemon"].boosts] == ["Boosted: lemon, 20×"]
    assert left_out["mug"].cause.label == "Moved down by a boost"

    decisions.pin(tea, tea_shop["bread"])  # now the mug would have had no place anyway
    assert list(entries(merchant, tea, page="cart", limit=2)[1]) == ["honey"]
    decisions.block(tea, tea_shop["honey"])
    causes = {
        name: line.cause.label for name, line in entries(merchant, tea, page="cart", limit=2)[1].items()
    }
    assert causes == {"honey": "Blocked", "mug": "Moved down by a boost"}


def test_in_a_cart_it_names_the_block_responsible(merchant, tea_shop):
    tea, bread, honey = (tea_shop[name] for name in ("tea", "bread", "honey"))
    decisions.block(bread, honey, by="kim")
    left_out = entries(merchant, tea, bread)[1]["honey"]
    assert "orders with tea also had honey" in left_out.why
    assert "Blocked: bread → honey (kim," in merchant.text("rule/preview/", products=[tea.pk, bread.pk])
    merchant.post("rule/preview/", undo=left_out.decision.stamp)
    assert "honey" in suggested(tea, bread)


def test_its_buttons_block_unblock_and_hide(merchant, tea_shop, configure):
    configure(LIST_LENGTH=6)
    tea = tea_shop["tea"]
    merchant.post("rule/preview/", block=entries(merchant, tea)[0]["bread"].block)
    assert "bread" not in suggested(tea)
    merchant.post("rule/preview/", undo=entries(merchant, tea)[1]["bread"].decision.stamp)
    assert "bread" in suggested(tea)
    merchant.post("rule/preview/", hide=entries(merchant, tea)[0]["bread"].hide)
    assert "bread" not in suggested(tea_shop["butter"])


def test_approve_first(merchant, tea_shop, configure):
    configure(APPROVE_FIRST=True)
    tea = tea_shop["tea"]
    assert "Approve-first is on" in merchant.text("rule/preview/")
    shown, filtered = entries(merchant, tea)
    assert not shown
    assert filtered["mug"].approve == subject(tea, tea_shop["mug"])
    merchant.post("rule/preview/", approve=filtered["mug"].approve)
    assert suggested(tea) == ["mug"]


def test_bad_choices_are_explained(merchant, tea_shop):
    assert "Choose a product from the list" in merchant.text("rule/preview/", products="tea")
    assert "no more than 100" in merchant.text("rule/preview/", products=list(range(101)))
    assert "Choose a product from the list" in merchant.text("rule/pictures/", product=2**70)


def test_autocomplete_puts_the_closest_first_and_pages(merchant):
    Product.objects.bulk_create(Product(sku=f"K{n:02}", name=f"Steak knife {n:02}") for n in range(25))
    Product.objects.create(sku="T01", name="Tea")
    assert found(merchant, "tea")[:2] == ["Tea (T01)", "Steak knife 00 (K00)"]
    assert len(found(merchant, "tea", page=2)) == 6
    assert found(merchant, "T01", page="last") == ["Tea (T01)"]


def test_search_fields_come_from_the_setting_the_hosts_admin_or_the_model(merchant, configure, monkeypatch):
    Product.objects.create(sku="T1", name="Tea", category="Drinks")
    assert not found(merchant, "drinks")
    with monkeypatch.context() as patch:
        patch.setattr(admin.site, "is_registered", lambda model: False)
        assert found(merchant, "drinks") == ["Tea (T1)"]
    configure(SEARCH_FIELDS=["sku"])
    assert found(merchant, "T1")
    assert not found(merchant, "tea")


def drafts_for_staff(request):
    return Product.objects.all() if request.user.is_staff else Product.objects.exclude(name="honey")


def test_what_only_staff_may_see_is_not_taken_for_on_sale(merchant, tea_shop, configure):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.drafts_for_staff")
    shown = merchant.get("rule/preview/", products=tea_shop["tea"].pk).context["shown"]
    assert {"mug", "honey"} & {entry.name for _, entries in shown for entry in entries} == {"mug"}
    assert {"mug", "honey"} & set(merchant.text("miningrun/suggested/").split()) == {"mug"}
