"""The list of rules, and the addresses of the other pages that look at them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.contrib.admin import AdminSite, ShowFacets
from django.contrib.admin.views.main import PAGE_VAR
from django.db import router
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from recommendations.admin import actions, fields, pictures, preview, queue, word_rules
from recommendations.admin.base import Context, ReportAdmin, address
from recommendations.admin.export import rules_download
from recommendations.admin.filters import RuleFilters, RuleListFilter
from recommendations.admin.paging import MOST_COUNTED, RuleChangeList, RulePaginator
from recommendations.admin.wording import Names, counted, labelled, percent, rule_count, times
from recommendations.decisions.index import DecisionBook, Facts
from recommendations.host import catalogue
from recommendations.host.settings import config
from recommendations.models import Decision, MiningRun, Publication, Rule, RuleKey

MOST_DECIDED = MOST_COUNTED  # rules at one press
METRICS = (
    ("support", _("Support"), _("The share of all orders that had every one of these products.")),
    (
        "confidence",
        _("Confidence"),
        _("Of the orders with the first product, the share that had the second."),
    ),
    ("lift", _("Lift"), _("How many times more often than usual. 1× means no connection.")),
    ("conviction", _("Conviction"), _("How many times more often chance would be wrong. ∞ never missed.")),
)


class RuleRow(NamedTuple):
    key: str
    label: str
    sentence: str
    figures: list[str]  # of METRICS
    decision: Decision | None
    overruled_by: Decision | None  # a wider decision, which keeps the rule from shoppers


class RuleAdmin(ReportAdmin):
    """Django's change list, drawn by our own template: rules read as sentences, with buttons beside them."""

    list_display = ("__str__",)
    list_filter = (RuleListFilter,)
    list_per_page = 50
    show_facets = ShowFacets.NEVER
    show_full_result_count = False
    list_max_show_all = 0
    actions = None

    def get_urls(self) -> list[URLPattern]:
        site = self.admin_site
        return [
            self.route("", self.changelist_view),
            self._tab("queue", queue.context),
            self._tab("categories", word_rules.context),
            self._tab("preview", preview.context),
            self._tab("pictures", pictures.context),
            path(
                "products/",
                site.admin_view(partial(fields.autocomplete, site)),
                name="recommendations_rule_products",
            ),
        ]

    def _tab(self, name: str, context: Callable[[AdminSite, HttpRequest], Context]) -> URLPattern:
        """A page whose buttons post to itself."""

        def view(request: HttpRequest) -> HttpResponse:
            if request.method == "POST":
                return actions.press(request)
            return self.page(request, name, context(self.admin_site, request), tab=name)

        return self.route(f"{name}/", view, name)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST":
            if "all" in request.POST and not actions.pressed_in_row(request):
                return _decide_on_all(request, self._filters(request))
            return actions.press(request)
        if "export" in request.GET and (filters := self._filters(request)).qs.exists() and filters.listed_run:
            return rules_download(filters.listed_run, filters.qs)
        response: Any = super().changelist_view(request, extra_context)
        if listed := getattr(response, "context_data", {}).get("cl"):  # a bad address gives a redirect
            return self.page(request, "rules", response.context_data | self._list_context(request, listed))
        return response

    def _filters(self, request: HttpRequest) -> RuleFilters:
        return RuleFilters(self.admin_site, request, Rule.objects.all())

    def _list_context(self, request: HttpRequest, listed: Any) -> Context:
        filters, total = listed.filter_specs[0].filters, listed.result_count
        wanted = filters.form.cleaned_data
        page = listed.result_list
        by_id = filters.listed_run.rules.in_bulk(list(page)) if filters.listed_run else {}
        rules = [by_id[pk] for pk in page if pk in by_id]  # the run may have been retired meanwhile
        more = _("more than %(rules)s") % {"rules": rule_count(MOST_COUNTED)}
        return self.tab_context(request) | {
            "filters": filters,
            "seen": _version(filters),
            "approve_first": config().approve_first,
            "run": filters.listed_run,
            "about": _about(wanted.get("rule"), wanted.get("product")),
            "page": page,
            "rows": _rows(rules, address(self.admin_site, "rule_changelist")),
            "ticked": actions.still_ticked(request),
            "total": more if listed.paginator.has_more else rule_count(total),
            "all_at_once": self.list_per_page < total <= MOST_DECIDED,
            "columns": [_column(*metric, wanted.get("order")) for metric in METRICS],
        }

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[RuleChangeList]:
        return RuleChangeList

    def get_paginator(
        self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any
    ) -> Any:
        unfiltered = request.GET.keys() <= {PAGE_VAR, "order"}
        live = MiningRun.in_state(MiningRun.State.LIVE) if unfiltered else None
        try:
            wanted_page = int(request.GET.get(PAGE_VAR, 1))
        except ValueError:
            wanted_page = 1  # as the change list reads it
        return RulePaginator(queryset, per_page, wanted_page, live.rule_count if live else None)


