"""All that a source may draw on to propose candidates for one page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mining.ranking.catalogue import NewItem
from recommendations.decisions.index import ActiveDecisions
from recommendations.serving.options import LookupOptions
from recommendations.serving.products import LiveProducts
from recommendations.serving.purchases import NO_PURCHASES, Purchases
from recommendations.serving.run import LiveRun


class Context(NamedTuple):
    run: LiveRun
    decisions: ActiveDecisions
    products: LiveProducts
    options: LookupOptions
    approved_only: bool  # the shop has APPROVE_FIRST on
    new_items: Mapping[str, NewItem]  # the given products that are newer than the run
    given: Sequence[str]  # the page's product, or the cart's
    purchases: Purchases
    viewed: Sequence[str]  # the latest first

    @property
    def is_personal(self) -> bool:
        return bool(self.purchases.times or self.viewed)

    def for_everyone(self) -> "Context":
        return self._replace(purchases=NO_PURCHASES, viewed=())

    def rule_leads(self) -> list[int]:
        """The codes of the products whose rules take part in ranking."""
        history = self.purchases.history
        return [*self.run.codes_of([*self.given, *self.viewed]), *(history.leads if history else ())]
