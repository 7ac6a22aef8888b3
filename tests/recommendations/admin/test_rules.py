import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommendations import decisions, store
from recommendations.admin.rules import RuleAdmin
from recommendations.admin.wording import percent
from recommendations.models import MiningRun, RuleKey
from shop.models import Product
from tests.recommendations.admin.pages import subject, text
from tests.recommendations.store.shops import all_rules, random_rules, store_run, unfenced

NAMES = [f"{colour} {thing}" for colour in ("red", "blue", "green") for thing in ("cup", "jug", "pan", "tin")]


def label(rule, names):
    return f"{' + '.join(names[key] for key in rule.antecedent)} → {names[rule.consequent]}"


def identity(rule):
    return RuleKey.of(rule), rule.later


@pytest.fixture
def two_runs(db, monkeypatch):
    """Random rules of two to four products in a previous and a live run, some with decisions."""
    monkeypatch.setattr(RuleAdmin, "list_per_page", 1000)
    chance = random.Random(1)
    names = {str(Product.objects.create(sku=name.upper(), name=name).pk): name for name in NAMES}
    old, new = (all_rules(store_run(*random_rules(seed, list(names)))) for seed in (1, 2))
    subjects = sorted(set(map(RuleKey.of, old + new)))
    decided = {each: chance.choice(["approve", "block"]) for each in chance.sample(subjects, 60)}
    for (keys, key), kind in decided.items():
        getattr(decisions, kind)(keys, key)
    return names, old, new, decided


def test_a_rule_reads_as_a_sentence(merchant, tea_shop):
    page = merchant.text("rule/", rule=subject(tea_shop["tea"], tea_shop["honey"]))
    assert "59% of orders with tea also had honey, 2.2× the usual rate; 20 orders" in page
    assert "26.67% 58.8% 2.2× 1.8×" in page


