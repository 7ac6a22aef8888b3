"""Serving speed on retail in PostgreSQL: whole requests to one gunicorn worker, one at a time.

Two servers, and their views, take turns in short rounds, so that each meets the same noise.
"""

import http.client
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import psycopg

from benchmarks import datasets
from tests import servers
from tests.children import Child

SETTINGS = 'ROOT_URLCONF = "benchmarks.serving_views"\nWHITENOISE_AUTOREFRESH = False\n'
SERVERS = {
    "retail's rules": "",
    "ten times the rules": 'DATABASES["default"]["NAME"] = "tenfold"',
}
FIRST_LOOKUP = "API, product, first lookup"
PRODUCTS, CARTS, ROUNDS, TURN = 400, 100, 5, 20


def main() -> None:
    with servers.postgresql() as database, tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL=database.url, SHOP_STATE_DIR=folder, REDIS_URL="")
        for command in (["migrate"], ["import_orders", datasets.path("retail")], ["mine_rules"]):
            child = Child(Path(folder), "manage.py", *command)
            if child.wait(600):
                raise SystemExit(child.output)
        with psycopg.connect(database.url, autocommit=True) as sql:
            sql.execute("VACUUM ANALYZE")
            addresses = _addresses(sql)
            (rules,) = sql.execute("SELECT count(*) FROM recommendations_rule").fetchall()[0]
            sql.execute(f'CREATE DATABASE tenfold TEMPLATE "{sql.info.dbname}"')
        with psycopg.connect(database.url, dbname="tenfold", autocommit=True) as sql:
            _multiply_rules(sql)
        _report(rules, _measure(Path(folder), addresses))


def _addresses(sql: psycopg.Connection) -> dict[str, list[str]]:
    """Pages in proportion to sales, and carts cut from real orders."""
    draw = random.Random(0)
    sold = [key for (key,) in sql.execute("SELECT product_id FROM shop_orderline ORDER BY id")]
    orders = "SELECT array_agg(product_id) FROM shop_orderline GROUP BY order_id HAVING count(*) >= 20"
    large = sorted(sorted(keys) for (keys,) in sql.execute(orders))
    pages = [[key] for key in draw.sample(sold, PRODUCTS)]
    carts = [draw.sample(keys, 20) for keys in draw.sample(large, CARTS)]

    def paths(view: str, groups: list[list[int]]) -> list[str]:
        return [f"{view}?{urlencode({'product': keys}, doseq=True)}" for keys in groups]

    return {
        "API, product": paths("/api/recommendations/", pages),
        "API, 20-item cart": paths("/api/recommendations/", carts),
        "API, batch of 20 products": paths("/api/recommendations/batch/", carts[:20]),
        "tag with the demo's cards, product": paths("/tag/", pages),
        "obvious DRF view, product": paths("/obvious/", pages),
        "empty DRF view": paths("/empty/", pages),
    }


def _multiply_rules(sql: psycopg.Connection) -> None:
    """Nine more copies of every rule in the live run, filed under other products."""
    same = "run_id, antecedent, consequent, length, ranks, count, antecedent_count, support, confidence, lift"
    same += ", conviction, score, cart_score"
    sql.execute(
        f"INSERT INTO recommendations_rule (lead, {same}) SELECT copy || '0000' || lead, {same} "
        "FROM generate_series(1, 9) AS copy, recommendations_rule ORDER BY copy, id"
    )
    sql.execute("VACUUM ANALYZE")
    sql.execute("CHECKPOINT")


def _measure(folder: Path, addresses: dict[str, list[str]]) -> dict[str, dict[str, list[float]]]:
    """The seconds of each request, by view and server."""
    seconds = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        ports = {server: _start(stack, folder, settings) for server, settings in SERVERS.items()}

        def take_turns(views: dict[str, list[str]]) -> None:
            for start in range(0, PRODUCTS, TURN):
                for view, paths in views.items():
                    for server, port in ports.items():
                        seconds[view][server] += [_get(port, path) for path in paths[start : start + TURN]]

        take_turns({FIRST_LOOKUP: list(dict.fromkeys(addresses["API, product"]))})
        take_turns(addresses)
        for view in addresses:  # that round warmed the caches
            del seconds[view]
        for _ in range(ROUNDS):
            take_turns(addresses)
    return seconds


def _start(stack: ExitStack, folder: Path, settings: str) -> int:
    port = servers.free_port()
    command = "gunicorn", "shop.wsgi", "--no-control-socket", f"-b127.0.0.1:{port}"
    stack.callback(Child(Path(tempfile.mkdtemp(dir=folder)), *command, settings=SETTINGS + settings).kill)
    servers.wait_until(lambda: servers.is_listening(port))
    _get(port, "/api/recommendations/?product=0")
    return port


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


def _report(rules: int, seconds: dict[str, dict[str, list[float]]]) -> None:
    def cell(timed: list[float]) -> str:
        cuts = statistics.quantiles(timed, n=100)
        return f"{cuts[49] * 1000:.2f} / {cuts[98] * 1000:.2f} / {len(timed) / sum(timed):,.0f}"

    print(f"{rules:,} rules. Each cell is p50 ms / p99 ms / requests a second.\n")
    print(f"| view | {' | '.join(SERVERS)} |\n|---|{'---:|' * len(SERVERS)}")
    for view, by_server in seconds.items():
        print(f"| {view} | {' | '.join(map(cell, by_server.values()))} |")


if __name__ == "__main__":
    main()
