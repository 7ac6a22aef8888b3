"""What one search may spend, and the check that stops it."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mining.compiled import Result, Task, run_threads, thread_count
from mining.errors import BudgetExceededError
from mining.validation import number, whole_number

MAX_ITEMSETS = 20_000_000
MAX_RULES = 20_000_000
MAX_MEMORY_MB = 2048
MOST_ITEMSETS_POSSIBLE = 1_000_000_000  # an itemset's number, and its tail's, must fit 32 bits

FEWER_ITEMSETS = "Raise min_support or min_count, or lower max_length"
FEWER_RULES = "Raise min_support, min_confidence or min_lift, or set top_k"


class Budget:
    """Shared by a search's threads. Each calls `check` between kernel calls, which are kept short."""

    def __init__(
        self, max_itemsets: int, max_memory_mb: float, max_seconds: float | None, threads: int | None
    ) -> None:
        self.max_itemsets = whole_number("max_itemsets", max_itemsets, at_most=MOST_ITEMSETS_POSSIBLE)
        self.max_memory_mb = number("max_memory_mb", max_memory_mb, positive=True)
        self.max_seconds = (
            math.inf if max_seconds is None else number("max_seconds", max_seconds, positive=True)
        )
        self.threads = thread_count(threads)
        self._deadline = time.monotonic() + self.max_seconds
        self._itemsets = 0
        self._bytes = 0
        self._lock = threading.Lock()
        self._failure: BaseException | None = None
        self._origin: TracebackType | None = None

    @classmethod
    def unlimited(cls, threads: int | None) -> Self:
        return cls(MOST_ITEMSETS_POSSIBLE, math.inf, None, threads)

    def check(self) -> None:
        if self._failure is not None:
            raise self._failure.with_traceback(self._origin)  # or each dropped task would lengthen it
        if time.monotonic() > self._deadline:
            exceeded("max_seconds", self.max_seconds, FEWER_ITEMSETS)

    def add_itemsets(self, found: int) -> None:
        with self._lock:
            self._itemsets += found
        if self._itemsets > self.max_itemsets:
            exceeded("max_itemsets", self.max_itemsets, FEWER_ITEMSETS)

    def reserve(self, size: int) -> None:
        """Count `size` bytes before they are allocated; a negative size gives them back."""
        with self._lock:
            self._bytes += size
        if size > 0 and self._bytes > self.max_memory_mb * 2**20:
            exceeded("max_memory_mb", self.max_memory_mb, FEWER_ITEMSETS)

    def array(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        """An uninitialised array, counted against the memory budget."""
        self.reserve(int(size) * np.dtype(dtype).itemsize)
        return np.empty(size, dtype)

    def run(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Run the tasks on the search's threads. The first failure, or Ctrl-C, stops them all."""

        def checked(task: Task) -> Result:
            self.check()
            try:
                return work(task)
            except Exception as failure:
                self._stop(failure)
                raise

        return run_threads(checked, tasks, self.threads, on_failure=self._stop)

    def _stop(self, failure: BaseException) -> None:
        if self._failure is None:
            self._origin, self._failure = failure.__traceback__, failure


def exceeded(setting: str, limit: float, remedy: str) -> NoReturn:
    message = f"The search would pass {setting}={limit:,.10g}. {remedy}; or raise {setting}."
    raise BudgetExceededError(message, setting)


@contextmanager
def memory_errors_explained() -> Iterator[None]:
    """The process may be allowed less memory than the budget is."""
    try:
        yield
    except MemoryError:
        message = f"The process ran out of memory before max_memory_mb was reached. {FEWER_ITEMSETS}."
        raise BudgetExceededError(message, "max_memory_mb") from None
