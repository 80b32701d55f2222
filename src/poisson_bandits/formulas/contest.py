"""Which projects can matter when one is run at a time, for ever, and switching is free.

Then only the best known payoff counts, good news on a project makes those with lower rewards
irrelevant, and a constant added to all payoffs changes nothing. None of that holds beyond the
classic terms, so only the methods and rules for those terms look at a problem in this way.

A costly study is dropped where that is proved to lose nothing. Balanced news at the faster rate,
lam, is at least as informative as the real news, and leaves the belief at p until the verdict. With
s the guaranteed payoff and m the expected one:

- if p lam (R - s) <= r c, and running it does not pay either, the project is never used;
- if running teaches nothing and p (1 - p) lam (R - B) <= r c, it counts as known to pay m.
"""

import math
from collections.abc import Collection
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.records import PROJECT, project_record
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.model.odds import expected_payoff
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import PAPER
from poisson_bandits.model.yardsticks import Ranked, may_run, yardsticks


class Contest:
    """A classic problem as its methods see it.

    Attributes:
        ranked: The projects, highest reward first. The earlier of two wins a tie.
        baseline: The value of never learning. Measuring payoffs from it keeps their digits when
            little is at stake.
        guaranteed: The most that can be had whatever the news.
        fallback: The project that guarantees it.
        contenders: The projects that are worth learning about and could beat that.
        stake: The value of perfect information, less that about studies which can never pay.
        rounding: A generous bound on the rounding error of a closed-form value.
    """

    def __init__(self, problem: Problem, *, thrifty: bool = True) -> None:
        """Unless ``thrifty``, a study contends whatever it costs."""
        self.problem, self.ranked = problem, (ranked := problem.ordered)
        self.discount_rate, self.entanglement = problem.discount_rate, problem.entanglement
        self.baseline, self.stake, self.rounding = yardsticks(ranked)
        self.guaranteed, self.fallback = guarantee(ranked, self.entanglement)
        self.contenders = [
            z for z, p in enumerate(ranked) if contends(p, self.entanglement, self.guaranteed)
        ]
        if thrifty and "attention_cost" in problem.terms and self.entanglement < 1:
            self._drop_dear_studies()
        if thrifty and self.contenders == [self.fallback]:  # it is the best, whatever the news
            self._ignore(self.contenders)

    @property
    def floor(self) -> float:
        """What is guaranteed, measured from the baseline."""
        return self.guaranteed - self.baseline

    @property
    def has_costs(self) -> bool:
        """Whether a cost of attention or a need for proof bears on the answer."""
        return (
            self.entanglement < 1
            and not self.problem.terms <= PAPER
            and any(
                self.ranked[z].attention_cost or self.ranked[z].needs_proof for z in self.contenders
            )
        )

    @cached_property
    def drifting(self) -> tuple[int, ...]:
        """The places, among the contenders, of those whose belief moves in silence."""
        contenders = [self.ranked[z] for z in self.contenders]
        return tuple([k for k, p in enumerate(contenders) if p.good_rate != p.bad_rate])

    @cached_property
    def dynamics(self) -> Dynamics:
        """The problem's own dynamics."""
        return Dynamics(self.problem)

    @cached_property
    def picture(self) -> Dynamics:
        """The dynamics with payoffs measured from the baseline, and news of contenders alone."""
        return Dynamics(self.problem, self.contenders, self.baseline)

    @cached_property
    def contending(self) -> Records:
        """The contenders' records in that picture."""
        return np.array(
            [project_record(self.ranked[z], self.baseline) for z in self.contenders], PROJECT
        )

    def among(self, shortlist: Collection[int]) -> Self:
        """The contest in which the other contenders are never learnt about."""
        other = copy(self)
        for cached in ("picture", "contending", "drifting"):
            vars(other).pop(cached, None)
        other._ignore([z for z in self.contenders if z not in shortlist])
        return other

    def _ignore(self, ignored: list[int]) -> None:
        for z in ignored:
            if self.ranked[z].runnable and self.ranked[z].expected_reward > self.guaranteed:
                self.guaranteed, self.fallback = self.ranked[z].expected_reward, z
        self.contenders = [
            z
            for z in self.contenders
            if z not in ignored and self.ranked[z].reward > self.guaranteed
        ]

    def _drop_dear_studies(self) -> None:
        before = len(self.contenders)
        while dear := [z for z in self.contenders if self._never_pays(self.ranked[z])]:
            self._ignore(dear)  # that can raise what is guaranteed, and so rule out more
        if len(self.contenders) < before:
            left = [self.ranked[z] for z in self.contenders]
            left.append(Project.safe("floor", reward=self.guaranteed))
            _, self.stake, self.rounding = yardsticks(left)

    def _never_pays(self, p: Project) -> bool:
        rate, price = max(p.good_rate, p.bad_rate), self.discount_rate * p.attention_cost
        upside = p.prior * rate * (p.reward - self.guaranteed)
        if p.needs_proof:
            return upside <= price
        if not self.entanglement:
            return min(upside, p.prior * p.doubt * rate * (p.reward - p.bad_reward)) <= price
        shortfall = self.discount_rate * (self.guaranteed - p.expected_reward)
        return upside <= price and self.entanglement * upside <= shortfall


@formula
def guarantee(ranked: Ranked, entanglement: float) -> tuple[float, int]:
    """The most that can be had whatever the news, and from whom. A known project wins a tie."""
    guaranteed, fallback, is_known = -math.inf, 0, False
    for z in range(len(ranked)):
        project = ranked[z]
        known = not _learnable(project, entanglement)
        least = (
            expected_payoff(project, project.prior, project.doubt) if known else project.bad_reward
        )
        better = least > guaranteed or (least == guaranteed and known and not is_known)
        if better and may_run(project):
            guaranteed, fallback, is_known = least, z, known
    return guaranteed, fallback


@formula
def contends(project: Record, entanglement: float, guaranteed: float) -> bool:
    """Whether a project can be learnt about and could beat what is guaranteed."""
    return bool(project.reward > guaranteed and _learnable(project, entanglement))


@formula
def _learnable(project: Record, entanglement: float) -> bool:
    """Whether attention can reveal anything of use about the project."""
    if math.isinf(project.log_odds):
        return False
    if project.needs_proof:
        return bool(project.good_rate > 0 and entanglement < 1)
    return bool(project.reward > project.bad_reward and project.good_rate + project.bad_rate > 0)
