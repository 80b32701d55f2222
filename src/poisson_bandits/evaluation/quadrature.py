"""The value of a policy that watches at most two projects, without sampling.

After the first news at most one project is in doubt, and constant shares then have a closed form.
That leaves one integral, over the time of the first news, which is refined where it has kinks.
"""

import functools
import math

import numpy as np

from poisson_bandits.evaluation.course import panel_values, panels
from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.policy import (
    BAD_NEWS,
    GOOD_NEWS,
    MAX_SEGMENTS,
    Policy,
    Segments,
    chances,
    endless_course,
)

MOST_WATCHED = 2


def integrate(policy: Policy) -> tuple[float, float]:
    """The value measured from the baseline, and its error."""
    arrays, course = policy.arrays, policy.opening.endless()
    cut_off = policy.negligible * arrays.span
    # A Python function is slow to ask, and its fixed holds put kinks everywhere.
    tolerance, most_splits = (1e-9, 400) if policy.compiled else (1e-6, 30)
    target = max(tolerance * arrays.stake, cut_off)
    continuation = functools.partial(_values_with_one_in_doubt, policy)
    cuts = panels(arrays, course)
    wholes = panel_values(arrays, course, cuts, continuation)
    allowance, splits = target / len(cuts), 0
    value, error = 0.0, 2 * cut_off + arrays.rounding
    while len(cuts):
        halves = np.repeat(cuts, 2, axis=0)
        halves[::2, 2] = halves[1::2, 1] = (cuts[:, 1] + cuts[:, 2]) / 2
        parts = panel_values(arrays, course, halves, continuation).reshape(-1, 2)
        changes = abs(parts.sum(axis=1) - wholes)
        rough = changes > allowance
        splits += int(rough.sum())
        if splits > most_splits:
            rough[:] = False
        value += parts[~rough].sum()
        error += 3 * changes[~rough].sum()
        cuts, wholes = halves[np.repeat(rough, 2)], parts[rough].ravel()
    return float(value), float(error + target + policy.negligible * abs(value))


def _values_with_one_in_doubt(policy: Policy, states: Floats) -> Floats:
    arrays, states = policy.arrays, states.copy()
    projects, rate = arrays.projects, arrays.discount_rate
    rows = np.arange(len(states))
    in_doubt = np.isfinite(states) & np.isin(np.arange(len(projects)), policy.watched)
    z, audible = in_doubt.argmax(axis=1), in_doubt.any(axis=1)

    # Follow the histories in which that project is good and those in which it is bad side by side.
    masses = np.stack([chance[rows, z] for chance in chances(arrays, states)])
    news_rates = np.stack([projects["good_rate"][z], projects["bad_rate"][z]]) * audible
    payoffs, after_news = np.empty((2, *states.shape)), np.empty_like(masses)
    for branch, verdict in enumerate((GOOD_NEWS, BAD_NEWS)):
        known = states.copy()
        known[rows[audible], z[audible]] = verdict
        good, bad = chances(arrays, known)
        payoffs[branch] = good * projects["reward"] + bad * projects["bad_reward"]
        after_news[branch] = _flow(policy, policy.act(known), payoffs[branch])

    values = np.zeros(len(states))
    for _ in range(MAX_SEGMENTS):
        segments = policy.act(states[rows])
        attention = segments.attention(arrays.entanglement)
        hazards = attention[np.arange(len(rows)), z[rows]] * news_rates[:, rows]
        gains = rate * _flow(policy, segments, payoffs[:, rows]) + hazards * after_news[:, rows]
        ended = -np.expm1(-(rate + hazards) * segments.holds)
        values[rows] += (masses[:, rows] * ended * gains / (rate + hazards)).sum(axis=0)
        masses[:, rows] *= np.exp(-(rate + hazards) * segments.holds)
        going = (segments.holds < math.inf) & (masses[:, rows].sum(axis=0) > policy.negligible)
        rows = rows[going]
        if not len(rows):
            return values
        states[rows] += attention[going] * segments.holds[going, None]
    raise endless_course()


def _flow(policy: Policy, segments: Segments, payoffs: Floats) -> Floats:
    costs = segments.free @ policy.arrays.projects["attention_cost"]
    flow: Floats = (segments.exploit * payoffs).sum(axis=-1) - costs
    return flow
