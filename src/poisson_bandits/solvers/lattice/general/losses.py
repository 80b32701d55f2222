"""What a move loses at time 0 on a general lattice: in one state, or in an array of them.

It can lose in two ways. To launch or to stop the wrong project loses a sum at once. And while it is
held, it loses at the rate by which its side of the model's equation falls short.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.solvers.lattice.general.frame import members
from poisson_bandits.solvers.lattice.general.tables import Tables

Each = Any
"""A number, or an array with one for each state."""


class Sets(NamedTuple):
    """A move, with a bit for each column."""

    run: int
    investigate: int


class _Site(NamedTuple):
    """For one running set: the value, its dV/dt - r V, and the worth of attention by column."""

    value: Each
    decay: Each
    worths: dict[int, Each]


class Losses:
    """At the given nodes. With correlation, all amounts are multiplied by ``scale``.

    Args:
        payoffs: The expected payoff of each column, were it not to expire.
        spread: Nodes in place of the first, by axis.
    """

    def __init__(
        self,
        tables: Tables,
        payoffs: Sequence[Each],
        scale: Each = 1.0,
        spread: dict[int, Each] | None = None,
    ) -> None:
        self._tables, self._spread, frame = tables, spread or {}, tables.frame
        self._ordered, self._tied = frame.problem.ordered, tables.lattice.terms.entanglement
        self._weight = tables.lattice.terms.weight
        self._flows = [
            self._weight * payoff * (p.expires > 0)
            for payoff, p in zip(payoffs, self._ordered, strict=True)
        ]
        self._unit, self._players = (
            self._weight * scale,
            {z: k for k, z in enumerate(frame.players)},
        )
        self._site = functools.cache(self._find_site)
        nodes = self._nodes(True)
        self.hazards: dict[int, Each] = {z: nodes[a]["hazard"] for a, z in enumerate(frame.learnt)}
        self._prices = {z: nodes[a]["price"] for a, z in enumerate(frame.learnt)}

    def value(self, running: int) -> Each:
        """The optimal value, if those columns are running."""
        return self._site(self._mode(running), self._tables.goes_on).value

    def of(self, sets: Sets, running: int) -> tuple[Each, Each]:
        """The sum that a move loses, and the rate."""
        ordered, tied, studied = self._ordered, self._tied, members(sets.investigate)
        site = self._site(self._mode(sets.run), any(ordered[z].under_way for z in studied))
        launches = sum(ordered[z].launch_cost for z in members(sets.run & ~running))
        gains = site.decay
        for z in members(sets.run):
            gains = gains + self._flows[z] + tied * site.worths.get(z, 0.0)
        for z in studied:
            gains = gains + (1 - tied) * (site.worths.get(z, 0.0) - self._unit * self._price(z))
        return self.value(running) - site.value + self._unit * launches, -gains

    def _mode(self, columns: int) -> int:
        players = sum(1 << self._players[z] for z in members(columns) if z in self._players)
        return players & self._tables.frame.costly

    def _price(self, z: int) -> Each:
        p = self._ordered[z]
        return self._prices.get(
            z, p.studies[0].cost * self._weight if p.studies else p.attention_cost
        )

    def _at(self, going_on: bool) -> list[Each]:
        return [self._spread.get(a, at) for a, at in enumerate(self._tables.first_nodes(going_on))]

    def _nodes(self, going_on: bool) -> list[Each]:
        return [self._tables.lattice.nodes[a, at] for a, at in enumerate(self._at(going_on))]

    def _find_site(self, mode: int, going_on: bool) -> _Site:
        tables, nodes = self._tables, self._nodes(going_on)
        index, when = tables.index(self._at(going_on), mode), tables.lattice.layers[-1]
        value, later, latest = (tables.layer(k)[index] for k in range(3))
        worths = {}
        for a, z in enumerate(tables.frame.learnt):
            ends = tables.layer()[
                np.asarray(index)[..., None] + nodes[a]["steps"] * tables.strides[a]
            ]
            worths[z] = (nodes[a]["rates"] * (ends - value[..., None])).sum(axis=-1)
        return _Site(
            value, when["next"] * later + when["second"] * latest - when["leak"] * value, worths
        )
