"""A run that several Celery workers share, on real Redis."""

import json
import os
import signal

import numpy as np
import pytest
import redis

from mining.records import to_arrays
from recommendations import store
from recommendations.models import MiningRun, Publication, ShardPart
from recommendations.runs.pipeline import mine
from tests.recommendations.production.deployment import ended, pass_the_lease
from tests.recommendations.runs.rules import orphans, rules, states
from tests.servers import wait_until

BOTH_PHASES = ["shard has read", "shard has written"]


@pytest.fixture
def site(site):
    site.configure(SHARDS=2)
    return site


def arrays_left():
    """What shards passed to each other, in any run."""
    left = []
    for run in MiningRun.objects.all():
        for name in ("orders 0", "orders 1", "orders 2", "plan"):
            try:
                left.append(store.load_arrays(ShardPart, run.pk, name))
            except store.RulesGone:
                continue
    return left


def assert_failed_whole(why):
    assert why in ended(2).error
    wait_until(lambda: not arrays_left() and not orphans())
    assert states() == ["live", "failed"]


def assert_as_from_one_process(run):
    assert (run.state, arrays_left()) == ("live", [])
    found, summary = rules(run), to_arrays(store.load(run.pk).summary)
    alone = mine(force=True)
    assert found == rules(alone) != []
    assert run.fingerprint == alone.fingerprint
    np.testing.assert_equal(summary, to_arrays(store.load(alone.pk).summary))


@pytest.mark.parametrize(
    "options",
    [{"CUSTOMER_FIELD": "order__customer"}, {"MIN_COUNT": 4, "MAX_LENGTH": 3}],
    ids=["defaults", "fixed"],
)
def test_separate_workers_find_the_rules_of_one(site, place_orders, configure, options):
    random = np.random.default_rng(7)
    tastes = random.integers(0, 300, 1500)
    baskets = [
        [f"p{(n + taste % 9 * 10) % 90}" for n in random.zipf(1.5, random.integers(1, 6))] for taste in tastes
    ]
    place_orders(baskets, customers=[f"c{taste}" if taste % 5 else None for taste in tastes])
    configure(**options)
    site.configure(SHARDS=3, **options)
    trap = site.trap("shard has written", times=2)
    workers = [site.worker("prefork"), site.worker("solo")]
    site.send()
    assert trap.caught(0) != trap.caught(1)
    trap.open()
    run = ended(1)
    assert len({shard.worker for shard in run.findings.shards}) == len(workers)
    assert set(run.timings) == set(MiningRun.Phase.values)
    assert run.findings.written_rules == run.rule_count
    assert any(rule.later for rule in rules(run)) == ("CUSTOMER_FIELD" in options)
    assert_as_from_one_process(run)
    site.send()
    assert ended(3).state == "unchanged"


def test_waiting_shards_keep_the_lease(shop, site):
    trap = site.trap("shard has read")
    site.worker()
    site.send()
    trap.caught()
    until = Publication.objects.get().lease_until
    wait_until(lambda: Publication.objects.get().lease_until > until)
    site.send()  # the one worker comes to this between the phases, when nothing renews the lease
    trap.open()
    run = ended(2)
    assert states() == ["previous", "live", "skipped"]
    assert_as_from_one_process(run)


@pytest.mark.parametrize("point", BOTH_PHASES)
def test_a_shard_whose_process_is_killed_is_tried_again(shop, site, point):
    trap = site.trap(point)
    site.worker("prefork", 2)
    site.send()
    os.kill(trap.caught(), signal.SIGKILL)
    run = ended(2)
    assert sorted(shard.tries for shard in run.findings.shards) == [1, 1, 1, 2]
    assert_as_from_one_process(run)


def test_a_shard_that_keeps_killing_its_process_fails_the_run(shop, site):
    trap = site.trap("shard has written", times=6)
    site.worker("prefork")
    site.send()
    for number in range(6):
        wait_until(lambda number=number: trap.has_caught(number) or "failed" in states())
        if trap.has_caught(number):
            os.kill(trap.caught(number), signal.SIGKILL)
    assert_failed_whole("failed 3 times. Its process died")


def test_a_time_limit_on_a_shard_fails_the_run(shop, site):
    site.trap("shard has read")
    limit = "CELERY_TASK_ANNOTATIONS = {'recommendations.tasks.read_shard': {'time_limit': 3}}"
    site.worker("prefork", settings=limit)
    site.send()
    assert_failed_whole("Celery gave up on a shard")


def test_a_shard_that_keeps_raising_fails_the_run_with_its_error(shop, site):
    trap = site.trap("plan is saved")
    site.worker()
    site.send()
    trap.caught()
    store.drop_arrays(ShardPart, MiningRun.objects.first().pk)
    trap.open()
    assert_failed_whole("failed 3 times. RulesGone")


def test_workers_with_different_settings_fail_the_run(shop, site):
    trap = site.trap("shard has read")
    site.worker()
    site.send()
    trap.caught()
    site.worker(settings="RECOMMENDATIONS |= {'MIN_COUNT': 9}")
    assert "different RECOMMENDATIONS" in ended(2).error
    trap.open()
    assert_failed_whole("different RECOMMENDATIONS")


@pytest.mark.parametrize("point", [*BOTH_PHASES, "plan is saved", "written"])
def test_the_next_run_clears_up_after_a_killed_worker(shop, site, point):
    trap = site.trap(point)
    worker = site.worker()
    site.send()
    trap.caught()
    worker.kill()
    assert arrays_left()
    pass_the_lease()
    mine(patient=True)
    assert (states(), orphans(), arrays_left()) == (["previous", "failed", "live"], 0, [])


def test_the_command_takes_over_from_shards_that_redis_lost(shop, site):
    trap = site.trap("shard has read")
    worker = site.worker()
    site.send()
    trap.caught()
    worker.kill()
    assert [mine(patient=True).state, mine().state] == ["skipped", "live"]
    assert arrays_left() == []


@pytest.mark.parametrize("point", BOTH_PHASES)
def test_shards_delivered_again_are_harmless(shop, site, point):
    trap = site.trap(point, times=2)
    worker = site.worker("prefork", 3)
    site.send()
    trap.caught(1)
    with redis.Redis.from_url(site.redis.url) as broker:
        wait_until(lambda: broker.hlen("unacked") == 2)
        messages = [json.loads(entry)[0] for entry in broker.hvals("unacked")]

        def deliver(message):
            message["properties"]["delivery_tag"] += "-again"
            broker.lpush("celery", json.dumps(message))

        deliver(messages[0])  # overtakes its first delivery
        wait_until(lambda: any(shard.done for shard in MiningRun.objects.first().findings.shards[-2:]))
        trap.open()
        run = ended(2)
        deliver(messages[1])
    wait_until(lambda: worker.output.count("succeeded") >= 7)
    assert states() == ["previous", "live"]
    assert_as_from_one_process(run)


def test_shards_need_no_redis_and_no_result_backend(shop, plain_site):
    plain_site.configure(SHARDS=2)
    plain_site.worker()
    plain_site.beat()
    run = ended(2)
    assert len(run.findings.shards) == 4
    assert_as_from_one_process(run)
