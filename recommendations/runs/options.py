"""The settings that a run mines by."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from django.db.models import Q, QuerySet

from mining.ranking.options import Options
from recommendations.host.keys import key_of
from recommendations.host.settings import config

LINE_SETTINGS = [
    "line_model",
    "order_field",
    "product_field",
    "time_field",
    "customer_field",
    "channel_field",
]
CATALOGUE_SETTINGS = ["category_field", "text_fields", "price_field"]


def mining_options(overrides: Mapping[str, Any] | None = None) -> Options:
    options = config().options(**overrides or {})
    if isinstance(options.min_support, Mapping):
        return replace(
            options, min_support={key_of(key): value for key, value in options.min_support.items()}
        )
    return options


def recorded_settings(options: Options) -> dict[str, Any]:
    """The settings that shape the rules, as JSON holds them."""
    settings = config()
    source = ["line_source"] if settings.source else LINE_SETTINGS
    values = {name: getattr(settings, name) for name in (*source, *CATALOGUE_SETTINGS, "history")}
    values["exclude_lines"] = settings.exclude_lines
    values |= {
        option.name: getattr(options, option.name) for option in fields(options) if option.name != "threads"
    }
    given = {
        name.upper(): "inf" if value == math.inf else value
        for name, value in values.items()
        if value is not None
    }
    recorded: dict[str, Any] = json.loads(json.dumps(given, default=_plain))
    return recorded


def _plain(value: Any) -> Any:
    """The same in every process, unlike the `str` of a set or a subquery. A queryset is not evaluated."""
    if isinstance(value, Q):
        return value.deconstruct()[1:]
    if isinstance(value, QuerySet):
        return f"<query on {value.model._meta.label}>"
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return re.sub(r" at 0x\w+", "", str(value))
