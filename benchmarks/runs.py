"""A whole run, from the database to published rules, with the old ones retired.

    python -m benchmarks.runs [recipe] [scale] [shards] [customers] [names] [--database NAME] [--lines N]

recipe     retail, beside `values_list`, pyfim and `bulk_create` at the same thresholds
scale      --lines synthetic lines over 100,000 products: full runs, and a run after 100 new orders
shards     the same lines on one, two and four single-threaded Celery workers, in PostgreSQL
customers  a twentieth and a fifth of those lines, without customers and with them
names      eniac, Online Retail and a tenth of the synthetic lines, without product names and with them

PostgreSQL and Redis are throwaway servers with their default settings, on this machine.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from benchmarks.run_steps import THRESHOLDS
from tests import servers
from tests.children import Child

PARTS = ("recipe", "scale", "shards", "customers", "names")
DATABASES = {"postgresql": "PostgreSQL", "sqlite": "SQLite"}
PHASES = ("read", "tune", "mine", "write", "publish", "retire")
TIMES = ["seconds", *PHASES]
NO_CUSTOMERS, WITH_CUSTOMERS = {"CUSTOMER_FIELD": None}, {"CUSTOMER_FIELD": "order__customer"}
AS_THE_RECIPE = {"CUSTOMER_FIELD": None, "CHANNEL_FIELD": None}  # which reads neither
NO_NAMES = {"TEXT_FIELDS": ["emoji"]}  # which is empty for every product

Environment = dict[str, str]
Run = dict[str, Any]


@contextmanager
def shop(database: str, lines: int | str, customers: bool = False) -> Iterator[Environment]:
    """The environment of a shop with so many synthetic lines, or with the lines of a public file."""
    with ExitStack() as stack:
        url = stack.enter_context(servers.postgresql()).url if database == "postgresql" else ""
        state = stack.enter_context(TemporaryDirectory())
        environment = {"DATABASE_URL": url, "SHOP_STATE_DIR": state, "REDIS_URL": "", "SHOP_DEBUG": ""}
        step(environment, "load", lines, customers)
        yield environment


def step(environment: Environment, name: str, *arguments: Any) -> list[Run]:
    command = [sys.executable, "-m", "benchmarks.run_steps", name, json.dumps(arguments)]
    environment = os.environ | environment | {"DJANGO_SETTINGS_MODULE": "shop.settings"}
    return json.loads(subprocess.check_output(command, env=environment))


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title: str, labels: list[str], figures: list[str]) -> None:
    print(f"\n### {title}\n")
    row(*labels, *figures)
    row(*["---"] * len(labels), *["--:"] * len(figures))


def times(run: Run) -> list[str]:
    phases = [f"{run['phases'][phase]:.2f}" if phase in run["phases"] else "" for phase in PHASES]
    return [f"{run['seconds']:.2f}", *phases]


def best(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run["seconds"])


def compile_kernels() -> None:
    """Fill numba's cache, which an install does once."""
    with shop("sqlite", 30_000, customers=True) as environment:
        for keys in (WITH_CUSTOMERS, THRESHOLDS):
            step(environment, "ours", ["full"], keys)


def recipe(databases: list[str]) -> None:
    title = "Retail: every pair rule seen in 5 orders"
    heading(title, ["database", "run"], ["rules", *TIMES, "speed-up"])
    for database in databases:
        with shop(database, "retail") as environment:
            first, _, *later = step(environment, "ours", ["full"] * 4, THRESHOLDS | AS_THE_RECIPE)
            peer = best(step(environment, "recipe", 2))
        if peer["rules"] != first["rules"]:
            raise SystemExit(f"The recipe found {peer['rules']:,} rules, and the run {first['rules']:,}.")
        for name, run in {"hand-made recipe": peer, "ours": best(later), "ours, first ever": first}.items():
            speed = f"{peer['seconds'] / run['seconds']:.1f}×"
            row(DATABASES[database], name, f"{run['rules']:,}", *times(run), speed)
    print("\nThe best of two runs each. Ours also retires a run's rules; the first ever loads the compiled")
    print("kernels and tunes the ranking, which later runs reuse for a week.")


def scale(database: str, environment: Environment, lines: int) -> None:
    title = f"{lines:,} synthetic lines over 100,000 products in {DATABASES[database]}, default settings"
    heading(title, ["run"], ["rules", "written", *TIMES, "peak MB"])
    kinds = ["first, which tunes", "full", "100 new orders", "unchanged"]
    runs = dict(zip(kinds, step(environment, "ours", kinds, NO_CUSTOMERS), strict=True))
    for kind, run in runs.items():
        row(kind, f"{run['rules']:,}", f"{run['written']:,}", *times(run), f"{run['peak_mb']:,.0f}")
    print("\nPeaks are cumulative.")


