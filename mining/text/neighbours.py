"""Every product's nearest neighbours, in a time that grows in step with the catalogue.

Comparing all products with each other would take the square of that. So each product reads a bounded part
of an inverted index, which gives a rough score for the products that share its rarer words, pairs and
grams. Only the best of those are then compared exactly. Every stored likeness is exact, but in a large
catalogue a distant neighbour can be missed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel, run_threads, step
from mining.text.likeness import NEIGHBOURS, Codes, Likeness
from mining.text.sparse import Floats, SparseRows

MOST_READ = 6000  # entries of the inverted index, for each product
MOST_WORDS_A_GRAM = 32  # a gram that is in more words than this is not followed
RELATED_WORDS = 8  # the words that a product lacks, but whose grams are most like its own
CANDIDATES = 64  # compared exactly
ITEMS_A_TASK = 2000

Scores = NDArray[np.float16]


class Index(NamedTuple):
    """The arrays of a `Likeness`, and their inverses. A term is a word or, after the last word, a pair."""

    terms: SparseRows  # products x terms, as TF-IDF vectors of length 1
    words: SparseRows  # products x words; multiplied by `grams`, these too are vectors of length 1
    grams: SparseRows
    items_by_term: SparseRows  # each row from its highest value down, so that it can be cut short
    words_by_gram: SparseRows
    word_idf: Floats
    norm_ratios: Floats  # by product: the norm of its terms over that of its grams


class Tally(NamedTuple):
    """Positive sums by code, with a list of the codes that have one, so that it is quick to empty."""

    sums: Floats
    codes: Codes
    size: NDArray[np.int64]  # one number: how many of `codes` are in use


class Comparison(NamedTuple):
    """What one thread knows of the product whose neighbours it is looking for."""

    terms: Floats  # its vector of terms, with the zeros written out
    grams: Tally  # its vector of grams
    related_words: Tally  # roughly, each word's product with its grams
    word_products: Tally  # the same exactly, for the words met so far
    candidates: Tally  # roughly, each product's likeness to it


def with_neighbours(likeness: Likeness, threads: int | None = None) -> Likeness:
    """The same catalogue, with each product's nearest neighbours stored."""
    codes, scores = find_neighbours(likeness, np.arange(len(likeness)), threads)
    return replace(likeness, neighbour_codes=codes, neighbour_scores=scores)


def find_neighbours(likeness: Likeness, items: NDArray[np.intp], threads: int | None) -> tuple[Codes, Scores]:
    """A row of codes and a row of scores for each of these products, nearest first."""
    index, shape = _index(likeness), (len(items), NEIGHBOURS)
    codes, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float16)

    def search(first: int) -> None:
        rows, word_count = slice(first, first + ITEMS_A_TASK), len(likeness.word_idf)
        tallies = map(_tally, (len(likeness.gram_idf), word_count, word_count, len(likeness)))
        comparison = Comparison(np.zeros(index.items_by_term.row_count, np.float32), *tallies)
        found = np.zeros(codes[rows].shape, np.float32)
        _search(index, comparison, items[rows], codes[rows], found)
        scores[rows] = np.minimum(found, 1)

    run_threads(search, range(0, len(items), ITEMS_A_TASK), threads)
    return codes, scores


def _index(likeness: Likeness) -> Index:
    words, pairs, idf = likeness.words, likeness.pairs, np.append(likeness.word_idf, likeness.pair_idf)
    owners = np.append(words.rows(), pairs.rows())
    columns = np.append(words.columns, pairs.columns + len(likeness.word_idf))
    values = np.append(words.values, pairs.values) * idf[columns] / likeness.term_norms[owners]
    terms = SparseRows.of(owners, columns, values, len(likeness))
    return Index(
        terms=terms,
        words=words._replace(values=words.values / likeness.gram_norms[words.rows()]),
        grams=likeness.grams,
        items_by_term=_inverted(terms, len(idf)),
        words_by_gram=_inverted(likeness.grams, len(likeness.gram_idf)),
        word_idf=likeness.word_idf,
        norm_ratios=likeness.term_norms / likeness.gram_norms,
    )