def _decide_on_all(request: HttpRequest, filters: RuleFilters) -> HttpResponse:
    action, rules = actions.bulk_action(request), filters.qs.values_list("antecedent", "consequent")
    found = [RuleKey(*rule) for rule in rules[: MOST_DECIDED + 1]]
    if request.POST["all"] != _version(filters) or filters.errors:
        stale = _("Rules or decisions have changed since, so nothing was done. Look again, then repeat.")
        messages.error(request, stale)
    elif len(found) > MOST_DECIDED:
        too_many = _("Narrow the list to %(count)s rules or fewer. Nothing was changed.")
        messages.error(request, counted(too_many, MOST_DECIDED))
    else:
        actions.apply(request, action, found, shown=None)
    return HttpResponseRedirect(request.get_full_path())


def _version(filters: RuleFilters) -> str:
    """Stands for the rules and decisions that a page was made from."""
    version = Publication.stored().values_list("version", flat=True).first()
    return f"{version} " + " ".join(f"{name}:{run.pk}" for name, run in sorted(filters.runs.items()))


def _rows(rules: list[Rule], list_url: str) -> list[RuleRow]:
    """In a fixed number of queries, however many there are."""
    names, book = Names.in_rules(rules), DecisionBook(router.db_for_write(Decision))
    book.read(key for rule in rules for key in rule.antecedent)
    decisions, rows = book.active(), []
    categories = catalogue.categories(list(names)) if decisions.needs_categories else {}
    for rule in rules:
        facts = {key: Facts(categories.get(key, frozenset())) for key in (*rule.antecedent, rule.consequent)}
        page = decisions.for_page({key: facts[key] for key in rule.antecedent})
        own, barring = decisions.review(rule), page.barred(rule.consequent, facts[rule.consequent])
        figures = [
            percent(rule.support, 2),
            percent(rule.confidence, 1),
            times(rule.lift),
            times(rule.conviction),
        ]
        words = names.arrow(rule), names.sentence(rule, list_url)
        rows.append(RuleRow(str(RuleKey.of(rule)), *words, figures, own, None if barring == own else barring))
    labelled(row.overruled_by for row in rows if row.overruled_by)
    return rows


def _about(rule: RuleKey | None, product: str) -> Context | None:
    """The one rule or product that a link has narrowed the list to."""
    if not rule and not product:
        return None
    chosen = rule or RuleKey((), product)
    return {
        "name": Names.in_rules([chosen]).arrow(chosen),
        "products": chosen.antecedent or [chosen.consequent],
    }


def _column(name: str, label: Any, meaning: Any, order: str) -> Context:
    """The first click on a heading puts the highest first."""
    return {
        "label": label,
        "meaning": meaning,
        "next_order": name if order == f"-{name}" else f"-{name}",
        "sorted": {name: "ascending", f"-{name}": "descending"}.get(order),
    }
