"""The page that shows a merchant what a shopper would see, and why. Serving composes it; this words it."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from recommendations.admin.base import Context, require
from recommendations.admin.fields import LONGEST_SEARCH, ProductsField, search_on
from recommendations.admin.reasons import Reasons
from recommendations.admin.wording import ChannelNames
from recommendations.host import customer_access
from recommendations.host.settings import config
from recommendations.host.staff import as_shopper
from recommendations.serving.preview import preview
from recommendations.serving.shelves import MOST_ON_A_SHELF, page_names
from recommendations.serving.wording import groups_of

PAGE_LABELS = {"product": _("Product page"), "cart": _("Cart"), "home": _("Home page")}
SHELF_LABELS = {
    "bought_together": _("Frequently bought together"),
    "also_bought": _("Customers also bought"),
    "similar": _("Similar products"),
    "for_you": _("Picked for you"),
    "buy_again": _("Buy it again"),
    "recently_viewed": _("Recently viewed"),
    "bestsellers": _("Popular in the shop"),
    "trending": _("Trending now"),
    "new_arrivals": _("New arrivals"),
}


class PreviewForm(forms.Form):
    products = ProductsField(
        several=True, required=False, label=_("One product for its page, or several for a cart")
    )
    page = forms.ChoiceField(label=_("Page"), required=False)
    channel = forms.ChoiceField(label=_("Channel"), required=False)
    viewed = ProductsField(several=True, required=False, label=_("After viewing"))
    customer = forms.CharField(
        label=_("As this customer"),
        max_length=LONGEST_SEARCH,
        required=False,
        widget=forms.TextInput({"placeholder": _("Username, e-mail or id")}),
    )
    limit = forms.IntegerField(
        label=_("Products on a shelf"), min_value=1, max_value=MOST_ON_A_SHELF, required=False
    )

    def __init__(self, site: AdminSite, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        self._site, self._request = site, request
        search_on(site, self)
        fields: dict[str, Any] = self.fields
        fields["limit"].widget.attrs["placeholder"] = _("As in the shop")
        fields["page"].choices = {"": _("Automatic")} | {
            name: _label(PAGE_LABELS, name) for name in page_names()
        }
        self.channels = ChannelNames.all()
        if self.channels:
            fields["channel"].choices = {"": _("None")} | self.channels
        else:
            del fields["channel"]
        if not customer_access.may_view_orders(site, request):
            require(not request.GET.get("customer"))
            del fields["customer"]

    def about_page(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in ("products", "page", "channel")]

    def about_shopper(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in ("viewed", "customer", "limit")]

    def clean_customer(self) -> Any:
        if not (text := self.cleaned_data["customer"]):
            return None
        if (customer := customer_access.find(self._site, self._request, text)) is None:
            raise ValidationError(_("No such customer has orders that you may view."))
        return customer

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            count = len(data["products"])
            data["page"] = data["page"] or ("home" if count == 0 else "product" if count == 1 else "cart")
            if data["page"] == "product" and count != 1:
                raise ValidationError({"products": _("Choose one product to see its page.")})
            if data["page"] == "home":
                data["products"] = ()
        return data


def context(site: AdminSite, request: HttpRequest) -> Context:
    form = PreviewForm(site, request)
    always = {"form": form, "approve_first": config().approve_first}
    if not form.is_valid():
        return always
    wanted = form.cleaned_data
    cart, customer, channel = wanted["products"], wanted.get("customer"), wanted.get("channel")
    shelves = preview(
        wanted["page"],
        cart,
        as_shopper(request),
        customer=customer,
        viewed=wanted["viewed"][::-1],  # the form has them in the order of viewing
        channel=channel or None,
        limit=wanted["limit"],
    )
    reasons = Reasons(
        cart,
        [entry for filled in shelves for entry in filled.entries],
        [each for filled in shelves for each in filled.left_out],
    )
    return always | {
        "heading": _heading(wanted["page"], cart, reasons),
        "shopper": _("For %(customer)s") % {"customer": customer}
        if customer is not None
        else _("For a guest"),
        "channel": channel and form.channels[channel],
        "shown": [
            (group.heading, [reasons.line(cart, entry) for entry in group.entries])
            for filled in shelves
            for group in groups_of(filled)
        ],
        "empty": [_label(SHELF_LABELS, filled.shelf.name) for filled in shelves if not filled.entries],
        "left_out": [
            (_label(SHELF_LABELS, filled.shelf.name), [reasons.line(cart, *each) for each in filled.left_out])
            for filled in shelves
            if filled.left_out
        ],
        "product": cart[0] if len(cart) == 1 else "",
    }


def _heading(page: str, cart: Sequence[str], reasons: Reasons) -> str:
    label = _label(PAGE_LABELS, page)
    return f"{label}: {reasons.names.joined(cart)}" if cart else label


def _label(labels: dict[str, Any], name: str) -> str:
    """A shop's own pages are called as PAGES calls them."""
    return str(labels.get(name) or capfirst(name.replace("_", " ")))
