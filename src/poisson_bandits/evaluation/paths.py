"""Histories of a policy, event by event, with no time step.

One uniform number a project decides whether it is good and how much attention its verdict needs.
A history is then deterministic, and policies that share the numbers can be compared closely.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.policies.policy import (
    BAD_NEWS,
    GOOD_NEWS,
    MAX_SEGMENTS,
    Policy,
    Segments,
    chances,
    endless_course,
)

# Columns of a history's tally. PAYOFF and BEST, the payoff under full information, are measured
# from the baseline. WEIGHT undoes a tilted draw. ON_BEST is the share that ends on a best project.
CLOCK, PAYOFF, BEST, WEIGHT, ON_BEST, RUN_SWITCHES, ATTENTION_SWITCHES = range(7)
_DISCOUNT, _RUN_SET, _ATTENTION_SET = 7, 8, 9
# Layers of a history's projects: the state, the true payoff, the attention at which the verdict
# comes, and the state that it brings.
_STATE, _TRUE_PAYOFF, _DUE, _VERDICT = range(4)
_ENDED, _SILENT, _HEARD = range(3)

Observer = Callable[[float, Floats, Segments], None]
"""Called before each segment of a single history, with the time and the state."""


class Paths:
    """A batch of histories, played to their ends.

    Attributes:
        tally: One row a history.
        endings: For each project, the sum of the shares that it has at the end.
        good: Whether each project is good in each history.
    """

    def __init__(
        self,
        policy: Policy,
        uniforms: Floats,
        *,
        tilt: float = 0.0,
        observe: Observer | None = None,
    ) -> None:
        """``tilt`` is the least chance with which an uncertain project is drawn good, or bad."""
        arrays, (count, size) = policy.arrays, uniforms.shape
        self._policy, self._observe = policy, observe
        self._layers, self.tally = np.empty((4, count, size)), np.zeros((count, 10))
        self.endings = np.zeros(size)
        good, bad = (chance[0] for chance in chances(arrays, np.zeros((1, size))))
        uncertain = np.isfinite(arrays.projects["log_odds"])
        drawn = np.where(uncertain, good.clip(tilt, 1 - tilt), good)
        odds = np.stack([drawn, good, bad])
        _draw(arrays.projects, odds, uniforms, self._layers, self.tally)
        self._play()

    @property
    def good(self) -> NDArray[np.bool_]:
        good: NDArray[np.bool_] = self._layers[_VERDICT] == GOOD_NEWS
        return good

    def _play(self) -> None:
        policy, opening = self._policy, self._policy.opening
        arrays, rows = policy.arrays, np.arange(len(self.tally))
        segment = np.zeros_like(rows)
        if len(opening.holds) > 1 and not self._observe:
            summary = _summary(arrays.projects, arrays.discount_rate, opening)
            _skip_silence(
                opening.spent(arrays.entanglement), *summary, self._layers, self.tally, segment
            )
        later = []
        while len(rows):
            outcome = self._advance(rows, opening, segment)
            segment += 1
            stays = (outcome == _SILENT) & (segment < len(opening.holds))
            later.append(rows[(outcome != _ENDED) & ~stays])
            rows, segment = rows[stays], segment[stays]
        rows = np.concatenate(later)
        for _ in range(MAX_SEGMENTS):
            if not len(rows):
                return
            segments = policy.act(self._layers[_STATE].take(rows, axis=0))
            if not policy.compiled:  # it may never hold anything for ever
                faded = self.tally[rows, _DISCOUNT] < policy.negligible
                segments.holds[faded] = math.inf
            rows = rows[self._advance(rows, segments, np.arange(len(rows))) != _ENDED]
        raise endless_course()

    def _advance(self, rows: Integers, segments: Segments, which: Integers) -> NDArray[np.int8]:
        if self._observe:
            self._observe(
                self.tally[0, CLOCK], self._layers[_STATE, 0].copy(), segments.rows(which)
            )
        arrays, outcome = self._policy.arrays, np.empty(len(rows), np.int8)
        settings = arrays.projects, arrays.discount_rate, arrays.entanglement
        histories = self._layers, self.tally, self.endings
        _advance(*settings, *segments, which, rows, *histories, outcome)
        return outcome


@kernel
def _draw(projects: Records, odds: Floats, uniforms: Floats, layers: Floats, tally: Floats) -> None:
    for row in range(len(uniforms)):
        best, weight = -math.inf, 1.0
        for z in range(len(projects)):
            project, drawn, uniform = projects[z], odds[0, z], uniforms[row, z]
            good = uniform < drawn
            chance = drawn if good else 1.0 - drawn
            rate = project.good_rate if good else project.bad_rate
            payoff = project.reward if good else project.bad_reward
            layers[_STATE, row, z], layers[_TRUE_PAYOFF, row, z] = 0.0, payoff
            layers[_VERDICT, row, z] = GOOD_NEWS if good else BAD_NEWS
            layers[_DUE, row, z] = math.inf
            if rate > 0 and math.isfinite(project.log_odds):
                layers[_DUE, row, z] = -math.log((uniform if good else 1 - uniform) / chance) / rate
            weight *= odds[1 if good else 2, z] / chance
            if good or not project.needs_proof:
                best = max(best, payoff)
        tally[row, BEST], tally[row, WEIGHT], tally[row, _DISCOUNT] = best, weight, 1.0


@formula
def _signature(shares: Floats, row: int) -> float:
    """A number that stands for the set of projects with a share. It is never 0."""
    signature = 1.0
    for z in range(shares.shape[1]):
        signature = (signature * 31.0 if signature < 1e14 else signature % 999983.0) + (
            shares[row, z] > 0
        )
    return signature


def _summary(projects: Records, discount_rate: float, course: Segments) -> tuple[Floats, Floats]:
    """Where a silent history stands as each segment begins: discounted investment, and a tally."""
    starts = course.starts()
    discounts = np.exp(-discount_rate * starts)
    weights = discounts[:-1] * -np.expm1(-discount_rate * course.holds[:-1])
    invested, tallies = np.zeros_like(course.exploit), np.zeros((len(starts), 10))
    invested[1:] = np.cumsum(weights[:, None] * course.exploit[:-1], axis=0)
    tallies[:, CLOCK], tallies[:, _DISCOUNT] = starts, discounts
    tallies[1:, PAYOFF] = -np.cumsum(weights * (course.free[:-1] @ projects["attention_cost"]))
    _count_switches(course.exploit, course.free, tallies)
    return invested, tallies


@formula
def _note_switches(exploit: Floats, free: Floats, segment: int, tally: Floats, row: int) -> None:
    running, attending = _signature(exploit, segment), _signature(free, segment)
    if tally[row, _RUN_SET] != 0:
        tally[row, RUN_SWITCHES] += running != tally[row, _RUN_SET]
        tally[row, ATTENTION_SWITCHES] += attending != tally[row, _ATTENTION_SET]
    tally[row, _RUN_SET], tally[row, _ATTENTION_SET] = running, attending


@kernel
def _count_switches(exploit: Floats, free: Floats, tallies: Floats) -> None:
    for row in range(1, len(tallies)):
        for column in (RUN_SWITCHES, ATTENTION_SWITCHES, _RUN_SET, _ATTENTION_SET):
            tallies[row, column] = tallies[row - 1, column]
        _note_switches(exploit, free, row - 1, tallies, row)


@kernel
def _skip_silence(
    spent: Floats, invested: Floats, tallies: Floats, layers: Floats, tally: Floats, found: Integers
) -> None:
    """Move each history to the start of the opening's segment that brings its first news."""
    for row in range(len(tally)):
        low, high = 0, len(spent) - 1
        while low < high:
            middle, silent = (low + high + 1) // 2, True
            for z in range(spent.shape[1]):
                silent &= spent[middle, z] < layers[_DUE, row, z]
            low, high = (middle, high) if silent else (low, middle - 1)
        found[row] = low
        for column in range(tally.shape[1]):
            if column != BEST and column != WEIGHT:
                tally[row, column] = tallies[low, column]
        for z in range(spent.shape[1]):
            layers[_STATE, row, z] = spent[low, z]
            tally[row, PAYOFF] += invested[low, z] * layers[_TRUE_PAYOFF, row, z]


