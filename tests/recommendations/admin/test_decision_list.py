"""The one list of decisions, and the forms behind it."""

import html
import re
from datetime import UTC, datetime

import pytest
import time_machine

from recommendations import decisions
from recommendations.models import Boost, Decision
from shop.models import Country, Product
from tests.recommendations.admin.pages import ROOT, suggested, text

LONG_AGO, FAR_AHEAD = datetime(2001, 1, 1, tzinfo=UTC), datetime(2999, 1, 1, tzinfo=UTC)


def listed(merchant, **query):
    return sorted(str(row.decision) for row in merchant.get("decision/", **query).context["rows"])


def test_five_tabs_lead_to_every_page(merchant, configure):
    configure(APPROVE_FIRST=True)
    pages = {
        tab["label"]: [page["label"] for page in merchant.client.get(tab["url"]).context["subtabs"]]
        for tab in merchant.get("decision/").context["tabs"]
    }
    assert pages == {
        "Overview": ["Overview"],
        "Preview": ["Preview"],
        "Decisions": ["All decisions", "Margin"],
        "Rules": ["Rules between products", "Words and categories", "To approve", "Pictures"],
        "Results": ["Sales", "Experiments"],
    }


def test_each_link_above_the_list_makes_its_decision(merchant, tea_shop):
    Product.objects.filter(name="tea").update(category="Drinks")
    tea, soap = tea_shop["tea"].pk, tea_shop["soap"].pk
    answers = {
        "pin": {"given": tea, "suggested": soap, "position": 1},
        "pin_category": {"given": "Drinks", "suggested": soap, "position": 2},
        "boost": {"suggested": soap, "factor": 1.5},
        "boost_category": {"suggested": "Drinks", "factor": 0.25},
        "boost_new": {"factor": 3},
        "hide": {"suggested": soap},
        "hide_category": {"suggested": "Drinks"},
        "block": {"given": tea, "suggested": soap},
        "block_category": {"given": "Drinks", "suggested": "Drinks"},
    }
    for page, kind in re.findall(rf'href="{ROOT}(\w+/add/)\?kind=(\w+)"', merchant.get("decision/").text):
        assert {field.name for field in merchant.get(page, kind=kind).context["form"].what()} == {
            *answers[kind]
        }
        merchant.post(page, kind=kind, **answers[kind])
    assert listed(merchant) == [
        "Blocked between categories: Drinks → Drinks",
        "Blocked: tea → soap",
        "Boosted: New products, 3×",
        "Boosted: soap, 1.5×",
        "Category buried: Drinks, 0.25×",
        "Category never suggested: Drinks",
        "Never suggested: soap",
        "Pinned for a category: Drinks → soap",
        "Pinned: tea → soap",
    ]
    assert listed(merchant, show="boosts", q="soap") == ["Boosted: soap, 1.5×"]
    assert merchant.get("pin/add/", kind="hide").status_code == 404


def test_christmas_ends_by_itself_and_comes_back(merchant, tea_shop):
    season = {"starts_at_0": "2020-12-01", "ends_at_0": "2020-12-24", "yearly": "on"}
    boost = {"suggested": tea_shop["mug"].pk, "factor": 2}
    assert "a start and an end" in text(merchant.post("boost/add/", **boost, yearly="on"))
    assert "from 0.01 to 100" in text(merchant.post("boost/add/", **boost | {"factor": 0}))
    merchant.post("boost/add/", **boost, **season)
    for day, status in {24: "In force", 25: "Out of season"}.items():
        with time_machine.travel(datetime(2024, 12, day, 20, tzinfo=UTC)):
            assert f"mug, 2× {status} 1 December to 24 December, every year" in merchant.text("decision/")
    form = merchant.get(f"boost/{Boost.objects.get().pk}/change/").text
    assert re.findall(r'name="ends_at_\d"(?: value="(.*?)")?', form) == ["2020-12-24", ""]


def test_a_decision_for_one_channel_holds_only_there(merchant, tea_shop):
    Country.objects.bulk_create([Country(code="DE", name="Germany"), Country(code="FR", name="France")])
    tea, soap = tea_shop["tea"], tea_shop["soap"]
    pin = {"given": tea.pk, "suggested": soap.pk, "position": 1}
    assert "valid choice" in text(merchant.post("pin/add/", **pin, channel="mars"))
    assert "tea → soap (Germany) at position 1 Showing" in text(
        merchant.post("pin/add/", **pin, channel="DE")
    )
    for channel, pinned in {"DE": ["soap"], "FR": [], "": []}.items():
        assert suggested(tea, sources=["pinned"], channel=channel) == pinned
        assert ("Our picks" in merchant.text("rule/preview/", products=tea.pk, channel=channel)) == bool(
            pinned
        )
    assert [len(listed(merchant, channel=channel)) for channel in ("DE", "FR")] == [1, 0]


def test_the_list_is_filtered_by_dates(merchant, tea_shop):
    decisions.hide(tea_shop["mug"], ends_at=LONG_AGO)
    decisions.hide(tea_shop["soap"], starts_at=FAR_AHEAD)
    decisions.hide(tea_shop["tea"], starts_at=LONG_AGO)
    for dates, name in {"ended": "mug", "coming": "soap", "current": "tea"}.items():
        assert listed(merchant, dates=dates) == [f"Never suggested: {name}"]
    decisions.hide(tea_shop["honey"], starts_at=FAR_AHEAD.replace(hour=18))
    page = merchant.text("decision/")
    assert "mug Ended Until 31 Dec 2000 " in page  # it ended as the new year began
    assert "honey Not started From 1 Jan 2999, 6 p.m." in page


def test_deleting_takes_the_permission_for_each_kind(staff, tea_shop):
    decisions.pin(tea_shop["tea"], tea_shop["soap"])
    decisions.hide(tea_shop["mug"])
    decisions.boost(tea_shop["lemon"], 2)
    pin, hidden, boost = Decision.objects.order_by("pk").values_list("pk", flat=True)
    pinner = staff("view_pin", "delete_pin", "view_hiddenproduct")
    deletion = {"action": "delete_selected", "post": "yes"}
    assert pinner.post("decision/", **deletion, _selected_action=[pin, hidden]).status_code == 403
    pinner.post("decision/", **deletion, _selected_action=[pin, boost])
    assert sorted(Decision.objects.values_list("kind", flat=True)) == ["boost", "hide"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Tomato purée", "puree"),
        ("Tomato puree", "PURÉE tomato"),
        ("TOMATO PURÉE (400 g)", "purée (400"),
        ("Tomato pure\u0301e", "puree"),
        ("Weißwurst", "weisswurst"),
        ("Żubrówka z Łodzi", "zubrowka lodzi"),
        ("Ёлка", "елка"),
        ("抹茶 c++", "抹茶 c++"),
    ],
)
def test_a_search_ignores_accents(merchant, tea_shop, name, words):
    Product.objects.filter(name="honey").update(name=name)
    decisions.hide(tea_shop["honey"])
    assert [each["id"] for each in merchant.get("rule/products/", term=words).json()["results"]] == [
        str(tea_shop["honey"].pk)
    ]
    assert listed(merchant, q=words) == [f"Never suggested: {name}"]
    assert f"with tea also had {name}" in html.unescape(merchant.text("rule/", q=words))
