"""Where each state's value is kept.

Contenders are ranked by reward. Good news on one makes all below it irrelevant, and bad news never
raises the floor. So there is one table for each known payoff, over the axes ranked above it, and
all tables share one flat array. Two axes of a single node come first, so that every table has a
last two axes. Their plane is stored by anti-diagonals, whose nodes do not depend on one another.
"""

import numpy as np

from poisson_bandits.compiled import formula, kernel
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
SIZE, START, DIAGONALS = 0, 1, 4
# Columns of ``terms``: the known payoff of the table, and the cost of attention on the axis.
KNOWN, COST = 0, 1


_ROLL = 4  # a diagonal needs the two before it; a fourth keeps loads clear of fresh stores


@kernel
def describe(
    projects: Records, nodes: Integers, setting: Setting, second_order: bool, rolling: bool
) -> tuple[Floats, Integers, Floats, int]:
    """The axes, shape and terms of a lattice with those live nodes, and the length of its values.

    With ``rolling``, a last table that is a single plane keeps only its latest diagonals. Vector
    loads overrun, so all arrays are padded, and the values must start as zeros.
    """
    top, longest = len(nodes) + DUMMIES, 1
    for count in nodes:
        longest = max(longest, count + 1)
    axes = np.zeros((top, ROWS, longest + WIDTH))
    shape = np.zeros((top + 1, DIAGONALS + 2 * longest), np.int64)
    terms = np.zeros((top + 1, 2))
    terms[top, KNOWN] = setting[0]
    for a in range(top):
        axes[a, FLOW, 0], shape[a, SIZE] = UNRUNNABLE, 1
        if a >= DUMMIES:
            z = a - DUMMIES
            shape[a, SIZE] += nodes[z]
            place_nodes(axes[a], nodes[z], projects, z, setting)
            link_nodes(axes[a], nodes[z], projects[z], setting[1], second_order)
            terms[a, KNOWN], terms[a, COST] = projects[z].reward, projects[z].attention_cost
    start, states = PADDING, 1
    for rank in range(DUMMIES, top + 1):
        rows, lanes = shape[rank - 2, SIZE], shape[rank - 1, SIZE]
        states *= lanes
        rolls = rolling and rank == top and states == rows * lanes
        slot = (lanes + 2 * WIDTH - 1) // WIDTH * WIDTH
        shape[rank, START] = start
        start += _ROLL * slot if rolls else states
        filled = 0
        for diagonal in range(rows + lanes - 1):
            first, stop = lane_range(diagonal, rows, lanes)
            shape[rank, DIAGONALS + diagonal] = diagonal % _ROLL * slot if rolls else filled - first
            filled += stop - first
    return axes, shape, terms, start + PADDING


@formula
def lane_range(diagonal: int, rows: int, lanes: int) -> tuple[int, int]:
    """The nodes of the last axis that lie on a diagonal."""
    return max(diagonal - rows + 1, 0), min(diagonal + 1, lanes)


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


def state_count(nodes: list[int]) -> int:
    """The number of states in all tables, with that many live nodes on each axis."""
    states = total = 1
    for count in nodes:
        states *= count + 1
        total += states
    return total


@formula
def prior_position(shape: Integers) -> int:
    """Where the last table keeps its last state, which is the start."""
    top = len(shape) - 1
    rows, lanes = shape[top - 2, SIZE], shape[top - 1, SIZE]
    found = shape[top, START] + (planes(shape, top) - 1) * rows * lanes
    return int(found + shape[top, DIAGONALS + rows + lanes - 2] + lanes - 1)


@formula
def planes(shape: Integers, rank: int) -> int:
    count = 1
    for a in range(rank - 2):
        count *= shape[a, SIZE]
    return count


@formula
def diagonal_count(shape: Integers, rank: int) -> int:
    """The diagonals in all planes of a table."""
    return int(planes(shape, rank) * (shape[rank - 2, SIZE] + shape[rank - 1, SIZE] - 1))
