"""Parquet files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from mining.errors import InputError
from mining.files.columns import Column
from mining.files.plain_csv import from_arrow
from mining.files.tables import BATCH_CELLS, Row, Table, number_text

MAX_ROWS = 50_000_000


class ParquetTable(Table):
    """Row 1 is the column names."""

    has_header = True

    def __init__(self, file: IO[bytes]) -> None:
        self._read = 0
        with _clear_errors():
            self._file = ParquetFile(file)
            if self._file.metadata.num_rows > MAX_ROWS:
                raise InputError(f"The file has more than the limit of {MAX_ROWS:,} rows.")
            fields = self._file.schema_arrow
            self._names = [field.name for field in fields if _is_plain(field.type) or _is_list(field.type)]
        self._names = [name for name in self._names if not name.startswith("__index_level_")]

    def rows(self) -> Iterator[Row]:
        yield list(self._names)
        for columns in self._batches(self._names):
            yield from map(list, zip(*(column.tolist() for column in columns), strict=True))

    def columns(self, skip: int, width: int, positions: Sequence[int]) -> Iterator[list[Column]]:
        if skip != 1:
            return super().columns(skip, width, positions)
        return self._batches([self._names[position] for position in positions])

    def share_read(self) -> float:
        return float(self._read / max(self._file.metadata.num_rows, 1))

    def _batches(self, names: list[str]) -> Iterator[list[Column]]:
        self._read = 0
        with _clear_errors():
            for batch in self._file.iter_batches(BATCH_CELLS // max(len(names), 1) + 1, columns=names):
                self._read += len(batch)
                yield [_text(batch.column(name)) for name in names]


def _is_plain(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind)


def _is_list(kind: pa.DataType) -> bool:
    return (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and _is_plain(kind.value_type)


def _text(array: pa.Array) -> Column:
    if _is_list(array.type):
        lists = array.cast(pa.large_list(pa.string())).to_pylist()
        return Column.of(json.dumps([item for item in items or [] if item]) for items in lists)
    if isinstance(array.type, pa.BaseExtensionType):  # such as UUIDs
        return Column.of("" if value is None else str(value) for value in array.to_pylist())
    if pa.types.is_floating(array.type):  # Arrow would write a long order number with an exponent
        return Column.of(map(number_text, array.to_pylist()))
    return from_arrow(pc.dictionary_encode(array.cast(pa.string()), null_encoding="encode"))


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"The Parquet file cannot be read: {error}") from error
