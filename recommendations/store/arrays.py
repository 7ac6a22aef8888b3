"""Save and load a run's named sets of NumPy arrays."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.db import IntegrityError, connections, router
from numpy.typing import NDArray

from recommendations.models.parts import Part
from recommendations.store.sql import binary_cursor, fenced_write

PART_BYTES = 4_000_000  # escaped, still inside MariaDB's default max_allowed_packet


class RulesGone(LookupError):
    """The run is no longer kept, and what was asked for has been deleted."""


def save_arrays(
    table: type[Part], run_id: int, name: str, arrays: Mapping[str, Any], fence: Callable[[], None]
) -> None:
    """All or none. If a shard is delivered twice, what it saved first stays."""
    alias, file = router.db_for_write(table), BytesIO()
    np.savez(file, **arrays)
    data = file.getbuffer()
    insert = f"INSERT INTO {table._meta.db_table} (run, name, part, data) VALUES (%s, %s, %s, %s)"
    with suppress(IntegrityError), fenced_write(alias, fence), binary_cursor(alias) as cursor:
        for part, start in enumerate(range(0, len(data), PART_BYTES)):
            cursor.execute(insert, (run_id, name, part, bytes(data[start : start + PART_BYTES])))


def load_arrays(table: type[Part], run_id: int, *names: str, using: str = "") -> dict[str, NDArray[Any]]:
    """The arrays of these sets together. Raises `RulesGone` unless all are there and pass their checksums."""
    where = f"run = %s AND name IN ({', '.join(['%s'] * len(names))})"
    with binary_cursor(using or router.db_for_write(table)) as cursor:
        cursor.execute(f"SELECT name, part, data FROM {table._meta.db_table} WHERE {where}", (run_id, *names))
        parts = sorted(cursor.fetchall(), key=lambda row: row[1])
    arrays: dict[str, NDArray[Any]] = {}
    for name in names:
        try:
            arrays |= np.load(BytesIO(b"".join(data for owner, _, data in parts if owner == name)))
        except (EOFError, ValueError, BadZipFile) as error:
            raise RulesGone(f"The {name} of run {run_id} is missing.") from error
    return arrays


def drop_arrays(table: type[Part], run_id: int) -> None:
    """In plain SQL, since `delete()` would load every row if the host listens to all deletions."""
    with connections[router.db_for_write(table)].cursor() as cursor:
        cursor.execute(f"DELETE FROM {table._meta.db_table} WHERE run = %s", [run_id])


def keys_as_array(keys: list[str]) -> NDArray[np.uint8]:
    """As JSON. An array of text would pad every key to the longest, at four bytes a character."""
    return np.frombuffer(json.dumps(keys).encode(), np.uint8)


def keys_in_array(array: NDArray[np.uint8]) -> list[str]:
    return list(json.loads(array.tobytes()))
