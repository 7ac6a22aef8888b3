"""Serving speed in PostgreSQL: whole requests to one gunicorn worker, one at a time.

The views take turns in short rounds, so that each meets the same noise. Anonymous lookups are timed on
retail, and those for a customer on tafeng.
"""

import argparse
import http.client
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlencode

import django

from tests import servers
from tests.children import Child

SETTINGS = """
ROOT_URLCONF = "benchmarks.serving_views"
WHITENOISE_AUTOREFRESH = False
RECOMMENDATIONS["CUSTOMER_FIELD"] = "order__customer"
RECOMMENDATIONS["PAGES"] = {"three": ["also_bought", "similar", "bestsellers"]}
"""
API = "/api/recommendations/"
PRODUCTS, CARTS, ROUNDS, TURN = 400, 100, 3, 20
BOOSTS, SHELF_PAGES, SLOW_PAGES = 10_000, 100, 4
CAMPAIGN, LONG_HISTORY = 10_000, 5_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, help="use only this many orders of each file")
    orders = parser.parse_args().orders
    with servers.postgresql() as database, tempfile.TemporaryDirectory() as name:
        os.environ.update(DATABASE_URL=database.url, SHOP_STATE_DIR=name, REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
        django.setup()
        django.conf.settings.RECOMMENDATIONS["CUSTOMER_FIELD"] = "order__customer"
        _anonymous(Path(name), orders)
        _personal(Path(name), orders)


def _anonymous(folder: Path, most: int | None) -> None:
    """Pages in proportion to sales, and carts cut from real orders."""
    from benchmarks import serving_shop

    shop, draw = serving_shop.load("retail", most), random.Random(0)
    serving_shop.fill_pair_rules()
    pages = [[key] for key in draw.sample([key for order in shop.orders for key in order], PRODUCTS)]
    carts = [
        draw.sample(keys, 20) for keys in draw.choices([o for o in shop.orders if len(o) >= 20], k=CARTS)
    ]
    views = {
        "API, product": _paths(API, pages),
        "obvious DRF view, product": _paths("/obvious/", pages),
        "API, 20-item cart": _paths(API, carts),
        "API, batch of 20 products": _paths(f"{API}batch/", carts),
        "tag with the demo's cards, product": _paths("/tag/", pages),
        "empty DRF view": _paths("/empty/", pages),
    }
    first = {"API, product, first lookup": list(dict.fromkeys(views["API, product"]))}
    seconds = _measure(folder, views, first)
    _report(f"retail, {shop.rule_count:,} rules", seconds)
    _compare(seconds, "obvious DRF view, product", "API, product", "at least 1.5")
    _shelves(folder, pages[:SHELF_PAGES])


def _shelves(folder: Path, pages: list[list[int]]) -> None:
    """A page of three shelves. The boosts hold in one channel, so that both kinds of request take turns."""
    from benchmarks import serving_shop

    boosts = serving_shop.add_boosts(BOOSTS, channel="boosted")
    ours, boosted = "three shelves", f"three shelves, with {boosts:,} boosts"
    stored, counted = "three queries, from stored sales", "three queries, counting sales"
    views = {
        ours: _paths("/shelves/", pages),
        boosted: _paths("/shelves/", pages, channel="boosted"),
        stored: _paths("/three-queries/", pages),
        counted: _paths("/three-queries/", pages[:SLOW_PAGES], count="1"),
    }
    seconds = _measure(folder, views, {})
    _report("retail, a page with the demo's cards", seconds)
    _compare(seconds, counted, ours, "at least 2")
    _compare(seconds, stored, ours, "at least 2")
    _compare(seconds, boosted, ours, "at most 1.2")
    print()


def _compare(seconds: dict[str, list[float]], one: str, other: str, target: str) -> None:
    ratio = statistics.median(seconds[one]) / statistics.median(seconds[other])
    print(f'"{one}" takes {ratio:.2f} times as long as "{other}" (target: {target}).')


def _personal(folder: Path, most: int | None) -> None:
    """The view takes its user from the path, so that the host's session queries are not in the times."""
    from benchmarks import serving_shop
    from recommendations.suggestions import suggest_many

    shop, draw = serving_shop.load("tafeng", most), random.Random(0)
    pages = [[key] for key in draw.sample([key for order in shop.orders for key in order], PRODUCTS)]
    regulars = draw.choices(shop.customers, k=PRODUCTS)
    trade = serving_shop.add_customer(draw.choices(shop.orders, k=LONG_HISTORY))

    def paths(users: list[int], **query: str) -> list[str]:
        return [_paths(f"/user/{user}/", [keys], **query)[0] for user, keys in zip(users, pages, strict=True)]

    views = {
        "API, product": paths(regulars),
        "API, product, for a customer": paths(regulars, personal="true"),
        f"API, product, for a customer with {LONG_HISTORY:,} orders": paths(
            [trade] * PRODUCTS, personal="true"
        ),
    }
    _report(f"tafeng, {shop.rule_count:,} rules", _measure(folder, views, {}))

    customers, started = shop.customers[:CAMPAIGN], time.perf_counter()
    lists = suggest_many([[]] * len(customers), customers=customers)
    seconds = time.perf_counter() - started
    assert all(len(each) == 10 for each in lists)
    print(f"Ten suggestions for each of {len(lists):,} customers, from a cold cache: {seconds:.1f} s.")


def _paths(view: str, groups: list[list[int]], **query: str) -> list[str]:
    return [f"{view}?{urlencode({'product': keys, **query}, doseq=True)}" for keys in groups]


def _measure(
    folder: Path, views: dict[str, list[str]], first: dict[str, list[str]]
) -> dict[str, list[float]]:
    """The seconds of each request: of `first` with a cold cache, then of `views` with a warm one."""
    port = servers.free_port()
    command = "gunicorn", "shop.wsgi", "--no-control-socket", f"-b127.0.0.1:{port}"
    server = Child(Path(tempfile.mkdtemp(dir=folder)), *command, settings=SETTINGS)

    def take_turns(views: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
        seconds = defaultdict(list)
        for start in [*range(0, PRODUCTS, TURN)] * rounds:
            for view, paths in views.items():
                seconds[view] += [_get(port, path) for path in paths[start : start + TURN]]
        return seconds

    try:
        servers.wait_until(lambda: servers.is_listening(port))
        _get(port, API)
        cold = take_turns(first, 1)
        take_turns(views, 1)
        warm = take_turns(views, ROUNDS)
        print(f"The web process took at most {_peak_megabytes(server.process.pid):.0f} MB.\n")
        return cold | warm
    finally:
        server.kill()


def _peak_megabytes(gunicorn: int) -> float:
    """Of its one worker."""
    [worker] = Path(f"/proc/{gunicorn}/task/{gunicorn}/children").read_text().split()
    status = Path(f"/proc/{worker}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _get(port: int, path: str) -> float:
    started = time.perf_counter()
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    elapsed = time.perf_counter() - started
    if response.status != 200 or not body:
        raise SystemExit(f"{path} answered {response.status}: {body[:200]!r}")
    return elapsed


def _report(title: str, seconds: dict[str, list[float]]) -> None:
    print(f"| {title} | p50 ms | p99 ms | requests a second |\n|---|---:|---:|---:|")
    for view, timed in seconds.items():
        cuts = statistics.quantiles(timed, n=100, method="inclusive")
        print(f"| {view} | {cuts[49] * 1000:.2f} | {cuts[98] * 1000:.2f} | {len(timed) / sum(timed):,.0f} |")
    print()


if __name__ == "__main__":
    main()
