"""The finished runs that still have their rules."""

from recommendations.models import MiningRun

State = MiningRun.State
STATES = (State.LIVE, State.PREVIOUS, State.HELD)


def by_name() -> dict[str, MiningRun]:
    """Links name the newest run of each state by that state, so that they outlast it; others by number."""
    runs: dict[str, MiningRun] = {}
    for run in MiningRun.objects.filter(state__in=STATES):
        runs[str(run.pk) if run.state in runs else run.state] = run
    return runs


def baseline(run: MiningRun, runs: dict[str, MiningRun]) -> MiningRun | None:
    """What a run is compared with: the live one with the one that it replaced, the others with the live."""
    return runs.get(State.PREVIOUS if run.state == State.LIVE else State.LIVE)
