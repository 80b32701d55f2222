"""What it would lose to begin otherwise than the plan does, and which beginnings tie with it."""

import math
from dataclasses import dataclass

import numpy as np

from poisson_bandits.formulas.indices import gittins_index
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.policies.policy import Segments
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.answer import Answer

_MOST_SAMPLED = 3


@dataclass(frozen=True)
class Alternative:
    """Another way to begin.

    Attributes:
        role: ``"investigate"`` the project until news comes, or ``"run"`` it through the plan's
            first phase. After news, the solution's policy takes over.
        project: Its name.
        loss: What committing to that loses against the plan, as a flow equivalent.
        error: The error of the loss.
    """

    role: str
    project: str
    loss: float
    error: float

    @property
    def tied(self) -> bool:
        return self.loss <= self.error


def alternatives(answer: Answer, *, ties_only: bool = False) -> tuple[Alternative, ...]:
    """The other beginnings, least costly first."""
    arrays, plan = answer.arrays, answer.policy.opening.endless()
    studied = plan.investigated(arrays, np.zeros_like(plan.free))[0] > 0
    others = [z for z in arrays.contenders if not studied[z]] if arrays.stake else []
    twins = [z for z in others if any(_interchangeable(arrays, z, y) for y in studied.nonzero()[0])]
    found = [Alternative("investigate", arrays.names[z], 0.0, answer.error) for z in twins]
    if ties_only and not answer.compares_cheaply:
        return tuple(found)  # sampling cannot tell a tie from a small loss

    others = [z for z in others if z not in twins]
    if not answer.compares_cheaply:
        others = sorted(others, key=lambda z: -_promise(arrays, z))[:_MOST_SAMPLED]
    courses = [("investigate", z, _committed(arrays, z)) for z in others]
    if answer.compares_cheaply:
        courses += [("run", z, _running(plan, z)) for z in _stand_ins(arrays, plan)]
    planned, error = answer.worth(plan) if courses else (answer.value, answer.error)
    for role, z, course in courses:
        value, its_error = answer.worth(course)
        loss = max(planned - value, 0.0)
        found.append(Alternative(role, arrays.names[z], loss, max(error, its_error)))
    found.sort(key=lambda alternative: 0.0 if alternative.tied else alternative.loss)
    return tuple(alternative for alternative in found if alternative.tied or not ties_only)


def _stand_ins(arrays: Arrays, plan: Segments) -> list[int]:
    """The projects that could be run at first in place of the plan's, with some hope of a tie."""
    payoffs = np.array([project.expected_reward for project in arrays.ranked])
    close = np.isclose(payoffs, plan.exploit[0] @ payoffs, rtol=1e-12, atol=1e-9 * arrays.stake)
    if 0 < arrays.entanglement < 1:  # running also teaches, so payoffs alone do not settle it
        close[arrays.contenders] = True
    if arrays.entanglement:
        close[arrays.fallback] |= arrays.fallback not in arrays.contenders
    if arrays.entanglement == 1:  # to run such a project is to investigate it
        close[arrays.contenders] = False
    return [
        z for z, p in enumerate(arrays.ranked) if close[z] and p.runnable and not plan.exploit[0, z]
    ]


def _interchangeable(arrays: Arrays, z: int, other: int) -> bool:
    """Whether two projects are twins or, in the classical bandit, have the same index."""
    first, second = arrays.ranked[z], arrays.ranked[other]
    if arrays.entanglement < 1:
        return first == second.replace(name=first.name)
    rate = arrays.discount_rate
    gap = gittins_index(first, discount_rate=rate) - gittins_index(second, discount_rate=rate)
    return abs(gap) <= arrays.rounding


def _promise(arrays: Arrays, z: int) -> float:
    """Ranks studies: by the index where it is optimal, and else by the one-step value of news."""
    project = arrays.ranked[z]
    if arrays.entanglement == 1:
        return gittins_index(project, discount_rate=arrays.discount_rate)
    rivals = [p.expected_reward for p in arrays.ranked if p.runnable and p is not project]
    rival = max(rivals, default=project.bad_reward)
    upside, downside = (
        project.prior * (project.reward - rival),
        project.doubt * (rival - project.bad_reward),
    )
    surprise = upside if project.needs_proof else min(upside, downside)
    return (
        max(project.good_rate, project.bad_rate) * surprise
        - arrays.discount_rate * project.attention_cost
    )


def _committed(arrays: Arrays, z: int) -> Segments:
    """Investigate one project until news comes, running by the one-safe cutoff meanwhile."""
    if arrays.entanglement < 1:
        return Rule(arrays, "informed", focus=z).opening
    course = Segments.blank(1, len(arrays.ranked))
    course.exploit[0, z], course.holds[0] = 1.0, math.inf
    return course


def _running(plan: Segments, z: int) -> Segments:
    exploit, first_phase = plan.exploit.copy(), slice([*plan.phase_starts(), None][1])
    exploit[first_phase] = np.arange(exploit.shape[1]) == z
    return plan._replace(exploit=exploit)
