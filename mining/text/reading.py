"""Number the words of many texts, and note where in its text each one stands."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.text.sparse import SparseRows
from mining.text.tokens import words

MOST_WORDS = 32  # of a text; a description says what the product is in its first lines
DETAIL_WEIGHT = 0.4  # of a word that comes after the first line, which is the name


class Texts(NamedTuple):
    vocabulary: list[str]  # in order of first appearance
    words: SparseRows  # texts x words: 1 for a word of the name, or else DETAIL_WEIGHT
    word_places: NDArray[np.uint8]  # by cell of `words`
    pair_owners: NDArray[np.intp]  # for each distinct pair of neighbouring words in a name: its text
    pair_keys: NDArray[np.int64]  # and its two words


def read_texts(texts: Iterable[str]) -> Texts:
    code_by_word: dict[str, int] = defaultdict(count().__next__)
    all_codes: list[int] = []
    sizes, name_sizes = [], []
    for text in texts:
        name, _, details = text.strip().partition("\n")
        own = words(name)[:MOST_WORDS]
        name_sizes.append(len(own))
        if details:
            own = (own + words(details))[:MOST_WORDS]
        sizes.append(len(own))
        all_codes += map(code_by_word.__getitem__, own)

    codes, owners = np.array(all_codes, np.int32), np.arange(len(sizes)).repeat(sizes)
    places, name_ends = np.arange(len(codes)) - owners.searchsorted(owners), np.array(name_sizes)
    first_places = SparseRows.of(owners, codes, places, len(sizes), merge=np.minimum)
    in_name = first_places.values < name_ends[first_places.rows()]
    weighted = first_places._replace(values=np.where(in_name, 1, DETAIL_WEIGHT).astype(np.float32))

    seconds = np.flatnonzero((places > 0) & (places < name_ends[owners]))
    keys, pair_of = np.unique(keys_of_pairs(codes[seconds - 1], codes[seconds]), return_inverse=True)
    pairs = SparseRows.of(owners[seconds], pair_of, np.ones(len(seconds)), len(sizes))
    word_places = first_places.values.astype(np.uint8)
    return Texts(list(code_by_word), weighted, word_places, pairs.rows(), keys[pairs.columns])


def keys_of_pairs(first_words: NDArray[np.int32], second_words: NDArray[np.int32]) -> NDArray[np.int64]:
    """Both codes in one number, the first in its upper half."""
    return first_words.astype(np.int64) << 32 | second_words
