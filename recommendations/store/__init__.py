"""The only code that knows how rules are stored.

The rules filed under one product, their lead, are `Rule` rows with consecutive primary keys. They never
change. A run keeps an array from each lead to its rows, so it writes only the leads that changed and shares
the rest with the run before. Measures are derived from the rows' counts and the run's `Summary`.
"""

from recommendations.store.cleaning import drop_unused
from recommendations.store.codes import assign_codes
from recommendations.store.disk import release_if_disk_full
from recommendations.store.exchange import drop_arrays, load_arrays, save_arrays
from recommendations.store.reading import RuleRecord, StoredRun, live, load
from recommendations.store.searching import ORDERS, Matches, RuleQuery, differences, lost_leads, search
from recommendations.store.sql import bounded_atomic, gives_way, seen_by_threads, writes_side_by_side
from recommendations.store.tables import RulesGone
from recommendations.store.writing import RuleWriter, start

__all__ = [
    "ORDERS",
    "Matches",
    "RuleQuery",
    "RuleRecord",
    "RuleWriter",
    "RulesGone",
    "StoredRun",
    "assign_codes",
    "bounded_atomic",
    "differences",
    "drop_arrays",
    "drop_unused",
    "gives_way",
    "live",
    "load",
    "load_arrays",
    "lost_leads",
    "release_if_disk_full",
    "save_arrays",
    "search",
    "seen_by_threads",
    "start",
    "writes_side_by_side",
]
