import random
from datetime import timedelta
from math import inf

import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db.models import Exists, OuterRef, Q
from django.template import Context, Template
from django.utils import timezone

from mining.errors import MiningError
from recommendations import store
from recommendations.models import MiningRun, Publication, Rule
from recommendations.models.fields import join_keys, split_keys
from recommendations.runs.health import health
from recommendations.runs.pipeline import mine
from recommendations.signals import run_published
from recommendations.suggestions import suggest
from shop.models import Order, OrderLine, Product
from tests.recommendations.runs.rules import command, live_rules, orphans, rules, states


@pytest.mark.slow
class TestGroceries:
    @pytest.fixture(autouse=True)
    def imported(self, db, data_dir):
        command("import_orders", data_dir / "groceries.csv")

    def test_fixed_thresholds_store_exactly_the_three_rules(self):
        command("mine_rules", "--min-support=0.007", "--min-confidence=0.5", "--min-lift=3")
        assert Rule.objects.count() == 3
        found = {pair: (r.count, r.support, r.confidence, r.lift) for pair, r in live_rules().items()}
        assert found == {
            (antecedent, "other vegetables"): pytest.approx(figures, rel=1e-14)
            for antecedent, *figures in [
                (("citrus fruit", "root vegetables"), 102, 102 / 9835, 102 / 174, 3.0296084222733612),
                (("root vegetables", "tropical fruit"), 121, 121 / 9835, 121 / 207, 3.020999134344196),
                (
                    ("root vegetables", "tropical fruit", "whole milk"),
                    69,
                    69 / 9835,
                    69 / 118,
                    3.0220570553185424,
                ),
            ]
        }

    def test_defaults_suggest_root_vegetables_for_herbs(self, client):
        run = mine()
        assert run.covered_sales > 0.9
        herbs = Product.objects.get(name="herbs")
        results = client.get("/api/recommendations/", {"product": herbs.pk}).json()["results"]
        (found,) = [each for each in results if each["product"]["name"] == "root vegetables"]
        assert found["source"] == "rule"
        assert live_rules()[("herbs",), "root vegetables"].confidence == 69 / 160
        tag = Template("{% load recommendations %}{% also_bought herbs %}")
        assert "root vegetables" in tag.render(Context({"herbs": herbs}))


def test_a_rule_stores_its_counts_and_metrics(tea_shop):
    rules = live_rules()
    rule = rules[("tea",), "honey"]
    assert (rule.count, rule.antecedent_count) == (20, 34)
    assert (rule.support, rule.confidence, rule.lift) == (20 / 75, 20 / 34, 75 / 34)
    assert rule.conviction == pytest.approx((1 - 20 / 75) / (1 - 20 / 34))
    assert rules[("honey",), "tea"].conviction == inf


@pytest.mark.parametrize("keys", [(), ("12", "31"), ("%7C", "a|b", "é 100%")])
def test_any_keys_survive_their_column(keys):
    assert split_keys(join_keys(keys)) == keys


@pytest.mark.parametrize("options", [{"min_count": 1}, {"min_support": 0.001}], ids=str)
def test_no_rule_rests_on_one_order(place_orders, options):
    place_orders([["tea", "mug"], ["tea", "mug"], ["pen", "ink"], ["soap"]])
    mine(overrides=options)
    assert set(live_rules()) == {(("tea",), "mug"), (("mug",), "tea")}


def test_what_was_left_out_is_recorded(place_orders, configure):
    configure(MAX_BASKET_SIZE=3, MIN_COUNT=2)
    place_orders([["pen", "ink"]] * 2, status="cancelled")
    products = place_orders(
        [["tea", "mug", "tea"], ["tea", "mug", "gone"], ["soap"], list("abcd"), list("abcd")]
    )
    products["gone"].delete()
    run = mine()
    assert run.left_out == {
        "excluded_lines": 4,
        "lines_without_product": 1,
        "lines_without_time": 0,
        "oversize_orders": 2,
    }
    assert (run.order_count, run.rule_count) == (3, 2)
    assert set(MiningRun.objects.get().timings) == set(MiningRun.Phase.values)


