"""Read a run that is kept: its products, its summary, and the rules of some leads."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat, zip_longest
from math import inf
from typing import Any, NamedTuple

import numpy as np
from django.db import connections, router
from django.db.models import Q
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import from_arrays
from mining.spans import ranges
from recommendations.models import MiningRun, Rule
from recommendations.store.blocks import PLAIN, within
from recommendations.store.codes import PRODUCTS, keys_in
from recommendations.store.tables import RulesGone, Tables, of_run, unpack

LAYOUT, SUMMARY, DIGESTS = "layout", "summary", "digests"  # the arrays of a finished run
IDS_A_QUERY = 50_000
ROW = np.dtype([("id", np.int64), ("lead", np.int32), *PLAIN.items(), ("others", object)])


class RuleRecord(NamedTuple):
    """A rule with its products' keys and its exact figures. Those of a `later` rule count customers."""

    id: int
    run: int
    antecedent: tuple[str, ...]  # sorted, as a decision's is
    consequent: str
    later: bool
    count: int  # type: ignore[assignment]
    antecedent_count: int
    support: float
    confidence: float
    lift: float
    conviction: float | None  # None where it is infinite
    score: float
    cart_score: float


@dataclass(frozen=True, eq=False)
class StoredRun:
    """Methods that read rules raise `RulesGone` once the run is no longer kept and its rows are deleted."""

    run_id: int
    alias: str
    summary: Summary
    keys: list[str]  # by code
    sizes: NDArray[np.int32]  # by code, how many rules are filed under it
    first_ids: NDArray[np.int64]  # by code, the primary key of the first of them

    @cached_property
    def codes(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def rule_count(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """By code, the position of its first rule among all the run's, which are in order of lead."""
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    def table(self, codes: Iterable[int]) -> RuleTable:
        """The rules filed under these leads."""
        leads = np.array(sorted(set(codes)), np.intp)
        return self._read(ranges(self.first_ids[leads], self.sizes[leads]))

    def tables(self, codes: Iterable[int]) -> dict[int, RuleTable]:
        leads = sorted(set(codes))
        table, sizes = self.table(leads), self.sizes[leads]
        firsts = np.cumsum(sizes) - sizes
        # Copies, so that a cache which keeps one lead's rules does not keep them all.
        return {
            lead: table.take(np.arange(first, first + size))
            for lead, first, size in zip(leads, firsts, sizes, strict=True)
        }

    def records_at(self, positions: NDArray[np.int64]) -> list[RuleRecord]:
        leads = np.searchsorted(self.starts, positions, "right") - 1
        ids = self.first_ids[leads] + positions - self.starts[leads]
        return self.records(self._read(ids), ids.tolist())

    def records(self, table: RuleTable, ids: Iterable[int] = repeat(0)) -> list[RuleRecord]:
        measures, keys = self.summary.measures(table), self.keys
        columns = (
            ids,
            repeat(self.run_id),
            [tuple(sorted(keys[code] for code in codes if code >= 0)) for codes in table.antecedent.tolist()],
            [keys[code] for code in table.consequent.tolist()],
            *(column.tolist() for column in (table.later, table.count, table.antecedent_count)),
            *(column.tolist() for column in (measures.support, measures.confidence, measures.lift)),
            [None if value == inf else value for value in measures.conviction.tolist()],
            table.score.tolist(),
            table.cart_score.tolist(),
        )
        return list(map(RuleRecord, *columns))

    def _read(self, ids: NDArray[np.int64]) -> RuleTable:
        db, found = connections[self.alias], [np.empty(0, ROW)]
        select = f"SELECT {', '.join(map(db.ops.quote_name, ROW.names or ()))} FROM {Rule._meta.db_table}"
        for start in range(0, len(ids), IDS_A_QUERY):
            some = str(ids[start : start + IDS_A_QUERY].tolist())[1:-1]
            with db.cursor() as cursor:
                cursor.execute(f"{select} WHERE id IN ({some})")
                found.append(np.array(list(cursor.fetchall()), ROW))
        rows = np.concatenate(found)
        rows = rows[rows["id"].argsort()]
        if not within(ids, rows["id"]).all():
            raise RulesGone(f"The rules of run {self.run_id} are no longer kept.")
        return _as_table(rows[np.searchsorted(rows["id"], ids)])


def _as_table(rows: NDArray[Any]) -> RuleTable:
    others = zip_longest(*map(str.split, rows["others"]), fillvalue="-1")
    antecedent = np.array([rows["lead"], *(list(map(int, column)) for column in others)], np.int32)
    return RuleTable(antecedent=antecedent.T.copy(), **{name: rows[name].copy() for name in PLAIN})


def load(run_id: int, using: str | None = None) -> StoredRun:
    return read_run(Tables(using or router.db_for_read(Rule)), run_id)


def live() -> StoredRun | None:
    tables = Tables(router.db_for_read(Rule))
    run_id = tables.runs.filter(state=MiningRun.State.LIVE).values_list("pk", flat=True).first()
    return read_run(tables, run_id) if run_id else None


def read_run(tables: Tables, run_id: int) -> StoredRun:
    found = tables.get(Q(owner=of_run(run_id), name__in=(LAYOUT, SUMMARY)) | Q(owner=PRODUCTS))
    layout, summary = (unpack(found[of_run(run_id)].get(name)) for name in (LAYOUT, SUMMARY))
    keys = keys_in(found[PRODUCTS])[: len(layout["size"])]
    return StoredRun(
        run_id, tables.alias, from_arrays(Summary, summary), keys, layout["size"], layout["first_id"]
    )
