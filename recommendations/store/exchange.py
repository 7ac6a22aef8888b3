"""Named sets of arrays that a run's shards pass to each other, kept for as long as the run is running.

Part 0 of a set gives each array's type and shape, and the others their bytes. Parts travel one at a time,
so a set takes hardly more memory than its arrays.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from django.db import IntegrityError, connections, router
from numpy.typing import NDArray

from recommendations.models import ShardPart
from recommendations.store.sql import binary_cursor, bounded_atomic
from recommendations.store.tables import PART_BYTES, STALL_SECONDS, Arrays, RulesGone

TABLE = ShardPart._meta.db_table


def save_arrays(run_id: int, name: str, arrays: Arrays) -> None:
    """All or none. If a shard is delivered twice, what was saved first stays: it may be being read."""
    alias = router.db_for_write(ShardPart)
    forms = json.dumps({key: (array.dtype.str, array.shape) for key, array in arrays.items()})
    insert = f"INSERT INTO {TABLE} (run, name, part, data) VALUES (%s, %s, %s, %s)"
    with suppress(IntegrityError), bounded_atomic(alias, STALL_SECONDS), binary_cursor(alias) as cursor:
        for part, data in enumerate(chain([forms.encode()], map(bytes, _parts(arrays)))):
            cursor.execute(insert, (run_id, name, part, data))


def load_arrays(run_id: int, name: str) -> dict[str, NDArray[Any]]:
    with binary_cursor(router.db_for_write(ShardPart)) as cursor:

        def read(part: int) -> bytes:
            cursor.execute(
                f"SELECT data FROM {TABLE} WHERE run = %s AND name = %s AND part = %s", (run_id, name, part)
            )
            if not (row := cursor.fetchone()):
                raise RulesGone("The run is no longer kept.")
            return bytes(row[0])

        arrays = {key: np.empty(shape, kind) for key, (kind, shape) in json.loads(read(0)).items()}
        for part, target in enumerate(_parts(arrays), 1):
            target[:] = read(part)
    return arrays


def drop_arrays(run_id: int) -> None:
    """In plain SQL, since `delete()` would load every row if the host listens to all deletions."""
    with connections[router.db_for_write(ShardPart)].cursor() as cursor:
        cursor.execute(f"DELETE FROM {TABLE} WHERE run = %s", [run_id])


def runs_with_arrays() -> set[int]:
    return set(ShardPart.objects.using(router.db_for_write(ShardPart)).values_list("run", flat=True))


def _parts(arrays: Arrays) -> Iterator[memoryview]:
    for array in arrays.values():
        data = array.ravel().view(np.uint8).data
        for start in range(0, len(data), PART_BYTES):
            yield data[start : start + PART_BYTES]
