"""Every interface that users call, on a small and a large synthetic shop with skewed sales and long keys.

    python -m benchmarks.interfaces [library] [commands] [pages] [demo] [--lines N] [--keep FOLDER]

A row marked "floor" is the least that the rows above it could cost, or the usual way to do the same.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from mining import Baskets, Recommender, apriori
from tests import servers
from tests.children import ROOT

SMALL, LARGE = 2_000, 1_000_000  # lines
MIN_COUNT = 5

Timings = Iterator[tuple[str, float]]


def product_count(lines: int) -> int:
    return max(lines * 3 // 100, 200)


def write_orders(path: Path, lines: int) -> None:
    products = product_count(lines)
    random = np.random.default_rng(11)
    order = np.cumsum(random.random(lines) < 0.2)
    theme = random.zipf(1.15, order[-1] + 1)[order]
    customer = (random.random(order[-1] + 1) ** 2 * lines / 50).astype(int)[order]
    related = theme * 7 + random.geometric(0.3, lines)
    product = np.where(random.random(lines) < 0.6, related, random.zipf(1.1, lines)) % products
    is_late = order > min(0.96 * order[-1], order[-1] - 150)
    rising = products - 1 - order % 8  # these sell only in the last orders, so that something is trending
    product = np.where(is_late & (random.random(lines) < 0.2), rising, product)
    skus = np.array([f"warehouse-north/season-{n % 8}/{n * 2654435761:032x}" for n in range(products)])
    columns = {
        "order_id": order,
        "sku": skus[product],
        "name": [f"Synthetic product {n}" for n in product],
        "category": [f"aisle-{n // 7 % 40}" for n in product],
        "price": 1 + product % 100,
        "customer_id": np.where(order % 4, customer.astype(str), ""),  # every fourth order is a guest's
        "date": np.datetime64("today") - ((1 - order / order[-1]) * 3e7).astype("timedelta64[s]"),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def timed(work: Callable[[], Any], repeats: int = 3) -> float:
    """The median, after a call that warms up; with no repeats, that first call."""
    seconds = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:] or seconds)


def run(*command: Any) -> None:
    done = subprocess.run([sys.executable, *map(str, command)], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")


def library(file: Path) -> Timings:
    frame = pd.read_csv(file, parse_dates=["date"])
    lists = frame.groupby("order_id")["sku"].agg(list).tolist()
    baskets = Baskets.from_lists(lists)
    rules, fitted = apriori(baskets, min_count=MIN_COUNT, max_length=3), Recommender.fit(baskets)
    lines = frame["order_id"], frame["sku"], frame["date"], frame["customer_id"]
    known = Baskets.from_lines(*lines)
    categories = {sku: [category] for sku, category in zip(frame["sku"], frame["category"], strict=True)}
    personal, history = (
        Recommender.fit(known, categories),
        known.select(known.customers == known.customers.max()),
    )
    names = dict(zip(frame["sku"], frame["name"], strict=True))
    named = Recommender.fit(baskets, names=names)
    matrix = csr_matrix((np.ones(len(baskets.codes), bool), baskets.codes, baskets.starts))
    one_hot, cart = pd.DataFrame(matrix[:, :200].toarray()), baskets.items[:3]
    columns = [rules.count, rules.support, rules.confidence, rules.lift, rules.conviction]
    calls: dict[str, Callable[[], Any]] = {
        "`from_lists`, strings": lambda: Baskets.from_lists(lists),
        "`from_lines`, pandas columns": lambda: Baskets.from_lines(frame["order_id"], frame["sku"]),
        "`from_lines`, with times and customers": lambda: Baskets.from_lines(*lines),
        "floor: `pandas.factorize` of the lists": lambda: pd.factorize(np.fromiter(chain(*lists), object)),
        "`from_one_hot`, sparse": lambda: Baskets.from_one_hot(matrix),
        "`from_one_hot`, a frame of 200 products": lambda: Baskets.from_one_hot(one_hot),
        "`from_file`": lambda: Baskets.from_file(file),
        "`from_file`, a range of dates": lambda: Baskets.from_file(
            file, since=str(np.datetime64("today") - 180)
        ),
        "floor: `pandas.read_csv`": lambda: pd.read_csv(file, parse_dates=["date"]),
        "`apriori`": lambda: apriori(baskets, min_count=MIN_COUNT, max_length=3),
        "iterating those rules": lambda: sum(rule.lift for rule in rules),
        "`to_pandas`": rules.to_pandas,
        "`to_polars`": rules.to_polars,
        "a notebook's table": rules._repr_html_,
        "floor: a tuple with two frozensets for each": lambda: [
            (frozenset(row[:2]), frozenset(row[:1]), *row)
            for row in zip(*(column.tolist() for column in columns), strict=True)
        ],
        "`Recommender.fit`": lambda: Recommender.fit(baskets),
        "`Recommender.fit`, customers and categories": lambda: Recommender.fit(known, categories),
        "`Recommender.fit`, names": lambda: Recommender.fit(baskets, names=names),
        "`Recommender.similar`": lambda: named.similar(cart[0]),
        "`recommend`": lambda: fitted.recommend(cart),
        "`recommend`, with a history": lambda: personal.recommend(cart, history=history),
        "`Recommender.bundle`": lambda: fitted.bundle(cart[0]),
    }
    for name, call in calls.items():
        yield name, timed(call, 1 if "fit" in name else 3)


def commands(file: Path) -> Timings:
    search = ["--min-count", MIN_COUNT, "--max-length", 3]
    bare = "import django; from shop import settings as s; "
    bare += "s.INSTALLED_APPS = [app for app in s.INSTALLED_APPS if app.startswith('django.')]"
    lines = {
        "`alsobought --help`": ["-m", "mining", "--help"],
        "`alsobought rules`, no options": ["-m", "mining", "rules", file],
        "`alsobought rules`": ["-m", "mining", "rules", file, *search],
        "`alsobought rules --format json`": ["-m", "mining", "rules", file, *search, "--format", "json"],
        "`alsobought itemsets --format csv`": ["-m", "mining", "itemsets", file, *search, "--format", "csv"],
        "`alsobought recommend`": ["-m", "mining", "recommend", file, "Synthetic product 1"],
        "`alsobought similar`": ["-m", "mining", "similar", file, "Synthetic product 1"],
        "`alsobought report`": ["-m", "mining", "report", file],
        "`alsobought evaluate`": ["-m", "mining", "evaluate", file],
        "floor: a script that imports numba and reads with pandas": [
            *("-c", f"import numba, pandas; pandas.read_csv({str(file)!r})")
        ],
        "`django.setup()`": ["-c", "import django; django.setup()"],
        "floor: the same with only Django's own apps": ["-c", f"{bare}; django.setup()"],
        "`import_orders`, all already there": ["manage.py", "import_orders", file],
        "`mine_rules --force`": ["manage.py", "mine_rules", "--force"],
        "`mine_rules`, nothing changed": ["manage.py", "mine_rules"],
        "`evaluate_rules`": ["manage.py", "evaluate_rules"],
        "`check_rules`": ["manage.py", "check_rules"],
        "floor: `manage.py check`": ["manage.py", "check"],
    }
    for name, command in lines.items():
        yield name, timed(lambda command=command: run(*command), 0)


def pages(file: Path) -> Timings:
    import django

    django.setup()
    from benchmarks.interface_pages import calls

    for name, call in calls():
        yield name, timed(call, 9)


def use_shop(folder: Path) -> None:
    os.environ.update(DJANGO_SETTINGS_MODULE="shop.settings", SHOP_STATE_DIR=str(folder))
    os.environ.update(DATABASE_URL="", REDIS_URL="")


def set_up(folder: Path, lines: int) -> None:
    """Import and mine a shop. How long that took is the last file to be written."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    use_shop(folder)
    write_orders(folder / "orders.csv", lines)
    run("manage.py", "migrate")
    seconds = {"`import_orders`": timed(lambda: run("manage.py", "import_orders", folder / "orders.csv"), 0)}
    run("manage.py", "shell", "-c", "from benchmarks.interface_pages import add_details; add_details()")
    seconds["`mine_rules`, first run"] = timed(lambda: run("manage.py", "mine_rules"), 0)
    (folder / "seconds.json").write_text(json.dumps(seconds))


