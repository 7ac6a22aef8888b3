"""`alsobought recommend`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mining.cli import output
from mining.cli.flags import THRESHOLDS
from mining.cli.orders import Orders
from mining.display import item_list
from mining.flags import add_flags, given
from mining.ranking.recommender import Recommender, Suggestion
from mining.validation import whole_number

FIELDS = ("item", "source", "because", "count", "confidence", "lift", "score")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("items", nargs="+", metavar="ITEM", help="a SKU or a name; several make a cart")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="default: 10")
    output.add_format(parser)
    add_flags(parser, "fixed thresholds, instead of each product's best real rules", THRESHOLDS)
    parser.set_defaults(run=run)


def run(orders: Orders, options: Namespace) -> None:
    cart, limit = orders.find(options.items, "ITEM"), whole_number("--limit", options.limit)
    baskets = orders.goods()
    # Tuning fits only the weights of a customer's history, and this shopper has none.
    recommender = Recommender.fit(baskets, tune=False, **given(vars(options), THRESHOLDS))
    suggestions = recommender.recommend(cart, limit)
    output.say(f"Suggestions for {item_list(cart, baskets.names)}:")
    table = output.Listing(FIELDS, map(_row, suggestions), ("item", "because"), baskets.names)
    output.write(options.format, table)
    if not any(suggestion.rule for suggestion in suggestions):
        output.say("No rule applies, so any suggestions are bestsellers.")


def _row(suggestion: Suggestion) -> list[Any]:
    rule, source = suggestion.rule, "later" if suggestion.later else suggestion.source
    reason = (rule.antecedent, rule.count, rule.confidence, rule.lift) if rule else (frozenset(), *[None] * 3)
    return [suggestion.item, source, *reason, suggestion.score]
