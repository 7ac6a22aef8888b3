"""What every file format is read as: rows of text, numbered from 1 as a spreadsheet shows them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter

from mining.errors import InputError
from mining.files.columns import Column, clean

TITLE_ROWS = 30
HEAD_ROWS = 500
HEAD_CELLS = 200_000
BATCH_CELLS = 200_000

Row = list[str]


class Table(ABC):
    name = ""  # of the sheet
    decimal: str | None = "point"  # the mark that 1.234 is taken to have, where the numbers do not tell
    has_header: bool | None = None  # where the format says so

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row from the top, empty ones too."""

    @abstractmethod
    def share_read(self) -> float:
        """How far the latest pass has come, from 0 to 1."""

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, cleaned: the evidence for the layout."""
        first = next(_batches(islice(self.rows(), HEAD_ROWS), HEAD_CELLS), [])
        return [[clean(cell) for cell in row] for row in first]

    def batches(self, skip: int) -> Iterator[list[Row]]:
        return _batches(islice(self.rows(), skip, None), BATCH_CELLS)

    def columns(self, skip: int, width: int, positions: Sequence[int]) -> Iterator[list[Column]]:
        """Batches of some of the `width` columns."""
        for batch in self.batches(skip):
            check_width(batch, skip, width)
            yield pick(batch, positions)
            skip += len(batch)


def number_text(number: float | None) -> str:
    """A spreadsheet keeps every number as a float, SKU 71053 too; so does a data frame with gaps."""
    if number is None or number != number:
        return ""
    return f"{number:.0f}" if number.is_integer() else str(number)


def pick(rows: list[Row], positions: Sequence[int]) -> list[Column]:
    width = max(positions, default=0) + 1
    if positions and min(map(len, rows)) < width:
        rows = [row + [""] * (width - len(row)) for row in rows]
    return [Column.of(map(itemgetter(position), rows)) for position in positions]


def check_width(rows: list[Row], rows_above: int, width: int) -> None:
    """A cell beyond the last heading means that the row's cells have shifted."""
    if max(map(len, rows)) > width:
        for number, row in enumerate(rows, rows_above + 1):
            if any(map(clean, row[width:])):
                raise InputError(
                    f"Row {number}, column {width + 1}: the row has {len(row)} cells and the header {width}. "
                    "Put quotes around a value that contains the separator."
                )


def _batches(rows: Iterator[Row], most_cells: int) -> Iterator[list[Row]]:
    batch: list[Row] = []
    cells = 0
    for row in rows:
        batch.append(row)
        cells += len(row) + 1
        if cells >= most_cells:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch
