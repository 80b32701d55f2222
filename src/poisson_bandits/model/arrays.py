"""A problem as solvers see it: ranked, measured from a baseline, and with its contenders found."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.model.assessment import assess, contends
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
        rounding: A generous bound on the rounding error of a closed-form value.
    """

    def __init__(
        self, projects: Iterable[Project], discount_rate: float, entanglement: float
    ) -> None:
        self.ranked = ranked = sorted(projects, key=_rank)
        self.discount_rate = discount_rate
        self.entanglement = entanglement
        assessed = assess(ranked, entanglement)
        self.baseline, self.stake, self.guaranteed, self.fallback, self.rounding = assessed
        self.floor = self.guaranteed - self.baseline
        self.contenders = [
            z for z, p in enumerate(ranked) if contends(p, entanglement, self.guaranteed)
        ]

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
        """A bound on the expected size of any payoff, measured from the baseline."""
        return sum(
            p.prior * abs(p.reward - self.baseline) + p.doubt * abs(p.bad_reward - self.baseline)
            for p in self.ranked
        )


def _rank(p: Project) -> tuple[float, float, float, float, float, float, bool, str]:
    return (
        *(-p.reward, -p.log_odds, -p.bad_reward, -p.good_rate, -p.bad_rate),
        *(p.attention_cost, p.needs_proof, p.name),
    )
