"""A problem as solvers see it: ranked, measured from a baseline, and with its contenders found."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.model.project import Project

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]
Record = Any

_NUMBERS = ("log_odds", "reward", "bad_reward", "good_rate", "bad_rate", "attention_cost")
PROJECT = np.dtype(
    [*((name, np.float64) for name in _NUMBERS), ("needs_proof", bool), ("contender", bool)],
    align=True,
)


class Arrays:
    """The form of a problem that does not depend on how it was presented.

    Attributes:
        ranked: The projects, highest reward first. Kernels number them so, and the earlier of
            two wins a tie.
        baseline: The value of never learning. Kernels measure all payoffs from it, which keeps
            their digits when little is at stake.
        stake: The value of perfect information.
        guaranteed: The most that can be had whatever the news.
        floor: The same, less the baseline.
        fallback: The project that guarantees the floor.
        contenders: The projects that can be learnt about and could beat the floor. Nothing is
            lost by ignoring the others.
    """

    def __init__(
        self, projects: Iterable[Project], discount_rate: float, entanglement: float
    ) -> None:
        self.ranked = ranked = sorted(projects, key=_rank)
        self.discount_rate = discount_rate
        self.entanglement = entanglement
        favourite = max((p for p in ranked if p.runnable), key=lambda p: p.expected_reward)
        self.baseline = favourite.expected_reward
        others = [project for project in ranked if project is not favourite]
        self.stake = favourite.prior * _expected_excess(others, favourite.reward)
        self.stake += favourite.doubt * _expected_excess(others, favourite.bad_reward)

        learnable = [_learnable(project, entanglement) for project in ranked]
        floor, _, self.fallback = max(
            (p.bad_reward if learnable[z] else p.expected_reward, (not learnable[z], -z), z)
            for z, p in enumerate(ranked)
            if p.runnable
        )
        self.guaranteed, self.floor = floor, floor - self.baseline
        self.contenders = [z for z, p in enumerate(ranked) if learnable[z] and p.reward > floor]

    @cached_property
    def names(self) -> list[str]:
        return [project.name for project in self.ranked]

    @cached_property
    def projects(self) -> Records:
        """One ``PROJECT`` record for each of ``ranked``."""
        return np.array(
            [
                (
                    *(p.log_odds, p.reward - self.baseline, p.bad_reward - self.baseline),
                    *(p.good_rate, p.bad_rate, p.attention_cost),
                    *(not p.runnable, z in self.contenders),
                )
                for z, p in enumerate(self.ranked)
            ],
            dtype=PROJECT,
        )

    @cached_property
    def contending(self) -> Records:
        """The contenders' records."""
        return self.projects.take(self.contenders)

    @property
    def has_terms(self) -> bool:
        """Whether a cost of attention or a need for proof bears on the answer."""
        return self.entanglement < 1 and any(
            self.ranked[z].attention_cost or self.ranked[z].needs_proof for z in self.contenders
        )

    @property
    def span(self) -> float:
        """A bound on the expected size of any flow, measured from the baseline."""
        return sum(
            p.prior * abs(p.reward - self.baseline)
            + p.doubt * abs(p.bad_reward - self.baseline)
            + p.attention_cost
            for p in self.ranked
        )

    @property
    def rounding(self) -> float:
        """A generous bound on the rounding error of a closed-form value."""
        size = max(
            p.prior * abs(p.reward) + p.doubt * abs(p.bad_reward)
            for p in self.ranked
            if p.expected_reward == self.baseline
        )
        return 1e-13 * (size + self.stake) if self.stake else 0.0


def _rank(p: Project) -> tuple[float, float, float, float, float, float, bool, str]:
    return (
        *(-p.reward, -p.log_odds, -p.bad_reward, -p.good_rate, -p.bad_rate),
        *(p.attention_cost, p.needs_proof, p.name),
    )


def _learnable(project: Project, entanglement: float) -> bool:
    """Whether attention can reveal anything of use about the project."""
    if not project.uncertain or project.reward == project.bad_reward:
        return False
    if project.needs_proof:
        return project.good_rate > 0 and entanglement < 1
    return project.good_rate > 0 or project.bad_rate > 0


def _expected_excess(ranked: list[Project], level: float) -> float:
    """E[(best payoff - level)+] under full information, as a sum of positive terms."""
    worst = -math.inf
    for p in ranked:
        if p.runnable:
            worst = max(worst, p.reward if p.log_odds == math.inf else p.bad_reward)
    excess, all_bad = 0.0, 1.0
    for p in ranked:
        if p.reward <= max(worst, level):
            break
        excess += all_bad * p.prior * (p.reward - level)
        all_bad *= p.doubt
    return excess + all_bad * max(worst - level, 0.0)
