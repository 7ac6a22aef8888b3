import pytest

from recommendations import decisions
from recommendations.models import CategoryDecision
from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import suggested, text

AISLES = {
    "Drinks": ["tea"],
    "Pantry": ["honey", "lemon"],
    "Bakery": ["bread", "butter"],
    "Home": ["mug", "soap"],
}


@pytest.fixture
def shop(tea_shop):
    for category, names in AISLES.items():
        Product.objects.filter(name__in=names).update(category=category)
    mine(force=True)
    return tea_shop


def test_a_category_rule_is_read_blocked_and_unblocked(merchant, shop):
    sentence = "82% of buyers of Drinks ordered Pantry with it, 2.2× the usual rate; 28 buyers"
    assert sentence in merchant.text("rule/categories/", q="drink")
    assert "No rule matches" in merchant.text("rule/categories/", q="garden")
    page = text(merchant.post("rule/categories/", block_category="|Drinks|Pantry|"))
    assert f"{sentence} Drinks: 1 product, tea. Pantry: 2 products, such as honey. Blocked between" in page
    assert not {"honey", "lemon"} & set(suggested(shop["tea"]))
    assert "honey" in suggested(shop["mug"])
    for page in (merchant.text("rule/", q="lemon"), merchant.text("rule/preview/", products=shop["tea"].pk)):
        assert "Blocked between categories: Drinks → Pantry" in page
    merchant.post("rule/categories/", undo=CategoryDecision.objects.get().stamp)
    assert "honey" in suggested(shop["tea"])


def test_a_hidden_category_is_on_no_page_even_if_pinned(merchant, shop):
    decisions.pin(shop["bread"], shop["soap"])
    hide = {"kind": "hide_category", "suggested": "Home"}
    assert "Category never suggested: Home In force" in text(merchant.post("categorydecision/add/", **hide))
    assert not {"mug", "soap"} & {name for product in shop.values() for name in suggested(product)}
    assert "bread → soap at position 1 Never suggested" in merchant.text("decision/")
    assert "made already" in text(merchant.post("categorydecision/add/", **hide))
    assert "valid choice" in text(merchant.post("categorydecision/add/", **hide | {"suggested": "Garden"}))

    CategoryDecision.objects.all().delete()
    merchant.post("categorydecision/add/", kind="block_category", suggested="Home", given="Drinks")
    assert "mug" not in suggested(shop["tea"])
    assert "soap" in suggested(shop["bread"])
    found = {q: merchant.get("decision/", q=q).context["cl"].result_count for q in ("drink", "tea")}
    assert found == {"drink": 1, "tea": 0}


def test_from_code_and_within_one_category(shop):
    decisions.block_categories("Bakery", "Bakery")
    decisions.hide_category("Drinks")
    assert sorted(suggested(shop["bread"])) == ["honey", "lemon", "mug", "soap"]


def test_a_new_product_gets_what_goes_with_its_category(merchant, shop):
    coffee = Product.objects.create(sku="coffee", name="coffee", category="Drinks")
    page = merchant.text("rule/preview/", products=coffee.pk)
    assert "honey" in page


def test_one_form_pins_on_all_of_a_categorys_pages(merchant, shop):
    pin = {"kind": "pin_category", "given": "Bakery", "suggested": shop["soap"].pk, "position": 1}
    assert "Bakery → soap at position 1 Showing" in text(merchant.post("pin/add/", **pin))
    pinned = {name for name, product in shop.items() if suggested(product, sources=["pinned"])}
    assert pinned == {"bread", "butter"}
    assert "soap Pinned for Bakery" in merchant.text("rule/preview/", products=shop["butter"].pk)


def test_a_pin_made_under_another_category_field_is_still_listed(merchant, shop, configure):
    decisions.pin_category("Bakery", shop["soap"])
    configure(CATEGORY_FIELD="stock")  # its keys are numbers
    assert "Nothing in the category is on sale" in merchant.text("decision/")
