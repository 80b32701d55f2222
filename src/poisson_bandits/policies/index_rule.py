"""An index rule for any number of projects, with costs and proof.

Attention goes to the highest score: what studying a project adds to its one-safe problem against
its best rival, net of cost, times (r + rate). With balanced news and a fixed rival that is the
exact order of search. The constants below bend it towards what exact lattices do.

The rule does not follow slides. It alternates in chords, which loses only to second order.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.policies.survey import (
    VIEW,
    ContestPolicy,
    attention_until,
    index_of,
    survey,
    two_highest,
)

# Fitted on random problems of 4 to 50 projects: see docs/many-projects.md.
_CROWDING = 0.3  # the power of the Gittins index's 1 / (r + p rate), at entanglement 0; twice at 1
_HEADROOM = 0.2  # the power of the upside, for news that is mostly bad and so pays late
_INCUMBENCY = 0.25  # the log of the bonus for testing the favourite, if its news is all bad
_PREEMPTION = 0.25  # how much a cost grows with the chance that a better find makes it needless
_HOPED_SHARE = 0.5  # of the free attention, on which a project counts when it is run

_PACE = 0.15  # the first chords' length, in mean times to news
_LEAD_USED = 0.7  # a score moves about as fast as the log-odds, so a lead lasts about its log
_MOST_CHORDS = 4  # in one hold, however wide the lead
_SHORTEST, _SHORTEST_ALONE = 1 / 2, 1 / 50  # of a chord; a last project needs finer switches
_SETTLED = 1e-6  # of the stake; a project with less riding on it counts as known
_HORIZON = 30.0  # e-folds of discounting, after which nothing changes


class _Settings(NamedTuple):
    discount_rate: float
    entanglement: float
    settled: float
    cautious: bool


class _Study(NamedTuple):
    project: int
    """-1 for none."""
    lead: float
    """The ratio of its score to the next."""
    stop: float
    """The attention after which it no longer pays its cost."""


class IndexRule(ContestPolicy):
    """If ``cautious``, it runs the highest expected payoff and never pays for attention.

    Its expected flow then never falls, so it is proved to be no worse than never learning.
    """

    alternates = True

    def __init__(self, contest: Contest, *, cautious: bool = False) -> None:
        super().__init__(contest)
        settled = _SETTLED * contest.stake
        self._settings = _Settings(contest.discount_rate, contest.entanglement, settled, cautious)

    def act(self, state: State) -> Segments:
        segments, views = Segments.blank(*state.standings.shape), np.zeros(self.dynamics.size, VIEW)
        _act(self.contest.picture.projects, self._settings, state.standings, segments, views)
        return segments


@formula
def _score(
    project: Record, view: Record, rival: float, cost: float, discount_rate: float
) -> tuple[float, float]:
    """A study's plain score, and the attention after which it stops paying its cost."""
    log_odds, good, bad, drift = view.log_odds, view.good, view.bad, view.drift
    good_rate, bad_rate = project.good_rate, project.bad_rate
    upside, downside = project.reward - rival, rival - project.bad_reward
    if upside <= 0 or (downside <= 0 and not project.needs_proof):
        return 0.0, math.inf
    good_fade, bad_fade = discount_rate + good_rate, discount_rate + bad_rate
    lead = good * upside - bad * downside

    # Far enough along the silent path, only the faster news can change what is run.
    stop, prize = math.inf, good_rate * upside if drift > 0 else bad_rate * downside
    if cost > 0 and (drift > 0 or (drift < 0 and not project.needs_proof)):
        if cost >= prize:
            return 0.0, math.inf
        stop = (log_odds - math.copysign(1.0, drift) * math.log(cost / (prize - cost))) / drift
    if project.needs_proof:
        patience = 1.0 if drift >= 0 else 1.0 / (good + bad * good_fade / bad_fade)
        return good * good_rate * upside * patience - cost, stop
    at_once = (bad * bad_rate * downside if lead > 0 else good * good_rate * upside) - cost
    if drift * lead <= 0 and (lead != 0 or drift >= 0):  # silence only confirms the choice
        return at_once, stop

    gain = optimal_gain(log_odds, upside, downside, good_rate, bad_rate, discount_rate, 0.0)
    gain -= max(lead, 0.0)
    if cost > 0:
        if stop <= 0 or (log_odds - drift * stop - math.log(downside / upside)) * drift > 0:
            return at_once, math.inf  # the study would stop before silence changed anything
        if_good, if_bad = good * math.exp(-good_fade * stop), bad * math.exp(-bad_fade * stop)
        gain -= prize * (if_good / good_fade if drift > 0 else if_bad / bad_fade)
        gain -= cost * ((good - if_good) / good_fade + (bad - if_bad) / bad_fade)
    return max(gain * max(good_fade, bad_fade), at_once), stop


