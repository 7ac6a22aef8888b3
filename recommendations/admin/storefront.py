"""The shop as shoppers find it: what is on sale, and what its pages show."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.http import HttpRequest
from numpy.typing import NDArray

from mining.ranking.sources import Source
from recommendations import store
from recommendations.admin.wording import percent
from recommendations.host import availability
from recommendations.host.staff import as_shopper
from recommendations.models import RuleKey
from recommendations.serving.compose import compose
from recommendations.serving.options import LookupOptions, Subject
from recommendations.serving.page import Filled
from recommendations.serving.shelves import shelves_of

PAGES_READ = 300
MOST_LISTED = 10


class OnSale(NamedTuple):
    """The products on sale as one run knows them, bestsellers first."""

    keys: list[str]
    orders: NDArray[np.int64]
    has_rules: NDArray[np.bool_]


def on_sale(request: HttpRequest, run: store.StoredRun) -> OnSale:
    products = availability.allowed(as_shopper(request)).order_by("pk")
    keys = list(dict.fromkeys(map(str, products.values_list("pk", flat=True))))
    codes = np.array([run.codes.get(key, -1) for key in keys], np.intp)
    # A product that is new since the run reads the appended zero.
    orders, sizes = (np.append(column, 0)[codes] for column in (run.summary.order_counts, run.sizes))
    ranks = np.argsort(-orders, kind="stable")
    return OnSale([keys[place] for place in ranks.tolist()], orders[ranks], sizes[ranks] > 0)


def pages(
    request: HttpRequest,
    carts: Sequence[Sequence[str]],
    sources: Collection[str] | None = None,
    **options: Any,
) -> list[list[Filled]]:
    """For a guest, the shelves of each product's page that rules and pins can fill."""
    shelves = [
        shelf.narrowed(sources=sources and shelf.sources.intersection(sources))
        for shelf in shelves_of("product")
        if not shelf.is_personal and not shelf.sources.isdisjoint({Source.RULE, Source.PINNED})
    ]
    settings = LookupOptions(as_shopper(request), for_staff=True, **options)
    return compose([Subject(cart) for cart in carts], shelves, settings) if carts else []


def most_suggested(request: HttpRequest) -> dict[str, Any]:
    """In a large shop, on a sample of the pages that is spread evenly over its sales ranks."""
    keys = on_sale(request, live).keys if (live := store.live()) else []
    count = min(len(keys), PAGES_READ)
    sample = pages(request, [[keys[place * len(keys) // count]] for place in range(count)])
    entries = [entry for page in sample for shelf in page for entry in shelf.entries]
    products = {entry.key: entry.product for entry in entries}
    fillers = Counter(entry.key for entry in entries if entry.source == Source.POPULAR)
    rows = [
        {
            "key": key,
            "name": str(products[key]),
            "share": percent(shown / count),
            "as_filler": percent(fillers[key] / count),
            "hide": str(RuleKey((), key)),
        }
        for key, shown in Counter(entry.key for entry in entries).most_common(MOST_LISTED)
    ]
    return {"most_suggested": rows, "sampled": count < len(keys) and count}
