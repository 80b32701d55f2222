"""A solved lattice, and the threads that solve a large one."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from poisson_bandits.model.arrays import Arrays
from poisson_bandits.progress import Report
from poisson_bandits.solvers.lattice.layout import DUMMIES, PADDING, allocate, build
from poisson_bandits.solvers.lattice.sweep import sweep

_SMALL_TABLE = 400_000  # states; below this, threads cost more than they save
_SLAB = 100_000  # states; enough work to hide a hand-over between threads
_MOST_SLABS = 400


def node_counts(arrays: Arrays, resolution: int) -> list[int]:
    """The live nodes on each axis. A belief that silence does not move needs only one."""
    contenders = (arrays.ranked[z] for z in arrays.contenders)
    return [1 if p.good_rate == p.bad_rate else resolution for p in contenders]


class Tables:
    """The value of every state of a lattice, measured from the problem's baseline.

    With ``second_order=False`` each is a proved upper bound.
    """

    def __init__(
        self,
        arrays: Arrays,
        resolution: int,
        *,
        second_order: bool = True,
        threads: int = 1,
        report: Report | None = None,
    ) -> None:
        self.arrays, self.resolution = arrays, resolution
        nodes = self._lay_out(node_counts(arrays, resolution), second_order)
        sizes = [1] * DUMMIES + [count + 1 for count in nodes]
        for rank in range(DUMMIES, len(sizes) + 1):
            self._solve_table(sizes[:rank], threads, report if rank == len(sizes) else None)
        self.value = float(self.values[-1 - PADDING])

    def _lay_out(self, nodes: list[int], second_order: bool) -> list[int]:
        """Describe the lattice. Returns the live nodes on each axis, which a subclass may alter."""
        arrays = self.arrays
        self.axes, self.shape, self.terms, self.values = allocate(nodes)
        settings = arrays.floor, arrays.discount_rate, second_order
        build(self.axes, self.shape, self.terms, arrays.contending, *settings)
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
        diagonals = math.prod(sizes[:-2]) * (sizes[-2] + sizes[-1] - 1)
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
        ready = [threading.Semaphore(0) for _ in range(strips + 1)]
        stopped = threading.Event()

        def work(strip: int) -> None:
            try:
                for slab in range(slabs):
                    if strip:
                        ready[strip].acquire()
                    if stopped.is_set():
                        return
                    offset = slab * per_slab
                    self._sweep(rank, offset + edges[strip], offset + edges[strip + 1])
                    ready[strip + 1].release()
                    if report and not strip:
                        report((slab + 1) / slabs)
            except BaseException:
                stopped.set()
                raise
            finally:
                ready[strip + 1].release(slabs)

        with ThreadPoolExecutor(strips) as pool:
            followers = [pool.submit(work, strip) for strip in range(1, strips)]
            work(0)  # on this thread, which is the one that sees Ctrl-C
            for follower in followers:
                follower.result()
