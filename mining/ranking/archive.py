"""Save dataclasses of arrays as npz, without pickle, so that workers can pass them through shared storage."""

import json
from dataclasses import fields, is_dataclass
from typing import IO, Any, Self, get_type_hints

import numpy as np


class Archived:
    """A dataclass whose fields are arrays, JSON values or such dataclasses. Items load as strings."""

    def save(self, file: IO[bytes]) -> None:
        np.savez(file, allow_pickle=False, **_flatten(self, ""))

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            loaded: Self = _rebuild(cls, arrays, "")
        return loaded


def _flatten(record: Any, prefix: str) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        if is_dataclass(value):
            arrays |= _flatten(value, f"{name}.")
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            text = json.dumps([str(item) for item in value] if field.name == "items" else value)
            arrays[f"{name}.json"] = np.frombuffer(text.encode(), np.uint8)
    return arrays


def _rebuild(kind: Any, arrays: Any, prefix: str) -> Any:
    values = {}
    for field, hint in get_type_hints(kind).items():
        name = prefix + field
        if is_dataclass(hint):
            values[field] = _rebuild(hint, arrays, f"{name}.")
        else:
            values[field] = arrays[name] if name in arrays else json.loads(arrays[f"{name}.json"].tobytes())
    return kind(**values)
