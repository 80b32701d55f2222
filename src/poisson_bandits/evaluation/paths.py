"""The one simulator: histories of a policy, event by event, with no time step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN, State
from poisson_bandits.evaluation.fates import FATE, draw, is_good_news, passes
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.odds import annuity
from poisson_bandits.policies.policy import MAX_SEGMENTS, Policy, endless_course

# Inconclusive news never settles a project. Past these log-odds, it is taken to have done so.
_AS_GOOD_AS_SETTLED = 20.0

TALLY = np.dtype(
    [
        ("discount", np.float64),
        ("payoff", np.float64),
        ("spent", np.float64),  # on studies and attention; discounted only if without end
        ("decided", np.float64),  # when the last study ended
        ("best", np.float64),  # the highest true payoff
        ("weight", np.float64),  # it undoes a tilted draw
        ("on_best", np.float64),  # the share that ends on a best project
        ("run_switches", np.int32),
        ("attention_switches", np.int32),
        ("begun", bool),
        ("outcome", np.int8),  # of the latest segment
    ],
    align=True,
)
_ENDED, _SILENT, _HEARD = range(3)
TIMED_SWITCHES = 4

Observer = Callable[[State, Segments], None]
"""Called before each segment of a single history."""


class Paths(NamedTuple):
    """A batch of histories, one to a row.

    Attributes:
        endings: For each project, the sum of the shares that it has at the end.
        attended: For each, the sum of its discounted shares of attention.
        switch_times: The first few in what is run, and in what is investigated, as far as counted.
    """

    state: State
    fates: Records
    tally: Records
    endings: Floats
    attended: Floats
    switch_times: Floats


class _Turn(NamedTuple):
    """The segment that each of some histories plays next."""

    rows: Integers
    segments: Segments
    which: Integers
    alternates: bool


class _Lead(NamedTuple):
    """A silent history with no payoffs as each segment of the opening begins, one to a row.

    Attributes:
        invested: The discounted investment in each project so far.
        attended: The same for attention.
    """

    paths: Paths
    invested: Floats
    attended: Floats


class Simulator:
    """Plays one policy. ``tilt`` is the least chance with which a doubt is drawn either way."""

    def __init__(self, policy: Policy, tilt: float = 0.0) -> None:
        self.policy, self.dynamics = policy, policy.dynamics
        priors, uncertain = self.dynamics.projects["prior"], self.dynamics.projects["log_odds"]
        self._drawn = np.where(np.isfinite(uncertain), priors.clip(tilt, 1 - tilt), priors)
        self._drawn[self.dynamics.model.links.cliques["project"]] = math.nan
        steady = self.dynamics.problem.terms.isdisjoint({"horizon", "expires", "studies"})
        self._lead = self._silent_lead() if steady and policy.opening.size > 1 else None

    def play(self, uniforms: Floats, observe: Observer | None = None) -> Paths:
        """Play a history to its end for each row of numbers."""
        policy, opening, paths = self.policy, self.policy.opening, self._blank(len(uniforms))
        draw(self.dynamics.model, self._drawn, uniforms, paths.fates, paths.tally)

        def advance(turn: _Turn) -> Integers:
            if observe:
                observe(paths.state.rows(turn.rows), turn.segments.rows(turn.which))
            _advance(self.dynamics.model, turn, paths)
            return paths.tally["outcome"][turn.rows]

        rows, which = np.arange(len(uniforms)), np.zeros(len(uniforms), np.int64)
        if self._lead and not observe:
            _skip_silence(self._lead, paths, which)
        while len(rows):
            outcomes = advance(_Turn(rows, opening, which, False))
            stays = (outcomes == _SILENT) & (which + 1 < opening.size)
            rows, which = rows[stays], which[stays] + 1
        rows = np.flatnonzero(paths.tally["outcome"] != _ENDED)
        for _ in range(MAX_SEGMENTS):
            if not len(rows):
                return paths
            segments = policy.act(paths.state.rows(rows))
            if not policy.compiled or policy.negligible > Policy.negligible:
                # It may never hold anything for ever, and news may never stop.
                remote = paths.tally["discount"][rows] < policy.negligible
                segments.holds[remote] = math.inf
                paths.fates["due"][rows[remote & policy.compiled]] = math.inf
            turn = _Turn(rows, segments, np.arange(len(rows)), policy.alternates)
            rows = rows[advance(turn) != _ENDED]
        heard = paths.state.standings[rows[0]]
        if (signals := (heard["good_signals"] + heard["bad_signals"]).sum()) > MAX_SEGMENTS // 4:
            raise InputError(
                f"A history had not ended after {signals:,} pieces of inconclusive news, which is "
                "too many to simulate. Give rarer and more telling news, or a shorter horizon."
            )
        raise endless_course()

    def _blank(self, count: int) -> Paths:
        size = self.dynamics.size
        fates, tally = np.zeros((count, size), FATE), np.zeros(count, TALLY)
        times = np.empty((count, 2, TIMED_SWITCHES))
        return Paths(
            self.dynamics.start(count), fates, tally, np.zeros(size), np.zeros(size), times
        )

    def _silent_lead(self) -> _Lead:
        opening, paths = self.policy.opening, self._blank(self.policy.opening.size)
        paths.fates["due"], paths.tally["discount"] = math.inf, 1.0
        for k in range(opening.size - 1):  # each row stops one segment later than the one before
            rows = np.arange(k + 1, opening.size)
            _advance(self.dynamics.model, _Turn(rows, opening, rows * 0 + k, False), paths)
        spans = np.append(0.0, -np.diff(paths.tally["discount"]))[:, None]
        shares = opening.exploit, self.dynamics.attention(opening)
        return _Lead(
            paths, *(np.cumsum(spans * np.roll(part, 1, axis=0), axis=0) for part in shares)
        )


@kernel
def _skip_silence(lead: _Lead, paths: Paths, found: Integers) -> None:
    """Move each history to the start of the opening's segment that brings its first news."""
    standings = lead.paths.state.standings
    for row in range(len(found)):
        low, high = 0, len(standings) - 1
        while low < high:
            middle, silent = (low + high + 1) // 2, True
            for z in range(standings.shape[1]):
                silent &= standings[middle, z].attention < paths.fates[row, z].due
            low, high = (middle, high) if silent else (low, middle - 1)
        found[row], paths.state.time[row] = low, lead.paths.state.time[low]
        tally, ahead = paths.tally[row], lead.paths.tally[low]
        tally.discount, tally.payoff, tally.begun = ahead.discount, ahead.payoff, ahead.begun
        tally.spent, tally.decided = ahead.spent, ahead.decided
        tally.run_switches, tally.attention_switches = ahead.run_switches, ahead.attention_switches
        for z in range(standings.shape[1]):
            fate, roles = paths.fates[row, z], lead.paths.fates[low, z]
            paths.state.standings[row, z] = standings[low, z]
            fate.run_now, fate.studied_now = roles.run_now, roles.studied_now
            tally.payoff += lead.invested[low, z] * fate.payoff
            paths.attended[z] += lead.attended[low, z]
        for role, made in enumerate((ahead.run_switches, ahead.attention_switches)):
            for switch in range(min(made, TIMED_SWITCHES)):
                paths.switch_times[row, role, switch] = lead.paths.switch_times[low, role, switch]


