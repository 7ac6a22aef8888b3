import re
import tracemalloc
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.template import Context, Template
from django.test import Client
from django.utils import timezone

from recommendations.models import DailyTotal, Sale
from shop.models import Order
from tests.recommendations.admin.pages import text
from tests.recommendations.tracking.shoppers import post

FIELDS = ("placement", "source", "impressions", "clicks", "purchases", "revenue")


@pytest.fixture
def totals(db):
    for days_ago, *values in [
        (0, "product", "rule", 1000, 50, 10, "120.50"),
        (6, "product", "pinned", 1000, 30, 0, "0"),
        (6, "=cart", "rule", 500, 0, 0, "0"),
        (7, "product", "rule", 500, 20, 10, "1000"),
    ]:
        day = timezone.localdate() - timedelta(days_ago)
        DailyTotal.objects.create(day=day, **dict(zip(FIELDS, values, strict=True)))


def test_rates_by_placement_source_and_day(merchant, totals):
    placements, sources, days = (
        dict(table.rows) for table in merchant.get("dailytotal/", days=7).context["tables"]
    )
    assert placements["Product"] == ["2,000", "80", "4.0%", "10", "12.5%", "£120.50"]
    assert placements["=cart"] == ["500", "0", "0.0%", "0", "–", "£0.00"]
    assert sources["Rules"] == ["1,500", "50", "3.3%", "10", "20.0%", "£120.50"]
    assert [cells[0] for cells in days.values()] == ["1,000", "1,500"]
    assert "Attributed revenue £1,120.50" in merchant.text("dailytotal/", days="many")
    assert "£120.50 of this was recorded without its order" in merchant.text("dailytotal/", days=7)


def test_every_click_rate_agrees_with_the_counts_beside_it(merchant, totals):
    today = {"day": timezone.localdate(), "source": "rule"}
    DailyTotal.objects.create(placement="email", clicks=900, email_clicks=900, **today)
    DailyTotal.objects.create(placement="home", clicks=20, **today)  # shown just before midnight
    page = merchant.get("dailytotal/", days=7)
    assert "Click rate 4.0% Shown: 2,500. Clicked: 100." in text(page)
    assert "Clicked: 1,000, of which 900 in e-mail. Bought: 10." in text(page)
    assert dict(page.context["tables"][1].rows)["Rules"][:4] == ["1,500", "70", "4.7%", "900"]


def test_every_source_is_listed(merchant):
    for clicks, source in enumerate(["own_shelf", "similar", "inferred"]):
        DailyTotal.objects.create(day=timezone.localdate(), placement="product", source=source, clicks=clicks)
    sources = merchant.get("dailytotal/").context["tables"][1]
    assert [label for label, _ in sources.rows] == ["Likely partners", "Alternatives", "Own shelf"]


def test_choosing_a_channel(merchant, totals):
    assert "All channels" not in merchant.text("dailytotal/")
    row = {"day": timezone.localdate(), "placement": "product", "source": "rule", "channel": "<de>"}
    DailyTotal.objects.create(impressions=10, clicks=1, **row)
    Sale.objects.create(product="1", click="a", revenue=3, **row)
    assert "Attributed revenue £123.50" in merchant.text("dailytotal/", days=7)
    page = merchant.get("dailytotal/", days=7, channel="<de>")
    assert "Attributed revenue £3.00" in text(page)
    assert 'href="?days=90&amp;channel=%3Cde%3E"' in page.text
    assert "<de>" not in page.text
    assert merchant.export("dailytotal/", channel="<de>")[1][1:] == [
        "product",
        "rule",
        "10",
        "1",
        "1",
        "3.00",
    ]


def test_a_shelfs_channel_reaches_sales_under_its_name(merchant, tea_shop, configure, admin_user):
    configure(CHANNEL_FIELD="order__customer")  # any relation will do
    source = "{% load recommendations %}{% also_bought tea limit=2 channel=channel %}"
    html = Template(source).render(Context({"tea": tea_shop["tea"], "channel": admin_user}))
    post(Client(), impressions=re.findall('data-alsobought="(.*?)"', html))
    page = merchant.text("dailytotal/", channel=admin_user.pk)
    assert "All channels admin" in page
    assert "Shown: 2." in page


