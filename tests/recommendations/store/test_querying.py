"""Rules through the ORM, in SQL and through the staff API."""

from fractions import Fraction
from math import inf

import pytest
from django.core import serializers
from django.db.models import Max

from recommendations import decisions, store
from recommendations.models import MiningRun, Rule, RuleKey
from shop.models import Product
from tests.recommendations.store.shops import all_rules, random_rules, store_run

pytestmark = pytest.mark.usefixtures("db")
ODD_KEYS = ["a", "A", "a ", "a|b", "%7C", "b", 'é🍵"\\', "1", "11", "a,\nb"]


@pytest.fixture
def runs():
    """An older run, and a live one that shares some of its rows and lacks others."""
    keys, table, summary = random_rules()
    first = store_run(keys, table.take(table.leads % 5 > 0), summary)
    return first, store_run(keys, table.take((table.count > 3) | (table.leads % 2 > 0)), summary, base=first)


def ids(rules):
    return sorted(rule.id for rule in rules)


def test_objects_are_the_live_rules_and_no_others(runs):
    held = store_run(*random_rules(1), state="held")
    assert ids(Rule.objects.all()) == ids(runs[1].rules)
    assert [run.rules.count() for run in (*runs, held)] == [run.rule_count for run in (*runs, held)]
    assert {rule.run for rule in Rule.objects.all()} == {runs[1].pk}
    MiningRun.objects.filter(pk=held.pk).update(state="discarded")
    assert not held.rules.exists()


def test_a_queryset_follows_the_publication(runs):
    kept_for_long = Rule.objects.all()
    newest = store_run(*random_rules(1))
    assert ids(kept_for_long.all()) == ids(newest.rules)


def test_figures_are_exact_and_later_rules_count_customers(runs):
    stored = store.live()
    summary = stored.summary
    for rule in Rule.objects.all():
        counts, total = (summary.customer_counts, 500) if rule.later else (summary.order_counts, 1000)
        confidence = Fraction(rule.count, rule.antecedent_count)
        usual = Fraction(int(counts[stored.codes[rule.consequent]]), total)
        assert (rule.support, rule.confidence) == (rule.count / total, float(confidence))
        assert rule.lift == float(confidence / usual)
        assert rule.conviction == (inf if confidence == 1 else float((1 - usual) / (1 - confidence)))


@pytest.mark.parametrize("measure", ["count", "support", "confidence", "lift", "conviction"])
def test_every_measure_filters_sorts_and_aggregates(runs, measure):
    values = sorted((getattr(rule, measure) for rule in all_rules()), reverse=True)
    least = values[len(values) // 2]
    found = Rule.objects.filter(**{f"{measure}__gte": least}).order_by(f"-{measure}")
    assert [getattr(rule, measure) for rule in found] == [value for value in values if value >= least]
    assert Rule.objects.aggregate(most=Max(measure))["most"] == values[0]


def test_products_are_told_apart_whatever_their_keys():
    store_run(*random_rules(keys=ODD_KEYS, width=4))
    every = all_rules()
    for key in ODD_KEYS:
        named = ids(rule for rule in every if key in (*rule.antecedent, rule.consequent))
        assert ids(Rule.objects.involving(key)) == named != []
        assert ids(store.involving_any(Rule.objects.all(), [key, "unknown"])) == named
        assert ids(Rule.objects.for_product(key)) == ids(rule for rule in every if rule.antecedent == (key,))
    assert all(Rule.objects.filter(antecedent=rule.antecedent, pk=rule.id).exists() for rule in every[:50])


def test_for_product_takes_an_instance(tea_shop):
    partners = Rule.objects.for_product(tea_shop["tea"]).values_list("consequent", flat=True)
    assert sorted(partners) == sorted(str(tea_shop[name].pk) for name in ("honey", "mug", "lemon"))


def test_two_runs_compare(runs):
    for run, other in (runs, runs[::-1]):
        theirs = {rule[2:5] for rule in all_rules(other)}
        own = [rule for rule in all_rules(run) if rule[2:5] not in theirs]
        assert ids(store.not_in(run, other)) == ids(own) != []


def test_two_runs_that_share_rows_compare(db):
    keys, table, summary = random_rules()
    first = store_run(keys, table.take(table.leads != 20), summary)
    second = store_run(keys, table.take(slice(len(table) - 1)), summary, base=first)
    assert {rule.lead for rule in store.not_in(second, first)} == {keys[20]}
    assert store.not_in(second, first).count() == len(table.of_lead(20))
    assert [rule.consequent for rule in store.not_in(first, second)] == [keys[table.consequent[-1]]]


def test_a_dump_has_the_rows_of_every_kept_run(runs):
    dumped = serializers.serialize("json", Rule._default_manager.all())
    restored = [each.object for each in serializers.deserialize("json", dumped)]
    assert {(rule.pk, rule.antecedent) for rule in restored} == {
        (rule.id, rule.antecedent) for run in runs for rule in all_rules(run)
    }


def test_the_api_filters_sorts_and_pages(runs, admin_client):
    def rules(**query):
        answer = admin_client.get("/api/rules/", {"page_size": 1000} | query).json()
        return [(rule["id"], rule["decision"]) for rule in answer["results"]]

    Product.objects.bulk_create(Product(pk=key, sku=key, name=key) for key in store.live().keys)
    every = all_rules()
    blocked, approved = [rule for rule in every if len(rule.antecedent) > 1][:2]
    decisions.approve(*RuleKey.of(approved))
    decisions.approve(*RuleKey.of(blocked))
    decisions.block(*RuleKey.of(blocked))
    assert rules(decision="block") == [(blocked.id, "block")]
    assert rules(decision="approve") == [(approved.id, "approve")]
    assert rules(decision="none") == [(rule.id, None) for rule in every if rule not in (blocked, approved)]
    assert rules(later="true", min_confidence="0.8", ordering="-lift") == [
        (rule.id, None)
        for rule in sorted(every, key=lambda rule: (-rule.lift, rule.id))
        if rule.later and rule.confidence >= 0.8
    ]
    assert rules(length=4, page_size=5, page=2) == rules(length=4)[5:10] != []
    assert len(rules(run=runs[0].pk)) == runs[0].rule_count
    assert rules(run=10**6) == []
    certain = min(rule for rule in every if rule.conviction == inf)
    first = admin_client.get("/api/rules/", {"ordering": "-conviction"}).json()["results"][0]
    assert first == certain._asdict() | {
        "antecedent": [*certain.antecedent],
        "conviction": None,
        "decision": None,
    }


@pytest.mark.parametrize("address", ["/api/rules/?prodcut=1", "/api/runs/?stat=live"])
def test_the_api_refuses_a_mistyped_filter(runs, admin_client, address):
    response = admin_client.get(address)
    assert (response.status_code, "no such parameter" in response.text) == (400, True)