@formula
def _count_switches(turn: _Turn, k: int, paths: Paths, row: int) -> None:
    """Alternation stands for a slide, so there going back within one silence is no switch."""
    fates, tally = paths.fates[row], paths.tally[row]
    fresh = not turn.alternates or tally.outcome == _HEARD
    ran = studied = False
    idle = True
    for z in range(len(fates)):
        fate, run, free = fates[z], turn.segments.exploit[k, z] > 0, turn.segments.free[k, z] > 0
        ran |= run != fate.run_now if fresh else run and not fate.run_lately
        studied |= free != fate.studied_now if fresh else free and not fate.studied_lately
        idle &= not free
        fate.run_lately = run or (fate.run_lately and not fresh)
        fate.studied_lately = free or (fate.studied_lately and not fresh)
    for z in range(len(fates)):
        fate = fates[z]
        studied |= idle and fate.studied_now and turn.segments.holds[k] == math.inf
        fate.run_now, fate.studied_now = (
            turn.segments.exploit[k, z] > 0,
            turn.segments.free[k, z] > 0,
        )
    if ran and tally.run_switches < TIMED_SWITCHES:
        paths.switch_times[row, 0, tally.run_switches] = paths.state.time[row]
    if studied and tally.attention_switches < TIMED_SWITCHES:
        paths.switch_times[row, 1, tally.attention_switches] = paths.state.time[row]
    tally.run_switches += ran and tally.begun
    tally.attention_switches += studied and tally.begun
    tally.begun = True


