"""The `alsobought` command. It needs no Django project, and loads numba only once it has a file to mine."""

import atexit
import gc
import io
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import mining
from mining import output
from mining.baskets import Baskets
from mining.errors import MiningError
from mining.files import OrderFile, add_file_arguments, file_options, to_baskets
from mining.metrics import MEASURES
from mining.thresholds import whole_number

RULE_FIELDS = ("antecedent", "consequent", "count", "support", "confidence", "lift", "conviction")
ITEMSET_FIELDS = ("items", "count", "support")
DEFAULT_SUPPORT = 0.01

# The library's keywords, each with what argparse needs to make it a flag.
Flags = dict[str, dict[str, Any]]
FREQUENCY: Flags = {
    "min_support": {"type": float, "help": f"least share of the baskets (default: {DEFAULT_SUPPORT})"},
    "min_count": {"type": int, "help": "least number of baskets, instead of a share"},
    "item_support_ratio": {"type": float, "help": "each item needs this share of its own support, if more"},
    "max_length": {"type": int, "help": "most items in a rule or itemset"},
}
LIMITS: Flags = {
    "max_itemsets": {"type": int, "help": "stop rather than find more itemsets"},
    "max_memory_mb": {"type": float, "help": "stop rather than use more memory"},
    "max_seconds": {"type": float, "help": "stop rather than search for longer"},
    "threads": {"type": int, "help": "default: one for each core"},
}
RULES: Flags = {
    "min_confidence": {"type": float, "help": "from 0 (the default) to 1"},
    "min_lift": {"type": float, "help": "above 1 means more often than chance (default: 0)"},
    "max_consequent_length": {"type": int, "help": "most items in a consequent (default: 1)"},
    **{
        f"{side}_{relation}": {
            "action": "append",
            "metavar": "ITEM",
            "help": f"the {side} {meaning}; repeatable",
        }
        for side in ("antecedent", "consequent")
        for relation, meaning in (
            ("has", "holds it"),
            ("lacks", "does not hold it"),
            ("from", "holds only these"),
        )
    },
    "drop_redundant": {"action": "store_true", "help": "drop rules no more confident than a shorter one"},
    "max_fdr": {"type": float, "help": "keep rules significant at this false discovery rate"},
    "top_k": {"type": int, "help": "keep only this many rules for each antecedent"},
    "top_by": {"choices": MEASURES, "help": "how those are chosen (default: confidence)"},
    "max_rules": {"type": int, "help": "stop rather than keep more rules"},
}
ITEMSETS: Flags = {"kind": {"choices": ("all", "closed", "maximal"), "help": "default: all"}}
KEYWORDS = FREQUENCY | LIMITS | RULES | ITEMSETS


def main() -> int:
    # Loading numba makes many objects and no garbage: looking for some took a quarter of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return run(sys.argv[1:])


def run(arguments: Sequence[str]) -> int:
    options = _parser(evaluating="evaluate" in arguments).parse_args(arguments)
    try:
        options.run(_read(options), options)
        sys.stdout.flush()
    except BrokenPipeError:  # such as `| head`: nothing more may be written, even at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MiningError, OSError) as error:
        print(f"alsobought: {_with_flags(str(error))}", file=sys.stderr)
        return 1
    except MemoryError:
        print("alsobought: The process ran out of memory.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser(evaluating: bool) -> ArgumentParser:
    parser = ArgumentParser(
        prog="alsobought", description="Find what is bought together in a file of orders."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.add_argument("file", metavar="FILE", help="an order export, or a basket a row")
        return subparser

    rules = command("rules", "list association rules")
    _add_flags(rules, RULES)
    rules.add_argument("--sort", choices=MEASURES, default="lift", help="highest first (default: lift)")
    rules.add_argument("--all-measures", action="store_true", help="add " + ", ".join(MEASURES[5:]))
    rules.set_defaults(run=_rules)
    itemsets = command("itemsets", "list frequent itemsets, commonest first")
    _add_flags(itemsets, ITEMSETS)
    itemsets.set_defaults(run=_itemsets)
    evaluate = command("evaluate", "measure how well suggestions predict the newest orders")
    if evaluating:  # its imports are slow
        module = import_module("mining.evaluate_command")
        module.add_arguments(evaluate)
        evaluate.set_defaults(run=module.run)
    for subparser in (rules, itemsets, evaluate):
        add_file_arguments(subparser)
    return parser


def _add_flags(parser: ArgumentParser, own: Flags) -> None:
    for title, flags in (("what is frequent", FREQUENCY), ("what is kept", own), ("limits", LIMITS)):
        group = parser.add_argument_group(title)
        for keyword, settings in flags.items():
            metavar: dict[str, Any] = {"metavar": "N"} if "type" in settings else {}
            group.add_argument(_flag(keyword), default=SUPPRESS, **settings | metavar)
    parser.add_argument("--format", choices=output.WRITERS, default="table", help="default: table")
    parser.add_argument("--limit", type=int, metavar="N", help="print only the first N")


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _with_flags(message: str) -> str:
    """The library's messages name keywords; here the user has flags."""
    return re.sub(
        r"(?<![\w'/])\w+_\w+(?![\w'/])",
        lambda word: _flag(word[0]) if word[0] in KEYWORDS else word[0],
        message,
    )


def _read(options: Namespace) -> Baskets:
    with OrderFile(options.file, **file_options(options)) as file:
        baskets = to_baskets(file)
        print(
            f"Read {len(baskets):,} baskets of {len(baskets.items):,} items: {file.describe()}.",
            file=sys.stderr,
        )
        for reason, lines in file.left_out.items():
            print(f"Left out {lines:,}: {reason}.", file=sys.stderr)
    return baskets


def _rules(baskets: Baskets, options: Namespace) -> None:
    rules = mining.apriori(baskets, **_keywords(options)).sorted_by(options.sort)
    _print(rules, "rules", RULE_FIELDS + MEASURES[5:] * options.all_measures, options)


def _itemsets(baskets: Baskets, options: Namespace) -> None:
    itemsets = mining.frequent_itemsets(baskets, **_keywords(options)).sorted_by("count")
    _print(itemsets, "itemsets", ITEMSET_FIELDS, options)


def _keywords(options: Namespace) -> dict[str, Any]:
    given = {keyword: value for keyword, value in vars(options).items() if keyword in KEYWORDS}
    return given if "min_count" in given else {"min_support": DEFAULT_SUPPORT} | given


def _print(results: Any, noun: str, fields: Sequence[str], options: Namespace) -> None:
    limit = None if options.limit is None else whole_number("--limit", options.limit)
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if options.format == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="")
    output.write(results[:limit], fields, options.format, sys.stdout)
    sys.stdout.flush()
    hint = "" if len(results) else " Lower --min-support or the other thresholds to find some."
    print(f"Found {len(results):,} {noun.removesuffix('s' * (len(results) == 1))}.{hint}", file=sys.stderr)
