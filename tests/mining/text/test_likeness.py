import math
import random
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from mining.records import from_arrays, to_arrays
from mining.text import Likeness, words
from mining.text.neighbours import with_neighbours
from mining.text.updating import with_updated_neighbours


def synthetic_names(count, seed=0):
    rng = random.Random(seed)
    stems = ["".join(rng.choices("aeiklmnorstu", k=rng.randint(3, 6))) for _ in range(count // 2)]
    vocabulary = stems + [rng.choice(stems) + rng.choice(stems) for _ in stems]
    weights = 1 / np.arange(1, len(vocabulary) + 1)
    return [" ".join(rng.choices(vocabulary, weights, k=rng.randint(2, 6))) for _ in range(count)]


def nearest_names(names, subject):
    return [names[code] for code in Likeness.of(names).nearest(subject)[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Purée de POMMES", ["puree", "de", "pommes"]),
        ("Pure\u0301e", ["puree"]),
        ("Kaffee\xadtasse, weiß", ["kaffeetasse", "weiss"]),
        ("ＵＳＢ－Ｃ™ ﬁlter", ["usb", "c", "filter"]),
        ("<p class='big'>Soft&nbsp;wool</p><style>p {color: red}</style><br/>hat", ["soft", "wool", "hat"]),
        ("Under <5 kg, or >3 l", ["under", "5", "kg", "or", "3", "l"]),
        ("iPhone手机壳", ["iphone", "手机", "机壳"]),
        ("ｶﾞﾗｽ 茶", ["ガラ", "ラス", "茶"]),
        ("हरी चाय", ["हरी", "चाय"]),
        ("Зелёный ЧАЙ", ["зеленыи", "чаи"]),
        ("\ud800 \x00 -- ", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_a_compound_is_like_its_parts():
    names = ["Gartenschlauch", "Kaffeetasse", "Fahrradhelm", "Schlauchwagen"]
    assert nearest_names(names, "Teetasse") == ["Kaffeetasse"]
    assert nearest_names(names, 0) == ["Schlauchwagen"]


def test_chinese_names_need_no_spaces():
    names = ["不锈钢保温杯", "有机绿茶礼盒", "龙井绿茶", "红茶"]
    assert nearest_names(names, "特级龙井绿茶") == ["龙井绿茶", "有机绿茶礼盒", "红茶"]


def test_a_name_counts_more_than_a_description():
    names = ["Saucer\nGoes with a teapot", "Teapot\nGoes with a saucer", "Hose"]
    assert nearest_names(names, "Teapot") == [names[1], names[0]]


def test_likeness_is_the_mean_of_two_tf_idf_cosines():
    names = synthetic_names(40)

    def terms(name):
        return Counter({*name.split(), *pairwise(name.split())})

    def grams(name):
        padded = [f" {word} " for word in set(name.split())]
        return Counter(
            word[at : at + n] for word in padded for n in (3, 4) for at in range(len(word) - n + 1)
        )

    def cosines(features):
        counts = sum(map(features, names), Counter())
        idf = {each: 1 + math.log(41 / (1 + min(count, 40))) for each, count in counts.items()}
        vectors = np.array([[own[each] * idf[each] for each in idf] for own in map(features, names)])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors @ vectors.T

    expected, likeness = (cosines(terms) + cosines(grams)) / 2, Likeness.of(names)
    for code, name in enumerate(names):
        others = np.delete(np.arange(40), code)
        assert likeness.scores(code)[others] == pytest.approx(expected[code, others], abs=1e-5)
        assert likeness.scores(name, among=others) == pytest.approx(expected[code, others], abs=1e-5)


def test_stored_neighbours_are_the_nearest():
    exact = Likeness.of(synthetic_names(300))
    stored = from_arrays(Likeness, to_arrays(with_neighbours(exact)))
    for code in range(300):
        codes, scores = stored.nearest(code)
        assert code not in codes
        assert scores == pytest.approx(exact.scores(code, among=codes), abs=1e-3)
        assert scores[:4] == pytest.approx(exact.nearest(code, 4)[1], abs=0.02)


@pytest.mark.parametrize("changes", [0, 3, 60])
def test_neighbours_follow_products_that_are_renamed_added_or_gone(changes):
    before = synthetic_names(300)
    earlier_codes = np.random.default_rng(0).permutation(300)[changes:]
    names = [before[code] for code in earlier_codes]
    names[:changes] = [f"{name} mini" for name in names[100 : 100 + changes]]
    names += [f"{name} maxi" for name in names[110 : 110 + changes]]
    earlier_codes = np.append(earlier_codes, np.full(changes, -1))

    exact = Likeness.of(names)
    updated = with_updated_neighbours(exact, with_neighbours(Likeness.of(before)), earlier_codes)
    for code in range(len(names)):
        codes, scores = updated.nearest(code)
        assert len({code, *codes.tolist()}) == len(codes) + 1
        assert scores == pytest.approx(exact.scores(code, among=codes), abs=0.05)
        assert scores[:2] == pytest.approx(exact.nearest(code, 2)[1], abs=0.05)


@pytest.mark.parametrize("texts", [[], [""], ["", "?!", "tea"]])
def test_texts_without_words_are_like_nothing(texts):
    likeness = from_arrays(Likeness, to_arrays(with_neighbours(Likeness.of(texts))))
    for subject in ["", "hose pipe", *range(len(texts))]:
        assert likeness.nearest(subject)[0].tolist() == []


def test_a_web_process_needs_only_numpy():
    program = (
        "import sys; from mining.text import Likeness; Likeness.of(['red cup', 'cup']).nearest('cups');"
        "print(sorted({'numba', 'pyarrow', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