@pytest.mark.slow
def test_many_sales_are_summed_without_being_loaded(merchant, place_orders):
    tea = place_orders([["tea"]] * 3)["tea"]
    kept, refunded, _ = Order.objects.order_by("pk")
    Order.objects.filter(pk=refunded.pk).update(status="refunded")
    sale = {
        "day": timezone.localdate(),
        "placement": "cart",
        "source": "rule",
        "product": tea.pk,
        "revenue": 1,
    }
    orders = [kept.pk if number % 100 else refunded.pk for number in range(30_000)]
    Sale.objects.bulk_create(Sale(click=number, order=order, **sale) for number, order in enumerate(orders))
    merchant.get("dailytotal/")
    tracemalloc.start()
    page = merchant.text("dailytotal/")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "Attributed revenue £29,700.00" in page
    assert peak < 8_000_000


def test_the_export(merchant, totals):
    _, *lines = merchant.export("dailytotal/", days=7)
    assert [line[1:] for line in lines] == [
        ["'=cart", "rule", "500", "0", "0", "0.00"],
        ["product", "pinned", "1000", "30", "0", "0.00"],
        ["product", "rule", "1000", "50", "10", "120.50"],
    ]


def test_without_revenue_the_chart_shows_clicks(merchant, totals):
    DailyTotal.objects.update(revenue=0)
    assert "Clicks by day" in merchant.text("dailytotal/")


def test_it_says_when_counting_is_off(merchant, configure):
    configure(TRACK=False)
    assert "Counting is off" in merchant.text("dailytotal/")
    configure(TRACK=True)
    assert "Counting is off" not in merchant.text("dailytotal/")


def test_the_products_and_rules_that_earn_most(merchant, place_orders, configure):
    configure(CURRENCY="EUR")
    products = place_orders([["tea", "honey", "mug"]] * 4)
    tea, honey, mug = (str(products[name].pk) for name in ("tea", "honey", "mug"))
    sold = [(honey, [tea], 4), (honey, [], 4), (mug, [tea, honey], 5), (mug, [tea], 90)]
    for order, (product, because, revenue) in zip(Order.objects.order_by("pk"), sold, strict=True):
        sale = {"product": product, "because": because, "revenue": revenue, "order": order.pk}
        Sale.objects.create(day=timezone.localdate(), click=order.pk, placement="cart", source="rule", **sale)
    Order.objects.filter(pk=order.pk).update(status="refunded")
    _, _, products, rules, _ = merchant.get("dailytotal/").context["tables"]
    assert products.rows == [("honey", ["2", "EUR\xa08.00"]), ("mug", ["1", "EUR\xa05.00"])]
    assert [label for label, _ in rules.rows] == ["tea + honey → mug", "tea → honey"]
    assert merchant.export("dailytotal/")[1][1:] == ["cart", "rule", "0", "0", "3", "13.00"]
    assert "without its order" not in merchant.text("dailytotal/")


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_what_the_last_release_counted_reads_the_same(merchant, place_orders):
    tea = place_orders([["tea"]])["tea"]
    release = "recommendations", "0008_shard_parts"
    then = MigrationLoader(connection).project_state(release).apps
    totals, sales = (then.get_model("recommendations", name).objects for name in ("DailyTotal", "Sale"))
    row = {"day": timezone.localdate(), "source": "rule"}
    try:
        call_command("migrate", *release, verbosity=0)
        totals.create(placement="product", impressions=776, clicks=24, **row)
        totals.create(placement="spring-sale", clicks=3, **row)
        for click in "ab":  # one order, recorded again after another click
            sales.create(click=click, order=Order.objects.get().pk, product=tea.pk, revenue=5, **row)
    finally:
        call_command("migrate", verbosity=0)
    page = merchant.text("dailytotal/")
    assert "Attributed revenue £5.00" in page
    assert "Click rate 3.1% Shown: 776. Clicked: 24." in page
    assert "Clicked: 27, of which 3 in e-mail." in page