@kernel
def _advance(model: Model, turn: _Turn, paths: Paths) -> None:
    """Play one segment of each history, or the part of it before news or a result comes."""
    projects, segments = model.projects, turn.segments
    for i in range(len(turn.rows)):
        row, k = turn.rows[i], turn.which[i]
        standings, fates, tally = paths.state.standings[row], paths.fates[row], paths.tally[row]
        launches, studies = laws.commit(model, standings, segments, k)
        now, lapse, heard = paths.state.time[row], segments.holds[k], -1
        for z in range(len(projects)):
            attention, standing = laws.attention_on(model, segments, k, z), standings[z]
            if standing.under_way:
                lapse = min(lapse, laws.time_to_result(model, z, standing))
            elif attention > 0 and standing.verdict == OPEN:
                wait = max(fates[z].due - standing.attention, 0.0) / attention
                if wait < lapse:
                    lapse, heard = wait, z
        _count_switches(turn, k, paths, row)

        ends = lapse >= (model.horizon - now) * (1 - laws.TOGETHER)
        lapse = model.horizon - now if ends else lapse
        span, earned, price, attended = annuity(model.discount_rate, lapse), 0.0, 0.0, False
        weight = tally.discount / model.annuity
        for z in range(len(projects)):
            if segments.exploit[k, z]:
                paying = laws.paying_span(model, projects[z], now, lapse, span)
                earned += segments.exploit[k, z] * fates[z].payoff * paying
            price += segments.free[k, z] * projects[z].attention_cost
            attended |= segments.free[k, z] > 0
            paths.attended[z] += laws.attention_on(model, segments, k, z) * weight * span
        tally.payoff += weight * (earned - price * span - launches - studies)
        tally.spent += studies + price * (lapse if lapse < math.inf else span)
        tally.decided = now + lapse if attended else tally.decided
        if ends:
            tally.outcome = _ENDED
            for z in range(len(projects)):
                paths.endings[z] += segments.exploit[k, z]
                tally.on_best += segments.exploit[k, z] * (fates[z].payoff >= tally.best)
            continue

        tally.discount *= 1.0 - model.discount_rate * span
        tally.outcome, paths.state.time[row] = _SILENT if heard < 0 else _HEARD, now + lapse
        for z in range(len(projects)):
            project, standing = projects[z], standings[z]
            if standing.verdict == OPEN or project.stages:
                standing.attention += laws.attention_on(model, segments, k, z) * lapse
            if laws.is_due(model, z, standing):
                study = model.studies[z, standing.stage]
                laws.conclude(project, study, standing, passes(study, fates[z]))
                tally.outcome = _HEARD
        if heard >= 0:
            project, standing = projects[heard], standings[heard]
            laws.hear(project, standing, is_good_news(project, fates[heard]))
            log_odds = laws.belief(project, standing)
            unproven = project.needs_proof and log_odds > 0 and not project.false_good_rate
            if abs(log_odds) > _AS_GOOD_AS_SETTLED and not unproven:
                standing.verdict = GOOD if log_odds > 0 else BAD
