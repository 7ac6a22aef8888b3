"""Whether two products are the same kind of thing, judged by their texts.

TF-IDF likeness trusts rare words, such as the name of a range, which a teapot shares with its saucer. Common
words such as "teapot" and "case" say what a thing is, so here a word counts however common it is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.spans import spans
from mining.text.likeness import Likeness, Subject
from mining.text.reading import read_texts
from mining.text.sparse import Floats

SAMPLE, SAMPLE_NEIGHBOURS = 500, 10  # products, and neighbours of each, that show how the shop builds names
SMOOTHING = 50  # words; a small catalogue is taken to put no more weight on one end of a name


class Kinds:
    def __init__(self, likeness: Likeness) -> None:
        self._likeness, self._decay = likeness, _decay(likeness)

    def scores(self, subject: Subject, among: NDArray[Any]) -> Floats:
        """From 0 to 1: the cosine of the subject's words and those of each of these products."""
        likeness = self._likeness
        if isinstance(subject, str):
            text = read_texts([subject])
            codes, weights = likeness.codes_of(text.vocabulary), text.words.values
            weights = weights * self._place_weights(text.word_places)
        else:
            codes, weights = self._weighted_words(np.array([subject]))
        own = np.zeros(len(likeness.word_idf), np.float32)
        own[codes[codes >= 0]] = weights[codes >= 0] / (np.linalg.norm(weights) or 1)

        others = likeness.words.take(among)._replace(values=self._weighted_words(among)[1])
        norms = np.sqrt(others.row_sums(others.values**2))
        return np.asarray(others.dot(own) / np.maximum(norms, 1e-9), np.float32)

    def _weighted_words(self, items: NDArray[Any]) -> tuple[NDArray[np.int32], Floats]:
        words, places = self._likeness.words, self._likeness.word_places
        cells, _ = spans(words.starts, items)
        return words.columns[cells], words.values[cells] * self._place_weights(places[cells])

    def _place_weights(self, places: NDArray[np.uint8]) -> Floats:
        return np.asarray((places + np.float32(1)) ** -self._decay, np.float32)


def _decay(likeness: Likeness) -> float:
    """The exponent by which a word's weight falls with its place in the name.

    One shop writes "Kettle steel 2 l red", and another "Red steel kettle". The end of a name that alike
    products share more often is the end that says what they are. The exponent is the logarithm of the ratio
    between the odds that a neighbour shares a word of the first half, and one of the second.
    """
    words = likeness.words
    shared, counts = np.full(2, SMOOTHING / 2), np.full(2, float(SMOOTHING))
    # Codes change with sales. Sampling by a measure of the texts gives the same products after every fit.
    for item in likeness.gram_norms.argsort()[:: max(len(likeness) // SAMPLE, 1)]:
        neighbours = likeness.nearest(item, SAMPLE_NEIGHBOURS)[0]
        if not len(neighbours):
            continue
        cells = np.arange(words.starts[item], words.starts[item + 1])
        cells = cells[words.values[cells] == 1]  # of the name
        shares = (words.columns[cells, None] == words.take(neighbours).columns).sum(axis=1) / len(neighbours)
        places = likeness.word_places[cells]
        middle = places.max(initial=0) / 2
        for half, is_in_half in enumerate((places < middle, places > middle)):
            shared[half] += shares[is_in_half].sum()
            counts[half] += is_in_half.sum()
    first, second = np.log(shared / (counts - shared))
    return float(np.clip(first - second, -1, 1))
