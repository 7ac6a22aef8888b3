"""What shoppers meet while Redis is away, while rules are published, and after the orders are lost."""

import os
import signal
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

import pytest
import redis
from django.db.models import Q

from recommendations.models import MiningRun
from recommendations.runs import publishing
from recommendations.runs.pipeline import mine
from shop.models import Order, OrderLine, Product
from tests.recommendations.production.deployment import Shopper, ended
from tests.recommendations.runs.rules import orphans, states
from tests.servers import is_listening, wait_until

MINE_NOW = "from recommendations.runs.queueing import queue_run; queue_run('merchant')"
# Celery's and Django's defaults: one call to a hung Redis would never return.
NO_TIME_LIMITS = """
CACHES["default"]["OPTIONS"] = {"socket_timeout": None}
CELERY_BROKER_TRANSPORT_OPTIONS = {}
CELERY_REDIS_SOCKET_TIMEOUT = CELERY_REDIS_SOCKET_CONNECT_TIMEOUT = None
"""


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "hung"])
def test_the_shop_and_the_command_work_without_redis(shop, site, fault):
    site.settings += NO_TIME_LIMITS
    site.configure(SHARDS=2)
    shopper = Shopper(site.web())
    assert shopper.suggested(shop["tea"]) == ["honey"]
    os.kill(site.redis.pid, fault)
    wait_until(lambda: fault == signal.SIGSTOP or not is_listening(site.redis.port))

    assert shopper.suggested(shop["bread"]) == ["butter"]  # not yet in the process's memory
    shopper.buy(shop["tea"], shop["honey"])
    assert site.manage("shell", "-c", MINE_NOW).wait() == 0
    refused = MiningRun.objects.first()
    assert refused.state == "failed"
    assert "The task queue cannot be reached" in refused.error
    assert site.manage("mine_rules").wait() == 0
    assert shopper.suggested(shop["soap"]) == ["towel"]


def test_a_flushed_redis_loses_only_the_queued_request(shop, site):
    shopper = Shopper(site.web())
    assert site.manage("shell", "-c", MINE_NOW).wait() == 0
    with redis.Redis.from_url(site.redis.url) as client:
        assert client.llen("celery") == 1
        client.flushall()
    assert shopper.suggested(shop["tea"]) == ["honey"]
    shopper.buy(shop["tea"])
    site.worker()
    assert site.manage("shell", "-c", MINE_NOW).wait() == 0  # sends the waiting run again
    assert (ended(2).requested_by, states()) == ("merchant", ["previous", "live"])
    assert shopper.suggested(shop["soap"]) == ["towel"]


def test_lookups_and_checkouts_during_publishes(plain_site, place_orders, configure):
    """Two histories take turns. They share no suggestion for the cart, so any mixture would show."""
    crowd = [[f"{group}.{member}" for member in range(30)] for group in range(30)]  # many rules to write
    for status, first, second in [("old", "mug", "jam"), ("new", "pot", "ham")]:
        products = place_orders([["tea", first], ["bread", second], *crowd] * 2, status=status)
    Product.objects.update(stock=1_000_000)

    def publish(status):
        configure(EXCLUDE_LINES=~Q(order__status=status), MIN_COUNT=2, MAX_LENGTH=2, TUNE=False)
        assert mine().state == "live"

    publish("old")
    address, done, answers, bought = plain_site.web(processes=2), Event(), [], []

    def look(shopper):
        while not done.is_set():
            answers.append(" ".join(sorted(shopper.suggested(products["tea"], products["bread"]))))

    def buy(shopper):
        while not done.is_set():
            bought.append(shopper.buy(products["tea"]))

    def all_have_seen(answer):
        sales = len(bought)
        wait_until(lambda: any(map(Future.done, jobs)) or (len(bought) > sales and answers[-1:] == [answer]))

    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(job, Shopper(address)) for job in (look, look, buy, buy)]
        try:
            all_have_seen("jam mug")
            for status, answer in [("new", "ham pot"), ("old", "jam mug")] * 2:
                publish(status)
                all_have_seen(answer)
        finally:
            done.set()
    assert [job.exception() for job in jobs] == [None] * 4
    assert set(answers) == {"jam mug", "ham pot"}
    assert (Order.objects.filter(status="placed").count(), orphans()) == (len(bought), 0)


def test_a_scheduled_run_on_an_emptied_table_is_held_until_confirmed(shop, plain_site):
    OrderLine.objects.all().delete()
    plain_site.worker()
    plain_site.beat()
    shopper = Shopper(plain_site.web())
    held = ended(2)
    assert (held.state, shopper.suggested(shop["tea"])) == ("held", ["honey"])
    check = plain_site.manage("check_rules", "--max-age=0")
    assert (check.wait(), "is held" in check.output) == (1, True)
    publishing.confirm(held)
    assert shopper.suggested(shop["tea"]) == []
