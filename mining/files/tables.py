"""Text as rows. Arrow parses the bulk of a regular table, and `csv` the rest."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice

import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from mining.errors import InputError
from mining.files.columns import Column, clean
from mining.files.formats import MIB, File, as_text
from mining.files.headings import ITEM_ROLES, TITLE_ROWS, Layout, Row, column_of, is_header
from mining.files.options import BASKETS, FileOptions, UnclearFileError

HEAD_ROWS, CHUNK_BYTES = 500, 4 * MIB
# Product names hold commas and bars far more often than tabs and semicolons, so those count for more.
SEPARATORS = {"\t": 2, ";": 2, ",": 1, "|": 1}
_NOT_TABLES = {
    "ARFF": r"(%.*\n\s*)*+@(?i:relation)\b",
    "SPMF with @ITEM lines": r"([#%].*\n\s*)*+@(CONVERTED_FROM|ITEM=)",
    "SPMF with utilities or sequences": r"([#%].*\n\s*)*+[\d ]+(:[\d.]+:[\d. ]+| -1 [-\d ]*-2 *)\n",
    "JSON": r"""\{\s*["'][^\n"']*["']\s*:|\[\s*[{\[]""",
    "a document": r"<[!?]?\w|%PDF|```|\{\\",
}
# Matches up to the first quote that opens a cell and is never closed. {0} is the separator.
_CLOSED = '(?:[^"]++|(?<=[^{0}\n])"|"(?:[^"]++|"")*+" *(?=[{0}\n])|"[^"\n]*+"(?!"))*+'


class Table:
    def __init__(self, file: File, options: FileOptions, stack: ExitStack) -> None:
        self.options = options
        self.file, self.source, separator = as_text(file, options, stack)
        self.size = self.file.seek(0, io.SEEK_END)
        top = _decoded(first := next(self._chunks(), b""))
        for kind, pattern in _NOT_TABLES.items():
            if not (options.layout or separator) and re.match(pattern, top.lstrip()):
                raise InputError(f"The file is {kind}, not a table of orders: save it as CSV or xlsx.")
        self.separator = separator or options.separator or _separator(top, options)
        self._closed = _CLOSED.format(re.escape(self.separator))
        self._spaced = self.separator == " " or f'{self.separator} "' in top  # which Arrow would misread
        self.fimi = self.separator == " " and not options.separator  # FIMI's numbers never have a header
        self.headed = self.source == "Parquet"  # Parquet always has one
        self.head = [list(map(clean, row)) for row in self._rows(first, 0)[:HEAD_ROWS]]
        # What short baskets are padded with. NA may be a product, unless a row ends in two of it.
        doubled = {row[-1] for row in self.head if row[-2:-1] == row[-1:] and not self.fimi}
        self.padding = {"", "nan", "NaN", "NULL"} | doubled & {"NA", "N/A", "None", "null", "0", "-", "?"}

    def batches(self, layout: Layout, cols: list[int]) -> Iterator[tuple[int, list[Column], list[Row]]]:
        """For each batch: the number of rows above it, these columns, and any basket rows whole."""
        above = layout.top + bool(layout.header)
        width = 0 if layout.kind == "baskets" else len(layout.header) or max(map(len, self.head))
        for number, chunk in enumerate(self._chunks()):
            if number and layout.kind == "lines" and (columns := self._regular(chunk, width, cols)):
                yield above, columns, []
                above += len(columns[0])
                continue
            rows = self._rows(chunk, above) if number else self._rows(chunk, 0)[above:]
            for line, row in enumerate(rows if width else (), above + 1):
                if any(map(clean, row[width:])):
                    cause = f"Row {line}, column {width + 1}: the row has {len(row)} cells and the header"
                    choices = BASKETS if width - 1 in layout.columns(*ITEM_ROLES) else {}
                    raise UnclearFileError(f"{cause} {width}. Quote each value with a separator.", choices)
            yield above, [Column.of(column_of(rows, col)) for col in cols], rows
            above += len(rows)

    def _regular(self, chunk: bytes, width: int, cols: list[int]) -> list[Column] | None:
        """These columns, if every row has `width` cells and no quote is left open."""
        types = dict.fromkeys(map(str, cols), pa.string())
        with suppress(pa.ArrowInvalid):
            table = read_csv(
                pa.BufferReader(chunk),
                ReadOptions(column_names=list(map(str, range(width))), block_size=len(chunk) + 1),
                ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                ConvertOptions(column_types=types, include_columns=list(types)),
            )
            multiline = b'"' in chunk and len(table) != chunk.count(b"\n")
            if not self._spaced and (not multiline or re.fullmatch(self._closed, _decoded(chunk))):
                return [Column.of(column.chunk(0)) for column in table.columns]
        return None

    def _rows(self, chunk: bytes, above: int) -> list[Row]:
        text, mark, closed = _decoded(chunk), re.escape(self.separator), None
        text = text.replace("\t", " ") if self.separator == " " else text
        if '"' in text:
            text = re.sub(f' (?<![^{mark}\n] ) *(?="(?!"[^{mark}\n ]))', "", text)  # spaces before a quote
            closed = re.match(self._closed, text)
        lines = io.StringIO(closed[0] if closed else text)
        rows = list(csv.reader(lines, delimiter=self.separator, skipinitialspace=self.separator == " "))
        if closed and closed.end() < len(text):
            row = above + len(rows) + (closed[0][-1:] in "\n")
            raise InputError(f"Row {row} is not valid CSV. Look for a quote that is never closed.")
        return [row or [""] for row in rows]

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows: the first few hundred, then megabytes at a time."""
        self.file.seek(0)
        lines = iter(self._line, b"")
        chunk = b"".join(islice(lines, HEAD_ROWS))
        while chunk:
            ending, in_quotes = bytearray(), b'"' in chunk and chunk.count(b'"') % 2
            for line in islice(lines, 1000 * in_quotes):
                ending += line
                if line.count(b'"') % 2:
                    break
            yield chunk + ending if ending else chunk
            chunk = self.file.read(CHUNK_BYTES) + self._line()

    def _line(self) -> bytes:
        if len(line := self.file.readline(MIB)) == MIB:
            raise InputError("The file has a row of more than 1 MiB, the limit. Is it a table?")
        return line


def _decoded(chunk: bytes) -> str:
    return chunk.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"


def _separator(top: str, options: FileOptions) -> str:
    """The separator that shows a header of orders; failing that, the one that splits the most rows."""
    lines = top.splitlines()
    if declared := re.match(r"sep=([,;|\t])\W*\n", top):  # Excel's way
        return declared[1]
    if sum(bool(re.fullmatch(r"\s*(\[[^][]*\]|\{[^{}]*\})\s*", line)) for line in lines) > len(lines) / 2:
        return "\t"  # each row is one cell, which holds a list
    quoted = re.compile(r'(?<![^\t;,|\n ])"((?:[^"]|"")*+)"')
    unquoted = quoted.sub(lambda cell: re.sub(r"[\t;,|\n]", " ", cell[1]), top).replace('"', "").split("\n")
    tried = {mark: [line.split(mark) for line in unquoted] for mark in SEPARATORS}
    for separator, rows in tried.items():
        if any(is_header(row, options) for row in rows[:TITLE_ROWS]):
            return separator
    scores = {mark: SEPARATORS[mark] * sum(len(row) > 1 for row in rows) for mark, rows in tried.items()}
    numbers = [line for line in lines if re.fullmatch(r"\s*(\d+\s+)*\d*", line)]
    best = max(scores.values())
    if 2 * len(numbers) > best + len(lines) and any(" " in line.strip() for line in numbers):
        return " "
    return max(scores, key=scores.__getitem__) if best else ","
