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
_SLIGHT = 1e-5  # of the payoffs' spread; a study that gains less, as of the start, is not made
_NEGLIGIBLE = 1e-5  # a discount factor; inconclusive news would never end a history
_MIDDLING, _LONG = 1, 2  # spells of news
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


class Desk(NamedTuple):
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
        if dynamics.audible.any():
            self.negligible = _NEGLIGIBLE
        p = dynamics.projects
        spreads = np.where(p["needs_proof"], abs(p["reward"]), p["reward"] - p["bad_reward"])
        self._slight = _SLIGHT * float(np.median(spreads * p["prior"])) * dynamics.problem.annuity

    def tempered(self, **changes: float) -> GainRule:
        return GainRule(self.dynamics, self.temper._replace(**changes), self.steps)

    def act(self, state: State) -> Segments:
        segments = Segments.blank(*state.standings.shape)
        decide(self.desk(), state, *self.dynamics.chances(state), segments, True)
        return segments

    def views(self, state: State) -> Records:
        """How it sees each project in one state, with scores as if it alone were studied."""
        desk, unused = self.desk(), Segments.blank(*state.standings.shape)
        decide(desk, state, *self.dynamics.chances(state), unused, False)
        return desk.views

    def desk(self) -> Desk:
        views, branches = np.zeros(self.dynamics.size, VIEW), np.zeros(MOST_BRANCHES, BRANCH)
        rival, room = np.zeros((2, LEVELS)), np.zeros((3, self.dynamics.size + 2))
        model = self.dynamics.model
        return Desk(model, self.steps, self.temper, self._slight, views, branches, rival, room)


@kernel
def decide(
    desk: Desk, state: State, good: Floats, bad: Floats, segments: Segments, choose: bool
) -> None:
    """Fill in blank segments. Unless it is to choose, it only leaves the last state's views."""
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
    desk: Desk, standings: Records, now: float, whole: float, good: Floats, bad: Floats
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
        view.tied, view.pilot = 0.0, False
        _forget(view)
        learns = laws.has_study(project, standings[z]) or laws.hears(project, standings[z])
        view.score = 1.0 if learns and project.expires > now * (1 + laws.TOGETHER) else 0.0


@formula
def _priority(desk: Desk, whole: float, gain: float, busy: float, decay: float) -> float:
    """What a delay would lose, or else the gain as a flow, for the time that is taken."""
    haste, rate = desk.temper.haste, desk.model.discount_rate
    worth = haste * max(rate * gain + decay, 0.0) + (1.0 - haste) * gain / whole
    return worth / (busy if desk.temper.brevity == 1 else math.pow(busy, desk.temper.brevity))


@formula
def _score(desk: Desk, standings: Records, whole: float, slight: float) -> float:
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
        view.rival, most = (
            rival,
            view.good * (project.reward - rival),
        )  # that knowing the truth could add
        if view.flow > rival:
            most = view.bad * (rival + view.charge - project.bad_reward)
        if project.needs_proof and project.stages:
            most = project.reward - rival
        if not view.score or rival == -math.inf or most * view.span <= slight:
            view.score = 0.0
            continue
        count = branch_out(model, desk.steps, z, standings[z], view, desk.branches)
        gain, busy, decay = outlook(desk.branches, count, rival, rival, model.discount_rate)
        view.score = _priority(desk, whole, gain, busy, decay) if gain > slight else 0.0
        view.pilot = desk.branches[0].pilot
        if gain + busy * project.attention_cost > slight:
            view.tied = model.entanglement * (gain / busy + project.attention_cost)
        if view.score and rivalry and view.flow < inside:
            upside = max(upside, view.good * (project.reward - view.charge - inside))
    return upside


@formula
def _expect(desk: Desk, z: int, standing: Record, spell: int) -> None:
    """Make a project's view that of one which is being studied, for that spell if by news."""
    project, view = desk.model.projects[z], desk.views[z]
    step = desk.steps.steps[z, standing.stage if project.stages else spell]
    good, bad = view.good * step.rise_if_good, view.bad * step.rise_if_bad
    view.wait = step.duration - standing.attention * standing.under_way
    if good + bad > 0:
        view.chance = min(good + bad, 1.0)
        view.high = expected_payoff(project, good, bad) / (good + bad) - view.charge
        if view.chance < 1 and view.flow > -math.inf:
            view.low = (view.flow - view.chance * view.high) / (1.0 - view.chance)


@formula
def _forget(view: Record) -> None:
    """Make it that of one which is not."""
    view.high, view.low, view.chance, view.wait = view.flow, view.flow, 1.0, 0.0


@formula
def _checked_score(desk: Desk, z: int, standing: Record, whole: float, hoped: float) -> float:
    """Its score against its full rival, and 0 if it is better put off."""
    model, view, rate = desk.model, desk.views[z], desk.model.discount_rate
    count = branch_out(model, desk.steps, z, standing, view, desk.branches)
    wait = find_rival(desk.views, z, desk.branches[0].lapse, model.run_slots, desk.rival, desk.room)
    now = later = score = 0.0
    for k in range(LEVELS):
        level, chance = desk.rival[0, k], desk.rival[1, k]
        if chance > 0:
            gain, busy, decay = outlook(desk.branches, count, level, view.rival, rate)
            now += chance * gain
            later += chance * max(gain - decay * wait, 0.0)
            score += chance * _priority(desk, whole, max(gain, 0.0), busy, decay)
            if hoped and gain > 0:
                gain, busy, decay = outlook(desk.branches, count, level + hoped, view.rival, rate)
                score += chance * _priority(desk, whole, max(gain, 0.0), busy, decay)
    put_off = desk.temper.thrift * (later * math.exp(-rate * wait) - now) if wait else 0.0
    if now <= 0 or put_off > (1.0 - desk.temper.thrift) * now:
        return 0.0
    return max(score / 2 if hoped else score, 1e-6 * view.score)


