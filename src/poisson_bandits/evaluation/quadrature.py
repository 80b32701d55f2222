"""The value of a policy that watches at most two projects, without sampling.

After the first news at most one project is in doubt, and constant shares then have a closed form.
That leaves one integral, over the time of the first news, which is refined where it has kinks.
"""

import functools
import math

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN, State
from poisson_bandits.evaluation.course import Courses
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.terms import CLASSIC, unsupported
from poisson_bandits.policies.policy import MAX_SEGMENTS, Policy, endless_course

_MOST_WATCHED = 2
# With these, a policy whose projects are all known has no reason to change its mind.
_STEADY = CLASSIC | {"launch_cost", "run_slots", "study_slots", "correlations"}
# The error to aim for as a share of the stake, and the most panels to split. A Python function is
# slow to ask, and its fixed holds put kinks everywhere.
_COMPILED_EFFORT, _PYTHON_EFFORT = (1e-9, 400), (1e-6, 30)
_SAFETY = 3.0  # times the change from halving a panel


def can_integrate(policy: Policy) -> bool:
    dynamics = policy.dynamics
    if unsupported(dynamics.problem.terms, _STEADY) or not policy.stationary:
        return False
    if policy.opening.holds[-1] < math.inf:
        return False
    deaf = not dynamics.attention(policy.opening)[:, policy.watched].any()
    return deaf or len(policy.watched) <= _MOST_WATCHED


def integrate(policy: Policy) -> tuple[float, float]:
    """The value and its error."""
    problem, course = policy.dynamics.problem, policy.opening
    zero = problem.never_learning if problem.run_slots == 1 else 0.0
    dynamics = Dynamics(problem, policy.watched, zero)
    cut_off = policy.negligible * dynamics.span
    tolerance, most_splits = _COMPILED_EFFORT if policy.compiled else _PYTHON_EFFORT
    target = max(tolerance * problem.stake, cut_off)
    continuation = functools.partial(_values_with_one_in_doubt, policy, dynamics)
    courses = Courses(dynamics, continuation)
    wholes = courses.panel_values(course, cuts := courses.panels(course))
    allowance, splits = target / len(cuts), 0
    value, error = 0.0, 2 * cut_off + problem.yardsticks.rounding
    while len(cuts):
        halves = np.repeat(cuts, 2)
        halves["stop"][::2] = halves["start"][1::2] = (cuts["start"] + cuts["stop"]) / 2
        parts = courses.panel_values(course, halves).reshape(-1, 2)
        changes = abs(parts.sum(axis=1) - wholes)
        rough = changes > allowance
        splits += int(rough.sum())
        if splits > most_splits:
            rough[:] = False
        value += parts[~rough].sum()
        error += _SAFETY * changes[~rough].sum()
        cuts, wholes = halves[np.repeat(rough, 2)], parts[rough].ravel()
    error += target + policy.negligible * abs(value)
    return float(zero + value), float(error)


def _values_with_one_in_doubt(policy: Policy, dynamics: Dynamics, state: State) -> Floats:
    if not state.size:
        return np.zeros(0)
    projects, rate = dynamics.projects, dynamics.discount_rate
    rows = np.arange(state.size)
    in_doubt = (state.verdicts == OPEN) & dynamics.audible
    z, audible = in_doubt.argmax(axis=1), in_doubt.any(axis=1)

    # Follow the histories in which that project is good and those in which it is bad side by side.
    masses = np.stack([chance[rows, z] for chance in dynamics.chances(state)])
    news_rates = np.stack([projects["good_rate"][z], projects["bad_rate"][z]]) * audible
    launching = "launch_cost" in dynamics.problem.terms

    def known(state: State, verdict: int) -> State:
        settled, doubted = state.rows(slice(None)), audible[rows]
        settled.verdicts[doubted, z[rows[doubted]]] = verdict
        return settled

    def launches(state: State, segments: Segments) -> Floats | float:
        return rate * dynamics.committed(state, segments)[1] if launching else 0.0

    def after_verdicts(state: State) -> Floats:
        found = np.empty((2, state.size))
        for branch, verdict in enumerate((GOOD, BAD)):
            segments = policy.act(settled := known(state, verdict))
            found[branch] = dynamics.flows(segments, payoffs[branch, rows])
            found[branch] -= launches(settled, segments)
        return found

    # A truth that the correlations rule out has no mass, and no payoffs.
    payoffs = np.nan_to_num([dynamics.payoffs(known(state, verdict)) for verdict in (GOOD, BAD)])
    after_news = after_verdicts(state)
    values = np.zeros(state.size)
    for _ in range(MAX_SEGMENTS):
        segments = policy.act(state)
        if launching:  # what follows news then depends on what is running
            values[rows] -= masses[:, rows].sum(axis=0) * launches(state, segments)
            after_news[:, rows] = after_verdicts(dynamics.committed(state, segments)[0])
        hazards = dynamics.attention(segments)[np.arange(len(rows)), z[rows]] * news_rates[:, rows]
        gains = rate * dynamics.flows(segments, payoffs[:, rows]) + hazards * after_news[:, rows]
        ended = -np.expm1(-(rate + hazards) * segments.holds)
        values[rows] += (masses[:, rows] * ended * gains / (rate + hazards)).sum(axis=0)
        masses[:, rows] *= np.exp(-(rate + hazards) * segments.holds)
        going = (segments.holds < math.inf) & (masses[:, rows].sum(axis=0) > policy.negligible)
        rows, segments = rows[going], segments.rows(going)
        if not len(rows):
            return values
        state = dynamics.after_silence(state.rows(going), segments, segments.holds)
    raise endless_course()
