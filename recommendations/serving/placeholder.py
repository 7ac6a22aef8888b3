"""The element that load.js fills with suggestions after the page has loaded."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.db.models import Model
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recommendations.host import categories, channels, ids
from recommendations.host.addresses import api_address
from recommendations.host.keys import as_list, is_product_class, is_several, key_of


def placeholder(products: Any, parameters: dict[str, Any], shown: Sequence[Model]) -> SafeString:
    """`parameters` are the fragment's, but `viewed=True` has the script remember and send what was viewed."""
    query = {name: value for name, value in parameters.items() if value not in (None, "")}
    given, is_cart = _ids(as_list(products)), is_several(products)
    remembers = query.get("viewed") is True
    query |= {
        "product": given,
        "exclude": _ids([*as_list(query.get("exclude", ())), *shown]),
        "viewed": () if remembers else _ids(as_list(query.get("viewed") or ())),
        "channel": channels.key_of(query.get("channel")) or (),
    }
    for name in ("shelf", "source"):
        query[name] = query.get(name, "").replace(",", " ").split()
    if "category" in query:
        query["category"] = categories.keys_of(query["category"])
    if given and is_cart and "page" not in query:
        query.setdefault("placement", "cart")

    address = f"{api_address('fragment')}?{urlencode(query, doseq=True)}"
    viewed = format_html(' data-alsobought-viewed="{}"', given[0] if given and not is_cart else "")
    return format_html('<div data-alsobought-src="{}"{}></div>', address, viewed if remembers else "")


def _ids(products: Sequence[Any]) -> list[Any]:
    """A product that has been loaded takes no query, whatever kind of id the API uses."""
    loaded = {
        key_of(each): each for each in products if isinstance(each, Model) and is_product_class(type(each))
    }
    keys = list(dict.fromkeys(map(key_of, products)))
    found = ids.ids_of(key for key in keys if key not in loaded)
    found |= {key: ids.id_of(product) for key, product in loaded.items()}
    return [found[key] for key in keys if found[key] is not None]
