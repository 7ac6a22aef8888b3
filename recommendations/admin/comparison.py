"""The rules that one run has and another lacks.

No index serves that join, and the databases take many seconds over it. Here each run is read once, as a
digest for each rule, and the answer is kept for as long as the two runs are.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from django.db import connections
from numpy.typing import NDArray

from recommendations.admin import stored
from recommendations.models import MiningRun

CHUNK = 50_000


class Changes(NamedTuple):
    """Primary keys of rules, rising."""

    added: NDArray[np.int64]
    dropped: NDArray[np.int64]


@cached(LRUCache(4), stored.identity, Lock())
def changes(run: MiningRun, baseline: MiningRun) -> Changes:
    (ids, digests), (old_ids, old_digests) = _digests(run), _digests(baseline)
    _, kept, old_kept = np.intersect1d(digests, old_digests, assume_unique=True, return_indices=True)
    return Changes(np.sort(np.delete(ids, kept)), np.sort(np.delete(old_ids, old_kept)))


def _digests(run: MiningRun) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    whole = stored.span(run)
    ids, digests = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for start in range(0, len(whole), CHUNK):
        rules = stored.all_of(run, whole[start : start + CHUNK]).values_list("pk", "antecedent", "consequent")
        with connections[rules.db].cursor() as cursor:
            cursor.execute(*rules.query.get_compiler(rules.db).as_sql())
            rows = cursor.fetchall()
        ids.append(np.array([row[0] for row in rows], np.int64))
        digests.append(np.array([hash(row[1:]) for row in rows], np.int64))
    return np.concatenate(ids), np.concatenate(digests)
