"""The RECOMMENDATIONS setting, typed. `checks` says what is wrong with it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.conf import settings
from django.core.signals import setting_changed
from django.db.models import Expression, F, Model, Q, QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.module_loading import import_string

from mining.ranking.options import Options
from recommendations.host.paths import field_at, fields_along

if TYPE_CHECKING:
    from rest_framework.serializers import BaseSerializer

MINING_SETTINGS = frozenset(option.name.upper() for option in fields(Options))


@dataclass(frozen=True)
class Config:
    """One field for each key of the setting, in lower case; the miner's own keys are in `mining`."""

    line_model: str = ""
    order_field: str = "order"
    product_field: str | Sequence[str] = "product"
    time_field: str | None = None
    customer_field: str | None = None
    channel_field: str | None = None
    exclude_lines: Mapping[str, Any] | Q = field(default_factory=dict)
    line_source: str | None = None
    product_model: str | None = None
    available_products: str = ""
    category_field: str | None = None
    text_fields: Sequence[str] | None = None
    price_field: str | None = None
    margin_field: str | F | Expression | None = None
    added_field: str | None = None
    search_fields: Sequence[str] | None = None
    product_serializer: str | None = None
    product_id_field: str | None = None
    product_id_converter: str | None = None
    staff_permission: str | None = None
    database: str | None = None
    history: timedelta | None = None
    mine_every: timedelta = timedelta(hours=1)
    min_new_buyers: int = 10
    shards: int = 1
    approve_first: bool = False
    list_length: int = 4
    pages: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    filters: Mapping[str, str] = field(default_factory=dict)
    track: bool = False
    consent: str | None = None
    currency: str = ""
    mining: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def line_class(self) -> type[Model]:
        return apps.get_model(self.line_model)

    @cached_property
    def product_paths(self) -> list[str]:
        """ORM paths from a line to its product; the first that is not null wins."""
        if self.line_source:
            return []
        return [self.product_field] if isinstance(self.product_field, str) else list(self.product_field)

    @cached_property
    def product_class(self) -> type[Model]:
        if self.product_model:
            return apps.get_model(self.product_model)
        model: type[Model] = field_at(self.line_class, self.product_paths[0]).related_model  # type: ignore[assignment]
        return model

    @cached_property
    def parent_paths(self) -> list[str]:
        """ORM paths from a variant to the product that it rolls up to, where both are of one model."""
        own = self.product_paths[-1] + "__" if self.product_paths else ""
        return [path.removeprefix(own) for path in self.product_paths if path.startswith(own)]

    @cached_property
    def has_many_categories(self) -> bool:
        """Whether a product can be in several categories."""
        hops = fields_along(self.product_class, self.category_field) if self.category_field else []
        return any(hop.many_to_many or hop.one_to_many for hop in hops)

    @cached_property
    def exclusions(self) -> list[Q]:
        """A line that meets any one of these is left out."""
        if isinstance(self.exclude_lines, Q):
            return [self.exclude_lines]
        return [Q(lookup) for lookup in self.exclude_lines.items()]

    @cached_property
    def available(self) -> Callable[[HttpRequest | None], QuerySet[Any]]:
        return import_string(self.available_products)  # type: ignore[no-any-return]

    @cached_property
    def source(self) -> Callable[[], Iterable[Sequence[Any]]] | None:
        return import_string(self.line_source) if self.line_source else None

    @cached_property
    def serializer(self) -> "type[BaseSerializer[Any]] | None":
        return import_string(self.product_serializer) if self.product_serializer else None

    @cached_property
    def id_converter(self) -> Any:
        """An object with `to_python` and `to_url`, as Django's path converters have."""
        return import_string(self.product_id_converter)() if self.product_id_converter else None

    @cached_property
    def staff_may(self) -> Callable[[Any, str], bool] | None:
        return import_string(self.staff_permission) if self.staff_permission else None

    @cached_property
    def consent_given(self) -> Callable[[HttpRequest], bool] | None:
        return import_string(self.consent) if self.consent else None

    def options(self, **overrides: Any) -> Options:
        return Options(**{**self.mining, **overrides})


OWN_SETTINGS = frozenset(option.name.upper() for option in fields(Config)) - {"MINING"}


@cache
def config() -> Config:
    given = getattr(settings, "RECOMMENDATIONS", {})
    return Config(
        **{name.lower(): value for name, value in given.items() if name in OWN_SETTINGS},
        mining={name.lower(): value for name, value in given.items() if name in MINING_SETTINGS},
    )


@receiver(setting_changed)
def _forget(setting: str, **kwargs: Any) -> None:
    if setting == "RECOMMENDATIONS":
        config.cache_clear()