@formula
def _choose_study(projects: Records, views: Records, floor: float, settings: _Settings) -> _Study:
    discount_rate, entanglement = settings.discount_rate, settings.entanglement
    favourite, best, second = two_highest(views)
    choice, top, runner_up, stop, hazard = -1, 0.0, 0.0, math.inf, 0.0
    spare, spare_score, headroom = -1, 0.0, 0.0
    for z in range(len(views)):
        project, view = projects[z], views[z]
        if not view.open or (settings.cautious and project.attention_cost > 0):
            continue
        rate, rise = max(project.good_rate, project.bad_rate), project.reward - floor
        headroom, ceiling = max(headroom, rise), view.good * rate * rise
        if z != favourite and ceiling <= runner_up:
            continue
        tied = entanglement * rate if z == favourite else 0.0  # news that would come for nothing
        cost = project.attention_cost * (discount_rate + _PREEMPTION * hazard + tied)
        rival = second if z == favourite else best
        score, its_stop = _score(project, view, rival, cost, discount_rate)
        if score > 0:
            crowding = math.log1p(view.good * rate / discount_rate)
            bonus = -_CROWDING * (1.0 + entanglement) * crowding
            if view.drift < 0:
                lateness = _HEADROOM * math.log(rise / headroom) + _INCUMBENCY * (z == favourite)
                bonus += lateness * (1.0 - project.good_rate / rate)
            score *= math.exp(bonus)
        elif cost == 0 and z != favourite and ceiling > spare_score:
            spare, spare_score = z, ceiling  # of use only if the favourite falls, but free
        runner_up = max(runner_up, min(top, score))
        if score > top:
            choice, top, stop = z, score, its_stop
            hazard = view.good * (project.good_rate if project.needs_proof else rate)
    return _Study(choice, top / runner_up, stop) if choice >= 0 else _Study(spare, 1.0, math.inf)


@formula
def _basis(settings: _Settings, alone: bool) -> tuple[float, float]:
    """The discount rate and entanglement of the one-safe problem behind a project's index.

    To have only a share of the attention is to be that much less patient.
    """
    entanglement = settings.entanglement
    share = 1.0 if alone else entanglement + _HOPED_SHARE * (1.0 - entanglement)
    return settings.discount_rate / share, 0.0 if settings.cautious else entanglement / share


@formula
def _chord(project: Record, view: Record, discount_rate: float, elapsed: float) -> float:
    """The attention after which to think again. It grows as the future's weight fades."""
    fall = project.prior / view.good if view.drift > 0 else project.doubt / view.bad
    fading = math.log(fall) + discount_rate * elapsed
    rate = discount_rate + max(project.good_rate, project.bad_rate)
    return _PACE * math.exp(fading / 3) / math.sqrt(abs(view.drift) * rate)


@kernel
def _act(
    projects: Records, settings: _Settings, standings: Records, segments: Segments, room: Records
) -> None:
    discount_rate, entanglement = settings.discount_rate, settings.entanglement
    for k in range(len(standings)):
        size, count, floor = survey(projects, standings[k], settings.settled, room)
        views, elapsed = room[:size], 0.0  # no less time than this has gone by
        for z in range(size):
            elapsed += standings[k, z].attention if standings[k, z].verdict == OPEN else 0.0
        study = _Study(-1, 1.0, math.inf)
        if entanglement < 1:
            study = _choose_study(projects, views, floor, settings)
        for z in range(size if entanglement > 0 else 0):
            if views[z].open and views[z].index > -math.inf:
                basis = _basis(settings, count == 1 and study.project == z)
                views[z].index = index_of(projects[z], views[z].log_odds, *basis)
        run, best, second = two_highest(views)
        segments.exploit[k, run] = 1.0
        if study.project >= 0:
            segments.free[k, study.project] = 1.0 - entanglement

        hold = math.inf
        for z in (study.project, -1 if run == study.project else run):
            project, view, studied = projects[z], room[z], z == study.project
            speed = entanglement * (z == run) + (1.0 - entanglement) * studied
            if z < 0 or view.drift * speed == 0:
                continue
            chord = _chord(project, view, discount_rate, elapsed)
            lasts = _LEAD_USED * math.log(study.lead) / abs(view.drift)
            attention = min(max(lasts, chord), _MOST_CHORDS * chord)
            if count == 1 and project.attention_cost == 0:
                attention = math.inf
            change = study.stop if studied else math.inf
            if view.index > -math.inf and (view.drift > 0) == (z == run):
                level = second if z == run else best
                basis = _basis(settings, count == 1 and studied)
                change = min(change, attention_until(project, view.log_odds, level, *basis))
            least = chord * (_SHORTEST if count > 1 else _SHORTEST_ALONE)
            past = change + 1e-6 * chord  # so that the next act sees the change
            hold = min(hold, min(attention, max(past, least)) / speed)
        segments.holds[k] = hold if discount_rate * (elapsed + hold) < _HORIZON else math.inf
