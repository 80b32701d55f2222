"""The value of following a course until news comes, given the value of the states after news.

With w(t) the discount factor times the probability of silence, and a_z the attention on z, it is

    integral of w(t) [ r flow + sum_z a_z (p_z g_z V[z good] + (1 - p_z) b_z V[z bad]) ] dt.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import (
    attention_on,
    chances,
    net_flow,
    news_rate,
    silence,
)
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN, State
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.odds import expected_payoff

Continuation = Callable[[State], Floats]

PANEL = np.dtype([("segment", np.int64), ("start", np.float64), ("stop", np.float64)])
"""A part of a segment, with times counted from the segment's start."""

# Gauss-Lobatto nodes include the ends, so a kink cannot hide between a node and a panel's edge.
_ORDER = 7
_legendre = np.polynomial.Legendre.basis(_ORDER - 1)
_roots = np.concatenate([[-1.0], np.sort(_legendre.deriv().roots().real), [1.0]])
_NODES, _WEIGHTS = (_roots + 1) / 2, 1 / (_ORDER * (_ORDER - 1) * _legendre(_roots) ** 2)
_GROWTH = 1.5  # of one panel over the last, as the fastest news dies out
_FADED = 45.0  # e-folds, after which the rest of a segment is dropped


class _News(NamedTuple):
    """The states straight after news, each with its weight and its panel."""

    state: State
    weights: Floats
    panels: Integers


def course_value(dynamics: Dynamics, course: Segments, continuation: Continuation) -> float:
    """The value of a course from the start. If it has an end, the continuation takes over there."""
    value = panel_values(dynamics, course, panels(dynamics, course), continuation).sum()
    if course.holds[-1] < math.inf:
        start, last = dynamics.start(), slice(-1, None)
        begun = dynamics.along(course, start).rows(last)
        end = dynamics.after_silence(begun, course.rows(last), course.holds[last])
        value += dynamics.weights(start, end)[0] * continuation(end)[0]
    return float(value)


def panels(dynamics: Dynamics, course: Segments) -> Records:
    """Panels that cover a course."""
    found = np.empty(4 * course.size + 64, PANEL)
    while (count := _cut(dynamics.model, course, found)) > len(found):
        found = np.empty(count, PANEL)
    return found[:count]


def panel_values(
    dynamics: Dynamics, course: Segments, cuts: Records, continuation: Continuation
) -> Floats:
    """What each panel adds to the value. Panels come in the order of their segments."""
    most = 2 * _ORDER * len(cuts) * int(np.count_nonzero(dynamics.attention(course).any(axis=0)))
    news = _News(dynamics.start(most + 2), np.empty(most), np.empty(most, np.int64))
    flows = np.zeros(len(cuts))
    count = _sample(dynamics.model, course, cuts, flows, news)
    later = continuation(State(news.state.standings[:count], news.state.time[:count]))
    return flows + np.bincount(news.panels[:count], news.weights[:count] * later, len(cuts))


@kernel
def _cut(model: Model, course: Segments, found: Records) -> int:
    count = 0
    for k in range(len(course.holds)):
        slow = fast = model.discount_rate
        for z in range(len(model.projects)):
            project, attention = model.projects[z], attention_on(model, course, k, z)
            slow += attention * min(project.good_rate, project.bad_rate)
            fast += attention * max(project.good_rate, project.bad_rate)
        start, end = 0.0, min(course.holds[k], _FADED / slow)
        while start < end:
            stop = min(max(start * _GROWTH, start + 1.0 / fast), end)
            if count < len(found):
                found[count].segment, found[count].start, found[count].stop = k, start, stop
            count, start = count + 1, stop
    return count


@kernel
def _sample(model: Model, course: Segments, cuts: Records, flows: Floats, news: _News) -> int:
    """Integrate each panel's flow, and list the states after news. The last two rows are room."""
    projects, standings = model.projects, news.state.standings
    begun, now = standings[-1], standings[-2]
    count, k, began = 0, 0, 0.0
    for panel in range(len(cuts)):
        while k < cuts[panel].segment:
            for z in range(len(projects)):
                begun[z].attention += attention_on(model, course, k, z) * course.holds[k]
            k, began = k + 1, began + course.holds[k]
        width = cuts[panel].stop - cuts[panel].start
        for node in range(_ORDER):
            lapse = cuts[panel].start + width * _NODES[node]
            weight = width * _WEIGHTS[node] * math.exp(-model.discount_rate * (began + lapse))
            for z in range(len(projects)):
                project = projects[z]
                now[z].attention = begun[z].attention + attention_on(model, course, k, z) * lapse
                if now[z].attention > 0:
                    weight *= silence(project, project.prior, project.doubt, now[z].attention)
            for z in range(len(projects)):
                project, attention = projects[z], attention_on(model, course, k, z)
                if attention == 0 and course.exploit[k, z] == 0:
                    continue
                good, bad = chances(project, now[z])
                payoff = expected_payoff(project, good, bad)
                flow = net_flow(project, payoff, course.exploit[k, z], course.free[k, z])
                flows[panel] += weight * model.discount_rate * flow
                for verdict, chance in ((GOOD, good), (BAD, bad)):
                    hazard = attention * chance * news_rate(project, verdict == GOOD)
                    if weight * hazard > 0:
                        for other in range(len(projects)):
                            standings[count, other].attention = now[other].attention
                            standings[count, other].verdict = verdict if other == z else OPEN
                        news.state.time[count] = began + lapse
                        news.weights[count], news.panels[count] = weight * hazard, panel
                        count += 1
    return count
