"""The host's categories. A category's key is the value of CATEGORY_FIELD, as text."""

from collections.abc import Container
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model

from recommendations.host.paths import field_at, own_fields
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn, stored_field


def key_of(category: Any) -> str:
    """Takes a category, or the value of CATEGORY_FIELD. A foreign key need not hold the primary key."""
    if isinstance(category, Model) and (path := config().category_field):
        category = getattr(category, stored_field(field_at(config().product_class, path)).attname)
    return str(getattr(category, "pk", category))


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


def with_descendants(key: str) -> set[str]:
    """The keys of a category and of all those below it. No query unless the categories form a tree:
    django-treebeard's, django-mptt's, or any with a `parent` foreign key."""
    settings = config()
    if not settings.category_field:
        return {key}
    field = stored_field(field_at(settings.product_class, settings.category_field))
    model: Any = field.model
    # Newer versions of django-treebeard have moved the method to the manager.
    below = getattr(model._default_manager, "get_descendants", getattr(model, "get_descendants", None))
    has_parent = any(each.name == "parent" and each.related_model is model for each in own_fields(model))
    if issubclass(settings.product_class, model) or not (has_parent or below):
        return {key}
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
