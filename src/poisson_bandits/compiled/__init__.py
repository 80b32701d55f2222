"""The decorators through which all code reaches numba."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

# Division by zero gives inf, and a*b+c may be fused. Nothing else about IEEE arithmetic is relaxed.
_ARITHMETIC = {"error_model": "numpy", "fastmath": {"contract"}}


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, quicker to read, and such that a kernel which cannot be saved still runs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, which is a third of a command's time.
        # Machine code needs only the runtime, and the compiler loads the rest for itself.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            with contextlib.suppress(OSError):
                self.flush()  # the index is written first, and may now name an older file


def formula[Function: Callable[..., Any]](function: Function) -> Function:
    """Leave a function as plain Python, and let kernels inline it too. It may not allocate."""
    # Without reference counts, passing an array to a helper costs no atomic operations.
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **_ARITHMETIC)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, release the GIL in it, and cache it. It may not allocate."""
    return _compiled(function, allocates=False)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """The same for one that makes arrays, and so must count references to all of them."""
    return _compiled(function, allocates=True)


def _compiled[Function: Callable[..., Any]](function: Function, allocates: bool) -> Function:
    # numba checks only the kernel's own file, so an edited callee would leave it stale. The
    # qualified name goes into the name of the cache file.
    function.__qualname__ += f"_{_source_digest()}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=allocates, **_ARITHMETIC)(
        function
    )
    with contextlib.suppress(RuntimeError):  # nowhere to write: run uncached
        dispatcher._cache = _Cache(function)  # as enable_caching does with its own class
    return cast(Function, dispatcher)


@functools.cache
def _source_digest() -> str:
    """Fingerprint every file that kernels draw on: all that name ``poisson_bandits.compiled``."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = b"".join(source for source in sources if __name__.encode() in source)
    return hashlib.sha256(compiled).hexdigest()[:12]