@kernel
def _advance(
    projects: Records,
    discount_rate: float,
    entanglement: float,
    exploit: Floats,
    free: Floats,
    holds: Floats,
    which: Integers,
    rows: Integers,
    layers: Floats,
    tally: Floats,
    endings: Floats,
    outcome: NDArray[np.int8],
) -> None:
    """Play one segment of each history, or the part of it before news comes."""
    for k in range(len(rows)):
        row, segment = rows[k], which[k]
        time, heard, flow = holds[segment], -1, 0.0
        for z in range(len(projects)):
            flow += exploit[segment, z] * layers[_TRUE_PAYOFF, row, z]
            flow -= free[segment, z] * projects[z].attention_cost
            attention = entanglement * exploit[segment, z] + free[segment, z]
            if attention > 0 and math.isfinite(layers[_STATE, row, z]):
                wait = max(layers[_DUE, row, z] - layers[_STATE, row, z], 0.0) / attention
                if wait < time:
                    time, heard = wait, z
        _note_switches(exploit, free, segment, tally, row)

        if time == math.inf:
            outcome[k] = _ENDED
            tally[row, PAYOFF] += tally[row, _DISCOUNT] * flow
            for z in range(len(projects)):
                endings[z] += exploit[segment, z]
                if layers[_TRUE_PAYOFF, row, z] >= tally[row, BEST]:
                    tally[row, ON_BEST] += exploit[segment, z]
            continue
        remaining = tally[row, _DISCOUNT] * math.exp(-discount_rate * time)
        tally[row, PAYOFF] += (tally[row, _DISCOUNT] - remaining) * flow
        tally[row, _DISCOUNT] = remaining
        tally[row, CLOCK] += time
        for z in range(len(projects)):
            layers[_STATE, row, z] += (entanglement * exploit[segment, z] + free[segment, z]) * time
        outcome[k] = _SILENT if heard < 0 else _HEARD
        if heard >= 0:
            layers[_STATE, row, heard] = layers[_VERDICT, row, heard]
