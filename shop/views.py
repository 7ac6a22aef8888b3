"""The storefront's pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import get_text_list
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recommendations.tracking import record_purchase
from shop import catalogue
from shop.cart import MAX_QUANTITY, Cart, CartError, Contents, most_allowed, unavailable
from shop.checkout import place_order
from shop.forms import SORTS, AddForm, BrowseForm, QuantityForm
from shop.models import Order
from shop.search import search
from shop.visitor import visitor_of

PAGE_SIZE = 24
ORDERS_REMEMBERED = 20
BAD_QUANTITY = f"Choose a product and a quantity of up to {MAX_QUANTITY}."


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    newest = catalogue.available().order_by("-pk")[:6]
    return render(request, "shop/home.html", {"newest": newest})


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    form = BrowseForm(request.GET)
    is_valid = form.is_valid()
    text, category, sort = (form.cleaned_data.get(name, "") for name in ("q", "category", "sort"))
    found = catalogue.sold_in(visitor_of(request).country, catalogue.listed())
    if not is_valid:
        found = found.none()
    if category:
        found = found.filter(category=category)
    if text:
        found = search(found, text)
    else:
        sort = sort or "name"
    paginator = Paginator(found.order_by(sort, "pk") if sort else found, PAGE_SIZE)
    context = {
        "form": form,
        "text": text,
        "category": category,
        "sort": sort,
        "sorts": {"": "Best match"} | SORTS if text else SORTS,
        "page": paginator.get_page(request.GET.get("page")),
    }
    return render(request, "shop/browse.html", context, status=200 if is_valid else 400)


@require_safe
def product(request: HttpRequest, pk: int) -> HttpResponse:
    shown, visitor = get_object_or_404(catalogue.listed(), pk=pk), visitor_of(request)
    context = {
        "product": shown,
        "most": most_allowed(shown),
        "is_withheld": visitor.country and shown.not_sold_in.contains(visitor.country),
    }
    response = render(request, "shop/product.html", context)
    visitor.remember_viewed(response, shown)
    return response


@require_POST
def choose_country(request: HttpRequest) -> HttpResponse:
    """Return to the same page, in another country."""
    visitor = visitor_of(request)
    address = request.POST.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    response = HttpResponseRedirect(address if is_ours else reverse("shop:home"))
    visitor.remember_country(response, request.POST.get("country", ""))
    return response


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
    current = Cart(request)
    if current.was_just_changed_by(request.POST.urlencode()):
        return redirect("shop:cart")
    wanted = form.cleaned_data["product"]
    on_sale = catalogue.available(channel=visitor_of(request).country).in_bulk(wanted)
    gone = [key for key in wanted if key not in on_sale]
    for name in dict.fromkeys(map(catalogue.known_names(gone).get, gone)):
        messages.warning(request, f"{unavailable(name)}.")
    added = []
    for each in filter(None, map(on_sale.get, wanted)):
        if len(wanted) > 1 and each in current:
            messages.info(request, f"You already have {each.name} in your cart.")
            continue
        try:
            current.add(each, form.cleaned_data["quantity"] or 1)
            added.append(each.name)
        except CartError as error:
            messages.warning(request, str(error))
    if added:
        current.note_changed_by(request.POST.urlencode())
        messages.success(request, f"Added {get_text_list(added, 'and')} to your cart.")
    return redirect("shop:cart")


@require_POST
def set_quantity(request: HttpRequest, pk: int) -> HttpResponse:
    form = QuantityForm(request.POST)
    if not form.is_valid():
        messages.warning(request, BAD_QUANTITY)
    elif chosen := catalogue.available(channel=visitor_of(request).country).filter(pk=pk).first():
        try:
            Cart(request).set(chosen, form.cleaned_data["quantity"])
            return redirect(f"{reverse('shop:cart')}#line-{pk}")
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
        order, is_new = place_order(reference, contents.lines, request.user.pk, visitor_of(request).country)
    except CartError as error:
        messages.warning(request, str(error))
        return redirect("shop:cart")
    if is_new:
        record_purchase(
            request, [(each.product, each.total, each.added_at) for each in contents.lines], order=order
        )
    current.clear()
    request.session["orders"] = [*placed, reference][-ORDERS_REMEMBERED:]
    return redirect("shop:confirmation", order.reference)


@never_cache
@require_safe
def confirmation(request: HttpRequest, reference: str) -> HttpResponse:
    """Shown to the order's customer, or to the browser in which a guest placed it."""
    order = get_object_or_404(Order, reference=reference)
    is_from_here = reference in request.session.get("orders", [])
    if not (order.customer_id == request.user.pk if order.customer_id else is_from_here):
        raise Http404("The order is someone else's.")
    lines = list(order.lines.select_related("product").order_by("pk"))
    context = {
        "order": order,
        "is_new": is_from_here and order.status == Order.Status.PLACED,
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
