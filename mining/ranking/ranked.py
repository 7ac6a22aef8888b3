"""An ordered list of candidates, and the reason for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.ranking.partner_signals import Ground, Product, ground
from mining.ranking.sources import Source
from mining.ranking.summary import Items, Summary


@dataclass(frozen=True, eq=False)
class Ranked:
    """Parallel arrays, best candidate first."""

    items: Items
    # Twice the score is twice as likely. In an anonymous list, the rules' scores have a scale of their own.
    scores: NDArray[np.float64]
    sources: NDArray[np.object_]  # of `Source`
    rows: Items  # where the source is a rule, its row in the table that was given; or else -1
    origins: Items  # where the source is inference, the place in `products` of what led there; or else -1
    products: Sequence[Product]
    summary: Summary

    def __len__(self) -> int:
        return len(self.items)

    def take(self, places: NDArray[Any]) -> Self:
        columns = self.items, self.scores, self.sources, self.rows, self.origins
        items, scores, sources, rows, origins = (column[places] for column in columns)
        return type(self)(items, scores, sources, rows, origins, self.products, self.summary)

    def origin(self, place: int) -> Product | None:
        """The given, viewed or bought product from which a candidate was inferred. This costs nothing."""
        origin: int = self.origins.item(place)
        return self.products[origin] if origin >= 0 else None

    def ground(self, place: int) -> Ground | None:
        """What an inferred candidate rests on; None where that is the customer's purchases as a whole."""
        product = self.origin(place)
        return None if product is None else ground(self.summary, product, self.items.item(place))


def all_of(source: Source, count: int) -> NDArray[np.object_]:
    """`np.full` would turn the enum's member into plain text."""
    return np.array([source], object).repeat(count)
