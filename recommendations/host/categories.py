"""The host's categories. A category's key is the value of CATEGORY_FIELD, as text."""

import json
from collections.abc import Container, Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, Field, Model, OuterRef, Q, Subquery

from recommendations.host.caching import uncached
from recommendations.host.keys import is_several
from recommendations.host.paths import field_at, own_fields
from recommendations.host.settings import config
from recommendations.store.expressions import JsonArray, KeyIn, stored_field


def key_of(category: Any) -> str:
    """Takes a category, or the value of CATEGORY_FIELD. A foreign key need not hold the primary key."""
    if isinstance(category, Model) and (path := config().category_field):
        category = getattr(category, stored_field(field_at(config().product_class, path)).attname)
    return str(getattr(category, "pk", category))


def keys_of(categories: Any) -> list[str]:
    """Takes one category or several."""
    return list(map(key_of, categories if is_several(categories) else [categories]))


def within(keys: Iterable[str]) -> Q:
    """The condition that a product is in one of these categories, or in a category below one.

    It is a subquery, so that a caller's own condition on a many-to-many field may ask for another category.
    """
    wanted = set[str]().union(*map(with_descendants, keys))
    members = config().product_class._base_manager.filter(Q((f"{config().category_field}__in", wanted)))
    return Q(pk__in=members.values("pk"))


def expression() -> F | Subquery:
    """What to annotate products with, so that `from_annotation` can tell their categories."""
    model, path = config().product_class, str(config().category_field)
    if not config().has_many_categories:
        return F(path)
    return Subquery(model._base_manager.filter(pk=OuterRef("pk")).order_by().values_list(JsonArray(F(path))))


def from_annotation(value: Any) -> frozenset[str]:
    if not config().has_many_categories:
        return frozenset(() if value in (None, "") else [str(value)])
    to_python = _column().to_python
    return frozenset(str(to_python(each)) for each in json.loads(value or "[]") if each not in (None, ""))


def _column() -> "Field[Any, Any]":
    return stored_field(field_at(config().product_class, str(config().category_field)))


def names(keys: Container[str] | None = None) -> dict[str, str]:
    """Names by key, in alphabetical order. Ask for few: in a tree, each name may cost a query."""
    settings = config()
    if not (path := settings.category_field):
        return {}
    field: Any = field_at(settings.product_class, path)
    if field.is_relation:
        categories = field.related_model._default_manager.all()
        named = {getattr(category, field.target_field.attname): category for category in categories}
    else:
        labels = dict(field.flatchoices)
        values = settings.product_class._default_manager.order_by().values_list(path, flat=True).distinct()
        named = {value: labels.get(value, value) for value in values if value not in (None, "")}
    texts = {str(key): str(name) for key, name in named.items() if keys is None or str(key) in keys}
    return dict(sorted(texts.items(), key=lambda category: category[1].casefold()))


def form_a_tree() -> bool:
    """Whether the categories are django-treebeard's or django-mptt's, or have a `parent` foreign key."""
    if not config().category_field:
        return False
    model = _column().model
    has_parent = any(each.name == "parent" and each.related_model is model for each in own_fields(model))
    return not issubclass(config().product_class, model) and bool(has_parent or _get_descendants(model))


def tree_keys() -> list[str]:
    """The keys of all the categories of a tree."""
    field = _column()
    return list(map(str, uncached(field.model._base_manager.values_list(field.attname, flat=True))))


def _get_descendants(model: Any) -> Any:
    """Newer versions of django-treebeard have moved the method to the manager."""
    return getattr(model._default_manager, "get_descendants", getattr(model, "get_descendants", None))


def with_descendants(key: str) -> set[str]:
    """The keys of a category and of all those below it. No query unless the categories form a tree."""
    if not form_a_tree():
        return {key}
    field = _column()
    model: Any = field.model
    below = _get_descendants(model)
    try:
        level = list(model._default_manager.filter(**{field.name: key}))
    except (ValueError, ValidationError):  # decided under another CATEGORY_FIELD
        return {key}
    if below:
        return {key} | {str(getattr(each, field.attname)) for top in level for each in below(top)}
    found = set(level)
    while level:
        children = model._default_manager.filter(KeyIn("parent__pk", [str(each.pk) for each in level]))
        level = list(set(children) - found)
        found.update(level)
    return {key} | {str(getattr(each, field.attname)) for each in found}
