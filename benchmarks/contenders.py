"""Each miner, called through its public interface on the input that it prefers."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import efficient_apriori
import fim
import numpy as np
import pandas as pd
import rusket
from mlxtend import frequent_patterns
from scipy.sparse import csr_matrix

from mining import Baskets, apriori, frequent_itemsets

Lists = list[list[Any]]
Run = Callable[[], Any]
LARGEST_DENSE_FRAME = 200_000_000  # cells


@dataclass(frozen=True)
class Case:
    dataset: str
    min_count: int
    max_length: int | None = None
    min_confidence: float | None = None  # None asks for itemsets, not rules
    any_consequent: bool = False

    def support(self, lists: Lists) -> float:
        """Half a basket short, so that no miner's rounding changes the count."""
        return (self.min_count - 0.5) / len(lists)


@dataclass(frozen=True)
class Contender:
    """`rows` turns a result into (items, count) or (antecedent, consequent, count), given the baskets."""

    family: str
    variant: str
    prepare: Callable[[Lists, Case], Run]
    rows: Callable[[Any, Lists, Case], Iterable[tuple[Any, ...]]]
    threads: int = 1
    consequents: tuple[bool, ...] = (True,)  # the values of `Case.any_consequent` that it can do

    @property
    def name(self) -> str:
        return ", ".join(
            filter(
                None,
                [f"{self.family} {self.variant}".strip(), f"{self.threads} threads" * (self.threads > 1)],
            )
        )


def _ours(from_lists: bool, threads: int, lists: Lists, case: Case) -> Run:
    """The time includes spelling the results out as flat arrays, which the library leaves until asked."""
    prepared = None if from_lists else Baskets.from_lists(lists)
    settings: dict[str, Any] = {
        "min_count": case.min_count,
        "max_length": case.max_length,
        "threads": threads,
    }

    def run() -> Any:
        baskets = Baskets.from_lists(lists) if prepared is None else prepared
        if case.min_confidence is None:
            itemsets = frequent_itemsets(baskets, **settings)
            return itemsets.members, itemsets.count
        length = None if case.any_consequent else 1
        rules = apriori(baskets, min_confidence=case.min_confidence, max_consequent_length=length, **settings)
        return rules.antecedents, rules.consequents, rules.count, rules.confidence, rules.lift

    return run


def _our_rows(result: Any, lists: Lists, case: Case) -> Any:
    return zip(*(column.tolist() for column in result[:3]), strict=True)


def _pyfim(algorithm: str, lists: Lists, case: Case) -> Run:
    settings: dict[str, Any] = {"supp": -case.min_count} | (
        {"zmax": case.max_length} if case.max_length else {}
    )
    if case.min_confidence is not None:  # mode "o": support means the whole rule's, as for the others
        settings |= {
            "target": "r",
            "conf": 100 * case.min_confidence,
            "zmin": 2,
            "mode": "o",
            "report": "acl",
        }
    # Without an empty basket it leaves out an item that is in every basket.
    return partial(getattr(fim, algorithm), [*lists, []], **settings)


def _pyfim_rows(result: Any, lists: Lists, case: Case) -> Any:
    return result if case.min_confidence is None else ((row[1], [row[0]], row[2]) for row in result)


def _matrix(lists: Lists) -> csr_matrix:
    baskets = Baskets.from_lists(lists)
    return csr_matrix((np.ones(len(baskets.codes), bool), baskets.codes, baskets.starts)).sorted_indices()


def _with_rules(mine: Run, association_rules: Any, lists: Lists, case: Case) -> Run:
    if case.min_confidence is None:
        return mine
    # They divide two rounded supports, which can fall just short of a confidence that is met exactly.
    settings = {
        "min_threshold": case.min_confidence - 1e-12,
        "return_metrics": ["support", "confidence", "lift"],
    }
    return lambda: association_rules(mine(), len(lists), metric="confidence", **settings)


def _rusket(method: str, threads: int, lists: Lists, case: Case) -> Run:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    settings = {"max_len": case.max_length, "method": method, "use_colnames": False}
    mine = partial(rusket.mine, _matrix(lists), case.support(lists), **settings)
    return _with_rules(mine, rusket.association_rules, lists, case)


def _mlxtend(lists: Lists, case: Case) -> Run:
    matrix = _matrix(lists)
    small = matrix.shape[0] * matrix.shape[1] <= LARGEST_DENSE_FRAME
    frame = pd.DataFrame(matrix.toarray()) if small else pd.DataFrame.sparse.from_spmatrix(matrix)
    mine = partial(frequent_patterns.fpgrowth, frame, case.support(lists), max_len=case.max_length)
    return _with_rules(mine, frequent_patterns.association_rules, lists, case)


def _frame_rows(frame: Any, lists: Lists, case: Case) -> Any:
    items = Baskets.from_lists(lists).items
    names = ["itemsets"] if case.min_confidence is None else ["antecedents", "consequents"]
    sets = ([[items[code] for code in codes] for codes in _to_list(frame[name])] for name in names)
    return zip(*sets, np.rint(frame["support"] * len(lists)).astype(int).tolist(), strict=True)


def _to_list(column: Any) -> Any:
    return column.array.__arrow_array__().to_pylist() if isinstance(column.dtype, pd.ArrowDtype) else column


def _efficient_apriori(lists: Lists, case: Case) -> Run:
    settings = {"min_support": case.support(lists), "max_length": case.max_length or 99}
    tuples = list(map(tuple, lists))
    if case.min_confidence is None:
        return partial(efficient_apriori.itemsets_from_transactions, tuples, **settings)
    return partial(efficient_apriori.apriori, tuples, min_confidence=case.min_confidence, **settings)


def _efficient_apriori_rows(result: Any, lists: Lists, case: Case) -> Any:
    if case.min_confidence is None:
        return (row for level in result[0].values() for row in level.items())
    return ((rule.lhs, rule.rhs, rule.count_full) for rule in result[1])


def contenders(cores: int) -> list[Contender]:
    thread_counts = sorted({1, cores})
    return [
        *(
            Contender(
                "alsobought",
                variant,
                partial(_ours, bool(variant), threads),
                _our_rows,
                threads,
                (False, True),
            )
            for variant in ("", "from lists")
            for threads in thread_counts
        ),
        *(
            Contender("pyfim", algorithm, partial(_pyfim, algorithm), _pyfim_rows, consequents=(False,))
            for algorithm in ("eclat", "fpgrowth", "apriori")
        ),
        *(
            Contender("rusket", method, partial(_rusket, method, threads), _frame_rows, threads)
            for method, threads in [*(("fpgrowth", n) for n in thread_counts), ("eclat", cores)]
        ),
        Contender("efficient-apriori", "", _efficient_apriori, _efficient_apriori_rows),
        Contender("mlxtend", "fpgrowth", _mlxtend, _frame_rows),
    ]