@pytest.mark.slow
def test_filters_in_any_combination_agree_with_brute_force(merchant, two_runs, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    names, old, new, decided = two_runs
    key = next(iter(names))

    def has(words):
        return lambda r: any(words in names[each] for each in (*r.antecedent, r.consequent))

    filters = [
        ("q", "red", has("red")),
        ("q", "n", has("n")),
        ("q", "JUG blue", has("blue jug")),
        ("product", key, lambda r: key in (*r.antecedent, r.consequent)),
        ("length", 2, lambda r: len(r.antecedent) == 1),
        ("length", 4, lambda r: len(r.antecedent) >= 3),
        ("later", "true", lambda r: r.later),
        ("later", "false", lambda r: not r.later),
        ("min_count", 10, lambda r: r.count >= 10),
        ("min_support", "1.3", lambda r: r.support >= 0.013),
        ("min_confidence", 28, lambda r: r.confidence >= 0.28),
        ("min_lift", "4.1", lambda r: r.lift >= 4.1),
        ("min_conviction", 2, lambda r: r.conviction >= 2),
        ("decision", "block", lambda r: decided.get(RuleKey.of(r)) == "block"),
        ("decision", "approve", lambda r: decided.get(RuleKey.of(r)) == "approve"),
        ("decision", "none", lambda r: RuleKey.of(r) not in decided),
    ]
    before, after = set(map(identity, old)), set(map(identity, new))
    added = [rule for rule in new if identity(rule) not in before]
    dropped = [rule for rule in old if identity(rule) not in after]
    scopes = [
        ({}, new),
        ({"run": "previous"}, old),
        ({"change": "new"}, added),
        ({"change": "dropped"}, dropped),
    ]
    chance = random.Random(1)
    for picked in [
        [],
        [],
        [],
        *([each] for each in filters),
        *(chance.sample(filters, 2) for _ in range(25)),
    ]:
        chosen = {name: (value, holds) for name, value, holds in picked}
        if "q" in chosen:
            chosen.pop("product", None)
        query, among = chance.choice(scopes)
        expected = [rule for rule in among if all(holds(rule) for _, holds in chosen.values())]
        if order := chance.choice(["", "", "-lift", "support", "-conviction", "conviction", "-score"]):
            expected.sort(key=lambda rule: rule.id)
            expected.sort(key=lambda rule: getattr(rule, order.lstrip("-")), reverse=order[0] == "-")
        elif "product" in chosen:
            expected.sort(key=lambda rule: (rule.antecedent != (key,), -rule.score))
        query = query | {name: value for name, (value, _) in chosen.items()} | {"order": order}
        assert merchant.rules(**query) == [label(rule, names) for rule in expected], query


def test_pages_cover_every_rule_once(merchant, two_runs, monkeypatch):
    names, _, new, _ = two_runs
    changed = merchant.rules(change="new")
    monkeypatch.setattr(RuleAdmin, "list_per_page", 70)
    listed = [rule for page in range(1, -(-len(new) // 70) + 1) for rule in merchant.rules(p=page)]
    assert listed == [label(rule, names) for rule in new]
    assert merchant.rules(change="new", p=2) == changed[70:140]
    assert f"–{len(new)} of {len(new)} rules" in merchant.text("rule/", p=99)


def test_a_long_list_is_counted_only_from_the_page_where_that_matters(merchant):
    run = store_run(*random_rules(keys=list(map(str, range(1, 1001))), rules=10_400))
    assert run.rule_count > 10_100
    assert f"1–50 of {run.rule_count:,} rules" in merchant.text("rule/")
    assert "9,951–10,000 of more than 10,000 rules" in merchant.text("rule/", decision="none", p=200)
    assert f"10,001–10,050 of {run.rule_count:,} rules" in merchant.text("rule/", decision="none", p=201)
    for page in (200, 201):
        assert merchant.rules(decision="none", p=page) == merchant.rules(p=page)


def test_a_second_search_leaves_the_first_product(merchant, tea_shop):
    form = merchant.form("rule/", product=tea_shop["tea"].pk)
    assert merchant.rules(product=form["product"], min_count=20) == ["tea → honey", "honey → tea"]
    assert sorted(merchant.rules(product=form["product"], q="butter")) == ["bread → butter", "butter → bread"]
    assert "product" not in merchant.form("rule/", product=form["product"], q="butter")


def test_the_list_takes_the_same_queries_whatever_its_length(merchant, two_runs, monkeypatch):
    merchant.rules()
    counts = []
    for length in (100, 200):
        monkeypatch.setattr(RuleAdmin, "list_per_page", length)
        with CaptureQueriesContext(connection) as queries:
            assert len(merchant.rules()) == length
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 11


def test_a_run_shows_what_it_added_and_dropped(merchant, two_runs):
    _, old, new, _ = two_runs
    before, after = set(map(identity, old)), set(map(identity, new))
    page = merchant.text(f"miningrun/{new[0].run}/change/")
    assert f"Added: {len(after - before)} " in page
    assert f"Dropped: {len(before - after)} " in page


def test_an_older_run_is_compared_with_the_one_before_it(merchant, two_runs):
    names, old, new, _ = two_runs
    store_run(*random_rules(3, list(names)))
    before, after = set(map(identity, old)), set(map(identity, new))
    page = merchant.text(f"miningrun/{new[0].run}/change/")
    assert f"Compared with Run {old[0].run} " in page
    assert f"Dropped: {len(before - after)} " in page
    assert len(merchant.rules(run="previous", change="dropped")) == len(before - after)
    assert "Dropped" not in merchant.text(f"miningrun/{old[0].run}/change/")


def test_the_export_holds_what_the_list_does(merchant, two_runs):
    query = {"q": "red", "order": "-conviction"}
    header, *lines = merchant.export("rule/", **query)
    assert [f"{line[0]} → {line[1]}" for line in lines] == merchant.rules(**query)
    assert lines[0][header.index("Conviction")] == "inf"
    assert {line[header.index("Decision")] for line in lines} == {"", "Approved", "Blocked"}


def test_an_export_breaks_off_rather_than_come_out_short(merchant, two_runs):
    response = merchant.get("rule/", export=1)
    MiningRun.objects.update(state="retired")
    store.drop_unused(unfenced)
    with pytest.raises(store.RulesGone):
        list(response.streaming_content)


def test_a_search_that_finds_nothing(merchant, two_runs):
    assert "No rule matches." in merchant.text("rule/", q="teapot")


def test_a_search_ignores_accents(merchant, tea_shop):
    tea_shop["lemon"].name = "Lemon purée"
    tea_shop["lemon"].save()
    assert sorted(merchant.rules(q="puree")) == ["Lemon purée → tea", "tea → Lemon purée"]


@pytest.mark.slow
def test_a_search_that_finds_too_much(merchant, two_runs):
    Product.objects.bulk_create(Product(sku=n, name="red") for n in range(20_000))
    assert "More than 20,000 products match" in merchant.text("rule/", q="red")


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ({"min_lift": "high"}, "Enter a number"),
        ({"min_lift": "nan"}, "Enter a number"),
        ({"min_confidence": "101"}, "less than or equal to 100"),
        ({"min_count": 2**70}, "less than or equal"),
        ({"product": 2**70}, "not a valid product id"),
        ({"rule": "tea"}, "names no rule"),
        ({"order": "ranks"}, "valid choice"),
        ({"run": "held"}, "no longer kept"),
        ({"q": "a\0"}, "Null characters"),
    ],
)
def test_a_bad_filter_is_explained(merchant, tea_shop, query, complaint):
    assert complaint in text(merchant.get("rule/", **query))


def test_shares_never_round_to_none_or_all():
    shares = (0, 0.00004, 0.431, 0.9996, 1)
    assert [percent(share) for share in shares] == ["0%", "0.004%", "43%", "99.96%", "100%"]
