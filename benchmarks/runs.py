"""A whole run, from the database to published rules, with the old ones retired.

    python -m benchmarks.runs [recipe] [scale] [shards] [--database NAME] [--lines N]

recipe  retail, beside `values_list`, pyfim and `bulk_create` at the same thresholds
scale   synthetic orders over 100,000 products with default settings, at a tenth of --lines and at --lines
shards  two single-threaded Celery workers beside one, on the larger history in PostgreSQL

PostgreSQL and Redis are throwaway servers with their default settings, on this machine.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from benchmarks.run_steps import THRESHOLDS
from tests import servers
from tests.children import Child

PARTS = ("recipe", "scale", "shards")
DATABASES = {"postgresql": "PostgreSQL", "sqlite": "SQLite"}
PHASES = ("read", "tune", "mine", "write", "publish", "retire")
TIMES = ["seconds", *PHASES]

Environment = dict[str, str]
Run = dict[str, Any]


@contextmanager
def shop(database: str, lines: int | None) -> Iterator[Environment]:
    """The environment of a shop with so many synthetic lines, or with retail's."""
    with ExitStack() as stack:
        url = stack.enter_context(servers.postgresql()).url if database == "postgresql" else ""
        state = stack.enter_context(TemporaryDirectory())
        environment = {"DATABASE_URL": url, "SHOP_STATE_DIR": state, "REDIS_URL": "", "SHOP_DEBUG": ""}
        step(environment, "load", lines)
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
    for overrides in ({}, THRESHOLDS):
        with shop("sqlite", 100_000) as environment:
            step(environment, "ours", 1, overrides)


def recipe(databases: list[str]) -> None:
    title = "Retail: every pair rule seen in 5 orders"
    heading(title, ["database", "run"], ["rules", *TIMES, "speed-up"])
    for database in databases:
        with shop(database, None) as environment:
            first, _, *later, _ = step(environment, "ours", 4, THRESHOLDS)
            peer = best(step(environment, "recipe", 2))
        if peer["rules"] != first["rules"]:
            raise SystemExit(f"The recipe found {peer['rules']:,} rules, and the run {first['rules']:,}.")
        for name, run in {"hand-made recipe": peer, "ours": best(later), "ours, first ever": first}.items():
            speed = f"{peer['seconds'] / run['seconds']:.1f}×"
            row(DATABASES[database], name, f"{run['rules']:,}", *times(run), speed)
    print("\nThe best of two runs each. Ours also retires a run's rules; the first ever loads the compiled")
    print("kernels and tunes the ranking, which later runs reuse for a week.")


def scale(databases: list[str], lines: int, large_shop: Callable[[], Environment]) -> None:
    title = "Synthetic orders over 100,000 products, default settings"
    heading(title, ["database", "lines", "run"], ["rules", *TIMES, "rule rows", "table MB", "peak MB"])
    verdicts = []
    for database in databases:
        found = []
        for size in (lines // 10, lines):
            with ExitStack() as stack:
                is_shared = (database, size) == ("postgresql", lines)
                environment = large_shop() if is_shared else stack.enter_context(shop(database, size))
                found.append(runs := step(environment, "ours", 3 if size == lines else 5, {}))
            for name, run in zip(["1, tunes", *range(2, len(runs)), "unchanged"], runs, strict=True):
                sizes = [f"{run[key]:,.0f}" for key in ("rows", "table_mb", "peak_mb")]
                row(DATABASES[database], f"{size:,}", name, f"{run['rules']:,}", *times(run), *sizes)
        small, large = ([runs[0]["seconds"], runs[2]["seconds"]] for runs in found)
        verdicts.append(
            f"On {DATABASES[database]}, ten times the lines take {large[0] / small[0]:.1f}× as long in the "
            f"first run, and {large[1] / small[1]:.1f}× in the third, which retires old rules."
        )
    print("", *verdicts, sep="\n")


def shards(environment: Environment, lines: int) -> None:
    title = f"Single-threaded workers on {lines:,} synthetic lines"
    heading(title, ["workers"], ["rules", *TIMES, "seconds a shard"])
    for count in (1, 2):
        with ExitStack() as stack:
            shared = environment | {"REDIS_URL": stack.enter_context(servers.redis()).url}
            settings = f"RECOMMENDATIONS |= {{'SHARDS': {count}, 'THREADS': 1}}"
            for number in range(count):
                folder = Path(mkdtemp(dir=shared["SHOP_STATE_DIR"]))
                command = f"celery -A shop worker -P solo -l info -n worker{number}".split()
                worker = Child(folder, *command, settings=settings, env=shared)
                stack.callback(worker.kill)
                worker.wait_for("ready.")
            run = step(shared, "by_workers", 2)[1]
        each = ", ".join(f"{seconds:.2f}" for seconds in run["shards"])
        row(count, f"{run['rules']:,}", *times(run), each)
    print("\nOne run each, after one that warms the workers up.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--database", choices=DATABASES, help="default: both")
    parser.add_argument("--lines", type=int, default=10_000_000)
    arguments = parser.parse_args()
    parts, lines = arguments.parts or PARTS, arguments.lines
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    databases = [arguments.database] if arguments.database else list(DATABASES)
    compile_kernels()
    with ExitStack() as stack:
        large_shop = cache(lambda: stack.enter_context(shop("postgresql", lines)))
        if "recipe" in parts:
            recipe(databases)
        if "scale" in parts:
            scale(databases, lines, large_shop)
        if "shards" in parts:
            shards(large_shop(), lines)


if __name__ == "__main__":
    main()
