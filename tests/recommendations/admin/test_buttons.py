"""The buttons beside rules, which approve, block and undo."""

import pytest
from django.contrib.admin.models import DELETION, LogEntry

from recommendations import decisions
from recommendations.models import Decision, HiddenProduct, MiningRun, Review
from recommendations.runs.pipeline import mine
from tests.recommendations.admin.pages import subject, suggested, text
from tests.recommendations.store.shops import random_rules, store_run


def test_block_and_undo_in_bulk(merchant, tea, tea_shop):
    chosen = [subject(tea, tea_shop[name]) for name in ("honey", "mug")]
    assert "Blocked 2 rules." in text(merchant.post("rule/", action="block", selected=chosen))
    assert not {"honey", "mug"} & set(suggested(tea))
    assert sorted(merchant.rules(decision="block")) == ["tea → honey", "tea → mug"]

    assert set(Review.objects.values_list("decided_by", flat=True)) == {"admin"}

    assert "Undid 2 decisions." in text(
        merchant.post("rule/", action="undo", selected=chosen, **merchant.form("rule/"))
    )
    assert not Decision.objects.exists()
    undos = LogEntry.objects.filter(action_flag=DELETION, user__username="admin")
    assert sorted(entry.object_repr for entry in undos) == ["Blocked: tea → honey", "Blocked: tea → mug"]
    assert {"honey", "mug"} <= set(suggested(tea))


def test_approving_lifts_no_block_but_a_block_outweighs_an_approval(merchant, tea, tea_shop):
    decisions.block(tea, tea_shop["mug"])
    chosen = [subject(tea, tea_shop[name]) for name in ("honey", "mug")]
    assert "1 blocked rule stays blocked" in text(merchant.post("rule/", action="approve", selected=chosen))
    assert (merchant.rules(decision="approve"), merchant.rules(decision="block")) == (
        ["tea → honey"],
        ["tea → mug"],
    )
    merchant.post("rule/", action="block", selected=chosen)
    assert merchant.rules(decision="approve") == []


def test_a_selection_outlives_the_rows_that_it_was_made_from(merchant, tea):
    (row,) = (row for row in merchant.get("rule/").context["rows"] if row.label == "tea → honey")
    shown = MiningRun.in_state("live")
    mine(force=True)
    mine(force=True)
    assert MiningRun.objects.get(pk=shown.pk).state == "retired"
    assert "Blocked: tea → honey" in text(merchant.post("rule/", action="block", selected=row.key))
    assert "honey" not in suggested(tea)


def test_deciding_on_every_match(merchant, tea_shop):
    seen = merchant.get("rule/").context["seen"]
    merchant.post("rule/", {"q": "butter"}, action="approve", all=seen)
    assert sorted(merchant.rules(decision="approve")) == ["bread → butter", "butter → bread"]


@pytest.mark.slow
def test_every_match_is_refused_if_they_are_too_many(merchant):
    store_run(*random_rules(keys=[str(key) for key in range(1, 501)], rules=11_000))
    seen = merchant.get("rule/").context["seen"]
    assert "Narrow the list to 10,000 rules" in text(merchant.post("rule/", action="block", all=seen))
    assert not Decision.objects.exists()


def test_every_match_is_refused_once_the_rules_are_others(merchant, tea_shop):
    seen = merchant.get("rule/").context["seen"]
    mine(force=True)
    assert "have changed since" in text(merchant.post("rule/", {"q": "butter"}, action="block", all=seen))
    assert not Decision.objects.exists()


def test_a_rows_button_ignores_what_is_ticked(merchant, tea, tea_shop):
    seen = merchant.get("rule/").context["seen"]
    merchant.post(
        "rule/", block=subject(tea, tea_shop["mug"]), selected=subject(tea, tea_shop["honey"]), all=seen
    )
    assert merchant.rules(decision="block") == ["tea → mug"]


def test_pressing_with_nothing_to_do_says_so(merchant, tea, tea_shop):
    assert "Tick some rules first" in text(merchant.post("rule/", action="block"))
    assert "no such decision to undo" in text(merchant.post("rule/", undo="7@0.0"))


@pytest.mark.parametrize(
    "data",
    [
        {"action": "delete_selected"},
        {"block": "7"},
        {"block": "|7|"},
        {"block": "|x|7|"},
        {"hide": "|1|2|"},
        {"undo": "x"},
        {"block_category": "|a|"},
    ],
)
def test_malformed_decisions_are_refused(merchant, tea_shop, data):
    assert merchant.post("rule/", **data).status_code == 400
    assert not Decision.objects.exists()


def test_the_list_says_when_a_wider_decision_overrules_a_rule(merchant, tea, tea_shop):
    decisions.hide(tea_shop["honey"])
    assert "Not shown. Never suggested: honey" in merchant.text("rule/", rule=subject(tea, tea_shop["honey"]))
    assert "Not shown. Never suggested: honey" not in merchant.text(
        "rule/", rule=subject(tea, tea_shop["mug"])
    )


def test_a_button_shows_in_the_decisions_history(merchant, tea, tea_shop):
    merchant.post("rule/", block=subject(tea, tea_shop["mug"]))
    merchant.post("rule/", hide=subject(tea_shop["soap"]))
    assert "admin Blocked" in merchant.text(f"review/{Review.objects.get().pk}/history/")
    assert "admin Never suggested" in merchant.text(
        f"hiddenproduct/{HiddenProduct.objects.get().pk}/history/"
    )


@pytest.mark.parametrize("earlier", [decisions.approve, decisions.block])
def test_undo_on_a_stale_page_lifts_no_block_made_since(merchant, tea, tea_shop, earlier):
    honey = tea_shop["honey"]
    earlier(tea, honey)
    stamp, form, seen = (
        Review.objects.get().stamp,
        merchant.form("rule/"),
        merchant.get("rule/").context["seen"],
    )
    decisions.block(tea, honey, by="a colleague")
    assert "so it stays" in text(merchant.post("rule/", action="undo", selected=subject(tea, honey), **form))
    merchant.post("rule/", action="undo", all=seen)
    merchant.post("rule/", undo=stamp)
    assert Review.objects.get(kind="block").decided_by == "a colleague"


def test_undo_needs_the_permission_for_that_kind(staff, tea, tea_shop):
    decisions.hide(tea_shop["mug"])
    decisions.pin(tea, tea_shop["soap"])
    reviewer = staff("change_rule")
    for decision in Decision.objects.all():
        assert reviewer.post("rule/", undo=decision.stamp).status_code == 403
    assert Decision.objects.count() == 2


def test_a_rows_button_keeps_the_other_ticks(merchant, tea, tea_shop):
    honey, mug = (subject(tea, tea_shop[name]) for name in ("honey", "mug"))
    page = merchant.post("rule/", block=mug, selected=[honey, mug]).text
    assert ('aria-label="tea → honey" checked' in page, page.count(" checked")) == (True, 1)
    assert " checked" not in merchant.get("rule/").text
