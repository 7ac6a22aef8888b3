"""Every interface that users call, on a small and a large synthetic shop with skewed sales and long keys.

    python -m benchmarks.interfaces [library] [commands] [pages] [demo]

A row marked "floor" is the least that the rows above it could cost, or the usual way to do the same.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mining import Baskets, Recommender, apriori
from tests import servers
from tests.children import ROOT

SIZES = {"2,000 lines, 200 products": (2_000, 200), "1,000,000 lines, 30,000 products": (1_000_000, 30_000)}
MIN_COUNT = 5

Timings = Iterator[tuple[str, float]]


def write_orders(path: Path, lines: int, products: int) -> None:
    random = np.random.default_rng(11)
    order = np.cumsum(random.random(lines) < 0.2)
    theme = random.zipf(1.15, order[-1] + 1)[order]
    related = theme * 7 + random.geometric(0.3, lines)
    product = np.where(random.random(lines) < 0.6, related, random.zipf(1.1, lines)) % products
    skus = np.array([f"warehouse-north/season-{n % 8}/{n * 2654435761:032x}" for n in range(products)])
    columns = {
        "order_id": order,
        "sku": skus[product],
        "name": [f"Synthetic product {n}" for n in product],
        "date": np.datetime64("2026-01-01") + (order * 3e7 / order[-1]).astype("timedelta64[s]"),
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
    subprocess.run([sys.executable, *map(str, command)], cwd=ROOT, check=True, capture_output=True)


def library(file: Path) -> Timings:
    frame = pd.read_csv(file)
    lists = frame.groupby("order_id")["sku"].agg(list).tolist()
    baskets = Baskets.from_lists(lists)
    rules, fitted = apriori(baskets, min_count=MIN_COUNT, max_length=3), Recommender.fit(baskets)
    columns = [rules.count, rules.support, rules.confidence, rules.lift, rules.conviction]
    calls: dict[str, Callable[[], Any]] = {
        "`from_lists`, strings": lambda: Baskets.from_lists(lists),
        "`from_lines`, pandas columns": lambda: Baskets.from_lines(frame["order_id"], frame["sku"]),
        "floor: `pandas.factorize` of the lists": lambda: pd.factorize(np.fromiter(chain(*lists), object)),
        "`from_file`": lambda: Baskets.from_file(file),
        "floor: `pandas.read_csv`": lambda: pd.read_csv(file, parse_dates=["date"]),
        "`apriori`": lambda: apriori(baskets, min_count=MIN_COUNT, max_length=3),
        "iterating those rules": lambda: sum(rule.lift for rule in rules),
        "`to_pandas`": rules.to_pandas,
        "`to_polars`": rules.to_polars,
        "floor: a tuple with two frozensets for each": lambda: [
            (frozenset(row[:2]), frozenset(row[:1]), *row)
            for row in zip(*(column.tolist() for column in columns), strict=True)
        ],
        "`Recommender.fit`": lambda: Recommender.fit(baskets),
        "`recommend`": lambda: fitted.recommend(baskets.items[:3]),
    }
    for name, call in calls.items():
        yield name, timed(call)


def commands(file: Path) -> Timings:
    search = ["--min-count", MIN_COUNT, "--max-length", 3]
    bare = "import django; from shop import settings as s; s.INSTALLED_APPS.remove('recommendations')"
    lines = {
        "`alsobought --help`": ["-m", "mining", "--help"],
        "`alsobought rules`": ["-m", "mining", "rules", file, *search],
        "`alsobought rules --format json`": ["-m", "mining", "rules", file, *search, "--format", "json"],
        "`alsobought itemsets --format csv`": ["-m", "mining", "itemsets", file, *search, "--format", "csv"],
        "`alsobought evaluate`": ["-m", "mining", "evaluate", file],
        "floor: a script that imports numba and reads with pandas": [
            *("-c", f"import numba, pandas; pandas.read_csv({str(file)!r})")
        ],
        "`django.setup()`": ["-c", "import django; django.setup()"],
        "floor: the same without the app": ["-c", f"{bare}; django.setup()"],
        "`import_orders`, all already there": ["manage.py", "import_orders", file],
        "`mine_rules --force`": ["manage.py", "mine_rules", "--force"],
        "`mine_rules`, nothing changed": ["manage.py", "mine_rules"],
        "`evaluate_rules`": ["manage.py", "evaluate_rules"],
        "`check_rules`": ["manage.py", "check_rules"],
        "floor: `manage.py check`": ["manage.py", "check"],
    }
    for name, command in lines.items():
        yield name, timed(lambda command=command: run(*command), 1)


def pages(file: Path) -> Timings:
    import django

    django.setup()
    from django.contrib.auth.models import User
    from django.db.models import Count
    from django.template import Context, Template
    from django.test import Client

    from shop.models import Product

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("admin"))
    sellers = list(Product.objects.annotate(sold=Count("lines")).order_by("-sold")[:20])
    keys, best = "&".join(f"product={each.pk}" for each in sellers), sellers[0]
    for product in sellers:
        client.post("/cart/add/", {"product": product.pk})
    for tag in ("also_bought it", "bought_together it", "get_also_bought it as found"):
        template = Template(f"{{% load recommendations %}}{{% {tag} %}}")
        yield f"`{{% {tag.split()[0]} %}}`", timed(lambda t=template: t.render(Context({"it": best})), 9)
    desk = "/admin/recommendations"
    addresses = {
        "API: product": f"/api/recommendations/?product={best.pk}",
        "API: cart of 20": f"/api/recommendations/?{keys}",
        "API: batch of 20": f"/api/recommendations/batch/?{keys}",
        "API: rules": "/api/rules/",
        "API: runs": "/api/runs/",
        "shop: home": "/",
        "shop: catalogue": "/products/",
        "shop: search": "/products/?q=product+7",
        "shop: product": best.get_absolute_url(),
        "shop: cart of 20": "/cart/",
        "shop: checkout": "/checkout/",
        "admin: overview": f"{desk}/miningrun/",
        "admin: rules": f"{desk}/rule/",
        "admin: rules, searched and sorted": f"{desk}/rule/?q=product+17&order=-lift",
        "admin: preview": f"{desk}/rule/preview/?products={best.pk}",
        "admin: pictures": f"{desk}/rule/pictures/?product={best.pk}",
        "admin: pins": f"{desk}/pin/",
        "admin: sales": f"{desk}/dailytotal/",
        "floor: Django's own list of products": "/admin/shop/product/",
    }

    def get(address: str) -> None:
        if (status := client.get(address).status_code) != 200:
            raise RuntimeError(f"{address} answered {status}.")

    for name, address in addresses.items():
        yield name, timed(lambda address=address: get(address), 9)


def measure(parts: list[Callable[[Path], Timings]], size: tuple[int, int]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="shop.settings", SHOP_STATE_DIR=folder)
        os.environ.update(DATABASE_URL="", REDIS_URL="")
        file = Path(folder, "orders.csv")
        write_orders(file, *size)
        run("manage.py", "migrate")
        seconds = {
            "`import_orders`": timed(lambda: run("manage.py", "import_orders", file), 0),
            "`mine_rules`, first run": timed(lambda: run("manage.py", "mine_rules"), 0),
        }
        return seconds | {name: value for part in parts for name, value in part(file)}


def demo() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
        for start in ("in a fresh clone, installing and compiling", "again"):
            port, started = servers.free_port(), time.perf_counter()
            command = ["make", "demo", f"PORT={port}", "VENV=.venv"]
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as make:
                servers.wait_until(
                    lambda port=port, make=make: servers.is_listening(port) or make.poll(), 600
                )
                if make.poll():
                    raise SystemExit("make demo failed.")
                print(f"\n`make demo` {start}: {time.perf_counter() - started:.0f} s until it listens.")
                make.terminate()


def main() -> None:
    wanted = sys.argv[1:] or ["library", "commands", "pages", "demo"]
    if parts := [part for part in (library, commands, pages) if part.__name__ in wanted]:
        Recommender.fit(Baskets.from_lists([[n % 5, n % 7, n % 9] for n in range(5000)]))  # compiles
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            results = list(pool.map(measure, [parts] * len(SIZES), SIZES.values()))
        print(f"| ms, on SQLite | {' | '.join(SIZES)} |\n|---|---:|---:|")
        for name in results[0]:
            cells = (1000 * result[name] for result in results)
            print(f"| {name} | {' | '.join(f'{ms:,.0f}' if ms >= 10 else f'{ms:.2g}' for ms in cells)} |")
    if "demo" in wanted:
        demo()


if __name__ == "__main__":
    main()
