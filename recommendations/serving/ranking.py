"""The candidates for one list, best first, and the reason for each. Nothing here asks the host."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mining.ranking import scoring
from mining.ranking.catalogue import NewItem
from mining.ranking.history import LEAST_REPURCHASE, History
from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from recommendations.decisions.index import DecisionIndex
from recommendations.host.history import Order
from recommendations.serving.records import Basis, Source, Why
from recommendations.store import StoredRun

BASES = Basis.RULE, Basis.SAME_CATEGORY, Basis.BESTSELLER, Basis.REORDER  # by reason
REASONS = {"rule": 0, "inferred": 1, "popular": 2, "reorder": 3}
SOURCES = [Why(basis).source for basis in BASES]
NO_SALES = Summary.of_counts(np.empty(0, np.int32), 0)


class Ranked(NamedTuple):
    items: Any
    scores: Any
    reasons: Any
    rows: Any


class Purchases(NamedTuple):
    """A customer's orders in a run's terms. A guest's are empty."""

    history: History | None = None
    recent: Sequence[str] = ()  # the products whose rules take part
    unknown: Mapping[str, int] = {}  # how often each product that is newer than the run was ordered

    @classmethod
    def of(cls, orders: Sequence[Order], run: StoredRun | None) -> Self:
        keys, codes = (run.keys, run.codes) if run else ([], {})
        baskets: list[list[Any]] = [list(map(codes.get, order.products)) for order in orders]
        unknown = Counter[str]()
        for order, basket in zip(orders[::-1], baskets[::-1], strict=True):
            if None in basket:
                unknown.update(key for key in dict.fromkeys(order.products) if key not in codes)
                basket[:] = [code for code in basket if code is not None]
        if not any(baskets):
            return cls(unknown=unknown)
        history = History.of(baskets, [order.time for order in orders], time.time())
        return cls(history, [keys[code] for code in history.leads], unknown)


class Ranking:
    """One without a customer or approvals may be kept, and shared between threads."""

    is_shared = False

    def __init__(
        self,
        run: StoredRun | None,
        rules: RuleTable,
        given: Sequence[str],
        sources: Collection[str],
        purchases: Purchases,
        categories: Collection[str] = (),
    ) -> None:
        self._summary, self._keys, self._codes = (
            (run.summary, run.keys, run.codes) if run else (NO_SALES, [], {})
        )
        self._rules, self._given, self._purchases = rules, frozenset(given), purchases
        self.sources, self.bought = sources, purchases.recent
        cart = [self._codes[key] for key in given if key in self._codes]
        new = [NewItem(categories=categories)] if categories else []
        found = scoring.rank(self._summary, rules, cart, purchases.history, new=new)
        reasons = np.array([REASONS[source] for source in found.sources], np.intp)
        ranked = Ranked(
            found.items, found.scores * ((reasons == 0) | bool(purchases.history)), reasons, found.rows
        )
        self._scored = ranked.items
        if not all(wanted := [source in sources for source in SOURCES]):
            keep = np.array(wanted)[ranked.reasons]
            ranked = Ranked(*(column[keep] for column in ranked))
        self._ranked = ranked
        self._unscored: list[str] = []  # an item of `~n` is the nth of these
        if purchases.unknown and Source.REORDER in sources:
            self._add_unscored_reorders(purchases.unknown)
        self.reasons: list[int] = self._ranked.reasons.tolist()
        self._whys: dict[int, Why] = {}

    def __len__(self) -> int:
        return len(self.reasons)

    def keys(self, most: int) -> list[str]:
        """Those of the best candidates."""
        keys, unscored = self._keys, self._unscored
        return [keys[code] if code >= 0 else unscored[~code] for code in self._ranked.items[:most].tolist()]

    def bought_lead(self, place: int) -> str | None:
        """The product, from the customer's orders or the cart, whose rule explains a candidate."""
        if not self._is_ruled(place):
            return None
        return self._keys[self._rules.leads.item(self._ranked.rows.item(place))]

    def explain(self, places: Iterable[int]) -> None:
        """Prepare `why` for those of these that rules bring, which is quicker for all at once."""
        new = [place for place in places if self._is_ruled(place) and place not in self._whys]
        if not new:
            return
        rules = self._rules.take(self._ranked.rows[new])
        measures = self._summary.measures(rules)
        figures = self._ranked.scores[new], measures.confidence, measures.lift, rules.count
        columns = [column.tolist() for column in (rules.antecedent, rules.later, *figures)]
        for place, codes, later, score, confidence, lift, count in zip(new, *columns, strict=True):
            antecedent = tuple(sorted([self._keys[code] for code in codes if code >= 0]))
            basis, from_history = Basis.LATER if later else Basis.RULE, not self._given.issuperset(antecedent)
            self._whys[place] = Why(basis, antecedent, score, confidence, lift, count, None, from_history)

    def why(self, key: str, place: int) -> Why:
        if place not in self._whys and place < len(self):
            self._whys[place] = Why(BASES[self.reasons[place]], score=self._ranked.scores.item(place))
        return self._whys.get(place) or Why(Basis.BESTSELLER if self._has_sold(key) else Basis.UNSOLD)

    def further_fillers(self, available: Iterable[str]) -> list[str]:
        """Those of these that are no candidates yet: bestsellers in their order, then what never sold."""
        history, _, unknown = self._purchases
        taken = {*self._scored.tolist(), *(history.codes.tolist() if history else ())}
        codes = {
            key: code
            for key in available
            if (code := self._codes.get(key, -1)) not in taken and key not in unknown
        }
        sold = self._summary.bestsellers[np.isin(self._summary.bestsellers, list(codes.values()))]
        return list(dict.fromkeys([*(self._keys[code] for code in sold.tolist()), *codes]))

    def _add_unscored_reorders(self, times: Mapping[str, int]) -> None:
        """They follow the scored ones. Until the next run, each counts as rebought if most products are."""
        rates = self._summary.repurchase
        least = 2 if len(rates) and np.median(rates) < LEAST_REPURCHASE else 1
        self._unscored = sorted((key for key in times if times[key] >= least), key=lambda key: -times[key])
        place = np.flatnonzero(self._ranked.reasons == REASONS["reorder"]).max(initial=-1) + 1
        items = ~np.arange(len(self._unscored))
        columns: Any = zip(self._ranked, (items, 0.0, REASONS["reorder"], -1), strict=True)
        self._ranked = Ranked(*(np.insert(old, [place] * len(items), new) for old, new in columns))

    def _is_ruled(self, place: int) -> bool:
        return 0 <= place < len(self.reasons) and self.reasons[place] == REASONS["rule"]

    def _has_sold(self, key: str) -> bool:
        return key in self._codes and bool(self._summary.order_counts[self._codes[key]])


def approved(
    rules: RuleTable, codes: Mapping[str, int], decisions: DecisionIndex, given: Collection[str]
) -> RuleTable:
    """Those of the rules that the merchant approved, for antecedents among `given`."""
    keep = np.zeros(len(rules), bool)
    for approval in decisions.approvals(given):
        antecedent = sorted((codes.get(key, -2) for key in approval.antecedent), reverse=True)
        if (padding := rules.antecedent.shape[1] - len(antecedent)) >= 0:
            same = (rules.antecedent == antecedent + [-1] * padding).all(axis=1)
            keep |= same & (rules.consequent == codes.get(approval.consequent, -2))
    return rules.take(keep)
