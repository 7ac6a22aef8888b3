"""A product's terms are its categories and the words of its name. Word rules are rules between terms."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.catalogue import NewItem
from mining.ranking.categories import Categories
from mining.text import Likeness
from mining.text.sparse import Floats, SparseRows

CATEGORY, WORD, ITEM = "category", "word", "item"
CATEGORY_WEIGHT = 2.0  # beside a word of the name, which weighs 1


class Term(NamedTuple):
    """One side of a word rule. An item can only be a consequent, and its name is its code as text."""

    kind: str
    name: str


class Terms:
    """Numbers the terms of a catalogue: first the categories, then the words, and then the items."""

    def __init__(self, categories: Categories, likeness: Likeness | None) -> None:
        self._categories, self._likeness = categories, likeness
        self.item_count = len(categories.starts) - 1
        self.first_word = len(categories.names)
        self.first_item = self.first_word + (len(likeness.vocabulary) if likeness else 0)

    @cached_property
    def by_item(self) -> SparseRows:
        """Items x terms, with each term's share of its item. A word of only one product is left out."""
        return self._rows(least_products=2)

    def all_by_item(self) -> SparseRows:
        """The same with every word. That of only one product may be in the name of the next new one."""
        return self._rows(least_products=1)

    def _rows(self, least_products: int) -> SparseRows:
        categories = self._categories
        owners = np.arange(self.item_count).repeat(np.diff(categories.starts))
        codes, weights = categories.codes, np.full(len(owners), CATEGORY_WEIGHT, np.float32)
        if self._likeness:
            words = self._likeness.words
            kept = np.bincount(words.columns)[words.columns] >= least_products
            owners = np.append(owners, words.rows()[kept])
            codes = np.append(codes, words.columns[kept] + self.first_word)
            weights = np.append(weights, words.values[kept])
        return SparseRows.of(owners, codes, weights / np.bincount(owners, weights)[owners], self.item_count)

    def of(self, product: int | NewItem) -> tuple[NDArray[np.int32], Floats]:
        """The codes of a product's terms, and the share of each."""
        if not isinstance(product, NewItem):
            return self.by_item.row(product)
        codes = self.category_codes(product.categories)
        if self._likeness:
            codes = np.append(codes, self._likeness.word_codes_of(product.text) + self.first_word)
        weights = np.where(codes < self.first_word, CATEGORY_WEIGHT, 1).astype(np.float32)
        return codes, weights / (weights.sum() or 1)

    def category_codes(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Of those that the catalogue knows."""
        codes = {self._code_by_category.get(str(name), -1) for name in names} - {-1}
        return np.array(sorted(codes), np.int32)

    def code(self, term: tuple[str, str]) -> int | None:
        """None for a word or category that no product has."""
        kind, name = term
        if kind == ITEM:
            return self.first_item + int(name)
        if kind == CATEGORY:
            return self._code_by_category.get(name)
        codes = self._likeness.word_codes_of(name).tolist() if self._likeness else []
        return self.first_word + int(codes[0]) if len(codes) == 1 else None

    def term(self, code: int) -> Term:
        if code < self.first_word:
            return Term(CATEGORY, self._categories.names[code])
        if self._likeness and code < self.first_item:
            return Term(WORD, self._likeness.vocabulary[code - self.first_word])
        return Term(ITEM, str(code - self.first_item))

    @cached_property
    def _code_by_category(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self._categories.names)}
