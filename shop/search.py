"""Find products by the words that a shopper types, whatever their case, accents, punctuation or plural."""

import re

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Length, Lower
from django.db.models.lookups import Exact

from shop.models import Product
from shop.words import plain_words, spaced

MAX_WORDS = 8
ENDINGS = ("ies", "es", "s", "ie", "y", "e")


def search(products: QuerySet[Product], text: str) -> QuerySet[Product]:
    """Those with `text` as their SKU, or with every word of it in their name or category, best first."""
    has_sku = Q(Exact(Lower("sku"), Lower(Value(text))))
    words = plain_words(text)[:MAX_WORDS]
    if not words:
        return products.filter(has_sku).order_by("pk")
    has_words = Q(*(_has("name_words", word) | _has("category_words", word) for word in words))
    whole_names = [spaced([*words[:-1], form]) for form in _forms(words[-1])]
    closeness = Case(
        When(has_sku | Q(name_words__in=whole_names), then=0),
        When(Q(*(Q(name_words__contains=spaced([word])) for word in words)), then=1),
        When(Q(*(_has_whole("name_words", word) for word in words)), then=2),
        When(Q(*(_has("name_words", word) for word in words)), then=3),
        default=4,
    )
    return products.filter(has_words | has_sku).order_by(closeness, Length("name"), "name", "pk")


def _has(field: str, word: str) -> Q:
    """The word in any of its forms, or as typed inside a longer word."""
    return _contains(field, word) | _has_whole(field, word)


def _has_whole(field: str, word: str) -> Q:
    any_form = Q(*(_contains(field, spaced([form])) for form in _forms(word)), _connector=Q.OR)
    # Every form begins with the stem, so that one test spares most products the other seven.
    return _contains(field, f" {_stem(word)}") & any_form


def _contains(field: str, text: str) -> Q:
    return Q((f"{field}__contains", text))


def _forms(word: str) -> list[str]:
    """What its English singular and plural could be."""
    return [_stem(word) + ending for ending in ("", *ENDINGS)]


def _stem(word: str) -> str:
    return re.sub(f"(?<=...)({'|'.join(ENDINGS)})$", "", word)
