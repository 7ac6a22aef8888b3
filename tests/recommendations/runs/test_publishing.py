"""Held runs, rollbacks, and what health says of them."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from recommendations.models import MiningRun, Publication
from recommendations.models.findings import Findings
from recommendations.runs import publishing
from recommendations.runs.health import health
from recommendations.runs.pipeline import mine
from recommendations.suggestions import suggest
from shop.models import Order, OrderLine
from tests.recommendations.runs.rules import command, let_pass, orphans, rules


def some_orders(share):
    """Evenly spread, so that every product keeps some of its sales."""
    keys = Order.objects.order_by("pk").values_list("pk", flat=True)
    return Order.objects.filter(pk__in=[key for place, key in enumerate(keys) if place % 20 < 20 * share])


class TestHolding:
    @pytest.fixture
    def held(self, tea_shop):
        Order.objects.all().delete()
        assert "restore them" in command("mine_rules")
        return MiningRun.objects.get(state="held")

    def test_shoppers_keep_the_rules_and_they_go_stale(self, held, tea_shop):
        assert suggest(tea_shop["tea"])
        Publication.objects.update(refreshed_at=timezone.now() - timedelta(days=1))
        assert mine().state == "unchanged"
        with pytest.raises(CommandError, match=r"overdue.*is held"):
            command("check_rules")

    def test_confirming_publishes_once(self, held, tea_shop):
        publishing.confirm(held)
        assert suggest(tea_shop["tea"], sources=["rule"]) == []
        with pytest.raises(publishing.NotPossible):
            publishing.confirm(held)
        assert MiningRun.in_state("live") == held

    def test_it_names_the_products_that_would_lose_their_rules(self, held, tea_shop):
        hold = held.findings.hold
        assert hold.losing[:2] == [str(tea_shop[name].pk) for name in ("bread", "tea")]
        assert hold.losing_count == len(hold.losing) == MiningRun.in_state("live").covered_products

    @pytest.mark.parametrize(
        ("share", "state"), [(0.2, "live"), (0.4, "held"), (0.6, "held"), (0.85, "held")]
    )
    def test_a_large_fall_in_orders_is_held(self, tea_shop, share, state):
        some_orders(share).update(status="cancelled")
        assert (mine().state, health().up_to_date) == (state, state == "live")

    @pytest.mark.parametrize(
        ("damage", "repair"),
        [
            (lambda configure: some_orders(0.6).update(status="cancelled"), "wrong status"),
            (lambda configure: some_orders(0.6).delete(), "deleted or archived"),
            (lambda configure: OrderLine.objects.update(product=None), "have no product"),
            (lambda configure: configure(MIN_COUNT=50), "settings have changed: MIN_COUNT."),
        ],
    )
    def test_it_says_what_to_repair(self, tea_shop, configure, damage, repair):
        damage(configure)
        text = mine().findings.hold.repair
        assert (repair in text, text.count(".")) == (True, 2)

    def test_a_discarded_run_is_no_failure_and_is_not_asked_about_again(self, tea_shop):
        some_orders(0.6).update(status="cancelled")
        publishing.discard(run := mine())
        refreshed_at = health().refreshed_at
        assert (mine().state, orphans()) == ("unchanged", 0)
        status = health()
        assert (status.discarded, status.failed, status.held, status.up_to_date) == (run, None, None, False)
        assert status.refreshed_at == refreshed_at
        (problem,) = status.problems
        assert "was discarded" in problem
        assert "wrong status" in problem

        Order.objects.update(status="placed")
        assert (mine().state, health().up_to_date, health().problems) == ("live", True, [])

    @pytest.mark.parametrize(("version", "state"), [("", "live"), (None, "held")])
    def test_a_new_version_may_choose_fewer_rules(self, tea_shop, configure, version, state):
        live = MiningRun.objects.get()
        live.note(version=live.findings.version if version is None else version)
        live.save()
        configure(MIN_CONFIDENCE=0.99, MAX_LENGTH=2)
        run = mine()
        assert (run.state, 0 < 2 * run.rule_count < live.rule_count) == (state, True)

    def test_as_many_rules_about_other_products_are_held_too(self, tea_shop, place_orders):
        Order.objects.update(status="cancelled")
        place_orders([list("abcde"), list("fghij")] * 50)
        assert "would lose them all" in mine().error


class TestRollback:
    @pytest.fixture
    def runs(self, tea_shop, place_orders):
        first = MiningRun.objects.get()
        let_pass(timedelta(hours=1))
        first.refresh_from_db()
        place_orders([["soap", "towel"]] * 5)
        return first, mine()

    @pytest.mark.parametrize("end", [publishing.end_rollback, lambda live: mine(force=True)])
    def test_it_stands_until_the_merchant_ends_it(self, runs, tea_shop, place_orders, end):
        first, second = runs
        publishing.roll_back(first)
        place_orders([["soap"]] * 20)
        assert "A rollback stands" in command("mine_rules")
        assert suggest(tea_shop["soap"], sources=["rule"]) == []
        status = health()
        assert (status.up_to_date, status.rolled_back_from, status.live) == (False, second, first)
        assert status.refreshed_at == first.finished_at
        assert f"{second} was rolled back" in command("check_rules", "--max-age=90")
        end(first)
        mine()
        assert (health().live.order_count, health().up_to_date) == (100, True)

    def test_once_ended_it_is_replaced_even_if_no_order_has_changed(self, runs):
        publishing.roll_back(runs[0])
        publishing.end_rollback(runs[0])
        assert (mine().state, health().up_to_date) == ("live", True)
        with pytest.raises(publishing.NotPossible, match="already ended"):
            publishing.end_rollback(runs[0])

    @pytest.mark.parametrize("force", [False, True])
    def test_a_run_that_was_under_way_does_not_undo_it(self, runs, place_orders, force):
        def roll_back_meanwhile(run):
            if (run.phase, run.progress) == ("write", 0):
                publishing.roll_back(runs[0])

        place_orders([["soap"]])
        assert mine(force=force, watcher=roll_back_meanwhile).state == "skipped"
        assert (health().live, orphans()) == (runs[0], 0)

    def test_it_can_be_undone(self, runs):
        first, second = runs
        checked = mine()
        publishing.roll_back(first)
        publishing.roll_back(second)
        assert (health().up_to_date, health().refreshed_at) == (True, checked.finished_at)
        assert mine().state == "unchanged"

    @pytest.mark.parametrize("rolled_back", [False, True])
    def test_mining_the_same_orders_again_keeps_the_run_worth_going_back_to(self, runs, rolled_back):
        if rolled_back:
            publishing.roll_back(runs[0])
        for _ in range(3):
            mine(force=True)
        assert publishing.rollback_choices() == [runs[0]]

    def test_it_reaches_yesterday_however_often_runs_happen(self, tea_shop, place_orders):
        found = {MiningRun.objects.get(): rules(MiningRun.objects.get())}
        for hours in range(5, 70, 5):
            let_pass(timedelta(hours=5))
            place_orders([["tea", "lemon"] if hours % 2 else ["bread"]])
            before, run = MiningRun.in_state("live"), mine()
            found[run], choices = rules(run), publishing.rollback_choices()
            assert (choices[0], len(choices) <= 3) == (before, True)
            age = health().now - choices[-1].finished_at
            assert timedelta(hours=min(hours, 24)) <= age < timedelta(hours=54)
            assert [rules(choice) for choice in choices] == [found[choice] for choice in choices]
        publishing.roll_back(choices[-1])
        assert rules(MiningRun.in_state("live")) == found[choices[-1]]


@pytest.mark.parametrize("error", [timedelta(days=3), timedelta(days=-3)])
def test_a_wrong_clock_makes_rules_neither_fresh_nor_overdue(tea_shop, monkeypatch, error):
    right = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: right() + error)
    assert health().fresh
    run = mine(force=True)
    for time in (run.created_at, run.started_at, run.finished_at, health().refreshed_at):
        assert abs(time - right()) < timedelta(minutes=5)
    Publication.objects.update(refreshed_at=right() - timedelta(days=1))
    assert health().overdue


def test_freshness_without_time_zones(tea_shop, settings):
    settings.USE_TZ, settings.TIME_ZONE = False, "Asia/Tokyo"
    mine(force=True)
    assert health().fresh
    assert abs(health().refreshed_at - timezone.now()) < timedelta(minutes=5)


def test_a_report_of_the_first_release_opens():
    rates = {"page": 0.3, "cart": 0.4, "bestsellers_page": 0.1, "bestsellers_cart": 0.2}
    findings = Findings.from_json(
        {
            "tuned_at": "2027-01-01T08:32:31+00:00",
            "tuning": {"page": {"power": 1.5}, "hit_rate": None},
            "hit_rate": rates,
            "thresholds": {"min_count": 3, "raised": True},
            "shards": [{"tries": 1, "part": "a file", "worker": "host:1", "seconds": 2.0}],
            "rules": 12,
        }
    )
    hits = findings.hit_rates
    assert (hits.page, hits.cart, hits.bestsellers, findings.trimmed) == (0.3, 0.4, 0.1, True)
    assert ("tuning: page: power", 1.5) in findings.technical
    assert Findings.from_json(findings.to_json()) == findings
