"""Run queries side by side, each thread on a connection of its own, where the database allows it."""

from collections.abc import Callable, Sequence
from itertools import count
from threading import Event
from typing import TypeVar

from django.db import connections

from mining.compiled import run_threads, thread_count
from recommendations import store
from recommendations.host.settings import config

MOST_THREADS = 4
IN_USE = 2  # connections: the run's own, and its heartbeat's

Result = TypeVar("Result")


def query_threads(alias: str) -> int:
    if not store.seen_by_threads(alias):
        return 1
    spare = pool.max_size - IN_USE if (pool := getattr(connections[alias], "pool", None)) else MOST_THREADS
    return max(min(thread_count(config().options().threads), MOST_THREADS, spare), 1)


def side_by_side(jobs: Sequence[Callable[[], Result]], threads: int) -> list[Result]:
    """The jobs' results, in order. An error drops the jobs that have not started."""
    threads = min(threads, len(jobs))
    if threads <= 1:
        return [job() for job in jobs]
    places, failed, results = count(), Event(), {}

    def work(thread: int) -> None:
        try:
            while not failed.is_set() and (place := next(places)) < len(jobs):
                results[place] = jobs[place]()
        except BaseException:
            failed.set()
            raise
        finally:
            connections.close_all()

    run_threads(work, range(threads), threads, on_failure=lambda error: failed.set())
    return [results[place] for place in range(len(jobs))]
