"""Two machine instructions that numba lacks, for kernels made by ``poisson_bandits.compiled``."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@_intrinsic
def claim(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write an integer into a cell if it is 0, safely among threads. Returns what was there."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, *args[:2])
        return builder.extract_value(
            builder.cmpxchg(address, args[2].type(0), args[2], "monotonic"), 0
        )

    return array.dtype(array, types.intp, array.dtype), emit


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch a cell into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        operands = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, to keep, as data
        prototype = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0"), operands
        )

    return types.void(array, types.intp), emit
