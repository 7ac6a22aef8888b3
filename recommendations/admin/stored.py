"""Reach a run's rules quickly, in a table that has only its primary key and an index on (run, lead)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from recommendations.expressions import KeyIn
from recommendations.models import MiningRun, Rule
from recommendations.models.rules import RuleQuerySet

State = MiningRun.State


def reviewable() -> dict[str, MiningRun]:
    """The finished runs that still have their rules, by state."""
    runs = MiningRun.objects.defer("ranking").filter(state__in=[State.LIVE, State.PREVIOUS, State.HELD])
    return {run.state: run for run in runs}


def baseline(run: MiningRun, runs: dict[str, MiningRun]) -> MiningRun | None:
    """What a run is compared with: the live one with the one that it replaced, the others with the live."""
    return runs.get(State.PREVIOUS if run.state == State.LIVE else State.LIVE)


def within(ids: range) -> RuleQuerySet:
    """For reading straight through. Naming the run would have the database fetch each row by the index."""
    return Rule.objects.filter(pk__gte=ids.start, pk__lt=ids.stop)


def filed_under(run: MiningRun, keys: Iterable[str]) -> RuleQuerySet:
    """By the index. A rule is filed under one of the products of its antecedent."""
    leads = list(keys)
    return Rule.objects.filter(KeyIn("lead", leads), run=run) if leads else Rule.objects.none()


def numbered(ids: Iterable[int]) -> RuleQuerySet:
    keys = list(map(str, ids))
    return Rule.objects.filter(KeyIn("pk", keys)) if keys else Rule.objects.none()


def part_of(run: MiningRun, ids: NDArray[np.int64]) -> RuleQuerySet:
    """By naming these rules or the others, whichever are fewer: a held run may drop nearly all."""
    whole = run.rule_ids
    if 2 * len(ids) <= len(whole):
        return numbered(ids.tolist())
    others = list(map(str, np.delete(np.arange(whole.start, whole.stop), ids - whole.start).tolist()))
    return within(whole).exclude(KeyIn("pk", others)) if others else within(whole)
