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
from poisson_bandits.dynamics.state import OPEN, STANDING, State
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.odds import expected_payoff

Continuation = Callable[[State], Floats]

PANEL = np.dtype(
    [("segment", np.int64), ("start", np.float64), ("stop", np.float64), ("order", np.int64)]
)
"""A part of a segment, with times counted from the segment's start, and its number of nodes."""

# Gauss-Lobatto nodes include the ends, so a kink cannot hide between a node and a panel's edge.
_ORDER, _NARROW_ORDER = 7, 4
_NARROW = 0.2  # mean times to the fastest news; the lower order is then good to 1e-10


def _lobatto(order: int) -> Floats:
    """Nodes and weights on [0, 1], padded to the full order."""
    legendre = np.polynomial.Legendre.basis(order - 1)
    roots = np.concatenate([[-1.0], np.sort(legendre.deriv().roots().real), [1.0]])
    rule = (roots + 1) / 2, 1 / (order * (order - 1) * legendre(roots) ** 2)
    return np.pad(rule, ((0, 0), (0, _ORDER - order)))


_RULES = np.array([_lobatto(_NARROW_ORDER), _lobatto(_ORDER)])
_GROWTH = 1.5  # of one panel over the last, as the fastest news dies out
_FADED = 45.0  # e-folds, after which the rest of a segment is dropped
_FIRST_PANELS = 48
_NONE = np.zeros(0)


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
    return Courses(dynamics, continuation, origin).value(course)


class Courses:
    """Values courses from one state, or from the start, as of then. It is for one thread."""

    def __init__(
        self, dynamics: Dynamics, continuation: Continuation, origin: State | None = None
    ) -> None:
        self.dynamics, self.continuation = dynamics, continuation
        self.origin, size = origin or dynamics.start(), dynamics.size
        self._room = _Room(
            np.empty((2, size), STANDING), np.empty((4, size)), dynamics.model.links.room
        )
        self._cuts, self._news = np.empty(_FIRST_PANELS, PANEL), self._room_for(0)

    def value(self, course: Segments) -> float:
        """If the course has an end, the continuation takes over there.

        A dated study may only be in its last segment, which then lasts until the result.
        """
        dynamics, origin = self.dynamics, self.origin
        staged = course.free[-1] * dynamics.projects["stages"] if dynamics.dated else _NONE
        studied = staged.nonzero()[0]
        ends = len(studied) or course.holds[-1] < math.inf
        if ends:
            begun, last = dynamics.along(course, origin).rows([-1]), course.rows([-1])
        if len(studied):
            last = last._replace(holds=dynamics.time_to_event(begun, last))
            course = course._replace(holds=np.append(course.holds[:-1], last.holds))
        flows, later = self._sampled(course, self.panels(course))
        # Not a dot product, for which BLAS would wake its threads.
        value = sum(flows.tolist()) + np.add.reduce(later * self._news.weights[: len(later)])
        if ends:
            end = dynamics.after_silence(begun, last, last.holds)
            weights = dynamics.weights(origin, end)
            if len(studied):
                weights = np.ravel(dynamics.result_chances(end, studied)) * weights[0]
                end = dynamics.after_news(end.repeated(2), studied[0], np.array([True, False]))
            value += weights[weights > 0] @ self.continuation(end.rows(weights > 0))
        return float(value)

    def panels(self, course: Segments) -> Records:
        """Panels that cover a course, until the next call. None holds an expiry."""
        model, time = self.dynamics.model, self.origin.time.item(0)
        while (count := _cut(model, course, time, self._cuts)) > len(self._cuts):
            self._cuts = np.empty(2 * count, PANEL)
        return self._cuts[:count]

    def panel_values(self, course: Segments, cuts: Records) -> Floats:
        """What each panel adds to the value. Panels come in the order of their segments."""
        flows, later = self._sampled(course, cuts)
        _, weights, panels = self._news
        return flows + np.bincount(panels[: len(later)], weights[: len(later)] * later, len(cuts))

    def _sampled(self, course: Segments, cuts: Records) -> tuple[Floats, Floats]:
        """Each panel's flow, and the value of each state after news."""
        model, flows = self.dynamics.model, np.zeros(len(cuts))
        while (
            count := _sample(model, course, cuts, self.origin, self._room, flows, self._news)
        ) < 0:
            self._news = self._room_for(-count)
        standings, time = self._news.state
        return flows, self.continuation(State(standings[:count], time[:count]))

    def _room_for(self, count: int) -> _News:
        count += count // 2 + 2 * _ORDER * _FIRST_PANELS
        state = State(np.empty((count, self.dynamics.size), STANDING), np.empty(count))
        return _News(state, np.empty(count), np.empty(count, np.int64))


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
                found[count].order = _NARROW_ORDER if (stop - start) * fast < _NARROW else _ORDER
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
    """Integrate each panel's flow, and list the states after news.

    Returns their number or, if they may not fit, minus the room that they need.
    """
    projects, standings, chances = model.projects, news.state.standings, room.chances
    most = 0
    for panel in range(len(cuts)):
        for z in range(len(projects)):
            attended = laws.attention_on(model, course, cuts[panel].segment, z) > 0
            most += 2 * cuts[panel].order * attended
    if most > len(standings):
        return -most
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
        rule = 1 if cuts[panel].order == _ORDER else 0
        for node in range(cuts[panel].order):
            lapse = start + width * _RULES[rule, 0, node]
            weight = _look(model, course, k, lapse, origin, room) / scale
            weight *= math.exp(-model.discount_rate * (began + lapse))
            if not weight > 0:
                continue
            flows[panel] -= weight * sums / model.annuity if node == 0 and start == 0 else 0.0
            weight *= width * _RULES[rule, 1, node]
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
