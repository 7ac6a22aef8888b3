"""Turn any format into UTF-8 text, within the size limits."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from codecs import iterdecode, lookup
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import chardet
import pyarrow as pa
from pyarrow.csv import WriteOptions, write_csv

from mining.errors import InputError
from mining.files.columns import to_arrow
from mining.files.headings import TITLE_ROWS, is_header
from mining.files.options import FileOptions, UnclearFileError
from mining.flags import words

MAX_BYTES = 2 * 2**30
# Orders compress 5 to 50 times, and a sparse one-hot table a few hundred times. Small files are exempt.
MAX_RATIO, ANY_RATIO_BYTES = 500, 64 * 2**20
MIB = 2**20
GZIP, ZIP, XLS, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
File = io.BufferedReader | io.BufferedRandom


def unpack(path: Path, stack: ExitStack) -> File:
    """The uncompressed, seekable file, which `stack` closes."""
    file: File = stack.enter_context(path.open("rb"))
    file = file if file.seekable() else _copy(_blocks(file), stack)
    packed = file.seek(0, io.SEEK_END)
    _check_size(packed, packed)
    file.seek(0)
    try:
        if file.peek().startswith(GZIP):
            file = _copy(_blocks(gzip.GzipFile(fileobj=file)), stack, packed)
        if file.peek().startswith(ZIP):
            archive = stack.enter_context(zipfile.ZipFile(file))
            _check_size(sum(member.file_size for member in archive.infolist()), packed)
            names = [name for name in archive.namelist() if name[-1:] != "/" and "__MACOSX" not in name]
            if {"[Content_Types].xml", "mimetype"}.isdisjoint(names):  # else it is a workbook
                if len(names) != 1:
                    raise InputError(f"The zip archive holds {len(names)} files. Unpack it and give one.")
                file = _copy(_blocks(archive.open(names[0])), stack, packed)
    except (EOFError, OSError, RuntimeError, UnicodeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The compressed file cannot be unpacked: {error}.") from error
    return file


def as_text(file: File, options: FileOptions, stack: ExitStack) -> tuple[File, str, str | None]:
    """The text, its source for the summary, and its separator if that is known."""
    file.seek(0)
    if (start := file.peek()).startswith(PARQUET):
        return _copy(_parquet(file), stack), "Parquet", ","
    if start.startswith((ZIP, XLS)):
        sheets = _choose_sheets(file, options)
        source = " and ".join(f"sheet {sheet.name!r}" for sheet in sheets)
        return _copy(map(_line, _under_one_header(sheets)), stack), source, ","
    era = chardet.EncodingEra.MODERN_WEB
    name = options.encoding or chardet.detect(file.read(), encoding_era=era, max_bytes=MAX_BYTES)["encoding"]
    if name is None:
        raise InputError("The file is binary, not a table of orders: save it as CSV or xlsx.")
    encoding = lookup(name).name.replace("ascii", "utf-8")
    if encoding != "utf-8" or re.search(rb"\r[^\n]", start):  # a lone CR ends a line on old Macs
        file.seek(0)
        text = map(io.IncrementalNewlineDecoder(None, True).decode, iterdecode(_blocks(file), encoding))
        file = _copy((block.encode(errors="ignore") for block in text), stack)
    return file, encoding, None


def _parquet(file: File) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file)
        names = [name for name in table.schema_arrow.names if "__index_level_" not in name]
        for number, batch in enumerate(table.iter_batches(500 + 500_000 // (1 + len(names)), columns=names)):
            batch = pa.record_batch(list(map(_writable, batch.columns)), batch.schema.names)
            write_csv(batch, text := io.BytesIO(), WriteOptions(include_header=not number))
            yield text.getvalue()
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"The Parquet file cannot be read: {error}") from error


def _writable(array: pa.Array) -> pa.Array:
    """Arrow cannot write lists or UUIDs as CSV, and would give a long order number an exponent."""
    if pa.types.is_floating(array.type):
        encoded = array.dictionary_encode()
        return to_arrow(map(_text, encoded.dictionary.to_pylist())).take(encoded.indices)
    special = pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType)
    return to_arrow(map(_text, array.to_pylist())) if special else array


def _choose_sheets(file: File, options: FileOptions) -> list[Any]:
    """The sheets that the user named, or the only one with orders."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        if absent := [name for name in words(options.sheet) if name not in book.sheet_names]:
            raise InputError(f"There is no sheet {absent[0]!r}, only {book.sheet_names}.")
        usual = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == usual]
        sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in words(options.sheet) or names]
    except CalamineError as error:
        raise InputError(f"The workbook cannot be read: {error}.") from error
    if not (sheets := [sheet for sheet in sheets if sheet.start]):
        raise InputError("The file is empty.")
    headed = [s for s in sheets if any(is_header(row, options) for row in islice(_rows(s), TITLE_ROWS))]
    sheets = sheets if options.sheet else headed or sheets
    if len(names := [sheet.name for sheet in sheets]) > 1 and not options.sheet:
        choices = {"they all do": {"sheet": names}} | {f"it is {name!r}": {"sheet": [name]} for name in names}
        raise UnclearFileError(f"The sheets {names} could each hold the orders. Give --sheet.", choices)
    return sheets


def _under_one_header(sheets: list[Any]) -> Iterator[list[str]]:
    header = next(filter(any, _rows(sheets[0])), [])
    yield from _rows(sheets[0])
    for rows in map(_rows, sheets[1:]):
        if next(filter(any, rows), []) != header:
            raise InputError("The sheets start with different headings.")
        yield from rows


def _rows(sheet: Any) -> Iterator[list[str]]:
    return ([""] * sheet.start[1] + list(map(_text, row)) for row in sheet.iter_rows(preserve_errors=True))


def _line(row: list[str]) -> bytes:
    csv.writer(text := io.StringIO()).writerow(row)
    return text.getvalue().encode(errors="ignore")


def _text(value: object) -> str:
    """Spreadsheets keep whole numbers as floats, but SKU 71053 is not 71053.0."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str) if value else ""
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}"
    return "" if value is None or value != value else str(value)


def _blocks(file: Any) -> Iterator[bytes]:
    return iter(lambda: file.read(MIB), b"")


def _check_size(size: int, packed: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Split it up.")
    if size > max(ANY_RATIO_BYTES, packed * MAX_RATIO):
        raise InputError(f"The file unpacks to more than the limit of {MAX_RATIO} times its size.")


def _copy(blocks: Iterable[bytes], stack: ExitStack, packed: int = MAX_BYTES) -> File:
    file, size = stack.enter_context(TemporaryFile()), 0  # noqa: SIM115
    for block in blocks:
        _check_size(size := size + file.write(block), packed)
    file.seek(0)
    return file
