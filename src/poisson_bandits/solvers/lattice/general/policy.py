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
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.lattice.general.axes import passed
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
_LEAST_WALK = 32  # cells; beyond, a walk stops where inconclusive news would mostly have come


class _Walk(NamedTuple):
    """For each axis: its node, its place as the segment begins, and how fast that grows."""

    at: Integers
    places: Floats
    speeds: Floats


class Cells(Policy):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables.frame.dynamics)
        self._tables, self._guide = tables, Guide.of(tables)
        self.alternates = bool(tables.blueprint.moving) or tables.frame.timed

    def __reduce__(self) -> tuple[object, ...]:
        return Cells, (self._tables,)

    @property
    def watched(self) -> list[int]:
        return sorted(z for z in self._tables.frame.learnt if self.dynamics.audible[z])

    def act(self, state: State) -> Segments:
        segments, axes = Segments.blank(*state.standings.shape), len(self._guide.start)
        walk = _Walk(np.zeros(axes, np.int64), np.zeros(axes), np.zeros(axes))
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
    """Silence settles nothing, so past an axis's last node a free study may keep a spare slot."""
    lattice, index, back, faded = guide.lattice, guide.origin + mode, 0, 0
    for a in range(len(walk.at)):
        index += walk.at[a] * guide.strides[a]
        if walk.at[a] == 1 and walk.places[a] < math.inf:
            p = guide.projects[a]
            if not (p.stages or p.attention_cost or p.false_good_rate or p.false_bad_rate):
                back, faded = back + guide.strides[a], faded | 1 << STUDIES + a
    choice: int = lattice.choices[layer, index]
    faded &= lattice.choices[layer, index + back]
    while faded and bit_count(choice >> STUDIES) < lattice.terms.study_slots:
        choice, faded = choice | faded & -faded, faded & (faded - 1)
    return choice


@kernel
def _act(guide: Guide, last: int, state: State, segments: Segments, walk: _Walk) -> None:
    """``last`` is the latest layer that has choices."""
    lattice, (at, places, speeds) = guide.lattice, walk
    layers, tied = lattice.layers, lattice.terms.entanglement
    for row in range(len(state.time)):
        standings, now = state.standings[row], state.time[row]
        for a in range(len(at)):
            places[a] = place_of(guide.projects[a], standings[guide.columns[a]])
            at[a] = _nearest(guide, a, standings[guide.columns[a]], places[a])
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
                if speeds[a] and at[a] != 1 and math.isfinite(places[a]):
                    wait = (lattice.nodes[a, at[a]].edge - places[a]) / speeds[a]
                    if wait < hold:
                        leaving, hold = a, wait
            if hold == math.inf:
                break
            if leaving < 0:
                layer -= 1
            else:
                at[leaving] = _following(at[leaving], lattice.sizes[leaving])
            cells, same = cells + 1, _choice(guide, walk, layer, mode) == choice
        segments.holds[row] = hold
