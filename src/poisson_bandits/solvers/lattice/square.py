"""A lattice over the whole square of two projects' beliefs, for the policy map.

The usual grid follows the silent path from one prior and thins out along it. Here the two axes
have a node at each of the map's priors, more between them, and a tail beyond the last. So one
backward pass gives every point of the map, with no interpolation.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.model.arrays import Arrays, Floats, Integers, Records
from poisson_bandits.solvers.lattice.grid import BAD, FLOW, GOOD, SPENT, TOTAL, link_nodes
from poisson_bandits.solvers.lattice.layout import COST, DUMMIES, KNOWN, SIZE, position
from poisson_bandits.solvers.lattice.policy import Lattice, choose
from poisson_bandits.solvers.lattice.tables import Tables

# Nodes per unit of probability and of log-odds, before they are doubled.
_PER_PROBABILITY, _PER_LOG_ODDS = 300.0, 12.0
_TAIL = np.cumsum(0.08 * 1.1 ** np.arange(30))  # log-odds beyond the last prior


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
        margins: The rate at which the next best choice loses, over the rate at which that ends by
            discounting or news: the flow lost by holding it.
    """

    values: Floats
    choices: Integers
    margins: Floats


class Square(Tables):
    """Tables in which some contenders, keyed by their rank, have the nodes of a ``Side``.

    The ``mute`` among them bring no news, whatever rates they were given to count as contenders.
    """

    def __init__(
        self,
        arrays: Arrays,
        sides: dict[int, Side],
        mute: Collection[int],
        resolution: int,
        threads: int,
    ) -> None:
        self._sides, self._mute = sides, mute
        super().__init__(arrays, resolution, threads=threads)

    def _lay_out(self, nodes: list[int]) -> None:
        arrays = self.arrays
        for z, side in self._sides.items():
            nodes[arrays.contenders.index(z)] = len(side.log_odds)
        super()._lay_out(nodes)
        for z, side in self._sides.items():
            project = arrays.projects[z : z + 1].copy()
            if z in self._mute:
                project["good_rate"] = project["bad_rate"] = 0.0
            axis = self.axes[DUMMIES + arrays.contenders.index(z)]
            axis[:, 1:] = 0.0
            _link(axis, side.log_odds, project, arrays.discount_rate)

    def read(self, first: int, second: int, size: int) -> Reading:
        """The map over those two projects. Along one that has no side, nothing changes."""
        arrays, top = self.arrays, len(self.axes)

        def stops(z: int) -> tuple[int, Integers]:
            if z not in self._sides:
                return 0, np.zeros(size, np.int64)
            return DUMMIES + arrays.contenders.index(z), self._sides[z].nodes

        settings = arrays.discount_rate, arrays.entanglement, np.zeros(top)
        lattice = self.axes, self.shape, self.terms, self.values, *settings
        ranks = np.array([arrays.fallback] * DUMMIES + arrays.contenders)
        shape = size, size, 2
        found = np.empty(shape[:2]), np.empty(shape, np.int64), np.empty(shape)
        nodes, (a, a_nodes), (b, b_nodes) = self.shape[:top, SIZE] - 1, stops(first), stops(second)
        _read(lattice, ranks, nodes, a, a_nodes, b, b_nodes, *found)
        return Reading(*found)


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


@kernel
def _read(
    lattice: Lattice,
    ranks: Integers,
    nodes: Integers,
    first: int,
    first_nodes: Integers,
    second: int,
    second_nodes: Integers,
    found: Floats,
    choices: Integers,
    margins: Floats,
) -> None:
    axes, shape, terms, values, discount_rate, entanglement, prospects = lattice
    top, known = len(axes), discount_rate * terms[len(axes), KNOWN]
    for i in range(len(first_nodes)):
        for j in range(len(second_nodes)):
            nodes[first], nodes[second] = first_nodes[i], second_nodes[j]
            value = values[position(shape, top, nodes)]
            run, attend = choose(lattice, top, nodes, -top, -top)

            # What each choice adds to r V in the equation, and how soon news would end it.
            running, attending, noise = known, 0.0, 0.0
            other_run, other_attend = known if run else -math.inf, 0.0 if attend else -math.inf
            pace = discount_rate
            for a in range(DUMMIES, top):
                total = axes[a, TOTAL, nodes[a]]
                worth = prospects[a] - total * value
                flow = axes[a, FLOW, nodes[a]] + entanglement * worth
                net = worth - discount_rate * terms[a, COST]
                noise = max(noise, 1e-13 * total * (abs(value) + abs(terms[top, KNOWN])))
                pace = max(pace, discount_rate + axes[a, GOOD, nodes[a]] + axes[a, BAD, nodes[a]])
                running, other_run = (
                    (flow, other_run) if a == run else (running, max(other_run, flow))
                )
                if a == attend:
                    attending = net
                elif attend or terms[a, COST] > 0:
                    other_attend = max(other_attend, net)

            found[i, j], choices[i, j, 0] = value, ranks[run]
            margins[i, j, 0] = (running - other_run) / (pace if entanglement else discount_rate)
            if entanglement == 1:
                teaches = axes[run, GOOD, nodes[run]] + axes[run, BAD, nodes[run]] > 0
                choices[i, j, 1], margins[i, j, 1] = ranks[run] if teaches else -1, margins[i, j, 0]
            elif attend and terms[attend, COST] == 0 and attending <= noise:
                choices[i, j, 1], margins[i, j, 1] = -1, math.inf  # no verdict could matter
            else:
                choices[i, j, 1] = ranks[attend] if attend else -1
                margins[i, j, 1] = (1 - entanglement) * (attending - other_attend) / pace
