"""How fast the neighbours of a large catalogue are found, and how good a real catalogue's alternatives are.

The large catalogues are synthetic: real product names, in which rare words are replaced by invented ones.
Both peers compare each product with every other, so their search is timed on a sample and scaled up.
"""

import argparse
import random
import time
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sparse_dot_topn import sp_matmul_topn

from benchmarks import datasets
from mining import Recommender
from mining.compiled import thread_count
from mining.records import to_arrays
from mining.text import Likeness
from mining.text.likeness import NEIGHBOURS
from mining.text.neighbours import with_neighbours

PEER_SAMPLE, RECALL_SAMPLE = 1000, 200
RARE = 30  # a word of fewer names than this is a brand or a model


def synthetic_names(real_names, count):
    """Each copy of the real catalogue has its own brands and models, and a few other common words."""
    chance = random.Random(0)
    counts = Counter(word for name in real_names for word in name.split())
    common, names = [word for word, times in counts.items() if times >= RARE], []
    while len(names) < count:
        invented = {
            word: "".join(chance.choices("abcdefghiklmnoprstuvz0123456789", k=min(len(word), 8)))
            for word, times in counts.items()
            if times < RARE and chance.random() < 0.7
        }
        for name in chance.sample(real_names, len(real_names)):
            words = [invented.get(word, word) for word in name.split()]
            names.append(" ".join(chance.choice(common) if chance.random() < 0.1 else each for each in words))
    return names[:count]


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def ours(names):
    return with_neighbours(Likeness.of(names))


def peak_megabytes(names):
    tracemalloc.start()
    ours(names)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def recall(likeness, limit):
    """The share of the stored first `limit` that belong there. One that ties with the last of them does."""
    found = wanted = 0
    for item in range(0, len(likeness), max(len(likeness) // RECALL_SAMPLE, 1)):
        scores = likeness.scores(item)
        scores[item] = 0
        last = max(np.partition(scores, -limit)[-limit] - 1e-5, 1e-9)
        found += np.count_nonzero(scores[likeness.nearest(item, limit)[0]] >= last)
        wanted += min(np.count_nonzero(scores), limit)
    return found / wanted


def peer_seconds(names, with_grams):
    """For scikit-learn and for sparse_dot_topn, making the vectors included."""

    def vectorise():
        parts = [TfidfVectorizer(ngram_range=(1, 2), dtype=np.float32).fit_transform(names)]
        if with_grams:
            grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32)
            parts.append(grams.fit_transform(names))
        vectors = hstack(parts, format="csr")
        return vectors, vectors.T.tocsr()

    preparing, (vectors, transposed) = timed(vectorise)
    sample = vectors[:: max(len(names) // PEER_SAMPLE, 1)]
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, metric="cosine", n_jobs=-1).fit(vectors)
    searches = (
        lambda: search.kneighbors(sample),
        lambda: sp_matmul_topn(sample, transposed, NEIGHBOURS + 1, sort=True, n_threads=thread_count()),
    )
    return [preparing + timed(each)[0] * len(names) / sample.shape[0] for each in searches]


def report_speed(real_names, size):
    ours(real_names[:100])  # compiles the search
    print("| products | seconds | peak MB | stored MB | a new text, ms | recall of 4 | of 10 | of 40 |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for count in (size // 4, size // 2, size):
        names = synthetic_names(real_names, count)
        seconds, likeness = timed(lambda names=names: ours(names))
        stored = sum(array.nbytes for array in to_arrays(likeness).values()) / 2**20
        lookup = np.median([timed(lambda n=name, at=likeness: at.nearest(n))[0] for name in real_names[:20]])
        recalls = " | ".join(f"{recall(likeness, limit):.3f}" for limit in (4, 10, NEIGHBOURS))
        sizes = f"{peak_megabytes(names):.0f} | {stored:.0f}"
        print(f"| {count:,} | {seconds:.2f} | {sizes} | {1000 * lookup:.1f} | {recalls} |", flush=True)

    print(f"\n| peers at {size:,} products | scikit-learn | sparse_dot_topn |\n|---|--:|--:|")
    for label, with_grams in (("words, pairs and grams, as ours", True), ("words and pairs only", False)):
        cells = [
            f"{theirs:.1f} s, {theirs / seconds:.1f}× ours" for theirs in peer_seconds(names, with_grams)
        ]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def report_alternatives(products):
    """A place among the first four that stays empty counts as a miss."""
    names, prices = products.product_name.to_dict(), products.price.to_dict()
    texts = (products.product_name + "\n" + products.description.fillna("")).to_dict()
    category = products.category.to_dict()
    judged = products.category.dropna().index
    print("\n| eniac's first four, categories withheld | own category | half to twice the price |")
    print("|---|--:|--:|")

    def report(label, first_four):
        pairs = [(sku, other) for sku in judged for other in first_four(sku)]
        same = sum(category[sku] == category[other] for sku, other in pairs) / (4 * len(judged))
        near = np.mean([0.5 <= prices[other] / prices[sku] <= 2 for sku, other in pairs])
        print(f"| {label} | {same:.3f} | {near:.3f} |", flush=True)

    nearest, skus = ours(names.values()).nearest, products.index
    report("nearest names", lambda sku: skus[nearest(skus.get_loc(sku), 4)[0]])
    catalogues = {
        "names": {"names": names},
        "names and prices": {"names": names, "prices": prices},
        "names, descriptions and prices": {"names": texts, "prices": prices},
    }
    for label, catalogue in catalogues.items():
        shop = Recommender.fit([], **catalogue)
        report(f"similar, by {label}", lambda sku, shop=shop: [each.item for each in shop.similar(sku, 4)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=100_000, help="in the largest synthetic catalogue")
    size = parser.parse_args().products
    products = pd.read_csv(datasets.path("eniac_products"), index_col="sku", dtype={"category": str})
    gifts = pd.read_csv(datasets.path("online_retail"), usecols=["Description"]).Description.dropna().unique()
    report_speed([*products.product_name, *filter(str.isupper, gifts)], size)
    report_alternatives(products)


if __name__ == "__main__":
    main()
