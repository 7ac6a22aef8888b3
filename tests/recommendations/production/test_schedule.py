"""Beat, a worker and the web server, with nobody stepping in."""

import signal
from datetime import timedelta

import pytest

from recommendations.models import MiningRun
from tests.recommendations.production.deployment import Shopper, ended, states
from tests.servers import wait_until


@pytest.mark.parametrize(("broker", "pool"), [("site", "prefork"), ("plain_site", "solo")])
def test_new_orders_reach_the_api_as_a_rule(request, transactional_db, place_orders, broker, pool):
    site = request.getfixturevalue(broker)
    site.configure(MINE_EVERY=timedelta(seconds=2))
    products = place_orders([["tea", "mug"]] * 9 + [["nappies"], ["beer"]])
    site.worker(pool)
    site.beat()
    shopper = Shopper(site.web())
    wait_until(lambda: shopper.suggested(products["tea"]) == ["mug"], 120)
    assert shopper.suggested(products["nappies"]) == []

    for _ in range(3):
        shopper.buy(products["nappies"], products["beer"])
    wait_until(lambda: shopper.suggested(products["nappies"]) == ["beer"])
    wait_until(lambda: MiningRun.objects.first().state == "unchanged")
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


def test_django_celery_beat_takes_the_schedule_too(plain_site):
    plain_site.env["DATABASE_URL"] = ""  # a database of its own, for the scheduler's tables
    plain_site.settings = (
        "INSTALLED_APPS += ['django_celery_beat']\n"
        "CELERY_BEAT_SCHEDULER = 'django_celery_beat.schedulers:DatabaseScheduler'\n"
    )
    assert plain_site.manage("migrate").wait() == 0
    beat = plain_site.beat().wait_for("Sending due task recommendations.tasks.mine_rules", timeout=60)
    assert "Traceback" not in beat.output
