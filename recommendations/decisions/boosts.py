"""By how much the merchant's boosts, and the margin control, multiply a candidate's score."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from recommendations.decisions.category_tree import CategoryTree
from recommendations.decisions.matching import ProductFacts, Targets
from recommendations.host import margins
from recommendations.models import Decision
from recommendations.models.decision_kinds import Kind

RELEVANT = 40  # how many of a list's best candidates a boost can reorder
# The steps of the margin control: the power to which a product's margin is raised. At 1, candidates are
# ordered by their score times their margin, which is the margin that each can be expected to bring.
MARGIN_STEPS = {0.0: _("Off"), 0.25: _("A little"), 0.5: _("Moderately"), 1.0: _("Fully")}
# A margin counts as at most this many times the shop's median, and at least that fraction of it. So one
# very dear product cannot lead every list, and one that is sold at a loss keeps a positive score.
MARGIN_RANGE = 10


class AppliedBoost(NamedTuple):
    decision: Decision
    factor: float


def margin_factor(margin: float | None, median: float | None, power: float) -> float:
    """A product whose margin is unknown is treated as a usual one."""
    if margin is None or not median:
        return 1.0
    return float(min(max(float(margin) / median, 1 / MARGIN_RANGE), MARGIN_RANGE) ** power)


class Boosts:
    """All the boosts that cover a product multiply."""

    def __init__(self, decisions: list[Decision], tree: CategoryTree) -> None:
        self._count = len(decisions)
        self._targets = Targets(decisions, tree)
        self._margin = next((each for each in decisions if each.kind == Kind.MARGIN), None)
        self._median = margins.median() if self._margin else None

    def __len__(self) -> int:
        return self._count

    def factor(self, key: str, facts: ProductFacts) -> float:
        factor = margin_factor(facts.margin, self._median, self._margin.factor) if self._margin else 1.0
        for decision in self._targets.matching(key, facts):
            factor *= decision.factor
        return factor

    def of(self, key: str, facts: ProductFacts) -> list[AppliedBoost]:
        """The parts of `factor`, to explain it."""
        boosts = [AppliedBoost(each, each.factor) for each in self._targets.matching(key, facts)]
        if self._margin:
            boosts.append(
                AppliedBoost(self._margin, margin_factor(facts.margin, self._median, self._margin.factor))
            )
        return [boost for boost in boosts if boost.factor != 1]
