"""`alsobought recommend`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mining.cli import output
from mining.cli.flags import THRESHOLDS
from mining.cli.orders import Orders
from mining.display import item_list
from mining.flags import add_flags, given
from mining.ranking.recommender import Recommender, Suggestion
from mining.ranking.sources import Source
from mining.report.wording import inferred_reasons
from mining.validation import whole_number

FIELDS = ("item", "source", "because", "count", "confidence", "lift", "score", "reason")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("items", nargs="+", metavar="ITEM", help="a SKU or a name; several make a cart")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="default: 10")
    output.add_format(parser)
    add_flags(parser, "fixed thresholds, instead of each product's best real rules", THRESHOLDS)
    parser.set_defaults(run=run)


def run(orders: Orders, options: Namespace) -> None:
    cart, limit = orders.find(options.items, "ITEM"), whole_number("--limit", options.limit)
    baskets = orders.goods()
    recommender = Recommender.fit(baskets, **orders.catalogue, **given(vars(options), THRESHOLDS))
    suggestions = recommender.recommend(cart, limit)
    reasons = inferred_reasons(recommender, cart, suggestions, baskets.names)
    output.say(f"Suggestions for {item_list(cart, baskets.names)}:")
    rows = ([*_row(suggestion), reasons.get(suggestion.item, "")] for suggestion in suggestions)
    output.write(options.format, output.Listing(FIELDS, rows, ("item", "because"), baskets.names))
    sources = {suggestion.source for suggestion in suggestions}
    if Source.RULE not in sources:
        output.say("No rule applies, so any suggestions are inferred or are bestsellers.")
    if Source.INFERRED in sources:
        output.say("Inferred suggestions rest on names, categories and sales, not on a rule of their own.")


def _row(suggestion: Suggestion) -> list[Any]:
    rule, source = suggestion.rule, "later" if suggestion.later else suggestion.source
    measures = (
        (rule.antecedent, rule.count, rule.confidence, rule.lift) if rule else (frozenset(), *[None] * 3)
    )
    return [suggestion.item, source, *measures, suggestion.score]
