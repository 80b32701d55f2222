"""A solved lattice: all its values, or only the one at the start."""

from collections.abc import Iterable

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.model.arrays import Arrays, Integers, Records
from poisson_bandits.progress import Report, thread_count
from poisson_bandits.solvers.lattice.grid import Setting
from poisson_bandits.solvers.lattice.layout import (
    DUMMIES,
    START,
    describe,
    diagonal_count,
    prior_position,
)
from poisson_bandits.solvers.lattice.pipeline import SMALL_TABLE, solve_tables
from poisson_bandits.solvers.lattice.sizes import node_counts, state_count
from poisson_bandits.solvers.lattice.sweep import sweep


class Tables:
    """The value of every state of a second-order lattice, measured from the problem's baseline."""

    def __init__(self, arrays: Arrays, resolution: int, *, threads: int = 1) -> None:
        self.arrays, self.resolution = arrays, resolution
        self._lay_out(node_counts(arrays, resolution))
        lattice = self.axes, self.shape, self.terms, self.values, *_setting(arrays)[1:]
        self.value = solve_tables(lattice, threads, None)

    def __reduce__(self) -> tuple[object, ...]:
        """Solving again is about as fast as reading the values back, so they are not pickled."""
        return Tables, (self.arrays, self.resolution)

    def _lay_out(self, nodes: list[int]) -> None:
        arrays, counts = self.arrays, np.array(nodes, np.int64)
        self.axes, self.shape, self.terms, length = describe(
            arrays.contending, counts, _setting(arrays), 0, False
        )
        self.values = np.zeros(length)


def lattice_value(
    arrays: Arrays,
    nodes: list[int],
    two_point: Iterable[int] = (),
    threads: int | None = 1,
    report: Report | None = None,
) -> float:
    """The value at the start, from rolling tables.

    The axes named in ``two_point`` are first order. If all are, the value is a proved upper bound.
    """
    counts, setting = np.array(nodes, np.int64), _setting(arrays)
    mask = sum([1 << axis for axis in two_point])
    if len(nodes) <= 2 or state_count(nodes) < SMALL_TABLE:
        return _in_one_call(arrays.contending, counts, setting, mask)
    axes, shape, terms, length = describe(arrays.contending, counts, setting, mask, True)
    lattice = axes, shape, terms, np.zeros(length), *setting[1:]
    return solve_tables(lattice, thread_count(threads), report)


def _setting(arrays: Arrays) -> Setting:
    return arrays.floor, arrays.discount_rate, arrays.entanglement


@kernel
def _in_one_call(projects: Records, nodes: Integers, setting: Setting, two_point: int) -> float:
    # Literals for rolling and begin would have their callees compiled a second time.
    axes, shape, terms, length = describe(projects, nodes, setting, two_point, two_point >= 0)
    values = np.zeros(length)
    for rank in range(DUMMIES, len(shape)):
        begin, end = shape[0, START], diagonal_count(shape, rank)
        sweep(axes, shape, terms, values, setting[1], setting[2], rank, begin, end)
    return float(values[prior_position(shape)])
