"""The exact value of a move that the rule then follows, where dated studies have few histories.

It gives a better policy than the rule, which takes the best such move in each state, and a preview.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.odds import annuity, expected_payoff
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.gain_rule import Desk, GainRule, decide
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.approximate.beginnings import Margin, move_of

_WIDTH = 3
_LEEWAY = 4  # times the states that the rule's own move may take, for any other move
_PREVIEW_CELLS = 30_000  # states times projects, for one move
_NOISE = 2e-3  # of what the rule gains
_GAIN = 1e-9  # of the value; a move that adds less is a tie, and the rule's is kept


class _Stack(NamedTuple):
    """The states still to be followed, with their discounted chances, and room for one decision."""

    states: State
    weights: Floats
    good: Floats
    bad: Floats
    room: Floats
    segments: Segments


def worths(rule: GainRule, state: State, moves: Segments, most_states: int) -> Floats:
    """The present value in one state of each move, held until a result or an expiry.

    It is NaN for a move with too many states.
    """
    dynamics = rule.dynamics
    depth, size = int(dynamics.projects["stages"].sum()) + 2, dynamics.size
    good, bad = np.empty((2, 1, size))
    room, values = dynamics.model.links.room, np.empty(moves.size)
    stack = _Stack(state.repeated(depth), np.empty(depth), good, bad, room, Segments.blank(1, size))
    _roll(rule.desk(), state, moves, most_states, stack, values)
    return values


class Foresight(Policy):
    """Until so many results have come, the best move near the rule's. Then the rule."""

    def __init__(self, rule: GainRule, results: int, most_states: int) -> None:
        super().__init__(rule.dynamics)
        self._rule, self._results, self._most_states = rule, results, _LEEWAY * most_states
        self._known: dict[bytes, Segments] = {}

    def act(self, state: State) -> Segments:
        segments = self._rule.act(state)
        rows = np.flatnonzero(state.standings["stage"].sum(axis=1) <= self._results)
        for row, key in zip(rows.tolist(), state.rows(rows).fingerprints(), strict=True):
            if (best := self._known.get(key.tobytes())) is None:
                best = self._best(state.rows([row]), segments.rows([row]))
                self._known[key.tobytes()] = best
            segments.exploit[row], segments.free[row] = best.exploit[0], best.free[0]
        return segments

    def _best(self, state: State, own: Segments) -> Segments:
        moves = Segments.joined([own, Margin(self._rule, state).near(own, _WIDTH)])
        values = worths(self._rule, state, moves, self._most_states)
        better = values > values[0] + _GAIN * abs(values[0])
        return moves.rows([int(np.where(better, values, -math.inf).argmax())])


