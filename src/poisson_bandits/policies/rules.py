"""The built-in rules. Each runs the project with the highest index, and they differ in attention.

Silence can pull the leader's index down to another's. The two then share the lead, in the
proportions that keep them level: a slide, followed here in chords whose ends lie exactly on it.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.odds import drift
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.policies.survey import (
    VIEW,
    attention_until,
    index_of,
    survey,
    two_highest,
)
from poisson_bandits.policies.walking import NO_TRAIL, Trail, Walking, follow

RULES = ("gittins", "myopic", "uniform", "informed")
_GITTINS, _MYOPIC, _UNIFORM, _INFORMED = range(4)

_LEVEL = 1e-12  # indices this close, relative to the payoffs, count as level
# A slide's first chord, in mean times to news. Two projects are valued far more exactly than more.
_FINE_PACE, _PACE = 0.04, 0.1
_CHORD_GROWTH = 8.0  # mean times to news, over which chords grow fourfold
_SATURATED = 50.0  # log-odds; a chord that moves a belief so far may as well be endless
_STALLED = 1e-3  # of a chord; with less progress, indices no longer resolve the beliefs
_GRACE = 1 / 32  # of a hold; a level project waits so long to take over, or the two would chatter


class _Settings(NamedTuple):
    rule: int
    discount_rate: float
    entanglement: float
    tied: float
    """The entanglement at which indices are computed."""
    following: float
    """The attention that goes with the lead."""
    pace: float
    focus: int


class _Row(NamedTuple):
    """One state, and the shares being found for it."""

    projects: Records
    standings: Records
    views: Records
    exploit: Floats
    free: Floats


class Rule(Walking):
    """One of the built-in rules.

    - ``gittins``: run and investigate the highest Gittins index.
    - ``myopic``: run and investigate the highest expected payoff.
    - ``uniform``: run the highest expected payoff, and spread the free attention evenly.
    - ``informed``: run by the one-safe cutoff, and investigate where news is worth most, among
      projects that cost nothing to investigate. With one such project left it is optimal.

    ``pace`` sets the length of a slide's first chords, in mean times to news. ``focus`` makes the
    informed rule investigate that project for as long as it matters, whatever the cost.
    """

    terms = CLASSIC

    def __init__(
        self, contest: Contest, name: str, *, pace: float | None = None, focus: int = -1
    ) -> None:
        super().__init__(contest)
        rule, entanglement = RULES.index(name), contest.entanglement
        self._settings = _Settings(
            rule,
            contest.discount_rate,
            entanglement,
            tied={_GITTINS: 1.0, _INFORMED: entanglement}.get(rule, 0.0),
            following=1.0 if rule <= _MYOPIC else entanglement,
            pace=pace or (_FINE_PACE if len(contest.contenders) <= 2 else _PACE),
            focus=focus,
        )

    def act(self, state: State) -> Segments:
        self.fill(state, segments := Segments.blank(*state.standings.shape))
        return segments

    def walk(self, state: State, trail: Trail) -> None:
        self.fill(state, Segments.blank(1, self.dynamics.size), trail)

    def fill(self, state: State, segments: Segments, trail: Trail = NO_TRAIL) -> None:
        """Act in the states whose segments have no hold above 0 yet."""
        views = np.zeros(self.dynamics.size, VIEW)
        _act(self.contest.picture.projects, self._settings, state.standings, segments, views, trail)


@formula
def _index_after(row: _Row, z: int, attention: float, settings: _Settings) -> float:
    log_odds = row.views[z].log_odds - row.views[z].drift * attention
    return index_of(row.projects[z], log_odds, settings.discount_rate, settings.tied)


@formula
def _until(row: _Row, z: int, level: float, settings: _Settings) -> float:
    log_odds = row.views[z].log_odds
    return attention_until(row.projects[z], log_odds, level, settings.discount_rate, settings.tied)


@formula
def _chord(project: Record, standing: Record, settings: _Settings) -> float:
    """The most attention that one segment may spend on a project. It grows as the future fades."""
    rate = settings.discount_rate + max(project.good_rate, project.bad_rate)
    growth = 1.0 + rate * standing.attention / _CHORD_GROWTH
    attention: float = settings.pace * growth * growth / rate
    return attention if abs(drift(project)) * attention < _SATURATED else math.inf


@formula
def _most_informative(row: _Row, discount_rate: float, count: int) -> int:
    """The costless project whose one-safe problem against its best rival gains most, or -1."""
    favourite, best, runner_up = two_highest(row.views)
    choice, top = -1, -math.inf
    for z in range(len(row.views)):
        project, view = row.projects[z], row.views[z]
        if not view.open or project.attention_cost > 0:
            continue
        if count == 1:
            return z
        rival = max(runner_up if z == favourite else best, project.bad_reward)
        upside, downside = project.reward - rival, rival - project.bad_reward
        rates = project.good_rate, project.bad_rate
        gain = optimal_gain(view.log_odds, upside, downside, *rates, discount_rate, 0.0)
        weight = (discount_rate + max(rates)) ** 2 / (discount_rate + view.good * max(rates))
        score = (gain - max(view.good * upside - view.bad * downside, 0.0)) * weight
        if score > top:
            choice, top = z, score
    return choice


@formula
def _mark_leaders(row: _Row, following: float) -> tuple[int, float]:
    """Mark who leads. Of level projects, it is the one whose index silence would favour most.

    Only if leading would lower every one of them do they share. Returns one leader, and the
    margin within which indices are level.
    """
    projects, views = row.projects, row.views
    top, size = -math.inf, 0.0
    for z in range(len(views)):
        top = max(top, views[z].index)
        size = max(size, views[z].open * abs(projects[z].bad_reward))
    margin = _LEVEL * (abs(top) + size)
    leader, steepest = 0, -math.inf
    for z in range(len(views)):
        view = views[z]
        view.leads = view.index >= top - margin
        if view.leads:
            slope = -view.drift * (row.free[z] + following)
            if slope != 0:
                span = projects[z].reward - projects[z].bad_reward
                slope *= max(span * view.good * view.bad, 1e-200)  # it must not underflow
            if slope > steepest:
                leader, steepest = z, slope
    if steepest >= 0 or following == 0:
        for z in range(len(views)):
            views[z].leads = z == leader
    return leader, margin


@formula
def _share_lead(row: _Row, settings: _Settings) -> float:
    """Set the falling leaders' shares so that they end level, and return how long that takes."""
    projects, standings, views, exploit, free = row
    following = settings.following
    while True:
        leaders, waiting, target = 0, -math.inf, -math.inf
        for z in range(len(views)):
            exploit[z] = 0.0
            if views[z].leads:
                leaders += 1
                views[z].step = _chord(projects[z], standings[z], settings)
            elif free[z] * views[z].drift == 0:
                waiting = max(waiting, views[z].index)
        for z in range(len(views)):
            if views[z].leads and leaders == 1:
                exploit[z] = 1.0
                return float(_until(row, z, waiting, settings) / (following + free[z]))
            if views[z].leads:
                target = max(target, _index_after(row, z, views[z].step, settings))

        stalled = target > waiting  # then full chords at least make progress
        for z in range(len(views)):
            if views[z].leads:
                needed = _until(row, z, max(target, waiting), settings)
                exploit[z] = min(max(needed, 0.0), views[z].step)
                stalled = stalled and exploit[z] < _STALLED * views[z].step
        total, speed = 0.0, following
        for z in range(len(views)):
            if views[z].leads:
                views[z].step = views[z].step if stalled else exploit[z]
                total, speed = total + views[z].step, speed + free[z]
        hold = total / speed
        if not 0 < total < math.inf:  # the far tail: those who can fall for ever keep the lead
            endless, total = total > 0, 0.0
            for z in range(len(views)):
                if views[z].leads:
                    keeps = views[z].step == math.inf or not endless
                    views[z].step = 1.0 / views[z].drift if keeps else 0.0
                    total += views[z].step

        weakest, least = 0, math.inf
        for z in range(len(views)):
            if views[z].leads:
                exploit[z] = (max(views[z].step / total, 1e-15) * speed - free[z]) / following
                if exploit[z] < least:
                    weakest, least = z, exploit[z]
        if least > 0:
            return hold
        views[weakest].leads = False  # its free attention alone takes it out of the lead


