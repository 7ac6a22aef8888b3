"""The fast path for large CSV files: Arrow splits the rows and finds each column's distinct values."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import csv

from mining.files.columns import Column


def plain_columns(
    chunks: Iterable[str], separator: str, width: int, positions: Sequence[int]
) -> Iterator[list[Column] | None]:
    """Columns for each chunk of whole lines; None for one that is not exactly a full row a line."""
    names = [str(position) for position in range(width)]
    wanted = [names[position] for position in positions]
    parsing = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True)
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.string())),
        include_columns=list(dict.fromkeys(wanted)),
    )
    for chunk in chunks:
        # One more line, so that a quote left open on the last one shows in the count of rows.
        data = (chunk.removesuffix("\n") + f"\n{separator * (width - 1)}\n").encode()
        reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1)
        try:
            table = csv.read_csv(pa.BufferReader(data), reading, parsing, converting)
        except pa.ArrowInvalid:
            table = None
        if table is None or len(table) != data.count(b"\n"):
            yield None
            continue
        columns = [from_arrow(table[name].combine_chunks()) for name in wanted]
        padded_quote = any(
            value[:1] == " " and value.lstrip()[:1] == '"' for c in columns for value in c.values
        )
        yield None if padded_quote else [Column(column.codes[:-1], column.values) for column in columns]


def from_arrow(array: pa.DictionaryArray) -> Column:
    """Nothing here hands Python values to Arrow, which would make it import pandas."""
    codes = np.asarray(np.from_dlpack(array.indices), np.int32)
    return Column(codes, [cell or "" for cell in array.dictionary.to_pylist()])
