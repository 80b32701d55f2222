"""A rule for any terms and any number of projects: study what gains most for the time it takes.

A study's gain is taken against the project's rival, which rises with each study that is chosen.
A study or a launch is put off if it is better to see the present studies' results first. What is
run has the highest payoff, less the interest on any launch cost.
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
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.odds import annuity, drift, expected_payoff
from poisson_bandits.policies.outlook import BRANCH, MOST_BRANCHES, branch_out, outlook
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rivals import LEVELS, VIEW, find_rival, rank
from poisson_bandits.policies.steps import Steps, steps_of

_MOST_CHECKS = 5  # of the best scores against the full rival, for each study that is chosen
_STICKINESS = 2.0  # a study under way gives way only to one that scores this many times more
_SLIGHT = 1e-7  # of the payoffs' spread; a study that gains less, as of the start, is not made
_DRIFT = 0.5  # in log-odds, after which a drifting belief is looked at again
_SLOWING = 0.15  # of the time so far; looks need be no closer, since late ones matter less


class Temper(NamedTuple):
    """How the rule weighs what it cannot work out.

    Attributes:
        haste: From 0 to 1, how far it goes by what a delay would lose, and not by the gain.
        brevity: The power of a study's time by which its gain is divided.
        hope: How far it allows for what later studies may find. That changes only the order.
        thrift: The weight on what is saved by putting off a study.
        patience: The same for a launch.
        curiosity: The weight on what is learnt by running a project.
    """

    haste: float = 0.5
    brevity: float = 1.0
    hope: float = 0.0
    thrift: float = 1.0
    patience: float = 1.0
    curiosity: float = 1.0


class _Desk(NamedTuple):
    """The rule's constants, and its working space."""

    model: Model
    steps: Steps
    temper: Temper
    slight: float
    views: Records
    branches: Records
    rival: Floats
    room: Floats


class GainRule(Policy):
    def __init__(self, dynamics: Dynamics, temper: Temper = Temper(), steps: Steps | None = None):  # noqa: B008
        super().__init__(dynamics)
        self.temper, self.steps = temper, steps or steps_of(dynamics.model)
        p = dynamics.projects
        spreads = np.where(p["needs_proof"], abs(p["reward"]), p["reward"] - p["bad_reward"])
        self._slight = _SLIGHT * float(np.median(spreads * p["prior"])) * dynamics.problem.annuity

    def tempered(self, **changes: float) -> "GainRule":
        return GainRule(self.dynamics, self.temper._replace(**changes), self.steps)

    def act(self, state: State) -> Segments:
        return self._acted(state)[0]

    def first_views(self) -> Records:
        """How it sees each project at the start, with scores as if no other were being studied."""
        return self._acted(self.dynamics.start(), choose=False)[1]

    def _acted(self, state: State, choose: bool = True) -> tuple[Segments, Records]:
        size, segments = self.dynamics.size, Segments.blank(*state.standings.shape)
        desk = _Desk(
            *(self.dynamics.model, self.steps, self.temper, self._slight),
            np.zeros(size, VIEW),
            np.zeros(MOST_BRANCHES, BRANCH),
            np.zeros((2, LEVELS)),
            np.zeros((3, size + 2)),
        )
        _act(desk, state, *self.dynamics.chances(state), segments, choose)
        return segments, desk.views


@kernel
def _act(
    desk: _Desk, state: State, good: Floats, bad: Floats, segments: Segments, choose: bool
) -> None:
    model = desk.model
    for k in range(len(state.time)):
        standings, now = state.standings[k], state.time[k]
        whole = annuity(model.discount_rate, model.horizon - now)
        slight = desk.slight * math.exp(model.discount_rate * now)
        _look(desk, standings, now, whole, good[k], bad[k])
        hoped = desk.temper.hope * _score(desk, standings, whole, slight)
        if choose:
            _choose_studies(desk, standings, whole, hoped, segments.free[k])
            _choose_runs(desk, standings, segments.exploit[k], segments.free[k])
            segments.holds[k] = _hold(desk, standings, now, segments, k)


@formula
def _look(
    desk: _Desk, standings: Records, now: float, whole: float, good: Floats, bad: Floats
) -> None:
    model = desk.model
    for z in range(len(standings)):
        project, view = model.projects[z], desk.views[z]
        view.good, view.bad, view.span = good[z], bad[z], whole
        payoff = expected_payoff(project, good[z], bad[z])
        if project.expires <= now * (1 + laws.TOGETHER):
            payoff = 0.0
        elif project.expires < model.horizon:
            view.span = annuity(model.discount_rate, project.expires - now)
        view.charge = project.launch_cost * (not standings[z].running) / view.span
        view.flow = payoff - view.charge if laws.may_be_run(project, standings[z]) else -math.inf
        view.high = view.low = view.flow
        view.chance, view.wait, view.tied, view.pilot = 1.0, 0.0, 0.0, False
        learns = laws.has_study(project, standings[z]) or laws.hears(project, standings[z])
        view.score = 1.0 if learns and project.expires > now * (1 + laws.TOGETHER) else 0.0


