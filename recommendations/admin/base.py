"""What our admin pages share: tabs, addresses, permissions, and models that nobody edits by hand."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext_lazy as _

from recommendations.host.settings import config
from recommendations.models import Decision
from recommendations.store import RulesGone


class TabPage(NamedTuple):
    name: str  # of its address; it begins with the name of the model whose view permission it takes
    label: Any
    setting: str = ""  # without which it is of no use


# A tab for each of the merchant's jobs, and the pages under it.
TABS = [
    (_("Overview"), [TabPage("miningrun_changelist", _("Overview"))]),
    (_("Preview"), [TabPage("rule_preview", _("Preview"))]),
    (
        _("Decisions"),
        [
            TabPage("decision_changelist", _("All decisions")),
            TabPage("boost_margin", _("Margin"), "margin_field"),
        ],
    ),
    (
        _("Rules"),
        [
            TabPage("rule_changelist", _("Rules between products")),
            TabPage("rule_categories", _("Words and categories")),
            TabPage("rule_queue", _("To approve"), "approve_first"),
            TabPage("rule_pictures", _("Pictures")),
        ],
    ),
    (
        _("Results"),
        [TabPage("dailytotal_changelist", _("Sales")), TabPage("experiment_changelist", _("Experiments"))],
    ),
]
# For each kind of decision that has buttons, the permissions to make it and to undo it.
PERMISSIONS: dict[str, tuple[str, str]] = {
    Decision.Kind.APPROVE: ("change_rule", "change_rule"),
    Decision.Kind.BLOCK: ("change_rule", "change_rule"),
    Decision.Kind.HIDE: ("add_hiddenproduct", "delete_hiddenproduct"),
    Decision.Kind.BLOCK_CATEGORY: ("add_categorydecision", "delete_categorydecision"),
    Decision.Kind.HIDE_CATEGORY: ("add_categorydecision", "delete_categorydecision"),
    Decision.Kind.BLOCK_WORDS: ("add_categorydecision", "delete_categorydecision"),
}

Context = dict[str, Any]


def address(site: admin.AdminSite, page: str, *args: Any, **query: Any) -> str:
    return reverse(f"admin:recommendations_{page}", args=args, current_app=site.name, query=query)


def require(allowed: bool) -> None:
    if not allowed:
        raise PermissionDenied


def may(request: HttpRequest, permission: str) -> bool:
    return request.user.has_perm(f"recommendations.{permission}")


def may_make(request: HttpRequest) -> set[str]:
    return {kind for kind, (make, _undo) in PERMISSIONS.items() if may(request, make)}


def may_undo(request: HttpRequest) -> set[str]:
    return {kind for kind, (_make, undo) in PERMISSIONS.items() if may(request, undo)}


class TabbedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def may_view(self, request: HttpRequest, model_name: str) -> bool:
        site, model = self.admin_site, apps.get_model("recommendations", model_name)
        return site.is_registered(model) and site.get_model_admin(model).has_view_permission(request)

    def tab_context(self, request: HttpRequest, tab: str = "changelist") -> Context:
        """For `tabs.html`. `tab` names the present page: in full, or without this model's name."""
        current = tab if "_" in tab else f"{self.opts.model_name}_{tab}"
        context: Context = {"tabs": []}
        for label, pages in TABS:
            links = [
                {
                    "url": address(self.admin_site, page.name),
                    "label": page.label,
                    "current": page.name == current,
                }
                for page in pages
                if self.may_view(request, page.name.partition("_")[0])
                and (not page.setting or getattr(config(), page.setting))
            ]
            present = next((page for page in pages if page.name == current), None)
            if links:
                context["tabs"].append({"url": links[0]["url"], "label": label, "current": bool(present)})
            if present:
                context |= {"subtabs": links, "title": present.label}
        return context

    def page(
        self, request: HttpRequest, template: str, context: Context, tab: str = "changelist"
    ) -> HttpResponse:
        request.current_app = self.admin_site.name
        shared = self.admin_site.each_context(request) | self.tab_context(request, tab)
        shared |= {"opts": self.opts, "subtitle": None, "may_change": self.has_change_permission(request)}
        shared |= {"may_make": may_make(request), "may_undo": may_undo(request)}
        return TemplateResponse(request, f"admin/recommendations/{template}.html", shared | context)


class ReportAdmin(TabbedAdmin):
    """For what only the program writes. Its `get_urls` leaves out Django's add, change and delete views."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def route(self, pattern: str, view: Callable[..., Any], name: str = "changelist") -> URLPattern:
        """An address for staff who may view the model."""

        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> Any:
            require(self.has_view_permission(request))
            if request.method == "GET":
                with suppress(RulesGone):  # a run was retired between two queries: start again
                    return view(request, **arguments)
            return view(request, **arguments)

        full_name = f"recommendations_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(guarded), name=full_name)
