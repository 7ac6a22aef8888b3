"""`alsobought evaluate` and `manage.py evaluate_rules`: the arguments and the output that they share."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from io import TextIOBase
from typing import TYPE_CHECKING, Any, get_args

from mining.baskets import Baskets
from mining.cli.flags import THRESHOLDS
from mining.flags import Flags, add_flags, given
from mining.ranking.cases import LIMIT
from mining.ranking.categories import ItemCategories
from mining.ranking.evaluation import MOST_CASES, TOP_SELLERS, Estimate, Evaluation, evaluate
from mining.ranking.options import Options, RankBy

if TYPE_CHECKING:  # the file reader loads Arrow, which `evaluate_rules` does without
    from mining.cli.orders import Orders

OPTION_FLAGS: Flags = THRESHOLDS | {
    "rank_by": {"choices": get_args(RankBy), "help": "how to order suggestions"},
    "lift_exponent": {"type": float, "help": "from 0 to 1: how much lift counts beside confidence"},
    "half_life": {"type": float, "help": "in days (in orders if there are no times); inf forgets nothing"},
    "basket_weighting": {"type": float, "help": "from 0 to 2: how much less a large order weighs"},
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cases", type=int, default=MOST_CASES, help="the most orders to predict (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the hidden items (default: 0)")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    add_flags(parser, "settings to try", OPTION_FLAGS)
    parser.add_argument(
        "--no-tune", dest="tune", action="store_const", const=False, help="keep the default weights"
    )
    parser.set_defaults(run=_run_on_file)


def _run_on_file(orders: "Orders", namespace: Namespace) -> None:
    baskets = replace(orders.goods(), names=orders.catalogue["names"])
    run(baskets, namespace, categories=orders.catalogue["categories"])


def run(
    baskets: Baskets,
    namespace: Namespace,
    options: Options | None = None,
    out: TextIOBase | None = None,
    categories: ItemCategories | None = None,
) -> None:
    """Evaluate with `options`, overridden by the arguments given, and print the figures."""
    options = replace(options or Options(), **given(vars(namespace), (*OPTION_FLAGS, "tune")))
    result = evaluate(baskets, options, namespace.cases, namespace.seed, categories)
    text = json.dumps(_plain(vars(result)), indent=2) if namespace.format == "json" else _table(result)
    (out or sys.stdout).write(text + "\n")


def _plain(value: Any) -> Any:
    named = value._asdict() if hasattr(value, "_asdict") else value
    return {key: _plain(each) for key, each in named.items()} if isinstance(named, dict) else value


def _table(result: Evaluation) -> str:
    def row(name: str, *cells: str) -> str:
        return (f"{name:<19}" + "".join(f"{cell:<21}" for cell in cells)).rstrip()

    lines = [
        f"Fitted {result.report['rules']:,} rules on {result.fitted_on:,} older orders, "
        f"and hid one item in each of {result.cases:,} newer ones."
    ]
    headings = f"hit rate at {LIMIT}", f"outside the top {TOP_SELLERS}", "weighted", "MRR", "coverage"
    for place in result.figures["alsobought"]:
        lines += ["", row(place.capitalize(), *headings)]
        for ranker, figures in result.figures.items():
            *estimates, coverage = figures[place]
            lines.append(row(ranker, *map(_interval, estimates), f"{coverage:.1%}"))
    return "\n".join([*lines, "", "In brackets: 95% confidence intervals."])


def _interval(estimate: Estimate | None) -> str:
    return "-" if estimate is None else "{:.3f} ({:.3f}-{:.3f})".format(*estimate)
