"""Searches against plain Python over the same rules."""

import random
from dataclasses import replace
from fractions import Fraction
from math import inf

import numpy as np
import pytest

from recommendations import decisions, store
from recommendations.store import ORDERS, RuleQuery
from shop.models import Product
from tests.recommendations.store.shops import all_rules, random_rules, store_run

pytestmark = pytest.mark.usefixtures("db", "small_pieces")


@pytest.fixture
def runs():
    """An older run, and one that shares some of its rows, lacks some rules and knows more products."""
    keys, table, summary = random_rules()
    older = table.take((np.arange(len(table)) % 7 > 0) | (table.leads % 2 == 0))
    older = older.take((older.leads < 38) & (older.consequent < 38))
    fewer = replace(summary, order_counts=summary.order_counts[:38], order_count=900)
    first = store_run(keys[:38], older, fewer)
    newer = table.take(((np.arange(len(table)) % 5 > 0) | (table.leads % 3 > 0)) & (table.leads != 22))
    return store.load(first.pk), store.load(store_run(keys, newer, summary, base=first).pk)


def pair(rule):
    return rule.antecedent, rule.consequent


def measure(rule, name):
    return inf if getattr(rule, name) is None else getattr(rule, name)


def expected(rules, query, others):
    def matches(rule):
        products = {*rule.antecedent, rule.consequent}
        floors = ("count", "support", "confidence", "lift", "conviction")
        return (
            (not query.product or query.product in products)
            and (query.any_of is None or products.intersection(query.any_of))
            and (query.leads is None or max(rule.antecedent, key=int) in query.leads)
            and (query.only is None or pair(rule) in query.only)
            and pair(rule) not in query.without
            and (query.not_in is None or (pair(rule), rule.later) not in others)
            and query.min_length <= len(products) <= (query.max_length or inf)
            and query.later in (None, rule.later)
            and all(measure(rule, name) >= getattr(query, f"min_{name}") for name in floors)
        )

    found = list(filter(matches, rules))
    if query.order:
        return sorted(
            found, key=lambda rule: measure(rule, query.order.lstrip("-")), reverse="-" in query.order
        )
    if query.product or query.any_of:
        return sorted(found, key=lambda rule: (rule.antecedent != (query.product,), -rule.score))
    return found


def test_any_mix_of_filters_finds_what_plain_python_does(runs):
    draw, sizes = random.Random(1), []
    listed = {run: list(store.search(run, RuleQuery())) for run in runs}
    for _ in range(250):
        run, other = draw.sample(runs, 2)
        rules, keys = listed[run], [*runs[1].keys, "unknown"]
        choices = {
            "product": draw.choice(keys),
            "any_of": draw.sample(keys, draw.choice([0, 1, 10])),
            "leads": draw.sample(keys, 15),
            "only": {*map(pair, draw.sample(listed[other], draw.choice([0, 100]))), (("unknown",), "1")},
            "without": set(map(pair, draw.sample(rules, 100))),
            "not_in": other,
            "min_length": draw.randint(2, 4),
            "max_length": draw.randint(2, 4),
            "later": draw.random() < 0.5,
            **{
                f"min_{name}": getattr(draw.choice(rules), name) or 2
                for name in ("count", "support", "confidence", "lift", "conviction")
            },
        }
        query = RuleQuery(
            order=draw.choice(["", "", "", *ORDERS]),
            **dict(draw.sample([*choices.items()], draw.randint(0, 3))),
        )
        wanted = expected(rules, query, {(pair(rule), rule.later) for rule in listed[other]})
        matches, start = store.search(run, query), draw.randint(0, 60)
        assert (len(matches), matches[start : start + 25]) == (len(wanted), wanted[start : start + 25]), query
        assert [rule for chunk in matches.chunks(300) for rule in chunk] == wanted, query
        sizes.append(len(wanted))
    assert sum(size > 5 for size in sizes) > 125


def test_figures_are_exact_and_later_rules_count_customers(runs):
    summary = runs[1].summary
    for rule in all_rules():
        counts, total = (summary.customer_counts, 500) if rule.later else (summary.order_counts, 1000)
        confidence = Fraction(rule.count, rule.antecedent_count)
        usual = Fraction(int(counts[runs[1].codes[rule.consequent]]), total)
        assert (rule.support, rule.confidence) == (rule.count / total, float(confidence))
        assert rule.lift == float(confidence / usual)
        assert rule.conviction == (None if confidence == 1 else float((1 - usual) / (1 - confidence)))


def test_two_runs_compare(runs):
    old, new = ({(pair(rule), rule.later) for rule in store.search(run, RuleQuery())} for run in runs)
    added, dropped = (store.search(one, RuleQuery(not_in=other)) for one, other in (runs[::-1], runs))
    assert (len(added), len(dropped)) == (len(new - old), len(old - new))
    assert list(map(list, store.differences(*runs[::-1]))) == [list(added), list(dropped)]
    assert list(map(list, store.differences(*runs))) == [list(dropped), list(added)]
    assert min(len(new - old), len(old - new)) > 10
    assert store.lost_leads(runs[1], runs[0]) == ["23"]


def test_the_api_filters_sorts_and_pages(runs, admin_client):
    def rules(**query):
        answer = admin_client.get("/api/rules/", {"page_size": 1000} | query).json()
        return [(rule["id"], rule["decision"]) for rule in answer["results"]]

    Product.objects.bulk_create(Product(pk=key, sku=key, name=key) for key in runs[1].keys)
    every = all_rules()
    blocked, approved = [rule for rule in every if len(rule.antecedent) > 1][:2]
    decisions.approve(*pair(approved))
    decisions.approve(*pair(blocked))
    decisions.block(*pair(blocked))
    assert rules(decision="block") == [(blocked.id, "block")]
    assert rules(decision="approve") == [(approved.id, "approve")]
    assert rules(decision="none") == [(rule.id, None) for rule in every if rule not in (blocked, approved)]
    assert rules(later="true", min_confidence="0.8", ordering="-lift") == [
        (rule.id, None)
        for rule in expected(every, RuleQuery(later=True, min_confidence=0.8, order="-lift"), ())
    ]
    assert rules(length=4, page_size=5, page=2) == rules(length=4)[5:10] != []
    assert len(rules(run=runs[0].run_id)) == runs[0].rule_count
    assert rules(run=10**6) == []
    first = admin_client.get("/api/rules/").json()["results"][0]
    assert first == every[0]._asdict() | {"antecedent": [*every[0].antecedent], "decision": None}
