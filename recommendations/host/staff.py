"""Who may use the staff endpoints and the back office."""

from typing import Any

from recommendations.host.settings import config


def may(user: Any, permission: str) -> bool:
    """Whether a user holds one of this app's permissions, such as "recommendations.view_rule".

    The host's STAFF_PERMISSION decides. Without it, the user must be staff and hold Django's permission.
    """
    if user is None or not getattr(user, "is_authenticated", True) or not getattr(user, "is_active", True):
        return False
    if decide := config().staff_may:
        return bool(decide(user, permission))
    return bool(getattr(user, "is_staff", False) and user.has_perm(permission))
