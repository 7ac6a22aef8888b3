"""Signing up, in and out, and a customer's list of orders."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.paginator import Paginator
from django.db import IntegrityError, transaction
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from shop.models import Order, OrderLine
from shop.visitor import VIEWED_COOKIE

PAGE_SIZE = 20


class SignUpView(LoginView):
    """Signing in with a new account. Like signing in, it returns to the page named by `next`."""

    form_class: Any = UserCreationForm
    template_name = "shop/sign_up.html"
    next_page = "shop:home"

    def get_form_kwargs(self) -> dict[str, Any]:
        arguments = super().get_form_kwargs()
        del arguments["request"]
        return arguments

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            with transaction.atomic():
                user = form.save()
        except IntegrityError:  # another request took the name after the form had checked it
            form.add_error("username", form.instance.unique_error_message(type(form.instance), ["username"]))
            return self.form_invalid(form)
        login(self.request, user)
        return redirect(self.get_success_url())


class SignOutView(LogoutView):
    """The next person at this browser must not see what the customer viewed."""

    next_page = "shop:home"

    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().post(request, *args, **kwargs)
        response.delete_cookie(VIEWED_COOKIE)
        return response


sign_in = LoginView.as_view(template_name="shop/sign_in.html", next_page="shop:home")
sign_out = SignOutView.as_view()
sign_up = SignUpView.as_view()


@never_cache
@require_safe
@login_required
def orders(request: HttpRequest) -> HttpResponse:
    lines = Prefetch("lines", OrderLine.objects.select_related("product").order_by("pk"))
    placed = Order.objects.filter(customer=request.user.pk).order_by("-placed_at", "-pk")
    page = Paginator(placed.prefetch_related(lines), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "shop/orders.html", {"page": page})
