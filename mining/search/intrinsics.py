"""Processor instructions that numba has no name for. LLVM picks each one's form for the machine."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Int32 = ir.IntType(32)


def _popcount(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def _trailing_zeros(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, Int32, Int32, Int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = Int32(0), Int32(3), Int32(1)
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return types.void(array, types.int64), generate


popcount: Callable[[Any], int] = intrinsic(_popcount)
trailing_zeros: Callable[[Any], int] = intrinsic(_trailing_zeros)
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
