"""Compiled kernels, and the threads that run them.

Only this file imports numba. The options in `_compile` and `step`, `ExternalFunction` and `make_array` are
internals, so pyproject.toml bounds the version.

Kernels release the GIL and run on a plain thread pool: numba's own `parallel=True` can kill a forked
worker. numba's cache does not notice a change in another file, so a kernel calls only its own file's steps.
With NUMBA_DISABLE_JIT=1 kernels run as Python, so each must be right both ways.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from mining.validation import whole_number

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")

COMPILING = not numba.config.DISABLE_JIT
LANES = 16
BIT, INT32, INT64 = map(ir.IntType, (1, 32, 64))


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile on first call, and keep the machine code on disk where that is possible.

    A kernel allocates nothing, so need not count references: quicker to compile and to run.
    """
    if not COMPILING:
        return np.errstate(all="ignore")(function)  # compiled arithmetic wraps in silence
    compiled = _compile(function, nogil=nogil)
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


def c_function(name: str, argument_count: int, *, returns: bool = True) -> Callable[..., int]:
    """A function of Python's stable C API whose arguments and result are addresses or sizes."""
    result = types.intp if returns else types.void
    return cast(Callable[..., int], types.ExternalFunction(name, result(*[types.intp] * argument_count)))


# Processor instructions that numba has no name for. LLVM picks each one's form for the machine.


def _popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, arguments: builder.ctpop(*arguments)


def _trailing_zeros(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, arguments: builder.cttz(*arguments, BIT(0))


def _address(context: Any, builder: Any, target: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of `array[index]`, as a pointer to a `target`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), target.as_pointer())


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, ir.IntType(8), array, *arguments)
        kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, into_every_cache, as_data = INT32(0), INT32(3), INT32(1)
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return types.void(array, types.int64), generate


def _copy_lanes(typing: Any, source: Any, start: Any, target: Any, target_start: Any) -> Any:
    """Copy `LANES` 32-bit numbers at once. Gives the place of the first 0 among them, or else `LANES`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(INT32, LANES)
        numbers = builder.load(_address(context, builder, vector, source, *arguments[:2]), align=4)
        builder.store(numbers, _address(context, builder, vector, target, *arguments[2:]), align=4)
        zeros = builder.bitcast(builder.icmp_unsigned("==", numbers, vector(None)), ir.IntType(LANES))
        return builder.zext(builder.cttz(zeros, BIT(0)), INT64)

    return types.int64(source, types.int64, target, types.int64), generate


def _copy_lanes_in_python(source: Any, start: int, target: Any, target_start: int) -> int:
    numbers = source[start : start + LANES].tolist()
    target[target_start : target_start + LANES] = numbers
    return [*numbers, 0].index(0)


def _instruction(compiled: Callable[..., Any], in_python: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(compiled)) if COMPILING else in_python


popcount = _instruction(_popcount, lambda word: int(word).bit_count())
trailing_zeros = _instruction(_trailing_zeros, lambda word: (int(word) & -int(word)).bit_length() - 1)
copy_lanes = _instruction(_copy_lanes, _copy_lanes_in_python)
prefetch = _instruction(_prefetch, lambda array, index: None)
