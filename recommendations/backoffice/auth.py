"""Signing in to the back office with an account of the shop, and what that account may then do."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from django.apps import apps
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth import get_permission_codename
from django.contrib.auth.backends import BaseBackend, ModelBackend
from django.core.cache import caches
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext as _

from recommendations.host import staff

MOST_ATTEMPTS = 10
ATTEMPT_MINUTES = 15

View = Callable[[HttpRequest], HttpResponse]


def may_enter(user: Any) -> bool:
    """Whether the user holds any of this app's permissions."""
    models = apps.get_app_config("recommendations").get_models()
    return any(
        staff.may(user, f"recommendations.{get_permission_codename(action, model._meta)}")
        for model in models
        for action in model._meta.default_permissions
    )


class StaffMember(SimpleLazyObject):  # type: ignore[type-arg]
    """The shop's user, with the few things that the admin asks of a user and that its model may lack."""

    is_active = is_staff = True

    def __init__(self, user: Any) -> None:
        super().__init__(lambda: user)
        vars(self)["_user"] = user

    def has_perm(self, permission: str, obj: Any = None) -> bool:
        if permission.startswith("recommendations."):
            return staff.may(self._user, permission)
        # Preview shows a customer's lists only to someone who may view the shop's orders.
        return hasattr(self._user, "has_perm") and bool(self._user.has_perm(permission, obj))

    def has_module_perms(self, app_label: str) -> bool:
        return app_label == "recommendations"

    def has_usable_password(self) -> bool:
        """Hides the admin's "Change password" link: accounts are managed in the shop."""
        return False


def staff_middleware(get_response: View) -> View:
    """Asks the shop on every request, so that whoever loses their permission is out at once."""

    def respond(request: HttpRequest) -> HttpResponse:
        if may_enter(request.user):
            request.user = StaffMember(request.user)  # type: ignore[assignment]
        return get_response(request)

    return respond


class SignInForm(AdminAuthenticationForm):
    """The shop's own limit on guessing passwords does not run in this process, so the form has one."""

    def clean(self) -> dict[str, Any]:
        attempts = caches["backoffice"]
        account = sha256(self.cleaned_data.get("username", "").casefold().encode()).hexdigest()
        attempts.add(account, 0, ATTEMPT_MINUTES * 60)
        if attempts.incr(account) > MOST_ATTEMPTS:
            message = _("There have been too many attempts. Try again in %(minutes)s minutes.")
            raise ValidationError(message % {"minutes": ATTEMPT_MINUTES})
        cleaned = super().clean()
        if self.get_user():
            attempts.delete(account)
        return cleaned

    def confirm_login_allowed(self, user: Any) -> None:
        if not may_enter(user):
            raise self.get_invalid_login_error()


class PasswordBackend(BaseBackend):
    """For a shop whose own backends take no password. Listed first, it alone decides who signs in.

    It grants no permission, where Django's `ModelBackend` would look for them in Django's tables.
    """

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> Any:
        user = ModelBackend().authenticate(request, **credentials)
        if user is None or not self.user_can_authenticate(user):
            raise PermissionDenied
        return user

    def get_user(self, user_id: Any) -> Any:
        user = ModelBackend().get_user(user_id)
        return user if user and self.user_can_authenticate(user) else None

    def user_can_authenticate(self, user: Any) -> bool:
        """Override this to add the shop's own conditions. An inactive user never gets this far."""
        return True
