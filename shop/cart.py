"""A shopper's cart, kept in the session."""

from decimal import Decimal
from typing import NamedTuple

from django.http import HttpRequest

from shop.catalogue import available
from shop.models import Product, new_reference

MAX_QUANTITY = 99
MAX_PRODUCTS = 50


class CartError(Exception):
    """What the shopper asked for cannot be done; the message is written for them."""


class Line(NamedTuple):
    product: Product
    quantity: int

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


class Cart:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._quantities: dict[str, int] = request.session.get("cart", {})

    @property
    def count(self) -> int:
        return sum(self._quantities.values())

    @property
    def reference(self) -> str:
        """The reference that these exact contents will be ordered under; every change gives a new one."""
        return str(self._request.session.get("cart_reference", ""))

    def add(self, product: Product, quantity: int) -> None:
        self.set(product, self._quantities.get(str(product.pk), 0) + quantity)

    def set(self, product: Product, quantity: int) -> None:
        key = str(product.pk)
        if quantity > most_allowed(product):
            raise CartError(f"You can have at most {most_allowed(product)} of {product.name}.")
        if key not in self._quantities and len(self._quantities) >= MAX_PRODUCTS:
            raise CartError(f"A cart holds at most {MAX_PRODUCTS} different products.")
        self._store(self._quantities | {key: quantity})

    def clear(self) -> None:
        self._store({})

    def review(self) -> Contents:
        """The contents, first cut down to what is still in stock."""
        on_sale = {str(each.pk): each for each in available(self._request).filter(pk__in=self._quantities)}
        lines, notices = [], []
        if len(on_sale) < len(self._quantities):
            notices.append("Something in your cart is no longer available, so we took it out.")
        for key, quantity in self._quantities.items():
            if product := on_sale.get(key):
                lines.append(Line(product, min(quantity, product.stock)))
                if quantity > product.stock:
                    notices.append(f"We have only {product.stock} of {product.name} left.")
        if notices:
            self._store({str(line.product.pk): line.quantity for line in lines})
        return Contents(lines, notices)

    def _store(self, quantities: dict[str, int]) -> None:
        self._quantities = {key: quantity for key, quantity in quantities.items() if quantity}
        self._request.session.update({"cart": self._quantities, "cart_reference": new_reference()})
