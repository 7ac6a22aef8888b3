"""Delete the rows and arrays that no kept run uses."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from django.db.models import Max
from numpy.typing import NDArray

from recommendations.models import MiningRun
from recommendations.store import blocks, disk, exchange, sql
from recommendations.store.blocks import IDS_A_BLOCK, of_block
from recommendations.store.codes import PRODUCTS
from recommendations.store.reading import DIGESTS, LAYOUT, SUMMARY
from recommendations.store.tables import Tables, of_run, unpack
from recommendations.store.writing import BASE, BATCH_ROWS

LEAST_ALLOWANCE = 1_000
State = MiningRun.State
UNPUBLISHED = (State.FAILED, State.DISCARDED)


def drop_unused() -> None:
    """Safe at any time and from any process, since a run never returns to a state with rules."""
    _Cleaning(Tables()).run()


class _Cleaning:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        # What exists is listed before who needs it, so nothing that a new run writes meanwhile looks unused.
        self._with_rows = set(self._blocks_with_rows())
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        for owner, name in tables.blobs.exclude(owner=PRODUCTS).values_list("owner", "name"):
            self._names[owner].add(name)
        self._writers: dict[int, int] = dict(tables.blocks.values_list("pk", "written_by"))
        self._with_arrays = exchange.runs_with_arrays()
        runs = tables.runs.filter(state__in=(*MiningRun.WITH_RULES, *UNPUBLISHED))
        states = list(runs.values_list("pk", "state"))
        self._running = {run for run, state in states if state == State.RUNNING}
        self._unpublished = {run for run, state in states if state in UNPUBLISHED}
        self._finished = {run for run, _ in states} - self._running - self._unpublished

        found = tables.get(name__in=(LAYOUT, BASE))
        bases = {int(base) for run in self._running if (base := found[of_run(run)].get(BASE))}
        self._kept = self._finished | self._running | bases
        self._layouts = {run: unpack(data) for run in self._kept if (data := found[of_run(run)].get(LAYOUT))}
        first_ids = np.concatenate([[0], *(layout["first_id"] for layout in self._layouts.values())])
        self._used_ids = np.sort(first_ids[first_ids > 0])
        self._allowance = self._allowed_rows()

    def run(self) -> None:
        tables, writers = self._tables, self._writers
        writing = {block for block, run in writers.items() if run in self._running}
        used = set(np.unique(self._used_ids // IDS_A_BLOCK).tolist()) - writing
        unused = sorted((self._with_rows | writers.keys()) - used - writing)
        deleted = list(filter(self._empty, unused))
        thinned = self._thin_out(used)

        staying = {*map(of_run, self._kept), *map(of_block, writers.keys() - deleted)}
        unowned = self._names.keys() - staying
        for owner in unowned:
            tables.drop(owner, self._names[owner])
        for owner in map(of_run, self._finished):
            tables.drop(owner, self._names[owner] - {LAYOUT, SUMMARY, DIGESTS})
        for run in (ended := self._with_arrays - self._running):
            exchange.drop_arrays(run)

        if self._unpublished and disk.was_full(tables):
            if not disk.recover(tables):
                return
        elif deleted or unowned or thinned or ended:
            disk.vacuum(tables, shrink=not self._unpublished.isdisjoint(map(writers.get, deleted)))
        for block in deleted:  # last, so that a clean-up that was cut short is done again
            tables.blocks.filter(pk=block).delete()
        disk.fill_reserve(tables)

    def _blocks_with_rows(self) -> Iterator[int]:
        """One index probe a block. A stalled writer may have added rows to a block that was deleted."""
        ids, block = self._tables.rules.order_by("pk").values_list("pk", flat=True), -1
        while (first := ids.filter(pk__gte=(block + 1) * IDS_A_BLOCK).first()) is not None:
            yield (block := first // IDS_A_BLOCK)

    def _allowed_rows(self) -> float:
        """Deleting logs as much as writing, so a small run leaves the bulk to the next full one."""
        newest = max(self._finished & self._layouts.keys(), default=None)
        if newest is None:
            return math.inf
        first_ids, sizes = self._layouts[newest]["first_id"], self._layouts[newest]["size"]
        own = [block for block, run in self._writers.items() if run == newest]
        written = int(sizes[np.isin(first_ids // IDS_A_BLOCK, own)].sum())
        return math.inf if 2 * written >= sizes.sum() else LEAST_ALLOWANCE + written

    def _spend(self, rows: int) -> bool:
        if allowed := rows <= self._allowance:
            self._allowance -= rows
        return allowed

    def _empty(self, block: int) -> bool:
        """Delete the rows of a block that no run uses. What was never published does not wait."""
        first = block * IDS_A_BLOCK
        rows = self._tables.rules.filter(pk__range=(first, first + IDS_A_BLOCK - 1))
        size = rows.aggregate(last=Max("pk", default=first - 1))["last"] + 1 - first
        unpublished = block not in self._writers or self._writers[block] in self._unpublished
        if due := unpublished or self._spend(size):
            self._delete_rows(np.array([first]), np.array([size]))
        return due

    def _thin_out(self, used: set[int]) -> bool:
        """Picking leads out costs more than deleting whole blocks, so it waits until most rows are unused."""
        counts = {}
        for block, blobs in blocks.read_blocks(self._tables, used):
            contents = blocks.contents_of(blobs)
            stays = blocks.within(contents["first_id"], self._used_ids)
            counts[block] = int(contents["size"][stays].sum()), int(contents["size"][~stays].sum())
        if sum(unused - in_use for in_use, unused in counts.values()) <= 0:
            return False
        sparse = [
            block for block, (in_use, unused) in counts.items() if unused > in_use and self._spend(unused)
        ]
        for block in sparse:
            self._thin(block)
        return bool(sparse)

    def _thin(self, block: int) -> None:
        ((_, blobs),) = blocks.read_blocks(self._tables, [block], blocks.COLUMNS)
        contents = blocks.contents_of(blobs)
        stays = blocks.within(contents["first_id"], self._used_ids)
        self._delete_rows(contents["first_id"][~stays], contents["size"][~stays])
        table = blocks.table_of(blobs).take(np.repeat(stays, contents["size"]))
        self._tables.put(of_block(block), blocks.pack_block(contents[stays], table))

    def _delete_rows(self, first_ids: NDArray[np.int64], sizes: NDArray[np.int32]) -> None:
        """In plain SQL, since `delete()` would load every row if the host listens to all deletions."""
        db, batches = self._tables.db, defaultdict(list)
        firsts, stops = first_ids[sizes > 0], (first_ids + sizes)[sizes > 0]
        # Where one lead's rows end as the next's begin, one statement takes both.
        for first, stop in np.setxor1d(firsts, stops, assume_unique=True).reshape(-1, 2).tolist():
            for start in range(first, stop, BATCH_ROWS):
                batches[start // BATCH_ROWS].append((start, min(start + BATCH_ROWS, stop)))
        for batch in batches.values():
            with sql.short_write(db), db.cursor() as cursor:
                cursor.executemany(f"DELETE FROM {self._tables.rule_table} WHERE id >= %s AND id < %s", batch)
