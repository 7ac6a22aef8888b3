"""A run as a Celery chord, on real Redis."""

import json
import os
import signal
from base64 import b64decode
from datetime import timedelta

import numpy as np
import pytest
import redis

from recommendations.models import MiningRun, Publication
from recommendations.runs import lease
from recommendations.runs.pipeline import mine
from tests.recommendations.production.deployment import ended, orphans, pass_the_lease, rules, states
from tests.servers import wait_until


@pytest.fixture
def site(site):
    site.configure(SHARDS=2)
    return site


def assert_failed_whole(site, why):
    assert why in ended(2).error
    wait_until(lambda: not site.files())
    assert (states(), orphans()) == (["live", "failed"], 0)


def assert_as_from_one_process(site, run):
    assert (run.state, site.files()) == ("live", [])
    alone = mine(force=True)
    assert rules(run) == rules(alone) != []
    assert json.loads(run.ranking) == json.loads(alone.ranking)


@pytest.mark.parametrize("options", [{}, {"MIN_COUNT": 4, "MAX_LENGTH": 3}], ids=["defaults", "fixed"])
def test_separate_workers_find_the_rules_of_one(site, place_orders, configure, options):
    random = np.random.default_rng(7)
    place_orders([f"p{n}" for n in random.zipf(1.3, random.integers(1, 9)) % 150] for _ in range(3000))
    configure(**options)
    site.configure(SHARDS=3, **options)
    site.settings += "CELERY_TASK_IGNORE_RESULT = True\n"
    trap = site.trap("shard", times=2)
    workers = [site.worker("prefork"), site.worker("solo")]
    site.send()
    assert trap.caught(0) != trap.caught(1)
    trap.open()
    run = ended(1)
    assert len({shard["worker"] for shard in run.report["shards"]}) == len(workers)
    assert set(run.timings) == set(MiningRun.Phase.values)
    assert_as_from_one_process(site, run)


def test_waiting_shards_keep_the_lease_and_show_nothing_of_the_sales(shop, site):
    trap = site.trap("shard")
    site.worker()
    site.send()
    trap.caught()
    assert len(site.files()) == 3
    for file in site.files():
        assert b"NUMPY" not in file.read_bytes()
        with pytest.raises(ValueError, match="pickle"):
            np.load(file)
    until = Publication.objects.get().lease_until
    wait_until(lambda: Publication.objects.get().lease_until > until)
    site.send()  # the one worker comes to this before the callback, when nothing renews the lease
    trap.open()
    run = ended(2)
    assert states() == ["previous", "live", "skipped"]
    assert_as_from_one_process(site, run)


def test_a_shard_whose_process_is_killed_is_mined_again(shop, site):
    trap = site.trap("shard")
    site.worker("prefork", 2)
    site.send()
    os.kill(trap.caught(), signal.SIGKILL)
    run = ended(2)
    assert sorted(shard["tries"] for shard in run.report["shards"]) == [1, 2]
    assert_as_from_one_process(site, run)


def test_a_shard_that_keeps_killing_its_process_fails_the_run(shop, site):
    trap = site.trap("shard", times=6)
    site.worker("prefork")
    site.send()
    for number in range(6):
        wait_until(lambda number=number: trap.has_caught(number) or "failed" in states())
        if trap.has_caught(number):
            os.kill(trap.caught(number), signal.SIGKILL)
    assert_failed_whole(site, "failed 3 times. Its process died")


def test_a_time_limit_on_a_shard_fails_the_run(shop, site):
    site.trap("shard")
    limit = "CELERY_TASK_ANNOTATIONS = {'recommendations.tasks.mine_shard': {'time_limit': 3}}"
    site.worker("prefork", settings=limit)
    site.send()
    assert_failed_whole(site, "Celery gave up on a shard")


def test_a_damaged_snapshot_fails_the_run(shop, site):
    trap = site.trap("shard")
    site.worker()
    site.send()
    trap.caught()
    for file in site.files():
        file.write_bytes(file.read_bytes()[:-1])
    trap.open()
    assert_failed_whole(site, "is damaged")


@pytest.mark.parametrize("point", ["snapshot", "shard", "writing"])
def test_the_next_run_clears_up_after_a_killed_worker(shop, site, point):
    trap = site.trap(point)
    worker = site.worker()
    site.send()
    trap.caught()
    worker.kill()
    strangers = site.files()[0].with_name("2-1.another-shop")
    strangers.touch()
    pass_the_lease()
    mine(patient=True)
    assert (states(), orphans(), site.files()) == (["previous", "failed", "live"], 0, [strangers])


def test_the_command_takes_over_from_shards_that_redis_lost(shop, site, monkeypatch):
    trap = site.trap("shard")
    worker = site.worker()
    site.send()
    trap.caught()
    worker.kill()
    monkeypatch.setattr(lease, "TERM", timedelta(seconds=1))
    assert [mine(patient=True).state, mine().state] == ["skipped", "live"]
    assert site.files() == []


def test_shards_and_a_callback_delivered_again_are_harmless(shop, site):
    trap = site.trap("shard", times=2)
    worker = site.worker("prefork", 3)
    site.send()
    trap.caught(1)
    with redis.Redis.from_url(site.redis.url) as broker:
        messages = [json.loads(entry)[0] for entry in broker.hvals("unacked")]
        assert len(messages) == 2
        callback = json.loads(b64decode(messages[0]["body"]))[2]["chord"]

        def deliver(message):
            message["properties"]["delivery_tag"] += "-again"
            broker.lpush("celery", json.dumps(message))

        deliver(messages[0])  # overtakes its first delivery
        wait_until(lambda: any("part" in shard for shard in MiningRun.objects.first().report["shards"]))
        trap.open()
        wait_until(lambda: MiningRun.objects.first().phase != "mine")
        site.send("gather_shards", *callback["args"])
        run = ended(2)
        deliver(messages[1])
        site.send("gather_shards", *callback["args"])
    wait_until(lambda: worker.output.count("succeeded") >= 8)
    assert states() == ["previous", "live"]
    assert_as_from_one_process(site, run)


def test_without_a_result_backend_one_worker_mines_alone(shop, plain_site):
    plain_site.configure(SHARDS=2)
    worker = plain_site.worker()
    plain_site.beat()
    run = ended(2)
    assert (run.state, "shards" in run.report) == ("live", False)
    assert "SHARDS needs a Celery result backend" in worker.output
