"""How long a plan's instructions can be trusted, and when to look at the problem again.

A plan is tuned for its value today, so it is careless about what is remote or improbable. Someone
who does get there needs better. So each instruction is tried against a fresh look at the problem
that it would meet, and is given only up to the first time at which it falls short.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.reactions import Reaction
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.solution import Solution

NEGLIGIBLE = 0.01  # of the gain over never learning
# An instruction may trail the best move by the solution's error, within these shares of the stake.
_SHORTFALL = 2e-3, 5e-3
_SILENT_TRIALS, _VERDICT_TRIALS = 16, 6  # over the whole time until the review
_EDGE = 0.02  # of a range; trials keep this far from its ends, which have errors of their own
_HALVINGS = 3
_ROUNDINGS = 1e3


class Review:
    """The dates up to which a solution's instructions hold.

    Attributes:
        horizon: When the rest of the plan adds under 1% to today's gain over never learning.
        date: The horizon, or an earlier time after which the plan in silence falls short.
    """

    def __init__(self, solution: Solution) -> None:
        self.solution, self.plan = solution, solution.plan
        gain = max(solution.earned.value - solution.problem.never_learning, solution.error)
        self._last = (1 - _EDGE) * self.plan[-1].end  # a result or the horizon may end the silence
        self.horizon = _horizon(self.plan, NEGLIGIBLE * gain, self._last)
        rounding = _ROUNDINGS * solution.problem.yardsticks.rounding
        least, most = (share * solution.working.stake for share in _SHORTFALL)
        self._allowed, self._worst = max(least, min(solution.error, most), rounding), 2 * most
        self.date = self._silent_date()

    @property
    def needed(self) -> bool:
        """Whether anything is still going on at that date."""
        last = self.plan[-1]
        going = self.date < self.horizon or self.date < last.start or last.investigate
        return bool(going and self.date < self._last)

    def rules(self) -> tuple[Reaction, ...]:
        """The plan's reactions, each cut off where it or an earlier one stops holding."""
        verdicts = itertools.groupby(self.plan.reactions, lambda r: (r.project, r.verdict))
        return tuple(rule for _, same in verdicts for rule in self._holding(list(same)))

    def _silent_date(self) -> float:
        for phase in self.plan:
            times = self._trials(phase.start, phase.end, self.horizon, _SILENT_TRIALS)
            end = self._lasts(phase.move, self.plan.problem_at, phase.start, times)
            if end is not None:
                return end or times[0]
        return self.horizon

    def _holding(self, reactions: list[Reaction]) -> Iterator[Reaction]:
        name, verdict = reactions[0].project, reactions[0].verdict
        if verdict in ("pass", "fail"):
            [reaction], left = reactions, self.plan.after_news(name, verdict).problem_at(0.0)
            if not self.needed and self._holds(Move(reaction.run, reaction.investigate), left):
                yield reaction
            return
        attended = [phase for phase in self.plan if phase.action.explore[name]]

        def after(time: float) -> Problem:
            return self.plan.problem_at(time).after(news={name: verdict})

        for reaction in reactions:
            spans = ((max(p.start, reaction.start), min(p.end, reaction.end)) for p in attended)
            joined = _joined([span for span in spans if span[0] < span[1]])
            times = [t for span in joined for t in self._trials(*span, self.date, _VERDICT_TRIALS)]
            end = self._lasts(
                Move(reaction.run, reaction.investigate), after, reaction.start, times
            )
            if times and end != reaction.start:
                yield replace(reaction, end=end or reaction.end)
            if end is not None:
                return

    def _trials(self, start: float, end: float, until: float, count: int) -> list[float]:
        """Times at both ends of a range, and its share of the count between them."""
        if start >= until:
            return []
        end = min(end, until)
        steps = np.linspace(
            _EDGE, 1 - _EDGE * (end < until), 2 + round(count * (end - start) / until)
        )
        return (start + (end - start) * steps).tolist()  # type: ignore[no-any-return]

    def _lasts(
        self, move: Move, problem_at: Callable[[float], Problem], start: float, times: list[float]
    ) -> float | None:
        """The last time at which a move holds before it fails, or None if it never fails."""
        for good, bad in zip([start, *times], times, strict=False):
            if not self._holds(move, problem_at(bad)):
                for _ in range(_HALVINGS * (good > start)):
                    middle = (good + bad) / 2
                    good, bad = (
                        (middle, bad) if self._holds(move, problem_at(middle)) else (good, middle)
                    )
                return good
        return None

    def _holds(self, move: Move, problem: Problem) -> bool:
        keep = *move.investigate, *move.run
        rough = preview(problem, fine=False, keep=keep)
        if rough.lead(move) >= max(-self._allowed / 2, rough.noise - self._worst):
            return True
        look = preview(problem, fine=True, keep=keep)
        return look.lead(move) >= -self._allowed - look.noise


def _joined(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start, end in spans:
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


def _horizon(plan: Plan, allowance: float, last: float) -> float:
    """When to stop learning, if no news has come, would lose under the allowance today.

    The loss is at most the value of perfect information then, discounted and weighted by the
    chance of getting there. That bound only falls with time.
    """
    problem = plan.problem

    def negligible(time: float) -> bool:
        [weight] = plan.silence.weights(np.array([time]))
        left = plan.problem_at(time)
        return bool(weight * (Contest(left) if left.terms <= CLASSIC else left).stake <= allowance)

    # Discounting alone makes it so by this time.
    folds = math.log(max(problem.stake / max(allowance, 1e-300), 2))
    high = min(folds / problem.discount_rate, last) if problem.discount_rate else last
    low = min(high, 1 / plan.policy.dynamics.pace) / 4
    while high > 1.01 * low:
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if negligible(middle) else (middle, high)
    return high
