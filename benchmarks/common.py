"""What the benchmarks share: the tests' problem generators, and a clock."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import cases
import dated
import news
from advice_audit import Audit
from audit import audit
from wider_audit import WiderAudit

__all__ = [
    "Audit",
    "WiderAudit",
    "audit",
    "cases",
    "dated",
    "duration",
    "geometric_mean",
    "news",
    "seconds",
]


def seconds(
    job: Callable[[], object],
    patience: float = 0.05,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The least time of up to 20 runs, which stop once they have used up the patience."""
    times: list[float] = []
    while len(times) < 20 and sum(times) < patience:
        began = clock()
        job()
        times.append(clock() - began)
    return min(times)


def geometric_mean(values: np.ndarray) -> float:
    return float(np.exp(np.log(values).mean()))


def duration(time: float) -> str:
    scale, unit = (1, "s") if time >= 0.9995 else (1e3, "ms") if time >= 0.9995e-3 else (1e6, "µs")
    return f"{time * scale:.3g} {unit}"
