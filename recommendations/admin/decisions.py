"""The one list of everything that the merchant has decided."""

from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.formats import date_format, time_format
from django.utils.translation import gettext_lazy as _

from recommendations.admin import fields, pins
from recommendations.admin.base import Context, TabbedAdmin, address
from recommendations.admin.decision_pages import ADDING
from recommendations.admin.deleting import DeleteManyMixin
from recommendations.admin.forms import END_OF_DAY
from recommendations.admin.wording import CategoryNames, ChannelNames, labelled
from recommendations.decisions.index import DecisionBook, term
from recommendations.host.accents import fold
from recommendations.host.search import search
from recommendations.host.settings import config
from recommendations.models import Decision
from recommendations.models.decision_kinds import Effect, Kind, Side
from recommendations.models.decisions import PROXY_OF
from recommendations.store.expressions import KeyIn

GROUPS = {
    "pins": (_("Pins"), {Effect.PIN}),
    "boosts": (_("Boosts"), {Effect.BOOST}),
    "blocks": (_("Blocked and never suggested"), {Effect.BAR, Effect.MUTE}),
    "approvals": (_("Approvals"), {Effect.APPROVE}),
}


class GroupFilter(admin.SimpleListFilter):
    title = _("Decision")
    parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return [(name, label) for name, (label, _effects) in GROUPS.items()]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if group := GROUPS.get(self.value() or ""):
            return queryset.filter(kind__in=[kind for kind in Kind if kind.effect in group[1]])
        return queryset


class DatesFilter(admin.SimpleListFilter):
    title = _("Dates")
    parameter_name = "dates"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return [("current", _("In force now")), ("coming", _("Still to come")), ("ended", _("Ended"))]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "current":
            return queryset.current()
        ended = {"yearly": False, "ends_at__lte": timezone.now()}
        if self.value() == "coming":
            return queryset.exclude(**ended).exclude(pk__in=queryset.current())
        return queryset.filter(**ended) if self.value() == "ended" else queryset


class ChannelFilter(admin.SimpleListFilter):
    title = _("Channel")
    parameter_name = "channel"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return list(ChannelNames.all().items())

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        channels = [key for key, _name in self.lookup_choices if key == self.value()]
        return queryset.filter(channel__in=["", *channels]) if channels else queryset


class DecisionRow(NamedTuple):
    decision: Decision
    url: str
    dates: str
    status: Any
    in_force: bool
    status_url: str  # where its effect can be seen


class DecisionChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.page = self.paginator.get_page(request.GET.get(PAGE_VAR))