def _inverted(matrix: SparseRows, column_count: int) -> SparseRows:
    # The bits of positive floats sort as the floats do.
    keys = (matrix.columns.astype(np.int64) << 32) - matrix.values.view(np.int32)
    order = keys.argsort(kind="stable")
    starts = np.append(0, np.bincount(matrix.columns, minlength=column_count).cumsum())
    return SparseRows(starts, matrix.rows()[order].astype(np.int32), matrix.values[order])


def _tally(size: int) -> Tally:
    return Tally(np.zeros(size, np.float32), np.zeros(size + 1, np.int32), np.zeros(1, np.int64))


@kernel
def _search(
    index: Index, comparison: Comparison, items: NDArray[np.intp], codes: Codes, scores: Floats
) -> None:
    """Fill a row of `codes` and of `scores` for each of these products."""
    for row in range(len(codes)):
        item = items[row]
        _load(index, comparison, item)
        _find_related_words(index, comparison, item)
        _find_candidates(index, comparison, item)
        candidates = comparison.candidates
        for other in candidates.codes[: candidates.size[0]]:
            candidates.sums[other] = _exact_likeness(index, comparison, other)
        _keep_highest(candidates, NEIGHBOURS)
        _write_in_order(candidates, codes[row], scores[row])
        _unload(index, comparison, item)


@step
def _load(index: Index, comparison: Comparison, item: int) -> None:
    terms, words, grams = index.terms, index.words, index.grams
    for cell in range(terms.starts[item], terms.starts[item + 1]):
        comparison.terms[terms.columns[cell]] = terms.values[cell]
    for cell in range(words.starts[item], words.starts[item + 1]):
        _add_row(comparison.grams, grams, words.columns[cell], words.values[cell], len(grams.columns))


@step
def _unload(index: Index, comparison: Comparison, item: int) -> None:
    for cell in range(index.terms.starts[item], index.terms.starts[item + 1]):
        comparison.terms[index.terms.columns[cell]] = 0
    _clear(comparison.grams)
    _clear(comparison.related_words)
    _clear(comparison.word_products)
    _clear(comparison.candidates)


@step
def _find_related_words(index: Index, comparison: Comparison, item: int) -> None:
    """These are the product's own words and a few others, such as its plurals and compounds."""
    grams, related, starts = comparison.grams, comparison.related_words, index.words_by_gram.starts
    for gram in grams.codes[: grams.size[0]]:
        if starts[gram + 1] - starts[gram] <= MOST_WORDS_A_GRAM:
            _add_row(related, index.words_by_gram, gram, grams.sums[gram], MOST_WORDS_A_GRAM)
    _keep_highest(related, index.words.starts[item + 1] - index.words.starts[item] + RELATED_WORDS)


