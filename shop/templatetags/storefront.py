"""Filters for the storefront's templates."""

from decimal import Decimal

from django import template
from django.utils.html import format_html

from shop.models import Product
from shop.pictures import picture_of

register = template.Library()


@register.filter
def money(amount: Decimal) -> str:
    return f"£{amount:,.2f}"


@register.filter
def total_price(products: list[Product]) -> Decimal:
    return sum((product.price for product in products), Decimal(0))


@register.filter
def picture(product: Product | None) -> str:
    symbol, is_emoji, tint = picture_of(product or Product(emoji="📦"))
    return format_html(
        '<span class="picture tint-{}" aria-hidden="true"><span class="{}">{}</span></span>',
        tint,
        "emoji" if is_emoji else "initials",
        symbol,
    )
