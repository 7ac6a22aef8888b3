"""The products of an order file, and their rows in the shop."""

from collections import Counter, defaultdict
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from mining.files import Lines
from mining.files.columns import Column, count_pairs
from mining.files.sales import MAX_TEXT
from shop.importing.tables import primary_keys
from shop.models import Product


class ProductWriter:
    """A new product gets the name, category and price it was most often sold under.

    One line's would not do: exports have notes such as "damaged" for a name, and free samples.
    Postage and fees are not for sale, nor is what a file with prices only ever gave away.
    Products that the shop already has are not changed.
    """

    def __init__(self, charges: frozenset[str]) -> None:
        self.created = 0
        self.not_for_sale: list[str] = []
        self.unpriced = 0
        self._charges = charges
        self._priced = False  # whether the file gives any product a price
        self._seen: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._keys: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._seen)

    def study(self, lines: Lines) -> None:
        self._priced |= bool((lines.price > 0).any())
        prices, codes = np.unique(np.nan_to_num(lines.price).round(2), return_inverse=True)
        price = Column.of(f"{value:.2f}" if value > 0 else "" for value in prices).take(codes)
        for field, column in (("name", lines.name), ("category", lines.category), ("price", price)):
            for sku, value, count in count_pairs(lines.item, column):
                seen = self._seen[sku]
                if value:
                    seen[field, value] += count

    def existing_keys(self, items: Column) -> NDArray[np.int64]:
        """The primary key of each line's product, or 0 if the shop does not have it."""
        self._keys |= primary_keys(Product, "sku", [sku for sku in items.values if sku not in self._keys])
        return np.array([self._keys.get(sku, 0) for sku in items.values], np.int64)[items.codes]

    def keys(self, items: Column) -> NDArray[np.int64]:
        """The primary key of each line's product, which is created if need be."""
        items = items.compact()
        self.existing_keys(items)
        missing = [sku for sku in items.values if sku not in self._keys]
        Product.objects.bulk_create(map(self._product, missing), batch_size=2000)
        self.created += len(missing)
        return self.existing_keys(items)

    def _product(self, sku: str) -> Product:
        usual = {field: value[:MAX_TEXT] for (field, value), _ in reversed(self._seen[sku].most_common())}
        product = Product(sku=sku, name=usual.get("name", sku), category=usual.get("category", ""))
        product.price = Decimal(usual.get("price", product.price))
        product.active = sku not in self._charges and ("price" in usual or not self._priced)
        if not product.active:
            self.not_for_sale.append(sku)
        self.unpriced += product.active and "price" not in usual
        return product
