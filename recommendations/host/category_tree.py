"""Categories inside categories: django-treebeard's, django-mptt's, or any with a `parent` foreign key."""

from typing import Any

from django.core.exceptions import ValidationError

from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn, stored_field


def with_descendants(key: str) -> set[str]:
    """The keys of a category and of all those below it. No query unless the categories form a tree."""
    settings = config()
    if not settings.category_field:
        return {key}
    field = stored_field(field_at(settings.product_class, settings.category_field))
    model: Any = field.model
    # Newer versions of django-treebeard have moved the method to the manager.
    below = getattr(model._default_manager, "get_descendants", getattr(model, "get_descendants", None))
    has_parent = any(each.name == "parent" and each.related_model is model for each in model._meta.fields)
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
