"""What a shop says about its products, apart from their sales: names, categories and prices."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.errors import InputError
from mining.ranking.categories import Categories, ItemCategories
from mining.text import Likeness


class NewItem(NamedTuple):
    """A product that is newer than the fit, and so has no item code."""

    text: str = ""
    categories: Collection[str] = ()
    price: float | None = None


class CodedCatalogue(NamedTuple):
    """A catalogue as arrays, by item code."""

    categories: Categories
    likeness: Likeness | None  # None if no product has a name
    prices: NDArray[np.float32] | None  # NaN where a product has none
    places: NDArray[np.int32]  # in the shop's own listing, which says nothing of sales


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Each mapping is keyed by item, and may leave items out. Lines after a name's first count less."""

    names: Mapping[Any, str] = field(default_factory=dict)
    categories: ItemCategories = field(default_factory=dict)
    prices: Mapping[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values = {"names": "its name", "categories": "a list of its categories", "prices": "its price"}
        for name, value in values.items():
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must map each item to {value}.")

    @property
    def items(self) -> list[Any]:
        return list(dict.fromkeys([*self.names, *self.categories, *self.prices]))

    def coded(self, items: Sequence[Any], likeness: Likeness | None) -> CodedCatalogue:
        """An item's code is its place in `items`."""
        place_of = {item: place for place, item in enumerate(self.items)}
        places = np.array([place_of.get(item, len(place_of)) for item in items], np.int32)
        categories = Categories.of(items, self.categories)
        return CodedCatalogue(categories, likeness, self._prices(items), places)

    def likeness(self, items: Sequence[Any]) -> Likeness | None:
        """None if no item has a name."""
        texts = [self.names.get(item) or "" for item in items]
        for item, text in zip(items, texts, strict=True):
            if not isinstance(text, str):
                raise InputError(f"names must map each item to text, but {item!r} has {text!r}.")
        return Likeness.of(texts) if any(texts) else None

    def _prices(self, items: Sequence[Any]) -> NDArray[np.float32] | None:
        if not self.prices:
            return None
        try:
            return np.array([self.prices.get(item) for item in items], np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"prices must map each item to a number: {error}.") from None
