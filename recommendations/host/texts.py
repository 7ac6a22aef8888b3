"""Read what the host's catalogue says about its products: their texts, categories and prices."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.conf import settings
from django.db.models import CharField, Model, QuerySet, TextField
from django.utils import translation

from mining.ranking.catalogue import Catalogue
from recommendations.host.caching import uncached
from recommendations.host.catalogue import without_variants
from recommendations.host.paths import own_fields, translation_tables
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn

NAME_FIELDS = ("name", "title")
LONGEST_TEXT = 2_000  # characters of one field; the rest of a long description says little more


def catalogue_of(keys: Collection[str] | None = None, most: int | None = None) -> Catalogue:
    """Of these products, or of all, whether they are on sale or not. `names` has each one that exists.

    `most` keeps only so many, those with the highest primary keys. A variant is left out, since its parent
    stands for it. A translated field is read in the shop's default language, whatever the request's is.
    """
    options = config()
    with translation.override(settings.LANGUAGE_CODE):
        manager = options.product_class._default_manager
        products = uncached(manager.using(options.database if keys is None else None))
        products = without_variants(products).order_by("pk")
        if most is not None:
            keys = list(map(str, products.reverse().values_list("pk", flat=True)[:most]))
        if keys is not None:
            products = products.filter(KeyIn("pk", list(keys)))
        paths = list(options.text_fields or _name_paths(options.product_class))
        further = [path for path in (options.category_field, options.price_field) if path]
        found, values = _values(products, [*paths, *further])
        names = {key: "\n".join(_text(values[path].get(key, ())) for path in paths) for key in found}
        if not paths:
            names = {str(product.pk): str(product) for product in products}

    categories = values.get(options.category_field or "", {})
    prices = values.get(options.price_field or "", {})
    return Catalogue(
        names=names,
        categories={key: tuple(sorted(set(map(str, own)))) for key, own in categories.items()},
        prices={key: float(min(own)) for key, own in prices.items()},
    )


def _values(products: QuerySet[Any], paths: list[str]) -> tuple[list[str], dict[str, dict[str, list[Any]]]]:
    """The products' keys, and by path and key the values that are not empty. A path may lead to several."""
    distinct = list(dict.fromkeys(paths))
    rows = list(products.values_list("pk", *distinct))
    keys = [str(row[0]) for row in rows]
    values: dict[str, dict[str, list[Any]]] = {}
    for place, path in enumerate(distinct, 1):
        values[path] = defaultdict(list)
        for key, row in zip(keys, rows, strict=True):
            if row[place] not in (None, ""):
                values[path][key].append(row[place])
    return list(dict.fromkeys(keys)), values


def _text(values: Iterable[Any]) -> str:
    """One field's values on one line, since the lines after a product's first count less."""
    return " ".join(" ".join(sorted({str(value)[:LONGEST_TEXT] for value in values})).split())


def _name_paths(model: type[Model]) -> list[str]:
    """The path to the product's name, in its own table or in a table of translations; none if it has none."""
    tables = {"": model} | {f"{relation}__": table for relation, table in translation_tables(model).items()}
    return [
        prefix + name
        for prefix, table in tables.items()
        for name in NAME_FIELDS
        if any(field.name == name and isinstance(field, CharField | TextField) for field in own_fields(table))
    ][:1]
