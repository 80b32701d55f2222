"""The policy of a solved lattice: take the best choice of the nearest node until it changes."""

import math

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.policies.policy import BAD_NEWS, GOOD_NEWS, Policy, Segments
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.lattice.grid import BAD, FLOW, GOOD, NEXT, SECOND, SPENT, TOTAL
from poisson_bandits.solvers.lattice.layout import COST, DUMMIES, KNOWN, SIZE, position
from poisson_bandits.solvers.lattice.lookup import node_before
from poisson_bandits.solvers.lattice.tables import Tables

_NONE = 0  # a dummy axis, which stands for: run the known payoff, or investigate nothing

# Axes, shape, terms and values; the discount rate and the entanglement; room for each axis's A.
Lattice = tuple[Floats, Integers, Floats, Floats, float, float, Floats]


class CellPolicy(Policy):
    """Follows the lattice. Beyond its last nodes, where little is at stake, follows a rule."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables.arrays)
        self._tables = tables
        self._beyond = Rule(tables.arrays, "informed", pace=0.3)
        self._columns = np.array([tables.arrays.fallback] * DUMMIES + tables.arrays.contenders)
        # For a state whose choice moves one belief only, the last node with that choice.
        # Filled as states are met. Threads that race write the same number.
        self._run_ends = np.zeros(len(tables.values), np.uint16)

    def __reduce__(self) -> tuple[object, ...]:
        return CellPolicy, (self._tables,)

    def act(self, states: Floats) -> Segments:
        tables, arrays, segments = self._tables, self.arrays, Segments.blank(*states.shape)
        settings = arrays.discount_rate, arrays.entanglement, np.zeros(len(tables.axes))
        lattice = tables.axes, tables.shape, tables.terms, tables.values, *settings
        nodes = np.zeros(len(tables.axes), np.int64)
        if _act(lattice, arrays.projects, self._columns, self._run_ends, states, *segments, nodes):
            beyond = segments.holds == 0
            for ours, theirs in zip(segments, self._beyond.act(states[beyond]), strict=True):
                ours[beyond] = theirs
        return segments


@formula
def _cell_end(axes: Floats, shape: Integers, a: int, node: int) -> float:
    """The attention at which a node stops being the nearest."""
    if shape[a, SIZE] == 2:
        return math.inf
    if node == 1:
        return float(2 * axes[a, SPENT, 1] - axes[a, SPENT, 2])
    return float(axes[a, SPENT, node] + axes[a, SPENT, node - 1]) / 2


@formula
def _value_with(lattice: Lattice, rank: int, nodes: Integers, a: int, node: int) -> float:
    nodes[a], original = max(node, 0), nodes[a]
    value: float = lattice[3][position(lattice[1], rank, nodes)]
    nodes[a] = original
    return value


@kernel
def choose(
    lattice: Lattice, rank: int, nodes: Integers, running: int, attending: int
) -> tuple[int, int]:
    """The best axes to run and to investigate. The current ones win ties, then the earlier.

    Choices are compared by the values that they give, not by their rates of gain: rounding in the
    rates of a fast project would excuse putting it off for ever. Each live axis's A is left in the
    lattice's room for it.
    """
    axes, shape, terms, values, discount_rate, entanglement, prospects = lattice
    may_idle = True
    for a in range(DUMMIES, rank):
        node = nodes[a]
        if node > 0:
            may_idle &= terms[a, COST] > 0  # information never hurts, whatever the differences say
            prospects[a] = (
                axes[a, GOOD, node] * values[position(shape, a, nodes)]
                + axes[a, BAD, node] * _value_with(lattice, rank, nodes, a, 0)
                + axes[a, NEXT, node] * _value_with(lattice, rank, nodes, a, node - 1)
                + axes[a, SECOND, node] * _value_with(lattice, rank, nodes, a, node - 2)
            )
    free, known = 1.0 - entanglement, terms[rank, KNOWN]
    noise = 4e-15 * (abs(values[position(shape, rank, nodes)]) + abs(known))
    choice, best = (_NONE, _NONE), -math.inf
    for i in range(rank):
        if i != _NONE and nodes[i] == 0:
            continue
        flow = discount_rate * known if i == _NONE else axes[i, FLOW, nodes[i]]
        numerator = flow + entanglement * prospects[i]
        denominator = discount_rate + entanglement * axes[i, TOTAL, nodes[i]]
        for j in range(rank if free > 0 else 1):
            if nodes[j] > 0 or (j == _NONE and (may_idle or free == 0)):
                value = (numerator + free * (prospects[j] - discount_rate * terms[j, COST])) / (
                    denominator + free * axes[j, TOTAL, nodes[j]]
                )
                value += 2 * noise * (int(i == running) + int(j == attending))
                if value > best + noise:
                    choice, best = (i, j), value
    return choice


@formula
def _locate(
    lattice: Lattice, projects: Records, columns: Integers, state: Floats, nodes: Integers
) -> int:
    """Set the nearest nodes and return the rank of their table, or 0 to leave it to the rule."""
    axes, shape, terms, _, discount_rate, _, _ = lattice
    rank = DUMMIES
    while rank < len(axes) and state[columns[rank]] != GOOD_NEWS:
        project, spent = projects[columns[rank]], state[columns[rank]]
        nodes[rank] = 0
        if spent != BAD_NEWS:
            spent *= 1 + 1e-12  # a segment ends on a boundary, and must count as past it
            node = node_before(axes, rank, shape[rank, SIZE] - 1, spent)
            nodes[rank] = node - (spent >= _cell_end(axes, shape, rank, node))
            if nodes[rank] == 0:
                # Either silence has as good as settled this project, or the state is remote.
                drift = project.good_rate - project.bad_rate
                if abs(drift) < discount_rate + min(project.good_rate, project.bad_rate):
                    return 0
                if drift < 0:
                    if project.needs_proof:
                        nodes[rank] = 1
                    else:
                        break
        rank += 1
    live = safe = 0
    for a in range(DUMMIES, rank):
        project = projects[columns[a]]
        nodes[a] *= project.reward > terms[rank, KNOWN]
        live += nodes[a] > 0
        safe += (
            nodes[a] > 0 and project.bad_reward >= terms[rank, KNOWN] and not project.needs_proof
        )
    return 0 if live == 0 or live == safe == 1 else rank  # no verdict could change what is run


@kernel
def _act(
    lattice: Lattice,
    projects: Records,
    columns: Integers,
    run_ends: NDArray[np.uint16],
    states: Floats,
    exploits: Floats,
    frees: Floats,
    holds: Floats,
    nodes: Integers,
) -> int:
    """Fill in the segments, and return the number left with a hold of 0 for the rule."""
    axes, shape, entanglement = lattice[0], lattice[1], lattice[5]
    undecided, left = -len(axes), 0  # not a literal, or choose would be compiled twice
    for row in range(len(states)):
        state = states[row]
        rank = _locate(lattice, projects, columns, state, nodes)
        if rank == 0:
            left += 1
            continue
        choice = run, attend = choose(lattice, rank, nodes, undecided, undecided)
        known = columns[rank] if rank < len(axes) else columns[0]
        exploits[row, known if run == _NONE else columns[run]] = 1.0
        if attend != _NONE:
            frees[row, columns[attend]] = 1.0 - entanglement

        tied = run if entanglement > 0 else _NONE
        only = max(tied, attend) if tied == attend or _NONE in (tied, attend) else _NONE
        origin = position(shape, rank, nodes)
        if only != _NONE and run_ends[origin]:
            nodes[only] = run_ends[origin]
        while True:
            leaving, hold = _NONE, math.inf
            for a in (tied, attend):
                if a != _NONE:
                    speed = entanglement * (a == tied) + (1.0 - entanglement) * (a == attend)
                    wait = (_cell_end(axes, shape, a, nodes[a]) - state[columns[a]]) / speed
                    if 0 < wait < hold:
                        leaving, hold = a, wait
            if leaving == _NONE:
                break
            nodes[leaving] -= 1
            if nodes[leaving] == 0 or choose(lattice, rank, nodes, run, attend) != choice:
                nodes[leaving] += 1
                break
        if only != _NONE and nodes[only] < 65536:
            run_ends[origin] = nodes[only]
        holds[row] = hold
    return left
