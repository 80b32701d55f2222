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
from poisson_bandits.solvers.lattice.grid import FLOW, ROWS, UNRUNNABLE, link_nodes, place_nodes

DUMMIES = 2
PADDING = WIDTH  # unused values before the first table and after the last
# Columns of ``shape``. Row ``a`` describes axis ``a``, and the table over the axes before it.
# DIAGONALS + d is where diagonal d of that table's plane would have its node 0.
SIZE, START, DIAGONALS = 0, 1, 4
# Columns of ``terms``: the known payoff of the table, and the cost of attention on the axis.
KNOWN, COST = 0, 1


@kernel
def build(
    axes: Floats,
    shape: Integers,
    terms: Floats,
    projects: Records,
    floor: float,
    discount_rate: float,
    second_order: bool,
) -> None:
    """Fill the zeroed description of a lattice, given the SIZE column."""
    top = len(axes)
    terms[top, KNOWN] = floor
    for a in range(top):
        axes[a, FLOW, 0] = UNRUNNABLE
        if a >= DUMMIES:
            z, nodes = a - DUMMIES, shape[a, SIZE] - 1
            place_nodes(axes[a], nodes, projects, z, floor, discount_rate)
            link_nodes(axes[a], nodes, projects[z], discount_rate, second_order)
            terms[a, KNOWN], terms[a, COST] = projects[z].reward, projects[z].attention_cost
    start, states = PADDING, 1
    for rank in range(DUMMIES, top + 1):
        rows, lanes = shape[rank - 2, SIZE], shape[rank - 1, SIZE]
        states *= lanes
        shape[rank, START] = start
        start += states
        filled = 0
        for diagonal in range(rows + lanes - 1):
            first, stop = lane_range(diagonal, rows, lanes)
            shape[rank, DIAGONALS + diagonal] = filled - first
            filled += stop - first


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


def allocate(nodes: list[int]) -> tuple[Floats, Integers, Floats, Floats]:
    """Zeroed axes, shape, terms and values. Vector loads overrun, so all are padded."""
    top, longest = len(nodes) + DUMMIES, max(nodes, default=0) + 1
    shape = np.zeros((top + 1, DIAGONALS + 2 * longest), np.int64)
    shape[:top, SIZE] = [1] * DUMMIES + [count + 1 for count in nodes]
    axes = np.zeros((top, ROWS, longest + WIDTH))
    return axes, shape, np.zeros((top + 1, 2)), np.zeros(state_count(nodes) + 2 * PADDING)
