"""What the methods that find the optimum under the classic terms share: their alternatives."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, State
from poisson_bandits.evaluation.course import Continuation, course_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.solvers.method import Alternative, Method, Task
from poisson_bandits.solvers.scores import IDLE, Scores, gap_error, move_of

SPELL = 0.25  # of the mean time until discounting or the fastest news ends the present
_SHORTER_SPELLS = (1, 4, 16, 64, 256)  # a tie may hold only for such a part of that
_JUMP = 0.25  # a spell that loses under this part of what its rate implies leads to another plan
_MOST_LOSSES = 8  # alternatives that do not tie; only the nearest are valued
# Slopes of closed forms are three-point differences with this step, in mean times to news. That
# leaves about this share of the stake, and so many roundings, as their error.
_STEP, _SLOPE_ERROR, _ROUNDINGS = 1e-5, 1e-8, 1e3


class Outlook(NamedTuple):
    """The optimal value in any state, measured from the baseline, and the scores at the start."""

    values: Continuation
    scores: Scores


class _Other(NamedTuple):
    lead: float
    tied: bool
    role: str
    project: int
    hazard: float


class Classic(Method):
    """Subclasses that are not closed forms have their own outlooks."""

    terms = CLASSIC

    def __init__(self, task: Task) -> None:
        self.problem, self.threads, self.contest = task.problem, task.threads, task.contest

    @property
    def stake(self) -> float:
        return self.contest.stake

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook(self._values, self.scores())

    @property
    def rougher(self) -> Outlook:
        """An outlook with a few times the error."""
        return self.outlook

    def worth(self, course: Segments) -> float:
        """The value of following a course until news or its end, and the best policy from there."""
        contest = self.contest
        return contest.baseline + course_value(contest.picture, course, self.outlook.values)

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        others = sorted(self._others(), key=lambda other: other.lead, reverse=True)
        # A lattice can misplace the jump from one plan to another, which only a spell shows.
        exact = ties_only and self.rougher is self.outlook
        losing = [] if exact else [other for other in others if not other.tied]
        valued = [other for other in others if other.tied] + losing[:_MOST_LOSSES]
        return [self._valued(other) for other in valued]

    def solve_again(self, problem: Problem) -> float:
        """The value of what news or silence leaves of the problem."""
        return type(self)(Task(problem)).value

    def _values(self, state: State) -> Floats:
        left = (self.contest.dynamics.problem_at(state, row) for row in range(state.size))
        return np.array([self.solve_again(problem) - self.contest.baseline for problem in left])

    def scores(self) -> Scores:
        contest, worths = self.contest, {}
        value = self.value - contest.baseline
        for z in contest.contenders:
            p = contest.ranked[z]
            step = _STEP / (contest.discount_rate + max(p.good_rate, p.bad_rate))
            state = contest.dynamics.start(4)
            state.attention[:2, z] = step, 2 * step
            state.verdicts[2:, z] = GOOD * bool(p.good_rate), BAD * bool(p.bad_rate)
            near, far, good, bad = (self._values(state) - value).tolist()
            news = p.prior * p.good_rate * good + p.doubt * p.bad_rate * bad
            worths[z] = news + (4 * near - far) / (2 * step)
        noise = _SLOPE_ERROR * contest.stake + _ROUNDINGS * contest.rounding
        return Scores.of(contest, worths, self.value, noise)

    def _others(self) -> Iterator[_Other]:
        """For each role, the projects that the plan does not begin with."""
        contest, first = self.contest, self.policy.opening
        fine, rough = self.outlook.scores, self.rougher.scores
        for role, shares in (("run", first.exploit[0]), ("investigate", first.free[0])):
            scores, rougher = getattr(fine, role), getattr(rough, role)
            planned = [z for z in shares.nonzero()[0].tolist() if z in scores] or [IDLE]
            own = max(planned, key=scores.__getitem__)
            for z in scores.keys() - planned:
                # To investigate nothing is another move only beside a study that costs something.
                if role == "investigate" and not (
                    contest.stake and (z != IDLE or contest.ranked[own].attention_cost)
                ):
                    continue
                gap = scores[own].score - scores[z].score
                hazard = scores[own].hazard + scores[z].hazard
                error = gap_error(gap, rougher[own].score - rougher[z].score, hazard, fine.noise)
                tied = gap <= error + contest.discount_rate * contest.rounding
                # With no entanglement, what to run is no question unless the payoffs are level.
                if tied or role == "investigate" or contest.entanglement:
                    yield _Other(-gap / (contest.discount_rate + hazard), tied, role, z, hazard)

    def _valued(self, other: _Other) -> Alternative:
        contest, plan = self.contest, self.policy.opening
        for divisor in _SHORTER_SPELLS:
            spell = SPELL / contest.picture.pace / divisor
            planned = plan.until(spell)
            changed = in_role(contest, planned, other.role, other.project)
            loss, rougher = (
                course_value(contest.picture, planned, outlook.values)
                - course_value(contest.picture, changed, outlook.values)
                for outlook in (self.outlook, self.rougher)
            )
            error = gap_error(loss, rougher, other.hazard * spell, self.outlook.scores.noise)
            error += contest.rounding
            if not other.tied or loss <= error:
                break
        jumps = loss < _JUMP * -other.lead * (contest.discount_rate + other.hazard) * spell
        tied = other.tied or (jumps and loss <= error)
        return alternative(contest, changed, other.role, other.project, loss, error, tied)


def in_role(contest: Contest, course: Segments, role: str, z: int) -> Segments:
    """The course with all of one role given to a project."""
    shares = np.zeros_like(course.free)
    if z != IDLE:
        shares[:, z] = 1.0 if role == "run" else 1.0 - contest.entanglement
    return course._replace(exploit=shares) if role == "run" else course._replace(free=shares)


def alternative(
    contest: Contest, spell: Segments, role: str, z: int, loss: float, error: float, tied: bool
) -> Alternative:
    studied = int(spell.free[0].argmax()) if spell.free[0].any() else IDLE
    move = move_of(contest, int(spell.exploit[0].argmax()), studied)
    if contest.entanglement == 1 and move.investigate:
        role = "investigate"
    name = "" if z == IDLE else contest.ranked[z].name
    return Alternative(role, name, move, math.fsum(spell.holds), loss, error, bool(tied))
