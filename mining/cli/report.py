"""`alsobought report`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mining.cli.orders import Orders
from mining.cli.output import say
from mining.errors import InputError
from mining.report.findings import Findings
from mining.report.page import render


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PAGE",
        help="where to write it (default: standard output or, at a terminal, NAME-report.html)",
    )
    parser.set_defaults(run=run)


def run(orders: Orders, options: Namespace) -> None:
    source, target = Path(options.file), options.output
    if target is None and sys.stdout.isatty():
        target = Path(source.name.partition(".")[0] + "-report.html")
    if target and target.exists() and target.samefile(source):
        raise InputError("--output is the order file itself: give the page another name.")
    findings = Findings.of(orders.goods(), **orders.catalogue)
    page = render(findings, source.name, [*orders.notes, *orders.charge_notes]).encode(errors="replace")
    if target is None:
        sys.stdout.buffer.write(page)
    else:
        target.write_bytes(page)
        say(f"Wrote {target}. Open it in a browser.")
