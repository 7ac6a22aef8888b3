"""Narrow a queryset of rules in the ways whose SQL differs by database."""

from collections.abc import Collection
from typing import Any

from django.db import connections
from django.db.models import Exists, Max, OuterRef, Q, TextField
from django.db.models.functions import MD5, Concat

from recommendations.models import MiningRun, Rule, RuleKey
from recommendations.models.fields import escape_key
from recommendations.models.rules import RuleQuerySet
from recommendations.store.expressions import KeyAt, KeyIn

IDENTITY = ("antecedent", "consequent", "later")  # what makes two runs' rules the same rule


def involving_any(rules: RuleQuerySet, keys: Collection[str]) -> RuleQuerySet:
    """The rules with one of these products on either side."""
    condition = Q(KeyIn("lead", list(keys))) | Q(KeyIn("consequent", list(keys)))
    longest = Rule.stored.using(rules.db).aggregate(longest=Max("length", default=2))["longest"]
    for place in range(1, longest if longest > 2 else 0):
        rules = rules.alias(**{f"key_{place}": KeyAt("antecedent", place)})
        condition |= Q(length__gt=max(place, 2)) & Q(KeyIn(f"key_{place}", list(map(escape_key, keys))))
    return rules.filter(condition)


def not_in(run: MiningRun, other: MiningRun) -> RuleQuerySet:
    """The rules of a run that another lacks. Each database gets the form that reads the other run once."""
    rules, others = _not_shared(run, other), _not_shared(other, run)
    vendor = connections[rules.db].vendor
    if vendor == "postgresql":
        lacking = rules.filter(~Exists(others.filter(**{name: OuterRef(name) for name in IDENTITY})))
        # Fetched first: the planner expects one such row, and would plan the rest of a query for that.
        return run.rules.filter(KeyIn("pk", list(map(str, lacking.values_list("pk", flat=True)))))
    identity: Any = Concat("later", "antecedent", "consequent", output_field=TextField())
    if vendor == "mysql":  # which does not index long text in a temporary table
        identity = MD5(identity)
    return rules.alias(identity=identity).exclude(identity__in=others.values_list(identity))


def _not_shared(run: MiningRun, other: MiningRun) -> RuleQuerySet:
    """A run's rules without the rows that the other run has too, which in a large shop are most of them."""
    products = run.products.using(run._state.db).filter(rule_count__gt=0)
    shared = other.products.filter(product=OuterRef("product"), first_run=OuterRef("first_run"))
    leads = list(products.filter(~Exists(shared)).values_list("product", flat=True))
    return run.rules.filter(KeyIn("lead_in_run__product", leads))


def found_in(rules: RuleQuerySet, wanted: Collection[RuleKey]) -> set[RuleKey]:
    """Those of the wanted rules that are in the queryset."""
    leads, consequents = (
        {key for rule in wanted for key in rule.antecedent},
        {rule.consequent for rule in wanted},
    )
    close = rules.filter(KeyIn("lead", list(leads)), KeyIn("consequent", list(consequents)))
    return {RuleKey(*rule) for rule in close.values_list("antecedent", "consequent")}.intersection(wanted)
