"""Text as rows of cells, numbered from 1 as a spreadsheet shows them. Arrow parses it all."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mining.errors import InputError
from mining.files.columns import Column, clean, to_arrow, to_mask
from mining.files.formats import MIB, File, as_text
from mining.files.headings import TITLE_ROWS, is_header
from mining.files.options import BASKETS, FileOptions, UnclearFileError

HEAD_ROWS = 500
CHUNK_BYTES, THREADS = 4 * MIB, 2
# Product names hold commas and bars far more often than tabs and semicolons, so those count for more.
SEPARATORS = {"\t": 2, ";": 2, ",": 1, "|": 1}
_NOT_TABLES = {
    "ARFF": r"(%.*\n\s*)*+@(?i:relation)\b",
    "JSON": r"""\{\s*["'][^\n"']*["']\s*:|\[\s*[{\[]""",
    "a document": r"<[!?]?\w|%PDF|```|\{\\",
    "binary": r"([^\0]{,200}\0){4}",
}
_END = "\x1e"  # stands for the end of a row
_CLOSED = '(?:[^"]++|(?<=[^{0}\n])"|"(?:[^"]++|"")*+" *(?=[{0}\n])|"[^"\n]*+"(?!"))*+'  # no open quote
Batch = tuple[int, list[Column], pa.ListArray]


class Table:
    def __init__(self, file: File, name: str, options: FileOptions, stack: ExitStack) -> None:
        self.file, self.source, separator = as_text(file, options, stack)
        self.size = self.file.seek(0, os.SEEK_END)
        top = _decoded(first := next(self._chunks(), b""))
        for kind, pattern in _NOT_TABLES.items():
            if not (options.layout or separator) and re.match(pattern, top.lstrip()):
                cause = f"The file is {kind}, not a table of orders: save it as CSV, xlsx or Parquet."
                choices = {"it is UTF-16": {"encoding": "utf-16-le"}} if "\0" in top else {}
                raise UnclearFileError(cause, choices)
        self.separator = separator or options.separator or _separator(top, options, name.endswith(".dat"))
        self._closed = _CLOSED.format(re.escape(self.separator))
        self._padded = self.separator == " " or f'{self.separator} "' in top
        self.fimi = self.separator == " " and not options.separator  # which never has a header
        self.headed = self.source == "Parquet"  # which always has one
        self.head = [list(map(clean, row)) for row in self._rows(first, 0)[:HEAD_ROWS].to_pylist()]
        # What fills out short baskets. NA is a product, unless it comes twice running at the end of a row.
        doubled = {row[-1] for row in self.head if row[-2:-1] == row[-1:] and not self.fimi}
        self.padding = {"", "nan", "NaN", "NULL"} | doubled & {"NA", "N/A", "None", "null", "0", "-", "?"}

    def batches(self, skip: int, width: int, positions: Sequence[int], whole: bool) -> Iterator[Batch]:
        """Of the rows below the first `skip`: how many are above, some columns, and if `whole` all cells."""
        above = 0
        for chunk, parsed in self._parsed(width, [] if whole or self._padded else positions):
            rows = None if parsed and above else self._rows(chunk, above)[skip:]
            columns = parsed if rows is None else [_between(rows, at, at + 1) for at in positions]
            if rows and width and (shifted := _between(rows, width, None).cleaned().filled()).any():
                row, size = above + skip + shifted.argmax() + 1, len(rows[shifted.argmax()])
                cause = f"Row {row}, column {width + 1}: the row has {size} cells and the header {width}."
                raise UnclearFileError(f"{cause} Put quotes around a value with a separator.", BASKETS)
            yield above + skip, columns, rows
            above, skip = above + skip + len(columns[0] if rows is None else rows), 0

    def _parsed(self, width: int, positions: Sequence[int]) -> Iterator[tuple[bytes, list[Column]]]:
        """Each chunk, and its columns if all its rows are full: then the others need no converting."""

        def parse(chunk: bytes) -> tuple[bytes, list[Column]]:
            with suppress(pa.ArrowInvalid):
                arrays = _parse(chunk, self.separator, width, positions) if positions else []
                spans = arrays and b'"' in chunk and len(arrays[0]) != _count(chunk, "\n")
                if arrays and (not spans or re.fullmatch(self._closed, _decoded(chunk))):
                    return chunk, list(map(Column.of, arrays))
            return chunk, []

        with ThreadPoolExecutor(THREADS) as pool:
            parsing = (pool.submit(parse, chunk) for chunk in self._chunks())
            ahead = deque(islice(parsing, THREADS))  # and no more, as `pool.map` would hold the whole file
            while ahead:
                ahead.extend(islice(parsing, 1))
                yield ahead.popleft().result()

    def _rows(self, chunk: bytes, above: int) -> pa.ListArray:
        """Arrow sees a quote only at a cell's very start, and does not mind if it is never closed."""
        text, mark = _decoded(chunk), re.escape(self.separator)
        if self.separator == " ":
            text = re.sub(r"(?m)^ | (?= )", "", text.replace("\t", " "))
        if '"' in text:
            text = re.sub(f' (?<![^{mark}\n] ) *(?="(?!"[^{mark}\n ]))', "", text)
            if (closed := re.match(self._closed, text)) and closed.end() < len(text):
                row = above + len(_split(closed[0] + "\n", self.separator))
                raise InputError(f"Row {row} is not valid CSV. Look for a quote that is never closed.")
        return _split(text, self.separator)

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows: the head, and then some megabytes at a time."""
        self.file.seek(0)
        lines = iter(self._line, b"")
        chunk = b"".join(islice(lines, HEAD_ROWS))
        while chunk:
            ending, inside = bytearray(), b'"' in chunk and _count(chunk, '"') % 2  # a quoted cell goes on
            for line in islice(lines, 1000 * inside):
                ending += line
                if line.count(b'"') % 2:
                    break
            yield chunk + ending if ending else chunk
            chunk = self.file.read(CHUNK_BYTES) + self._line()

    def _line(self) -> bytes:
        if len(line := self.file.readline(MIB)) == MIB:
            raise InputError("The file has a row of more than 1 MiB, the limit. Is it a table of orders?")
        return line


def _count(chunk: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(character)))  # quicker than chunk.count


def _decoded(chunk: bytes) -> str:
    return chunk.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"


def _parse(chunk: bytes, separator: str, width: int, positions: Sequence[int]) -> list[pa.Array]:
    """Raises ArrowInvalid unless every row has `width` cells."""
    names, types = list(map(str, range(width))), dict.fromkeys(map(str, positions), pa.string())
    table = csv.read_csv(
        pa.BufferReader(chunk),
        csv.ReadOptions(column_names=names, block_size=len(chunk) + 1, use_threads=False),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    return [column.chunk(0) for column in table.columns]


def _split(text: str, separator: str) -> pa.ListArray:
    """Arrow wants rows of one length, so each cell is given to it as a row, and so is each row's end."""
    text = text.replace(_END, " ").replace("\x1f", " ").replace("\n", f"\n{_END}\n").replace(separator, "\n")
    (cells,) = _parse(text.encode(), "\x1f", 1, [0])
    ends = to_mask(pc.equal(cells, to_arrow([_END])[0]))
    cells = cells.take(to_arrow(np.flatnonzero(~ends)))
    if '"' in text:  # inside quotes, put back what was there
        cells = pc.replace_substring(cells, "\n", separator)
        cells = pc.replace_substring(cells, separator + _END + separator, "\n")
    starts = np.flatnonzero(np.append(True, ends)) - np.arange(ends.sum() + 1)
    return pa.ListArray.from_arrays(to_arrow(starts.astype(np.int32)), cells)


def _between(rows: pa.ListArray, start: int, stop: int | None) -> Column:
    """These cells of each row, run together: blank where the row is shorter."""
    return Column.of(pc.binary_join(pc.list_slice(rows, start, stop), to_arrow([""])[0]))


def _separator(top: str, options: FileOptions, fimi: bool) -> str:
    """The separator that shows a header of orders; failing that, the one that splits the most rows."""
    lines = top.splitlines()
    if declared := re.match(r"sep=([,;|\t])\W*\n", top):  # Excel's way
        return declared[1]
    if sum(bool(re.fullmatch(r"\s*(\[[^][]*\]|\{[^{}]*\})\s*", line)) for line in lines) > len(lines) / 2:
        return "\t"  # each row is one cell, which holds a list
    quoted = re.compile(r'(?<![^\t;,|\n ])"((?:[^"]|"")*+)"')
    unquoted = quoted.sub(lambda cell: re.sub(r"[\t;,|\n]", " ", cell[1]), top).replace('"', "")
    tried = {mark: _split(unquoted, mark).to_pylist() for mark in SEPARATORS if mark in unquoted}
    for separator, rows in tried.items():
        if any(is_header(row, options) for row in rows[:TITLE_ROWS]):
            return separator
    scores = {mark: SEPARATORS[mark] * sum(len(row) > 1 for row in rows) for mark, rows in tried.items()}
    numbers = sum(bool(re.fullmatch(r"\s*(\d+\s+)*\d*", line)) for line in lines if " " in line.strip())
    best = max(scores.values(), default=0)
    if 2 * numbers > best + len(lines) / 2 or (fimi and best < len(lines) / 2):
        return " "
    return max(scores, key=scores.__getitem__) if best else ","
