"""The value of following a course until news comes, given the value of the states after news.

With w(t) the discount factor times the probability of silence, and a_z the attention on z, it is

    integral of w(t) [ flow / annuity + sum over z and its news of a_z hazard V[after it] ] dt,

less w(t) / annuity times each one-off sum.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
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


class _Room(NamedTuple):
    """Working space.

    Attributes:
        standings: Those as the segment begins, and those now.
        chances: The origin's own two, and the two now on all the news.
    """

    standings: Records
    chances: Floats
    links: Floats


def course_value(
    dynamics: Dynamics, course: Segments, continuation: Continuation, origin: State | None = None
) -> float:
    """The value of a course from a state, or from the start, as of then.

    If it has an end, the continuation takes over there. A dated study may only be in its last
    segment, which then lasts until the result.
    """
    origin = origin or dynamics.start()
    studied = (course.free[-1] * dynamics.projects["stages"]).nonzero()[0]
    ends = len(studied) or course.holds[-1] < math.inf
    if ends:
        begun, last = dynamics.along(course, origin).rows([-1]), course.rows([-1])
    if len(studied):
        last = last._replace(holds=dynamics.time_to_event(begun, last))
        course = course._replace(holds=np.append(course.holds[:-1], last.holds))
    cuts = panels(dynamics, course, float(origin.time[0]))
    value = panel_values(dynamics, course, cuts, continuation, origin).sum()
    if ends:
        end = dynamics.after_silence(begun, last, last.holds)
        weights = dynamics.weights(origin, end)
        if len(studied):
            weights = np.ravel(dynamics.result_chances(end, studied)) * weights[0]
            end = dynamics.after_news(end.repeated(2), studied[0], np.array([True, False]))
        value += weights[weights > 0] @ continuation(end.rows(weights > 0))
    return float(value)


def panels(dynamics: Dynamics, course: Segments, time: float = 0.0) -> Records:
    """Panels that cover a course from a time on. None holds an expiry."""
    found = np.empty(4 * course.size + 64, PANEL)
    while (count := _cut(dynamics.model, course, time, found)) > len(found):
        found = np.empty(count, PANEL)
    return found[:count]


def panel_values(
    dynamics: Dynamics, course: Segments, cuts: Records, continuation: Continuation, origin: State
) -> Floats:
    """What each panel adds to the value. Panels come in the order of their segments."""
    size, model = dynamics.size, dynamics.model
    most = 2 * _ORDER * len(cuts) * int(np.count_nonzero(dynamics.attention(course).any(axis=0)))
    news = _News(State.blank(most, size), np.empty(most), np.empty(most, np.int64))
    room = _Room(np.empty((2, size), origin.standings.dtype), np.empty((4, size)), model.links.room)
    flows = np.zeros(len(cuts))
    count = _sample(model, course, cuts, origin, room, flows, news)
    later = continuation(State(news.state.standings[:count], news.state.time[:count]))
    return flows + np.bincount(news.panels[:count], news.weights[:count] * later, len(cuts))


@kernel
def _cut(model: Model, course: Segments, began: float, found: Records) -> int:
    count = 0
    for k in range(len(course.holds)):
        slow = fast = model.discount_rate
        for z in range(len(model.projects)):
            project, attention = model.projects[z], laws.attention_on(model, course, k, z)
            rates = laws.news_rate(project, True), laws.news_rate(project, False)
            slow, fast = slow + attention * min(rates), fast + attention * max(rates)
        start, end = 0.0, min(course.holds[k], _FADED / slow, model.horizon - began)
        while start < end:
            stop = min(max(start * _GROWTH, start + 1.0 / fast), end)
            for z in range(len(model.projects)):
                left = model.projects[z].expires - began
                stop = left if start < left < stop else stop
            if count < len(found):
                found[count].segment, found[count].start, found[count].stop = k, start, stop
            count, start = count + 1, stop
        began += course.holds[k]
    return count


@formula
def _look(
    model: Model, course: Segments, k: int, lapse: float, origin: State, room: _Room
) -> float:
    """Set the standings and chances a lapse into a segment. Returns the chance of that silence.

    It is scaled as by ``laws.correlate``.
    """
    begun, now, chances, weight = room.standings[0], room.standings[1], room.chances, 1.0
    linked = len(model.links.cliques) > 0
    for z in range(len(now)):
        project, attention = model.projects[z], laws.attention_on(model, course, k, z)
        now[z] = begun[z]
        now[z].attention += attention * lapse
        spent = now[z].attention - origin.standings[0, z].attention
        if spent > 0 and now[z].verdict == OPEN:
            weight *= laws.silence(project, chances[0, z], chances[1, z], spent)
        if linked or attention > 0 or course.exploit[k, z] > 0:
            chances[2, z], chances[3, z] = laws.chances(project, now[z])
    return weight * laws.correlate(model, chances[2], chances[3], room.links) if linked else weight


@kernel
def _sample(
    model: Model,
    course: Segments,
    cuts: Records,
    origin: State,
    room: _Room,
    flows: Floats,
    news: _News,
) -> int:
    """Integrate each panel's flow, and list the states after news."""
    projects, standings, chances = model.projects, news.state.standings, room.chances
    begun, now = room.standings[0], room.standings[1]
    for z in range(len(projects)):
        begun[z] = origin.standings[0, z]
        chances[0, z], chances[1, z] = laws.chances(projects[z], begun[z])
    count, k, began, sums, scale = 0, -1, 0.0, 0.0, 1.0
    for panel in range(len(cuts)):
        while k < cuts[panel].segment:
            if k < 0:
                scale = _look(model, course, k + 1, began, origin, room)
            for z in range(len(projects) if k >= 0 else 0):
                begun[z].attention += laws.attention_on(model, course, k, z) * course.holds[k]
            k, began = k + 1, began + (course.holds[k] if k >= 0 else 0.0)
            launches, studies = laws.commit(model, begun, course, k)
            sums = launches + studies
        start, width = cuts[panel].start, cuts[panel].stop - cuts[panel].start
        time = origin.time[0] + began
        for node in range(_ORDER):
            lapse = start + width * _NODES[node]
            weight = _look(model, course, k, lapse, origin, room) / scale
            weight *= math.exp(-model.discount_rate * (began + lapse))
            if not weight > 0:
                continue
            flows[panel] -= weight * sums / model.annuity if node == 0 and start == 0 else 0.0
            weight *= width * _WEIGHTS[node]
            for z in range(len(projects)):
                project, attention = projects[z], laws.attention_on(model, course, k, z)
                if attention == 0 and course.exploit[k, z] == 0:
                    continue
                good, bad = chances[2, z], chances[3, z]
                pays = time + start + width / 2 < project.expires
                payoff = expected_payoff(project, good, bad) * pays
                flow = laws.net_flow(project, payoff, course.exploit[k, z], course.free[k, z])
                flows[panel] += weight * flow / model.annuity
                for good_news in (True, False):
                    mass = weight * attention * laws.hazard(project, good, bad, good_news)
                    if mass > 0 and now[z].verdict == OPEN:
                        for other in range(len(projects)):
                            standings[count, other] = now[other]
                        laws.hear(project, standings[count, z], good_news)
                        news.state.time[count] = time + lapse
                        news.weights[count], news.panels[count] = mass, panel
                        count += 1
    return count