def shards(environment: Environment, lines: int) -> None:
    title = f"Single-threaded workers, one for each shard, on {lines:,} synthetic lines"
    heading(title, ["workers"], ["rules", *TIMES])
    digests = set()
    for count in (1, 2, 4):
        run = by_workers(environment, count)
        digests.add(run["digest"])
        if len(digests) > 1:
            raise SystemExit(f"{count} shards found other rules than one worker.")
        row(count, f"{run['rules']:,}", *times(run))
    print("\nThe rules and their scores are identical. Times include loading the compiled kernels.")


def by_workers(environment: Environment, count: int) -> Run:
    settings = f"RECOMMENDATIONS |= { {'SHARDS': count, 'THREADS': 1, **NO_CUSTOMERS}!r}"
    with ExitStack() as stack:
        shared = environment | {"REDIS_URL": stack.enter_context(servers.redis()).url}
        workers = []
        for number in range(count):
            command = f"celery -A shop worker -P solo -l info -n worker{number} --without-mingle".split()
            folder = Path(mkdtemp(dir=shared["SHOP_STATE_DIR"]))
            workers.append(worker := Child(folder, *command, settings=settings, env=shared))
            stack.callback(worker.kill)
        for worker in workers:
            worker.wait_for("ready.")
        (run,) = step(shared, "by_workers")
        return run


def customers(database: str, lines: int) -> None:
    title = f"Full runs with and without customers, in {DATABASES[database]}"
    heading(title, ["lines", "customers"], ["rules", *TIMES, "beside none", "tuning, weekly"])
    for size in (lines // 20, lines // 5):
        with shop(database, size, customers=True) as environment:
            tuned, none = step(environment, "ours", ["full"] * 2, NO_CUSTOMERS)
            tuned_with, *runs = step(environment, "ours", ["full", "full", "one has a tenth"], WITH_CUSTOMERS)
        names = ("none", "four orders each", "one has a tenth of the orders")
        for name, run, first in zip(names, [none, *runs], [tuned, tuned_with, None], strict=True):
            tuning = f"{first['phases']['tune']:.2f}" if first else ""
            row(
                f"{size:,}",
                name,
                f"{run['rules']:,}",
                *times(run),
                f"{run['seconds'] / none['seconds']:.1f}×",
                tuning,
            )


def names(database: str, lines: int) -> None:
    title = f"Full runs with and without product names, in {DATABASES[database]}"
    heading(title, ["shop", "names"], ["rules", *TIMES, "beside none", "first run"])
    for source in ("eniac", "online_retail", lines // 10):
        with shop(database, source) as environment:
            first_plain, *plain = step(environment, "ours", ["full"] * 3, NO_NAMES)
            first_named, *named = step(environment, "ours", ["full"] * 3 + ["one renamed"] * 2, {})
        label = source if isinstance(source, str) else f"{source:,} synthetic lines"
        for name, run, first in (
            ("no", best(plain), first_plain),
            ("yes", best(named[:2]), first_named),
            ("yes, one of them changed", best(named[2:]), first_named),
        ):
            ratio = f"{run['seconds'] / best(plain)['seconds']:.1f}×"
            row(label, name, f"{run['rules']:,}", *times(run), ratio, f"{first['seconds']:.2f}")
    print("\nThe best of two runs each. A first run also loads the compiled kernels and tunes the ranking.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument(
        "--database", choices=DATABASES, help="default: both for the recipe, and else PostgreSQL"
    )
    parser.add_argument("--lines", type=int, default=10_000_000)
    arguments = parser.parse_args()
    parts, lines = arguments.parts or PARTS, arguments.lines
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    databases = [arguments.database] if arguments.database else list(DATABASES)
    compile_kernels()
    if "recipe" in parts:
        recipe(databases)
    with ExitStack() as stack:
        large_shop = cache(lambda database: stack.enter_context(shop(database, lines)))
        if "scale" in parts:
            scale(databases[0], large_shop(databases[0]), lines)
        if "shards" in parts:
            # So that none of the measured runs tunes, and each retires a whole run.
            step(large_shop("postgresql"), "ours", ["full"] * 2, NO_CUSTOMERS)
            shards(large_shop("postgresql"), lines)
    if "customers" in parts:
        customers(databases[0], lines)
    if "names" in parts:
        names(databases[0], lines)


if __name__ == "__main__":
    main()
