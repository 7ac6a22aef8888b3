"""Reach a run's rules quickly, in a table that has only its primary key and an index on (run, lead)."""

from collections.abc import Iterable
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.db.models import F, Max, Min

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


def identity(*runs: MiningRun) -> tuple[Any, ...]:
    """A cache key. A finished run's rules never change, but a restored database may reuse its number."""
    return tuple((run.pk, run.created_at) for run in runs)


@cached(LRUCache(16), identity, Lock())
def span(run: MiningRun) -> range:
    """The primary keys among which the run's rules lie."""
    ends = Rule.objects.filter(run=run).aggregate(first=Min(F("pk") + 0), last=Max(F("pk") + 0))
    return range(ends["first"] or 0, (ends["last"] or -1) + 1)


def all_of(run: MiningRun, within: range | None = None) -> RuleQuerySet:
    """For reading straight through: `+ 0` keeps the database from fetching every row by way of the index."""
    keys = span(run) if within is None else within
    rules: RuleQuerySet = Rule.objects.alias(of_run=F("run_id") + 0)
    return rules.filter(of_run=run.pk, pk__gte=keys.start, pk__lt=keys.stop)


def filed_under(run: MiningRun, keys: Iterable[str]) -> RuleQuerySet:
    """By the index. A rule is filed under one of the products of its antecedent."""
    leads = list(keys)
    return Rule.objects.filter(KeyIn("lead", leads), run=run) if leads else Rule.objects.none()


def numbered(ids: Iterable[int]) -> RuleQuerySet:
    keys = list(map(str, ids))
    return Rule.objects.filter(KeyIn("pk", keys)) if keys else Rule.objects.none()
