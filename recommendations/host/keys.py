"""Product keys: a product's primary key as text."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db.models import Field, IntegerField, Model
from django.utils.translation import gettext as _

from recommendations.host.paths import fields_along, generic_relation, own_fields
from recommendations.host.settings import config
from recommendations.models.fields import KEY_LENGTH
from recommendations.store.expressions import stored_field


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
    if key := key_in(key_field(), product):
        return key
    raise BadProduct(_("%(value)r is not a valid product id.") % {"value": str(product)[:40]})


def key_in(column: "Field[Any, Any]", given: Any) -> str | None:
    """A value as text, in the one spelling that the column gives it. None if the column could not hold it."""
    if given is None or isinstance(given, bool):
        return None
    try:
        value = column.to_python(str(given))
    except ValidationError:
        return None
    key = str(value)
    in_range = not isinstance(column, IntegerField) or -(2**63) <= value < 2**63
    return key if in_range and 0 < len(key) <= KEY_LENGTH and "\0" not in key else None


def by_key(products: Iterable[Model]) -> dict[str, Model]:
    return {str(product.pk): product for product in products}


def is_several(products: Any) -> bool:
    return isinstance(products, Iterable) and not isinstance(products, str | bytes | Model)


def as_list(products: Any) -> list[Any]:
    """One product or several, without any line whose product has been deleted.

    A cart may also hold things of other models, such as gift cards. They are left out too.
    """
    if not is_several(products):
        _require_route(products)
        products = [products]
    return [each for each in products if not _is_line(each) or _last_step(each)]


def product_behind(given: Any) -> Any:
    """For a line or a variant of another model, the product that it leads to."""
    step = _last_step(given) if _is_line(given) else None
    if not step:
        return given
    owner, column = step
    return getattr(owner, (generic_relation(column) or column).name)


def _is_line(given: Any) -> bool:
    return isinstance(given, Model) and not is_product_class(type(given))


def _primary_key(instance: Model) -> Any:
    if not _is_line(instance):
        return instance.pk
    _require_route(instance)
    step = _last_step(instance)
    return step and getattr(step[0], step[1].attname)


def _last_step(instance: Model) -> tuple[Model, Any] | None:
    """The object, and its field, that holds the product's key; None if it leads to no product."""
    for *steps, last in _routes_from(instance):
        owner: Any = instance
        for step in steps:
            owner = owner and getattr(owner, step.name)
        if owner and getattr(owner, last.attname) is not None and _names_product(owner, last):
            return owner, last
    return None


def _names_product(owner: Model, column: Any) -> bool:
    """The id in a generic relation may be that of any model."""
    relation = generic_relation(column)
    if relation is None:
        return True
    link: Any = owner._meta.get_field(relation.ct_field)
    kind = getattr(owner, link.attname)
    model = kind and link.related_model.objects.db_manager(owner._state.db).get_for_id(kind).model_class()
    return bool(model) and is_product_class(model)


def _require_route(given: Any) -> None:
    if _is_line(given) and not _routes_from(given):
        raise BadProduct(f"A {given._meta.label} is not a product, and has no relation that leads to one.")


def _routes_from(instance: Model) -> list[list[Any]]:
    return _routes(type(instance), config().line_model, tuple(config().product_paths))


@cache
def _routes(model: type[Model], line_model: str, paths: tuple[str, ...]) -> list[list[Any]]:
    """The rest of each product path, from where `model` joins it. A cart's line joins as an order's."""
    routes = []
    for path in paths:
        hops = fields_along(apps.get_model(line_model), path)
        for start, hop in enumerate(hops):
            alike = [own for own in own_fields(model) if own == hop or _same_target(own, hop)]
            if alike:
                routes.append([min(alike, key=lambda own: own.name != hop.name), *hops[start + 1 :]])
                break
    return routes or [[own] for own in own_fields(model) if generic_relation(own)]


def _same_target(one: "Field[Any, Any]", other: "Field[Any, Any]") -> bool:
    return one.is_relation and one.related_model is other.related_model
