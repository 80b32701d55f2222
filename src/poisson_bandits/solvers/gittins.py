"""The method ``gittins``: the classical bandit, for any number of projects.

At entanglement 1 the highest Gittins index is run. By Whittle's formula the value is

    floor + integral over s from the floor to the highest index of (1 - product of dV_z/ds),

where V_z(s) is the value of project z alone beside a safe payoff s. That slope is the discounted
share of time spent on the safe payoff.
"""

import math
from collections.abc import Sequence

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.formulas.one_safe import cutoff_log_odds, running_shares
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.odds import probability
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.policies.survey import index_of
from poisson_bandits.solvers.classic import Classic
from poisson_bandits.solvers.lattice import shortlist
from poisson_bandits.solvers.method import Preview, Task
from poisson_bandits.solvers.scores import IDLE, Score, Scores

_REACH = 3.5  # of the tanh-sinh variable; weights beyond it are under 1e-20
_FEWEST_LEVELS, _MOST_LEVELS = 4, 10


class Gittins(Classic):
    name = "gittins"

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return "its entanglement is not 1" if task.problem.entanglement < 1 else None

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        return None if cls.limit(task) else cls(task).scores()

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        contest = self.contest
        indices = [_index(contest, z) for z in contest.contenders]
        edges = np.array(sorted({contest.floor, 0.0, *(i for i in indices if i > contest.floor)}))
        rounding = contest.rounding + 1e-15 * abs(contest.floor) * len(indices)
        allowance = 10 * rounding / len(edges)
        gain, error = _whittle(contest.contending, contest.discount_rate, edges, allowance)
        self.value, self.error = contest.baseline + gain, error + rounding

    def find_policy(self) -> Policy:
        return Rule(self.contest, "gittins")

    def scores(self) -> Scores:
        """The indices rank the moves just as the equation's scores do."""
        contest = self.contest
        run = {
            z: Score(contest.discount_rate * _index(contest, z), 0.0)
            for z, project in enumerate(contest.ranked)
            if project.runnable
        }
        return _Indices(contest, run, {IDLE: Score(0.0, 0.0)}, self.value, self.error)


class _Indices(Scores):
    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        """Indices rank the moves, but it takes a lattice to say what one loses."""
        keep = [*self.best.run, *(name for move in moves for name in move.run)]
        return shortlist.preview(self.contest, False, keep).losses(moves, spell)


def _index(contest: Contest, z: int) -> float:
    """Measured from the baseline."""
    project = contest.ranked[z]
    return index_of(project, project.log_odds, contest.discount_rate, 1.0) - contest.baseline


@formula
def _time_on_risk(projects: Records, discount_rate: float, safe: float) -> float:
    """One minus the product of the slopes, summed so that a small result keeps its digits."""
    total = 0.0
    for z in range(len(projects)):
        project, log_odds = projects[z], projects[z].log_odds
        rates = project.good_rate, project.bad_rate
        upside, downside = project.reward - safe, safe - project.bad_reward
        cutoff = cutoff_log_odds(upside, downside, max(rates), discount_rate, 1.0)
        if log_odds > cutoff:
            if_good, if_bad = running_shares(log_odds, cutoff, *rates, discount_rate, 1.0)
            share = probability(log_odds) * if_good + probability(-log_odds) * if_bad
            total += (1.0 - total) * share
    return total


@kernel
def _whittle(
    projects: Records, discount_rate: float, edges: Floats, allowance: float
) -> tuple[float, float]:
    """The value above the baseline and its error, by tanh-sinh quadrature between the indices.

    The slopes have power singularities and thin layers at those edges, which that rule suits.
    """
    value = error = 0.0
    for k in range(len(edges) - 1):
        low, high = edges[k], edges[k + 1]
        # Integrating from the baseline, 0, both ways avoids adding and subtracting the floor.
        offset = 1.0 if high <= 0 else 0.0
        total = estimate = change = 0.0
        for level in range(1, _MOST_LEVELS + 1):
            reach = int(_REACH * 2**level)
            first, stride = (-reach, 1) if level == 1 else (1 - reach, 2)
            for node in range(first, reach + 1, stride):
                time = node / 2**level
                gap = probability(-math.pi * math.sinh(abs(time)))
                safe = low + (high - low) * gap if node < 0 else high - (high - low) * gap
                weight = math.pi * math.cosh(time) * gap * (1.0 - gap)
                total += weight * (_time_on_risk(projects, discount_rate, safe) - offset)
            refined = total * (high - low) / 2**level
            change, estimate = abs(refined - estimate), refined
            if level >= _FEWEST_LEVELS and change <= allowance:
                break
        value, error = value + estimate, error + change
    return value, error
