"""A run at work in this process: it keeps the lease, times the phases, and fails whole."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread

from django.db import DatabaseError, connections, router
from django.utils import timezone

from recommendations import lease
from recommendations.models import MiningRun
from recommendations.retiring import retire

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
# A run that hangs with its heart still beating would otherwise keep the lease for ever.
DEADLINE = timedelta(hours=3)

Watcher = Callable[[MiningRun], None]


class Attempt:
    def __init__(self, run: MiningRun, watcher: Watcher | None = None) -> None:
        self.run = run
        self._watcher = watcher

    @contextmanager
    def phase(self, phase: MiningRun.Phase) -> Iterator[None]:
        self.run.phase = phase
        self.progress(0)
        started = time.perf_counter()
        yield
        timings = self.run.timings
        timings[phase.value] = round(timings.get(phase.value, 0) + time.perf_counter() - started, 3)
        self.progress(1)

    def progress(self, fraction: float) -> None:
        self.run.progress = fraction
        if self._watcher:
            self._watcher(self.run)


@contextmanager
def attempt(run: MiningRun, watcher: Watcher | None = None) -> Iterator[Attempt]:
    """Work on a run that holds the lease. Any error fails the run and removes its rules, then goes on up."""
    try:
        with heartbeat(run):
            yield Attempt(run, watcher)
    except BaseException as error:
        fail(run, error)
        raise


def fail(run: MiningRun, error: BaseException) -> None:
    logger.error("Run %s failed.", run.pk, exc_info=error)
    # If the database is what failed, the lease lapses and the next run does this.
    with suppress(DatabaseError):
        run.finish(MiningRun.State.FAILED, error=f"{type(error).__name__}: {error}".removesuffix(": "))
        lease.release(run)
        retire()


@contextmanager
def heartbeat(run: MiningRun, term: timedelta = lease.TERM) -> Iterator[None]:
    """Renew the lease and store the run's progress, from a thread with its own connection."""
    if connections[router.db_for_write(MiningRun)].in_atomic_block:
        yield  # the caller's transaction has the lease's row locked, and hides the run from that thread
        return
    stop = Event()

    def beat() -> None:
        deadline = (run.started_at or timezone.now()) + DEADLINE
        with suppress(lease.LeaseLost):
            while not stop.wait(BEAT_SECONDS) and timezone.now() < deadline:
                try:
                    lease.renew(run, term)
                    MiningRun.objects.filter(pk=run.pk).update(phase=run.phase, progress=run.progress)
                except DatabaseError:
                    logger.warning("Run %s could not renew its lease.", run.pk, exc_info=True)
                    connections.close_all()
        connections.close_all()

    thread = Thread(target=beat, name="alsobought-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
