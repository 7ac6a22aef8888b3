"""A fit in steps that can run on different machines: plan, split, mine each share, merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mining.archive import Archived
from mining.baskets import Baskets
from mining.options import Options
from mining.rulebook import Part, RuleBook
from mining.scoring import Scorer

__all__ = ["Part", "Plan", "Share", "make_plan", "merge", "mine_share"]


@dataclass(frozen=True, eq=False)
class Share(Archived):
    leads: NDArray[np.int64]
    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    item_counts: NDArray[np.int64]
    support: NDArray[np.float64]
    baskets: int


@dataclass(frozen=True, eq=False)
class Plan(Archived):
    items: Sequence[Any]
    whole: Share
    report: dict[str, Any]

    def split(self, shares: int) -> list[Share]:
        return [replace(self.whole, leads=self.whole.leads[i::shares]) for i in range(shares)]


def make_plan(baskets: Baskets, options: Options, tuning: dict[str, Any] | None = None) -> Plan:
    kept = baskets.select(np.diff(baskets.starts) <= options.max_basket_size)
    counts = np.bincount(kept.codes, minlength=len(kept.items))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    rank = np.zeros(len(counts), np.int32)
    rank[order] = np.arange(len(order))
    codes, sizes = rank[kept.codes], np.diff(kept.starts)
    weights = np.maximum(sizes, 1) ** -0.5
    support = np.bincount(codes, np.repeat(weights, sizes)) / max(weights.sum(), 1e-9)
    report = {
        "tuning": {},
        "hit_rate": None,
        "baskets": len(kept),
        "oversize_baskets": len(baskets) - len(kept),
        "thresholds": {"min_count": 2},
    }
    whole = Share(np.arange(len(order)), kept.starts, codes, counts[order], support, len(kept))
    return Plan([kept.items[code] for code in order], whole, report)


@numba.njit(cache=True, nogil=True)
def _together(holders: Any, starts: Any, codes: Any, items: int) -> Any:
    count, weight = np.zeros(items, np.int64), np.zeros(items)
    for b in holders:
        for item in codes[starts[b] : starts[b + 1]]:
            count[item] += 1
            weight[item] += (starts[b + 1] - starts[b]) ** -0.5
    return count, weight


def mine_share(share: Share) -> Part:
    holders = np.repeat(np.arange(len(share.starts) - 1), np.diff(share.starts))
    holders = holders[np.argsort(share.codes, kind="stable")]
    ends = np.cumsum(share.item_counts)
    none = np.zeros(0, np.int64)
    parts = [Part(np.zeros((0, 1), np.int32), np.zeros(0, np.int32), none, none, np.zeros(0), np.zeros(0))]
    for lead in share.leads:
        own = share.item_counts[lead]
        count, weight = _together(
            holders[ends[lead] - own : ends[lead]], share.starts, share.codes, len(ends)
        )
        count[lead] = 0
        to = np.flatnonzero((count >= 2) & (count * share.baskets > own * share.item_counts))
        lift = weight[to] / weight[lead] / share.support[to]
        score = (weight[to] / (weight[lead] * (1 + 10 / own)) * lift**0.25 * count[to] / (count[to] + 2)) ** 2
        best = np.argsort(-score, kind="stable")[:50]
        to, score = to[best].astype(np.int32), score[best]
        parts.append(
            Part(np.full((len(to), 1), lead, np.int32), to, count[to], np.full(len(to), own), score, score)
        )
    return Part.join(parts)


def merge(plan: Plan, parts: Sequence[Part]) -> RuleBook:
    rules = Part.join(parts)
    rules = rules.take(np.argsort(rules.antecedent[:, 0], kind="stable"))
    top = plan.whole.support[:200]
    return RuleBook(
        **vars(rules),
        items=plan.items,
        item_counts=plan.whole.item_counts,
        baskets=plan.whole.baskets,
        scorer=Scorer(np.arange(len(top)), top**2),
        report={**plan.report, "rules": len(rules)},
    )