@formula
def _overtaken(row: _Row, time: float, settings: _Settings) -> bool:
    """Whether another index has passed the leaders' by then. Steps are rates of attention here."""
    lead = rival = -math.inf
    for z in range(len(row.views)):
        view = row.views[z]
        index = view.index
        if view.step * view.drift != 0 and index > -math.inf:
            index = _index_after(row, z, view.step * time, settings)
        if view.leads:
            lead = max(lead, index)
        else:
            rival = max(rival, index)
    return rival > lead


@formula
def _invest(row: _Row, settings: _Settings, may_turn: bool) -> float:
    """Share out the investment, and return the hold. ``may_turn``: the study is in question."""
    projects, standings, views, exploit, free = row
    leader, margin = _mark_leaders(row, settings.following)
    hold = math.inf
    if views[leader].drift * settings.following > 0:
        hold = _share_lead(row, settings)
    else:
        exploit[leader] = 1.0

    movers = mover = 0
    chord = least = math.inf
    top, contested = views[leader].index, False
    for z in range(len(views)):
        view = views[z]
        view.step = speed = free[z] + settings.following * exploit[z]
        if speed * view.drift != 0:
            movers, mover = movers + 1, z
            chord = min(chord, _chord(projects[z], standings[z], settings) / speed)
            # A shorter hold would be lost in the rounding of the belief.
            least = min(least, 1e-14 * (standings[z].attention + 1.0 / abs(view.drift)) / speed)
        contested |= view.index >= top - margin and not view.leads

    if movers == 1 and views[mover].index > -math.inf:
        if (views[mover].drift > 0) == views[mover].leads:
            rival = -math.inf
            for z in range(len(views)):
                rival = max(rival, views[z].index if z != mover else -math.inf)
            hold = _until(row, mover, rival, settings) / views[mover].step
    elif movers > 1 and settings.rule >= _UNIFORM:
        hold = min(hold, chord)
        early = hold * _GRACE if contested else 0.0
        if hold < math.inf and _overtaken(row, hold, settings):
            for _ in range(50):
                middle = (early + hold) / 2
                if _overtaken(row, middle, settings):
                    hold = middle
                else:
                    early = middle
    if may_turn:
        hold = min(hold, chord)
    return max(hold, least) if movers else math.inf


