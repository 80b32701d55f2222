"""What the methods that find the optimum under the classic terms share: their alternatives."""

import math
from collections.abc import Iterator

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, State
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.solvers.method import Alternative, Task
from poisson_bandits.solvers.optimum import Optimum, Other, Outlook
from poisson_bandits.solvers.scores import IDLE, Scores, move_of

# Slopes of closed forms are three-point differences with this step, in mean times to news. That
# leaves about this share of the stake, and so many roundings, as their error.
_STEP, _SLOPE_ERROR, _ROUNDINGS = 1e-5, 1e-8, 1e3


class Classic(Optimum[Scores]):
    """Subclasses that are not closed forms have their own outlooks."""

    terms = CLASSIC

    def __init__(self, task: Task) -> None:
        self.problem, self.threads, self.contest = task.problem, task.threads, task.contest
        self.baseline, self.rounding = self.contest.baseline, self.contest.rounding

    @property
    def stake(self) -> float:
        return self.contest.stake

    @property
    def picture(self) -> Dynamics:
        return self.contest.picture

    def find_outlook(self) -> Outlook[Scores]:
        return Outlook(self._values, self.scores())

    def solve_again(self, problem: Problem) -> float:
        """The value of what news or silence leaves of the problem."""
        return type(self)(Task(problem)).value

    def _values(self, state: State) -> Floats:
        contest, state = self.contest, State.joined([state])
        # The picture has no news of the others, so their silence must not count against them.
        others = [z for z in range(len(contest.ranked)) if z not in contest.contenders]
        state.attention[:, others] = 0
        left = (contest.dynamics.problem_at(state, row) for row in range(state.size))
        return np.array([self.solve_again(problem) - contest.baseline for problem in left])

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

    def others(self) -> Iterator[Other]:
        """For each role, the projects that the plan does not begin with."""
        contest, first = self.contest, self.policy.opening
        fine, rough = self.outlook.scores, self.rougher.scores
        for role, shares in (("run", first.exploit[0]), ("investigate", first.free[0])):
            scores, unbeaten = getattr(fine, role), fine.unbeaten(role, rough)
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
                tied = z in unbeaten
                # With no entanglement, what to run is no question unless the payoffs are level.
                if tied or role == "investigate" or contest.entanglement:
                    yield Other(-gap / (contest.discount_rate + hazard), tied, role, z, hazard)

    def spell_on(self, other: Other, planned: Segments) -> Segments:
        return in_role(self.contest, planned, other.role, other.project)

    def named(
        self, other: Other, spell: Segments, loss: float, error: float, tied: bool
    ) -> Alternative:
        return alternative(self.contest, spell, other.role, other.project, loss, error, tied)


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
