from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from recommendations.models import MiningRun, Publication
from recommendations.runs import lease, queueing
from recommendations.runs.pipeline import mine
from recommendations.serving.preview import preview
from shop.models import Order, Product
from tests.recommendations.admin.pages import suggested, text


@pytest.fixture
def sent(monkeypatch):
    """In place of the broker: whether a transaction was open, for each run that was sent."""
    open_transactions = []
    monkeypatch.setattr(queueing, "_send", lambda run: open_transactions.append(connection.in_atomic_block))
    return open_transactions


@pytest.fixture
def held(tea_shop, place_orders):
    Order.objects.filter(lines__product=tea_shop["tea"]).update(status="cancelled")
    place_orders([["soap"]] * 20)
    run = mine()
    assert run.state == "held"
    return run


def test_the_overview_gives_coverage_and_hit_rate(merchant, tea_shop):
    rates = {"page": 0.3, "bestsellers_page": 0.12, "cart": 0.4, "bestsellers_cart": 0}
    MiningRun.objects.update(report={"hit_rate": rates, "tuned_at": "2026-03-04T12:00:00+00:00"})
    page = merchant.text("miningrun/")
    assert "Up to date" in page
    assert "Products with rules 86% 6 of the 7 on sale" in page
    assert "2.5× the hits of bestsellers Suggestions 30.0% Bestsellers 12.0%" in page
    assert "Measured on 4 Mar 2026" in page
    assert "Knowing the customer" not in page

    Product.objects.filter(name__in=["tea", "honey"]).update(active=False)
    Product.objects.bulk_create(Product(sku=name, name=name) for name in "abc")
    assert "Products with rules 50% 4 of the 8 on sale" in merchant.text("miningrun/")


def test_the_most_suggested_product_is_one_click_from_never(merchant, tea_shop, configure):
    configure(LIST_LENGTH=1)
    pages = [preview("product", product)[:2] for product in tea_shop.values()]
    shown = [entry for page in pages for shelf in page for entry in shelf.entries]
    counts = Counter(entry.product.name for entry in shown)
    listed = merchant.get("miningrun/suggested/").context["most_suggested"]
    assert {each["name"]: each["share"] for each in listed} == {n: f"{c / 7:.0%}" for n, c in counts.items()}
    assert counts[listed[0]["name"]] == max(counts.values())
    after = merchant.post("miningrun/suggested/", hide=listed[0]["hide"]).context["most_suggested"]
    assert listed[0]["name"] not in {each["name"] for each in after}


def test_a_large_shops_most_suggested_products_come_from_a_sample(merchant, place_orders):
    place_orders([f"p{number}"] for number in range(301))
    mine()
    assert "a sample of 300 product pages" in merchant.text("miningrun/suggested/")


def test_it_says_why_there_is_no_hit_rate_and_when_rules_were_trimmed(merchant, tea_shop):
    page = merchant.text("miningrun/")
    assert "The test needs more orders" in page
    assert "limit allows" not in page
    MiningRun.objects.update(settings={"TUNE": False}, report={"thresholds": {"raised": True}})
    page = merchant.text("miningrun/")
    assert "turn tuning off" in page
    assert "limit allows" in page


def test_overdue_and_failed_runs_are_warned_of(merchant, tea_shop):
    Publication.objects.update(refreshed_at=timezone.now() - timedelta(days=3, minutes=1))
    failed = MiningRun.objects.create(state="failed", error="The disk is full.")
    page = merchant.text("miningrun/")
    assert "last refreshed 3 days ago" in page
    assert f"{failed} was not published. The disk is full." in page
    assert "The disk is full." in merchant.text(f"miningrun/{failed.pk}/change/")


@pytest.mark.parametrize(
    ("orders", "status", "settings_", "missing"),
    [
        ([], "placed", {}, "There are no orders yet"),
        ([["a", "b"]] * 2, "cancelled", {}, "leave out every order line (4)"),
        ([["a"], ["b"], ["a"]], "placed", {}, "Every order so far (3) holds a single product"),
        ([["a", "b"], ["c", "d"]], "placed", {}, "too few orders (2 so far)"),
        ([["a", "b"], ["c", "d"]], "placed", {"MIN_COUNT": 9}, "settings fix (MIN_COUNT)"),
    ],
)
def test_too_few_orders_says_what_is_missing(
    merchant, place_orders, configure, orders, status, settings_, missing
):
    configure(**settings_)
    place_orders(orders, status=status)
    mine()
    assert missing in merchant.text("miningrun/")


