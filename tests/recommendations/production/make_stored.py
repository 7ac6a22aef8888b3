"""Write what this version stores for a small synthetic shop to stored/, for test_stored.py.

    python -m tests.recommendations.production.make_stored

The file is named after the newest migration. Once a version is released, its file never changes.
"""

import json
import math
import os
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import django
from django.apps import apps
from django.core import serializers
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

FOLDER = Path(__file__).parent / "stored"
BASKETS = {
    "tea honey": 12,
    "tea honey mug": 8,
    "tea mug": 6,
    "tea lemon": 8,
    "bread butter": 20,
    "bread jam": 9,
}
CARTS = ["tea", "honey", "bread", "soap", "tea honey", "tea bread", "printer"]


def rows():
    models = [model for model in apps.get_app_config("recommendations").get_models() if not model._meta.proxy]
    stored = [row for model in models for row in model._default_manager.order_by("pk")]
    return json.loads(serializers.serialize("json", stored))


def rules():
    from recommendations.models import MiningRun
    from tests.recommendations.store.shops import all_rules

    kept = MiningRun.objects.filter(state__in=MiningRun.WITH_RULES)
    found = [rule._asdict() for run in kept for rule in all_rules(run)]
    return [rule | {"conviction": None} if math.isinf(rule["conviction"]) else rule for rule in found]


def answers(carts=CARTS):
    from recommendations.suggestions import suggest
    from shop.models import Product

    return {
        cart: [
            f"{each.product.name} ({each.source})"
            for each in suggest([Product.objects.get(name=name) for name in cart.split()], limit=10)
        ]
        for cart in carts
    }


def make():
    from django.contrib.auth.models import User

    from recommendations import decisions
    from recommendations.models import Click, DailyTotal, Experiment, MiningRun, Sale, Visitor, VisitorOrder
    from recommendations.runs.pipeline import mine
    from shop.models import Order, OrderLine, Product

    def product(name):
        return Product.objects.get_or_create(sku=name, name=name, category=name[0])[0]

    def place(baskets, customers=()):
        for names, times in baskets.items():
            buyers = customers or [None] * times
            for order in Order.objects.bulk_create(Order(customer=buyer) for buyer in buyers):
                order.lines.bulk_create(
                    OrderLine(order=order, product=product(name)) for name in names.split()
                )

    customers = [User.objects.create(username=f"customer {number}") for number in range(40)]
    place(BASKETS)
    place({"printer": 0, "ink": 0}, customers[:15])
    place({"bread": 0, "jam": 0}, customers[15:])
    mine()
    mine(force=True)
    place({"soap towel": 5})
    mine(MiningRun.objects.create(requested_by="merchant"))  # shares rows with the one before
    mine()
    MiningRun.objects.create(state="failed", error="OSError: disk full")
    mine(overrides={"min_count": 20})
    decisions.block_categories("s", "m", by="merchant")
    decisions.hide_category("j")
    decisions.approve([product("tea"), product("honey")], product("mug"), by="merchant")
    decisions.block(product("tea"), product("lemon"), by="merchant")
    decisions.hide(product("jam"))
    decisions.pin(product("bread"), product("honey"), 2, starts_at=datetime(2020, 1, 1, tzinfo=UTC))
    decisions.pin(product("soap"), product("mug"), ends_at=datetime(2020, 1, 1, tzinfo=UTC))
    december = {"starts_at": datetime(2020, 12, 1, tzinfo=UTC), "ends_at": datetime(2020, 12, 25, tzinfo=UTC)}
    decisions.boost(product("mug"), 2, yearly=True, channel="DE", **december)
    decisions.boost_category("b", 0.5, by="merchant")
    decisions.pin_category("t", product("towel"), channel="DE")
    for source in ("rule", "pinned", "popular"):
        totals = {"impressions": 120, "clicks": 9, "purchases": 2, "revenue": "7.98"}
        DailyTotal.objects.create(day=date(2026, 1, 1), placement="product", source=source, **totals)
    day, noon = date(2026, 1, 1), datetime(2026, 1, 1, 12, tzinfo=UTC)
    suggested = {"product": "2", "placement": "product", "source": "rule", "because": ["1"]}
    moments = {"shown_at": noon.timestamp(), "clicked_at": noon.timestamp() + 5}
    Click.objects.create(id="a" * 32, browser="b" * 32, **suggested, **moments)
    Sale.objects.create(day=day, click="a" * 32, order="1", revenue="3.99", **suggested)
    period = {"started_at": noon, "ends_at": noon + timedelta(days=14)}
    experiment = Experiment.objects.create(name="January", **period)
    visitor = Visitor.objects.create(id=7, experiment=experiment, day=day, held_out=True)
    VisitorOrder.objects.create(visitor=visitor, day=day, order="1", amounts={"2": 3.99})
    return {
        "products": list(Product.objects.order_by("pk").values("id", "sku", "name", "category")),
        "answers": answers(),
        "rules": rules(),
        "rows": rows(),
    }


if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", ALSOBOUGHT_TEST_DATABASE="sqlite")
    django.setup()
    call_command("migrate", verbosity=0)
    ((_, migration),) = MigrationLoader(connection).graph.leaf_nodes("recommendations")
    stored = make()
    lines = ",\n".join(map(json.dumps, stored.pop("rows")))
    (FOLDER / f"{migration}.json").write_text(f'{json.dumps(stored)[:-1]},\n"rows": [\n{lines}\n]}}\n')
