"""Fetch columns of a queryset as Arrow arrays, with no Python object for each row where that can be done."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import pyarrow as pa
import pyarrow.csv
from django.db import connections
from django.db.models import Field, IntegerField, QuerySet, TextField, UUIDField, Value
from django.db.models.functions import Cast, NullIf

from recommendations.store.expressions import CommaJoined, Seconds, stored_field

CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Column:
    value: Any  # an expression
    type: pa.DataType
    joinable: bool  # whether its values are sure to hold no comma

    @classmethod
    def key(cls, value: Any, field: "Field[Any, Any]") -> Self:
        stored = stored_field(field)
        if isinstance(stored, IntegerField):
            return cls(value, pa.int64(), True)
        text = Cast(value, TextField())
        if isinstance(stored, UUIDField):
            return cls(text, pa.large_string(), True)
        return cls(NullIf(text, Value(""), output_field=TextField()), pa.large_string(), False)

    @classmethod
    def time(cls, path: str) -> Self:
        return cls(Seconds(path), pa.float64(), True)


def fetch(rows: QuerySet[Any], columns: Mapping[str, Column]) -> pa.Table:
    """In one statement, so from one snapshot."""
    aliases = {f"alsobought_{name}": column for name, column in columns.items()}
    if CommaJoined.is_safe_in(connections[rows.db]) and all(column.joinable for column in aliases.values()):
        texts = rows.aggregate(**{alias: CommaJoined(column.value) for alias, column in aliases.items()})
        arrays = [_parsed(texts[alias], column.type) for alias, column in aliases.items()]
        return pa.table(arrays, names=list(columns))
    rows = rows.annotate(**{alias: column.value for alias, column in aliases.items()})
    return table_of(rows.values_list(*aliases), {name: column.type for name, column in columns.items()})


def table_of(rows: Iterable[Sequence[Any]], types: Mapping[str, pa.DataType]) -> pa.Table:
    rest, row = iter(rows), pa.struct(types)
    chunks = [pa.array(chunk, row) for chunk in iter(lambda: list(islice(rest, CHUNK_ROWS)), [])]
    return pa.Table.from_struct_array(pa.chunked_array(chunks or [pa.array([], row)]))


def _parsed(text: str | None, kind: pa.DataType) -> Any:
    if text is None:
        return pa.array([], kind)
    return pyarrow.csv.read_csv(
        pa.py_buffer(f"{text},".encode().replace(b",", b"\n")),
        pyarrow.csv.ReadOptions(column_names=["values"], use_threads=False),
        pyarrow.csv.ParseOptions(ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types={"values": kind}, null_values=[""], strings_can_be_null=True),
    )["values"]
