"""The tag that leaves suggestions to be loaded after the page."""

from typing import Any
from urllib.parse import urlencode

from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from recommendations.host.guards import logged
from recommendations.host.keys import as_list, is_several, key_of


def also_bought_later(products: Any = (), shelf: str = "", source: str = "", **parameters: Any) -> str:
    """The same for everyone, and so safe in any cache. The keywords are the fragment's parameters."""
    with logged("also_bought_later"):
        keys = list(map(key_of, as_list(products)))
        query = {
            "product": keys,
            "shelf": shelf.replace(",", " ").split(),
            "source": source.replace(",", " ").split(),
            "placement": "cart" if keys and is_several(products) else (),
            **{name: value for name, value in parameters.items() if value not in (None, "")},
        }
        query["exclude"] = list(map(key_of, as_list(query.get("exclude", ()))))
        address = f"{reverse('recommendations:fragment')}?{urlencode(query, doseq=True)}"
        markup = '<div data-alsobought-src="{}"></div><script defer src="{}"></script>'
        return format_html(markup, address, static("recommendations/load.js"))
    return ""
