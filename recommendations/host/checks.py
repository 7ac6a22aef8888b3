"""System checks: every wrong setting gets an id and a hint. None of them touches the database."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from difflib import get_close_matches
from inspect import signature
from typing import Any
from unicodedata import category

from django.conf import settings
from django.core.checks import Error
from django.core.exceptions import ImproperlyConfigured
from django.db import connections, router
from django.db.models import DateField, DecimalField, F, FloatField, IntegerField, ManyToManyField, Model, Q
from django.utils.module_loading import import_string

from mining.ranking.options import Options
from recommendations.host import filters
from recommendations.host.addresses import api_address
from recommendations.host.availability import takes_channel
from recommendations.host.paths import field_at, fields_along, generic_relation, own_fields
from recommendations.host.settings import MINING_SETTINGS, OWN_SETTINGS, Config, config
from recommendations.models import DailyTotal
from recommendations.store.expressions import stored_field


class _Errors(list[Error]):
    def add(self, number: int, message: str, hint: str) -> None:
        self.append(Error(message, hint=hint, id=f"recommendations.E{number:03}"))

    @contextmanager
    def of(self, name: str, number: int, hint: str) -> Iterator[None]:
        """Whatever the block raises is what is wrong with this setting."""
        try:
            yield
        except Exception as error:  # the host's own code and lookups run here
            value, cause = getattr(config(), name.lower()), f": {error}".removesuffix(": ").rstrip(".")
            problem = "is required." if value == "" else f"cannot be {value!r}{cause}."
            self.add(number, f"RECOMMENDATIONS[{name!r}] {problem}", hint)


def check_settings(**kwargs: Any) -> list[Error]:
    errors, known = _Errors(), sorted(OWN_SETTINGS | MINING_SETTINGS)
    if not isinstance(getattr(settings, "RECOMMENDATIONS", None), Mapping):
        hint = 'Add RECOMMENDATIONS = {"LINE_MODEL": "app.OrderLine", "AVAILABLE_PRODUCTS": "app.function"}.'
        errors.add(1, "RECOMMENDATIONS must be a dict.", hint)
        return errors
    # Each stage needs the models that those before it find, and would only repeat why it has none.
    for stage in (_check_lines, _check_product_model, _check_product_field, _check_details):
        if not errors:
            stage(config(), errors)
    for name in sorted(settings.RECOMMENDATIONS.keys() - known, key=str):
        close = get_close_matches(str(name).upper(), known, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {', '.join(known)}."
        errors.add(2, f"RECOMMENDATIONS has an unknown key {name!r}.", hint)
    for name, value in config().mining.items():
        try:
            Options(**{name: value})
        except ValueError as error:
            message = f"RECOMMENDATIONS[{name.upper()!r}]{str(error).removeprefix(name)}."
            errors.add(20, message, "Remove it to get the default.")
    parts = [*settings.INSTALLED_APPS, *(entry.get("ENGINE", "") for entry in settings.DATABASES.values())]
    if any(part.startswith(("django_tenants", "tenant_schemas")) for part in parts):
        hint = "Shops are told apart by database, not by schema. Give each a database of its own."
        errors.add(30, "A schema for each shop, as django-tenants makes, is not supported.", hint)
    return errors


def require_valid_settings() -> None:
    """Celery workers run the system checks but ignore the result."""
    if errors := check_settings():
        raise ImproperlyConfigured(" ".join(f"{error.msg} {error.hint}" for error in errors))


def _check_lines(given: Config, errors: _Errors) -> None:
    if given.line_source:
        hint = "Give the dotted path of a function that returns (order, product, time) rows."
        with errors.of("LINE_SOURCE", 4, hint):
            _need(callable(given.source))
            _need(not given.line_model and not given.exclude_lines, "remove LINE_MODEL and EXCLUDE_LINES")
    else:
        with errors.of("LINE_MODEL", 3, 'Name the model of an order\'s lines, such as "shop.OrderLine".'):
            _need(given.line_class)


def _check_product_model(given: Config, errors: _Errors) -> None:
    with errors.of("PRODUCT_MODEL", 5, 'Name a model, such as "shop.Product". LINE_SOURCE needs it.'):
        if given.product_model or given.line_source:
            _need(given.product_model)
            _need(given.product_class._meta.pk.concrete, "its primary key has several columns")


def _check_product_field(given: Config, errors: _Errors) -> None:
    hint = (
        'Give the ORM path from a line to its product, such as "product" or "variant__product", or a list of '
        "such paths to one model. It must end in a foreign key to the primary key. For a plain key or a "
        'generic relation, give the column that holds the key, such as "object_id", and set PRODUCT_MODEL.'
    )
    with errors.of("PRODUCT_FIELD", 6, hint):
        _need(given.line_source or given.product_paths)
        for path in given.product_paths:
            end = _column(given.line_class, path)
            _need(given.product_model or (end.is_relation and end.related_model is given.product_class))
            key = stored_field(given.product_class._meta.pk)
            if end.is_relation:
                if stored_field(end) != key and end.related_model is given.product_class:
                    raise ValueError(f"it holds no primary key. Give '{path}__{key.name}' and PRODUCT_MODEL")
                _need(stored_field(end) == key)
            elif not generic_relation(end):
                others = {field.name for field in own_fields(given.product_class) if not field.primary_key}
                _need(end.name not in others, f"a product's {end.name} is not its primary key")


def _check_details(given: Config, errors: _Errors) -> None:
    if not given.line_source:
        with errors.of("ORDER_FIELD", 7, 'Give the ORM path from a line to its order, such as "order".'):
            _column(given.line_class, given.order_field)
        with errors.of("TIME_FIELD", 8, 'Give the ORM path to a date or datetime: "order__placed_at".'):
            if given.time_field is not None:
                _need(isinstance(_column(given.line_class, given.time_field), DateField))
        with errors.of("EXCLUDE_LINES", 9, 'Give a Q, or lookups on a line: {"order__paid": False}.'):
            _need(isinstance(given.exclude_lines, Mapping | Q))
            given.line_class._default_manager.exclude(*given.exclusions)
    with errors.of("CUSTOMER_FIELD", 22, 'Give the ORM path from a line to its customer: "order__user".'):
        if given.customer_field is not None:
            _need(not given.line_source, "a LINE_SOURCE gives the customer as the fourth value of each row")
            _column(given.line_class, given.customer_field)
    hint = (
        "Give the dotted path of a function that takes the request (or None) and returns a queryset of the "
        "products that may be shown. There is no default, which could publish drafts."
    )
    with errors.of("AVAILABLE_PRODUCTS", 10, hint):
        arguments = {"channel": None} if takes_channel(given.available) else {}
        signature(given.available).bind(None, **arguments)
    with errors.of("CATEGORY_FIELD", 11, 'Give the ORM path from a product to its category: "category".'):
        if given.category_field is not None:
            _column(given.product_class, given.category_field, several=True)
    hint = 'Give the ORM path to what one unit of a product earns, or an expression: F("price") - F("cost").'
    with errors.of("MARGIN_FIELD", 60, hint):
        if (margin := given.margin_field) is not None:
            if isinstance(margin, str):
                _column(given.product_class, margin)
                margin = F(margin)
            products = given.product_class._base_manager.annotate(alsobought_margin=margin)
            output = products.query.annotations["alsobought_margin"].output_field
            _need(isinstance(output, DecimalField | FloatField | IntegerField), "it is not a number")
    with errors.of("SEARCH_FIELDS", 12, 'Give a list of a product\'s text fields, such as ["name", "sku"].'):
        if given.search_fields is not None:
            _need(given.search_fields and isinstance(given.search_fields, list | tuple))
            _need(not any(field_at(given.product_class, path).is_relation for path in given.search_fields))
    with errors.of("PRODUCT_SERIALIZER", 13, "Give the dotted path of a REST framework serializer class."):
        if given.serializer is not None:  # only then is the slow import needed
            _need(issubclass(given.serializer, import_string("rest_framework.serializers.BaseSerializer")))
    with errors.of("DATABASE", 14, "Give an alias from DATABASES to read order lines from."):
        _need(given.database is None or given.database in settings.DATABASES)
    with errors.of("HISTORY", 15, "Give a positive timedelta, such as timedelta(days=365)."):
        if given.history is not None:
            _need(_is_period(given.history))
            _need(given.time_field or given.line_source, "it needs TIME_FIELD")
    with errors.of("MINE_EVERY", 16, "Give a positive timedelta, such as timedelta(hours=1)."):
        _need(_is_period(given.mine_every))
    with errors.of("MIN_NEW_BUYERS", 50, "Give a number from 1 up. With 1, no order waits."):
        _need(type(given.min_new_buyers) is int and given.min_new_buyers >= 1)
    with errors.of("SHARDS", 17, "Give a number from 1 to 256."):
        _need(type(given.shards) is int and 1 <= given.shards <= 256)
    with errors.of("APPROVE_FIRST", 18, "Give True or False."):
        _need(isinstance(given.approve_first, bool))
    with errors.of("LIST_LENGTH", 31, "Give a number from 1 to 50."):
        _need(type(given.list_length) is int and 1 <= given.list_length <= 50)
    with errors.of("FILTERS", 32, 'Give a lookup on a product for each name: {"max_price": "price__lte"}.'):
        for name, lookup in given.filters.items():
            _need(name.isidentifier() and name not in filters.RESERVED, f"{name!r} cannot name a parameter")
            filters.column_of(lookup)
    _check_catalogue(given, errors)
    _check_api(given, errors)
    _check_tracking(given, errors)


def _check_catalogue(given: Config, errors: _Errors) -> None:
    hint = 'Give a list of ORM paths from a product to text, its name first: ["title", "brand__name"].'
    with errors.of("TEXT_FIELDS", 51, hint):
        if given.text_fields is not None:
            _need(given.text_fields and isinstance(given.text_fields, list | tuple))
            for path in given.text_fields:
                column = _column(given.product_class, path, several=True)
                _need(not column.is_relation, f"{path!r} leads to another model, not to one of its fields")
    with errors.of("PRICE_FIELD", 52, 'Give the ORM path from a product to a number, such as "price".'):
        if given.price_field is not None:
            column = _column(given.product_class, given.price_field, several=True)
            _need(isinstance(column, DecimalField | FloatField | IntegerField), "it is not a number")
    with errors.of("ADDED_FIELD", 34, 'Give the ORM path from a product to a date, such as "published_at".'):
        if given.added_field is not None:
            _need(isinstance(_column(given.product_class, given.added_field), DateField))
    with errors.of("CHANNEL_FIELD", 53, 'Give the ORM path from a line to its channel: "order__channel".'):
        if given.channel_field is not None:
            _need(not given.line_source, "it needs LINE_MODEL")
            _column(given.line_class, given.channel_field)


def _check_api(given: Config, errors: _Errors) -> None:
    with errors.of("PRODUCT_ID_FIELD", 70, 'Name a unique field of the product, such as "sku" or "slug".'):
        if given.product_id_field is not None:
            options = given.product_class._meta
            field: Any = options.get_field(given.product_id_field)
            constrained = [tuple(constraint.fields) for constraint in options.total_unique_constraints]
            _need(field.concrete and (field.unique or (field.name,) in constrained), "it is not unique")
    hint = "Give the dotted path of a class with the methods to_python(id) and to_url(value)."
    with errors.of("PRODUCT_ID_CONVERTER", 71, hint):
        if given.id_converter is not None:
            _need(callable(given.id_converter.to_python) and callable(given.id_converter.to_url))
    hint = "Give the dotted path of a function that takes a user and a permission's name."
    with errors.of("STAFF_PERMISSION", 72, hint):
        if given.staff_may is not None:
            signature(given.staff_may).bind(None, "recommendations.view_rule")


def _check_tracking(given: Config, errors: _Errors) -> None:
    hint = 'Give True or False. True needs path("api/", include("recommendations.urls")) in the root URLs.'
    with errors.of("TRACK", 19, hint):
        _need(given.track is False or (given.track is True and api_address("events")))
    with errors.of("TRACK", 21, 'Add "OPTIONS": {"transaction_mode": "IMMEDIATE"} to that database.'):
        # A click is counted while the page that it opens is served. In a deferred transaction, SQLite would
        # fail that page's first write instead of making it wait.
        db = connections[router.db_for_write(DailyTotal)]
        if given.track is True and db.vendor == "sqlite" and db.settings_dict["ATOMIC_REQUESTS"]:
            mode = str(db.settings_dict["OPTIONS"].get("transaction_mode")).upper()
            cause = 'on SQLite with ATOMIC_REQUESTS, pages would fail with "database is locked"'
            _need(mode in ("IMMEDIATE", "EXCLUSIVE"), cause)
    hint = "Give the dotted path of a function that takes a request and says whether cookies may be set."
    with errors.of("CONSENT", 40, hint):
        _need(given.consent is None or callable(given.consent_given))
    with errors.of("CURRENCY", 41, 'Give a symbol or a code, such as "£" or "EUR".'):
        text = given.currency
        _need(text == "" or any(each.isalpha() or category(each) == "Sc" for each in text))


def _need(condition: object, cause: str = "") -> None:
    if not condition:
        raise ValueError(cause)


def _is_period(value: object) -> bool:
    return isinstance(value, timedelta) and value > timedelta(0)


def _column(model: type[Model], path: str, several: bool = False) -> Any:
    """The field at the end of a path that gives one value for each row, unless it may give `several`."""
    first, *_ = hops = fields_along(model, path)
    if first.many_to_many and not several:  # an order's lines are then in the table between it and its items
        link: Any = first if isinstance(first, ManyToManyField) else first.remote_field
        sides = [link.m2m_field_name(), link.m2m_reverse_field_name()]
        near, far = sides if link is first else sides[::-1]
        raise ValueError(
            f"it is many-to-many. Set LINE_MODEL to {link.remote_field.through._meta.label!r} and this path "
            f"to {'__'.join([far, *path.split('__')[1:]])!r}, and reach the other fields through {near!r}"
        )
    _need(several or not any(hop.one_to_many or hop.many_to_many for hop in hops), "it leads to many rows")
    end = hops[-1]
    _need(not end.is_relation or end.related_model, "it is a generic relation, which is not a column")
    _need(stored_field(end).concrete, "its key has several columns")
    return end
