"""Tell which products have the same rules as in an earlier run, without reading that run's rows.

Reading the rows back would take longer than writing them all again. So each run saves a digest of them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from django.db import router
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable, scrambled
from mining.records import from_arrays, to_arrays
from mining.spans import ranges
from recommendations.models import SummaryPart
from recommendations.store.arrays import RulesGone, load_arrays, save_arrays

NAME = "digest"  # of the arrays, followed by a number, since each shard saves its own


@dataclass(frozen=True, eq=False)
class Digest:
    """The rows under some leads. It holds no item codes, since those differ from run to run."""

    first_runs: NDArray[np.int64]  # by lead: the run that wrote its rows
    sizes: NDArray[np.int64]  # by lead: the number of its rules
    hashes: NDArray[np.uint64]  # by lead: of its rules' products and counts
    scores: NDArray[np.float32]  # by rule: the two scores in its row. A lead's rules are in order of hash.

    @classmethod
    def of(cls, rules: RuleTable, keys: Sequence[str], run_id: int) -> Self:
        """Of rules that this run writes, for each lead that has any. `rules` are in order of lead."""
        hashes = _hashes(rules, keys)
        firsts = np.flatnonzero(np.diff(rules.leads, prepend=-1))
        by_hash = (rules.leads.astype(np.uint64) << np.uint64(32) | hashes >> np.uint64(32)).argsort()
        return cls(
            first_runs=np.full(len(firsts), run_id),
            sizes=np.diff(firsts, append=len(rules)),
            hashes=np.add.reduceat(hashes, firsts),
            scores=np.column_stack([rules.score[by_hash], rules.cart_score[by_hash]]),
        )

    def share_rows(self, earlier: Self, score_tolerance: float) -> None:
        """Take the earlier rows for each lead with the same rules and counts, and about the same scores."""
        _, ours, theirs = np.intersect1d(self.hashes, earlier.hashes, return_indices=True)
        scores, old_scores = self.scores[self._rows(ours)], earlier.scores[earlier._rows(theirs)]
        moved = ~np.isclose(scores, old_scores, rtol=score_tolerance, atol=0).all(axis=1)
        same = ~np.isin(ours, ours.repeat(self.sizes[ours])[moved])
        ours, theirs = ours[same], theirs[same]
        self.first_runs[ours] = earlier.first_runs[theirs]
        # The rows keep their scores, so small moves add up until a later run finds them too large.
        self.scores[self._rows(ours)] = earlier.scores[earlier._rows(theirs)]

    def _rows(self, leads: NDArray[Any]) -> NDArray[np.int64]:
        """The places in `scores` of the leads that have these places in `sizes`."""
        return ranges((self.sizes.cumsum() - self.sizes)[leads], self.sizes[leads])

    def save(self, run_id: int, shard: int, fence: Callable[[], None]) -> None:
        save_arrays(SummaryPart, run_id, f"{NAME} {shard}", to_arrays(self), fence)


def saved_digests(run_id: int) -> Iterator[Digest]:
    """One for each of the run's shards. Rows whose digest is missing or damaged are simply not shared."""
    parts = SummaryPart.objects.using(router.db_for_write(SummaryPart)).filter(run=run_id, part=0)
    for name in list(parts.filter(name__startswith=NAME).values_list("name", flat=True)):
        with suppress(RulesGone):
            yield from_arrays(Digest, load_arrays(SummaryPart, run_id, name))


def _hashes(rules: RuleTable, keys: Sequence[str]) -> NDArray[np.uint64]:
    """By rule: a hash of all that its row holds, apart from the scores."""
    of_keys = b"".join(blake2b(key.encode(), digest_size=8).digest() for key in keys)
    by_code = np.frombuffer(of_keys + bytes(8), "<u8")  # the antecedents' padding, -1, finds a zero
    hashes = by_code[rules.antecedent].sum(axis=1, dtype=np.uint64)
    figures = rules.count.astype(np.uint64) << np.uint64(32) | rules.antecedent_count.astype(np.uint64)
    for part in (by_code[rules.leads], by_code[rules.consequent] + rules.later, figures):
        hashes = scrambled(hashes) + part
    return scrambled(hashes)
