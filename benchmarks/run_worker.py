"""Measure a Celery worker for `benchmarks.runs`. Celery loads this module through CELERY_IMPORTS.

After each task the worker writes its CPU time, what it was spent on, and its peak memory.
"""

import json
import re
import sys
import time
from collections import Counter
from functools import wraps
from pathlib import Path
from typing import Any

from celery.signals import task_postrun, task_prerun, worker_init

figures: Counter[str] = Counter()
counting: list[str] = []


def megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def count_time(owner: Any, name: str, figure: str) -> None:
    """Towards "in shards" always, and towards any other figure only within a shard's own part."""
    original = getattr(owner, name)

    @wraps(original)
    def timed(*arguments: Any) -> Any:
        if figure != "in shards" and not counting:
            return original(*arguments)
        counting.append(figure)
        figures[figure] -= time.process_time()
        try:
            return original(*arguments)
        finally:
            figures[counting.pop()] += time.process_time()

    setattr(owner, name, timed)


@worker_init.connect
def load_everything(**kwargs: Any) -> None:
    """Imports and compiled kernels, which a worker loads once in its life."""
    import pyarrow as pa

    from mining import Recommender
    from mining.ranking import longer
    from mining.ranking.fit import Plan
    from mining.ranking.purchases import Purchases
    from recommendations import store
    from recommendations.runs import shards

    pa.array([0])
    Recommender.fit([[n % 7, n % 7 + 7, n % 14 + 14] for n in range(500)])
    divided = (shards.Reading, "read"), (store, "save_arrays"), (Plan, "mine"), (store.RuleWriter, "write")
    for owner, name in divided:
        count_time(owner, name, "divided")
    for owner, name in ((Purchases, "holders"), (longer, "sub_rule_confidence")):
        count_time(owner, name, "scans")  # inside `Plan.mine`, but over all the orders in every shard
    count_time(shards, "_take_part", "in shards")
    figures["imports_mb"] = megabytes("VmRSS")


@task_prerun.connect
def start(**kwargs: Any) -> None:
    figures["cpu"] -= time.process_time()


@task_postrun.connect
def report(**kwargs: Any) -> None:
    figures["cpu"] += time.process_time()
    figures["peak_mb"] = megabytes("VmHWM") - figures["imports_mb"]
    print(json.dumps(figures), file=sys.__stdout__, flush=True)
