"""`alsobought rules` and `alsobought itemsets`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence, Sized
from typing import Any

import mining
from mining.baskets import Baskets
from mining.cli import output
from mining.cli.defaults import Settings, first_found, strongest_pairs
from mining.cli.flags import FREQUENCY, ITEMSETS, LIMITS, RULES
from mining.cli.orders import Orders
from mining.flags import Flags, add_flags, as_flags, given
from mining.metrics import MEASURES
from mining.validation import whole_number

SHORT_LIST = 30


def add_rule_arguments(parser: ArgumentParser) -> None:
    _add_arguments(parser, RULES)
    parser.add_argument("--sort", choices=MEASURES, help="highest first (default: lift)")
    parser.add_argument("--all-measures", action="store_true", help="add " + ", ".join(MEASURES[5:]))
    parser.set_defaults(run=rules)


def add_itemset_arguments(parser: ArgumentParser) -> None:
    _add_arguments(parser, ITEMSETS)
    parser.set_defaults(run=itemsets)


def _add_arguments(parser: ArgumentParser, own: Flags) -> None:
    for title, flags in (("what is frequent", FREQUENCY), ("what is kept", own), ("limits", LIMITS)):
        add_flags(parser, title, flags)
    output.add_format(parser)
    parser.add_argument("--limit", type=int, metavar="N", help="print only the first N")


def rules(orders: Orders, options: Namespace) -> None:
    settings = given(vars(options), FREQUENCY | RULES | LIMITS)
    for keyword, value in settings.items():
        if isinstance(value, list):
            settings[keyword] = orders.find(value, keyword)
    if settings.keys() <= LIMITS.keys():
        found, chosen = strongest_pairs(mining.apriori, orders.goods(), settings)
        if len(found) and "max_fdr" not in chosen:
            output.say("There are too few orders to rule out chance, so take these rules as hints.")
        if options.sort is None:
            chosen["sort"] = options.sort = "leverage"
    else:
        found, chosen = first_found(mining.apriori, orders.baskets, settings)
    numbers = MEASURES if options.all_measures else found.usual_columns
    _print(found.sorted_by(options.sort or "lift"), "rule", numbers, options, chosen)
    _advise_if_empty(found, orders.baskets)


def itemsets(orders: Orders, options: Namespace) -> None:
    settings = given(vars(options), FREQUENCY | ITEMSETS | LIMITS)
    found, chosen = first_found(mining.frequent_itemsets, orders.baskets, settings)
    _print(found.sorted_by("count"), "itemset", found.usual_columns, options, chosen)
    _advise_if_empty(found, orders.baskets)


def _print(found: Any, noun: str, numbers: Sequence[str], options: Namespace, chosen: Settings) -> None:
    limit = None if options.limit is None else whole_number("--limit", options.limit)
    if chosen and limit is None and options.format == "table" and len(found) > SHORT_LIST:
        chosen["limit"] = limit = SHORT_LIST
    if chosen:
        output.say(f"No threshold was given, so these were chosen:{as_flags(chosen)}")
    fields = (*found.set_columns, *numbers)
    rows = ([getattr(result, field) for field in fields] for result in found[:limit])
    output.write(options.format, output.Listing(fields, rows, found.set_columns, found.names))
    shortened = f" These are the first {limit:,}." if limit and limit < len(found) else ""
    output.say(f"Found {output.counted(len(found), noun)}.{shortened}")


def _advise_if_empty(found: Sized, baskets: Baskets) -> None:
    if len(baskets.codes) == len(baskets):
        output.say("No order holds two products, so nothing can be found that sells together.")
    elif not len(found):
        output.say("Lower --min-support or the other thresholds to find some.")
