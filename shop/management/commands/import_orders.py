import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from mining.cli.output import counted
from mining.errors import InputError
from mining.files import add_file_arguments, file_options
from mining.flags import as_flags
from shop.importing import ImportSummary, import_orders


class Command(BaseCommand):
    help = "Load past orders from a CSV, TSV, xlsx, Parquet or FIMI file. Orders already loaded are skipped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the order export, gzipped or not")
        parser.add_argument("--dry-run", action="store_true", help="report on the file, and save nothing")
        parser.add_argument("--prefix", default="", help="put before order numbers, to keep two shops apart")
        add_file_arguments(parser)

    def handle(self, *, file: str, dry_run: bool, prefix: str, verbosity: int, **options: Any) -> None:
        given = file_options(Namespace(**options))
        own = " --dry-run" * dry_run + as_flags({"prefix": prefix or None})
        typed = f"python manage.py import_orders {shlex.quote(str(file))}{own}{as_flags(given)}"
        shown = verbosity > 0 and self.stderr.isatty()
        self.stderr.ending, self.stderr.style_func = "", None  # the bar redraws one plain line
        style = "Importing {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=100, bar_format=style, file=self.stderr, disable=not shown, leave=False) as bar:
            try:
                summary = import_orders(
                    file,
                    prefix=prefix,
                    dry_run=dry_run,
                    progress=lambda share: bar.update(int(share * 100) - bar.n),
                    command=typed,
                    **given,
                )
            except (InputError, OSError) as error:
                cause, newline, advice = str(error).partition("\n")
                raise CommandError(f"{cause.rstrip('.')}. Nothing was imported.{newline}{advice}") from error
        if verbosity > 0:
            self.stdout.write("\n".join(report(summary, dry_run)))


def report(summary: ImportSummary, dry_run: bool) -> Iterator[str]:
    imported, marked = ("Would import", "Would mark") if dry_run else ("Imported", "Marked")
    yield f"Read as {summary.layout}."
    yield (
        f"{imported} {counted(summary.orders, 'order')} with {counted(summary.lines, 'line')}, "
        f"and {counted(summary.new_products, 'new product')} of the file's {summary.products:,}."
    )
    if summary.not_for_sale:
        yield f"Not for sale, being charges or without a price: {', '.join(summary.not_for_sale)}."
    if summary.unpriced_products:
        yield (
            f"The file gives no price for {counted(summary.unpriced_products, 'new product')}; 1.00 is used. "
            "If it has prices, name their column with --price-column."
        )
    if summary.withdrawn_orders:
        yield f"{marked} {counted(summary.withdrawn_orders, 'earlier order')} as cancelled or refunded."
    if summary.left_out:
        yield f"Left out {counted(summary.left_out.total(), 'line')}:"
        yield from (f"{lines:>11,}  {reason}" for reason, lines in summary.left_out.most_common())
    if dry_run:
        yield "This was a dry run: nothing was saved."
