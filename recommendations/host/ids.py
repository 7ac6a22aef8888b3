"""The ids by which the API names products: primary keys, unless the settings choose another kind.

Inside the app a product is always known by its key, which is its primary key as text.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Field, Model
from django.utils.translation import gettext as _

from recommendations.host.keys import BadProduct, key_field, key_in
from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn, stored_field


def id_field() -> "Field[Any, Any]":
    """The product's field whose value is its id, or from which the converter makes its id."""
    name = config().product_id_field
    return stored_field(field_at(config().product_class, name)) if name else key_field()


def id_of(product: Model) -> Any:
    """The id of a product that has been loaded. None if its id field is empty."""
    return _as_id(getattr(product, config().product_id_field or "pk"))


def ids_of(keys: Iterable[str]) -> dict[str, Any]:
    """The id for each key. With PRODUCT_ID_FIELD this takes a query, and a deleted product's id is None."""
    wanted, name = list(dict.fromkeys(keys)), config().product_id_field
    if not name or not wanted:
        return {key: _as_id(key_field().to_python(key)) for key in wanted}
    rows = config().product_class._base_manager.filter(KeyIn("pk", wanted)).values_list("pk", name)
    return dict.fromkeys(wanted) | {str(key): _as_id(value) for key, value in rows}


def keys_of(ids: Iterable[Any]) -> dict[Any, str]:
    """The key for each id, in the order given. Raises `BadProduct` for an id that no product could have.

    With PRODUCT_ID_FIELD this takes a query, and leaves out the ids that belong to no product.
    """
    values, name = {given: value_in(given) for given in ids}, config().product_id_field
    if not name or not values:
        return values
    rows = config().product_class._base_manager.filter(**{f"{name}__in": set(values.values())})
    keys = {str(value): str(key) for value, key in rows.values_list(name, "pk")}
    return {given: keys[value] for given, value in values.items() if value in keys}


def value_in(given: Any) -> str:
    """The value of the id field that an id stands for, as text. This takes no query."""
    converter = config().id_converter
    try:
        value = key_in(id_field(), converter.to_python(str(given)) if converter else given)
    except ValueError:
        value = None
    if value is None:
        raise BadProduct(_("%(value)r is not a valid product id.") % {"value": str(given)[:40]})
    return value


def canonical(given: Any) -> Any:
    """An id that a caller sent, as the API itself writes it. This takes no query."""
    return _as_id(id_field().to_python(value_in(given)))


def _as_id(value: Any) -> Any:
    if value is None or value == "":
        return None
    converter = config().id_converter
    return converter.to_url(value) if converter else value
