"""Turn text from a request into a condition on products, by a lookup that the host named."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import BooleanField, Field, Q
from django.utils.translation import gettext as _

from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import stored_field

# Those that compare a field with values of its own type.
LOOKUPS = frozenset(
    {"exact", "iexact", "in", "lt", "lte", "gt", "gte", "contains", "icontains", "startswith", "istartswith"}
)
# The API's own parameters.
RESERVED = frozenset(
    {"product", "limit", "source", "exclude", "personal", "placement", "shelf", "format"}
    | {"category", "per_category", "other_categories", "variety"}
    | {"page", "offset", "channel", "viewed", "remember"}
)


def column_of(lookup: str) -> "Field[Any, Any]":
    path, _, last = lookup.rpartition("__")
    column = field_at(config().product_class, path if path and last in LOOKUPS else lookup)
    return stored_field(column)


def value_for(lookup: str, text: str) -> Any:
    """Raises Django's `ValidationError` for text that the field could not hold."""
    column = column_of(lookup)
    value = column.to_python(text.capitalize() if isinstance(column, BooleanField) else text)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValidationError(_("Enter a number."))
    column.run_validators(value)
    return value


def condition(lookup: str, texts: Sequence[str]) -> Q:
    """A product may match any one of several values."""
    values = [value_for(lookup, text) for text in texts]
    choices = [values] if lookup.endswith("__in") else values
    return reduce(or_, (Q((lookup, each)) for each in choices), Q())
