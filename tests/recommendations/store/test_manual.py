"""The code in docs/store.md, as a reader would run it."""

import pytest
from django.db import connection

from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.hosts import manual
from tests.recommendations.runs.rules import live_rules


def test_the_orm_examples(tea_shop):
    names = {"tea": tea_shop["tea"], "Product": Product}
    for language, code in manual.blocks("docs/store.md"):
        if language == "python":
            exec(code, names)
    assert set(names["latest"]) == set(names["live"]) > set(names["either_side"]) > set(names["own"])
    assert min(rule.lift for rule in names["strong"]) > 2
    assert sorted(product.name for product in names["partners"]) == ["honey", "lemon", "mug"]
    assert sorted(rule.suggested_name for rule in names["named"]) == ["honey", "lemon", "mug"]


def test_the_sql_gives_the_live_rules_once_each(tea_shop, place_orders):
    place_orders([["tea", "honey"]])
    mine()
    ((_, query),) = manual.blocks("docs/store.md", "In SQL, for a BI tool")
    with connection.cursor() as cursor:
        cursor.execute(query)
        found = sorted(
            (given, suggested, *map(float, figures)) for given, suggested, *figures in cursor.fetchall()
        )
    assert found == [
        pytest.approx((given[0], suggested, rule.count, rule.support, rule.confidence, rule.lift))
        for (given, suggested), rule in sorted(live_rules().items())
        if len(given) == 1
    ]
