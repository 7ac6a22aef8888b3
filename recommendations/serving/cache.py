"""What one process remembers of the publication: the live run, the decisions and the experiment.

A snapshot belongs to one version of the publication, and is replaced when a query shows a newer one. It is
read from the database that takes the writes, because two replicas may each hold a different part of a run.
"""

from collections.abc import Hashable
from typing import Any

from django.db import router
from django.db.models import Subquery

from recommendations import store
from recommendations.decisions.index import DecisionBook
from recommendations.experiments.assignment import running
from recommendations.host.caching import uncached
from recommendations.host.catalogue import database_of
from recommendations.models import MiningRun, Publication
from recommendations.serving.recent import Recent
from recommendations.serving.run import LiveRun


class Snapshot:
    def __init__(self, earlier: "Snapshot | None") -> None:
        self.alias = router.db_for_write(Publication)
        live = MiningRun.objects.using(self.alias).filter(state=MiningRun.State.LIVE)
        run_columns = [Subquery(live.values(name)[:1]) for name in ("pk", "started_at")]
        row: Any = uncached(
            Publication.objects.using(self.alias).values_list("version", *run_columns)
        ).first()
        self.version: str
        self.version, run_id, started_at = row or ("", None, None)

        # A decision changes the version but not the run, whose rules then need not be read again.
        self._run_identity: Hashable = run_id, started_at
        self._run: LiveRun | None = None
        if earlier and earlier._run_identity == self._run_identity:
            self._run = earlier._run
        elif run_id:
            self._run = LiveRun.of_stored(store.load(run_id))
        self.decisions = DecisionBook(self.alias)
        self.experiment = running()

    @property
    def run(self) -> LiveRun:
        """Before the first run, one that knows only the catalogue."""
        if self._run is None or self._run.is_outdated():
            self._run = LiveRun.of_catalogue()
        return self._run

    def is_current(self, seen: str | None) -> bool:
        """`seen` is the version that came with the products, if any. A replica may send an old one."""
        if seen == self.version:
            return True
        versions = uncached(Publication.objects.using(self.alias).values_list("version", flat=True))
        return bool((versions.first() or "") == self.version)


_snapshots = Recent[Snapshot](16)  # one for each shop that a router serves


def remembered() -> Snapshot | None:
    """This database's snapshot, which may be out of date."""
    return _snapshots.get(database_of(Publication))


def renewed() -> Snapshot:
    snapshot = Snapshot(remembered())
    _snapshots.set(database_of(Publication), snapshot)
    return snapshot


def known_channel(channel: str | None) -> str | None:
    """The channel, if the run that was last served has orders from it."""
    snapshot = remembered() if channel else None
    return snapshot.run.summary.known_channel(channel) if snapshot else None


def forget() -> None:
    _snapshots.clear()
