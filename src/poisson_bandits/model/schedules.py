"""The best schedule with no studies, and the yardsticks that follow from it, under any terms.

With nothing to learn, what to run changes only when something expires. The time between two such
dates is an epoch.
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from poisson_bandits.model.arrays import Flags, Floats
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.yardsticks import ROUNDING, Yardsticks

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem

_MOST_LISTED = 14  # uncertain projects; with more, and no formula, their types are sampled
_MOST_SAMPLED_CELLS, _FEWEST_SAMPLES = 2**24, 2**8


class Schedules:
    """Payoffs come as a row for each case and a column for each project, -inf where it cannot run.

    Attributes:
        starts: When each epoch begins.
        spans: The present value of a flow of 1 from each project in each epoch.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, projects, rate = problem, problem.ordered, problem.discount_rate
        self.expires = np.array([min(p.expires, problem.horizon) for p in projects])
        self.starts = np.unique([0.0, *self.expires[self.expires < problem.horizon]])
        lengths = np.diff(self.starts, append=problem.horizon).tolist()
        self.discounts = np.exp(-rate * self.starts)
        spans = self.discounts * [annuity(rate, length) for length in lengths]
        self.spans = spans[:, None] * (self.starts[:, None] < self.expires)
        self.launch = np.array([p.launch_cost for p in projects])
        self.running = np.array([p.running for p in projects])
        self.slots = int(min(problem.run_slots, max(len(projects), 2)))

    @cached_property
    def today(self) -> Floats:
        """The one case of today's beliefs."""
        return np.array(
            [[p.expected_reward if p.runnable else -np.inf for p in self.problem.ordered]]
        )

    def best(self, payoffs: Floats) -> Flags:
        """Whether each project is run, by case and epoch."""
        if self.slots == 1:
            return self._one_at_a_time(payoffs)
        if not self._has_slices:
            return np.array([self._in_chains(case) for case in payoffs])
        worth = self._slices(payoffs)
        places = np.argsort(np.argsort(-worth, axis=2, kind="stable"), axis=2)
        chosen: Flags = (places < self.slots) & (worth > 0) & (self.spans > 0)
        return chosen

    def npv(self, payoffs: Floats, run: Flags) -> Floats:
        """What schedules earn. The same schedule may serve for all the cases."""
        before = np.roll(run, 1, axis=1)
        before[:, 0] = self.running
        launches = ((run & ~before) @ self.launch) @ self.discounts
        earned: Floats = np.einsum(
            "...z,...z", np.maximum(payoffs, -LARGEST), (run * self.spans).sum(axis=1)
        )
        earned -= launches
        return earned

    @property
    def never_learning(self) -> float:
        return float(self.npv(self.today, self.best(self.today))[0]) / self.problem.annuity

    def yardsticks(self) -> Yardsticks:
        problem, projects = self.problem, self.problem.ordered
        never = self.never_learning
        # A study that can pass a bad project lets it be run.
        may_fail = [
            not p.needs_proof or (p.studies and all(s.pass_if_bad for s in p.studies))
            for p in projects
        ]
        good = [p.reward for p in projects]
        bad = [p.bad_reward if may else -np.inf for p, may in zip(projects, may_fail, strict=True)]
        if self._has_formula:
            full = self._expected_top(self._slices(np.array([good, bad])))
        else:
            types, chances = self._types()
            payoffs = np.where(types, good, bad)
            full = float(chances @ self.npv(payoffs, self.best(payoffs)))
        size = sum(p.prior * abs(p.reward) + p.doubt * abs(p.bad_reward) for p in projects)
        rounding = ROUNDING * (size + float(self.launch.sum()) / problem.annuity)
        stake = full / problem.annuity - never
        return Yardsticks(never, stake * (abs(stake) > rounding), rounding)

    @property
    def samples(self) -> bool:
        """Whether the value of full information is sampled, and so is no proved bound."""
        uncertain = sum(project.uncertain for project in self.problem.projects)
        return uncertain > _MOST_LISTED and not self._has_formula

    @property
    def _has_formula(self) -> bool:
        return self._has_slices and (not self.problem.prior or self.slots >= len(self.launch))

    @property
    def _has_slices(self) -> bool:
        """Whether the best schedule takes the best few projects of each epoch, or of all time."""
        apart = self.slots > 1 and self.slots >= len(self.launch)
        return apart or len(self.starts) == 1 or not self.launch.any()

    def _slices(self, payoffs: Floats) -> Floats:
        spans = self.spans.sum(axis=0, keepdims=True) if self.launch.any() else self.spans
        worth: Floats = self._flows(payoffs, spans) - self.launch * ~self.running
        return worth

    @staticmethod
    def _flows(payoffs: Floats, spans: Floats) -> Floats:
        earned = np.nan_to_num(payoffs, neginf=0)[:, None] * spans
        return np.where(np.isinf(payoffs)[:, None], -np.inf, earned)

    def _one_at_a_time(self, payoffs: Floats) -> Flags:
        worth = self._flows(payoffs, self.spans)
        prices = self.discounts[:, None] * self.launch
        for epoch in range(len(self.starts) - 1, 0, -1):
            switching = (worth[:, epoch] - prices[epoch]).max(axis=1, keepdims=True)
            worth[:, epoch - 1] += np.maximum(worth[:, epoch], switching)
        run, now = np.zeros(worth.shape, bool), np.tile(self.running, (len(payoffs), 1))
        for epoch in range(len(self.starts)):
            net = worth[:, epoch] - prices[epoch] * ~now
            stays = now & (net >= net.max(axis=1, keepdims=True))
            choice = np.where(stays.any(axis=1), stays.argmax(axis=1), net.argmax(axis=1))
            run[:, epoch] = now = choice[:, None] == np.arange(len(self.launch))
        return run

    def _in_chains(self, payoffs: Floats) -> Flags:
        """Each slot holds a chain of projects, each from the last one's expiry to its own.

        So each project is assigned what it follows: a slot's start, another project, or itself if
        it is never run.
        """
        from scipy.optimize import linear_sum_assignment

        begins = np.append(np.zeros(self.slots), self.expires)
        epochs = np.searchsorted(self.starts, begins).clip(max=len(self.starts) - 1)
        left = np.cumsum(self.spans[::-1], axis=0)[::-1][epochs]
        prices = self.discounts[epochs, None] * self.launch
        prices[: self.slots] *= ~self.running
        gains = np.where(
            begins[:, None] < self.expires, self._flows(payoffs[None], left)[0] - prices, -np.inf
        )
        gains[gains <= 0] = -np.inf
        np.fill_diagonal(gains[self.slots :], 0.0)
        run = np.zeros(self.spans.shape, bool)
        for before, z in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            run[:, z] = (begins[before] <= self.starts) & (self.starts < self.expires[z])
        return run

    def _expected_top(self, slices: Floats) -> float:
        """The expected sum of the best few in each slice, from how many pass each level."""
        priors = np.array([p.prior for p in self.problem.ordered])
        if self.slots >= max(len(priors), 2):
            return float((priors * slices[0].clip(0) + (1 - priors) * slices[1].clip(0)).sum())
        total = 0.0
        for good, bad in slices.swapaxes(0, 1):
            levels = np.unique([*good, *bad, 0.0])
            levels = levels[levels >= 0 if self.slots > 1 else np.isfinite(levels)]
            counts = np.zeros((len(levels), self.slots + 1))
            counts[:, 0] = 1.0
            for prior, if_good, if_bad in zip(priors, good, bad, strict=True):
                passes = prior * (if_good >= levels) + (1 - prior) * (if_bad >= levels)
                moved = counts[:, :-1] * passes[:, None]
                counts[:, :-1] -= moved
                counts[:, 1:] += moved
            total += levels[0] + np.diff(levels) @ counts[1:] @ np.arange(self.slots + 1)
        return float(total)

    def _types(self) -> tuple[Flags, Floats]:
        """Which projects are good in each case, and the cases' chances."""
        projects, prior = self.problem.ordered, self.problem.prior
        cliques = {int(z): k for k, z in enumerate(prior.links.cliques["project"])} if prior else {}
        uncertain = [z for z, p in enumerate(projects) if p.uncertain]
        listed = len(uncertain) <= _MOST_LISTED
        if listed:
            uniforms = np.arange(2 ** len(uncertain))[:, None] >> np.arange(len(uncertain)) & 1
        else:
            from scipy.stats import qmc

            cells = (
                self.spans.size if self.slots == 1 or self._has_slices else 2 * len(projects) ** 2
            )
            samples = min(max(_MOST_SAMPLED_CELLS // cells, _FEWEST_SAMPLES), 2**_MOST_LISTED)
            uniforms = qmc.Sobol(len(uncertain), rng=0).random_base2(int(math.log2(samples)))
        types = np.tile([p.prior == 1 for p in projects], (len(uniforms), 1))
        chances = np.full(len(types), 1.0 if listed else 1 / len(types))
        for column, z in sorted(enumerate(uncertain), key=lambda pair: -cliques.get(pair[1], 0)):
            chance = np.full(len(types), projects[z].prior)
            if prior and z in cliques:
                others = prior.links.scope(cliques[z])[1:]
                entries = types[:, others] @ (2 << np.arange(len(others)))
                chance = prior.links.tables[prior.links.cliques[cliques[z]]["start"] + entries + 1]
            types[:, z] = uniforms[:, column] == 1 if listed else uniforms[:, column] < chance
            if listed:
                chances *= np.where(types[:, z], chance, 1 - chance)
        return types, chances
