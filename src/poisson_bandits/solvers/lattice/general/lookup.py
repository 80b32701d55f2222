"""Where a state lies on a solved general lattice, and its value between the nodes."""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.model.odds import annuity, drift
from poisson_bandits.solvers.lattice.general.axes import (
    STENCIL,
    code_of_results,
    direction,
    passed,
    stencil,
)
from poisson_bandits.solvers.lattice.general.sweep import Lattice
from poisson_bandits.solvers.lattice.general.tables import Tables

_TIMES = 3  # layers through which a value is interpolated


class Guide(NamedTuple):
    """A kept lattice, with what links it to states.

    Attributes:
        projects: The players' records.
        columns: Their columns in a state.
        start: The first node of each axis that is learnt about.
        strides: The step in a state's index from one node of an axis to the next.
        origin: The index of the first state, leaving out those axes and the mode.
    """

    lattice: Lattice
    projects: Records
    columns: Integers
    start: Integers
    strides: Integers
    origin: int
    discount_rate: float

    @classmethod
    def of(cls, tables: Tables) -> Guide:
        frame, strides = tables.frame, tables.strides
        return cls(
            tables.lattice,
            frame.picture.projects.take(frame.players),
            np.array(frame.players),
            np.array(tables.start[: len(frame.learnt)], np.int64),
            np.array(strides),
            0 if frame.learnt else tables.start[0] * strides[0],
            frame.problem.discount_rate,
        )


def values_at(tables: Tables, guide: Guide, state: State) -> Floats:
    """The optimal value in each state in which no study is under way."""
    found, frame = np.empty(state.size), tables.frame
    _interpolate(guide, state, found)
    return found / frame.picture.scales(state) if frame.linked else found


@formula
def place_of(project: Record, standing: Record) -> float:
    if project.stages:
        return code_of_results(
            project.needs_proof, standing.stage, standing.fails, standing.verdict
        )
    if standing.verdict != OPEN:
        return -direction(project) * float(standing.verdict) * math.inf
    return float(abs(drift(project)) * standing.attention - direction(project) * standing.evidence)


@formula
def mode_of(modes: Integers, running: int) -> int:
    low, high = 0, len(modes) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if modes[middle] < running else (low, middle)
    return low


@formula
def running_in(guide: Guide, standings: Records) -> int:
    """The costly players that are running."""
    running = 0
    for k in range(len(guide.columns)):
        running |= standings[guide.columns[k]].running << k
    return running & guide.lattice.terms.costly


@formula
def layer_before(layers: Records, time: float) -> int:
    """The latest layer that is no later than a time."""
    low, high = 0, len(layers) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if layers[middle].time <= time else (middle + 1, high)
    return low


@formula
def _times(guide: Guide, time: float, indices: Integers, weights: Floats) -> int:
    """As ``stencil``, for layers of one epoch. Present values are interpolated in the annuity."""
    layers, rate = guide.lattice.layers, guide.discount_rate
    layer = layer_before(layers, time)
    count = 1 if layer == 0 or layers[layer].time == time else 2 + (layers[layer].second != 0)
    if count == 2 and layer + 1 < len(layers) and layers[layer + 1].second != 0:
        layer, count = layer + 1, _TIMES
    for i in range(count):
        indices[i], weights[STENCIL + i] = layer - i, annuity(rate, layers[layer - i].time - time)
    for i in range(count):
        weights[i] = 1.0 - rate * weights[STENCIL + i] if count > 1 else 1.0
        for j in range(count):
            if j != i:
                weights[i] *= weights[STENCIL + j] / (weights[STENCIL + j] - weights[STENCIL + i])
    return count


@allocating_kernel
def _interpolate(guide: Guide, state: State, found: Floats) -> None:
    lattice, axes = guide.lattice, len(guide.start)
    indices, weights = np.zeros((axes + 1, STENCIL), np.int64), np.zeros((axes + 1, 2 * STENCIL))
    counts, at = np.ones(axes + 1, np.int64), np.zeros(axes + 1, np.int64)
    for row in range(len(found)):
        standings = state.standings[row]
        for a in range(axes):
            project, axis = guide.projects[a], lattice.nodes[a, : lattice.sizes[a]]
            place = place_of(project, standings[guide.columns[a]])
            if project.stages:
                indices[a, 0], weights[a, 0] = passed(axis, 0, len(axis) - 1, place), 1.0
            else:
                counts[a] = stencil(axis, project, place, True, indices[a], weights[a])
        counts[axes] = _times(guide, state.time[row], indices[axes], weights[axes])
        origin, total, a = (
            guide.origin + mode_of(lattice.modes, running_in(guide, standings)),
            0.0,
            0,
        )
        while a <= axes:  # count through every combination of the nodes
            index, weight = origin, weights[axes, at[axes]]
            for a in range(axes):
                index += indices[a, at[a]] * guide.strides[a]
                weight *= weights[a, at[a]]
            total += weight * lattice.values[indices[axes, at[axes]], index]
            a = 0
            while a <= axes and at[a] == counts[a] - 1:
                at[a], a = 0, a + 1
            if a <= axes:
                at[a] += 1
        found[row] = total