class DecisionAdmin(DeleteManyMixin, TabbedAdmin):
    """Staff see and delete each decision by the permissions on its proxy model."""

    change_list_template = "admin/recommendations/decisions.html"
    ordering = ("-decided_at",)
    search_fields = ("consequent",)  # turns searching on; `get_search_results` searches the names
    list_filter = (GroupFilter, DatesFilter, ChannelFilter)
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    list_per_page = 50

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.changelist_view)
        return [path("", view, name="recommendations_decision_changelist")]

    def _kinds(self, request: HttpRequest, action: str) -> list[Kind]:
        """The kinds of decision that the user may "view", "add" or "delete"."""
        admins = {kind: self.admin_site.get_model_admin(PROXY_OF[kind]) for kind in Kind}
        return [kind for kind in Kind if getattr(admins[kind], f"has_{action}_permission")(request)]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self._kinds(request, "view"))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if obj is None:
            return bool(self._kinds(request, "delete"))
        return self.admin_site.get_model_admin(PROXY_OF[obj.kind]).has_delete_permission(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Decision]:
        return super().get_queryset(request).filter(kind__in=self._kinds(request, "view"))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return DecisionChangeList

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return super().get_deleted_objects(labelled(objs), request)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """By the name of any product, category or word that a decision mentions."""
        if not (words := search_term.strip()[: fields.LONGEST_SEARCH]):
            return queryset, False
        products = set(map(str, search(self.admin_site, request, words).values_list("pk", flat=True)))
        categories = {key for key, name in CategoryNames.all().items() if fold(words) in fold(name)}

        def matches(side: Side, key: str) -> bool:
            if side is Side.TERM:
                kind, name = term(key)
                return name in categories if kind == "category" else fold(words) in name
            return key in (categories if side is Side.CATEGORY else products)

        rows = queryset.order_by().values_list("pk", "kind", "antecedent", "consequent")
        found = [
            str(pk)
            for pk, kind, given, target in rows
            if matches(Kind(kind).target, target) or any(matches(Kind(kind).given, key) for key in given)
        ]
        return queryset.filter(KeyIn("pk", found)), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response: Any = super().changelist_view(request, extra_context)
        if listing := getattr(response, "context_data", {}).get("cl"):
            response.context_data |= self.tab_context(request) | {
                "rows": self._rows(request, labelled(listing.result_list)),
                "adding": self._adding(request),
                "may_delete": self.has_delete_permission(request),
            }
        return response

    def _adding(self, request: HttpRequest) -> list[list[Context]]:
        """The links to the forms, in a column for each effect."""
        columns: dict[Effect, list[Context]] = {}
        for kind in self._kinds(request, "add"):
            if kind in ADDING and (config().category_field or Side.CATEGORY not in (kind.given, kind.target)):
                url = address(self.admin_site, f"{PROXY_OF[kind]._meta.model_name}_add", kind=kind.value)
                columns.setdefault(kind.effect, []).append({"url": url, "label": ADDING[kind]})
        return list(columns.values())

    def _rows(self, request: HttpRequest, listed: list[Decision]) -> list[DecisionRow]:
        site, now, book = self.admin_site, timezone.now(), DecisionBook()
        book.read(decision.lead for decision in listed)
        current_pins = [each for each in listed if each.effect is Effect.PIN and each.is_current(now)]
        sightings = pins.sightings(request, current_pins)
        rows = []
        for each in listed:
            obstacle, status, link = _out_of_season(each, now), _("In force"), ""
            if each in sightings:
                given, obstacle = sightings[each]
                channel = {"channel": each.channel} if each.channel else {}
                status, link = _("Showing"), address(site, "rule_preview", products=given, **channel)
            elif each.kind == Kind.APPROVE and not obstacle:
                review = book.active(each.channel).review(each)
                obstacle = _("Approved, but also blocked") if review and review.kind == Kind.BLOCK else None
            url = address(site, f"{PROXY_OF[each.kind]._meta.model_name}_change", each.pk)
            link = link if self.may_view(request, "rule") else ""
            rows.append(DecisionRow(each, url, _dates(each), obstacle or status, not obstacle, link))
        return rows


def _out_of_season(decision: Decision, now: datetime) -> Any:
    if decision.is_current(now):
        return None
    if decision.yearly:
        return _("Out of season")
    return _("Not started") if decision.schedule.next_change(now) else _("Ended")


def _dates(decision: Decision) -> str:
    start = decision.starts_at and _moment(decision.starts_at, decision.yearly, is_end=False)
    end = decision.ends_at and _moment(decision.ends_at, decision.yearly, is_end=True)
    if start and end:
        text = _("%(start)s to %(end)s, every year") if decision.yearly else _("%(start)s to %(end)s")
    else:
        text = _("From %(start)s") if start else _("Until %(end)s") if end else _("Always")
    return text % {"start": start, "end": end}


def _moment(moment: datetime, yearly: bool, is_end: bool) -> str:
    """The first or the last day, with the time unless the decision holds for the whole of that day."""
    local = timezone.localtime(moment) if timezone.is_aware(moment) else moment
    if is_end and local.time() == time.min:
        local -= timedelta(seconds=1)
    day = date_format(local, "MONTH_DAY_FORMAT" if yearly else "DATE_FORMAT")
    return day if local.time() == (END_OF_DAY if is_end else time.min) else f"{day}, {time_format(local)}"
