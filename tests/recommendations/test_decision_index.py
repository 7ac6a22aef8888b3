import random
from hashlib import sha256
from importlib import import_module
from itertools import combinations

from django.apps import apps
from django.db import connection

from recommendations import decisions
from recommendations.decisions.index import DecisionIndex
from recommendations.models import Decision

PRODUCTS = list("abcdef")
CATEGORIES = {"a": {"x"}, "b": {"x", "y"}, "c": {"y"}, "d": {"a"}, "e": {"z"}}  # one is named like a product


def applies(decision, cart, product):
    if decision.is_about_categories:
        given = set().union(*(CATEGORIES.get(key, ()) for key in cart))
        return set(decision.antecedent) <= given and decision.consequent in CATEGORIES.get(product, ())
    return (
        decision.kind in ("block", "hide")
        and {*decision.antecedent} <= {*cart}
        and decision.consequent == product
    )


def test_what_is_barred_agrees_with_brute_force():
    chance = random.Random(1)
    sizes = {"approve": 1, "pin": 1, "block": 2, "hide": 0, "block_category": 1, "hide_category": 0}
    for _ in range(60):
        made = []
        for kind in chance.choices(list(sizes), k=5):
            keys = list("xyza") if "category" in kind else PRODUCTS
            given = chance.sample(keys, sizes[kind] and chance.randint(1, sizes[kind]))
            made.append(Decision(kind=kind, antecedent=given, consequent=chance.choice(keys)).complete())
        index = DecisionIndex(made)
        for cart in (cart for size in range(4) for cart in combinations(PRODUCTS, size)):
            barred = index.barred(cart, PRODUCTS, lambda keys: CATEGORIES)
            assert barred.keys() == {
                key for key in PRODUCTS if any(applies(each, cart, key) for each in made)
            }
            assert all(applies(decision, cart, key) for key, decision in barred.items())


def test_the_widest_decision_is_named():
    narrow, wide = (
        Decision(kind="block", antecedent=given, consequent="c").complete() for given in (["a", "b"], ["b"])
    )
    hidden = Decision(kind="hide", consequent="c").complete()
    assert DecisionIndex([wide, narrow]).barred_products(["a", "b"])["c"] is wide
    assert DecisionIndex([wide, hidden]).barred_products(["a", "b"])["c"] is hidden


def test_a_block_stored_by_the_first_version_is_still_found(db):
    decisions.approve(1, 2)
    decisions.block(1, 2)
    migration = import_module("recommendations.migrations.0002_category_decisions")
    migration.keep_one_decision_a_rule(apps, connection.schema_editor())
    assert Decision.objects.values_list("kind", "subject").get() == (
        "block",
        sha256(b"review|1|2").hexdigest(),
    )
    migration.part_approvals_from_blocks(apps, connection.schema_editor())
    decisions.unblock(1, 2)
    assert not Decision.objects.exists()
