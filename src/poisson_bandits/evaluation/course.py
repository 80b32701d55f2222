"""The value of following a course until news comes, given the value of the states after news.

With w(t) the discount factor times the probability of silence, and a_z the attention on z, it is

    integral of w(t) [ r flow + sum_z a_z (p_z g_z V[z good] + (1 - p_z) b_z V[z bad]) ] dt.
"""

import math
from collections.abc import Callable

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.formulas.one_safe import probability
from poisson_bandits.model.arrays import Arrays, Floats, Integers, Records
from poisson_bandits.policies.policy import BAD_NEWS, GOOD_NEWS, Segments, belief, expected_payoff

Continuation = Callable[[Floats], Floats]

# Gauss-Lobatto nodes include the ends, so a kink cannot hide between a node and a panel's edge.
_ORDER = 7
_legendre = np.polynomial.Legendre.basis(_ORDER - 1)
_roots = np.concatenate([[-1.0], np.sort(_legendre.deriv().roots().real), [1.0]])
_NODES, _WEIGHTS = (_roots + 1) / 2, 1 / (_ORDER * (_ORDER - 1) * _legendre(_roots) ** 2)
_GROWTH = 1.5
_FADED = 45.0  # e-folds, after which the rest of a segment is dropped


def course_value(arrays: Arrays, course: Segments, continuation: Continuation) -> float:
    """The value of a course from the start, measured from the baseline."""
    return float(panel_values(arrays, course, panels(arrays, course), continuation).sum())


def panels(arrays: Arrays, course: Segments) -> Floats:
    """Rows of (segment, from, to) that cover a course. They widen as the fastest news dies out."""
    found = np.empty((4 * len(course.holds) + 64, 3))
    settings = arrays.discount_rate, arrays.entanglement
    while (count := _cut(arrays.projects, *settings, *course, found)) > len(found):
        found = np.empty((count, 3))
    return found[:count]


def panel_values(
    arrays: Arrays, course: Segments, cuts: Floats, continuation: Continuation
) -> Floats:
    """What each panel adds to the value."""
    attention = course.attention(arrays.entanglement)
    most = 2 * _ORDER * len(cuts) * int(np.count_nonzero(attention.any(axis=0)))
    flows, states = np.zeros(len(cuts)), np.empty((most + 1, len(arrays.ranked)))
    weights, owners = np.empty(most), np.empty(most, np.int64)
    path = (
        course.exploit,
        course.free,
        attention,
        course.starts(),
        course.spent(arrays.entanglement),
    )
    count = _sample(
        arrays.projects, arrays.discount_rate, *path, cuts, flows, states, weights, owners
    )
    news = weights[:count] * continuation(states[:count])
    return flows + np.bincount(owners[:count], news, len(cuts))


@kernel
def _cut(
    projects: Records,
    discount_rate: float,
    entanglement: float,
    exploit: Floats,
    free: Floats,
    holds: Floats,
    found: Floats,
) -> int:
    count = 0
    for segment in range(len(holds)):
        slow = fast = discount_rate
        for z in range(len(projects)):
            project = projects[z]
            if math.isfinite(project.log_odds):
                attention = entanglement * exploit[segment, z] + free[segment, z]
                slow += attention * min(project.good_rate, project.bad_rate)
                fast += attention * max(project.good_rate, project.bad_rate)
        start, end = 0.0, min(holds[segment], _FADED / slow)
        while start < end:
            stop = min(max(start * _GROWTH, start + 1.0 / fast), end)
            if count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = segment, start, stop
            count, start = count + 1, stop
    return count


@kernel
def _sample(
    projects: Records,
    discount_rate: float,
    exploit: Floats,
    free: Floats,
    attention: Floats,
    starts: Floats,
    spent: Floats,
    cuts: Floats,
    flows: Floats,
    states: Floats,
    weights: Floats,
    owners: Integers,
) -> int:
    """Integrate each panel's flow, and list the states after news with their weights."""
    count, now = 0, states[-1]
    for panel in range(len(cuts)):
        segment, width = int(cuts[panel, 0]), cuts[panel, 2] - cuts[panel, 1]
        for node in range(_ORDER):
            time = cuts[panel, 1] + width * _NODES[node]
            weight = width * _WEIGHTS[node] * math.exp(-discount_rate * (starts[segment] + time))
            flow = 0.0
            for z in range(len(projects)):
                project = projects[z]
                now[z] = spent[segment, z] + attention[segment, z] * time
                if now[z] > 0 and math.isfinite(project.log_odds):
                    good = probability(project.log_odds) * math.exp(-project.good_rate * now[z])
                    bad = probability(-project.log_odds) * math.exp(-project.bad_rate * now[z])
                    weight *= good + bad
                if exploit[segment, z] > 0:
                    flow += exploit[segment, z] * expected_payoff(project, belief(project, now[z]))
                flow -= free[segment, z] * project.attention_cost
            flows[panel] += weight * discount_rate * flow

            for z in range(len(projects)):
                project = projects[z]
                if attention[segment, z] == 0 or math.isinf(project.log_odds):
                    continue
                log_odds = belief(project, now[z])
                for verdict, hazard in (
                    (GOOD_NEWS, probability(log_odds) * project.good_rate),
                    (BAD_NEWS, probability(-log_odds) * project.bad_rate),
                ):
                    if weight * hazard > 0:
                        for other in range(len(projects)):
                            states[count, other] = verdict if other == z else now[other]
                        weights[count] = weight * attention[segment, z] * hazard
                        owners[count] = panel
                        count += 1
    return count
