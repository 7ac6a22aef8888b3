"""The list of rules, and the addresses of the other pages that look at them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from recommendations.admin import actions, category_rules, fields, pictures, preview, queue
from recommendations.admin.base import Context, ReportAdmin, address
from recommendations.admin.export import rules_download
from recommendations.admin.filters import RuleFilters
from recommendations.admin.wording import Names, counted, labelled, percent, rule_count, times
from recommendations.decisions.index import DecisionIndex
from recommendations.host import catalogue
from recommendations.host.settings import config
from recommendations.models import Decision, Publication, RuleKey
from recommendations.store import RuleRecord

MOST_DECIDED = 10_000  # rules at one press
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


class Row(NamedTuple):
    key: str
    label: str
    sentence: str
    figures: list[str]  # of METRICS
    decision: Decision | None
    overruled_by: Decision | None  # a wider decision, which keeps the rule from shoppers


class RuleAdmin(ReportAdmin):
    """Not Django's change list: rules are read through the store, and named by their products."""

    list_per_page = 50

    def get_urls(self) -> list[URLPattern]:
        site = self.admin_site
        return [
            self.route("", self.list_view),
            self._tab("queue", queue.context),
            self._tab("categories", category_rules.context),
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

    def list_view(self, request: HttpRequest) -> Any:
        filters = RuleFilters(self.admin_site, request)
        if request.method == "POST":
            of_all = "all" in request.POST and not actions.pressed_in_row(request)
            return _decide_on_all(request, filters) if of_all else actions.press(request)
        context = {"filters": filters, "seen": _version(filters), "approve_first": config().approve_first}
        if (matches := filters.matches()) is None:
            return self.page(request, "rules", context)
        if "export" in request.GET:
            return rules_download(matches)
        wanted = filters.cleaned_data
        page = Paginator(matches, self.list_per_page).get_page(wanted["page"])
        context |= {
            "run": next(run for run in filters.runs.values() if run.pk == matches.stored.run_id),
            "about": _about(wanted["rule"], wanted["product"]),
            "page": page,
            "rows": _rows(list(page), address(self.admin_site, "rule_changelist")),
            "ticked": actions.still_ticked(request),
            "total": rule_count(len(matches)),
            "all_at_once": self.list_per_page < len(matches) <= MOST_DECIDED,
            "columns": [_column(*metric, wanted["order"]) for metric in METRICS],
        }
        return self.page(request, "rules", context)


def _decide_on_all(request: HttpRequest, filters: RuleFilters) -> HttpResponse:
    action, matches = actions.bulk_action(request), filters.matches()
    if request.POST["all"] != _version(filters) or matches is None:
        stale = _("Rules or decisions have changed since, so nothing was done. Look again, then repeat.")
        messages.error(request, stale)
    elif len(matches) > MOST_DECIDED:
        too_many = _("Narrow the list to %(count)s rules or fewer. Nothing was changed.")
        messages.error(request, counted(too_many, MOST_DECIDED))
    else:
        actions.apply(request, action, list(map(RuleKey.of, matches)), shown=None)
    return HttpResponseRedirect(request.get_full_path())


def _version(filters: RuleFilters) -> str:
    """Stands for the rules and decisions that a page was made from."""
    version = Publication.objects.values_list("version", flat=True).first()
    return f"{version} " + " ".join(f"{name}:{run.pk}" for name, run in sorted(filters.runs.items()))


def _rows(rules: list[RuleRecord], list_url: str) -> list[Row]:
    """In a fixed number of queries, however many there are."""
    names, index = Names.in_rules(rules), DecisionIndex.for_rules(rules)
    categories = catalogue.categories(list(names)) if index.has_categories else {}
    rows = []
    for rule in rules:
        own = index.review(rule)
        barring = index.barred(rule.antecedent, [rule.consequent], lambda keys: categories).get(
            rule.consequent
        )
        figures = [
            percent(rule.support, 2),
            percent(rule.confidence, 1),
            times(rule.lift),
            times(rule.conviction),
        ]
        words = names.arrow(rule), names.sentence(rule, list_url)
        rows.append(Row(str(RuleKey.of(rule)), *words, figures, own, None if barring == own else barring))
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
