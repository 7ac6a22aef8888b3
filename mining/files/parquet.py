"""Parquet files. Nothing here hands Python values to Arrow, which would make it import pandas."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from mining.errors import InputError
from mining.files.columns import Column
from mining.files.tables import BATCH_CELLS, Row, Table

MAX_ROWS = 50_000_000


class ParquetTable(Table):
    """Row 1 is the column names. Columns of lists are spread over numbered columns after the others."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read = 0
        with _clear_errors():
            self._file = ParquetFile(file)
            if self._file.metadata.num_rows > MAX_ROWS:
                raise InputError(f"The file has more than the limit of {MAX_ROWS:,} rows.")
            schema = self._file.schema_arrow
            self._names = [
                field.name
                for field in schema
                if not pa.types.is_nested(field.type) and not field.name.startswith("__index_level_")
            ]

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
                yield [from_arrow(batch.column(name)) for name in names]


def from_arrow(array: pa.Array) -> Column:
    encoded = pc.dictionary_encode(array.cast(pa.string()), null_encoding="encode")
    return Column(np.from_dlpack(encoded.indices), [cell or "" for cell in encoded.dictionary.to_pylist()])


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"The Parquet file cannot be read: {error}") from error
