"""The result of a fit, held in memory: the rules, the summary, and the item that each code stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mining.ranking.history import RECENT_PRODUCTS, History
from mining.ranking.rules import RuleTable
from mining.ranking.scoring import Ranked, rank
from mining.ranking.summary import Summary


@dataclass(frozen=True, eq=False)
class RuleBook:
    items: Sequence[Any]  # code -> the caller's own item
    rules: RuleTable
    summary: Summary
    report: dict[str, Any]
    _tables: dict[int, RuleTable] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rules)

    def rules_for(
        self, cart: Sequence[int], history: History | None = None, viewed: Sequence[int] = ()
    ) -> RuleTable:
        """The rules filed under these items. Sorting them makes scores blind to the cart's order."""
        leads = {*cart, *(history.leads if history else ()), *viewed[:RECENT_PRODUCTS]}
        return RuleTable.join(list(map(self._of_lead, sorted(leads))))

    def rank(self, cart: Sequence[int], history: History | None = None, needed: int | None = None) -> Ranked:
        return rank(self.summary, self.rules_for(cart, history), cart, history, needed=needed)

    def _of_lead(self, code: int) -> RuleTable:
        if code not in self._tables:
            self._tables[code] = self.rules.of_lead(code)
        return self._tables[code]
