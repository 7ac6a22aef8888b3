"""The rules that one run has and another lacks. No index serves that join, so it is done on their digests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommendations.models import MiningRun, RuleDigests

SIEVE = 2**24


class Changes(NamedTuple):
    """Primary keys of rules, rising."""

    added: NDArray[np.int64]
    dropped: NDArray[np.int64]


def changes(run: MiningRun, baseline: MiningRun) -> Changes:
    new, old = _digests(run), _digests(baseline)
    in_one_only = np.setxor1d(new, old, assume_unique=True)
    # Most rules are in both runs. A table of low bits rules those out far faster than a search does.
    sieve = np.zeros(SIEVE, bool)
    sieve[in_one_only % SIEVE] = True

    def places(digests: NDArray[np.int64]) -> NDArray[np.int64]:
        likely = np.flatnonzero(sieve[digests % SIEVE])
        return likely[np.isin(digests[likely], in_one_only, assume_unique=True)]

    return Changes(run.rule_ids.start + places(new), baseline.rule_ids.start + places(old))


def _digests(run: MiningRun) -> NDArray[np.int64]:
    stretches = RuleDigests.objects.filter(run=run).order_by("pk").values_list("data", flat=True)
    return np.frombuffer(b"".join(stretches), "<i8")