@pytest.mark.parametrize(
    ("exclude", "lines"),
    [
        ({"order__status": "cancelled", "product__name": "tea"}, 1),
        (Q(order__status="cancelled", product__name="tea"), 3),
        ({"order__status__in": []}, 4),
        (~Q(pk__in=[]), 0),
    ],
)
def test_a_line_that_meets_any_exclusion_is_left_out(place_orders, configure, exclude, lines):
    place_orders([["tea", "mug"]])
    place_orders([["tea", "mug"]], status="cancelled")
    configure(EXCLUDE_LINES=exclude)
    assert mine().line_count == lines


def test_the_history_window(place_orders, configure):
    place_orders([["pen", "ink"]] * 3, placed_at=timezone.now() - timedelta(days=40))
    place_orders([["tea", "mug"], ["tea", "mug"], ["soap"]])
    configure(HISTORY=timedelta(days=30))
    assert mine().order_count == 3


def test_a_slow_seller_can_have_its_own_support(tea_shop, configure):
    configure(MIN_COUNT=19, MIN_SUPPORT={tea_shop["lemon"].pk: 0.1})
    mine(confirmed=True)
    pairs = {frozenset([*antecedent, consequent]) for antecedent, consequent in live_rules()}
    assert pairs == {frozenset(pair.split()) for pair in ["tea honey", "bread butter", "tea lemon"]}


class TestUnchanged:
    def test_nothing_is_mined_or_written_again(self, tea_shop):
        rows = list(Rule.objects.values_list("pk", flat=True))
        Publication.objects.update(refreshed_at=timezone.now() - timedelta(days=1))
        assert [mine().state, mine().state] == ["unchanged"] * 2
        assert list(Rule.objects.values_list("pk", flat=True)) == rows
        assert MiningRun.objects.count() == 2
        assert health().fresh

    @pytest.mark.parametrize(
        "change",
        [
            lambda: Order.objects.filter(pk=Order.objects.first().pk).update(status="cancelled"),
            lambda: Order.objects.filter(pk=Order.objects.first().pk).update(placed_at="2020-01-01T00:00Z"),
            lambda: OrderLine.objects.first().delete(),
            lambda: OrderLine.objects.filter(product__name="soap").update(product=Product.objects.first()),
            lambda: OrderLine.objects.filter(product__name="soap").update(order=Order.objects.first()),
            lambda: Product.objects.update(category="All"),
            lambda: Product.objects.filter(name="soap").update(name="hand soap"),
            lambda: Product.objects.create(sku="new", name="green tea"),
        ],
    )
    def test_an_edit_after_the_fact_is_a_change(self, tea_shop, change):
        change()
        assert mine().state == "live"

    def test_so_is_a_setting(self, tea_shop, configure):
        configure(RANK_BY="confidence")
        assert mine().state == "live"


def test_old_runs_lose_their_rules_and_then_leave_the_history(tea_shop):
    MiningRun.objects.bulk_create(MiningRun(state="failed") for _ in range(250))
    runs = [mine(force=True) for _ in range(4)]
    assert Rule.stored.count() == 2 * runs[0].rule_count
    assert states() == ["failed"] * 198 + ["retired", "retired", "previous", "live"]


def test_tuning_is_reused_until_the_orders_have_grown(tea_shop, place_orders):
    tuned_at = MiningRun.objects.get().findings.tuned_at
    place_orders([["tea"]])
    assert mine().findings.tuned_at == tuned_at
    place_orders([["tea"]] * 30)
    assert mine().findings.tuned_at > tuned_at


def test_a_failed_run_leaves_the_live_rules_and_no_rows(tea_shop, monkeypatch):
    before, rows = suggest(tea_shop["tea"]), Rule.stored.count()
    write = store.RunWriter.write

    def write_then_fail(*arguments):
        write(*arguments)
        raise OSError("disk full")

    monkeypatch.setattr(store.RunWriter, "write", write_then_fail)
    with pytest.raises(CommandError, match="disk full"):
        command("mine_rules", "--force")
    assert (suggest(tea_shop["tea"]), Rule.stored.count()) == (before, rows)
    assert health().failed.error == "OSError: disk full"
    monkeypatch.undo()
    assert mine(force=True).state == "live"


def test_a_run_validates_the_settings_itself(db, configure):
    configure(TIME_FIELD="order__placed")
    with pytest.raises(ImproperlyConfigured, match="TIME_FIELD"):
        mine()
    assert "TIME_FIELD" in MiningRun.objects.get(state="failed").error