@formula
def _priority(desk: _Desk, whole: float, gain: float, busy: float, decay: float) -> float:
    """What a delay would lose, or else the gain as a flow, for the time that is taken."""
    haste, rate = desk.temper.haste, desk.model.discount_rate
    worth = haste * max(rate * gain + decay, 0.0) + (1.0 - haste) * gain / whole
    return worth / (busy if desk.temper.brevity == 1 else math.pow(busy, desk.temper.brevity))


@formula
def _score(desk: _Desk, standings: Records, whole: float, slight: float) -> float:
    """Score each project against today's flows, and 0 if it is not worth studying even so.

    Returns the most by which one can be expected to raise the others' rivals.
    """
    model, views = desk.model, desk.views
    inside = outside = upside = 0.0
    rivalry = model.run_slots == 1 or model.run_slots < len(views)
    if rivalry:
        best = desk.room[0, : model.run_slots + 1]
        best[:] = -math.inf if model.run_slots == 1 else 0.0
        for view in views:
            rank(best, min(view.flow, view.flow * view.span / whole))
        inside, outside = best[-2], best[-1]
    for z in range(len(views)):
        view, project = views[z], model.projects[z]
        rival = outside if min(view.flow, view.flow * view.span / whole) >= inside else inside
        if not view.score or rival == -math.inf or project.reward <= rival:
            view.score = 0.0
            continue
        count = branch_out(model, desk.steps, z, standings[z], view, desk.branches)
        gain, busy, decay = outlook(desk.branches, count, rival, model.discount_rate)
        view.score = _priority(desk, whole, gain, busy, decay) if gain > slight else 0.0
        view.pilot = desk.branches[0].pilot
        if gain + busy * project.attention_cost > slight:
            view.tied = model.entanglement * (gain / busy + project.attention_cost)
        if view.score and rivalry and view.flow < inside:
            upside = max(upside, view.good * (project.reward - view.charge - inside))
    return upside


@formula
def _expect(desk: _Desk, z: int, standing: Record) -> None:
    """Make a project's view that of one which is being studied."""
    project, view = desk.model.projects[z], desk.views[z]
    step = desk.steps.steps[z, standing.stage if project.stages else 1]
    good, bad = view.good * step.rise_if_good, view.bad * step.rise_if_bad
    view.wait = step.duration - standing.attention * standing.under_way
    if good + bad > 0:
        view.chance = min(good + bad, 1.0)
        view.high = expected_payoff(project, good, bad) / (good + bad) - view.charge
        if view.chance < 1 and view.flow > -math.inf:
            view.low = (view.flow - view.chance * view.high) / (1.0 - view.chance)


@formula
def _checked_score(desk: _Desk, z: int, standing: Record, whole: float, hoped: float) -> float:
    """Its score against its full rival, and 0 if it is better put off."""
    model, view, rate = desk.model, desk.views[z], desk.model.discount_rate
    count = branch_out(model, desk.steps, z, standing, view, desk.branches)
    wait = find_rival(desk.views, z, desk.branches[0].lapse, model.run_slots, desk.rival, desk.room)
    now = later = score = 0.0
    for k in range(LEVELS):
        level, chance = desk.rival[0, k], desk.rival[1, k]
        if chance > 0:
            gain, busy, decay = outlook(desk.branches, count, level, rate)
            now += chance * gain
            later += chance * max(gain - decay * wait, 0.0)
            score += chance * _priority(desk, whole, max(gain, 0.0), busy, decay)
            if hoped and gain > 0:
                gain, busy, decay = outlook(desk.branches, count, level + hoped, rate)
                score += chance * _priority(desk, whole, max(gain, 0.0), busy, decay)
    put_off = desk.temper.thrift * (later * math.exp(-rate * wait) - now) if wait else 0.0
    if now <= 0 or put_off > (1.0 - desk.temper.thrift) * now:
        return 0.0
    return max(score / 2 if hoped else score, 1e-6 * view.score)


