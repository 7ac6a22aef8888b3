"""Columns of any kind (lists, NumPy, pandas, polars, Arrow) as integer codes or as seconds."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mining.encoding.codes import encode_close_integers, encode_objects, is_missing, missing_values
from mining.errors import InputError

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def encode(column: Any, name: str) -> tuple[NDArray[np.int32], Any]:
    """A code for each value, in order of first appearance, and the distinct values, as a list or an array."""
    codes, distinct = _encode(column, name)
    if _missing(distinct).any():
        raise missing_values(name)
    return codes, distinct


def customer_numbers(column: Any) -> NDArray[np.int32]:
    """A number from 0 for each customer, and -1 where the value is missing."""
    codes, distinct = _encode(column, "customers")
    return _skipping(_missing(distinct))[codes]


def channel_numbers(column: Any) -> tuple[NDArray[np.int32], list[str]]:
    """A number from 0 for each channel, or -1 where the value is missing, and the channels' names."""
    codes, distinct = _encode(column, "channels")
    missing, values = _missing(distinct), distinct if isinstance(distinct, list) else distinct.tolist()
    return _skipping(missing)[codes], [str(values[place]) for place in np.flatnonzero(~missing)]


def _skipping(missing: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Number the values that are not missing from 0, and give the others -1."""
    return np.where(missing, -1, np.cumsum(~missing) - 1).astype(np.int32)


def _missing(distinct: Any) -> NDArray[np.bool_]:
    if isinstance(distinct, np.ndarray):  # of whole numbers
        return np.zeros(len(distinct), bool)
    if isinstance(distinct, list):
        return np.fromiter(map(is_missing, distinct), bool, len(distinct))
    if distinct.type in (pa.string(), pa.large_string(), pa.string_view()):
        import pyarrow.compute as pc

        blank = pc.equal(pc.utf8_trim_whitespace(distinct.cast(pa.large_string())), "")
        return np.asarray(blank.fill_null(True))
    return np.asarray(distinct.is_null(nan_is_null=True))


def _encode(column: Any, name: str) -> tuple[NDArray[np.int32], Any]:
    if isinstance(column, str | bytes):
        raise InputError(f"{name} must be a column of values, not the text {column!r}.")
    integers = isinstance(kind := getattr(column, "dtype", None), np.dtype) and kind.kind in "iu"
    if (
        integers
        and not hasattr(column, "fill_value")
        and (close := encode_close_integers(np.asarray(column)))
    ):
        codes, firsts = close
        return codes, np.asarray(column)[firsts]
    from_arrow = hasattr(column, "__arrow_c_stream__") or isinstance(column, pa.Array)
    if str(getattr(column, "dtype", "" if from_arrow else "object")).lower() == "object":
        return encode_objects(column, name)
    array = _arrow(column, name)
    if isinstance(array.type, pa.BaseExtensionType) or array.null_count == len(array):
        return encode_objects(array.to_pylist(), name)
    encoded = array.dictionary_encode(null_encoding="encode").combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def seconds(column: Any) -> NDArray[np.float64]:
    """Numbers as they are; dates and datetimes as seconds since 1970, in UTC where they name no zone."""
    if type(column) is np.ndarray and column.dtype.kind == "M":
        column = (column.astype("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    plain = type(column) is np.ndarray and column.dtype.kind in "iuf" and column.ndim == 1
    values = np.asarray(column, np.float64) if plain else _arrow_seconds(_arrow(column, "times"))
    if not np.isfinite(values).all():
        raise InputError("times has missing or infinite values: leave those lines out first.")
    return values


def _arrow_seconds(array: Any) -> NDArray[np.float64]:
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(array.type):
        return np.asarray(array.cast(pa.int64()).to_numpy() / TICKS_PER_SECOND[array.type.unit])
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    if not any(is_kind(array.type) for is_kind in numeric):
        raise InputError(f"times must be numbers, dates or datetimes, not {array.type}.")
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy())


def _arrow(column: Any, name: str) -> Any:
    try:
        if hasattr(column, "__arrow_c_stream__") or isinstance(column, pa.Array):
            array = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
        else:
            array = pa.chunked_array([pa.array(column, from_pandas=True)])
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"{name} must be one column of values of one kind: {error}") from error
    if pa.types.is_nested(array.type):
        raise InputError(f"{name} must be one column of plain values, not {array.type}.")
    if pa.types.is_dictionary(array.type):
        array = pa.chunked_array([_decoded(chunk) for chunk in array.chunks], _plain(array.type.value_type))
    return array


def _plain(kind: Any) -> Any:
    """Arrow cannot `take` from the string views that polars hands over."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _decoded(chunk: Any) -> Any:
    return chunk.dictionary.cast(_plain(chunk.dictionary.type)).take(chunk.indices)
