"""A deployment of the demo shop for one test: workers, beat, commands and a web server, each a process."""

import json
import os
import re
import signal
from contextlib import closing
from datetime import timedelta
from http.cookiejar import CookieJar
from itertools import count
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from celery import Celery
from django.db import transaction
from django.db.models.functions import Now

from recommendations.models import MiningRun, Publication
from tests.recommendations.production.traps import Trap
from tests.servers import free_port, is_listening, wait_until


class Site:
    """Without `redis` it runs on the filesystem broker. `settings` is source for every later process."""

    def __init__(self, spawn, folders, redis=None):
        self._spawn, self._folders, self._numbers = spawn, folders, count()
        self.redis = redis
        self.settings = ""
        self.env = {"REDIS_URL": redis.url if redis else "", "SHOP_STATE_DIR": str(folders.mktemp("state"))}

    def configure(self, **keys):
        self.settings += f"import datetime\nRECOMMENDATIONS |= {keys!r}\n"

    def trap(self, point, times=1):
        trap = Trap(self._folders.mktemp("trap"), point, times)
        self.settings += trap.settings
        return trap

    def start(self, *command, settings=""):
        return self._spawn(*command, settings=self.settings + settings, env=self.env)

    def manage(self, *arguments):
        return self.start("manage.py", *arguments)

    def worker(self, pool="solo", processes=1, settings=""):
        options = f"-P {pool} -c {processes} -n worker{next(self._numbers)} -l info --without-mingle"
        return self.start("celery", "-A", "shop", "worker", *options.split(), settings=settings)

    def beat(self):
        return self.start("celery", "-A", "shop", "beat", "-l", "info")

    def web(self, processes=1):
        """The address of gunicorn."""
        port = free_port()
        options = f"-b 127.0.0.1:{port} -w {processes} --threads 4 --no-control-socket"
        self.start("gunicorn", "shop.wsgi", *options.split())
        wait_until(lambda: is_listening(port))
        return f"http://127.0.0.1:{port}"

    def send(self, task="mine_rules", *arguments):
        with closing(Celery(broker=self.redis.url, set_as_current=False)) as app:
            app.send_task(f"recommendations.tasks.{task}", arguments)


class Shopper:
    """Any answer but 200 raises."""

    def __init__(self, address):
        self._address, self._cookies = address, CookieJar()
        self._browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))

    def open(self, path, **form):
        cookies = {each.name: each.value for each in self._cookies}
        data = urlencode(form | {"csrfmiddlewaretoken": cookies["csrftoken"]}).encode() if form else None
        with self._browser.open(self._address + path, data, timeout=60) as response:
            return response.url, response.read().decode()

    def suggested(self, *products):
        """The names that rules suggest."""
        query = urlencode({"product": [product.pk for product in products]}, doseq=True)
        results = json.loads(self.open(f"/api/recommendations/?{query}")[1])["results"]
        return [each["product"]["name"] for each in results if each["source"] == "rule"]

    def buy(self, *products):
        for product in products:
            self.open(product.get_absolute_url())
            self.open("/cart/add/", product=product.pk)
        form = dict(re.findall(r'name="(reference|total)" value="(.*?)"', self.open("/checkout/")[1]))
        assert "/orders/" in self.open("/checkout/", **form)[0]


def ended(number):
    """Wait for the run with this place in history, from 1, to end and for the lease to be free."""

    def run_if_ended():
        run = MiningRun.objects.order_by("pk")[number - 1 :].first()
        return run and run.finished_at and not Publication.objects.get().lease_holder and run

    run = wait_until(run_if_ended, 120, lambda: list(MiningRun.objects.values("state", "phase", "error")))
    run.refresh_from_db()  # it was read before the lease was
    return run


def pass_the_lease(seconds_left=-1):
    """As if its term had gone by, or nearly so."""
    Publication.objects.update(lease_until=Now() + timedelta(seconds=seconds_left))


def freeze(child):
    # Under the lease's lock, so that the child does not stop halfway through a heartbeat.
    with transaction.atomic():
        Publication.objects.select_for_update().get()
        child.signal(signal.SIGSTOP)
        os.waitid(os.P_PID, child.pid, os.WSTOPPED)  # a signal takes a moment to reach every thread
