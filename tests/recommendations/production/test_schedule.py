"""Beat, a worker and the web server, with nobody stepping in."""

import json
import signal
from datetime import timedelta

import pytest

from recommendations.models import MiningRun
from tests.recommendations.production.deployment import Shopper, ended
from tests.recommendations.runs.rules import states
from tests.servers import wait_until


@pytest.mark.parametrize(("broker", "pool"), [("site", "prefork"), ("plain_site", "solo")])
@pytest.mark.slow
def test_new_orders_reach_the_api_as_a_rule(request, transactional_db, place_orders, broker, pool):
    site = request.getfixturevalue(broker)
    site.configure(MINE_EVERY=timedelta(seconds=2))
    products = place_orders([["tea", "mug"], ["bread"], ["soap"], ["jam"]] * 30 + [["nappies"], ["beer"]])
    site.worker(pool)
    site.beat()
    shopper = Shopper(site.web())
    wait_until(lambda: shopper.suggested(products["tea"]) == ["mug"], 120)
    assert shopper.suggested(products["nappies"]) == []

    for _ in range(3):
        shopper.buy(products["nappies"], products["beer"])
    wait_until(lambda: shopper.suggested(products["nappies"]) == ["beer"])
    wait_until(MiningRun.objects.filter(state="unchanged", pk__gt=MiningRun.in_state("live").pk).exists)
    assert "failed" not in states()


def test_beat_does_not_wait_an_interval_at_a_start_or_a_restart(shop, plain_site):
    plain_site.configure(MINE_EVERY=timedelta(days=1))
    plain_site.worker()
    beat = plain_site.beat()
    assert ended(2).state == "live"
    beat.signal(signal.SIGTERM)  # it saves when it last sent the task
    beat.wait()
    plain_site.beat()
    assert ended(3).state == "unchanged"


def test_a_schedule_of_the_hosts_own_replaces_ours(plain_site):
    plain_site.settings += (
        "CELERY_BEAT_SCHEDULE = {'own': {'task': 'recommendations.tasks.mine_rules', 'schedule': 1}}"
    )
    beat = plain_site.beat().wait_for("Sending due task own")
    assert "Sending due task recommendations" not in beat.output  # which would have gone first


MINE_NOW = "from recommendations.runs.queueing import queue_run; queue_run()"


ENTRY = {"task": "recommendations.tasks.mine_rules", "schedule": 3600, "options": {"queue": "mining"}}


@pytest.mark.parametrize(
    "routing",
    [
        f"CELERY_BEAT_SCHEDULE = {{'own': {ENTRY!r}}}",
        "CELERY_TASK_ROUTES = {'recommendations.tasks.mine_rules': {'queue': 'mining'}}",
    ],
    ids=["schedule", "routes"],
)
def test_mine_now_and_shards_go_to_the_queue_of_the_hosts_choice(shop, site, routing):
    site.configure(SHARDS=2)
    site.settings += f"{routing}\n"
    site.start("celery", "-A", "shop", "worker", "-P", "solo", "-Q", "mining", "--without-mingle")
    assert site.manage("shell", "-c", MINE_NOW).wait() == 0
    run = ended(2)
    assert (run.state, len(run.findings.shards)) == ("live", 4)


BEAT_STORY = """
import json
from datetime import timedelta
from django.conf import settings
from django.test import override_settings
from django_celery_beat.models import IntervalSchedule, PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler
from recommendations.runs import schedule
from shop.celery import app

ours, seen = PeriodicTask.objects.filter(name=schedule.TASK), {}

def start(step, minutes=60):
    keys = settings.RECOMMENDATIONS | {"MINE_EVERY": timedelta(minutes=minutes)}
    with override_settings(RECOMMENDATIONS=keys):
        schedule.install(scheduler := DatabaseScheduler(app))
    seen[step] = {
        name: [entry.schedule.run_every.total_seconds(), *map(entry.options.get, ["expires", "queue"])]
        for name, entry in scheduler.schedule.items() if entry.task == schedule.TASK
    }

def minutes(count):
    return IntervalSchedule.objects.create(every=count, period="minutes")

start("first")
ours.update(queue="mining")
start("new setting", 30)
seen["routing"] = schedule.routing(app)
ours.update(interval=minutes(5))
start("edited")
ours.update(enabled=False)
start("paused")
ours.update(enabled=True)
PeriodicTask.objects.create(name="own", task=schedule.TASK, interval=minutes(10), queue="night")
start("own")
seen["rows"], seen["own routing"] = ours.count(), schedule.routing(app)
print(json.dumps(seen))
"""


def test_django_celery_beat_takes_the_schedule_and_leaves_it_to_the_host(plain_site):
    plain_site.env["DATABASE_URL"] = ""  # a database of its own, for the scheduler's tables
    plain_site.settings = (
        "INSTALLED_APPS += ['django_celery_beat']\n"
        "CELERY_BEAT_SCHEDULER = 'django_celery_beat.schedulers:DatabaseScheduler'\n"
    )
    assert plain_site.manage("migrate").wait() == 0
    beat = plain_site.beat().wait_for("Sending due task recommendations.tasks.mine_rules")
    beat.kill()
    assert "Traceback" not in beat.output

    story, ours = plain_site.manage("shell", "-c", BEAT_STORY), "recommendations.tasks.mine_rules"
    assert story.wait() == 0
    assert json.loads(story.output.splitlines()[-1]) == {
        "first": {ours: [3600, 3600, None]},
        "new setting": {ours: [1800, 1800, "mining"]},
        "routing": {"queue": "mining"},
        "edited": {ours: [300, 1800, "mining"]},
        "paused": {},
        "own": {"own": [600, None, "night"]},
        "rows": 0,
        "own routing": {"queue": "night"},
    }
