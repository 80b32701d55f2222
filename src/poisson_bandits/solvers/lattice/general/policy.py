"""The policy of a solved general lattice: the choice of the nearest node, until it changes."""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.compiled.bits import bit_count
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Integers, Record
from poisson_bandits.model.odds import drift
from poisson_bandits.model.terms import INCONCLUSIVE
from poisson_bandits.policies.policy import ENDLESS_NEWS, Policy
from poisson_bandits.solvers.lattice.general.axes import direction, passed
from poisson_bandits.solvers.lattice.general.lookup import (
    Guide,
    layer_before,
    mode_of,
    place_of,
    running_in,
)
from poisson_bandits.solvers.lattice.general.sweep import STUDIES
from poisson_bandits.solvers.lattice.general.tables import Tables

_NUDGE = 1e-12  # a segment's end must count as past its cell
_TURN, _ROUNDS = 3.0, 6  # log-odds; and after so many turns, one lasts for ever
_LEAST_WALK = 32  # cells; beyond, a walk stops where inconclusive news would mostly have come


class _Walk(NamedTuple):
    """For each axis: its node and round, its place at the start, and how fast that grows."""

    at: Integers
    rounds: Integers
    places: Floats
    speeds: Floats


class Cells(Policy):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables.frame.dynamics)
        self._tables, self._guide = tables, Guide.of(tables)
        if tables.frame.problem.terms & INCONCLUSIVE:
            self.negligible = ENDLESS_NEWS
        self.alternates = bool(tables.blueprint.moving) or tables.frame.timed

    def __reduce__(self) -> tuple[object, ...]:
        return Cells, (self._tables,)

    @property
    def watched(self) -> list[int]:
        return sorted(z for z in self._tables.frame.learnt if self.dynamics.audible[z])

    def act(self, state: State) -> Segments:
        segments, axes = Segments.blank(*state.standings.shape), len(self._guide.start)
        walk = _Walk._make([*np.zeros((2, axes), np.int64), *np.zeros((2, axes))])
        _act(self._guide, int(self.dynamics.problem.horizon < math.inf), state, segments, walk)
        return segments


@formula
def _nearest(guide: Guide, a: int, standing: Record, place: float) -> int:
    axis, project = guide.lattice.nodes[a], guide.projects[a]
    size: int = guide.lattice.sizes[a]
    if project.stages:
        return int(guide.start[a]) if standing.under_way else passed(axis, 0, size - 1, place)
    if math.isinf(place):
        return int(place > 0)
    place += _NUDGE * (abs(place) + abs(standing.evidence))
    node = passed(axis, 2, size, place) % size
    return node if place < axis[node].edge else _following(node, size)


@formula
def _following(node: int, size: int) -> int:
    return node - 1 if node else size - 1


@formula
def _choice(guide: Guide, walk: _Walk, layer: int, mode: int) -> int:
    """Silence settles nothing, so past an axis's last node a free study may keep a spare slot.

    Those that would be wanted at that node take turns, the least certain first.
    """
    lattice, index, faded = guide.lattice, guide.origin + mode, 0
    for a in range(len(walk.at)):
        index += walk.at[a] * guide.strides[a]
        faded |= (walk.at[a] == 1 and walk.rounds[a] <= _ROUNDS) << a
    choice: int = lattice.choices[layer, index]
    while faded and bit_count(choice >> STUDIES) < lattice.terms.study_slots:
        first = -1
        for a in range(len(walk.at)):
            if faded >> a & 1 and (first < 0 or walk.rounds[a] < walk.rounds[first]):
                first = a
        faded ^= 1 << first
        choice |= lattice.choices[layer, index + guide.strides[first]] & 1 << STUDIES + first
    return choice


@formula
def _round(project: Record, place: float) -> int:
    """How far past even odds it is, in turns; beyond the last if it is to have none."""
    free = not (project.attention_cost or project.false_good_rate or project.false_bad_rate)
    if project.stages or math.isinf(place) or not free:
        return _ROUNDS + 1
    return math.floor(min((place * (1 + _NUDGE) - _even(project)) / _TURN, _ROUNDS))


@formula
def _even(project: Record) -> float:
    """The place of even odds."""
    return direction(project) * float(project.log_odds)


@kernel
def _act(guide: Guide, last: int, state: State, segments: Segments, walk: _Walk) -> None:
    """``last`` is the latest layer that has choices."""
    lattice, (at, rounds, places, speeds) = guide.lattice, walk
    layers, tied = lattice.layers, lattice.terms.entanglement
    for row in range(len(state.time)):
        standings, now = state.standings[row], state.time[row]
        for a in range(len(at)):
            places[a] = place_of(guide.projects[a], standings[guide.columns[a]])
            at[a] = _nearest(guide, a, standings[guide.columns[a]], places[a])
            rounds[a] = _round(guide.projects[a], places[a])
        layer = layer_before(layers, now * (1 + _NUDGE))
        layer = max(layer - (now * (1 + _NUDGE) >= layers[layer].until), last)
        choice = _choice(guide, walk, layer, mode_of(lattice.modes, running_in(guide, standings)))
        mode, hazard = mode_of(lattice.modes, choice & lattice.terms.costly), 0.0
        for k in range(len(guide.columns)):
            run, free = choice >> k & 1, (1.0 - tied) * (k < len(at) and choice >> STUDIES + k & 1)
            segments.exploit[row, guide.columns[k]], segments.free[row, guide.columns[k]] = (
                run,
                free,
            )
            if k < len(at):
                p, attention = guide.projects[k], tied * run + free
                speeds[k] = attention * abs(drift(p))
                if p.false_good_rate or p.false_bad_rate:
                    hazard += attention * lattice.nodes[k, at[k]].hazard

        cells, hold, same = 0, math.inf, True
        while same and (cells < _LEAST_WALK or hold * hazard < 1):
            leaving, hold = -1, layers[layer].until - now if layer > last else math.inf
            for a in range(len(at)):
                if speeds[a] and (at[a] != 1 or rounds[a] < _ROUNDS) and math.isfinite(places[a]):
                    turn_ends = _even(guide.projects[a]) + _TURN * (rounds[a] + 1)
                    edge = turn_ends if at[a] == 1 else lattice.nodes[a, at[a]].edge
                    wait = (edge - places[a]) / speeds[a]
                    if wait < hold:
                        leaving, hold = a, wait
            if hold == math.inf:
                break
            if leaving < 0:
                layer -= 1
            elif at[leaving] == 1:
                rounds[leaving] += 1
            elif at[leaving] == 2:
                at[leaving] = 1
                rounds[leaving] = _round(guide.projects[leaving], lattice.nodes[leaving, 2].edge)
            else:
                at[leaving] = _following(at[leaving], lattice.sizes[leaving])
            cells, same = cells + 1, _choice(guide, walk, layer, mode) == choice
        segments.holds[row] = hold
