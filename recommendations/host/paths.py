"""ORM paths, such as "order__user", and the fields along them."""

from typing import Any

from django.core.exceptions import FieldError
from django.db.models import Field, Model

LANGUAGE_FIELD = "language_code"  # marks a table of translations, such as django-parler's


def fields_along(model: type[Model], path: str) -> list[Any]:
    """Each is a field, or the reverse side of a relation."""
    name, _, rest = path.partition("__")
    field = model._meta.get_field(name)
    if not rest:
        return [field]
    if not isinstance(field.related_model, type):
        raise FieldError(f"{name!r} does not lead to one model")
    return [field, *fields_along(field.related_model, rest)]


def field_at(model: type[Model], path: str) -> "Field[Any, Any]":
    return fields_along(model, path)[-1]  # type: ignore[no-any-return]


def own_fields(model: type[Model]) -> list[Any]:
    """Those that are columns of the model's rows."""
    return [field for field in model._meta.get_fields() if field.concrete and not field.many_to_many]


def generic_relation(column: Any) -> Any:
    """The generic relation whose object id is in this column, if there is one."""
    relations = column.model._meta.get_fields()
    return next((each for each in relations if getattr(each, "fk_field", None) == column.name), None)


def translation_tables(model: type[Model]) -> dict[str, type[Model]]:
    """The models that hold this one's translated fields, by the name of the relation that leads to each."""
    relations: Any = model._meta.get_fields()
    return {
        relation.name: relation.related_model
        for relation in relations
        if relation.auto_created and not relation.concrete
        if LANGUAGE_FIELD in (field.name for field in own_fields(relation.related_model))
    }
