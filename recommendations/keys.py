"""Product keys: a product's primary key as text."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.contrib.admin.utils import get_fields_from_path
from django.core.exceptions import ValidationError
from django.db.models import Field, IntegerField, Model

from recommendations.conf import config, stored_field

KEY_LENGTH = 255


class BadProduct(ValueError):
    """Not a product, nor a value that a product's primary key could have."""


def key_field() -> "Field[Any, Any]":
    return stored_field(config().product_class._meta.pk)


def is_product_class(model: type[Model]) -> bool:
    """Proxies and subclasses count: they share the primary key."""
    product = config().product_class
    return issubclass(model, product._meta.concrete_model or product)


def key_of(product: Any) -> str:
    """The key of a product, of a primary key, or of something on the way from a line to its product."""
    if isinstance(product, Model):
        product = _primary_key(product)
    column = key_field()
    with suppress(ValidationError):
        if product is not None and not isinstance(product, bool):
            value = column.to_python(str(product))
            key = str(value)
            in_range = not isinstance(column, IntegerField) or -(2**63) <= value < 2**63
            if in_range and 0 < len(key) <= KEY_LENGTH and "\0" not in key:
                return key
    raise BadProduct(f"{str(product)[:40]!r} is not a valid product id.")


def by_key(products: Iterable[Model]) -> dict[str, Model]:
    return {str(product.pk): product for product in products}


def is_several(products: Any) -> bool:
    return isinstance(products, Iterable) and not isinstance(products, str | bytes | Model)


def as_list(products: Any) -> list[Any]:
    return list(products) if is_several(products) else [products]


def _primary_key(instance: Model) -> Any:
    settings = config()
    if is_product_class(type(instance)):
        return instance.pk
    for path in settings.product_paths:
        hops = get_fields_from_path(settings.line_class, path)
        for start, hop in enumerate(hops):
            if isinstance(instance, hop.model):
                holder: Any = instance
                for step in hops[start:-1]:
                    holder = holder and getattr(holder, step.name)
                if (key := holder and getattr(holder, hops[-1].attname)) is not None:
                    return key
    raise BadProduct(
        f"A {instance._meta.label} is not a {settings.product_class._meta.label}, nor leads to one."
    )
