"""Support against confidence, and a product's neighbourhood. Both read a bounded number of rules."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from django import forms
from django.contrib.admin import AdminSite
from django.db.models import F
from django.http import HttpRequest
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from mining import charts
from recommendations.admin.base import Context, address
from recommendations.admin.fields import ProductsField, search_on
from recommendations.admin.wording import Names, number, percent, rule_count
from recommendations.models import MiningRun, Rule, RuleKey
from recommendations.models.rules import RuleQuerySet
from recommendations.store.expressions import KeyIn

COMMONEST = charts.DOTS // 10
SIDE_LINKS = 2  # for each neighbour, to other neighbours

Link = Callable[[Rule], Context]


class ProductForm(forms.Form):
    product = ProductsField(required=False, label=_("Product"))


def context(site: AdminSite, request: HttpRequest) -> Context:
    form = ProductForm(request.GET, label_suffix="")
    search_on(site, form)
    run = MiningRun.in_state(MiningRun.State.LIVE)
    if not form.is_valid() or not run or not (sample := _sample(run)):
        return {"form": form}
    (centre,) = form.cleaned_data["product"] or [_bestseller(run)]
    own, between = _neighbourhood(run.rules, centre)
    names, list_url = Names.in_rules([*sample, *own, RuleKey((), centre)]), address(site, "rule_changelist")

    def link(rule: Rule) -> Context:
        url = f"{list_url}?{urlencode({'rule': str(RuleKey.of(rule))})}"
        return {"url": url, "text": names.sentence(rule), "shade": charts.shade(rule.lift)}

    return {
        "form": form,
        "plot": charts.PLOT,
        "legend": _legend(),
        "scatter": _scatter(sample, own if form.cleaned_data["product"] else [], link),
        "sampled": len(sample) < run.rule_count and number(len(sample)),
        "total": rule_count(run.rule_count),
        "centre": names[centre],
        "centre_rules": address(site, "rule_changelist", product=centre),
        "graph": own and _graph(centre, own, between, names, link),
    }


def _sample(run: MiningRun) -> list[Rule]:
    """The commonest rules, which are so few that an even sample would miss them, and every nth other."""
    if run.rule_count <= charts.DOTS:
        return list(run.rules.order_by("pk"))
    ids = run.rules.values_list("pk", flat=True)
    commonest = list(ids.order_by("-count", "pk")[:COMMONEST])
    step = math.ceil(run.rule_count / (charts.DOTS - COMMONEST))
    spread = ids.alias(remainder=F("pk") % step).filter(remainder=0)[: charts.DOTS - COMMONEST]
    return list(run.rules.filter(KeyIn("pk", list(map(str, [*commonest, *spread])))).order_by("pk"))


def _bestseller(run: MiningRun) -> str:
    """Of the products that have rules."""
    products = run.products.using(run._state.db).filter(rule_count__gt=0)
    return products.order_by("-order_count", "pk")[0].product


def _legend() -> list[str]:
    first, *_middle, last = steps = list(map(number, charts.LIFT_STEPS))
    between = [f"{low}–{high}×" for low, high in pairwise(steps)]
    return [_("under %(lift)s×") % {"lift": first}, *between, _("%(lift)s× or more") % {"lift": last}]


def _scatter(sample: Sequence[Rule], marked: Sequence[Rule], link: Link) -> Context:
    ringed = set(map(RuleKey.of, marked))
    rules = [*(rule for rule in sample if RuleKey.of(rule) not in ringed), *marked]
    across, up = charts.scatter_axes([rule.support for rule in rules], [rule.confidence for rule in rules])
    return {
        "across": [(across(tick), percent(tick, charts.percent_places(tick))) for tick in across.ticks],
        "up": [(up(tick), percent(tick)) for tick in up.ticks],
        "marked": bool(marked),
        "dots": [
            link(rule) | {"x": across(rule.support), "y": up(rule.confidence), "marked": rule in marked}
            for rule in rules
        ],
    }


def _neighbourhood(rules: RuleQuerySet, centre: str) -> tuple[list[Rule], list[Rule]]:
    """The product's best rules, and the best among the products that they lead to."""
    own = _best_pairs(rules, [centre])[: charts.NEIGHBOURS]
    around = [rule.consequent for rule in own]
    among = [rule for rule in _best_pairs(rules, around) if rule.consequent in around]
    between = {}  # by pair of products: one line serves both directions
    for key in around:
        for rule in [rule for rule in among if key in rule.antecedent][:SIDE_LINKS]:
            between[frozenset([key, rule.consequent])] = rule
    return own, list(between.values())


def _best_pairs(rules: RuleQuerySet, leads: list[str]) -> list[Rule]:
    """One rule for each pair, where it was both bought together and bought later."""
    best: dict[RuleKey, Rule] = {}
    for rule in rules.filter(KeyIn("lead", leads), length=2).order_by("-score", "pk"):
        best.setdefault(RuleKey.of(rule), rule)
    return list(best.values())


def _graph(centre: str, own: list[Rule], between: list[Rule], names: Names, link: Link) -> Context:
    keys = [rule.consequent for rule in own]
    around = dict(zip(keys, charts.neighbours([names[key] for key in keys]), strict=True))
    points = {key: neighbour.point for key, neighbour in around.items()} | {centre: charts.CENTRE}
    strongest = max(rule.confidence for rule in own)

    def edge(rule: Rule) -> Context:
        path = charts.path(points[rule.antecedent[0]], points[rule.consequent])
        return link(rule) | {"path": path, "width": charts.stroke_width(rule.confidence, strongest)}

    nodes = [
        edge(rule) | {"key": key, "name": names[key], "at": around[key]}
        for key, rule in zip(keys, own, strict=True)
    ]
    return {"nodes": nodes, "between": list(map(edge, between)), "centre": charts.CENTRE}
