"""Find the host's products by name, whether or not the host has them in its admin."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db.models import CharField, Model, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce, Length
from django.http import HttpRequest

from recommendations.host import accents
from recommendations.host.paths import LANGUAGE_FIELD, field_at, own_fields, translation_tables
from recommendations.host.settings import config


def search(site: admin.AdminSite, request: HttpRequest, words: str) -> QuerySet[Any]:
    """Products that match every word, as in any admin list, but whatever their accents.

    A variant that matches stands for its parent.
    """
    model = config().product_class
    products = model._default_manager.order_by()
    searcher: Any = admin.ModelAdmin(model, site)
    searcher.search_fields = _search_fields(site, request)
    found = products
    if words.split():
        exactly, _repeats = searcher.get_search_results(request, products, words)
        loosely = products.filter(_without_accents(searcher.search_fields, words))
        found = products.filter(Q(pk__in=exactly.values("pk")) | Q(pk__in=loosely.values("pk")))
    if not (paths := config().parent_paths):
        return found
    whole = Q(pk__in=found.values("pk"))
    for path in paths:
        whole |= Q(pk__in=found.values(path))
    return products.filter(whole, **dict.fromkeys(paths))


def _without_accents(search_fields: list[str], words: str) -> Q:
    """The condition that each word is in one of the short text fields. Long texts would make it slow."""
    paths = []
    for name in search_fields:
        with suppress(FieldDoesNotExist, FieldError):  # it names a lookup of its own, such as "=sku"
            if isinstance(field_at(config().product_class, name), CharField):
                paths.append(name)
    condition = Q()
    for word in words.split():
        in_a_field = Q(pk__in=[])
        for path in paths:
            in_a_field |= accents.contains(path, word)
        condition &= in_a_field
    return condition


def closest_first(site: admin.AdminSite, request: HttpRequest, words: str) -> QuerySet[Any]:
    """Shortest first: "tea" should offer Tea before Steak knife. With no words, in alphabetical order."""
    own, searched = short_fields(site, request), _search_fields(site, request)
    found = search(site, request, words)
    lengths: list[Any] = [Length(name) for name in own[:2]]
    if translated := [name for name in _translated() if name in searched]:
        shortest = found.model._default_manager.filter(pk=OuterRef("pk")).order_by(Length(translated[0]))
        lengths.append(Subquery(shortest.values_list(Length(translated[0]))[:1]))
    order: list[Any] = [sum(Coalesce(length, 0) for length in lengths)] if words and lengths else own[:1]
    return found.order_by(*order, "pk")


def short_fields(site: admin.AdminSite, request: HttpRequest) -> list[str]:
    """The searched fields of the product's own table that hold a name or a code."""
    own = _text_fields(config().product_class, CharField)
    return [name for name in _search_fields(site, request) if name in own]


def _search_fields(site: admin.AdminSite, request: HttpRequest) -> list[str]:
    model = config().product_class
    if chosen := config().search_fields:
        return list(chosen)
    hosts = site.get_model_admin(model).get_search_fields(request) if site.is_registered(model) else ()
    short = list(dict.fromkeys([*(hosts or _text_fields(model, CharField)), *_translated()]))
    return short or _text_fields(model, TextField) or ["pk"]


def _translated() -> list[str]:
    """Paths to the names that a product keeps in a table of translations."""
    return [
        f"{relation}__{name}"
        for relation, table in translation_tables(config().product_class).items()
        for name in _text_fields(table, CharField)
        if name != LANGUAGE_FIELD
    ]


def _text_fields(model: type[Model], kind: Any) -> list[str]:
    return [field.name for field in own_fields(model) if isinstance(field, kind) and not field.choices]