def test_mine_now_commits_before_it_sends(transactional_db, merchant, sent, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    assert "Waiting for a worker" in text(merchant.post("miningrun/mine/"))
    assert sent == [False]
    assert MiningRun.objects.get().requested_by == "admin"


def test_mine_now_says_when_no_worker_comes(merchant, sent):
    assert "No worker" not in text(merchant.post("miningrun/mine/"))
    MiningRun.objects.update(created_at=timezone.now() - timedelta(minutes=2))
    assert "No worker has picked up" in merchant.text("miningrun/progress/")
    merchant.post(f"miningrun/{MiningRun.objects.get().pk}/cancel/")
    assert merchant.get("miningrun/progress/").status_code == 204


def test_progress_follows_a_run_and_notices_its_death(merchant):
    run = MiningRun.objects.create()
    assert lease.claim(run)
    MiningRun.objects.update(phase="write", progress=0.5)
    response = merchant.get("miningrun/progress/")
    assert "Writing rules" in response.text
    assert '<progress value="0.70">' in response.text
    lease.renew(run, -timedelta(minutes=1))
    assert "has stopped answering" in merchant.text("miningrun/progress/")


def test_roll_back_and_return(merchant, tea_shop, place_orders):
    first = MiningRun.objects.get()
    place_orders([["tea", "scone"]] * 9)
    second = mine()
    assert "tea → scone" in merchant.rules(change="new")
    assert f"Roll back to {first}" in merchant.text("miningrun/")
    page = text(merchant.post(f"miningrun/{first.pk}/rollback/"))
    assert f"Return to {second}" in page
    assert f"{second} was rolled back" in page
    assert "Up to date" not in page
    assert "scone" not in suggested(tea_shop["tea"], sources=["rule"])
    assert f"admin: {first} is live again" in merchant.text(f"miningrun/{first.pk}/change/")
    merchant.post(f"miningrun/{first.pk}/rollback/")  # a double click
    assert MiningRun.in_state("live") == first


def test_yesterdays_run_is_a_choice_too(merchant, tea_shop, place_orders):
    yesterday = MiningRun.objects.get()
    MiningRun.objects.update(finished_at=timezone.now() - timedelta(hours=30))
    for name in ("scone", "jam"):
        place_orders([["tea", name]] * 9)
        mine()
    assert merchant.text("miningrun/").count("Roll back to") == 2
    assert "tea → scone" in merchant.rules(run="previous")
    assert "tea → scone" not in merchant.rules(run=yesterday.pk)
    assert f"?run={yesterday.pk}" in merchant.get(f"miningrun/{yesterday.pk}/change/").text
    merchant.post(f"miningrun/{yesterday.pk}/rollback/")
    assert MiningRun.in_state("live") == yesterday


def test_a_held_run_is_inspected_and_confirmed(merchant, held):
    assert f"{held} is waiting for your decision" in merchant.text("miningrun/")
    assert "Up to date" not in merchant.text("miningrun/")
    losing = merchant.get(f"miningrun/{held.pk}/change/").context["losing"]
    assert [name for name, key in losing] == ["tea", "honey", "mug", "lemon"]
    dropped = set(merchant.rules()) - set(merchant.rules(run="held"))
    assert "tea → honey" in dropped
    assert "bread → butter" not in dropped
    for order in ("", "-lift"):
        assert set(merchant.rules(run="held", change="dropped", order=order)) == dropped
    merchant.post(f"miningrun/{held.pk}/confirm/")
    assert "tea → honey" not in merchant.rules()


def test_a_held_run_is_discarded(merchant, held):
    assert "is discarded" in text(merchant.post(f"miningrun/{held.pk}/discard/"))
    for page in (merchant.text("miningrun/"), merchant.text(f"miningrun/{held.pk}/change/")):
        assert f"What to repair: {held.findings.hold.repair}" in page
        assert "Failed" not in page
    assert "no longer held" in text(merchant.post(f"miningrun/{held.pk}/confirm/"))
    assert "tea → honey" in merchant.rules()


def test_a_run_that_is_gone(merchant):
    assert "no longer in the history" in merchant.text(f"miningrun/{2**70}/change/")
    assert "no longer in the history" in text(merchant.post("miningrun/9/confirm/"))
