"""The finished runs that still have their rules."""

from collections.abc import Iterable

from recommendations.models import MiningRun

State = MiningRun.State


def by_name() -> dict[str, MiningRun]:
    """Links name the newest run of each state by that state, so that they outlast it; others by number."""
    runs: dict[str, MiningRun] = {}
    for run in MiningRun.stored().filter(state__in=MiningRun.KEPT):
        runs[str(run.pk) if run.state in runs else run.state] = run
    return runs


def baseline(run: MiningRun, runs: Iterable[MiningRun]) -> MiningRun | None:
    """What a run is compared with: a held one with the live run, any other with the newest one before it."""
    if run.state == State.HELD:
        return next((other for other in runs if other.state == State.LIVE), None)
    earlier = [other for other in runs if other.pk < run.pk and other.state != State.HELD]
    return max(earlier, key=lambda other: other.pk, default=None)
