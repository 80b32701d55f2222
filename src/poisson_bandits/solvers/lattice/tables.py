"""A solved lattice, and the threads that solve a large one."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.model.arrays import Arrays, Record, Records
from poisson_bandits.progress import Report, thread_count
from poisson_bandits.solvers.lattice.grid import Setting
from poisson_bandits.solvers.lattice.layout import (
    DUMMIES,
    RING,
    ROLLS,
    START,
    describe,
    diagonal_count,
    prior_position,
    state_count,
)
from poisson_bandits.solvers.lattice.sweep import sweep

MOST_KEPT = 100_000_000  # states that are kept whole: 0.8 GB
_SMALL_TABLE = 400_000  # states; below this, threads cost more than they save
_SLAB = 100_000  # states; enough work to hide a hand-over between threads
_MOST_SLABS = 4000


@formula
def _live_nodes(project: Record, resolution: int) -> int:
    """A belief that silence does not move needs only one node."""
    return 1 if project.good_rate == project.bad_rate else resolution


def node_counts(arrays: Arrays, resolution: int) -> list[int]:
    """The live nodes on each axis."""
    return [_live_nodes(arrays.ranked[z], resolution) for z in arrays.contenders]


def lattice_value(
    arrays: Arrays,
    resolution: int,
    threads: int | None = 1,
    *,
    second_order: bool = True,
    report: Report | None = None,
) -> "tuple[float, Tables | None]":
    """The value at the start, and the tables if they were worth building.

    Two projects, or few states, take one call on one thread and keep only what they must.
    """
    size = 0 if len(arrays.contenders) <= 2 else state_count(node_counts(arrays, resolution))
    if size < _SMALL_TABLE:
        return _value_alone(arrays.contending, resolution, _setting(arrays), second_order), None
    rolling = size > MOST_KEPT or not second_order
    tables = Tables(
        arrays,
        resolution,
        second_order=second_order,
        rolling=rolling,
        threads=thread_count(threads),
        report=report,
    )
    return tables.value, None if rolling else tables


def _setting(arrays: Arrays) -> Setting:
    return arrays.floor, arrays.discount_rate, arrays.entanglement


@kernel
def _value_alone(projects: Records, resolution: int, setting: Setting, second_order: bool) -> float:
    nodes = np.zeros(len(projects), np.int64)
    for z in range(len(projects)):
        nodes[z] = _live_nodes(projects[z], resolution)
    axes, shape, terms, length = describe(projects, nodes, setting, second_order, resolution > 0)
    values = np.zeros(length)
    for rank in range(DUMMIES, len(shape)):
        # Literals here, and for rolling above, would have their callees compiled a second time.
        begin, end = shape[0, START], diagonal_count(shape, rank)
        sweep(axes, shape, terms, values, setting[1], setting[2], rank, begin, end)
    return float(values[prior_position(shape)])


class Tables:
    """The value of every state of a lattice, measured from the problem's baseline.

    With ``second_order=False`` each is a proved upper bound. With ``rolling``, the last table is
    overwritten as it is solved, and only ``value`` can be read.
    """

    def __init__(
        self,
        arrays: Arrays,
        resolution: int,
        *,
        second_order: bool = True,
        rolling: bool = False,
        threads: int = 1,
        report: Report | None = None,
    ) -> None:
        self.arrays, self.resolution, self._rolling = arrays, resolution, rolling
        nodes = self._lay_out(node_counts(arrays, resolution), second_order)
        sizes = [1] * DUMMIES + [count + 1 for count in nodes]
        for rank in range(DUMMIES, len(sizes) + 1):
            self._solve_table(sizes[:rank], threads, report if rank == len(sizes) else None)
        self.value = float(self.values[prior_position(self.shape)])
        self._second_order = second_order

    def __reduce__(self) -> tuple[object, ...]:
        """Solving again is about as fast as reading the values back, so they are not pickled."""
        return partial(Tables, second_order=self._second_order), (self.arrays, self.resolution)

    def _lay_out(self, nodes: list[int], second_order: bool) -> list[int]:
        """Describe the lattice. Returns the live nodes on each axis, which a subclass may alter."""
        arrays, counts = self.arrays, np.array(nodes, np.int64)
        described = describe(
            arrays.contending, counts, _setting(arrays), second_order, self._rolling
        )
        self.axes, self.shape, self.terms, length = described
        self.values = np.zeros(length)
        return nodes

    def _sweep(self, rank: int, begin: int, end: int) -> None:
        settings = self.arrays.discount_rate, self.arrays.entanglement
        sweep(self.axes, self.shape, self.terms, self.values, *settings, rank, begin, end)

    def _solve_table(self, sizes: list[int], threads: int, report: Report | None) -> None:
        """Cut the table into slabs along its leading axes, and each slab into a strip a thread.

        A strip needs only the same strip of earlier slabs and the earlier strips of its own, so
        the threads form a pipeline. No state's arithmetic depends on how many there are.
        """
        rank, states = len(sizes), math.prod(sizes)
        diagonals = diagonal_count(self.shape, rank)
        if states < _SMALL_TABLE:
            self._sweep(rank, 0, diagonals)
            return
        slabs = 1
        for size in sizes[:-2]:
            if slabs < 8 or (slabs * size <= _MOST_SLABS and states > slabs * size * _SLAB):
                slabs *= size
            else:
                break
        per_slab = diagonals // slabs
        strips = min(threads, slabs, per_slab, max(states // slabs // 4000, 1))
        edges = np.linspace(0, per_slab, strips + 1).astype(int).tolist()
        # In a rolling table, the first strip must not overwrite what the last has yet to read.
        lead = RING * slabs // sizes[DUMMIES] if self.shape[rank, ROLLS] else slabs
        ready = [threading.Semaphore(0 if strip else lead) for strip in range(strips)]
        stopped = threading.Event()

        def work(strip: int) -> None:
            try:
                for slab in range(slabs):
                    ready[strip].acquire()
                    if stopped.is_set():
                        return
                    offset = slab * per_slab
                    self._sweep(rank, offset + edges[strip], offset + edges[strip + 1])
                    ready[(strip + 1) % strips].release()
                    if report and not strip:
                        report((slab + 1) / slabs)
            except BaseException:
                stopped.set()
                raise
            finally:
                ready[(strip + 1) % strips].release(slabs)

        with ThreadPoolExecutor(strips) as pool:
            followers = [pool.submit(work, strip) for strip in range(1, strips)]
            work(0)  # on this thread, which is the one that sees Ctrl-C
            for follower in followers:
                follower.result()
