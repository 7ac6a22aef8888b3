"""Runs that are killed, stall or meet another run."""

import signal
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import OperationalError, connection

from recommendations import decisions
from recommendations.models import Decision, MiningRun, Publication
from recommendations.runs import lease
from recommendations.runs.health import health
from recommendations.runs.pipeline import mine
from recommendations.suggestions import suggest
from tests.recommendations.production.deployment import ended, freeze, pass_the_lease
from tests.recommendations.runs.rules import live_rules, orphans, rules, states
from tests.servers import wait_until

on_a_server = pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has no server")


def served(shop):
    return {name: suggest(product) for name, product in shop.items()}


def towels_go_with_soap(shop):
    return [each.product.name for each in suggest(shop["soap"], sources=["rule"])] == ["towel"]


@pytest.mark.parametrize("point", ["reading", "preparing", "mining", "writing", "publishing"])
def test_a_killed_worker_changes_nothing_and_the_next_run_clears_up(shop, site, point):
    before, trap = served(shop), site.trap(point)
    worker = site.worker()
    site.send()
    trap.caught()
    wait_until(lambda: point not in ("writing", "publishing") or orphans())
    assert served(shop) == before
    worker.kill()
    assert (served(shop), states()) == (before, ["live", "running"])

    if point == "writing":  # once, the next run has to wait for the lease
        pass_the_lease(seconds_left=3)
    else:
        pass_the_lease()
        assert "has stopped responding" in health().problems[0]
    mine(patient=True)
    assert (states(), orphans()) == (["previous", "failed", "live"], 0)
    assert towels_go_with_soap(shop)
    assert health().problems == []


def test_a_run_killed_after_publishing_stays_live(shop, plain_site):
    mine()
    trap = plain_site.trap("retiring")
    command = plain_site.manage("mine_rules", "--force")
    trap.caught()
    command.kill()
    assert orphans()
    pass_the_lease()
    mine()
    assert (states(), orphans()) == (["previous", "retired", "live", "unchanged"], 0)


def test_ctrl_c_fails_the_run_and_frees_the_lease(shop, plain_site):
    trap = plain_site.trap("writing")
    # A test run in the background would pass on that it ignores the signal.
    plain_site.settings += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = plain_site.manage("mine_rules")
    trap.caught()
    command.signal(signal.SIGINT)
    trap.open()
    assert command.wait() != 0
    assert (states(), orphans(), lease.is_held()) == (["live", "failed"], 0, False)


def test_of_two_runs_at_once_one_publishes(shop, plain_site):
    trap = plain_site.trap("writing")
    commands = [plain_site.manage("mine_rules") for _ in range(2)]
    winner = trap.caught()
    (loser,) = [command for command in commands if command.pid != winner]
    assert loser.wait() == 0
    assert "Another run was in progress" in loser.output
    decisions.block(shop["towel"], shop["soap"])  # made while the rule is being written
    trap.open()
    assert [command.wait() for command in commands] == [0, 0]
    assert (sorted(states()), orphans()) == (["live", "previous", "skipped"], 0)
    assert towels_go_with_soap(shop)
    assert suggest(shop["towel"], sources=["rule"]) == []


def test_a_task_delivered_again_does_nothing(shop, site):
    trap, run = site.trap("writing"), MiningRun.objects.create()
    worker = site.worker("prefork", 2)
    site.send("mine_rules", run.pk)
    site.send("mine_rules", run.pk)  # the two race for the run
    trap.caught()
    site.send("mine_rules", run.pk)  # while it is running
    wait_until(lambda: worker.output.count("succeeded") == 2)
    trap.open()
    ended(2)
    site.send("mine_rules", run.pk)  # once it is over
    wait_until(lambda: worker.output.count("succeeded") == 4)
    assert states() == ["previous", "live"]
    assert len(rules(run)) == MiningRun.in_state("live").rule_count


