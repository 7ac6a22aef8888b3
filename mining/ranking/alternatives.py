"""What a shopper could buy in place of a product: the same kind of thing, at a similar price."""

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats
from mining.ranking.catalogue import NewItem
from mining.ranking.summary import Items, Summary
from mining.spans import spans
from mining.text.likeness import Subject, highest

FROM_A_CATEGORY = 300  # candidates, besides the products with the most alike texts
TIE_BREAK = 0.05  # the part of the texts' score that is always their likeness
LEAST_LIKENESS = 0.12  # below it, two texts share no more than a word as common as a colour
SAME_CATEGORY = 0.3  # at most this is added to the score of the texts, which is from 0 to 1
OTHER_CATEGORY = 7  # the power to which it is raised instead, so that only a nearly equal name stays high
HALVING_PRICE_RATIO = 7  # a product that costs this many times more, or less, keeps half of its score
LEAST_SCORE = 0.15  # below it a product is no alternative, however short that leaves the list
MOST_ALTERNATIVES = 100
MEMBER = 0.5  # with a higher overlap of categories, a product counts as being in this product's
SMALL_CATEGORY = 5  # other products; so few are taken to be of one kind, and more are less and less
LAST_RESORT = 4  # products of its category, for a product that has no other alternative


def alternatives(summary: Summary, product: int | NewItem) -> tuple[Items, Floats]:
    """The codes and scores of a product's alternatives, best first."""
    subject: Subject
    if isinstance(product, NewItem):
        subject, price = product.text, product.price
        categories = summary.terms.category_codes(product.categories)
    else:
        subject, price = product, None if summary.prices is None else summary.prices[product]
        categories = summary.category_codes[spans(summary.category_starts, np.array([product]))[0]]

    items = np.unique(summary.bestsellers_with(categories, FROM_A_CATEGORY))
    if summary.likeness:
        items = np.union1d(items, summary.likeness.nearest(subject)[0])
    if not isinstance(product, NewItem):
        items = items[items != product]

    scores, overlap = _by_text(summary, subject, items), np.zeros(len(items))
    if len(categories):
        overlap = _category_overlap(summary, categories, items)
        has_categories = summary.category_starts[items + 1] > summary.category_starts[items]
        bonus = SAME_CATEGORY * _uniformity(summary, items[overlap > MEMBER], subject)
        blended = overlap * (scores + bonus) + (1 - overlap) * scores**OTHER_CATEGORY
        scores = np.where(has_categories, blended, scores)
    if price is not None and summary.prices is not None:
        scores *= _price_factors(float(price), summary.prices[items])
    scores *= summary.tie_breakers[items]
    best = highest(scores * (scores >= LEAST_SCORE), MOST_ALTERNATIVES)
    if not len(best):  # Names such as those of wines or novels may share nothing, however good the category.
        best = highest(scores * (overlap > MEMBER), LAST_RESORT)
    return items[best], scores[best]


def _by_text(summary: Summary, subject: Subject, items: Items) -> Floats:
    """From 0 to 1. Shared words decide, and likeness settles ties.

    Compounds may share no whole word, so likeness can stand in as far as letter grams alone can take it.
    """
    if summary.likeness is None or summary.kinds is None:
        return np.zeros(len(items))
    likeness = summary.likeness.scores(subject, items)
    kind = np.maximum(summary.kinds.scores(subject, items), np.minimum(likeness, 0.5))
    kind[likeness < LEAST_LIKENESS] = 0
    return np.asarray((1 - TIE_BREAK) * kind + TIE_BREAK * likeness, np.float64)


def _category_overlap(summary: Summary, categories: NDArray[np.int32], items: Items) -> Floats:
    """From 0 to 1: the cosine of these categories and each item's. One as wide as "Sale" counts little."""
    sizes = np.bincount(summary.category_codes, minlength=len(summary.categories))
    squares = np.log((summary.item_count + 1) / np.maximum(sizes, 1)) ** 2
    cells, owners = spans(summary.category_starts, items)
    theirs = summary.category_codes[cells]
    shared = np.bincount(owners, squares[theirs] * np.isin(theirs, categories), len(items))
    norms = np.sqrt(np.bincount(owners, squares[theirs], len(items)) * squares[categories].sum())
    return np.asarray(shared / np.maximum(norms, 1e-30))


def _uniformity(summary: Summary, members: Items, subject: Subject) -> float:
    """How far a category holds one kind of thing: the share of its products that have its commonest word.

    Any phone is an alternative to another phone, but not everything in "Household" is one to a kettle.
    """
    if summary.likeness is None or not len(members):
        return 1
    words = summary.likeness.words
    own = summary.likeness.word_codes_of(subject) if isinstance(subject, str) else words.row(int(subject))[0]
    counts = np.bincount(np.append(words.take(members).columns, own), minlength=1)
    sharing = counts.max() - 1  # the first product with a word shares it with nobody
    return float(min(max(sharing, SMALL_CATEGORY) / len(members), 1))


def _price_factors(price: float, prices: NDArray[np.float32]) -> Floats:
    """A price that is missing, or is not above zero, says nothing."""
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.log(prices / price) / np.log(HALVING_PRICE_RATIO)
    return np.asarray(1 / (1 + np.where(np.isfinite(distances), distances, 0) ** 2), np.float64)
