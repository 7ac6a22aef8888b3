"""An admin site that shows only our pages, and needs none of the admin's own tables."""

from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from recommendations.backoffice.auth import SignInForm, StaffMember


class WithoutLog:
    """For a `ModelAdmin` on a site that keeps no log."""

    def _skip(self, *arguments: Any, **options: Any) -> None:
        pass

    log_addition = log_change = log_deletions = _skip

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        messages.info(request, _("The back office keeps no history of changes."))
        return redirect("../change/")


class BackOfficeSite(admin.AdminSite):
    site_header = site_title = _("Back office")
    site_url = None
    enable_nav_sidebar = False  # our tabs already lead to every page
    login_form = SignInForm
    # The admin's log has a foreign key to the user, which would stop the shop from deleting that user.
    # Each decision still records who made it, and when.
    keeps_log = False

    def get_log_entries(self, request: HttpRequest) -> Any:
        return super().get_log_entries(request).none()

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Models of other apps are left out, should some module of the shop register them."""
        given: Any = [model_or_iterable] if isinstance(model_or_iterable, type) else model_or_iterable
        if ours := [model for model in given if model._meta.app_label == "recommendations"]:
            base = admin_class or admin.ModelAdmin
            super().register(ours, type(base.__name__, (WithoutLog, base), {}), **options)

    def has_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, StaffMember)

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("admin:app_list", "recommendations")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        raise Http404("Passwords are changed in the shop.")
