import re

import pytest

from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import text

BRANDS = [f"brand{letter}" for letter in "abcdefghijkl"]


@pytest.fixture
def shop(place_orders):
    """Disks sell with enclosures, but no two products do so often enough for a rule of their own."""
    pairs = [("ssd", "enclosure"), ("phone", "case"), ("kettle", "descaler"), ("lamp", "bulb")]
    products = place_orders(
        [f"{first} {first[0]}{brand}", f"{second} x{second[0]}{BRANDS[place - step]}"]
        for step in (0, 1, 2)
        for place, brand in enumerate(BRANDS)
        for first, second in pairs
    )
    products["new"] = Product.objects.create(sku="new", name="ssd unheard")
    mine()
    return products


def test_a_rule_between_words_is_read_blocked_and_unblocked(merchant, shop):
    listed = merchant.text("rule/categories/", q="SSD")
    assert re.search(
        "% of buyers of “ssd” ordered “enclosure” with it, .*?; 36 buyers “ssd”: 13 products", listed
    )
    assert "descaler" not in listed

    page = merchant.post("rule/categories/", {"q": "ssd"}, block_words="|word:ssd|word:enclosure|")
    assert "Blocked between words: “ssd” → “enclosure”" in text(page)
    assert "Blocked between words: “ssd” → “enclosure” In force" in merchant.text("decision/", q="enclos")
    [blocked] = [row["decision"] for row in page.context["rows"] if row["decision"]]
    merchant.post(f"categorydecision/{blocked.pk}/change/", ends_at_0="2020-01-01")
    assert "“ssd” → “enclosure” Ended" in merchant.text("decision/")
    assert "Blocked between" not in merchant.text("rule/categories/")


def test_only_words_and_categories_can_be_blocked_there(merchant):
    assert merchant.post("rule/categories/", block_words="|word:ssd|item:x|").status_code == 400


def test_preview_says_what_an_inferred_suggestion_rests_on_and_blocks_that(merchant, shop):
    def enclosures():
        shown = merchant.get("rule/preview/", products=shop["new"].pk, page="cart").context["shown"]
        return [line for _, lines in shown for line in lines if "enclosure" in line.name]

    first, *_ = enclosures()
    assert re.match(
        "Inferred for ssd unheard: .* of buyers of <b>“ssd”</b> ordered <b>“enclosure”", first.why
    )
    merchant.post("rule/preview/", block_words=first.block_words)
    assert enclosures() == []
