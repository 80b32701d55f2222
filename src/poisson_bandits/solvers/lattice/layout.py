"""Where each state's value is kept.

Contenders are ranked by reward. Good news on one makes all below it irrelevant, and bad news never
raises the floor. So there is one table for each known payoff, over the axes ranked above it, and
all tables share one flat array. Two axes of a single node come first, so that every table has a
last two axes. Their plane is stored by anti-diagonals, whose nodes do not depend on one another.
"""

from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.compiled.lanes import WIDTH
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.solvers.lattice.grid import (
    FLOW,
    ROWS,
    UNRUNNABLE,
    Setting,
    link_nodes,
    place_nodes,
)

DUMMIES = 2
PADDING = WIDTH  # unused values before the first table and after the last
# Columns of ``shape``. Row ``a`` describes axis ``a``, and the table over the axes before it.
# DIAGONALS + d is where diagonal d of that table's plane would have its node 0.
SIZE, START, ROLLS, DIAGONALS = 0, 1, 2, 5
# Columns of ``terms``: the known payoff of the table, and the cost of attention on the axis.
KNOWN, COST = 0, 1

# A rolling table keeps this many of its latest slices. Each needs only the two before it.
RING = 4


class Lattice(NamedTuple):
    """A lattice as kernels see it. Values are measured from the problem's baseline."""

    axes: Floats
    shape: Integers
    terms: Floats
    values: Floats
    discount_rate: float
    entanglement: float


def lay_out(
    projects: Records, nodes: Integers, setting: Setting, two_point: int = 0, rolling: bool = False
) -> Lattice:
    """An unsolved lattice: see ``describe``."""
    axes, shape, terms, length = describe(projects, nodes, setting, two_point, rolling)
    return Lattice(
        axes, shape, terms, np.zeros(length), setting.discount_rate, setting.entanglement
    )


@allocating_kernel
def describe(
    projects: Records, nodes: Integers, setting: Setting, two_point: int, rolling: bool
) -> tuple[Floats, Integers, Floats, int]:
    """The axes, shape and terms of a lattice with those live nodes, and the length of its values.

    The bits of ``two_point`` mark the axes that are first order.

    With ``rolling`` the last table serves only to find the value at the start. It keeps its latest
    diagonals if it is a single plane, and else the latest nodes of its first axis. Vector loads
    overrun, so all arrays are padded, and the values must start as zeros.
    """
    top, longest = len(nodes) + DUMMIES, 1
    for count in nodes:
        longest = max(longest, count + 1)
    axes = np.zeros((top, ROWS, longest + WIDTH))
    shape = np.zeros((top + 1, DIAGONALS + 2 * longest), np.int64)
    terms = np.zeros((top + 1, 2))
    terms[top, KNOWN] = setting.floor
    for a in range(top):
        axes[a, FLOW, 0], shape[a, SIZE] = UNRUNNABLE, 1
        if a >= DUMMIES:
            z = a - DUMMIES
            shape[a, SIZE] += nodes[z]
            place_nodes(axes[a], nodes[z], projects, z, setting)
            link_nodes(
                axes[a], nodes[z], projects[z], setting.discount_rate, not two_point >> z & 1
            )
            terms[a, KNOWN], terms[a, COST] = projects[z].reward, projects[z].attention_cost
    start, states = PADDING, 1
    for rank in range(DUMMIES, top + 1):
        rows, lanes = shape[rank - 2, SIZE], shape[rank - 1, SIZE]
        states *= lanes
        rolls = rolling and rank == top and states == rows * lanes
        slot = (lanes + 2 * WIDTH - 1) // WIDTH * WIDTH
        shape[rank, START] = start
        if rolling and rank == top > DUMMIES + 2 and nodes[0] > RING:
            shape[rank, ROLLS] = 1
            start += states // shape[DUMMIES, SIZE] * (RING + 1)
        else:
            start += RING * slot if rolls else states
        filled = 0
        for diagonal in range(rows + lanes - 1):
            first, stop = lane_range(diagonal, rows, lanes)
            shape[rank, DIAGONALS + diagonal] = diagonal % RING * slot if rolls else filled - first
            filled += stop - first
    return axes, shape, terms, start + PADDING


@formula
def lane_range(diagonal: int, rows: int, lanes: int) -> tuple[int, int]:
    """The nodes of the last axis that lie on a diagonal."""
    return max(diagonal - rows + 1, 0), min(diagonal + 1, lanes)


@formula
def slot_of(shape: Integers, rank: int, a: int, node: int) -> int:
    """Which slice of a table holds a node of an outer axis."""
    return (node - 1) % RING + 1 if a == DUMMIES and node > 0 and shape[rank, ROLLS] else node


@formula
def position(shape: Integers, rank: int, nodes: Integers) -> int:
    """Where the table over the first ``rank`` axes keeps the state at those nodes."""
    if rank < DUMMIES:
        return 0
    plane = 0
    for a in range(rank - 2):
        plane = plane * shape[a, SIZE] + nodes[a]
    row, lane = nodes[rank - 2], nodes[rank - 1]
    start = shape[rank, START] + plane * shape[rank - 2, SIZE] * shape[rank - 1, SIZE]
    found: int = start + shape[rank, DIAGONALS + row + lane] + lane
    return found


@formula
def prior_position(shape: Integers) -> int:
    """Where the last table keeps its last state, which is the start."""
    top = len(shape) - 1
    rows, lanes = shape[top - 2, SIZE], shape[top - 1, SIZE]
    plane = 0
    for a in range(top - 2):
        plane = plane * shape[a, SIZE] + slot_of(shape, top, a, shape[a, SIZE] - 1)
    found = shape[top, START] + plane * rows * lanes
    return int(found + shape[top, DIAGONALS + rows + lanes - 2] + lanes - 1)


@formula
def diagonal_count(shape: Integers, rank: int) -> int:
    """The diagonals in all planes of a table."""
    count: int = shape[rank - 2, SIZE] + shape[rank - 1, SIZE] - 1
    for a in range(rank - 2):
        count *= shape[a, SIZE]
    return count
