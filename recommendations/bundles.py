"""Bundles: products that really were in the same orders, all of them at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.http import HttpRequest

from recommendations import catalogue
from recommendations.candidates import BLOCK, Source
from recommendations.editions import open_files
from recommendations.suggestions import keyed, suggest

PARTNERS = 8


def bundle(products: Any, request: HttpRequest | None = None) -> list[Any]:
    """Given products, followed by the one or two that were most often bought with them; or nothing.

    Every bundle is the product set of one rule, so at least two orders held all of it.
    """
    given = keyed(products)
    suggestions = suggest(products, PARTNERS, request, [Source.RULE])
    if not suggestions:
        return []
    partners = {str(each.product.pk): each.product for each in suggestions}
    anchors = list(keyed(suggestions[0].because))
    extra = [next(iter(partners))]
    if len(given) == 1:
        ranks = {key: rank for rank, key in enumerate(partners)}
        pairs = [
            (-orders, sorted(map(ranks.__getitem__, pair))) for orders, pair in _trios(anchors[0], ranks)
        ]
        if pairs:
            extra = [list(partners)[rank] for rank in min(pairs)[1]]
    found = catalogue.shown(request, anchors)
    return (
        [found[key] for key in anchors] + [partners[key] for key in extra]
        if len(found) == len(anchors)
        else []
    )


def _trios(anchor: str, partners: dict[str, int]) -> Iterator[tuple[int, frozenset[str]]]:
    """Pairs of partners that a rule puts in the same orders as the anchor, with the count of them."""
    members = {anchor, *partners}
    edition, files, _ = open_files(list(members))
    codes = [edition.codes[key] for key in members if key in edition.codes]
    blocked = {
        steer.antecedent | {steer.consequent}
        for file in files.values()
        for steer in file.decisions
        if steer.kind == BLOCK
    }
    for key, file in files.items():
        two_lead_to_one = (file.shelf.others >= 0).sum(axis=1) == 1
        for row in np.flatnonzero(two_lead_to_one & np.isin(file.shelf.consequent, codes)).tolist():
            antecedent, consequent = edition.rule(key, file, row)
            trio = antecedent | {consequent}
            if anchor in trio and trio <= members and trio not in blocked:
                yield file.orders.item(row), trio - {anchor}
