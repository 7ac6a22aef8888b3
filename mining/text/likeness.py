"""How alike two products' texts are, from 0 to 1.

Likeness is the mean of two TF-IDF cosines. One compares terms, which are words and pairs of neighbouring
words. The other compares letter grams. A text's grams are those of its words, so they are stored once for
each word of the vocabulary, and not for each product.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.spans import spans
from mining.text.reading import keys_of_pairs, read_texts
from mining.text.sparse import Floats, SparseRows
from mining.text.tokens import letter_grams

NEIGHBOURS = 40  # stored for each product
ITEMS_AT_ONCE = 2000  # whose grams are spelled out together, which takes memory

Codes = NDArray[np.int32]
Subject = int | np.integer[Any] | str  # a product of the catalogue by its code, or any text


class Query(NamedTuple):
    """One text, as what each word, pair and gram of the catalogue adds to another text's likeness to it."""

    words: Floats
    pairs: Floats
    grams: Floats


@dataclass(frozen=True, eq=False)
class Likeness:
    """The texts of a catalogue. A product's code is its place among them.

    >>> likeness = Likeness.of(["Green teacup", "Dog lead", "Pink teacup and saucer"])
    >>> likeness.nearest(0)[0].tolist(), likeness.nearest("Blue teacups")[0].tolist()
    ([2], [0, 2])
    """

    joined_vocabulary: str  # the words, with a space between them
    words: SparseRows  # products x words: 1 for a word of the name, and less for one of a later line
    word_places: NDArray[np.uint8]  # by cell of `words`: where in the text it first comes, from 0
    pairs: SparseRows  # products x the pairs of words that are in two names or more: 1
    grams: SparseRows  # words x grams: the gram's inverse document frequency (IDF)
    pair_keys: NDArray[np.int64]  # by pair, ascending
    gram_keys: NDArray[np.uint64]  # by gram, ascending
    word_idf: Floats
    pair_idf: Floats
    gram_idf: Floats
    term_norms: Floats  # by product: the length of its vector of words and pairs
    gram_norms: Floats  # by product: the length of its vector of grams
    # Products x NEIGHBOURS, nearest first; an empty place has -1 and 0. `with_neighbours` fills them in.
    neighbour_codes: Codes | None = None
    neighbour_scores: NDArray[np.float16] | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """A text's first line is the product's name. Any further lines count less."""
        vocabulary, word_rows, word_places, pair_owners, all_pair_keys = read_texts(texts)
        size = word_rows.row_count
        word_counts = np.bincount(word_rows.columns, minlength=len(vocabulary))
        word_idf = _idf(word_counts, size)

        # A pair that is in one name only matches no other, so it need only count towards that name's norm.
        pair_keys, pair_of, pair_counts = np.unique(all_pair_keys, return_inverse=True, return_counts=True)
        shared = pair_counts > 1
        kept, pair_codes = shared[pair_of], shared.cumsum() - 1
        pair_rows = SparseRows.of(pair_owners[kept], pair_codes[pair_of[kept]], np.ones(kept.sum()), size)
        pair_idf = _idf(pair_counts, size)
        term_squares = word_rows.row_sums((word_rows.values * word_idf[word_rows.columns]) ** 2)
        term_squares += np.bincount(pair_owners, pair_idf[pair_of] ** 2, size)

        gram_owners, all_gram_keys = letter_grams(vocabulary)
        gram_keys, gram_of = np.unique(all_gram_keys, return_inverse=True)
        gram_idf = _idf(np.minimum(np.bincount(gram_of, word_counts[gram_owners]), size), size)
        gram_rows = SparseRows.of(gram_owners, gram_of, gram_idf[gram_of], len(vocabulary))
        return cls(
            joined_vocabulary=" ".join(vocabulary),
            words=word_rows,
            word_places=word_places,
            pairs=pair_rows,
            grams=gram_rows,
            pair_keys=pair_keys[shared],
            gram_keys=gram_keys,
            word_idf=word_idf,
            pair_idf=pair_idf[shared],
            gram_idf=gram_idf,
            term_norms=_norms(term_squares),
            gram_norms=_norms(_gram_squares(word_rows, gram_rows)),
        )

    def __len__(self) -> int:
        return self.words.row_count

    def reordered(self, order: NDArray[np.intp]) -> Self:
        """The same catalogue, in which product `order[n]` has the code `n`. `order` holds each code once."""
        codes, scores = self.neighbour_codes, self.neighbour_scores
        new_code = np.append(order.argsort(), -1).astype(np.int32)  # the padding, -1, stays
        return replace(
            self,
            words=self.words.take(order),
            word_places=self.word_places[spans(self.words.starts, order)[0]],
            pairs=self.pairs.take(order),
            term_norms=self.term_norms[order],
            gram_norms=self.gram_norms[order],
            neighbour_codes=None if codes is None else new_code[codes[order]],
            neighbour_scores=None if scores is None else scores[order],
        )

    @cached_property
    def vocabulary(self) -> list[str]:
        """A word's code is its place here."""
        return self.joined_vocabulary.split()

    def codes_of(self, words: Sequence[str]) -> Codes:
        """A word that the catalogue lacks has the code -1."""
        return np.array([self._code_by_word.get(word, -1) for word in words], np.int32)

    def word_codes_of(self, text: str) -> Codes:
        """The distinct words of a text that the catalogue knows."""
        codes = self.codes_of(read_texts([text]).vocabulary)
        return codes[codes >= 0]

    def nearest(self, subject: Subject, limit: int = NEIGHBOURS) -> tuple[Codes, Floats]:
        """The codes of the other products that are most alike, nearest first, and their likeness."""
        is_stored = not isinstance(subject, str) and limit <= NEIGHBOURS
        if is_stored and self.neighbour_codes is not None and self.neighbour_scores is not None:
            codes, stored = self.neighbour_codes[int(subject)], self.neighbour_scores[int(subject)]
            return codes[codes >= 0][:limit], stored[codes >= 0][:limit].astype(np.float32)
        scores = self.scores(subject)
        if not isinstance(subject, str):
            scores[subject] = 0
        best = highest(scores, limit)
        return best, scores[best]

    def scores(self, subject: Subject, among: Sequence[int] | NDArray[Any] | None = None) -> Floats:
        """The subject's likeness to every product, or to those whose codes are given."""
        query = self._query_of_text(subject) if isinstance(subject, str) else self._query_of(int(subject))
        if among is None:
            word_rows, pair_rows, norms = self.words, self.pairs, (self.term_norms, self.gram_norms)
            grams_by_word = self.grams.dot(query.grams)
        else:
            codes = np.asarray(among, np.intp)
            word_rows, pair_rows = self.words.take(codes), self.pairs.take(codes)
            norms = self.term_norms[codes], self.gram_norms[codes]
            grams_by_word = np.zeros_like(query.words)
            grams_by_word[word_rows.columns] = 1
            their_words = grams_by_word.nonzero()[0]
            grams_by_word[their_words] = self.grams.take(their_words).dot(query.grams)
        by_terms = (word_rows.dot(query.words) + pair_rows.dot(query.pairs)) / norms[0]
        by_grams = word_rows.dot(grams_by_word) / norms[1]
        return np.asarray(np.minimum((by_terms + by_grams) / 2, 1), np.float32)

    def _query_of(self, code: int) -> Query:
        query = self._empty_query()
        (own_words, weights), (own_pairs, _) = self.words.row(code), self.pairs.row(code)
        query.words[own_words] = weights * self.word_idf[own_words] ** 2 / self.term_norms[code]
        query.pairs[own_pairs] = self.pair_idf[own_pairs] ** 2 / self.term_norms[code]
        grams = self.grams.take(own_words)
        np.add.at(query.grams, grams.columns, grams.values * weights[grams.rows()] / self.gram_norms[code])
        return query

    def _query_of_text(self, text: str) -> Query:
        """A word, pair or gram that the catalogue lacks matches nothing, but counts towards the norms."""
        query = self._empty_query()
        vocabulary, word_rows, _, _, pair_keys = read_texts([text])
        word_codes, weights = self.codes_of(vocabulary), word_rows.values
        # An unknown word has the code -1, which makes its pairs' keys negative and so unknown too.
        pair_keys = keys_of_pairs(word_codes[pair_keys >> 32], word_codes[pair_keys.astype(np.int32)])
        pair_codes = _places(self.pair_keys, pair_keys)
        word_idf, pair_idf = self._idf_of(word_codes, self.word_idf), self._idf_of(pair_codes, self.pair_idf)
        term_norm = _norms(((weights * word_idf) ** 2).sum() + (pair_idf**2).sum())
        query.words[word_codes[word_codes >= 0]] = (weights * word_idf**2 / term_norm)[word_codes >= 0]
        query.pairs[pair_codes[pair_codes >= 0]] = (pair_idf**2 / term_norm)[pair_codes >= 0]

        owners, all_gram_keys = letter_grams(vocabulary)
        gram_keys, gram_of = np.unique(all_gram_keys, return_inverse=True)
        gram_codes = _places(self.gram_keys, gram_keys)
        values = np.bincount(gram_of, weights[owners]) * self._idf_of(gram_codes, self.gram_idf)
        query.grams[gram_codes[gram_codes >= 0]] = (values / _norms((values**2).sum()))[gram_codes >= 0]
        return query

    def _empty_query(self) -> Query:
        return Query(*map(np.zeros_like, (self.word_idf, self.pair_idf, self.gram_idf)))

    def _idf_of(self, codes: NDArray[Any], known_idf: Floats) -> Floats:
        """What has the code -1 is taken to be in one text."""
        idf = _idf(np.ones(len(codes)), len(self))
        idf[codes >= 0] = known_idf[codes[codes >= 0]]
        return idf

    @cached_property
    def _code_by_word(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.vocabulary)}


