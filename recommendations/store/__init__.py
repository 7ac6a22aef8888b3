"""Writes and deletes the rows of runs, and reads them back as the arrays that the ranking works on.

To query rules, use `Rule.objects` or `run.rules`. docs/architecture.md describes the tables.
"""

from recommendations.store.arrays import RulesGone, drop_arrays, load_arrays, save_arrays
from recommendations.store.cleaning import drop_unused
from recommendations.store.disk import release_if_disk_full
from recommendations.store.narrowing import found_in, involving_any, not_in
from recommendations.store.reading import StoredRun, is_intact, live, load, orders_taken
from recommendations.store.sql import bounded_atomic, gives_way, seen_by_threads, writes_side_by_side
from recommendations.store.tables import RuleWriter, assign_codes  # only for migration 0005
from recommendations.store.writing import RunWriter, checksum_of

__all__ = [
    "RuleWriter",
    "RulesGone",
    "RunWriter",
    "StoredRun",
    "assign_codes",
    "bounded_atomic",
    "checksum_of",
    "drop_arrays",
    "drop_unused",
    "found_in",
    "gives_way",
    "involving_any",
    "is_intact",
    "live",
    "load",
    "load_arrays",
    "not_in",
    "orders_taken",
    "release_if_disk_full",
    "save_arrays",
    "seen_by_threads",
    "writes_side_by_side",
]
