"""Time a function in a process of its own, with its peak memory and a time limit. Linux only."""

import ctypes
import gc
import multiprocessing
import os
import re
import resource
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

MEMORY_LIMIT = 12 * 2**30
FEWEST_RUNS, MOST_RUNS = 2, 7
REPEAT_FOR_SECONDS = 0.5


@dataclass(frozen=True)
class Measurement:
    seconds: float  # the best run
    megabytes: float  # the first run's peak, beyond imports and input
    summary: Any

    @property
    def milliseconds(self) -> float:
        return 1000 * self.seconds


def measure(
    prepare: Callable[[], Callable[[], Any]], summarise: Callable[[Any], Any], limit: float
) -> Measurement | str:
    """Time what `prepare` returns, or say why that failed. Neither `prepare` nor `summarise` is timed."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_measure, args=(prepare, summarise, limit, sender))
    child.start()
    sender.close()
    try:
        outcome: Measurement | str = receiver.recv()
    except EOFError:
        child.join()
        return f"over {limit:.3g} s" if child.exitcode == -signal.SIGALRM else f"failed ({child.exitcode})"
    child.join()
    return outcome


def _measure(
    prepare: Callable[[], Callable[[], Any]],
    summarise: Callable[[Any], Any],
    limit: float,
    sender: Connection,
) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    run = prepare()
    gc.disable()  # as timeit does; it favours the miners that return Python objects
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _peak_megabytes()
    signal.setitimer(signal.ITIMER_REAL, limit)  # ends the process, even inside compiled code
    try:
        seconds, result = _timed(run)
    except MemoryError:
        sender.send("out of memory")
        os._exit(0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    megabytes, times = _peak_megabytes() - before, [seconds]
    summary = summarise(result)
    del result
    while len(times) < FEWEST_RUNS or (len(times) < MOST_RUNS and sum(times) < REPEAT_FOR_SECONDS):
        times.append(_timed(run)[0])
    sender.send(Measurement(min(times), megabytes, summary))


def _timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