@kernel
def _act(
    projects: Records,
    settings: _Settings,
    standings: Records,
    segments: Segments,
    room: Records,
    trail: Trail,
) -> None:
    rule, focus, spare = settings.rule, settings.focus, 1.0 - settings.entanglement
    k = 0
    while k < len(standings):
        if segments.holds[k] > 0:
            k += 1
            continue
        size, count, _ = survey(projects, standings[k], 0.0, room)
        views, exploit, free = room[:size], segments.exploit[k], segments.free[k]
        row = _Row(projects, standings[k], views, exploit, free)
        choosing = rule == _INFORMED and not (0 <= focus < size and views[focus].open)
        if rule == _UNIFORM and count:
            for z in range(size):
                free[z] = views[z].open * spare / count
        elif rule == _INFORMED and count:
            choice = _most_informative(row, settings.discount_rate, count) if choosing else focus
            if choice >= 0:
                free[choice] = spare
        for z in range(size if settings.tied else 0):
            if views[z].open and views[z].index > -math.inf:
                views[z].index = _index_after(row, z, 0.0, settings)
        segments.holds[k] = _invest(row, settings, choosing and count > 1)
        for z in range(size if rule <= _MYOPIC else 0):
            free[z] = spare * exploit[z] if views[z].open else 0.0
        k += not follow(trail, projects, standings[k], segments)
