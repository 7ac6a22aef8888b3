"""Serving speed in PostgreSQL: whole requests to one gunicorn worker, one at a time.

    python -m benchmarks.serving [lookups] [shelves] [personal] [memory] [--orders N]

The views take turns in short rounds, so that each meets the same noise. Anonymous lookups and shelves are
timed on retail, and lookups for a customer on tafeng. Memory is measured on a large synthetic catalogue.
"""

import argparse
import http.client
import os
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import django

from tests import servers
from tests.children import Child

SETTINGS = """
ROOT_URLCONF = "benchmarks.serving_views"
WHITENOISE_AUTOREFRESH = False
RECOMMENDATIONS["PAGES"] = {"three": ["also_bought", "similar", "bestsellers"]}
"""
API = "/api/recommendations/"
PRODUCTS, CARTS, ROUNDS, TURN = 400, 100, 3, 20
BOOSTS, SHELF_PAGES, SLOW_PAGES = 10_000, 100, 4
CAMPAIGN, LONG_HISTORY, CUSTOMER_PAGES = 2_000, 5_000, 100
CATALOGUE, CATALOGUE_PAGES = 100_000, 6_000  # enough different pages to fill the process's caches

Views = dict[str, list[str]]  # the paths to request, by the name of their row
Seconds = dict[str, list[float]]


