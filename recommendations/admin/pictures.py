"""Support against confidence, and a product's neighbourhood. Both read a bounded number of rules."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from django import forms
from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from mining import charts
from recommendations import store
from recommendations.admin.base import Context, address
from recommendations.admin.fields import ProductsField, search_on
from recommendations.admin.wording import Names, number, percent, rule_count
from recommendations.models import RuleKey
from recommendations.store import RuleRecord

SIDE_LINKS = 2  # for each neighbour, to other neighbours

Link = Callable[[RuleRecord], Context]


class ProductForm(forms.Form):
    product = ProductsField(required=False, label=_("Product"))


def context(site: AdminSite, request: HttpRequest) -> Context:
    form = ProductForm(request.GET, label_suffix="")
    search_on(site, form)
    if not form.is_valid() or not (run := store.live()) or not run.rule_count:
        return {"form": form}
    sample = store.search(run, store.RuleQuery()).at(charts.sample(run.rule_count))
    (centre,) = form.cleaned_data["product"] or sample[0].antecedent[:1]
    own, between = _neighbourhood(run, centre)
    names, list_url = Names.in_rules([*sample, *own, RuleKey((), centre)]), address(site, "rule_changelist")

    def link(rule: RuleRecord) -> Context:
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


def _legend() -> list[str]:
    first, *_middle, last = steps = list(map(number, charts.LIFT_STEPS))
    between = [f"{low}–{high}×" for low, high in pairwise(steps)]
    return [_("under %(lift)s×") % {"lift": first}, *between, _("%(lift)s× or more") % {"lift": last}]


def _scatter(sample: Sequence[RuleRecord], marked: Sequence[RuleRecord], link: Link) -> Context:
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


def _neighbourhood(run: store.StoredRun, centre: str) -> tuple[list[RuleRecord], list[RuleRecord]]:
    """The product's best rules, and the best among the products that they lead to."""
    own = _best_pairs(run, [centre])[: charts.NEIGHBOURS]
    around = [rule.consequent for rule in own]
    among = [rule for rule in _best_pairs(run, around) if rule.consequent in around]
    between = {}  # by pair of products: one line serves both directions
    for key in around:
        for rule in [rule for rule in among if key in rule.antecedent][:SIDE_LINKS]:
            between[frozenset([key, rule.consequent])] = rule
    return own, list(between.values())


def _best_pairs(run: store.StoredRun, leads: list[str]) -> list[RuleRecord]:
    """One rule for each pair, where it was both bought together and bought later."""
    best: dict[RuleKey, RuleRecord] = {}
    for rule in store.search(run, store.RuleQuery(leads=leads, max_length=2, order="-score"))[:]:
        best.setdefault(RuleKey.of(rule), rule)
    return list(best.values())


def _graph(
    centre: str, own: list[RuleRecord], between: list[RuleRecord], names: Names, link: Link
) -> Context:
    keys = [rule.consequent for rule in own]
    around = dict(zip(keys, charts.neighbours([names[key] for key in keys]), strict=True))
    points = {key: neighbour.point for key, neighbour in around.items()} | {centre: charts.CENTRE}
    strongest = max(rule.confidence for rule in own)

    def edge(rule: RuleRecord) -> Context:
        path = charts.path(points[rule.antecedent[0]], points[rule.consequent])
        return link(rule) | {"path": path, "width": charts.stroke_width(rule.confidence, strongest)}

    nodes = [
        edge(rule) | {"key": key, "name": names[key], "at": around[key]}
        for key, rule in zip(keys, own, strict=True)
    ]
    return {"nodes": nodes, "between": list(map(edge, between)), "centre": charts.CENTRE}
