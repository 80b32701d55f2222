"""The one simulator: histories of a policy, event by event, with no time step.

One uniform number a project decides whether it is good and how much attention its verdict needs.
A history is then deterministic, and policies that share the numbers can be compared closely.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.laws import Model, attention_on, net_flow, news_rate
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN, State
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.policies.policy import MAX_SEGMENTS, Policy, endless_course

FATE = np.dtype(
    [
        ("payoff", np.float64),
        ("due", np.float64),  # the attention at which its verdict comes
        ("good", bool),  # below, "lately" is since the last news
        *((f"{role}_{when}", bool) for role in ("run", "studied") for when in ("now", "lately")),
    ],
    align=True,
)
"""What chance has decided about one project in one history, and which roles it has had."""

TALLY = np.dtype(
    [
        ("discount", np.float64),
        ("payoff", np.float64),
        ("best", np.float64),  # the payoff under full information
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

Observer = Callable[[State, Segments], None]
"""Called before each segment of a single history."""


class Paths(NamedTuple):
    """A batch of histories, one to a row.

    Attributes:
        endings: For each project, the sum of the shares that it has at the end.
    """

    state: State
    fates: Records
    tally: Records
    endings: Floats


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
    """

    paths: Paths
    invested: Floats


class Simulator:
    """Plays one policy. ``tilt`` is the least chance with which a doubt is drawn either way."""

    def __init__(self, policy: Policy, tilt: float = 0.0) -> None:
        self.policy, self.dynamics = policy, policy.dynamics
        priors, uncertain = self.dynamics.projects["prior"], self.dynamics.projects["log_odds"]
        self._drawn = np.where(np.isfinite(uncertain), priors.clip(tilt, 1 - tilt), priors)
        self._lead = self._silent_lead() if policy.opening.size > 1 else None

    def play(self, uniforms: Floats, observe: Observer | None = None) -> Paths:
        """Play a history to its end for each row of numbers."""
        policy, opening, paths = self.policy, self.policy.opening, self._blank(len(uniforms))
        _draw(self.dynamics.projects, self._drawn, uniforms, paths)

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
            if not policy.compiled:  # it may never hold anything for ever
                segments.holds[paths.tally["discount"][rows] < policy.negligible] = math.inf
            turn = _Turn(rows, segments, np.arange(len(rows)), policy.alternates)
            rows = rows[advance(turn) != _ENDED]
        raise endless_course()

    def _blank(self, count: int) -> Paths:
        size = self.dynamics.size
        fates, tally = np.zeros((count, size), FATE), np.zeros(count, TALLY)
        tally["discount"] = 1.0
        return Paths(self.dynamics.start(count), fates, tally, np.zeros(size))

    def _silent_lead(self) -> _Lead:
        opening, paths = self.policy.opening, self._blank(self.policy.opening.size)
        paths.fates["due"] = math.inf
        for k in range(opening.size - 1):  # each row stops one segment later than the one before
            rows = np.arange(k + 1, opening.size)
            _advance(self.dynamics.model, _Turn(rows, opening, rows * 0 + k, False), paths)
        invested = np.zeros_like(opening.exploit)
        spans = -np.diff(paths.tally["discount"])
        np.cumsum(spans[:, None] * opening.exploit[:-1], axis=0, out=invested[1:])
        return _Lead(paths, invested)


@kernel
def _draw(projects: Records, drawn: Floats, uniforms: Floats, paths: Paths) -> None:
    for row in range(len(uniforms)):
        best, weight = -math.inf, 1.0
        for z in range(len(projects)):
            project, fate, uniform = projects[z], paths.fates[row, z], uniforms[row, z]
            fate.good = good = uniform < drawn[z]
            chance, rate = drawn[z] if good else 1.0 - drawn[z], news_rate(project, good)
            fate.payoff, fate.due = project.reward if good else project.bad_reward, math.inf
            if rate > 0:
                fate.due = -math.log((uniform if good else 1 - uniform) / chance) / rate
            weight *= (project.prior if good else project.doubt) / chance
            if good or not project.needs_proof:
                best = max(best, fate.payoff)
        paths.tally[row].best, paths.tally[row].weight = best, weight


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
        tally.run_switches, tally.attention_switches = ahead.run_switches, ahead.attention_switches
        for z in range(standings.shape[1]):
            fate, roles = paths.fates[row, z], lead.paths.fates[low, z]
            paths.state.standings[row, z] = standings[low, z]
            fate.run_now, fate.studied_now = roles.run_now, roles.studied_now
            tally.payoff += lead.invested[low, z] * fate.payoff


@formula
def _count_switches(turn: _Turn, k: int, fates: Records, tally: Record) -> None:
    """Alternation stands for a slide, so there going back within one silence is no switch."""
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
    tally.run_switches += ran and tally.begun
    tally.attention_switches += studied and tally.begun
    tally.begun = True


@kernel
def _advance(model: Model, turn: _Turn, paths: Paths) -> None:
    """Play one segment of each history, or the part of it before news comes."""
    projects, segments = model.projects, turn.segments
    for row, k in zip(turn.rows, turn.which):  # noqa: B905 (numba has no strict)
        standings, fates, tally = paths.state.standings[row], paths.fates[row], paths.tally[row]
        time, heard, flow = segments.holds[k], -1, 0.0
        for z in range(len(projects)):
            flow += net_flow(
                projects[z], fates[z].payoff, segments.exploit[k, z], segments.free[k, z]
            )
            attention = attention_on(model, segments, k, z)
            if attention > 0 and standings[z].verdict == OPEN:
                wait = max(fates[z].due - standings[z].attention, 0.0) / attention
                if wait < time:
                    time, heard = wait, z
        _count_switches(turn, k, fates, tally)

        if time == math.inf:
            tally.outcome = _ENDED
            tally.payoff += tally.discount * flow
            for z in range(len(projects)):
                paths.endings[z] += segments.exploit[k, z]
                tally.on_best += segments.exploit[k, z] * (fates[z].payoff >= tally.best)
            continue
        remaining = tally.discount * math.exp(-model.discount_rate * time)
        tally.payoff += (tally.discount - remaining) * flow
        tally.discount, tally.outcome = remaining, _SILENT if heard < 0 else _HEARD
        paths.state.time[row] += time
        for z in range(len(projects)):
            if standings[z].verdict == OPEN:
                standings[z].attention += attention_on(model, segments, k, z) * time
        if heard >= 0:
            standings[heard].verdict = GOOD if fates[heard].good else BAD
