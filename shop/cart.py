"""A shopper's cart, kept in the session."""

import time
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from django.http import HttpRequest

from shop.catalogue import available
from shop.models import Product, new_reference
from shop.visitor import visitor_of

MAX_QUANTITY = 99
MAX_PRODUCTS = 50
DOUBLE_TAP_SECONDS = 3


class CartError(Exception):
    """What the shopper asked for cannot be done; the message is written for them."""


class Line(NamedTuple):
    product: Product
    quantity: int
    added_at: datetime | None = None  # when the product first went into the cart

    @property
    def total(self) -> Decimal:
        return self.quantity * self.product.price

    @property
    def is_at_limit(self) -> bool:
        return self.quantity >= most_allowed(self.product)


class Contents(NamedTuple):
    lines: list[Line]
    notices: list[str]  # what had to change since the shopper last looked

    @property
    def products(self) -> list[Product]:
        return [line.product for line in self.lines]

    @property
    def total(self) -> Decimal:
        return sum((line.total for line in self.lines), Decimal(0))


def most_allowed(product: Product) -> int:
    return min(product.stock, MAX_QUANTITY)


def unavailable(name: str | None) -> str:
    return f"{name or 'Something you chose'} is no longer available"


class Cart:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._quantities: dict[str, int] = request.session.get("cart", {})
        # When each product went in, and its name, which the shop may have deleted since.
        self._added: dict[str, tuple[float, str]] = request.session.get("cart_added", {})

    def __contains__(self, product: Product) -> bool:
        return str(product.pk) in self._quantities

    @property
    def keys(self) -> list[int]:
        return list(map(int, self._quantities))

    @property
    def count(self) -> int:
        return sum(self._quantities.values())

    @property
    def reference(self) -> str:
        """The reference that these exact contents will be ordered under; every change gives a new one."""
        return str(self._request.session.get("cart_reference", ""))

    def was_just_changed_by(self, form: str) -> bool:
        """Whether this is the second tap of two. Each page's forms differ, if only in their CSRF token."""
        last_form, when = self._request.session.get("cart_change", ("", 0))
        return bool(form == last_form and time.time() - when < DOUBLE_TAP_SECONDS)

    def note_changed_by(self, form: str) -> None:
        self._request.session["cart_change"] = (form, time.time())

    def add(self, product: Product, quantity: int) -> None:
        self.set(product, self._quantities.get(str(product.pk), 0) + quantity)

    def set(self, product: Product, quantity: int) -> None:
        key = str(product.pk)
        if quantity > most_allowed(product):
            raise CartError(f"You can have at most {most_allowed(product)} of {product.name}.")
        if key not in self._quantities and len(self._quantities) >= MAX_PRODUCTS:
            raise CartError(f"A cart holds at most {MAX_PRODUCTS} different products.")
        self._added.setdefault(key, (time.time(), product.name))
        self._store(self._quantities | {key: quantity})

    def clear(self) -> None:
        self._store({})

    def review(self) -> Contents:
        """The contents, first cut down to what is still in stock."""
        products = available(channel=visitor_of(self._request).country).filter(pk__in=self._quantities)
        on_sale = {str(each.pk): each for each in products}
        lines, notices = [], []
        for key, quantity in self._quantities.items():
            when, name = self._added.get(key, (0, ""))
            if product := on_sale.get(key):
                lines.append(Line(product, min(quantity, product.stock), datetime.fromtimestamp(when, UTC)))
                if quantity > product.stock:
                    notices.append(f"We have only {product.stock} of {product.name} left.")
            else:
                notices.append(f"{unavailable(name)}, so we took it out of your cart.")
        if notices:
            self._store({str(line.product.pk): line.quantity for line in lines})
        return Contents(lines, notices)

    def _store(self, quantities: dict[str, int]) -> None:
        self._quantities = {key: quantity for key, quantity in quantities.items() if quantity}
        self._added = {key: added for key, added in self._added.items() if key in self._quantities}
        self._request.session.update(
            {"cart": self._quantities, "cart_added": self._added, "cart_reference": new_reference()}
        )
        self._request.session.pop("cart_change", None)
