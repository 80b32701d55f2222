"""The backward pass over all of a lattice's tables, with threads for the large ones."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from poisson_bandits.progress import Report, thread_count
from poisson_bandits.solvers.lattice.layout import (
    DUMMIES,
    RING,
    ROLLS,
    SIZE,
    Lattice,
    prior_position,
)
from poisson_bandits.solvers.lattice.sweep import sweep

SMALL_TABLE = 300_000  # states; below this, threads cost more than they save
_SLAB = 100_000  # states; enough work to hide a hand-over between threads
_LONE_SLAB = 2_000_000
_FEWEST_SLABS, _MOST_SLABS = 8, 4000
_STRIP = 4000  # states; the least that a thread takes of a slab


def solve_tables(lattice: Lattice, threads: int | None, report: Report | None) -> float:
    """Fill in the values, and return the one at the start."""
    top, sizes = len(lattice.axes), lattice.shape[:, SIZE].tolist()
    for rank in range(DUMMIES, top + 1):
        _solve_table(lattice, sizes[:rank], threads, report if rank == top else None)
    return float(lattice.values[prior_position(lattice.shape)])


def _solve_table(
    lattice: Lattice, sizes: list[int], threads: int | None, report: Report | None
) -> None:
    """Cut the table into slabs along its leading axes, and each slab into a strip a thread.

    A strip needs only the same strip of earlier slabs and the earlier strips of its own, so
    the threads form a pipeline. No state's arithmetic depends on how many there are.
    """
    shape, rank = lattice.shape, len(sizes)
    states, diagonals = math.prod(sizes), math.prod(sizes[:-2]) * (sizes[-2] + sizes[-1] - 1)
    if states < SMALL_TABLE:
        sweep(lattice, rank, 0, diagonals)
        return
    slabs = 1
    for size in sizes[:-2]:
        if slabs < _FEWEST_SLABS or (slabs * size <= _MOST_SLABS and states > slabs * size * _SLAB):
            slabs *= size
        else:
            break
    per_slab = diagonals // slabs
    strips = min(thread_count(threads), slabs, per_slab, max(states // slabs // _STRIP, 1))
    if strips == 1:  # then slabs serve only to report progress, and to let Ctrl-C through
        slabs = min(slabs, math.ceil(states / _LONE_SLAB))
        for slab in range(slabs):
            sweep(lattice, rank, diagonals * slab // slabs, diagonals * (slab + 1) // slabs)
            if report:
                report((slab + 1) / slabs)
        return
    edges = np.linspace(0, per_slab, strips + 1).astype(int).tolist()
    # In a rolling table, the first strip must not overwrite what the last has yet to read.
    lead = RING * slabs // sizes[DUMMIES] if shape[rank, ROLLS] else slabs
    ready = [threading.Semaphore(0 if strip else lead) for strip in range(strips)]
    stopped = threading.Event()

    def work(strip: int) -> None:
        try:
            for slab in range(slabs):
                ready[strip].acquire()
                if stopped.is_set():
                    return
                offset = slab * per_slab
                sweep(lattice, rank, offset + edges[strip], offset + edges[strip + 1])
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
