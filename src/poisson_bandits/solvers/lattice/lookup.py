"""Values between the nodes of a solved lattice."""

import math

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.dynamics.laws import belief
from poisson_bandits.dynamics.state import BAD, GOOD, State
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.model.odds import drift, probability
from poisson_bandits.solvers.lattice.grid import FADING, SECOND, SPENT
from poisson_bandits.solvers.lattice.layout import DUMMIES, SIZE, Lattice, position
from poisson_bandits.solvers.lattice.tables import Tables

_SPENT_FOR = 3  # the column, after an axis's three weights, of the attention that they are for


def values_at(tables: Tables, state: State) -> Floats:
    """The optimal value in each state, by interpolation of second order in the beliefs."""
    found, projects = np.empty(state.size), tables.contest.picture.projects
    _interpolate(tables.lattice, projects, tables.columns, state.standings, found)
    return found


@formula
def node_before(axes: Floats, a: int, nodes: int, spent: float) -> int:
    """The last node of an axis that is reached with no more than that attention."""
    low, high = 1, nodes
    while low < high:
        middle = (low + high) // 2
        if axes[a, SPENT, middle] <= spent:
            high = middle
        else:
            low = middle + 1
    return low


@formula
def _stencil(
    axes: Floats, a: int, nodes: int, project: Record, standing: Record, weights: Floats
) -> tuple[int, int]:
    """Set the weights of an axis. Returns the first node that they apply to, and their number."""
    weights[a, 0], spent = 1.0, standing.attention
    if spent == 0 or nodes == 1:
        return nodes, 1
    node = max(node_before(axes, a, nodes, spent), 2)
    sign = math.copysign(1.0, drift(project))
    fading = probability(sign * belief(project, standing))
    first, second = axes[a, FADING, node], axes[a, FADING, node - 1]
    if first == second:
        return node, 1
    weights[a, 1] = (fading - first) / (second - first)
    weights[a, 0] = 1.0 - weights[a, 1]
    third = axes[a, FADING, node - 2]
    if axes[a, SECOND, node] == 0 or second == third:
        return node, 2
    # Ratios, since products of such differences can underflow.
    weights[a, 0] *= (fading - third) / (first - third)
    weights[a, 1] *= (fading - third) / (second - third)
    weights[a, 2] = 1.0 - weights[a, 0] - weights[a, 1]
    return node, 3


@allocating_kernel
def _interpolate(
    lattice: Lattice, projects: Records, columns: Integers, standings: Records, found: Floats
) -> None:
    axes, shape, values = lattice.axes, lattice.shape, lattice.values
    scratch, weights = np.zeros((5, len(axes)), np.int64), np.zeros((len(axes), 4))
    firsts, counts, offsets, nodes, live = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
    )
    for row in range(len(standings)):
        rank, spread = DUMMIES, 0
        while rank < len(axes) and standings[row, columns[rank]].verdict != GOOD:
            project, standing = projects[columns[rank]], standings[row, columns[rank]]
            nodes[rank] = 0
            if standing.verdict != BAD:
                # Neighbouring states mostly differ in their verdicts alone.
                if not counts[rank] or standing.attention != weights[rank, _SPENT_FOR]:
                    stencil = _stencil(
                        axes, rank, shape[rank, SIZE] - 1, project, standing, weights
                    )
                    firsts[rank], counts[rank] = stencil
                    weights[rank, _SPENT_FOR] = standing.attention
                live[spread], spread = rank, spread + 1
            rank += 1
        total, k = 0.0, -1
        while k < spread:  # count through every combination of the live axes' nodes
            weight = 1.0
            for k in range(spread):
                nodes[live[k]] = firsts[live[k]] - offsets[k]
                weight *= weights[live[k], offsets[k]]
            total += weight * values[position(shape, rank, nodes)]
            k = 0
            while k < spread and offsets[k] == counts[live[k]] - 1:
                offsets[k] = 0
                k += 1
            if k < spread:
                offsets[k] += 1
        found[row] = total