def test_the_signal_follows_the_commit_and_cannot_undo_it(transactional_db, place_orders):
    heard = []

    def listener(run, **kwargs):
        heard.append((run.pk, len(live_rules())))
        raise RuntimeError("the host's fault")

    place_orders([["tea", "mug"], ["tea", "mug"], ["soap"]])
    run_published.connect(listener)
    try:
        run = mine(overrides={"min_count": 2})
    finally:
        run_published.disconnect(listener)
    assert (heard, run.state) == ([(run.pk, 2)], "live")


def test_the_commands_report(tea_shop):
    assert "Nothing has changed in 75 orders" in command("mine_rules")
    output = command("mine_rules", "--force")
    assert output.count("Writing rules") == 1
    assert f"{len(live_rules())} rules from 75 orders" in output
    assert command("check_rules").startswith("Fresh")
    assert "bestsellers" in command("evaluate_rules").lower()
    with pytest.raises(CommandError, match="--min-support must be"):
        command("mine_rules", "--min-support=0")


def test_health_fails_before_the_first_run(db):
    with pytest.raises(CommandError, match="No rules have been published"):
        command("check_rules")


def test_a_subquery_among_the_exclusions_is_no_change(tea_shop, configure):
    cancelled = Order.objects.filter(pk=OuterRef("order"), status="cancelled")
    first, second = Exists(cancelled), Exists(cancelled)
    configure(EXCLUDE_LINES=Q(first))
    assert mine().state == "live"
    configure(EXCLUDE_LINES=Q(second))
    assert mine().state == "unchanged"


def unreadable_lines():
    raise OSError("The order service is away.")


def test_an_error_while_reading_is_recorded(transactional_db, tea_shop, settings):
    settings.RECOMMENDATIONS = {
        "LINE_SOURCE": f"{__name__}.unreadable_lines",
        "PRODUCT_MODEL": "shop.Product",
        "AVAILABLE_PRODUCTS": "shop.catalogue.available",
    }
    with pytest.raises(OSError, match="away"):
        mine()
    assert states() == ["live", "failed"]


def test_an_error_while_retiring_leaves_the_run_live(transactional_db, tea_shop, monkeypatch, caplog):
    mine(force=True)
    monkeypatch.setattr(store, "drop_unused", lambda fence: 1 / 0)
    assert mine(force=True).state == "live"
    assert ("could not be removed" in caplog.text, orphans() > 0) == (True, True)
    monkeypatch.undo()
    mine()
    assert orphans() == 0


@pytest.mark.slow
def test_a_large_run_is_the_same_on_several_threads(transactional_db, place_orders, configure):
    draw = random.Random(0)
    place_orders([[f"p{n}" for n in draw.sample(range(300), 30)] for _ in range(300)])
    configure(THREADS=1, MIN_COUNT=4, MAX_LENGTH=2)
    alone = rules(mine())
    configure(THREADS=3)
    assert rules(mine(force=True)) == alone
    assert len(alone) > 25_000


def test_fixed_thresholds_that_give_too_many_rules_fail_before_any_is_written(tea_shop, monkeypatch):
    monkeypatch.setattr(store.RunWriter, "write", lambda *arguments: 1 / 0)
    with pytest.raises(MiningError, match="max_rules"):
        mine(overrides={"min_count": 2, "max_rules": 6})


def test_a_run_learns_from_customers_and_keeps_nothing_of_them(place_orders, configure):
    configure(CUSTOMER_FIELD="order__customer__username")
    printers, others = ([f"{kind}-{n}@example.com" for n in range(12)] for kind in ("printing", "other"))
    for day, product, customers in [
        (1, "printer", printers),
        (2, "ink", printers),
        (1, "tea", others),
        (2, "mug", others),
    ]:
        products = place_orders([[product]] * 12, customers=customers, placed_at=f"2024-01-0{day}T00:00Z")
    run = mine()
    later = {(rule.antecedent, rule.consequent): rule.count for rule in rules(run) if rule.later}
    assert later[(str(products["printer"].pk),), str(products["ink"].pk)] == 12
    assert (run.customer_count, run.settings["CUSTOMER_FIELD"]) == (24, "order__customer__username")
    for model in apps.get_app_config("recommendations").get_models():
        for row in model._default_manager.values_list():
            assert "example.com" not in repr([bytes(v) if isinstance(v, memoryview) else v for v in row])
