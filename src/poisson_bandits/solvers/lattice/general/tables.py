"""A problem's general lattices, and one that is solved."""

import math
import operator
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.progress import Report
from poisson_bandits.solvers.lattice.general import places
from poisson_bandits.solvers.lattice.general.axes import NODE, dated_axis, fill_news
from poisson_bandits.solvers.lattice.general.cycles import MEMORY, settle
from poisson_bandits.solvers.lattice.general.frame import Frame, jumps, moves
from poisson_bandits.solvers.lattice.general.sweep import Lattice, Terms, sweep
from poisson_bandits.solvers.lattice.grid import Setting

_RING = 3  # layers; each needs only the two before it
_CONVERGED = 1e-3  # of the stake, over the resolution squared
_ROUNDING = 2e-14  # of a payoff
# About how many passes a layer with cycles takes: with no end in sight, and with a later layer.
_PASSES = 30, 4


class Blueprint:
    """What a problem's lattices have in common, and their sizes."""

    def __init__(self, frame: Frame) -> None:
        self.frame, problem = frame, frame.problem
        learnt = frame.projects[: len(frame.learnt)]
        self.dated = {
            a: dated_axis(p, problem.discount_rate) for a, p in enumerate(learnt) if p.studies
        }
        self.moving = [a for a, p in enumerate(learnt) if moves(p)]
        self.jumping = [a for a in self.moving if any(jumps(learnt[a]))]
        self.drifting = self.moving + [len(learnt)] * (frame.timed and bool(learnt))
        """The axes that take more nodes as the resolution grows. Time comes after the others."""

    @cached_property
    def settings(self) -> dict[int, Setting]:
        return {a: places.setting(self.frame, self.frame.axes[a]) for a in self.moving}

    @cached_property
    def scatters(self) -> dict[int, places.Scatter]:
        return {a: places.Scatter(self.frame.projects[a], self.settings[a]) for a in self.jumping}

    @cached_property
    def records(self) -> Records:
        return self.frame.picture.projects.take(self.frame.axes)

    @cached_property
    def rounding(self) -> float:
        frame = self.frame
        sums = sum(max(abs(p.reward) * (p.prior > 0), abs(p.bad_reward)) for p in frame.projects)
        return _ROUNDING * (sums + frame.launch_price(frame.costly))

    def sizes(self, resolution: int) -> list[int]:
        sizes = [3] * len(self.frame.axes)
        for a in self.moving:
            sizes[a] = 2 + resolution * (places.JUMPING if a in self.jumping else 1)
        for a, axis in self.dated.items():
            sizes[a] = len(axis)
        return sizes

    def states(self, resolution: int) -> tuple[int, int]:
        """The states of a layer, and the layers."""
        each = math.prod(self.sizes(resolution)) * self.frame.mode_count
        return each, sum(places.step_counts(self.frame, resolution)) + 1

    def work(self, resolution: int) -> int:
        """About how many times a state is solved."""
        each, layers = self.states(resolution)
        last, others = _PASSES if self.jumping else (1, 1)
        return each * (last * (self.frame.problem.horizon == math.inf) + others * (layers - 1))

    def memory(self, resolution: int) -> int:
        """The values that are held at once, if the lattice is not kept."""
        each, layers = self.states(resolution)
        return each * (min(layers, _RING) + 2 * MEMORY * bool(self.jumping))

    def places(self, a: int, nodes: int) -> Floats:
        if a in self.jumping:
            return self.scatters[a].places(nodes)
        if a in self.moving:
            return places.silent_places(self.records[a : a + 1], nodes, self.settings[a])
        return np.zeros(1)


class Tables:
    """A solved lattice. Unless it is ``kept``, it has only its last layers, and no choices.

    Attributes:
        goes_on: Whether a study that is under way is best gone on with.
        start: Each axis's first node.
        unsettled: A bound on what further passes over its cycles could change.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        resolution: int,
        *,
        second_order: bool = True,
        kept: bool = False,
        report: Report | None = None,
        given: Mapping[int, Floats] | None = None,
    ) -> None:
        frame, problem, given = blueprint.frame, blueprint.frame.problem, given or {}
        self.blueprint, self.frame, self.resolution = blueprint, frame, resolution
        sizes = blueprint.sizes(resolution)
        for a, own in given.items():
            sizes[a] = len(own) + 2
        nodes, cyclic = np.zeros((len(sizes), max(sizes)), NODE), False
        self.strides = [math.prod(sizes[a + 1 :]) * len(frame.modes) for a in range(len(sizes))]
        self._afresh: list[int] = []
        for a, size in enumerate(sizes):
            if a in blueprint.dated:
                nodes[a, :size] = blueprint.dated[a]
                self._afresh.append(size - 1 - frame.projects[a].under_way)
                continue
            own = given[a] if a in given else blueprint.places(a, size - 2)
            cyclic |= fill_news(nodes[a, :size], own, blueprint.records[a : a + 1], second_order)
            self._afresh.append(2 + int(np.count_nonzero(own > 0)))
        layers = places.layers(frame, resolution)
        shape = (
            len(layers) if kept else min(_RING, len(layers)),
            math.prod(sizes) * len(frame.modes),
        )
        self.unsettled = cyclic * _CONVERGED * problem.stake / resolution**2
        terms = Terms(
            frame.picture.entanglement,
            1 / problem.annuity,
            frame.slots,
            int(min(problem.study_slots, len(sizes))),
            frame.costly,
            sum(1 << k for k in range(len(sizes), len(frame.players))),
            kept * (blueprint.rounding + self.unsettled or 1.0),
        )
        self.lattice = lattice = Lattice(
            nodes,
            np.array(sizes),
            frame.corners,
            frame.modes,
            frame.switches,
            layers,
            np.zeros(shape),
            np.zeros(shape if kept else (1, 0), np.int64),
            terms,
        )
        self.passes = 0
        for layer in range(problem.horizon < math.inf, len(layers)):
            if cyclic:
                self.passes += settle(lattice, layer, self.unsettled, blueprint.rounding)
            else:
                sweep(lattice, layer, 1, 0.0)
            if report:
                report((layer + 1) / len(layers))
        afresh, going_on = (
            float(self.layer()[self.index(self.first_nodes(way), frame.running)])
            for way in (False, True)
        )
        self.value, self.goes_on = max(afresh, going_on), going_on > afresh
        self.start = self.first_nodes(self.goes_on)

    def layer(self, later: int = 0) -> Floats:
        """The values at time 0, or at one of the next two times."""
        values = self.lattice.values
        found: Floats = values[(len(self.lattice.layers) - 1 - later) % len(values)]
        return found

    def first_nodes(self, going_on: bool) -> list[int]:
        """Those of the start, if a study that is under way is gone on with, or else dropped."""
        projects, dated = self.frame.projects, self.blueprint.dated
        return [
            node + (going_on and a in dated and projects[a].under_way)
            for a, node in enumerate(self._afresh)
        ]

    def index(self, nodes: list[int], running: int) -> int:
        """Of a state in its layer, given the costly players that are running."""
        mode = int(self.frame.modes.searchsorted(running)) if running else 0
        return sum(map(operator.mul, nodes, self.strides, strict=True)) + mode

    @property
    def first_choice(self) -> int:
        return int(self.lattice.choices[-1, self.index(self.start, self.frame.running)])
