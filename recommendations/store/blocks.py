"""Rules are written a block of leads at a time. Each block also keeps its columns, packed.

Those stand in for indexes on `Rule`. Lift depends on the run, so no index could sort by it, and a search
that reads a few packed columns is many times faster than one that reads the rows.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from recommendations.store.tables import Tables

IDS_A_BLOCK = 10**8  # a rule's primary key is its block's times this, plus its place in the block
CONTENTS = "contents"
ENTRY = np.dtype([("lead", "<i4"), ("size", "<i4"), ("first_id", "<i8"), ("digest", "<u8")])
COLUMNS = ("others", "consequent", "later", "count", "antecedent_count", "score")
OWNERS_A_QUERY = 500
# The columns that a `Rule` row and a `RuleTable` hold alike.
PLAIN: dict[str, type] = {
    **dict.fromkeys(("consequent", "count", "antecedent_count"), np.int32),
    **dict.fromkeys(("score", "cart_score"), np.float32),
    "later": np.bool_,
}


def of_block(block_id: int) -> str:
    return f"block {block_id}"


def pack_block(contents: NDArray[np.void], table: RuleTable) -> dict[str, bytes]:
    """`contents` has an entry for each lead, also for those with no rules."""
    columns = {
        name: table.antecedent[:, 1:] if name == "others" else getattr(table, name) for name in COLUMNS
    }
    return {CONTENTS: contents.tobytes()} | {name: _packed(column) for name, column in columns.items()}


def _packed(column: NDArray[Any]) -> bytes:
    """In the narrowest type that holds it, whose name follows in three letters."""
    if column.dtype.kind == "i":
        column = column.astype(np.min_scalar_type(-1 - int(column.max(initial=0))))
    return column.tobytes() + column.dtype.str.encode()


def contents_of(blobs: Mapping[str, bytes]) -> NDArray[np.void]:
    return np.frombuffer(blobs.get(CONTENTS, b""), ENTRY)


def table_of(blobs: Mapping[str, bytes]) -> RuleTable:
    """A column that was not read holds zeros."""
    contents = contents_of(blobs)
    leads = np.repeat(contents["lead"], contents["size"])

    def column(name: str, dtype: type) -> NDArray[Any]:
        if name not in blobs:
            return np.zeros(0 if name == "others" else len(leads), dtype)
        return np.frombuffer(memoryview(blobs[name])[:-3], blobs[name][-3:].decode()).astype(dtype)

    others = column("others", np.int32)
    others = others.reshape(len(leads), len(others) // max(len(leads), 1))
    return RuleTable(
        antecedent=np.vstack([leads, others.T]).T,  # by column, as searches go through it
        **{name: column(name, kind) for name, kind in PLAIN.items()},
    )


def read_blocks(
    tables: Tables, block_ids: Collection[int], columns: Collection[str] = ()
) -> Iterator[tuple[int, dict[str, bytes]]]:
    """The contents and these columns of each block. One that is not fully written has neither."""
    ids = sorted(block_ids)
    for start in range(0, len(ids), OWNERS_A_QUERY):
        some = ids[start : start + OWNERS_A_QUERY]
        found = tables.get_long(list(map(of_block, some)), [CONTENTS, *columns])
        for block_id in some:
            yield block_id, found.pop(of_block(block_id), {})


def within(values: NDArray[Any], rising: NDArray[Any]) -> NDArray[np.bool_]:
    """`np.isin`, without sorting again what is sorted."""
    if len(values):
        rising = rising[rising.searchsorted(values.min()) : rising.searchsorted(values.max(), "right")]
    if not len(rising):
        return np.zeros(len(values), np.bool_)
    return np.asarray(rising.take(rising.searchsorted(values), mode="clip") == values)