@step
def _find_candidates(index: Index, comparison: Comparison, item: int) -> None:
    terms, candidates, related = index.terms, comparison.candidates, comparison.related_words
    own_terms = terms.columns[terms.starts[item] : terms.starts[item + 1]]
    depth = _depth(index.items_by_term.starts, own_terms, MOST_READ)
    for term in own_terms:
        weight = comparison.terms[term]
        if term < len(index.word_idf):
            weight += _gram_weight(index, comparison, item, term)
        _add_row(candidates, index.items_by_term, term, weight, depth)
    others = related.codes[: related.size[0]]
    depth = _depth(index.items_by_term.starts, others, MOST_READ // 8)
    for word in others:
        if not comparison.terms[word]:
            _add_row(
                candidates, index.items_by_term, word, _gram_weight(index, comparison, item, word), depth
            )
    candidates.sums[item] = 0  # a product is not its own neighbour
    _keep_highest(candidates, CANDIDATES)


@step
def _gram_weight(index: Index, comparison: Comparison, item: int, word: int) -> float:
    """Turns a word's value in `items_by_term` into about what its grams add to that product's likeness."""
    return float(_word_product(index, comparison, word) * index.norm_ratios[item] / index.word_idf[word])


@step
def _depth(starts: NDArray[np.int64], rows: Codes, most: int) -> int:
    """How far each of these rows can be read, if no more than `most` cells are to be read in all."""
    depth = most // max(len(rows), 1)
    for _ in range(3):  # each round shares out what the short rows leave unused
        unused, long_rows = most, 0
        for row in rows:
            unused -= min(starts[row + 1] - starts[row], depth)
            long_rows += starts[row + 1] - starts[row] > depth
        depth += unused // max(long_rows, 1)
    return depth


@step
def _exact_likeness(index: Index, comparison: Comparison, other: int) -> float:
    terms, words, total = index.terms, index.words, 0.0
    for cell in range(terms.starts[other], terms.starts[other + 1]):
        total += terms.values[cell] * comparison.terms[terms.columns[cell]]
    for cell in range(words.starts[other], words.starts[other + 1]):
        total += words.values[cell] * _word_product(index, comparison, words.columns[cell])
    return total / 2


@step
def _word_product(index: Index, comparison: Comparison, word: int) -> float:
    """The dot product of a word's grams with the product's. It is worked out once for each word."""
    known, grams = comparison.word_products, index.grams
    if not known.sums[word]:
        total = 1e-30  # so that a product of 0 is remembered too
        for cell in range(grams.starts[word], grams.starts[word + 1]):
            total += grams.values[cell] * comparison.grams.sums[grams.columns[cell]]
        known.sums[word], known.codes[known.size[0]] = total, word
        known.size[0] += 1
    return float(known.sums[word])


@step
def _add_row(tally: Tally, matrix: SparseRows, row: int, weight: float, depth: int) -> None:
    """Add `weight` times the first `depth` cells of a row."""
    size, start = tally.size[0], matrix.starts[row]
    for cell in range(np.uint64(start), np.uint64(min(matrix.starts[row + 1], start + depth))):
        code = np.uint32(matrix.columns[cell])
        tally.codes[size] = code  # and stays only if it is new, which is quicker than asking first
        size += tally.sums[code] == 0
        tally.sums[code] += weight * matrix.values[cell]
    tally.size[0] = size


@step
def _keep_highest(tally: Tally, most: int) -> None:
    """Drop all but the `most` highest sums, and any sum of 0.

    Those that are kept so far form a heap at the start of the list, with the lowest sum on top.
    """
    sums, codes, size = tally.sums, tally.codes, 0
    for code in codes[: tally.size[0]]:
        if size < most and sums[code] > 0:
            _push(sums, codes, size, code)
            size += 1
        elif size == most and sums[code] > sums[codes[0]]:
            sums[codes[0]] = 0
            _replace_top(sums, codes, size, code)
        else:
            sums[code] = 0
    tally.size[0] = size


@step
def _push(sums: Floats, heap: Codes, size: int, code: int) -> None:
    place = size
    while place and sums[heap[(place - 1) // 2]] > sums[code]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = code


@step
def _replace_top(sums: Floats, heap: Codes, size: int, code: int) -> None:
    place, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += sums[heap[child + 1]] < sums[heap[child]]
        if sums[heap[child]] >= sums[code]:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = code


@step
def _write_in_order(tally: Tally, codes: Codes, scores: Floats) -> None:
    """An insertion sort, from the highest sum down. Of equal sums, the lowest code comes first."""
    for size in range(tally.size[0]):
        code, place = tally.codes[tally.size[0] - 1 - size], size
        while place and (scores[place - 1], code) < (tally.sums[code], codes[place - 1]):
            codes[place], scores[place], place = codes[place - 1], scores[place - 1], place - 1
        codes[place], scores[place] = code, tally.sums[code]


@step
def _clear(tally: Tally) -> None:
    for code in tally.codes[: tally.size[0]]:
        tally.sums[code] = 0
    tally.size[0] = 0
