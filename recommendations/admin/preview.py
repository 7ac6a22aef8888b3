"""The page that shows a merchant what a shopper would see, and why. Serving composes it; this words it."""

from typing import Any

from django import forms
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommendations.admin.base import Context, require
from recommendations.admin.fields import LONGEST_SEARCH, ProductsField, search_on
from recommendations.admin.reasons import Reasons
from recommendations.admin.wording import labelled
from recommendations.host import customer_access
from recommendations.host.settings import config
from recommendations.host.staff import as_shopper
from recommendations.serving.preview import preview
from recommendations.serving.wording import groups_of

HEADINGS = (  # for no product, for one, and for more
    _("%(who)s is offered"),
    _("%(who)s, looking at %(cart)s, sees"),
    _("%(who)s, with this cart, sees"),
)


class PreviewForm(forms.Form):
    products = ProductsField(
        several=True, required=False, label=_("One product for its page, or several for a cart")
    )
    customer = forms.CharField(
        label=_("As this customer"),
        max_length=LONGEST_SEARCH,
        required=False,
        widget=forms.TextInput({"placeholder": _("Username, e-mail or id")}),
    )
    limit = forms.IntegerField(label=_("How many"), min_value=1, max_value=50, required=False)

    def __init__(self, site: AdminSite, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        self._site, self._request = site, request
        search_on(site, self)
        self.fields["limit"].widget.attrs["placeholder"] = config().list_length
        if not customer_access.may_view_orders(site, request):
            require(not request.GET.get("customer"))
            del self.fields["customer"]

    def clean_customer(self) -> Any:
        if not (text := self.cleaned_data["customer"]):
            return None
        if (customer := customer_access.find(self._site, self._request, text)) is None:
            raise ValidationError(_("No such customer has orders that you may view."))
        return customer


def context(site: AdminSite, request: HttpRequest) -> Context:
    form = PreviewForm(site, request)
    wanted = form.cleaned_data if form.is_valid() else {}
    cart, customer = wanted.get("products", ()), wanted.get("customer")
    always = {"form": form, "approve_first": config().approve_first}
    if not cart and customer is None:
        return always
    name = ("home", "product", "cart")[min(len(cart), 2)]
    page = preview(name, cart, as_shopper(request), customer=customer, limit=wanted["limit"])
    shown = [(group.heading, group.entries) for shelf in page for group in groups_of(shelf)]
    left_out = [each for shelf in page for each in shelf.left_out]
    entries = [entry for heading, entries in shown for entry in entries]
    reasons = Reasons(cart, [*entries, *(each.entry for each in left_out)])
    labelled(each.decision for each in left_out if each.decision)
    who = _("A shopper") if customer is None else customer
    return always | {
        "heading": HEADINGS[min(len(cart), 2)] % {"who": who, "cart": reasons.names.joined(cart)},
        "shown": [(heading, [reasons.line(cart, entry) for entry in entries]) for heading, entries in shown],
        "filtered": [reasons.line(cart, *each) for each in left_out],
        "product": cart[0] if len(cart) == 1 else "",
    }
