"""Tell a whole product from one of its variants. Suggestions, and so decisions, are about whole products."""

from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _

from recommendations.host import catalogue
from recommendations.host.keys import BadProduct, is_product_class, key_of


class IsVariant(BadProduct):
    """A decision on a variant would hold for all its siblings too, which nobody asked for."""


def whole(product: Any) -> str:
    """The key of a product, given as an instance or a primary key. A variant is refused."""
    key = key_of(product)
    [parent] = catalogue.rolled_up([key])
    of_another_model = isinstance(product, Model) and not is_product_class(type(product))
    if parent == key and not of_another_model:
        return key
    found = catalogue.products([key, parent])
    names = {"variant": product if of_another_model else found.get(key), "parent": found.get(parent, parent)}
    message = _(
        "“%(variant)s” is a variant of “%(parent)s”. Suggestions are made for whole products, "
        "so choose “%(parent)s” itself."
    )
    raise IsVariant(message % names)
