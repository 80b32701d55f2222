"""Eight doubles at a time, for kernels made by ``poisson_bandits.compiled``.

LLVM will not vectorise a short loop with a loop of unknown length inside, which is what the
lattice has. So this gives numba LLVM's own vector type, which becomes AVX-512, AVX2 or NEON
instructions as the machine allows. ``+``, ``-``, ``*`` and ``/`` work on it and on floats mixed in.
Loads are not bounds-checked: callers pad their arrays.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic

WIDTH = 8
Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32 = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    empty = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, WIDTH)([0] * WIDTH))


def _first(builder: Any, count: Any) -> Any:
    """The mask of the first ``count`` lanes."""
    positions = ir.VectorType(count.type, WIDTH)(list(range(WIDTH)))
    return builder.icmp_signed("<", positions, _spread(builder, count))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, x) for x in operands))

    pairs = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]
    type_callable(operation)(lambda _: lambda a, b: _LANES if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(operation, *pair)(lower)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


@_intrinsic
def spread(_: Any, value: Any) -> Any:
    """A float in every lane."""
    return _LANES(types.float64), lambda context, builder, _, args: _spread(builder, args[0])


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight doubles of a contiguous array from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=8)

    return _LANES(array, types.intp), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any, count: Any) -> Any:
    """Write the first ``count`` lanes, and touch nothing beyond them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        operands = [args[2], address, _INT32(8), _first(builder, args[3])]
        prototype = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        name = f"llvm.masked.store.v{WIDTH}f64.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), operands)

    return types.void(array, types.intp, _LANES, types.intp), emit


@_intrinsic
def if_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """``then if left > right else otherwise``, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, x, y = (_spread(builder, value) for value in args)
        return builder.select(builder.fcmp_ordered(">", a, b), x, y)

    return _LANES(left, right, then, otherwise), emit


@_intrinsic
def any_greater(_: Any, left: Any, right: Any, count: Any) -> Any:
    """Whether ``left > right`` in any of the first ``count`` lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.and_(builder.fcmp_ordered(">", *args[:2]), _first(builder, args[2]))
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))

    return types.boolean(_LANES, _LANES, types.intp), emit
