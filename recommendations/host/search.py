"""Find the host's products by name, whether or not the host has them in its admin."""

from typing import Any

from django.contrib import admin
from django.db.models import CharField, Model, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce, Length
from django.http import HttpRequest

from recommendations.host.paths import own_fields
from recommendations.host.settings import config

LANGUAGE_FIELD = "language_code"  # marks a table of translations, such as django-parler's


def search(site: admin.AdminSite, request: HttpRequest, words: str) -> QuerySet[Any]:
    """Products that match every word, as in any admin list."""
    model = config().product_class
    searcher: Any = admin.ModelAdmin(model, site)
    searcher.search_fields = _search_fields(site, request)
    found: QuerySet[Any]
    found, repeats = searcher.get_search_results(request, model._default_manager.order_by(), words)
    return model._default_manager.filter(pk__in=found.values("pk")) if repeats else found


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
    relations: Any = config().product_class._meta.get_fields()
    return [
        f"{relation.name}__{name}"
        for relation in relations
        if relation.auto_created and not relation.concrete
        if LANGUAGE_FIELD in (field.name for field in own_fields(relation.related_model))
        for name in _text_fields(relation.related_model, CharField)
        if name != LANGUAGE_FIELD
    ]


def _text_fields(model: type[Model], kind: Any) -> list[str]:
    return [field.name for field in own_fields(model) if isinstance(field, kind) and not field.choices]
