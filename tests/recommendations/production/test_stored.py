"""What each version stored is loaded at that version's migration, migrated, and must open whole."""

import json

import numpy as np
import pytest
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.urls import reverse

from recommendations import store
from recommendations.models import DailyTotal, Decision, MiningRun
from recommendations.models.fields import split_keys
from recommendations.runs import publishing
from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.production.make_stored import FOLDER, answers, rows, rules
from tests.recommendations.store.shops import all_rules

pytestmark = pytest.mark.slow

STORE = [f"recommendations.{name}" for name in ("rule", "ruledigests", "ruleblock", "blob")]
DERIVED = ("ranking", "subject")


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.json")))
def stored(request, transactional_db):
    stored = json.loads((FOLDER / f"{request.param}.json").read_text())
    Product.objects.bulk_create(Product(**product) for product in stored["products"])
    then = MigrationLoader(connection).project_state(("recommendations", request.param)).apps
    try:
        call_command("migrate", "recommendations", "zero", verbosity=0)
        call_command("migrate", "recommendations", request.param, verbosity=0)
        for row in stored["rows"]:
            model = then.get_model(row["model"])
            fields = {model._meta.get_field(name): value for name, value in row["fields"].items()}
            model._default_manager.create(
                pk=row["pk"], **{f.attname: f.to_python(value) for f, value in fields.items()}
            )
        with connection.cursor() as cursor:
            for sql in connection.ops.sequence_reset_sql(no_style(), [Product, *then.get_models()]):
                cursor.execute(sql)
    finally:
        call_command("migrate", verbosity=0)
    return stored


def figures(rules):
    names = ("run", "consequent", "count", "antecedent_count", "support", "confidence", "lift", "conviction")
    return {
        (*rule["antecedent"], rule.get("later", False), *map(rule.get, names)): (
            np.float32(rule["score"]),
            np.float32(rule["cart_score"]),
        )
        for rule in rules
    }


def rules_then(stored):
    """Version 0.1.0 kept every figure in the rule's row."""
    in_rows = (row["fields"] for row in stored["rows"] if row["model"] == "recommendations.rule")
    return stored.get("rules") or [rule | {"antecedent": split_keys(rule["antecedent"])} for rule in in_rows]


def without_order_of_fillers(listed):
    """Rules and pins keep their places. The rest of a list is ordered by the score of today's version."""
    fixed = [entry if entry.endswith(("(rule)", "(pinned)")) else None for entry in listed]
    return fixed, {entry.split()[0] for entry in listed}


def test_stored_data_opens_whole(stored, admin_client):
    now = {(row["model"], row["pk"]): row["fields"] for row in rows()}
    for row in stored["rows"]:
        if row["model"] not in STORE:
            kept = {name: value for name, value in row["fields"].items() if name not in DERIVED}
            assert now[row["model"], row["pk"]].items() >= kept.items()
    assert all(map(store.is_intact, MiningRun.objects.filter(state__in=MiningRun.KEPT)))
    assert figures(rules()) == figures(rules_then(stored))
    for cart, listed in answers(stored["answers"]).items():
        assert without_order_of_fillers(listed) == without_order_of_fillers(stored["answers"][cart])

    pages = [
        reverse(f"admin:recommendations_{name}_changelist")
        for name in ("miningrun", "rule", "review", "pin", "hiddenproduct", "dailytotal")
    ]
    pages += [
        reverse("admin:recommendations_miningrun_change", args=[run.pk]) for run in MiningRun.objects.all()
    ]
    for page in [*pages, "/api/runs/", "/api/rules/"]:
        assert admin_client.get(page, follow=True).status_code == 200, page

    decisions = list(Decision.objects.order_by("pk").values())
    for state, action in (("previous", publishing.roll_back), ("held", publishing.confirm)):
        action(run := MiningRun.in_state(state))
        assert len(all_rules()) == run.rule_count
        assert "honey (rule)" in answers(["tea"])["tea"]
    assert mine(confirmed=True).state == "live"
    assert list(Decision.objects.order_by("pk").values()) == decisions


def test_migrating_back_adds_up_the_totals_of_all_channels(transactional_db):
    DailyTotal.objects.bulk_create(
        DailyTotal(day="2025-01-01", placement=placement, source="rule", channel=channel, clicks=clicks)
        for placement, channel, clicks in [("cart", "de", 1), ("cart", "fr", 2), ("home", "de", 4)]
    )
    try:
        call_command("migrate", "recommendations", "0008", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)
    assert sorted(DailyTotal.objects.values_list("placement", "clicks")) == [("cart", 3), ("home", 4)]
