"""The storefront's pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import get_text_list
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recommendations.tracking import record_purchase
from shop import catalogue
from shop.cart import MAX_QUANTITY, Cart, CartError, Contents, most_allowed
from shop.checkout import place_order
from shop.forms import SORTS, AddForm, BrowseForm, QuantityForm
from shop.models import Order

PAGE_SIZE = 24
ORDERS_REMEMBERED = 20
BAD_QUANTITY = f"Choose a product and a quantity of up to {MAX_QUANTITY}."


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    shelf = catalogue.available(request).order_by("-pk")[:6]
    return render(request, "shop/home.html", {"shelf": shelf, "nothing": []})


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    form = BrowseForm(request.GET)
    is_valid = form.is_valid()
    text, category, sort = (form.cleaned_data.get(name, "") for name in ("q", "category", "sort"))
    sort = sort or "name"
    found = catalogue.search(text, category) if is_valid else catalogue.listed().none()
    paginator = Paginator(found.order_by(sort, "pk"), PAGE_SIZE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "form": form,
        "text": text,
        "category": category,
        "sort": sort,
        "sorts": SORTS,
        "page": page,
        "page_numbers": paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1),
    }
    return render(request, "shop/browse.html", context, status=200 if is_valid else 400)


@require_safe
def product(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(catalogue.listed(), pk=pk)
    return render(request, "shop/product.html", {"product": shown, "most": most_allowed(shown)})


@never_cache
@require_safe
def cart(request: HttpRequest) -> HttpResponse:
    return render(request, "shop/cart.html", {"contents": _review(request)})


@require_POST
def add_to_cart(request: HttpRequest) -> HttpResponse:
    """Add one product, or all of a bundle."""
    form = AddForm(request.POST)
    if not form.is_valid():
        messages.warning(request, BAD_QUANTITY)
        return redirect("shop:cart")
    wanted = form.cleaned_data["product"]
    on_sale = catalogue.available(request).in_bulk(wanted)
    if len(on_sale) < len(wanted):
        messages.warning(request, "Something you chose is no longer available.")
    added = []
    for each in filter(None, map(on_sale.get, wanted)):
        try:
            Cart(request).add(each, form.cleaned_data["quantity"] or 1)
            added.append(each.name)
        except CartError as error:
            messages.warning(request, str(error))
    if added:
        messages.success(request, f"Added {get_text_list(added, 'and')} to your cart.")
    return redirect("shop:cart")


@require_POST
def set_quantity(request: HttpRequest, pk: int) -> HttpResponse:
    form = QuantityForm(request.POST)
    if not form.is_valid():
        messages.warning(request, BAD_QUANTITY)
    elif chosen := catalogue.available(request).filter(pk=pk).first():
        try:
            Cart(request).set(chosen, form.cleaned_data["quantity"])
        except CartError as error:
            messages.warning(request, str(error))
    return redirect("shop:cart")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def checkout(request: HttpRequest) -> HttpResponse:
    reference = request.POST.get("reference", "")
    placed = request.session.get("orders", [])
    if reference in placed:
        return redirect("shop:confirmation", reference)
    contents = _review(request)
    if not contents.lines:
        return redirect("shop:cart")
    if request.method != "POST":
        return render(request, "shop/checkout.html", {"contents": contents})

    current = Cart(request)
    if reference != current.reference or request.POST.get("total") != str(contents.total):
        messages.warning(request, "Your cart has changed. Please check it before you order.")
        return redirect("shop:checkout")
    try:
        order, is_new = place_order(reference, contents.lines)
    except CartError as error:
        messages.warning(request, str(error))
        return redirect("shop:cart")
    if is_new:
        record_purchase(request, [(line.product, line.total) for line in contents.lines])
    current.clear()
    request.session["orders"] = [*placed, reference][-ORDERS_REMEMBERED:]
    return redirect("shop:confirmation", order.reference)


@never_cache
@require_safe
def confirmation(request: HttpRequest, reference: str) -> HttpResponse:
    if reference not in request.session.get("orders", []):
        raise Http404("An order is shown only to the browser that placed it.")
    order = get_object_or_404(Order, reference=reference)
    lines = list(order.lines.select_related("product").order_by("pk"))
    context = {
        "order": order,
        "lines": lines,
        "total": sum(line.total for line in lines),
        "products": [line.product for line in lines if line.product],
    }
    return render(request, "shop/confirmation.html", context)


def _review(request: HttpRequest) -> Contents:
    contents = Cart(request).review()
    for notice in contents.notices:
        messages.warning(request, notice)
    return contents
