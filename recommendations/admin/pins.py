"""The list of pins, which says of each whether shoppers see it now."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from recommendations.admin import forms, storefront
from recommendations.admin.base import address
from recommendations.admin.decisions import DecisionAdmin
from recommendations.host import availability
from recommendations.serving.records import Cause, Page, Source


class PinAdmin(DecisionAdmin):
    explanation = _(
        "A pin shows your own choice under its own heading, on a product's page and in carts that hold it."
    )

    form = forms.PinForm
    fields = ("given", "suggested", "position", "starts_at", "ends_at")
    list_display = (
        *("suggested_name", "given_names", "position", "status"),
        *("starts_at", "ends_at", "decided_by", "decided_at"),
    )

    def prepare(self, request: HttpRequest, listed: Any) -> None:
        super().prepare(request, listed)
        carts = list({pin.antecedent for pin in listed})
        pages = dict(zip(carts, storefront.pages(request, carts, explain=True), strict=True))
        given = [key for cart in carts for key in cart]
        on_sale = availability.available_keys(storefront.as_shopper(request), given)
        for pin in listed:
            pin.absence = _absence(pin, pages[pin.antecedent], on_sale)

    @admin.display(description=_("Now"))
    def status(self, pin: Any) -> str:
        return format_html(
            '<a class="ab-badge {}" href="{}">{}</a>',
            "" if pin.absence else "ab-approve",
            address(self.admin_site, "rule_preview", products=pin.antecedent),
            pin.absence or _("Showing"),
        )


def _absence(pin: Any, page: Page, on_sale: set[str]) -> Any:
    """Why shoppers do not see the pin; nothing if they do."""
    now = timezone.now()
    if not pin.is_current(now):
        return _("Ended") if pin.ends_at and pin.ends_at <= now else _("Not started")
    if not on_sale.issuperset(pin.antecedent):
        return _("For a product that is not on sale")
    if any(entry.key == pin.consequent and entry.why.source == Source.PINNED for entry in page.entries):
        return None
    if any(entry.key == pin.consequent for entry in page.bundle):
        return _("In the bundle instead")
    if pin.consequent not in pin.names:
        return Cause.DELETED.label
    causes = (each.cause for each in page.left_out if each.entry.key == pin.consequent)
    return next(causes, Cause.PIN_TOO_FAR).label