class Rollouts:
    """A ``Preview`` by the rule. Use ``Rollouts.of``."""

    def __init__(self, rule: GainRule, own: Segments, npv: float) -> None:
        self._rule, self._own, self._npv, problem = rule, own, npv, rule.dynamics.problem
        self._margin = Margin(rule, rule.dynamics.start())
        self.value = npv / problem.annuity
        self.noise = _NOISE * abs(self.value - Schedules(problem).never_learning)
        self.noise += _GAIN * abs(self.value)

    @classmethod
    def of(cls, dynamics: Dynamics) -> Rollouts | None:
        """None if the histories are too many."""
        rule, start = GainRule(dynamics), dynamics.start()
        own = rule.act(start)
        [npv] = worths(rule, start, own, _PREVIEW_CELLS // dynamics.size).tolist()
        return None if math.isnan(npv) else cls(rule, own, npv)

    @cached_property
    def best(self) -> Move:
        moves = Segments.joined([self._own, self._margin.near(self._own, _WIDTH)])
        return move_of(self._rule.dynamics, moves.rows([int(np.nanargmax(self._worths(moves)))]))

    def lead(self, move: Move) -> float:
        dynamics, given = self._rule.dynamics, self._segment(move)
        if not self._margin.allows(*(set(part[0].nonzero()[0].tolist()) for part in given[:2])):
            return -math.inf
        moves = Segments.joined([given, self._margin.near(given, _WIDTH)])
        values = self._worths(moves)
        rival = -math.inf if (given.shares == self._own.shares).all() else self._npv
        lead = float(values[0] - np.nanmax([rival, *values[1:]])) / dynamics.problem.annuity
        if lead < 0 and rival < np.nanmax(values):
            self.best = move_of(dynamics, moves.rows([int(np.nanargmax(values))]))
        return 0.0 if math.isnan(lead) else lead

    def lead_of_waiting(self) -> float:
        return self.lead(self.best._replace(investigate=()))

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        values = self._worths(Segments.joined([*map(self._segment, [*moves, self.best])]))
        losses = (np.nanmax(values) - values) / self._rule.dynamics.problem.annuity
        # A move with too many histories counts as the worst of them.
        return list(np.nan_to_num(losses[:-1], nan=np.nanmax(losses)).tolist())

    def _segment(self, move: Move) -> Segments:
        dynamics = self._rule.dynamics
        given = Segments.blank(1, dynamics.size)
        for shares, names in zip(given[:2], move, strict=True):
            shares[0, [dynamics.names.index(name) for name in names]] = 1.0
        return given

    def _worths(self, moves: Segments) -> Floats:
        dynamics = self._rule.dynamics
        most = _LEEWAY * _PREVIEW_CELLS // dynamics.size
        return worths(self._rule, dynamics.start(), moves, most)


@formula
def _split(model: Model, stack: _Stack, d: int, z: int) -> int:
    """Put the two results of z's study in the place of the top state. Returns the new top."""
    standings, weights = stack.states.standings, stack.weights
    study = model.studies[z, standings[d, z].stage]
    good, bad, weight = stack.good[0, z], stack.bad[0, z], weights[d]
    fails = good * (1.0 - study.pass_if_good) + bad * (1.0 - study.pass_if_bad)
    for y in range(standings.shape[1]):
        standings[d + 1, y] = standings[d, y]
    stack.states.time[d + 1] = stack.states.time[d]
    weights[d], weights[d + 1] = weight * laws.pass_chance(study, good, bad), weight * fails
    laws.conclude(model.projects[z], study, standings[d, z], True)
    laws.conclude(model.projects[z], study, standings[d + 1, z], False)
    return d + 1


@formula
def _hold(model: Model, stack: _Stack, standings: Records, now: float) -> tuple[float, float]:
    """Hold the segment until the next decision. Returns what that earns, and how long it takes."""
    segments = stack.segments
    launches, studies = laws.commit(model, standings, segments, 0)
    lapse = min(segments.holds[0], model.horizon - now)
    for z in range(len(standings)):
        lapse = min(lapse, laws.time_to_result(model, z, standings[z]))
    span, earned = annuity(model.discount_rate, lapse), -launches - studies
    for z in range(len(standings)):
        if segments.exploit[0, z]:
            payoff = expected_payoff(model.projects[z], stack.good[0, z], stack.bad[0, z])
            earned += payoff * laws.paying_span(model, model.projects[z], now, lapse, span)
        if standings[z].under_way:
            standings[z].attention += lapse
    return earned, lapse


@kernel
def _roll(
    desk: Desk, state: State, moves: Segments, most: int, stack: _Stack, values: Floats
) -> None:
    model, (standings, times), segments = desk.model, stack.states, stack.segments
    size = len(model.projects)
    for k in range(len(values)):
        for z in range(size):
            standings[0, z] = state.standings[0, z]
        times[0], stack.weights[0], values[k], d, count = state.time[0], 1.0, 0.0, 0, 0
        while d >= 0 and count <= most:
            if not stack.weights[d] > 0:
                d -= 1
                continue
            due = -1
            for z in range(size):
                stack.good[0, z], stack.bad[0, z] = laws.chances(model.projects[z], standings[d, z])
                due = z if laws.is_due(model, z, standings[d, z]) else due
            laws.correlate(model, stack.good[0], stack.bad[0], stack.room)
            if due >= 0:
                d = _split(model, stack, d, due)
                continue
            segments.exploit[:], segments.free[:] = 0.0, 0.0
            here = State(standings[d : d + 1], times[d : d + 1])
            decide(desk, here, stack.good, stack.bad, segments, d >= 0)
            for z in range(0 if count else size):
                segments.exploit[0, z], segments.free[0, z] = moves.exploit[k, z], moves.free[k, z]
            earned, lapse = _hold(model, stack, standings[d], times[d])
            values[k] += stack.weights[d] * earned
            ends = lapse >= (1 - laws.TOGETHER) * (model.horizon - times[d])
            stack.weights[d] *= 0.0 if ends else math.exp(-model.discount_rate * lapse)
            times[d], count = times[d] + lapse, count + 1
        if count > most:
            values[k] = math.nan
