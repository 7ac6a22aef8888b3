"""Who may use the staff endpoints and the back office, and how staff see the shop as shoppers do."""

from copy import copy
from typing import Any

from django.http import HttpRequest

from recommendations.host.settings import config
from recommendations.host.undocumented import django_request


def may(user: Any, permission: str) -> bool:
    """Whether a user holds one of this app's permissions, such as "recommendations.view_rule".

    The host's STAFF_PERMISSION decides. Without it, the user must be staff and hold Django's permission.
    """
    if user is None or not getattr(user, "is_authenticated", True) or not getattr(user, "is_active", True):
        return False
    if decide := config().staff_may:
        return bool(decide(user, permission))
    return bool(getattr(user, "is_staff", False) and user.has_perm(permission))


def as_shopper(request: Any) -> HttpRequest:
    """A copy of a request by staff, for AVAILABLE_PRODUCTS, which may show staff more than shoppers."""
    shopper: HttpRequest = copy(django_request(request))
    shopper.user = copy(request.user)
    vars(shopper.user).update(is_staff=False, is_superuser=False)
    return shopper
