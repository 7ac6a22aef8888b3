"""Columns of any kind (lists, NumPy, pandas, polars, Arrow) as integer codes or as seconds."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mining.errors import InputError

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def encode(column: Any, name: str) -> tuple[NDArray[np.int32], list[Any]]:
    """A code for each value, in order of first appearance, and the distinct values."""
    if not hasattr(column, "dtype") and not isinstance(column, pa.Array | pa.ChunkedArray):
        return _encode_objects(column, name)
    if str(getattr(column, "dtype", "")).lower() == "object":
        return _encode_objects(column, name)
    array = _arrow(column, name)
    if isinstance(array.type, pa.BaseExtensionType):
        return _encode_objects(array.to_pylist(), name)
    encoded = array.dictionary_encode().combine_chunks()
    return np.from_dlpack(encoded.indices), encoded.dictionary.to_pylist()


def seconds(column: Any) -> NDArray[np.float64]:
    """Numbers as they are; dates and datetimes as seconds since 1970, in UTC where they name no zone."""
    array = _arrow(column, "times")
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(array.type):
        ticks = np.from_dlpack(array.cast(pa.int64()).combine_chunks())
        return np.true_divide(ticks, TICKS_PER_SECOND[array.type.unit], dtype=np.float64)
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    if not any(is_kind(array.type) for is_kind in numeric):
        raise InputError(f"times must be numbers, dates or datetimes, not {array.type}.")
    values: NDArray[np.float64] = np.from_dlpack(array.cast(pa.float64(), safe=False).combine_chunks())
    if not np.isfinite(values).all():
        raise InputError("times must be finite.")
    return values


def _arrow(column: Any, name: str) -> Any:
    try:
        if hasattr(column, "__arrow_c_stream__") or isinstance(column, pa.Array):
            array = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
        else:
            array = pa.chunked_array([pa.array(column, from_pandas=True)])
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"{name} must be one column of values of one kind: {error}") from error
    if pa.types.is_nested(array.type):
        raise InputError(f"{name} must be one column of plain values, not {array.type}.")
    if pa.types.is_dictionary(array.type):
        array = pa.chunked_array([_decoded(chunk) for chunk in array.chunks], _plain(array.type.value_type))
    if array.null_count or (pa.types.is_floating(array.type) and np.isnan(array.to_numpy()).any()):
        raise _missing(name)
    return array


def _plain(kind: Any) -> Any:
    """Arrow cannot `take` from the string views that polars hands over."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _decoded(chunk: Any) -> Any:
    return chunk.dictionary.cast(_plain(chunk.dictionary.type)).take(chunk.indices)


def _encode_objects(values: Iterable[Hashable], name: str) -> tuple[NDArray[np.int32], list[Any]]:
    index: defaultdict[Hashable, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, values), np.int32)
    except TypeError as error:
        raise InputError(f"{name} must be a column of hashable values: {error}.") from error
    refuse_missing(index, name)
    return codes, list(index)


def refuse_missing(values: Iterable[Any], name: str) -> None:
    """None, NaN and pandas' NA are padding or lost data, never goods."""
    for value in values:
        differs = value != value
        if value is None or (differs is not False and differs is not np.False_):
            raise _missing(name)


def _missing(name: str) -> InputError:
    return InputError(f"{name} has missing values (None, NaN or null): leave those out first.")
