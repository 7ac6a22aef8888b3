"""Fixtures for the whole suite. CONTRIBUTING.md lists the environment variables that steer them."""

import gc
import os
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.core.cache import caches
from django.core.management.color import no_style
from django.db import connection, connections, transaction

from tests import servers
from tests.children import ROOT, Child

# numba's cache does not record whether bounds were checked, so checked kernels get a cache of their own.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache")

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
SLOW_FIXTURES = {"browser", "data_dir", "live_server", "spawn"}
KEYED_TABLES = ["auth_user", "recommendations_decision", "shop_order", "shop_product"]
BROWSER_TIMEOUT_MS = 60_000


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Spend less on collecting garbage. The imported modules and the tests stay to the end anyway."""
    gc.freeze()
    gc.set_threshold(50_000)


@contextmanager
def skip_if_not_installed():
    try:
        yield
    except servers.NotInstalled as missing:
        if os.environ.get("ALSOBOUGHT_REQUIRE_SERVICES") == "1":
            pytest.fail(f"{missing}, and ALSOBOUGHT_REQUIRE_SERVICES=1", pytrace=False)
        pytest.skip(str(missing))


@pytest.fixture(scope="session", autouse=True)
def suite_servers():
    """Start the servers that tests/settings.py chose addresses for."""
    database = getattr(django_settings, "TEST_DATABASE", "sqlite")
    with ExitStack() as running:
        with skip_if_not_installed():
            port = urlsplit(os.environ.get("DATABASE_URL", "")).port
            if database == "mariadb":
                running.enter_context(servers.mariadb(port, durable=False))
            if database == "postgresql":
                # Autovacuum cannot see a test's uncommitted rows. It would tell the planner that full
                # tables are empty, and a join of them would then take minutes.
                running.enter_context(servers.postgresql(port, durable=False, autovacuum=False))
                running.enter_context(servers.redis(urlsplit(os.environ["REDIS_URL"]).port))
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(suite_servers):
    """Make pytest-django wait for the database server."""


@pytest.fixture(autouse=True)
def empty_caches():
    for cache in caches.all():
        cache.clear()


@pytest.fixture(autouse=True)
def keys_from_one(request, django_db_blocker):
    """Keys break ties and decide which orders are held out, so they must not depend on the tests before."""
    if apps.is_installed("shop") and {"db", "transactional_db"}.intersection(request.fixturenames):
        request.getfixturevalue("django_db_setup")
        assert not connection.in_atomic_block, "Use the db fixture: the mark starts a transaction too soon."
        keys = [{"table": table, "column": "id"} for table in KEYED_TABLES]
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_by_name_sql(no_style(), keys):
                cursor.execute(statement)


@pytest.fixture(autouse=True)
def within_one_day():
    """Many tests count something and then read today's totals, so none starts in a day's last minute."""
    while (datetime.now() + timedelta(minutes=1)).date() != datetime.now().date():
        time.sleep(1)


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("ALSOBOUGHT_DATA"):
        pytest.skip("ALSOBOUGHT_DATA does not name the folder of public basket data")
    return Path(os.environ["ALSOBOUGHT_DATA"]).resolve()


@pytest.fixture
def redis_server():
    """A Redis for this test alone (.url, .port, .pid), which it may freeze, flush or kill."""
    with ExitStack() as running:
        with skip_if_not_installed():
            server = running.enter_context(servers.redis())
        yield server


@pytest.fixture
def spawn(transactional_db, tmp_path_factory):
    """Start a `Child` on the test database: `spawn("celery", "-A", "shop", "worker")`."""
    children = []

    def start(program, *arguments, **options):
        children.append(Child(tmp_path_factory.mktemp("child"), program, *arguments, **options))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        print(child.process.args, child.output, sep="\n")  # shown when the test fails


def finish_requests(live_server):
    """Let the server answer what a closed browser had sent, or it could write into the next test."""
    # Connections are accepted in turn, so once this one is answered, each earlier one has its thread.
    with closing(HTTPConnection(urlsplit(live_server.url).netloc)) as last:
        last.request("GET", "/static/admin/css/base.css")
        last.getresponse().read()
    for thread in threading.enumerate():
        if "process_request_thread" in thread.name:
            thread.join(60)


@pytest.fixture
def browser(request, transactional_db, monkeypatch):
    from playwright.sync_api import expect, sync_playwright

    with skip_if_not_installed():
        chromium = servers.find_program("chromium", "chromium-browser", "google-chrome")
    # Playwright runs an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    live_server = "live_server" in request.fixturenames and request.getfixturevalue("live_server")
    expect.set_options(timeout=BROWSER_TIMEOUT_MS)
    with sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS) as launched:
            yield launched
        connections.close_all()  # those opened under the event loop are out of reach once it stops
    if live_server:
        finish_requests(live_server)


@pytest.fixture
def console_errors():
    """What the browser complained of. A test that expects a complaint asserts it and clears the list."""
    errors = []
    yield errors
    assert not errors, "The browser reported errors"


@pytest.fixture
def page(live_server, browser, console_errors):
    """A tab on the live server: `page.goto("/cart/")`. Console errors and CSP violations fail the test."""
    tab = browser.new_page(base_url=live_server.url, viewport={"width": 1280, "height": 900})
    tab.set_default_timeout(BROWSER_TIMEOUT_MS)
    tab.on("pageerror", lambda error: console_errors.append(str(error)))
    tab.on(
        "console", lambda line: line.type == "error" and console_errors.append(f"{line.text} {line.location}")
    )
    yield tab
    tab.close()


@pytest.fixture
def place_orders(db):
    """Place one order for each list of names, oldest first; return every product so far by name.

    Keywords are fields of the orders: `place_orders([["tea", "milk"]] * 3, status="cancelled")`.
    `customer` is a user or a username, which is created if need be; `customers` has one for each order,
    None for a guest.
    """
    from django.contrib.auth.models import User

    from shop.models import Order, OrderLine, Product

    def accounts(customers):
        """The user for each of these users, usernames and Nones."""
        usernames = [named for named in dict.fromkeys(customers) if isinstance(named, str)]
        known = User.objects.in_bulk(usernames, field_name="username")
        new = User.objects.bulk_create(User(username=name) for name in usernames if name not in known)
        known |= {user.username: user for user in new}
        return [known.get(named, named) for named in customers]

    def place(baskets, customer=None, customers=None, **order_fields):
        baskets = [list(basket) for basket in baskets]
        buyers = accounts(list(customers or [customer] * len(baskets)))
        products = {product.name: product for product in Product.objects.all()}
        for name in dict.fromkeys(name for basket in baskets for name in basket):
            if name not in products:
                products[name] = Product.objects.create(sku=name, name=name)
        with transaction.atomic():  # a worker that is mining sees all of the orders or none
            orders = Order.objects.bulk_create(Order(customer=buyer, **order_fields) for buyer in buyers)
            OrderLine.objects.bulk_create(
                OrderLine(order=order, product=products[name], unit_price=products[name].price)
                for order, basket in zip(orders, baskets, strict=True)
                for name in basket
            )
        return products

    return place
