"""A lattice over the whole square of two projects' beliefs, for the policy map.

The usual grid follows the silent path from one prior and thins out along it. Here the two axes
have a node at each of the map's priors, more between them, and a tail beyond the last. So one
backward pass gives every point of the map, with no interpolation.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula, kernel
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.solvers.lattice.grid import BAD, GOOD, SPENT, link_nodes
from poisson_bandits.solvers.lattice.layout import DUMMIES, KNOWN, SIZE, Lattice, position
from poisson_bandits.solvers.lattice.node import OPTION, scores_of
from poisson_bandits.solvers.lattice.options import choose
from poisson_bandits.solvers.lattice.tables import Tables

# Nodes per unit of probability and of log-odds, before they are doubled.
_PER_PROBABILITY, _PER_LOG_ODDS = 300.0, 12.0
_TAIL = np.cumsum(0.08 * 1.1 ** np.arange(30))  # log-odds beyond the last prior
_WORTHLESS = 1e-13  # of the terms that make up a study's worth, which is their rounding


class Side(NamedTuple):
    """One of the two axes: its nodes' log-odds from node 1 on, and the node of each prior."""

    log_odds: Floats
    nodes: Integers


def lay_side(priors: Floats, drift: float, doubled: bool) -> Side:
    """Nodes for rising priors that are symmetric about one half."""
    log_odds = np.log(priors) - np.log1p(-priors)
    if drift == 0:
        return Side(log_odds, np.arange(1, len(priors) + 1))
    steps = np.ceil(_PER_PROBABILITY * np.diff(priors) + _PER_LOG_ODDS * np.diff(log_odds))
    places = (1 + doubled) * np.cumsum([0, *np.ones(len(_TAIL)), *steps]).astype(int)
    marks = np.concatenate([log_odds[0] - _TAIL[::-1], log_odds])
    rising, nodes = np.interp(np.arange(places[-1] + 1), places, marks), places[len(_TAIL) :] + 1
    return Side(rising, nodes) if drift > 0 else Side(-rising, nodes[::-1].copy())


class Reading(NamedTuple):
    """The square at each pair of priors. The last index of a choice: run, then investigate.

    Attributes:
        values: Measured from the baseline.
        choices: Projects in ranked order, or -1 for nothing.
        gaps: By how much the next best choice's score falls short.
        hazards: The rate of news from those two choices together.
    """

    values: Floats
    choices: Integers
    gaps: Floats
    hazards: Floats


class _Stops(NamedTuple):
    """An axis, and its node at each of the map's priors."""

    axis: int
    nodes: Integers


class Square(Tables):
    """Tables in which some contenders, keyed by their rank, have the nodes of a ``Side``.

    The ``mute`` among them bring no news, whatever rates they were given to count as contenders.
    """

    def __init__(
        self,
        contest: Contest,
        sides: dict[int, Side],
        mute: Collection[int],
        resolution: int,
        threads: int,
    ) -> None:
        self._sides, self._mute = sides, mute
        super().__init__(contest, resolution, threads=threads)

    def _lay_out(self, nodes: list[int]) -> Lattice:
        contest = self.contest
        for z, side in self._sides.items():
            nodes[contest.contenders.index(z)] = len(side.log_odds)
        lattice = super()._lay_out(nodes)
        for z, side in self._sides.items():
            project = contest.picture.projects[z : z + 1].copy()
            if z in self._mute:
                project["good_rate"] = project["bad_rate"] = 0.0
            axis = lattice.axes[DUMMIES + contest.contenders.index(z)]
            axis[:, 1:] = 0.0
            _link(axis, side.log_odds, project, contest.discount_rate)
        return lattice

    def read(self, first: int, second: int, size: int) -> Reading:
        """The map over those two projects. Along one that has no side, nothing changes."""

        def stops(z: int) -> _Stops:
            if z not in self._sides:
                return _Stops(0, np.zeros(size, np.int64))
            return _Stops(DUMMIES + self.contest.contenders.index(z), self._sides[z].nodes)

        shape = size, size, 2
        found = Reading(np.empty(shape[:2]), np.empty(shape, np.int64), *np.empty((2, *shape)))
        options = np.zeros(len(self.columns), OPTION)
        _read(self.lattice, self.columns, stops(first), stops(second), options, found)
        return found


@kernel
def _link(axis: Floats, log_odds: Floats, projects: Records, discount_rate: float) -> None:
    project = projects[0]
    drift = project.good_rate - project.bad_rate
    for node in range(1, len(log_odds) + 1):
        if drift == 0:  # silence leads nowhere, so each node is an axis of its own
            project.log_odds = log_odds[node - 1]
            link_nodes(axis[:, node - 1 :], 1, project, discount_rate, True)
        else:
            axis[SPENT, node] = (project.log_odds - log_odds[node - 1]) / drift
    if drift != 0:
        link_nodes(axis, len(log_odds), project, discount_rate, True)


@allocating_kernel
def _read(
    lattice: Lattice, ranks: Integers, first: _Stops, second: _Stops, room: Records, found: Reading
) -> None:
    top, tied = len(lattice.axes), lattice.entanglement
    nodes, options = lattice.shape[:top, SIZE] - 1, room[: top - 1]  # option k is axis k + 1
    for i in range(len(first.nodes)):
        for j in range(len(second.nodes)):
            nodes[first.axis], nodes[second.axis] = first.nodes[i], second.nodes[j]
            found.values[i, j] = value = lattice.values[position(lattice.shape, top, nodes)]
            run, attend = choose(lattice, top, nodes, room, -top, -top)
            running = attending = 0.0
            other_run = other_attend = 0
            next_run = next_attend = -math.inf
            for option in options:
                if_run, if_attended = scores_of(option, value, tied)
                if option.owner == run:
                    running = if_run
                elif if_run > next_run:
                    next_run, other_run = if_run, option.owner
                if option.owner == attend:
                    attending = if_attended
                elif if_attended > next_attend:
                    next_attend, other_attend = if_attended, option.owner

            taught = _hazard(lattice, nodes, run)
            choice, gap = ranks[run], running - next_run
            hazard = tied * (taught + _hazard(lattice, nodes, other_run))
            found.choices[i, j, 0], found.gaps[i, j, 0], found.hazards[i, j, 0] = (
                choice,
                gap,
                hazard,
            )
            if tied == 1:  # to run is to investigate
                choice = choice if taught else -1
            else:
                choice, gap = ranks[attend] if attend else -1, attending - next_attend
                hazard = _hazard(lattice, nodes, attend) + _hazard(lattice, nodes, other_attend)
                hazard *= 1.0 - tied
                study, size = (
                    options[max(attend - 1, 0)],
                    abs(value) + abs(lattice.terms[top, KNOWN]),
                )
                if (
                    attend
                    and not study.price
                    and attending <= (1 - tied) * _WORTHLESS * study.rate * size
                ):
                    choice, gap = -1, math.inf  # no verdict could matter
            found.choices[i, j, 1], found.gaps[i, j, 1], found.hazards[i, j, 1] = (
                choice,
                gap,
                hazard,
            )


@formula
def _hazard(lattice: Lattice, nodes: Integers, a: int) -> float:
    return float(lattice.axes[a, GOOD, nodes[a]] + lattice.axes[a, BAD, nodes[a]])