def main() -> None:
    parts = {part.__name__: part for part in (lookups, shelves, personal, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--orders", type=int, help="use only this many orders of each shop")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)!r}; the parts are {', '.join(parts)}")
    with servers.postgresql() as database, tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL=database.url, SHOP_STATE_DIR=folder, REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
        django.setup()
        for name in options.parts:
            parts[name](options.orders)


def lookups(most: int | None) -> None:
    """Pages in proportion to sales, and carts cut from real orders."""
    from benchmarks import serving_shop

    shop, draw = serving_shop.load("retail", most), random.Random(0)
    serving_shop.fill_pair_rules(shop.orders)
    pages = _pages(shop.orders, PRODUCTS, draw)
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
    seconds = _measure(views, first)
    _report(f"retail, {shop.rule_count:,} rules", seconds)
    _compare(seconds, "obvious DRF view, product", "API, product", "at least 1.5")


def shelves(most: int | None) -> None:
    """A page of three shelves, and what boosts add to it and to a single list.

    Each kind of boost holds in a channel of its own, so that all the requests can take turns. They are
    compared with a channel that has none, because the demo's query for any channel has one more condition.
    """
    from benchmarks import serving_shop

    shop = serving_shop.load("retail", most)
    serving_shop.fill_pair_rules(shop.orders)
    pages = _pages(shop.orders, PRODUCTS, random.Random(0))[:SHELF_PAGES]
    boosts = serving_shop.add_boosts(BOOSTS)
    ours = "three shelves"
    stored, counted = "three queries, from stored sales", "three queries, counting sales"
    views = {
        ours: _paths("/shelves/", pages),
        stored: _paths("/three-queries/", pages),
        counted: _paths("/three-queries/", pages[:SLOW_PAGES], count="1"),
    }
    addresses = {ours: "/shelves/", "API, product": API}
    for name, address in addresses.items():
        for channel, label in {"plain": "no boosts", **boosts}.items():
            views[f"{name}, in a channel with {label}"] = _paths(address, pages, channel=channel)
    seconds = _measure(views)
    _report("retail, a page with the demo's cards", seconds)
    _compare(seconds, counted, ours, "at least 2")
    _compare(seconds, stored, ours, "at least 2")
    for name in addresses:
        for label in boosts.values():
            plain = f"{name}, in a channel with no boosts"
            _compare(seconds, f"{name}, in a channel with {label}", plain, "at most 1.2")


def personal(most: int | None) -> None:
    """The view takes its user from the path, so that the host's session queries are not in the times."""
    from benchmarks import serving_shop
    from recommendations.suggestions import suggest_many

    shop, draw = serving_shop.load("tafeng", most), random.Random(0)
    pages = _pages(shop.orders, CUSTOMER_PAGES, draw)
    regulars = draw.choices(shop.customers, k=CUSTOMER_PAGES)
    trade = [serving_shop.add_customer(draw.choices(shop.orders, k=LONG_HISTORY))] * CUSTOMER_PAGES

    def paths(users: list[int], **query: str) -> list[str]:
        return [_paths(f"/user/{user}/", [keys], **query)[0] for user, keys in zip(users, pages, strict=True)]

    views = {
        "API, product": paths(regulars),
        "API, product, for a customer": paths(regulars, personal="true"),
        f"API, product, for a customer with {LONG_HISTORY:,} orders": paths(trade, personal="true"),
    }
    _report(f"tafeng, {shop.rule_count:,} rules", _measure(views))

    customers, started = shop.customers[:CAMPAIGN], time.perf_counter()
    lists = suggest_many([[]] * len(customers), customers=customers)
    seconds = time.perf_counter() - started
    assert all(len(each) == 10 for each in lists)
    print(f"Ten suggestions for each of {len(lists):,} customers, from a cold cache: {seconds:.1f} s.")


def memory(most: int | None) -> None:
    """Each page is asked for once, as by a crawler: those of the bestsellers, which have the most rules."""
    from benchmarks import serving_shop

    shop = serving_shop.load_synthetic(CATALOGUE, most)
    sales = Counter(key for order in shop.orders for key in order)
    pages = [[key] for key, _ in sales.most_common(CATALOGUE_PAGES)]
    with _web_process() as port:
        paths = _paths(f"{API}shelves/", pages, page="product")
        seconds = {"API, a product page's shelves, first lookup": [_get(port, path) for path in paths]}
    _report(f"{CATALOGUE:,} synthetic products, {shop.rule_count:,} rules", seconds)


def _pages(orders: list[list[int]], count: int, draw: random.Random) -> list[list[int]]:
    return [[key] for key in draw.sample([key for order in orders for key in order], count)]


def _paths(view: str, groups: list[list[int]], **query: str) -> list[str]:
    return [f"{view}?{urlencode({'product': keys, **query}, doseq=True)}" for keys in groups]


def _measure(views: Views, first: Views | None = None) -> Seconds:
    """The seconds of each request: of `first` with a cold cache, then of `views` with a warm one."""
    with _web_process() as port:
        cold = _take_turns(port, first or {}, 1)
        _take_turns(port, views, 1)
        return cold | _take_turns(port, views, ROUNDS)


def _take_turns(port: int, views: Views, rounds: int) -> Seconds:
    seconds = defaultdict(list)
    for start in [*range(0, PRODUCTS, TURN)] * rounds:
        for view, paths in views.items():
            seconds[view] += [_get(port, path) for path in paths[start : start + TURN]]
    return seconds


@contextmanager
def _web_process() -> Iterator[int]:
    """Gives its port, and prints its peak memory at the end."""
    port = servers.free_port()
    command = "gunicorn", "shop.wsgi", "--no-control-socket", f"-b127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        server = Child(Path(folder), *command, settings=SETTINGS)
        try:
            servers.wait_until(lambda: servers.is_listening(port))
            _get(port, API)
            yield port
            print(f"\nThe web process took at most {_peak_megabytes(server.process.pid):.0f} MB.\n")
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


def _compare(seconds: Seconds, one: str, other: str, target: str) -> None:
    ratio = statistics.median(seconds[one]) / statistics.median(seconds[other])
    print(f'"{one}" takes {ratio:.2f} times as long as "{other}" (target: {target}).')


def _report(title: str, seconds: Seconds) -> None:
    print(f"| {title} | p50 ms | p99 ms | requests a second |\n|---|---:|---:|---:|")
    for view, timed in seconds.items():
        cuts = statistics.quantiles(timed, n=100, method="inclusive")
        print(f"| {view} | {cuts[49] * 1000:.2f} | {cuts[98] * 1000:.2f} | {len(timed) / sum(timed):,.0f} |")
    print()


if __name__ == "__main__":
    main()
