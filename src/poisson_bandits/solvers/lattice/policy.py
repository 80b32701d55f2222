"""The policy of a solved lattice: take the best choice of the nearest node until it changes."""

import math
import threading
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import GOOD, OPEN, State
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Integers, Records
from poisson_bandits.model.odds import drift
from poisson_bandits.policies.index_rule import IndexRule
from poisson_bandits.policies.rules import Rule
from poisson_bandits.policies.survey import ContestPolicy
from poisson_bandits.policies.walking import NO_TRAIL, Trail, Walking, follow
from poisson_bandits.solvers.lattice.grid import SPENT
from poisson_bandits.solvers.lattice.layout import DUMMIES, KNOWN, SIZE, Lattice, position
from poisson_bandits.solvers.lattice.lookup import node_before
from poisson_bandits.solvers.lattice.node import OPTION
from poisson_bandits.solvers.lattice.options import NONE, choose
from poisson_bandits.solvers.lattice.tables import Tables

_FAR_PACE = 0.3  # the rule's chords can be long where so little is at stake
_EXACT, _FAR = -1, -2  # in place of a rank or a hold: the state is left to that rule


class _Guide(NamedTuple):
    lattice: Lattice
    projects: Records
    columns: Integers
    run_ends: NDArray[np.uint16]
    """For a state whose choice moves one belief only, the last node with that choice.

    It is filled as states are met. Threads that race write the same number.
    """