@pytest.mark.parametrize("point", ["reading", "preparing", "writing", "written"])
def test_a_run_that_wakes_after_its_lease_has_passed_does_not_publish(shop, plain_site, point):
    trap = plain_site.trap(point)
    sleeper = plain_site.manage("mine_rules")
    trap.caught()
    freeze(sleeper)
    pass_the_lease()
    later = mine()
    trap.open()
    sleeper.signal(signal.SIGCONT)
    assert sleeper.wait() == 1
    assert "another took over" in sleeper.output
    assert (states(), orphans()) == (["previous", "failed", "live"], 0)
    assert len(live_rules()) == later.rule_count


@on_a_server
def test_a_run_that_stalls_inside_its_publishing_transaction_is_cut_off(shop, plain_site):
    trap = plain_site.trap("publishing")
    sleeper = plain_site.manage("mine_rules")
    trap.caught()
    sleeper.signal(signal.SIGSTOP)
    decisions.hide(shop["butter"])  # waits a lease's term, for the server to end that transaction
    assert mine().state == "live"
    trap.open()
    sleeper.signal(signal.SIGCONT)
    assert sleeper.wait() == 1
    assert (states(), orphans(), Decision.objects.count()) == (["previous", "failed", "live"], 0, 5)


@on_a_server
def test_a_run_that_loses_its_connection_says_so_and_frees_the_lease(shop, plain_site):
    trap = plain_site.trap("writing")
    command = plain_site.manage("mine_rules")
    trap.caught()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            cursor.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
        else:
            others = "db = DATABASE() AND id <> CONNECTION_ID()"
            cursor.execute(f"SELECT id FROM information_schema.processlist WHERE {others}")
            for (other,) in cursor.fetchall():
                with suppress(OperationalError):  # it has ended since it was listed
                    cursor.execute("KILL %s", [other])
    trap.open()
    assert command.wait() == 1
    assert (states(), orphans(), lease.is_held()) == (["live", "failed"], 0, False)
    assert "OperationalError" in health().failed.error


def test_a_request_that_the_broker_lost_does_not_wait_for_ever(shop):
    lost = MiningRun.objects.create()
    assert health().problems == []
    lost.advance("queued", created_at=lost.created_at - timedelta(minutes=2))
    assert "No worker has picked up" in health().problems[0]
    mine()
    assert (states(), health().problems) == (["previous", "skipped", "live"], [])


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL has Django's pool")
def test_a_pool_of_two_connections_is_enough(shop, plain_site):
    trap = plain_site.trap("reading")
    plain_site.configure(THREADS=4)
    plain_site.settings += (
        "DATABASES['default'] |= {'CONN_MAX_AGE': 0, "
        "'OPTIONS': {'pool': {'min_size': 1, 'max_size': 2, 'timeout': 20}}}\n"
    )
    command = plain_site.manage("mine_rules", "--force")
    trap.caught()
    until = Publication.objects.get().lease_until
    wait_until(lambda: Publication.objects.get().lease_until > until)  # the heartbeat has its connection
    trap.open()
    assert (command.wait(), states()) == (0, ["previous", "live"]), command.output
    assert "WARNING" not in command.output


WAITING_READER = """
import sqlite3, time
from django.db import connection
from recommendations.models import MiningRun
from recommendations.runs import attempts, lease

lease.claim(run := MiningRun.queue())
long_read = connection.cursor().execute("SELECT * FROM django_migrations")
long_read.fetchone()
attempts.BEAT_SECONDS = 0.2
shopper = sqlite3.connect(connection.settings_dict["NAME"], timeout=1.5)
with attempts.attempt(run):
    for _ in range(20):
        shopper.execute("SELECT count(*) FROM shop_product").fetchall()
        time.sleep(0.05)
    long_read.close()
"""


@pytest.mark.skipif(connection.vendor != "sqlite", reason="it needs no server")
def test_the_heartbeat_does_not_lock_out_readers_of_a_default_sqlite(plain_site):
    plain_site.settings = "DATABASES['default']['OPTIONS'] = {}\n"  # a file of its own, with no WAL
    assert plain_site.manage("migrate").wait() == 0
    reader = plain_site.manage("shell", "-c", WAITING_READER)
    assert (reader.wait(), "locked" in reader.output) == (0, False)
