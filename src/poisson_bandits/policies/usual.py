"""What analysts do today: study each option whose own risk-adjusted value is positive, best first.

That value takes the option through its remaining studies, and launches it if it passes them all:
the chance of that times what it then adds, less the costs on the way, all discounted. What it adds
is measured against the payoff that it would displace. A fail ends an option's studies, and a study
is never dropped. What is run is ranked by expected present value, at each result and each expiry.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Record
from poisson_bandits.model.odds import annuity, expected_payoff
from poisson_bandits.model.terms import DATED
from poisson_bandits.policies.policy import Policy


class UsualRule(Policy):
    terms = DATED

    def act(self, state: State) -> Segments:
        segments, room = Segments.blank(*state.standings.shape), np.empty((2, self.dynamics.size))
        _act(self.dynamics.model, state, *self.dynamics.chances(state), segments, room)
        return segments


@formula
def _launched(model: Model, z: int, standing: Record, payoff: float, time: float) -> float:
    """What running a project from a time until it expires is worth then."""
    project = model.projects[z]
    life = max(min(project.expires, model.horizon) - time, 0.0)
    return payoff * annuity(model.discount_rate, life) - float(
        project.launch_cost * (not standing.running)
    )


@formula
def _own_value(
    model: Model, z: int, standing: Record, good: float, bad: float, now: float, rival: float
) -> float:
    value, lapse = 0.0, 0.0
    for stage in range(standing.stage, model.projects[z].stages):
        study = model.studies[z, stage]
        value -= (good + bad) * study.cost * math.exp(-model.discount_rate * lapse)
        good, bad, lapse = (
            good * study.pass_if_good,
            bad * study.pass_if_bad,
            lapse + study.duration,
        )
    if good + bad == 0:
        return -math.inf
    payoff = expected_payoff(model.projects[z], good, bad) / (good + bad)
    gain = _launched(model, z, standing, payoff - rival, now + lapse)
    return value + (good + bad) * math.exp(-model.discount_rate * lapse) * gain


@formula
def take_best(worths: Floats, shares: Floats, least: float) -> int:
    """Mark the best that has no share yet and is worth more than the least. Returns it, or -1."""
    best = -1
    for z in range(len(worths)):
        if not shares[z] and worths[z] > least:
            best, least = z, worths[z]
    if best >= 0:
        shares[best] = 1.0
    return best


@kernel
def _act(
    model: Model, state: State, good: Floats, bad: Floats, segments: Segments, room: Floats
) -> None:
    projects, worths, values = model.projects, room[0], room[1]
    least = -math.inf if model.run_slots == 1 else 0.0
    for k in range(len(state.time)):
        standings, now, run, studied = (
            state.standings[k],
            state.time[k],
            segments.exploit[k],
            segments.free[k],
        )
        segments.holds[k] = math.inf
        for z in range(len(projects)):
            payoff = expected_payoff(projects[z], good[k, z], bad[k, z])
            allowed = laws.may_be_run(projects[z], standings[z])
            worths[z] = _launched(model, z, standings[z], payoff, now) if allowed else -math.inf
            if projects[z].expires > now * (1 + laws.TOGETHER):
                segments.holds[k] = min(segments.holds[k], projects[z].expires - now)

        # An option would displace the last in the slots or, if it is among them, the first outside.
        last = outside = 0.0
        for place in range(model.run_slots + 1):
            z = take_best(worths, run, least)
            live = z >= 0 and projects[z].expires > now
            last, outside = (
                outside,
                expected_payoff(projects[z], good[k, z], bad[k, z]) if live else 0.0,
            )
            if z >= 0 and place == model.run_slots:
                run[z] = 0.0
        for z in range(len(projects)):
            standing, values[z] = standings[z], -math.inf
            if standing.under_way:
                values[z] = math.inf
            elif laws.has_study(projects[z], standing) and not standing.fails:
                rival = outside if run[z] else last
                values[z] = _own_value(model, z, standing, good[k, z], bad[k, z], now, rival)
            run[z] = 0.0

        slots, places = model.study_slots, model.run_slots
        for _ in range(len(projects)):
            z = take_best(values, studied, 0.0)
            if z < 0:
                break
            pilot = model.studies[z, standings[z].stage].pilot
            if pilot and places and worths[z] > -math.inf:
                run[z], places = 1.0, places - 1
            elif slots and not pilot:
                slots -= 1
            else:
                studied[z], values[z] = 0.0, -math.inf
        for z in range(len(projects)):  # a launch waits for the result, unless nothing else can run
            if studied[z] and projects[z].launch_cost and not standings[z].running:
                worths[z] = min(worths[z], -1e300)
        for _ in range(places):
            take_best(worths, run, least)
