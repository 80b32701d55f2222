"""A general lattice over all beliefs about two projects, read off on a square of them."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Floats, Integers
from poisson_bandits.solvers.lattice.general.axes import direction
from poisson_bandits.solvers.lattice.general.frame import members
from poisson_bandits.solvers.lattice.general.losses import Losses, Sets
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables


class Reading(NamedTuple):
    """By the two beliefs. The last index of the others is for what is run, and what investigated.

    Attributes:
        choices: Sets of columns.
        gaps: What the best move loses that differs in that role.
    """

    values: Floats
    choices: Integers
    gaps: Floats


class Square:
    """``nodes`` beliefs on each of two axes, and the ``resolution`` on the others."""

    def __init__(
        self, blueprint: Blueprint, axes: list[int], nodes: int, resolution: int, priors: Floats
    ) -> None:
        self._frame = frame = blueprint.frame
        log_odds = 2 * np.log(np.tan((np.arange(nodes) + 0.5) / nodes * np.pi / 2))
        given = {
            a: -np.sort(direction(p := frame.projects[a]) * (log_odds - p.log_odds)) for a in axes
        }
        tables = Tables(blueprint, resolution, given=given)
        rising = {a: 2 + tables.lattice.nodes["good"][a, 2 : nodes + 2].argsort() for a in axes}
        spread = {axes[0]: rising[axes[0]][:, None], axes[1]: rising[axes[1]][None]}
        mixed = _mixed(tables, spread)
        payoffs = dict(zip(frame.players, mixed, strict=False))
        columns = range(len(frame.problem.projects))
        self._losses = Losses(tables, [payoffs.get(z, 0.0) for z in columns], mixed[-1], spread)
        self._pace = 1 / frame.problem.annuity + sum(self._losses.hazards.values())

        truths = {a: tables.lattice.nodes["good"][a, :2].argsort() for a in axes}
        rho = _mixed(tables, {axes[0]: truths[axes[0]][:, None], axes[1]: truths[axes[1]][None]})[
            -1
        ]
        self._firsts, self._shares = [], []
        for a, beliefs in zip(axes, _own_beliefs(priors, rho), strict=True):
            places = np.interp(beliefs, tables.lattice.nodes["good"][a, rising[a]], range(nodes))
            self._firsts.append(places.astype(int).clip(max=nodes - 2))
            self._shares.append(places - self._firsts[-1])
        self._scale = self._between(mixed[-1])

    def read(self, running: int) -> Reading:
        """If those columns are running."""
        least: tuple[dict[int, Floats], ...] = {}, {}
        for sets in self._moves():
            sums, rate = self._losses.of(sets, running)
            for role, part in zip(least, sets, strict=True):
                role[part] = np.minimum(role.get(part, math.inf), sums + rate / self._pace)
        choices, gaps = [], []
        for role in least:
            losses = np.array([self._between(loss) for loss in role.values()])
            choices.append(np.array([*role])[losses.argmin(axis=0)])
            losses.sort(axis=0)
            gaps.append(losses[1] - losses[0] if len(role) > 1 else losses[0] + math.inf)
        values = self._between(self._losses.value(running)) / self._scale
        return Reading(values, np.stack(choices, -1), np.stack(gaps, -1) / self._scale[..., None])

    def _moves(self) -> Iterator[Sets]:
        """All, but for those that leave a slot spare and a free study undone."""
        frame, problem = self._frame, self._frame.problem
        runnable = [z for z in frame.players if problem.ordered[z].runnable]
        studied = [
            z for z, rate in self._losses.hazards.items() if rate.any() and problem.entanglement < 1
        ]
        free = {
            z
            for z in studied
            if not (problem.ordered[z].attention_cost or problem.ordered[z].studies)
        }
        for run in _subsets(runnable, frame.slots):
            for some in _subsets(studied, problem.study_slots):
                full = some.bit_count() == problem.study_slots or free <= {*members(some)}
                if full and (run or frame.slots > 1):
                    yield Sets(run, some)

    def _between(self, at_nodes: Floats) -> Floats:
        (i, j), (u, v) = self._firsts, self._shares
        found: Floats = (1 - u) * ((1 - v) * at_nodes[i, j] + v * at_nodes[i, j + 1])
        found += u * ((1 - v) * at_nodes[i + 1, j] + v * at_nodes[i + 1, j + 1])
        return found


def _subsets(columns: list[int], most: float) -> Iterator[int]:
    for size in range(int(min(most, len(columns))) + 1):
        yield from map(sum, itertools.combinations([1 << z for z in columns], size))


def _mixed(tables: Tables, spread: dict[int, Integers]) -> Floats:
    """The frame's corners, averaged at a square of nodes."""
    mixed = tables.frame.corners[..., None, None]
    for a, first in enumerate(tables.start):
        nodes, (if_bad, if_good) = tables.lattice.nodes[a, spread.get(a, first)], np.split(mixed, 2)
        mixed = nodes["bad"] * if_bad + nodes["good"] * if_good
    found: Floats = mixed[0]
    return found


def _own_beliefs(priors: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """The beliefs on each project's own news at which those on all the news are the priors.

    News keeps the odds ratio of the two, which with both margins fixes the chance of both.
    """
    p, q, ratio = priors[:, None], priors, rho[0, 0] * rho[1, 1] / (rho[0, 1] * rho[1, 0])
    middle = 1 + (p + q) * (ratio - 1)
    both = 2 * ratio * p * q / (middle + np.sqrt(middle**2 - 4 * ratio * (ratio - 1) * p * q))
    neither = (1 - p - q + both) / rho[0, 0]
    only_x, only_y = (p - both) / rho[1, 0], (q - both) / rho[0, 1]
    return only_x / (only_x + neither), only_y / (only_y + neither)
