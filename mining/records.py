"""Typed records as plain named arrays, which can be stored, or sent to another process, without pickle."""

from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Record = TypeVar("Record")


def to_arrays(record: Any, without: Collection[str] = ()) -> dict[str, NDArray[Any]]:
    """A field may hold an array, a number, text, a tuple of texts, another record, or None."""
    arrays: dict[str, NDArray[Any]] = {}
    for name in get_type_hints(type(record)):
        value = None if name in without else getattr(record, name)
        if _is_record(type(value)):
            arrays |= {f"{name}.{inner}": array for inner, array in to_arrays(value).items()}
        elif value is not None:
            arrays[name] = np.asarray(value)
    return arrays


def from_arrays(kind: type[Record], arrays: Mapping[str, NDArray[Any]], **values: Any) -> Record:
    """A field with no array takes its value from `values`, or else its default.

    Arrays of no field are ignored. If an earlier version stored something in another form, the record's
    class has a function `upgrade`, which makes values for today's fields from those arrays.
    """
    if upgrade := getattr(kind, "upgrade", None):
        values |= upgrade(arrays)
    for name, hint in get_type_hints(kind).items():
        prefix = f"{name}."
        if inner := {path.removeprefix(prefix): arrays[path] for path in arrays if path.startswith(prefix)}:
            values[name] = from_arrays(next(filter(_is_record, (hint, *get_args(hint)))), inner)
        elif (array := arrays.get(name)) is not None:
            is_tuple = get_origin(hint) is tuple
            values[name] = tuple(array.tolist()) if is_tuple else array if array.ndim else array.item()
    return kind(**values)


def _is_record(kind: Any) -> bool:
    """A dataclass or a named tuple."""
    return is_dataclass(kind) or hasattr(kind, "_fields")
