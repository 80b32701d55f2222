"""Which projects matter under any terms, and what they pay for each truth about the others.

Correlation is a change of measure. Each project's belief x moves on its own news alone, and with
rho the joint prior over the product of the priors, payoffs become E_x[rho R] and costs are
multiplied by E_x[rho]. Both are linear in each belief, so they follow from their values at the
corners, where every belief is 0 or 1. A true value is the lattice's over E_x[rho].
"""

import itertools
import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.state import BAD, GOOD
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.odds import annuity, drift
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project

SWITCH = np.dtype(
    [
        ("mode", np.uint32),
        ("to", np.uint32),
        ("price", np.float64),
        ("inertia", np.float64),  # 1 if a tie is a reason to stay, and -1 if to switch
    ]
)


class Frame:
    """A problem as the general lattice sees it. Sets of players are bit masks.

    Only projects of the ``shortlist`` are learnt about, if there is one. Those that are ``varied``
    keep an axis whatever their priors.

    Attributes:
        players: The projects that may be worth running. Those with an axis come first.
        learnt: The projects that are learnt about, each on an axis. The longest axes come last.
        costly: The players that cost something to launch.
    """

    def __init__(
        self,
        problem: Problem,
        shortlist: Collection[str] | None = None,
        varied: Collection[str] = (),
    ) -> None:
        self.problem, projects = problem, problem.ordered
        self.linked = set(problem.prior.links.cliques["project"].tolist() if problem.prior else ())
        kept = {z for z, p in enumerate(projects) if p.name in varied}
        learnt = kept | {
            z
            for z, p in enumerate(projects)
            if problem.stake and (shortlist is None or p.name in shortlist) and self._teaches(z)
        }
        players = self._undominated(learnt, kept)
        self.learnt = sorted(learnt.intersection(players), key=lambda z: (_length(projects[z]), z))
        self.players = self.learnt + [z for z in players if z not in learnt]
        self.projects = [projects[z] for z in self.players]
        self.slots = int(min(problem.run_slots, max(len(players), 2)))
        self.costly = sum(1 << k for k, p in enumerate(self.projects) if p.launch_cost)
        self.dates = sorted({p.expires for p in self.projects if 0 < p.expires < problem.horizon})
        self.timed = bool(self.dates) or problem.horizon < math.inf

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.problem)

    @cached_property
    def picture(self) -> Dynamics:
        """The dynamics with news of the projects that are learnt about alone."""
        return Dynamics(self.problem, self.learnt)

    @property
    def axes(self) -> list[int]:
        """The project of each axis. With nothing to learn, one that is never heard stands in."""
        return self.learnt or self.players[:1]

    @property
    def mode_count(self) -> int:
        return sum(math.comb(self.costly.bit_count(), k) for k in range(self.slots + 1))

    @cached_property
    def modes(self) -> Integers:
        """The sets of costly players that can be running, in rising order."""
        bits = [1 << k for k in members(self.costly)]
        sets = (itertools.combinations(bits, size) for size in range(self.slots + 1))
        return np.array(sorted(map(sum, itertools.chain(*sets))), np.int64)

    @cached_property
    def switches(self) -> Records:
        """The steps of one launch, and then of one stop. In turn they find the best switch."""
        place = {mode: k for k, mode in enumerate(self.modes.tolist())}
        steps = [(place[mode ^ 1 << k], place[mode], k) for mode in place for k in members(mode)]
        launches = [(few, more, self.projects[k].launch_cost, 1) for few, more, k in steps[::-1]]
        inertia = 1 if self.slots == 1 else -1  # in a portfolio, what no longer pays is stopped
        return np.array(launches + [(more, few, 0, inertia) for few, more, _ in steps], SWITCH)

    @cached_property
    def running(self) -> int:
        """The costly players that are running at the start."""
        return sum(1 << k for k in members(self.costly) if self.projects[k].running)

    def launch_price(self, players: int) -> float:
        return sum(self.projects[k].launch_cost for k in members(players)) / self.problem.annuity

    @cached_property
    def corners(self) -> Floats:
        """Each player's payoff times rho, and then rho. The first axis is the highest bit."""
        dynamics, axes = self.dynamics, self.axes
        state = dynamics.start(2 ** len(axes))
        state.verdicts[:, axes] = [*itertools.product((BAD, GOOD), repeat=len(axes))]
        corners = np.ones((state.size, len(self.players) + 1))
        corners[:, :-1] = dynamics.payoffs(state)[:, self.players]
        if self.linked:
            corners *= dynamics.weights(dynamics.start(), state)[:, None]
            corners[np.isnan(corners)] = 0.0  # the correlations rule those truths out
        return corners

    def rival(self, z: int) -> float:
        """The payoff that a project must beat today to be run."""
        others = [p for y, p in zip(self.players, self.projects, strict=True) if y != z]
        payoffs = sorted((p.expected_reward for p in others if p.runnable), reverse=True)
        level = payoffs[self.slots - 1] if len(payoffs) >= self.slots else -math.inf
        return max(level, 0.0) if self.slots > 1 else level

    def _teaches(self, z: int) -> bool:
        p = self.problem.ordered[z]
        matters = p.uncertain and (z in self.linked or (p.runnable and p.reward > p.bad_reward))
        if p.studies:
            return matters or p.needs_proof
        if not p.uncertain or (p.needs_proof and self.problem.entanglement == 1):
            return False
        tells = p.good_rate > p.false_good_rate or p.bad_rate > p.false_bad_rate
        return tells and (matters or (p.needs_proof and p.good_rate > 0 == p.false_good_rate))

    def _undominated(self, learnt: set[int], kept: set[int]) -> list[int]:
        """Leave out each project for which others can always stand in, in every slot."""
        problem, projects = self.problem, self.problem.ordered
        alone = problem.run_slots == 1
        ends = [min(p.expires, problem.horizon) for p in projects]
        worst, best = zip(
            *(
                (p.bad_reward, p.reward)
                if z in kept or (p.uncertain and (z in learnt or z in self.linked))
                else (p.expected_reward,) * 2
                for z, p in enumerate(projects)
            ),
            strict=True,
        )

        def outdoes(y: int, z: int) -> bool:
            return (
                (worst[y] >= best[z] or not ends[z])
                and (worst[y] >= 0 or ends[y] <= ends[z])
                and (best[z] <= 0 or ends[y] >= ends[z])
            )

        def stands_in(y: int, z: int) -> bool:
            ours, theirs = projects[y], projects[z]
            as_cheap = alone and not theirs.running and ours.launch_cost <= theirs.launch_cost
            return outdoes(y, z) and (as_cheap or not ours.launch_cost) and ours.runnable

        needed = kept | (learnt & self.linked)
        left = [z for z, p in enumerate(projects) if p.runnable or z in learnt]
        for z in [z for z in reversed(left) if z not in needed]:
            price = 0.0 if projects[z].running else projects[z].launch_cost
            idle = not alone and best[z] * annuity(problem.discount_rate, ends[z]) <= price
            others = [y for y in left if y != z]
            # Whatever is running is then better kept.
            idle |= (
                alone
                and any(projects[y].running for y in others)
                and all(outdoes(y, z) for y in others)
            )
            if idle or sum(stands_in(y, z) for y in others) >= problem.run_slots:
                left.remove(z)
        return left or [0]


def members(players: int) -> list[int]:
    return [k for k in range(players.bit_length()) if players >> k & 1]


def jumps(project: Project) -> tuple[bool, bool]:
    """Whether good news, and whether bad news, moves the belief without settling it."""
    return (
        project.good_rate > project.false_good_rate > 0,
        project.bad_rate > project.false_bad_rate > 0,
    )


def moves(project: Project) -> bool:
    """Whether its belief takes a range of values, and so needs more nodes for more accuracy."""
    return drift(project) != 0 or any(jumps(project))


def _length(project: Project) -> tuple[bool, bool]:
    # The last axis is the one whose links cannot be followed for a whole line at once.
    return moves(project), not any(jumps(project))