@kernel
def _choose_studies(
    desk: _Desk, standings: Records, whole: float, hoped: float, free: Floats
) -> None:
    model, views = desk.model, desk.views
    slots, places = model.study_slots * (model.entanglement < 1), model.run_slots
    for z in range(len(views)):
        if standings[z].under_way:
            views[z].pilot = desk.steps.steps[z, standings[z].stage].pilot
            if not views[z].pilot or (views[z].score and places):
                free[z], slots, places = 1.0, slots - (not views[z].pilot), places - views[z].pilot
                _expect(desk, z, standings[z])
    while True:
        weakest, bar = -1, 0.0 if slots else math.inf
        for z in range(len(views)):
            views[z].checked = False
            held = free[z] and standings[z].under_way and not views[z].pilot
            if held and _STICKINESS * views[z].score < bar:
                weakest, bar = z, _STICKINESS * views[z].score
        best = -1
        for checks in range(4 * _MOST_CHECKS):  # a check seldom raises a score
            enough, best, top = checks >= _MOST_CHECKS and best >= 0, -1, 0.0
            for z in range(len(views)):
                view = views[z]
                if view.score > top and not free[z] and (view.checked or not enough):
                    fits = places > 0 if view.pilot else view.score > bar
                    best, top = (z, view.score) if fits else (best, top)
            if best >= 0 and not views[best].checked:
                views[best].score = _checked_score(desk, best, standings[best], whole, hoped)
                views[best].checked = True
            elif best >= 0 or not enough:
                break
        if best < 0 or not views[best].checked or not views[best].score:
            return
        if views[best].pilot:
            places -= 1
        elif slots:
            slots -= 1
        elif views[best].score > bar:
            dropped = views[weakest]
            dropped.high = dropped.low = dropped.flow
            free[weakest], dropped.score, dropped.wait, dropped.chance = 0.0, 0.0, 0.0, 1.0
        else:
            return
        free[best] = 1.0 - model.entanglement
        _expect(desk, best, standings[best])


@formula
def _regret(desk: _Desk, z: int) -> float:
    """What launching a project now may come to waste, as a flow until that is known."""
    model, view = desk.model, desk.views[z]
    wait = find_rival(desk.views, z, 0.0, model.run_slots, desk.rival, desk.room)
    wasted = own = 0.0
    for k in range(LEVELS):
        level, chance = desk.rival[0, k], desk.rival[1, k]
        anyway = min(max(level - view.flow, 0.0), view.charge)
        wasted += chance * anyway
        own += chance * (
            view.chance * min(max(level - view.high, 0.0), view.charge)
            + (1.0 - view.chance) * min(max(level - view.low, 0.0), view.charge)
            - anyway
        )
    regret = 0.0
    for lost, time in ((wasted, wait), (max(own, 0.0), view.wait)):
        if time:
            meanwhile = annuity(model.discount_rate, time)
            regret += lost * max(view.span - meanwhile, 0.0) / meanwhile
    return regret


@kernel
def _choose_runs(desk: _Desk, standings: Records, run: Floats, free: Floats) -> None:
    model, views, places = desk.model, desk.views, desk.model.run_slots
    least = -math.inf if places == 1 else 0.0
    for z in range(len(views)):
        view = views[z]
        view.score, view.checked = view.flow + desk.temper.curiosity * view.tied, not view.charge
        if free[z] and view.pilot:
            run[z], places = 1.0, places - 1
    ample = least == 0 and model.run_slots >= len(views)
    z = -1
    while places:
        if ample:
            z += views[max(z, 0)].checked or z < 0
            if z == len(views):
                return
        else:
            z, top = -1, least
            for y in range(len(views)):
                if views[y].score > top and not run[y]:
                    z, top = y, views[y].score
            if z < 0:
                return
        if views[z].checked:
            if views[z].score > least and not run[z]:
                run[z], places = 1.0, places - 1
        else:
            views[z].checked = True
            if views[z].score > least:
                views[z].score -= desk.temper.patience * _regret(desk, z)
            z -= ample


@formula
def _hold(desk: _Desk, standings: Records, now: float, segments: Segments, k: int) -> float:
    """Until the next expiry, or until silence or the nearing end may have changed its mind."""
    model, hold = desk.model, math.inf
    for z in range(len(standings)):
        project = model.projects[z]
        if project.expires > now * (1 + laws.TOGETHER):
            hold = min(hold, project.expires - now)
        attention = laws.attention_on(model, segments, k, z)
        if laws.hears(project, standings[z]) and (segments.free[k, z] or desk.views[z].tied):
            life = min(project.expires, model.horizon) - now
            pace = attention * (abs(drift(project)) / _DRIFT + 4.0 / life)
            hold = min(hold, max(1.0 / pace, _SLOWING * now))
    return hold