class CellPolicy(Walking):
    """Follows the lattice, and a rule beyond its last nodes or once the rule is exact."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(contest := tables.contest)
        self.alternates, self._tables = bool(contest.drifting), tables
        run_ends = np.zeros(len(tables.lattice.values), np.uint16)
        self._guide = _Guide(tables.lattice, contest.picture.projects, tables.columns, run_ends)

    def __reduce__(self) -> tuple[object, ...]:
        return CellPolicy, (self._tables,)

    def act(self, state: State) -> Segments:
        segments, any_left = self._acted(state, NO_TRAIL)
        if (
            any_left
            and self.contest.has_costs
            and len(far := np.flatnonzero(segments.holds == _FAR))
        ):
            segments.put(far, self._costly.act(state.rows(far)))
        if any_left:
            self._informed.fill(state, segments)
        return segments

    def course(self, origin: State, negligible: float = 0.0) -> Segments:
        return super().course(origin, negligible) if self.alternates else self.act(origin).endless()

    def walk(self, state: State, trail: Trail) -> Segments | None:
        step, left = self._acted(state, trail)
        if left and step.holds[0] == _FAR and self.contest.has_costs:
            negligible, weight = (trail.progress[0][key] for key in ("negligible", "weight"))
            return self._costly.course(state, negligible and negligible / max(weight, negligible))
        if left:
            self._informed.fill(state, step, trail)
        return None

    def _acted(self, state: State, trail: Trail) -> tuple[Segments, int]:
        segments, top = Segments.blank(*state.standings.shape), len(self._guide.columns)
        room = np.zeros(top, np.int64), np.zeros(top, OPTION)
        return segments, _act(self._guide, state.standings, segments, *room, trail)

    @cached_property
    def _informed(self) -> Rule:
        return Rule(self.contest, "informed", pace=_FAR_PACE)

    @cached_property
    def _costly(self) -> IndexRule:
        return IndexRule(self.contest)


class LaterCells(ContestPolicy):
    """The same policy, for a lattice that drifts and is solved only once it is asked to act."""

    alternates = True

    def __init__(self, contest: Contest, tables: Callable[[], Tables]) -> None:
        super().__init__(contest)
        self._tables, self._solving = tables, threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return LaterCells, (self.contest, self._tables)

    @cached_property
    def _cells(self) -> CellPolicy:
        with self._solving:  # a simulation's threads all ask at once
            return CellPolicy(self._tables())

    def act(self, state: State) -> Segments:
        return self._cells.act(state)

    def course(self, origin: State, negligible: float = 0.0) -> Segments:
        return self._cells.course(origin, negligible)


@formula
def _cell_end(lattice: Lattice, a: int, node: int) -> float:
    """The attention at which a node stops being the nearest."""
    axes = lattice.axes
    if lattice.shape[a, SIZE] == 2:
        return math.inf
    if node == 1:
        return float(2 * axes[a, SPENT, 1] - axes[a, SPENT, 2])
    return float(axes[a, SPENT, node] + axes[a, SPENT, node - 1]) / 2


@formula
def _locate(guide: _Guide, standings: Records, nodes: Integers) -> int:
    """Set the nearest nodes and return the rank of their table, or the rule to leave it to."""
    lattice, projects, columns, _ = guide
    rank, heard, faded = DUMMIES, False, False
    while rank < len(columns) and standings[columns[rank]].verdict != GOOD:
        project, standing = projects[columns[rank]], standings[columns[rank]]
        nodes[rank] = 0
        heard |= standing.verdict != OPEN
        if standing.verdict == OPEN:
            spent = standing.attention * (1 + 1e-12)  # a segment's end must count as past the cell
            node = node_before(lattice.axes, rank, lattice.shape[rank, SIZE] - 1, spent)
            nodes[rank] = node - (spent >= _cell_end(lattice, rank, node))
            if nodes[rank] == 0:
                # Either the state is remote, or silence has as good as settled this project.
                slower = min(project.good_rate, project.bad_rate)
                if abs(drift(project)) < lattice.discount_rate + slower:
                    return _FAR
                faded = True
                if drift(project) < 0:
                    if not project.needs_proof:
                        break
                    nodes[rank] = 1
        rank += 1
    known, live, last = lattice.terms[rank, KNOWN], 0, 0
    for a in range(DUMMIES, rank):
        nodes[a] *= projects[columns[a]].reward > known
        if nodes[a]:
            live, last = live + 1, columns[a]
    project = projects[last]
    if live == 0 or (live == 1 and project.bad_reward >= known and not project.needs_proof):
        return _FAR if faded else _EXACT  # no verdict could change what is run
    alone = live == 1 and (heard or rank < len(columns)) and not faded
    return _EXACT if alone and not (project.attention_cost or project.needs_proof) else rank


@kernel
def _act(
    guide: _Guide,
    standings: Records,
    segments: Segments,
    nodes: Integers,
    options: Records,
    trail: Trail,
) -> int:
    """Fill in the segments, and return how many are left to a rule."""
    lattice, projects, columns, run_ends = guide
    entanglement = lattice.entanglement
    undecided, left, row = -1, 0, 0
    while row < len(standings):
        rank = _locate(guide, standings[row], nodes)
        if rank < 0:
            segments.holds[row], left, row = rank, left + 1, row + 1
            continue
        run = attend = undecided
        origin, leaving, only, hold = position(lattice.shape, rank, nodes), NONE, NONE, math.inf
        while True:  # from cell to cell; one call of choose keeps the compiled code small
            i, j = choose(lattice, rank, nodes, options, run, attend)
            tied = i if entanglement > 0 else NONE
            if run == undecided:
                run, attend = i, j
                only = max(tied, attend) if tied == attend or NONE in (tied, attend) else NONE
                if only != NONE and run_ends[origin]:
                    nodes[only] = run_ends[origin]
            elif i != run or j != attend:
                nodes[leaving] += 1
                break
            leaving, hold = NONE, math.inf
            for a in (tied, attend):
                if a != NONE:
                    speed = entanglement * (a == tied) + (1.0 - entanglement) * (a == attend)
                    wait = (
                        _cell_end(lattice, a, nodes[a]) - standings[row, columns[a]].attention
                    ) / speed
                    if 0 < wait < hold:
                        leaving, hold = a, wait
            if leaving == NONE or nodes[leaving] == 1:
                break
            nodes[leaving] -= 1
        known = columns[rank] if rank < len(columns) else columns[0]
        segments.exploit[row, known if run == NONE else columns[run]] = 1.0
        if attend != NONE:
            segments.free[row, columns[attend]] = 1.0 - entanglement
        if only != NONE and nodes[only] < 2**16:
            run_ends[origin] = nodes[only]
        segments.holds[row] = hold
        row += not follow(trail, projects, standings[row], segments)
    return left
