"""A run at work in this process: it keeps the lease, times the phases, and fails whole."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from datetime import timedelta
from functools import partial
from threading import Event, Thread

from django.db import Error, connections, router

from recommendations import store
from recommendations.host.memory import release_memory
from recommendations.models import MiningRun
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.runs.retention import expire
from recommendations.runs.retiring import retire

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
# A run that hangs with its heart still beating would otherwise keep the lease for ever.
DEADLINE = timedelta(hours=3)

Watcher = Callable[[MiningRun], None]


class Attempt:
    def __init__(
        self, run: MiningRun, watcher: Watcher | None, beating: ExitStack, term: timedelta | None = None
    ) -> None:
        self.run, self._watcher, self._beating, self._term = run, watcher, beating, term
        # Asked here, since a router that chooses a shop's database by thread knows of none in ours.
        self.alias = router.db_for_write(MiningRun)

    @contextmanager
    def phase(self, phase: MiningRun.Phase) -> Iterator[None]:
        self.run.phase = phase
        self.progress(0)
        started = time.perf_counter()
        yield
        release_memory()
        timings = self.run.timings
        timings[phase.value] = round(timings.get(phase.value, 0) + time.perf_counter() - started, 3)
        self.progress(1)

    def progress(self, fraction: float) -> None:
        self.run.progress = fraction
        if self._watcher:
            self._watcher(self.run)

    def renew(self) -> None:
        lease.renew(self.run, self._term, self.alias)

    def fence(self) -> None:
        """Call this inside a transaction that writes for the run. It raises if the run may not write."""
        self.renew()
        running = MiningRun.objects.using(self.alias).filter(pk=self.run.pk, state=MiningRun.State.RUNNING)
        if not running.update(state=MiningRun.State.RUNNING):  # another of its shards has failed it
            raise lease.LeaseLost

    def leave(self) -> None:
        """Store the run and its lease for other processes to carry on with."""
        self._beating.close()
        with lease.atomic():
            lease.renew(self.run, lease.QUEUE_TERM)
            self.run.save_findings(progress=0)


@contextmanager
def attempt(run: MiningRun, watcher: Watcher | None = None) -> Iterator[Attempt]:
    """Work on a run that holds the lease. Any error fails the run and removes its rules, then goes on up."""

    def beat() -> None:
        work.renew()
        MiningRun.objects.using(work.alias).filter(pk=run.pk).update(phase=run.phase, progress=run.progress)

    try:
        with ExitStack() as beating:
            work = Attempt(run, watcher, beating)
            beating.enter_context(heartbeat(run, beat))
            yield work
    except BaseException as error:
        logger.exception("Run %s failed.", run.pk)
        # If the database stays away, the lease lapses and the next run does this.
        with suppress(Error):
            reconnect()
            store.release_if_disk_full(error)
            run.finish(MiningRun.State.FAILED, error=describe(error))
            tidy(run)
            lease.release(run)
        raise


@contextmanager
def beside_others(run: MiningRun) -> Iterator[Attempt]:
    """Work as one of a run's shards, on a copy of the run that counts only what this shard does."""
    own = copy(run)
    own.timings = {}
    own.note(written_rules=0, checksum=0)
    with ExitStack() as beating:
        work = Attempt(own, None, beating, lease.QUEUE_TERM)
        beating.enter_context(heartbeat(own, work.renew))
        yield work


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").replace("\0", "")


def reconnect() -> None:
    """Drop a connection that an error has broken, so that the next query opens another."""
    db = connections[router.db_for_write(MiningRun)]
    if db.connection is not None and not db.in_atomic_block and not db.is_usable():
        db.close()


def tidy(holder: MiningRun) -> None:
    """Remove what ended runs left behind, as the lease's holder. An error here changes no run's outcome."""
    for remove, what in ((partial(retire, holder), "Old rules"), (expire, "Expired clicks and visitors")):
        try:
            remove()
        except lease.LeaseLost:
            return  # the run that took over does this
        except Exception:
            logger.exception("%s could not be removed. The next run tries again.", what)
            reconnect()


@contextmanager
def heartbeat(run: MiningRun, beat: Callable[[], None]) -> Iterator[None]:
    """Call `beat` every second, from a thread with its own connection, until the lease is lost."""
    alias = router.db_for_write(MiningRun)
    if connections[alias].in_atomic_block:
        yield  # the caller's transaction has the lease's row locked, and hides the run from that thread
        return
    stop, now = Event(), database_now()
    deadline = time.monotonic() + ((run.started_at or now) + DEADLINE - now).total_seconds()

    def keep_beating() -> None:
        with suppress(lease.LeaseLost):
            while not stop.wait(BEAT_SECONDS) and time.monotonic() < deadline:
                try:
                    with store.gives_way(alias):
                        beat()
                except Error as error:
                    logger.warning("Run %s could not renew its lease: %s", run.pk, error)
                    connections.close_all()
        connections.close_all()

    thread = Thread(target=keep_beating, name="alsobought-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
