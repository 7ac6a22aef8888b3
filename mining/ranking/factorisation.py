"""Find the factors of `Smoothing`: a truncated singular value decomposition of all pairs of purchases.

Three bounds keep it from reproducing one buyer's basket. A product enters only if several buyers bought it
beside other products that enter. Each of them has about the same say, however much they bought. And there
are far fewer factors than products, so a factor can only describe what many products share.
"""

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.encoding.codes import without_repeats
from mining.gather import gather
from mining.ranking.buyers import Buyers
from mining.ranking.smoothing import Smoothing
from mining.text.likeness import highest
from mining.text.sparse import Floats, SparseRows

Ints = NDArray[np.int32]

LONGEST_MEAN_ORDER = 3  # products; longer orders give enough rules, and smoothing would add only time
MOST_ORDERS = 250_000  # the newest
LEAST_BUYERS = 5
MOST_ITEMS = 12_000
ITEMS_A_FACTOR = 40
FEWEST_FACTORS, MOST_FACTORS = 4, 256
WINDOW = 10  # purchases further apart make no pair
BACKWARDS = 0.5  # the weight of a pair in reverse order
POWER_STEPS = 3


def find_smoothing(baskets: Baskets, buyers: Buyers) -> Smoothing | None:
    """None where customers are unknown, orders are long, or too few products have enough buyers."""
    if baskets.customers is None or len(baskets.codes) > LONGEST_MEAN_ORDER * len(baskets):
        return None
    owners, codes = _well_supported(*_purchases(baskets, buyers), len(baskets.items))
    items, places = np.unique(codes, return_inverse=True)
    factor_count = min(len(items) // ITEMS_A_FACTOR, MOST_FACTORS)
    if factor_count < FEWEST_FACTORS:
        return None
    pairs = _pairs(owners, places, len(items))

    # Subspace iteration, after Halko, Martinsson and Tropp (2011).
    transposed = SparseRows.of(pairs.columns, pairs.rows(), pairs.values, len(items))
    later = np.random.default_rng(0).standard_normal((len(items), factor_count), np.float32)
    for _ in range(POWER_STEPS):
        later = np.ascontiguousarray(np.linalg.qr(_times(transposed, _times(pairs, later)))[0])
    return Smoothing(items, _times(pairs, later).astype(np.float16), later.astype(np.float16))


def _purchases(baskets: Baskets, buyers: Buyers) -> tuple[NDArray[np.intp], Ints]:
    """The buyer and the item of each first purchase. A buyer's come together, oldest first."""
    orders = np.flatnonzero(buyers.counted)[-MOST_ORDERS:]
    orders = orders[buyers.numbers[orders].argsort(kind="stable")]
    starts, codes = gather(baskets.starts, baskets.codes, orders)
    bounds = np.append(np.flatnonzero(np.diff(buyers.numbers[orders], prepend=-1)), len(orders))
    starts, codes = without_repeats(starts[bounds], codes, len(baskets.items))
    return np.arange(len(starts) - 1).repeat(np.diff(starts)), codes


def _well_supported(owners: NDArray[np.intp], codes: Ints, item_count: int) -> tuple[NDArray[np.intp], Ints]:
    """Drop the items with too few buyers and the buyers with one item, until there are no more such."""
    while True:
        enters = np.zeros(item_count, bool)
        buyer_counts = np.bincount(codes, minlength=item_count)
        enters[highest(buyer_counts * (buyer_counts >= LEAST_BUYERS), MOST_ITEMS)] = True
        keep = enters[codes] & (np.bincount(owners)[owners] > 1)
        if keep.all():
            return owners, codes
        owners, codes = owners[keep], codes[keep]


def _pairs(owners: NDArray[np.intp], items: NDArray[np.intp], item_count: int) -> SparseRows:
    """Earlier items x later items: how often and how soon one followed the other, beside their sales."""
    firsts_by_gap = [np.flatnonzero(owners[gap:] == owners[:-gap]) for gap in range(1, WINDOW + 1)]
    gaps = np.arange(1, WINDOW + 1).repeat(list(map(len, firsts_by_gap)))
    firsts = np.concatenate(firsts_by_gap)
    seconds, weights = firsts + gaps, gaps**-0.7

    # The pairs of one purchase share a weight of at most 2, so a buyer of many products has no more say.
    totals = np.bincount(firsts, weights, len(items)) + np.bincount(seconds, weights, len(items))
    weights *= 2 / np.maximum(totals[firsts], totals[seconds])
    rows, columns = items[np.append(firsts, seconds)], items[np.append(seconds, firsts)]
    weights = np.append(weights, weights * BACKWARDS)
    weights *= (np.bincount(rows, weights)[rows] + 5) ** -0.6 * (
        np.bincount(columns, weights)[columns] + 5
    ) ** -0.25
    return SparseRows.of(rows, columns, weights, item_count)


def _times(matrix: SparseRows, dense: Floats) -> Floats:
    product = np.zeros_like(dense)
    _multiply(matrix.starts, matrix.columns, matrix.values, dense, product)
    return product


@kernel
def _multiply(
    starts: NDArray[np.int64], columns: Ints, values: Floats, dense: Floats, product: Floats
) -> None:
    for row in range(len(product)):
        sums = product[row]
        for cell in range(starts[row], starts[row + 1]):
            value, factors = values[cell], dense[columns[cell]]
            for factor in range(len(sums)):
                sums[factor] += value * factors[factor]
