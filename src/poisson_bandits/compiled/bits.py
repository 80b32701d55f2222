"""Sets as bit masks, for kernels made by ``poisson_bandits.compiled``."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set. It is unsigned, and so indexes with no check."""
    return types.uint64(types.int64), lambda _, builder, __, args: builder.cttz(
        args[0], cgutils.true_bit
    )


@_intrinsic
def bit_count(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])