def highest(scores: NDArray[Any], limit: int) -> Codes:
    """The places of the highest positive scores, highest first. Of equal scores the first comes first."""
    lowest = np.partition(scores, -limit)[-limit] if 0 < limit < len(scores) else 0
    places = np.flatnonzero((scores >= lowest) & (scores > 0))
    return places[(-scores[places]).argsort(kind="stable")[:limit]].astype(np.int32)


def _places(ascending: NDArray[Any], keys: NDArray[Any]) -> NDArray[np.intp]:
    """Where each key is, or -1."""
    places = ascending.searchsorted(keys)
    return np.where(ascending.searchsorted(keys, side="right") > places, places, -1)


def _idf(text_counts: NDArray[Any], total: int) -> Floats:
    """The smoothed inverse document frequency of what is in so many of the `total` texts."""
    return np.asarray(1 + np.log((1 + total) / (1 + text_counts)), np.float32)


def _gram_squares(word_rows: SparseRows, gram_rows: SparseRows) -> Floats:
    """The squared length of each text's vector of grams."""
    squares = np.zeros(word_rows.row_count, np.float32)
    for first in range(0, len(squares), ITEMS_AT_ONCE):
        items = np.arange(first, min(first + ITEMS_AT_ONCE, len(squares)))
        grams = word_rows.take(items).times(gram_rows)
        squares[items] = grams.row_sums(grams.values**2)
    return squares


def _norms(squares: Any) -> Floats:
    """An empty text gets the norm 1, so that it can be divided by."""
    return np.where(squares > 0, np.sqrt(squares), 1).astype(np.float32)
