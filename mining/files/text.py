"""CSV, TSV and FIMI `.dat` files."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, TextIO

import chardet

from mining.errors import InputError
from mining.files.columns import Column, clean, quoted
from mining.files.headers import is_header
from mining.files.options import FileOptions
from mining.files.tables import HEAD_ROWS, TITLE_ROWS, Row, Table
from mining.files.unpacking import CHUNK_BYTES, size_of

LARGE_BYTES = 2**20  # from here on, Arrow repays the time it takes to import
CHUNK_CHARACTERS = 4 * 2**20
# Among more code pages than these, a few accents in a table of numbers are too little to go by.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Product names hold commas and bars far more often than tabs and semicolons, so those count for more.
SEPARATORS = {"\t": 2, ";": 2, ",": 1, "|": 1}
_MARKUP = re.compile(r"""\{\s*["'\\]|\[\s*[{\[]|<[!?]?\w|%PDF|```""")


class TextTable(Table):
    def __init__(self, file: IO[bytes], name: str, options: FileOptions) -> None:
        self._file = file
        self._size = size_of(file)
        sample = _sample(file)
        self._encoding = options.encoding or _encoding(sample)
        top = list(islice(self._lines(), HEAD_ROWS))
        if options.layout is None and _MARKUP.match(start := "".join(top).lstrip()):
            raise InputError(f"The file starts with {quoted(start[:20])}: it is not a table of orders.")
        self._separator = options.separator or _separator(top, options, fimi=name.endswith(".dat"))
        if self._separator == " " and not options.separator:
            self.has_header = False
        self.decimal = "point" if self._separator == "," else None

    def rows(self) -> Iterator[Row]:
        if self.has_header is False:
            yield from map(str.split, self._lines())
            return
        padding = re.compile(f'" +(?=[{re.escape(self._separator)}\n]|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in self._lines())
        number = 0
        try:
            for row in csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True):
                number += 1
                yield row
        except csv.Error as error:
            raise InputError(
                f"Row {number + 1} is not valid CSV ({error}). Look for a quote that is never closed."
            ) from error

    def columns(self, skip: int, width: int, positions: Sequence[int]) -> Iterator[list[Column]]:
        """Arrow reads a large file for as long as it is plain; the forgiving reader takes what is left."""
        if self._size > LARGE_BYTES and self._separator.isascii() and self._separator != " ":
            from mining.files.plain_csv import plain_columns

            with self._open() as text:
                above = [text.readline() for _ in range(skip)]
                chunks = iter(lambda: text.read(CHUNK_CHARACTERS) + text.readline(), "")
                if not any(line.count('"') % 2 for line in above):  # else those lines are not those rows
                    for columns in plain_columns(chunks, self._separator, width, positions):
                        if columns is None:
                            break
                        yield columns
                        skip += len(columns[0])
                    else:
                        return
        yield from super().columns(skip, width, positions)

    def share_read(self) -> float:
        return os.lseek(self._file.fileno(), 0, os.SEEK_CUR) / max(self._size, 1)

    def _lines(self) -> Iterator[str]:
        with self._open() as text:
            yield text.readline().removeprefix("\ufeff")
            yield from text

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with open(self._file.fileno(), encoding=self._encoding, closefd=False) as text:
                text.seek(0)
                yield text
        except UnicodeError as error:
            raise InputError(
                f"The file is not {self._encoding} text throughout. Save it as UTF-8, or give --encoding."
            ) from error


def _sample(file: IO[bytes]) -> bytes:
    """Whole lines from the first stretch that is more than ASCII. Refuses a row too long to hold."""
    sample = b""
    while chunk := file.read(CHUNK_BYTES) + file.readline(CHUNK_BYTES // 16):
        if len(chunk) >= CHUNK_BYTES:
            chunk = chunk[: max(chunk.rfind(b"\n"), chunk.rfind(b"\r"), 0)]
            if not chunk:
                raise InputError("The file has a row of more than 1 MiB, the limit. Is it a table of orders?")
        if not sample and not chunk.isascii():
            sample = chunk
    return sample


def _encoding(sample: bytes) -> str:
    encoding = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=2 * CHUNK_BYTES)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is not CSV, TSV, xlsx, Parquet or FIMI, or its text needs --encoding (such as cp932)."
        )
    return encoding


def _separator(lines: list[str], options: FileOptions, fimi: bool) -> str:
    """The separator that shows a header of orders; failing that, the one that splits the most rows."""
    if declared := re.fullmatch(r"sep=([,;|\t])\W*", lines[0]):  # Excel's way
        return declared[1]
    scores: dict[str, float] = {}
    for separator, weight in SEPARATORS.items():
        if any(separator in line for line in lines):
            rows = _trial(lines, separator)
            if any(is_header([clean(cell) for cell in row], options) for row in rows[:TITLE_ROWS]):
                return separator
            scores[separator] = weight * sum(len(row) > 1 for row in rows)
    numbers = sum(bool(re.fullmatch(r"\s*(\d+\s+)*\d*", line)) for line in lines if " " in line.strip())
    if 2 * numbers > max(scores.values(), default=0) + len(lines) / 2:
        return " "
    if fimi and max(scores.values(), default=0) < len(lines) / 2:
        return " "
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _trial(lines: list[str], separator: str) -> list[Row]:
    return [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)) for line in lines]
