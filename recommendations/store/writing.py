"""Write a run's rules. Nobody sees them until the run is published."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import to_arrays
from mining.spans import ranges
from recommendations.models import MiningRun
from recommendations.store import blocks, sql
from recommendations.store.reading import DIGESTS, LAYOUT, SUMMARY, StoredRun, read_run
from recommendations.store.tables import Tables, of_run, pack, resized, unpack

BASE = "base"  # names the run whose rows a running run shares
BLOCK_RULES = 60_000
BATCH_ROWS = 20_000  # SQLite's one write lock is held for this many

Job = Callable[[], None]


def start(run: MiningRun, base: MiningRun | None) -> bool:
    """Let a running run share the rows of `base`. False if it cannot, and has to write all its rules."""
    if base is None:
        return False
    tables, earlier = Tables(), of_run(base.pk)
    # Named first and checked after, so that a clean-up sees either the name or a base that is still kept.
    tables.put(of_run(run.pk), {BASE: str(base.pk).encode()})
    digests = tables.get(owner=earlier, name=DIGESTS)[earlier].get(DIGESTS)
    kept = tables.runs.filter(pk=base.pk, state__in=MiningRun.WITH_RULES).exists()
    if kept and digests and len(unpack(digests)["plan"]):
        return True
    tables.drop(of_run(run.pk), [BASE])
    return False


def _in_turn(jobs: list[Job]) -> None:
    for job in jobs:
        job()


class RuleWriter:
    """Several may write for one run at once, in any threads and processes."""

    def __init__(self, run: MiningRun, tables: Tables | None = None) -> None:
        # The database is chosen here: in another thread, a router may not know whose run this is.
        self._run_id, self._tables = run.pk, tables or Tables()
        owner = of_run(run.pk)
        base = self._tables.get(owner=owner, name=BASE)[owner].get(BASE)
        self._base_id = int(base) if base else None
        self._digests = self._tables.arrays(int(base), DIGESTS) if base else {}

    def changed(self, leads: NDArray[Any], plan_digests: NDArray[np.uint64]) -> NDArray[Any]:
        """Those of the leads whose counts may differ from the base's."""
        return leads.compress(self._differs("plan", plan_digests)[leads])

    def write(
        self,
        leads: NDArray[Any],
        table: RuleTable,
        before_batch: Callable[[float], None] = lambda fraction: None,
        run_jobs: Callable[[list[Job]], object] = _in_turn,
    ) -> int:
        """Store what `leads` now have, which is `table`, where the base has other rules or counts.

        Gives the number of rows written. It is safe to repeat, and to interrupt. Each block is a job, and
        `run_jobs` may run them side by side.
        """
        leads = np.unique(leads)
        sizes = np.bincount(table.leads, minlength=leads.max(initial=-1) + 1)
        firsts = np.cumsum(sizes) - sizes
        base = read_run(self._tables, self._base_id) if self._base_id and len(leads) else None
        written: list[int] = []

        def write_block(some: NDArray[Any]) -> None:
            digests = table.take(ranges(firsts[some], sizes[some])).digests(len(sizes))
            some = some[self._differs("rules", digests)[some]]
            if not len(some):
                return
            contents = np.zeros(len(some), blocks.ENTRY)
            contents["lead"], contents["size"], contents["digest"] = some, sizes[some], digests[some]
            rules = table.take(ranges(firsts[some], sizes[some]))
            if base:
                rules = rules.steadied(base.table(some[some < len(base.sizes)].tolist()))
            self._write_block(contents, rules, lambda rows: before_batch((sum(written) + rows) / len(table)))
            written.append(len(rules))

        cuts = np.flatnonzero(np.diff(firsts[leads] // BLOCK_RULES)) + 1
        run_jobs([partial(write_block, some) for some in np.split(leads, cuts)])
        return sum(written)

    def finish(self, summary: Summary, plan_digests: NDArray[np.uint64]) -> StoredRun:
        """Make the run readable: the leads that were written for it, and the base's for the rest."""
        tables = self._tables
        by_lead = np.zeros(len(summary.order_counts), blocks.ENTRY)
        if self._base_id:
            base = tables.arrays(self._base_id, LAYOUT) | {"digest": self._digests["rules"]}
            for name, column in base.items():
                by_lead[name] = resized(column, len(by_lead))
        own = tables.blocks.filter(written_by=self._run_id).values_list("pk", flat=True)
        for _, blobs in blocks.read_blocks(tables, own):
            contents = blocks.contents_of(blobs)
            by_lead[contents["lead"]] = contents
        by_lead[(by_lead["size"] == 0) | (summary.order_counts == 0)] = 0
        stored = {
            LAYOUT: pack({"first_id": by_lead["first_id"], "size": by_lead["size"]}),
            DIGESTS: pack({"rules": by_lead["digest"], "plan": plan_digests}),
            SUMMARY: pack(to_arrays(summary)),
        }
        tables.put(of_run(self._run_id), stored)
        return read_run(tables, self._run_id)

    def _differs(self, name: str, digests: NDArray[np.uint64]) -> NDArray[np.bool_]:
        if not self._base_id:
            return np.ones(len(digests), np.bool_)
        return np.asarray(digests != resized(self._digests[name], len(digests)))

    def _write_block(
        self, contents: NDArray[np.void], rules: RuleTable, progress: Callable[[int], None]
    ) -> None:
        tables = self._tables
        block = tables.blocks.create(written_by=self._run_id)
        first_id = block.pk * blocks.IDS_A_BLOCK
        ids = first_id + np.arange(len(rules), dtype=np.int64)
        for first in range(0, len(ids), BATCH_ROWS):
            progress(first)
            batch = slice(first, first + BATCH_ROWS)
            sql.insert(tables.db, tables.rule_table, _columns(ids[batch], rules.take(batch)))
        contents["first_id"] = first_id + np.cumsum(contents["size"]) - contents["size"]
        # Last, since a block counts as written once it has contents.
        tables.put(blocks.of_block(block.pk), blocks.pack_block(contents, rules), replace=False)


def _columns(ids: NDArray[np.int64], rules: RuleTable) -> sql.Columns:
    return {
        "id": ids,
        "lead": rules.leads.astype(np.int32),
        **{name: getattr(rules, name).astype(kind) for name, kind in blocks.PLAIN.items()},
        "others": np.strings.lstrip(reduce(_with_codes, rules.antecedent.T[1:], np.zeros(len(ids), "S1"))),
    }


def _with_codes(text: NDArray[np.bytes_], codes: NDArray[np.int32]) -> NDArray[np.bytes_]:
    distinct, places = np.unique(codes, return_inverse=True)
    words = np.array([b" %d" % code if code >= 0 else b"" for code in distinct.tolist()])
    return np.strings.add(text, words[places])
