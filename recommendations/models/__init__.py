from recommendations.models.decisions import (
    Boost,
    CategoryDecision,
    Decision,
    HiddenProduct,
    MarginTrial,
    Pin,
    Review,
    RuleKey,
)
from recommendations.models.experiments import Experiment, OrderTotal, Visitor, VisitorOrder
from recommendations.models.parts import ShardPart, SummaryPart
from recommendations.models.publication import Publication
from recommendations.models.rules import Rule, RunProduct
from recommendations.models.runs import MiningRun
from recommendations.models.totals import Click, DailyTotal, Sale

__all__ = [
    "Boost",
    "CategoryDecision",
    "Click",
    "DailyTotal",
    "Decision",
    "Experiment",
    "HiddenProduct",
    "MarginTrial",
    "MiningRun",
    "OrderTotal",
    "Pin",
    "Publication",
    "Review",
    "Rule",
    "RuleKey",
    "RunProduct",
    "Sale",
    "ShardPart",
    "SummaryPart",
    "Visitor",
    "VisitorOrder",
]
