"""The subcommands, and how an error becomes a message and an exit status."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pkgutil import resolve_name

from mining.cli.flags import FREQUENCY, ITEMSETS, LIMITS, RULES
from mining.cli.orders import read
from mining.cli.output import say
from mining.errors import MiningError
from mining.files import add_file_arguments
from mining.flags import with_flags

# Each one's summary, and the function that adds its arguments and sets `run`. That is imported only for the
# command chosen, since the ranking's imports are slow.
COMMANDS = {
    "rules": ("list association rules", "listing:add_rule_arguments"),
    "itemsets": ("list frequent itemsets, commonest first", "listing:add_itemset_arguments"),
    "recommend": ("suggest what else to buy with a product or a cart", "recommend:add_arguments"),
    "similar": ("list alternatives to a product", "similar:add_arguments"),
    "report": ("write one HTML page with the strongest rules, bundles and charts", "report:add_arguments"),
    "evaluate": ("measure how well suggestions predict the newest orders", "evaluate:add_arguments"),
}


def run(arguments: Sequence[str]) -> int:
    options = _parser(arguments[0] if arguments else "").parse_args(arguments)
    options.typed = shlex.join(["alsobought", *map(str, arguments)])
    try:
        _run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # such as `| head`: nothing more may be written, even at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MiningError, OSError) as error:
        say(f"alsobought: {error}")
        return 1
    except MemoryError:
        say("alsobought: The process ran out of memory.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(options: Namespace) -> None:
    orders = read(options)
    try:
        options.run(orders, options)
    except MiningError as error:
        raise MiningError(with_flags(str(error), FREQUENCY | LIMITS | RULES | ITEMSETS)) from error


def _parser(chosen: str) -> ArgumentParser:
    parser = ArgumentParser(
        prog="alsobought", description="Find what is bought together in a file of orders."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            command.add_argument("file", metavar="FILE", help="an order export, or a basket a row")
            command.set_defaults(ranks_products=name not in ("rules", "itemsets"))
            resolve_name(f"mining.cli.{add_arguments}")(command)
            add_file_arguments(command)
    return parser