def measure(parts: list[Callable[[Path], Timings]], shops: Path, lines: int) -> dict[str, float]:
    """The parts work on a copy of the shop, because they change it."""
    shop = shops / f"shop-of-{lines}-lines"
    if not (shop / "seconds.json").exists():
        set_up(shop, lines)
    with tempfile.TemporaryDirectory() as name:
        copy = shutil.copytree(shop, Path(name, "shop"))
        use_shop(copy)
        seconds = json.loads((copy / "seconds.json").read_text()) if commands in parts else {}
        return seconds | {row: value for part in parts for row, value in part(copy / "orders.csv")}


def compile_kernels() -> None:
    """So that no row includes numba's compiling."""
    with tempfile.TemporaryDirectory() as folder:
        write_orders(file := Path(folder, "orders.csv"), SMALL)
        list(library(file))


def demo() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
        for start in ("in a fresh clone, installing and compiling", "again"):
            port, started = servers.free_port(), time.perf_counter()
            command = ["make", "demo", f"PORT={port}", "VENV=.venv", "ARGS="]
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as make:
                servers.wait_until(
                    lambda port=port, make=make: servers.is_listening(port) or make.poll(), 600
                )
                if make.poll():
                    raise SystemExit("make demo failed.")
                print(f"\n`make demo` {start}: {time.perf_counter() - started:.0f} s until it listens.")
                make.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["library", "commands", "pages", "demo"])
    parser.add_argument("--lines", type=int, nargs="+", default=[SMALL, LARGE])
    parser.add_argument("--keep", type=Path, help="keep the imported and mined shops here, for the next time")
    options = parser.parse_args()
    wanted, sizes = options.parts, options.lines
    if parts := [part for part in (library, commands, pages) if part.__name__ in wanted]:
        pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
        with pool, tempfile.TemporaryDirectory() as folder:
            if parts != [pages]:  # the pages use no kernels
                pool.submit(compile_kernels).result()
            results = list(pool.map(partial(measure, parts, (options.keep or Path(folder)).resolve()), sizes))
        headings = (f"{lines:,} lines, {product_count(lines):,} products" for lines in sizes)
        print(f"| ms, on SQLite | {' | '.join(headings)} |\n|---|{'---:|' * len(sizes)}")
        for name in results[0]:
            cells = (1000 * result[name] for result in results)
            print(f"| {name} | {' | '.join(f'{ms:,.0f}' if ms >= 10 else f'{ms:.2g}' for ms in cells)} |")
    if "demo" in wanted:
        demo()


if __name__ == "__main__":
    main()
