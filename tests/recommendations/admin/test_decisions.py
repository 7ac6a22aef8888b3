"""The forms and lists in which a merchant adds, changes and deletes decisions."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.contrib.admin.models import DELETION, LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommendations import decisions
from recommendations.admin import deleting
from recommendations.models import Decision, HiddenProduct, Pin, Review
from recommendations.suggestions import suggest
from tests.recommendations.admin.pages import hidden_fields, subject, suggested, text


def test_a_pin_is_added_changed_and_deleted(merchant, tea, tea_shop):
    fields = {"given": tea.pk, "suggested": tea_shop["soap"].pk}
    page = text(merchant.post("pin/add/", **fields, position=2))
    assert "“Pinned: tea → soap” was added" in page
    assert "tea → soap at position 2 Showing" in page
    assert suggested(tea)[1] == "soap"

    Pin.objects.update(decided_by="someone else")
    address = f"pin/{Pin.objects.get().pk}/"
    page = text(merchant.post(address + "change/", **fields, position=1, ends_at_0="2020-03-01"))
    assert "Ended" in page
    assert Pin.objects.values_list("ends_at", "decided_by").get() == (
        datetime(2020, 3, 1, 23, 59, 59, tzinfo=UTC),
        "admin",
    )

    assert "Pinned: tea → soap" in merchant.text(address + "delete/")
    merchant.post(address + "delete/", post="yes")
    assert LogEntry.objects.get(action_flag=DELETION).object_repr == "Pinned: tea → soap"
    assert not Pin.objects.exists()


def test_a_pin_for_a_whole_cart_keeps_its_products_when_changed(merchant, tea, tea_shop):
    cart = [tea.pk, tea_shop["mug"].pk]
    fields = {"given": cart, "suggested": tea_shop["soap"].pk, "position": 3}
    decisions.pin(cart, tea_shop["soap"])
    merchant.post(f"pin/{Pin.objects.get().pk}/change/", **fields)
    assert Pin.objects.values_list("antecedent", "position").get() == (tuple(sorted(map(str, cart))), 3)
    assert "no more than 1" in text(merchant.post("pin/add/", **fields))


def test_a_pin_says_why_it_is_not_showing(merchant, tea, tea_shop):
    for name in ("soap", "bread", "butter"):
        decisions.pin(tea, tea_shop[name])
    decisions.pin(tea, tea_shop["mug"], starts_at=datetime(2999, 1, 1, tzinfo=UTC))
    decisions.block(tea, tea_shop["bread"])
    decisions.hide(tea_shop["butter"])
    tea_shop["soap"].active = False
    tea_shop["soap"].save()
    page = merchant.text("pin/")
    states = {"soap": "Not available", "bread": "Blocked", "butter": "Never suggested", "mug": "Not started"}
    for name, state in states.items():
        assert f"tea → {name} at position 1 {state}" in page


def test_a_wrong_pin_is_explained(merchant, tea, tea_shop):
    decisions.pin(tea, tea_shop["mug"])
    for wrong, complaint in [
        ({"suggested": tea.pk}, "never suggested for itself"),
        ({"suggested": tea_shop["mug"].pk}, "made already"),
        ({"suggested": 10**9}, "not in the catalogue"),
        ({"suggested": "soap"}, "Choose a product from the list"),
        ({"given": ""}, "required"),
        ({"position": 0}, "greater than or equal to 1"),
        ({"starts_at_0": "2030-01-02", "ends_at_0": "2030-01-01"}, "end must come after"),
    ]:
        fields = {"given": tea.pk, "suggested": tea_shop["soap"].pk, "position": 1} | wrong
        assert complaint in text(merchant.post("pin/add/", **fields))
    assert Pin.objects.count() == 1


def test_never_suggest_until_deleted(merchant, tea, tea_shop):
    merchant.post("hiddenproduct/add/", suggested=tea_shop["honey"].pk)
    assert "honey" not in suggested(tea)
    chosen = {
        "action": "delete_selected",
        "_selected_action": HiddenProduct.objects.get(decided_by="admin").pk,
    }
    assert "Never suggested: honey" in text(merchant.post("decision/", **chosen, index=0))
    merchant.post("decision/", **chosen, post="yes")
    assert "honey" in suggested(tea)
    assert LogEntry.objects.get(action_flag=DELETION).object_repr == "Never suggested: honey"


def test_a_block_needs_no_rule(merchant, tea_shop):
    soap, bread = tea_shop["soap"], tea_shop["bread"]
    assert "bread" in suggested(soap)
    merchant.post("review/add/", kind="block", given=[soap.pk], suggested=bread.pk)
    assert "bread" not in suggested(soap)


def test_decisions_are_found_by_any_of_their_products(merchant, tea, tea_shop):
    decisions.block([tea, tea_shop["lemon"]], tea_shop["mug"])
    decisions.block(tea_shop["bread"], tea_shop["butter"])
    for words, count in {"tea": 1, "lemon": 1, "mug": 1, "soap": 0, "nothing": 0, "": 2}.items():
        assert merchant.get("decision/", q=words).context["cl"].result_count == count


def test_lists_of_decisions_take_the_same_queries_whatever_their_length(merchant, tea, tea_shop, configure):
    configure(LIST_LENGTH=1)  # or so many hidden products would send serving for further fillers
    counts = []
    for names in (["soap"], ["bread", "butter", "mug"]):
        for name in names:
            decisions.pin(tea, tea_shop[name])
            decisions.block(tea, tea_shop[name])
            decisions.hide(tea_shop[name])
        merchant.get("pin/")  # serving reads the new decisions
        with CaptureQueriesContext(connection) as queries:
            assert names[0] in merchant.text("decision/")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_approval_outlasts_a_block(merchant, tea, tea_shop, configure):
    configure(APPROVE_FIRST=True)
    rule = subject(tea, tea_shop["honey"])
    merchant.post("rule/", approve=rule)
    merchant.post("rule/", block=rule)
    assert suggested(tea) == []
    assert "Approved, but also blocked" in merchant.text("review/")
    stamp = Review.objects.get(kind="block").stamp
    for _ in range(2):  # a double click
        merchant.post("rule/", undo=stamp)
        assert suggested(tea) == ["honey"]


def test_code_and_the_admin_agree_on_approving_a_blocked_rule(merchant, tea, tea_shop):
    honey = tea_shop["honey"]
    decisions.block(tea, honey)
    assert not decisions.approve(tea, honey)
    form = {"kind": "approve", "given": tea.pk, "suggested": honey.pk}
    assert "That rule is blocked" in text(merchant.post("review/add/", **form))
    merchant.post(f"review/{Review.objects.get().pk}/change/", **form)
    assert Review.objects.get().kind == "block"
    decisions.unblock(tea, honey)
    assert decisions.approve(tea, honey)


def test_a_pair_with_no_rule_cannot_be_approved(merchant, tea, tea_shop):
    soap = tea_shop["soap"]
    page = text(merchant.post("review/add/", kind="approve", given=tea.pk, suggested=soap.pk))
    assert "nothing to approve" in page
    assert "was not approved" in text(merchant.post("rule/", approve=subject(tea, soap)))
    assert not Decision.objects.exists()
    assert not decisions.approve(tea, soap)


@pytest.mark.slow
def test_deleting_more_decisions_than_a_form_has_fields(merchant, tea):
    decisions.record(HiddenProduct(consequent=str(key)) for key in range(1000, 2200))
    everything = {"action": "delete_selected", "select_across": 1, "index": 0, "_selected_action": 1}
    question = merchant.post("decision/", **everything)
    assert "Decisions: 1200" in text(question)
    decisions.hide(tea)  # after the question was put
    assert "deleted 1200" in text(merchant.post("decision/", **hidden_fields(question)))
    assert HiddenProduct.objects.get().consequent == str(tea.pk)

    for wrong in ("", "[]", '["x"]', "7"):
        assert merchant.post("decision/", **hidden_fields(question) | {"confirmed": wrong}).status_code == 400
    decisions.record(HiddenProduct(consequent=str(key)) for key in range(1000, 1000 + deleting.MOST_DELETED))
    assert "Narrow the list" in text(merchant.post("decision/", **everything))


def test_a_pin_that_nobody_sees_is_not_showing(merchant, tea, tea_shop, configure):
    configure(LIST_LENGTH=2)
    decisions.pin(tea, tea_shop["soap"], position=8)
    decisions.pin(tea_shop["lemon"], tea_shop["soap"])
    decisions.pin(tea_shop["bread"], tea_shop["soap"], position=2)
    tea_shop["lemon"].active = False
    tea_shop["lemon"].save()
    page = merchant.text("pin/")
    assert "tea → soap at position 8 Pinned past the end of the list" in page
    assert "bread → soap at position 2 Showing" in page
    assert "lemon → soap at position 1 Showing" in page  # a sold-out product still has a page
    assert suggested(tea_shop["lemon"])[0] == "soap"


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_pin_dates_are_the_shops_own(merchant, tea, tea_shop, settings, zone):
    settings.TIME_ZONE = zone
    now, hour = timezone.localtime(), timedelta(hours=1)
    windows = {"soap": (-hour, hour), "bread": (hour, 2 * hour), "butter": (-2 * hour, -hour)}
    for name, window in windows.items():
        dates = {
            f"{field}_{part}": value
            for field, offset in zip(("starts_at", "ends_at"), window, strict=True)
            for part, value in enumerate(f"{now + offset:%Y-%m-%d %H:%M}".split())
        }
        merchant.post("pin/add/", given=tea.pk, suggested=tea_shop[name].pk, position=1, **dates)
    assert [each.product.name for each in suggest(tea, sources=["pinned"])] == ["soap"]
    page = merchant.text("pin/")
    assert all(
        f"tea → {name} at position 1 {state}" in page
        for name, state in zip(windows, ("Showing", "Not started", "Ended"), strict=True)
    )

    days = {"starts_at_0": "2031-07-01", "ends_at_0": "2031-07-01"}
    merchant.post("pin/add/", given=tea.pk, suggested=tea_shop["mug"].pk, position=1, **days)
    midnight = datetime(2031, 7, 1, tzinfo=ZoneInfo(zone))
    assert Pin.objects.values_list("starts_at", "ends_at").latest("pk") == (
        midnight,
        midnight + timedelta(days=1, seconds=-1),
    )
