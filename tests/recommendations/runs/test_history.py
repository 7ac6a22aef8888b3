"""However a shop came by its orders, its rules are those that a new install would find."""

import random
from contextlib import suppress

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from recommendations import store
from recommendations.models import MiningRun, Publication, Rule, RunProduct, SummaryPart
from recommendations.runs import publishing
from recommendations.runs.health import health
from recommendations.runs.lease import LeaseLost
from recommendations.runs.pipeline import mine
from recommendations.suggestions import suggest
from shop.models import Order, OrderLine, Product
from tests.recommendations.runs.rules import command, live_rules, orphans, rules, states

TABLES = (Rule, RunProduct, SummaryPart)


def of_a_new_install():
    with transaction.atomic():
        for model in (*TABLES, MiningRun):
            model._default_manager.all().delete()
        found = rules(mine())
        transaction.set_rollback(True)
    return found


def suspended_at(phase, meanwhile):
    """Mine, but stop at the start of a phase until the lease has lapsed and `meanwhile` has happened."""
    waiting = [meanwhile]

    def watcher(run):
        if run.phase == phase and waiting:
            Publication.objects.update(lease_until=Now())
            waiting.pop()()

    with suppress(LeaseLost):
        mine(watcher=watcher, confirmed=True)


class Shop:
    """Its families of products come into fashion one after another, so the bestsellers keep changing."""

    def __init__(self, place_orders, seed):
        self.draw, self.place_orders, self.fashion = random.Random(seed), place_orders, 0

    def order(self, count=None):
        count, self.fashion = count or self.draw.choice([1, 3, 25]), self.fashion + 0.3
        families = [round(self.draw.gauss(self.fashion, 1.2)) for _ in range(count)]
        # The last product of a family sells only where both of the first two do, which makes longer rules.
        picks = [self.draw.choice(["a", "b", "ac", "bc", "ad", "bd", "abe", "abe"]) for _ in families]
        baskets = [
            [f"{letter}{family}" for letter in pick] for family, pick in zip(families, picks, strict=True)
        ]
        self.place_orders(baskets, customers=[f"c{self.draw.randrange(400)}" for _ in baskets])

    def some(self, model, count=2):
        return model.objects.filter(
            pk__in=self.draw.sample(sorted(model.objects.values_list("pk", flat=True)), count)
        )

    def edit(self):
        self.draw.choice(
            [
                lambda: self.some(Order).update(status="cancelled"),
                lambda: self.some(OrderLine).update(product=self.some(Product, 1).get()),
                lambda: self.some(Product, 1).delete(),
            ]
        )()

    def order_and_mine_twice(self):
        for _ in range(2):
            self.order()
            mine(confirmed=True)

    def suspend(self):
        self.order()
        suspended_at(self.draw.choice(MiningRun.Phase.values), self.order_and_mine_twice)

    def roll_back(self):
        if choices := publishing.rollback_choices():
            publishing.roll_back(run := self.draw.choice(choices))
            self.order()
            if health().rollback_stands:
                assert (mine().state, health().live) == ("skipped", run)
                publishing.end_rollback(run)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 6),
        pytest.param({}, 40, marks=pytest.mark.slow),
        pytest.param({"MIN_COUNT": 3, "MAX_LENGTH": 4}, 30, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_long_history_ends_as_a_new_install_begins(place_orders, configure, options, steps):
    configure(**options)
    shop, first_seen, longer = Shop(place_orders, seed=steps), {}, 0
    shop.order(500)
    for _ in range(steps):
        shop.draw.choice([shop.order, shop.order, shop.edit, shop.suspend, shop.roll_back])()
        mine(confirmed=True)
        for run in MiningRun.objects.filter(state__in=MiningRun.KEPT):
            assert rules(run) == first_seen.setdefault(run.pk, rules(run))
            assert store.is_intact(run)
        live = rules(health().live)
        assert live == of_a_new_install() != []
        assert (health().up_to_date, orphans()) == (True, 0)
        longer += any(len(rule.antecedent) > 1 for rule in live)
    assert longer > steps / 2


def test_a_run_that_resumes_its_clean_up_after_two_others_deletes_nothing(tea_shop, place_orders):
    def two_runs():
        for basket in (["tea", "mug"], ["bread"]):
            place_orders([basket])
            mine()

    suspended_at("retire", two_runs)
    assert (health().fresh, states()[-1], orphans()) == (True, "live", 0)
    assert rules(health().live) == of_a_new_install()


def test_a_run_shares_the_rows_of_rules_that_have_not_changed(tea_shop):
    before = live_rules()
    Product.objects.create(sku="new", name="new")
    assert "Wrote 0 rules" in command("mine_rules")
    assert {rule.id for rule in live_rules().values()} == {rule.id for rule in before.values()}


def first(model):
    return model._default_manager.filter(pk=model._default_manager.order_by("pk")[0].pk)


@pytest.mark.parametrize(
    "damage",
    [
        lambda: first(Rule).delete(),
        lambda: first(Rule).update(count=F("count") - 1),
        lambda: Rule.stored.all().delete(),
        lambda: first(RunProduct).delete(),
        lambda: first(RunProduct).update(order_count=1),
        lambda: SummaryPart.objects.all().delete(),
        lambda: SummaryPart.objects.update(data=b"PK\x03\x04 and no more"),
    ],
)
def test_damage_fails_health_is_served_around_and_the_next_run_repairs_it(tea_shop, admin_client, damage):
    whole = rules(health().live)
    damage()
    with pytest.raises(CommandError, match="damaged"):
        command("check_rules")
    assert "The next run repairs them" in admin_client.get("/admin/recommendations/miningrun/").text
    assert all(suggest(product) for product in tea_shop.values())
    assert (mine().state, health().fresh, rules(health().live)) == ("live", True, whole)
