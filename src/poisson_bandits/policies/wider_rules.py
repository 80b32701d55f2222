"""The built-in rules for random news under the wider terms.

Each runs the projects with the highest scores. A score is an index less, for a project that is not
running, its launch cost spread over its remaining life. Where silence would keep two scores level,
the two take short turns.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Flags, Floats, Records
from poisson_bandits.model.odds import annuity, drift, expected_payoff, probability
from poisson_bandits.model.terms import CLASSIC, DECISIONS, INCONCLUSIVE, NEWS
from poisson_bandits.policies.policy import ENDLESS_NEWS, Policy
from poisson_bandits.policies.survey import index_of
from poisson_bandits.policies.usual import take_best

WIDER_RULES = {"gittins": CLASSIC | DECISIONS, "myopic": NEWS, "uniform": NEWS}
"""The terms that each supports."""

_PACE = 0.02  # a turn's least length: in log-odds or, if that is less, in mean times to news
_STEP = 0.3  # log-odds, between looks ahead at even odds
_NEAR, _SATURATED = 4.0, 40.0  # log-odds; steps grow beyond the first, and end at the second
_HALVINGS = 24


class _Settings(NamedTuple):
    tied: float
    """The entanglement at which indices are computed."""
    uniform: bool
    pace: float
    rate: float
    """At which the present ends."""
    linked: Flags


class _Room(NamedTuple):
    """A number for each project. ``run`` and ``free`` are the shares that were last chosen."""

    speeds: Floats
    good: Floats
    bad: Floats
    scores: Floats
    run: Floats
    free: Floats
    links: Floats


class WiderRule(Policy):
    """As ``Rule``. The Gittins index is that of a project alone, with no date."""

    alternates = True

    def __init__(self, dynamics: Dynamics, name: str, *, pace: float | None = None) -> None:
        super().__init__(dynamics)
        if dynamics.problem.terms & INCONCLUSIVE:
            self.negligible = ENDLESS_NEWS
        linked = np.isin(range(dynamics.size), dynamics.model.links.cliques["project"])
        self._settings = _Settings(
            float(name == "gittins"), name == "uniform", pace or _PACE, dynamics.pace, linked
        )

    def act(self, state: State) -> Segments:
        model, segments = self.dynamics.model, Segments.blank(*state.standings.shape)
        room = _Room._make([*np.zeros((6, self.dynamics.size)), model.links.room])
        _act(model, self._settings, state, segments, room)
        return segments


@formula
def _choose(
    model: Model, settings: _Settings, standings: Records, now: float, lapse: float, room: _Room
) -> None:
    """Set the shares for a lapse of silence from now."""
    projects, (speeds, good, bad, scores, run, free, links) = model.projects, room
    for z in range(len(projects)):
        log_odds = laws.belief(projects[z], standings[z]) - speeds[z] * lapse
        good[z], bad[z], run[z], free[z] = probability(log_odds), probability(-log_odds), 0.0, 0.0
    laws.correlate(model, good, bad, links)
    assured = -math.inf if model.run_slots == 1 else 0.0
    least, rate = assured, max(model.discount_rate, 1 / model.annuity)
    for z in range(len(projects)):
        p, standing = projects[z], standings[z]
        life, hears = min(p.expires, model.horizon) - now - lapse, laws.hears(p, standing)
        scores[z] = worst = expected_payoff(p, good[z], bad[z])
        if hears and settings.tied:
            scores[z] = index_of(p, math.log(good[z]) - math.log(bad[z]), rate, 1.0)
        scores[z] *= p.expires > (now + lapse) * (1 + laws.TOGETHER)
        if not laws.may_be_run(p, standing):
            scores[z] = -math.inf
        elif p.launch_cost and not standing.running:
            scores[z] -= min(p.launch_cost / annuity(model.discount_rate, max(life, 0.0)), 1e300)
        elif model.run_slots == 1 and p.expires >= model.horizon:
            assured = max(assured, p.bad_reward if hears or settings.linked[z] else worst)
    for _ in range(model.run_slots):
        take_best(scores, run, least)

    count = 0
    for z in range(len(projects)):
        p = projects[z]
        matters = settings.linked[z] or (p.reward > assured and p.expires > now + lapse)
        if laws.hears(p, standings[z]) and matters and (settings.uniform or run[z]):
            count, scores[z] = count + 1, max(scores[z], -1e300)
        else:
            scores[z] = -math.inf
    for _ in range(count if settings.uniform else min(count, model.study_slots)):
        take_best(scores, free, -math.inf)
    share = min(model.study_slots / max(count, 1), 1.0) if settings.uniform else 1.0
    for z in range(len(projects)):
        free[z] *= share * (1.0 - model.entanglement)


@formula
def _step(model: Model, standings: Records, speeds: Floats, lapse: float) -> float:
    """The time until the next look ahead."""
    step = math.inf
    for z in range(len(speeds)):
        log_odds = laws.belief(model.projects[z], standings[z]) - speeds[z] * lapse
        if speeds[z] and log_odds * math.copysign(1.0, speeds[z]) > -_SATURATED:
            step = min(step, _STEP * max(abs(log_odds) / _NEAR, 1.0) ** 2 / abs(speeds[z]))
    return step


@formula
def _short_of(lapse: float, now: float) -> float:
    """A lapse that does not yet count as that one."""
    return lapse - 2 * laws.TOGETHER * (now + lapse) if lapse < math.inf else lapse


@kernel
def _act(model: Model, settings: _Settings, state: State, segments: Segments, room: _Room) -> None:
    projects, speeds = model.projects, room.speeds
    for k in range(len(state.time)):
        standings, now = state.standings[k], state.time[k]
        # One loop, so that the choice is compiled once: look ahead until it changes, then bisect.
        low, high, lapse, end, least = 0.0, math.inf, 0.0, model.horizon - now, 0.0
        halvings, begun = 0, False
        while halvings < _HALVINGS and low < end and high > least:
            _choose(model, settings, standings, now, lapse, room)
            same, hazard = True, 0.0
            for z in range(len(projects)):
                p = projects[z]
                if not begun:
                    segments.exploit[k, z], segments.free[k, z] = room.run[z], room.free[z]
                    attention = laws.attention_on(model, segments, k, z) * laws.hears(
                        p, standings[z]
                    )
                    speeds[z] = attention * drift(p)
                    hazard += attention * (p.false_good_rate + p.false_bad_rate)
                    if p.expires > now * (1 + laws.TOGETHER):
                        end = min(end, p.expires - now)
                same &= (
                    room.run[z] == segments.exploit[k, z] and room.free[z] == segments.free[k, z]
                )
            step = _step(model, standings, speeds, lapse)
            if not begun:
                begun, least = True, settings.pace * min(step / _STEP, 1 / settings.rate + now)
                end = min(end, max(1 / hazard, step))
            low, high = (lapse, high) if same else (low, lapse)
            halvings += high < math.inf
            if high < math.inf:
                lapse = (low + high) / 2
            elif step == math.inf or low >= _short_of(end, now):
                break
            else:
                lapse = min(max(low + step * (low > 0), least), _short_of(end, now))
        segments.holds[k] = min(max(high, least), end)
