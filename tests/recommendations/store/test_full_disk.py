"""A run that fills PostgreSQL's disk, on a real file system that is too small for it."""

import os
import subprocess
import tempfile
from threading import Timer

import numpy as np
import pytest
from django.db import OperationalError, connection

from recommendations import store
from recommendations.models import MiningRun, ShardPart
from recommendations.runs.pipeline import mine
from recommendations.store import disk
from recommendations.suggestions import suggest
from tests.recommendations.store.shops import unfenced

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL"),
]
MEGABYTES = 12
LARGE_ORDERS = [[f"p{n}" for n in np.random.default_rng(seed).choice(700, 60, False)] for seed in range(150)]


def fill_the_disk():
    with pytest.raises(OperationalError, match="could not extend file"):
        mine(overrides={"min_count": 1, "max_length": 2})


def move_tables(tablespace):
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname, relkind FROM pg_class WHERE relnamespace = 'public'::regnamespace")
        for name, kind in cursor.fetchall():
            if kind in "ri":
                cursor.execute(
                    f'ALTER {"TABLE" if kind == "r" else "INDEX"} "{name}" SET TABLESPACE {tablespace}'
                )


@pytest.fixture
def free_bytes(transactional_db):
    """Every table of the shop, on a small disk. Tells how much of it is free."""
    with tempfile.TemporaryDirectory() as folder:
        options = f"size={MEGABYTES}m,mode=700,uid=nobody"
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], capture_output=True
        ).returncode:
            pytest.skip("needs the right to mount a file system")
        try:
            connection.cursor().execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
            connection.cursor().execute("VACUUM FULL")  # what earlier tests rolled back would not fit
            move_tables("small")
            yield lambda: os.statvfs(folder).f_bavail * os.statvfs(folder).f_frsize
        finally:
            move_tables("pg_default")
            connection.cursor().execute("DROP TABLESPACE IF EXISTS small")
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("after_a_first_run", [True, False])
def test_the_space_comes_back(free_bytes, place_orders, after_a_first_run):
    tea = place_orders([["tea", "honey"]] * 20 + [["bread", "butter"]] * 20)["tea"]
    if after_a_first_run:
        mine()
    place_orders(LARGE_ORDERS)
    before, suggested = free_bytes(), suggest(tea)

    for _ in range(3):  # as the schedule would try again
        fill_the_disk()
        assert "could not extend file" in MiningRun.objects.first().error
        assert free_bytes() > 0.95 * before
    assert suggest(tea) == suggested
    place_orders([["soap", "towel"]] * 500)
    assert mine(confirmed=True).state == "live"


@pytest.mark.parametrize("outlasts_the_wait", [False, True])
def test_the_space_comes_back_once_an_older_transaction_ends(
    free_bytes, place_orders, monkeypatch, outlasts_the_wait
):
    place_orders(LARGE_ORDERS)
    store.drop_unused(unfenced)
    before, wait = free_bytes(), disk._older_transactions_end
    with connection.Database.connect(**connection.get_connection_params()) as report:

        def begin_a_report(error, release=disk.release_if_disk_full):
            report.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            report.execute("SELECT count(*) FROM shop_order")
            return release(error)

        monkeypatch.setattr(store, "release_if_disk_full", begin_a_report)
        if outlasts_the_wait:
            monkeypatch.setattr(disk, "POLLS", 2)
        else:
            monkeypatch.setattr(
                disk, "_older_transactions_end", lambda db: Timer(0.5, report.commit).start() or wait(db)
            )
        fill_the_disk()
    if outlasts_the_wait:
        assert 500_000 < free_bytes() < before / 2  # the reserve is the shop's meanwhile
        monkeypatch.undo()
        store.drop_unused(unfenced)
    assert free_bytes() > 0.95 * before


def test_the_space_comes_back_when_the_first_write_fills_the_disk(free_bytes):
    store.drop_unused(unfenced)
    before, run = free_bytes(), MiningRun.objects.create(state="running")
    with pytest.raises(OperationalError) as raised:
        store.save_arrays(
            ShardPart, run.pk, "orders", {"codes": np.zeros(MEGABYTES * 2**20, np.uint8)}, unfenced
        )
    assert store.release_if_disk_full(raised.value)
    run.finish("failed")
    store.drop_unused(unfenced)
    assert free_bytes() > 0.95 * before
