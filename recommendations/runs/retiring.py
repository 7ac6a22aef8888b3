"""Keep the tables from growing: drop the rules and arrays that runs no longer need, and old history."""

from functools import partial

from recommendations import store
from recommendations.models import MiningRun
from recommendations.runs import lease

KEPT_RUNS = 200
State = MiningRun.State


def retire(holder: MiningRun) -> None:
    """Raises `LeaseLost`, and deletes no more, once that run no longer holds the lease."""
    store.drop_unused(partial(lease.renew, holder))
    history = MiningRun.stored().exclude(state__in=MiningRun.WITH_RULES)
    # Only the newest of each is news, and frequent ones would push out the runs that mined.
    for old in (
        history.filter(state=State.UNCHANGED)[1:],
        history.filter(state=State.SKIPPED)[5:],
        history[KEPT_RUNS:],
    ):
        if keys := list(old.values_list("pk", flat=True)[:500]):
            with lease.atomic():
                lease.renew(holder)
                history.filter(pk__in=keys).delete()
