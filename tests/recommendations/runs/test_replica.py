"""A host whose router reads from a replica that has not yet heard of the newest run."""

import random
from types import SimpleNamespace

import pytest
from django.db import connection, connections

from recommendations.models import Rule
from recommendations.runs.pipeline import mine
from tests.recommendations.runs.rules import command

SNAPSHOT = {
    "sqlite": ["BEGIN DEFERRED"],
    "postgresql": ["BEGIN ISOLATION LEVEL REPEATABLE READ"],
    "mysql": ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "BEGIN"],
}


@pytest.fixture
def lagging(transactional_db, tea_shop, place_orders, admin_client, settings):
    """Publish a run behind the back of a replica. Gives a function that says where the router may read."""
    place_orders([["soap", "towel"]] * 5, customers=list("abcde"))
    replica = connections["lagging"] = connection.copy("lagging")
    with replica.cursor() as cursor:
        for statement in [*SNAPSHOT[replica.vendor], "SELECT COUNT(*) FROM recommendations_rule"]:
            cursor.execute(statement)
    mine()
    assert Rule.objects.using("lagging").count() < Rule.objects.count()
    draw = random.Random(0)

    def read_from(*aliases):
        settings.DATABASE_ROUTERS = [
            SimpleNamespace(
                db_for_read=lambda model, **hints: draw.choice(aliases),
                db_for_write=lambda model, **hints: "default",
                allow_relation=lambda *objects, **hints: True,
            )
        ]

    yield read_from
    replica.close()
    del connections["lagging"]


def test_lookups_work_wherever_each_query_goes(lagging, tea_shop, client):
    lagging("default", "lagging")
    for product in [tea_shop["tea"], tea_shop["soap"]] * 50:
        response = client.get("/api/recommendations/", {"product": product.pk})
        assert response.status_code == 200
        assert product.name == "soap" or response.json()["results"][0]["source"] == "rule"


@pytest.mark.parametrize("aliases", [["lagging"], ["default", "lagging"]], ids=["replica", "either"])
def test_the_admin_and_health_know_the_newest_run(lagging, admin_client, aliases):
    live = Rule.objects.first().run
    lagging(*aliases)
    assert command("check_rules").startswith("Fresh")
    for page in ("miningrun/", f"miningrun/{live}/change/", "miningrun/suggested/", "rule/pictures/"):
        assert admin_client.get(f"/admin/recommendations/{page}").status_code == 200
    assert "orders with" in admin_client.get("/admin/recommendations/rule/", {"q": "towel"}).text
