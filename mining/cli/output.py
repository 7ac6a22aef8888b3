"""Results as a table, CSV or JSON, written as they are produced; and notes, on standard error."""

import csv
import io
import json
import math
import re
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

from mining.display import item_list, joined, label, readable
from mining.spreadsheet import safe_cell

ROWS_THAT_SET_WIDTHS = 1000
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # and changes of direction


@dataclass(frozen=True)
class Listing:
    """A cell is a number, text or None; in `item_fields` it is an item or a frozenset of them."""

    fields: Sequence[str]
    rows: Iterable[Sequence[Any]]
    item_fields: Collection[str]
    names: Mapping[str, str]

    def records(self) -> tuple[list[str], Iterator[list[Any]]]:
        """For programs: sets as sorted lists, and any names in further fields, in the same order."""
        named = [field for field in self.fields if field in self.item_fields and self.names]
        places = list(map(self.fields.index, named))

        def name(cell: Any) -> Any:
            return list(map(name, cell)) if isinstance(cell, list) else self.names.get(cell, cell)

        def record(row: Sequence[Any]) -> list[Any]:
            cells = [sorted(cell) if isinstance(cell, frozenset) else cell for cell in row]
            return cells + [name(cells[place]) for place in places]

        more = [{"item": "name", "items": "names"}.get(field, f"{field}_names") for field in named]
        return [*self.fields, *more], map(record, self.rows)


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=WRITERS, default="table", help="default: table")


def write(format: str, table: Listing) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if format == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="")
    WRITERS[format](table, sys.stdout)
    sys.stdout.flush()


def say(*notes: str) -> None:
    for note in notes:
        print(*map(_printable, note.split("\n")), sep="\n", file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    """Control characters in a name are shown as escapes, not sent to the terminal."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _table(table: Listing, stream: TextIO) -> None:
    def shown(field: str, cell: Any) -> str:
        if isinstance(cell, frozenset):
            return _printable(item_list(cell, table.names))
        if isinstance(cell, str):
            return _printable(label(cell, table.names) if field in table.item_fields else cell)
        return "" if cell is None else readable(cell)

    rest = iter(table.rows)
    if not (head := list(islice(rest, ROWS_THAT_SET_WIDTHS))):
        return
    top = [table.fields, *(list(map(shown, table.fields, row)) for row in head)]
    widths = [max(map(len, column)) for column in zip(*top, strict=True)]
    sides = ["<" if isinstance(cell, frozenset | str) else ">" for cell in head[0]]
    line = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    rows = chain(top, (map(shown, table.fields, row) for row in rest))
    stream.writelines(line.format(*cells).rstrip() + "\n" for cells in rows)


def _csv(table: Listing, stream: TextIO) -> None:
    fields, rows = table.records()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(fields)
    writer.writerows(
        [safe_cell(joined(cell) if isinstance(cell, list) else cell) for cell in row] for row in rows
    )


def _json(table: Listing, stream: TextIO) -> None:
    fields, rows = table.records()
    encode = json.JSONEncoder(ensure_ascii=False).encode
    stream.write("[")
    for index, row in enumerate(rows):
        record = {field: None if cell == math.inf else cell for field, cell in zip(fields, row, strict=True)}
        stream.write(("," if index else "") + "\n" + encode(record))
    stream.write("\n]\n")


WRITERS: dict[str, Callable[[Listing, TextIO], None]] = {"table": _table, "csv": _csv, "json": _json}