@kernel
def _choose_studies(
    desk: Desk, standings: Records, whole: float, hoped: float, free: Floats
) -> None:
    model, views = desk.model, desk.views
    slots, places = model.study_slots * (model.entanglement < 1), model.run_slots
    for z in range(len(views)):
        if standings[z].under_way:
            views[z].pilot = desk.steps.steps[z, standings[z].stage].pilot
            if not views[z].pilot or (views[z].score and places):
                free[z], slots, places = 1.0, slots - (not views[z].pilot), places - views[z].pilot
                _expect(desk, z, standings[z], _MIDDLING)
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
            free[weakest] = views[weakest].score = 0.0
            _forget(views[weakest])
        else:
            return
        free[best] = 1.0 - model.entanglement
        _expect(desk, best, standings[best], _MIDDLING)


@formula
def _as_flow(desk: Desk, sum_lost: float, wait: float) -> float:
    """The flow until then that is worth as much as a sum which is lost after a wait."""
    meanwhile = annuity(desk.model.discount_rate, wait)
    return sum_lost * (1.0 / meanwhile - desk.model.discount_rate) if wait else 0.0


@formula
def _wasted_launch(desk: Desk, z: int) -> float:
    """What launching a project now may come to waste, as a flow until that is known."""
    view = desk.views[z]
    wait = find_rival(desk.views, z, 0.0, desk.model.run_slots, desk.rival, desk.room)
    anyway = with_own = 0.0
    for k in range(LEVELS):
        level, chance = desk.rival[0, k], desk.rival[1, k] * view.span
        anyway += chance * min(max(level - view.flow, 0.0), view.charge)
        with_own += chance * view.chance * min(max(level - view.high, 0.0), view.charge)
        with_own += chance * (1.0 - view.chance) * min(max(level - view.low, 0.0), view.charge)
    if view.tied:  # it is tried for the sake of its news, and its low outcome ends the trial
        anyway = 0.0
    return _as_flow(desk, anyway, wait) + _as_flow(desk, max(with_own - anyway, 0.0), view.wait)


@formula
def _relaunch(desk: Desk, z: int, y: int) -> float:
    """What it may cost to go back to y after stopping it for z, as a flow until then."""
    new, old, launch = desk.views[z], desk.views[y], desk.model.projects[y].launch_cost
    falls = (1.0 - new.chance) * min(max(old.flow - new.low, 0.0) * old.span, launch)
    rises = old.chance * min(max(old.high - new.flow, 0.0) * old.span, launch)
    outlasts = min(max(old.flow * (old.span - new.span), 0.0), launch * (1 - new.span / old.span))
    cost = _as_flow(desk, falls, new.wait) + _as_flow(desk, rises, old.wait)
    return cost + float(max(outlasts, 0.0) / new.span)


@kernel
def _switching_cost(desk: Desk, z: int, standing: Record, displaced: int) -> float:
    view, tied = desk.views[z], desk.model.entanglement
    tried = view.tied > 0 and not view.wait
    if tried:
        _expect(desk, z, standing, _LONG)
        view.wait /= tied
    cost = _wasted_launch(desk, z) if view.charge else 0.0
    cost += _relaunch(desk, z, displaced) if displaced >= 0 else 0.0
    if tried:
        _forget(view)
    return desk.temper.patience * cost


@kernel
def _choose_runs(desk: Desk, standings: Records, run: Floats, free: Floats) -> None:
    model, views, places = desk.model, desk.views, desk.model.run_slots
    least, displaced, running = -math.inf if places == 1 else 0.0, -1, 0
    for z in range(len(views)):
        view = views[z]
        view.score = view.flow + desk.temper.curiosity * view.tied
        view.checked = standings[z].running
        running += standings[z].running
        if free[z] and view.pilot:
            run[z], places = 1.0, places - 1
        elif view.checked and (displaced < 0 or view.score < views[displaced].score):
            displaced = z
    if running < model.run_slots or not model.projects[displaced].launch_cost:
        displaced = -1
    ample, first = least == 0 and model.run_slots >= len(views), 0
    while places:
        z, top = -1, least
        for y in range(first, len(views)):
            if views[y].score > top and not run[y]:
                z, top = y, views[y].score
                if ample:  # so the order does not matter
                    first = z
                    break
        if z < 0:
            return
        if views[z].checked or not (views[z].charge or displaced >= 0):
            run[z], places = 1.0, places - 1
        else:
            views[z].score -= _switching_cost(desk, z, standings[z], displaced)
            views[z].checked = True


@formula
def _hold(desk: Desk, standings: Records, now: float, segments: Segments, k: int) -> float:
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
