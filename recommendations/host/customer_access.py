"""Find a customer for a member of staff, who must be allowed to view that customer's orders."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.core.exceptions import ValidationError
from django.db.models import EmailField, Model
from django.http import HttpRequest

from recommendations.host.paths import field_at, fields_along, own_fields
from recommendations.host.settings import config


def may_view_orders(site: AdminSite, request: HttpRequest) -> bool:
    return bool(config().customer_field) and _order_admin(site).has_view_permission(request)


def find(site: AdminSite, request: HttpRequest, text: str) -> Any:
    """The customer with this username, e-mail address or id; None unless all their orders may be viewed."""
    customer = _named(text)
    if customer is None or not may_view_orders(site, request):
        return None
    settings, order_admin = config(), _order_admin(site)
    lines = settings.line_class._base_manager.filter(**{str(settings.customer_field): customer})
    orders = order_admin.model._base_manager.filter(pk__in=lines.values(f"{_way_to_order()[1]}pk"))
    unlisted = orders.exclude(pk__in=order_admin.get_queryset(request).values("pk"))
    allowed = [order_admin.has_view_permission(request, order) for order in orders]
    return customer if allowed and all(allowed) and not unlisted.exists() else None


def _named(text: str) -> Any:
    field: Any = field_at(config().line_class, str(config().customer_field))
    if not field.is_relation:
        with suppress(ValidationError):
            return field.clean(text, None)
        return None
    model = field.related_model
    usernames = [model.USERNAME_FIELD] if hasattr(model, "USERNAME_FIELD") else []
    emails = [f"{each.name}__iexact" for each in own_fields(model) if isinstance(each, EmailField)]
    for lookup in (*usernames, *emails, field.target_field.name, "pk"):
        with suppress(ValidationError, ValueError):  # not a value that the field could hold
            if len(found := model._default_manager.filter(**{lookup: text})[:2]) == 1:
                return found[0]
    return None


def _order_admin(site: AdminSite) -> "ModelAdmin[Any]":
    """The host's own, with whatever limits it sets; failing that, one that asks for the view permission."""
    model, _ = _way_to_order()
    return site.get_model_admin(model) if site.is_registered(model) else ModelAdmin(model, site)


def _way_to_order() -> tuple[type[Model], str]:
    """The orders' model, and the prefix that leads there from a line. Lines may be all that a shop has."""
    line = config().line_class
    hops = list(takewhile(lambda hop: hop.is_relation, fields_along(line, config().order_field)))
    model: Any = hops[-1].related_model if hops else line
    return model, "".join(f"{hop.name}__" for hop in hops)
