"""Compiled kernels, and the threads that run them.

Only this file imports numba. Some options in `_compile` and `step` are not documented, so
pyproject.toml bounds the version.

Kernels release the GIL and run on a plain thread pool: numba's own `parallel=True` can kill a forked
worker. numba's cache does not notice a change in another file, so a kernel calls only its own file's steps,
apart from `popcount`, which has no reason to change.
With NUMBA_DISABLE_JIT=1 kernels run as Python, so each must be right both ways.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from mining.validation import whole_number

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk where that is possible.

    A kernel allocates nothing, so need not count references: quicker to compile and to run.
    """
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # compiled arithmetic wraps in silence
    compiled = _compile(function, nogil=True)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A part of a kernel: inlined there, and not callable from Python."""
    return cast(Function, _compile(function, forceinline=True, no_cpython_wrapper=True))


def _compile(function: Function, **options: bool) -> Any:
    options |= {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True}
    return numba.jit(error_model="numpy", **options)(function)


def read_only(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A caller's array in one form, since numba compiles a kernel anew for each."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def thread_count(threads: int | None = None) -> int:
    """`threads`, or else the number of cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_threads(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int | None = None,
    on_failure: Callable[[BaseException], None] = lambda failure: None,
) -> list[Result]:
    """`work(task)` for each task, in the tasks' order.

    An error or Ctrl-C drops the tasks not yet started, and `on_failure` can tell running ones to stop.
    """
    tasks = list(tasks)
    workers = min(thread_count(threads), len(tasks))
    if workers <= 1:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(workers, thread_name_prefix="mining")
    try:
        return list(pool.map(work, tasks))
    except BaseException as failure:
        on_failure(failure)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
