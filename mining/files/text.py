"""CSV, TSV and FIMI `.dat` files."""

import csv
import os
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import IO

from charset_normalizer import from_bytes

from mining.errors import InputError
from mining.files.columns import clean
from mining.files.headers import is_header
from mining.files.options import FileOptions
from mining.files.tables import HEAD_ROWS, Row, Table
from mining.files.unpacking import CHUNK_BYTES, size_of

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Product names hold commas and bars far more often than tabs and semicolons, so those count for more.
SEPARATORS = {"\t": 2, ";": 2, ",": 1, "|": 1}


class TextTable(Table):
    def __init__(self, file: IO[bytes], name: str, options: FileOptions) -> None:
        self._file = file
        self._size = size_of(file)
        sample = _sample(file)
        self._encoding = options.encoding or _encoding(sample)
        with closing(self._lines()) as lines:
            top = list(islice(lines, HEAD_ROWS))
        self._separator = options.separator or _separator(top, options, fimi=name.endswith(".dat"))
        self.headerless = self._separator == " " and not options.separator
        self.decimal = "point" if self._separator == "," else None

    def rows(self) -> Iterator[Row]:
        if self.headerless:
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

    def share_read(self) -> float:
        return os.lseek(self._file.fileno(), 0, os.SEEK_CUR) / max(self._size, 1)

    def _lines(self) -> Generator[str, None, None]:
        self._file.flush()
        try:
            with open(self._file.fileno(), encoding=self._encoding, closefd=False) as text:
                text.seek(0)
                yield text.readline().removeprefix("\ufeff")
                yield from text
        except LookupError as error:
            raise InputError(f"There is no text encoding called {self._encoding!r}.") from error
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
    match = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(
            "The file is not CSV, TSV, xlsx, Parquet or FIMI, or its text needs --encoding (such as cp932)."
        )
    return match.encoding


def _separator(lines: list[str], options: FileOptions, fimi: bool) -> str:
    """The separator that shows a header of orders; failing that, the one that splits the most rows."""
    scores: dict[str, float] = {}
    for separator, weight in SEPARATORS.items():
        if any(separator in line for line in lines):
            rows = _trial(lines, separator)
            if any(is_header([clean(cell) for cell in row], options) for row in rows[:30]):
                return separator
            scores[separator] = weight * sum(len(row) > 1 for row in rows)
    scores.pop("\t" if fimi else "", None)
    if fimi or all(re.fullmatch(r"[\d \n]*", line) for line in lines):
        scores[" "] = 2 * sum(len(line.split()) > 1 for line in lines)
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _trial(lines: list[str], separator: str) -> list[Row]:
    return [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)) for line in lines]
