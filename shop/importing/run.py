"""One import, from the file to its summary."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from django.db import DatabaseError, reset_queries, transaction
from django.utils import timezone

from mining.errors import InputError
from mining.files import OrderFile
from recommendations.host.memory import release_memory
from shop.importing.orders import OrderWriter
from shop.importing.products import ProductWriter
from shop.importing.references import reference, referenced

READING_SHARE = 0.4  # of the progress bar


@dataclass(frozen=True)
class ImportSummary:
    layout: str
    orders: int
    lines: int
    products: int
    new_products: int
    not_for_sale: list[str]  # new products that are postage or fees, or never had a price
    unpriced_products: int  # new, and given the default price
    withdrawn_orders: int  # imported earlier, and cancelled or refunded since
    left_out: Counter[str]  # lines, by reason


def import_orders(
    path: str | PathLike[str],
    *,
    prefix: str = "",
    dry_run: bool = False,
    progress: Callable[[float], object] = lambda share: None,
    **options: Any,
) -> ImportSummary:
    """Import a file; the other options are those of `mining.files.FileOptions`. Raises InputError."""

    def reading(share: float) -> None:
        release_memory()
        progress(share * READING_SHARE)

    zone = timezone.get_current_timezone()
    with OrderFile(path, details=True, zone=zone, progress=reading, **options) as file:
        release_memory()
        product_writer = ProductWriter(file.charges)
        unsold = dict(file.unsold_orders)
        for lines in file:
            product_writer.study(lines)
            for order in unsold.keys() & lines.order.values:
                del unsold[order]
        try:
            with transaction.atomic():
                writer = OrderWriter(product_writer, prefix)
                done = 0
                for lines in referenced(file, prefix):
                    done += len(lines.item)
                    writer.write(lines)
                    reset_queries()  # with DEBUG, Django would keep every statement
                    progress(READING_SHARE + (1 - READING_SHARE) * done / file.sold_lines)
                withdrawn = writer.withdraw(
                    {reference(file, prefix, order): unsold[order] for order in unsold}
                )
                transaction.set_rollback(dry_run)
        except DatabaseError as error:
            raise InputError(f"The database refused the import: {error}") from error
        progress(1)
        return ImportSummary(
            file.describe(),
            writer.orders,
            writer.lines,
            len(product_writer),
            product_writer.created,
            sorted(product_writer.not_for_sale),
            product_writer.unpriced,
            withdrawn,
            file.left_out + writer.left_out,
        )
