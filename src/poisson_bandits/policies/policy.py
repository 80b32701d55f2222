"""The one idea of a policy: in any state, constant shares and how long to hold them absent news.

A state has one number a project, in ranked order: the attention spent on it in silence, or
``GOOD_NEWS`` or ``BAD_NEWS``. Policies act on a batch of states at once.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.one_safe import probability
from poisson_bandits.model.arrays import Arrays, Floats, Record, Records
from poisson_bandits.model.checks import InputError

GOOD_NEWS, BAD_NEWS = math.inf, -math.inf
MAX_SEGMENTS = 100_000


class Segments(NamedTuple):
    """Rows of constant shares: one for each state of a batch, or one after another in a course."""

    exploit: Floats
    """Shares of the investment, summing to 1."""
    free: Floats
    """Shares of free attention, summing to at most 1 - entanglement."""
    holds: Floats
    """How long each lasts if no news comes."""

    @classmethod
    def blank(cls, rows: int, projects: int) -> "Segments":
        return cls(np.zeros((rows, projects)), np.zeros((rows, projects)), np.zeros(rows))

    @classmethod
    def joined(cls, parts: Iterable["Segments"]) -> "Segments":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, which: int | slice | np.ndarray | list[int]) -> "Segments":
        return Segments(self.exploit[which], self.free[which], self.holds[which])

    def attention(self, entanglement: float) -> Floats:
        """Tied and free attention together."""
        return entanglement * self.exploit + self.free

    def investigated(self, arrays: Arrays, states: Floats) -> Floats:
        """The free attention or, where none is free, the attention tied to projects in doubt."""
        if arrays.entanglement < 1:
            return self.free
        in_doubt: Floats = np.isfinite(states) & arrays.projects["contender"]
        return self.exploit * in_doubt

    def starts(self) -> Floats:
        """When each segment of a course begins."""
        return np.concatenate([[0.0], np.cumsum(self.holds[:-1])])

    def spent(self, entanglement: float) -> Floats:
        """The attention that a course has spent when each segment begins."""
        spent = np.zeros_like(self.free)
        np.cumsum(self.attention(entanglement)[:-1] * self.holds[:-1, None], axis=0, out=spent[1:])
        return spent

    def endless(self) -> "Segments":
        """The course with its last segment held for ever."""
        return self._replace(holds=np.append(self.holds[:-1], math.inf))

    def until(self, time: float) -> "Segments":
        """The part of an endless course before a time above 0."""
        starts = self.starts()
        part = self.rows(starts < time)
        part.holds[-1] = time - starts[len(part.holds) - 1]
        return part

    def compacted(self) -> "Segments":
        """The course with equal neighbours joined."""
        first = changes(np.hstack([self.exploit, self.free]))
        return Segments(self.exploit[first], self.free[first], np.add.reduceat(self.holds, first))

    def phase_starts(self) -> np.ndarray:
        """The segments of a course at which the set of projects run or investigated changes."""
        return changes(np.hstack([self.exploit, self.free]) > 0)


def changes(rows: np.ndarray) -> np.ndarray:
    """The first row, and each that differs from the one before."""
    return np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)]))


class Policy(ABC):
    """What to run and what to investigate in every state of one problem."""

    negligible = 1e-14
    """A course is followed until the future has no more than this weight."""
    compiled = True
    """Whether acting is cheap, safe on several threads, and sure to end in an endless hold."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @abstractmethod
    def act(self, states: Floats) -> Segments:
        """The next segment in each state."""

    @property
    def watched(self) -> list[int]:
        """The projects whose news can change what the policy earns."""
        return self.arrays.contenders

    @cached_property
    def opening(self) -> Segments:
        """The course from the start. Where it has an end, ``act`` takes over there."""
        return self.course(np.zeros(len(self.arrays.ranked)))

    @property
    def timing(self) -> Floats:
        """How far the end of each segment of the opening may be from where it should be."""
        return np.zeros_like(self.opening.holds)

    def course(self, state: Floats) -> Segments:
        """The segments from a state on, while no news comes."""
        arrays = self.arrays
        slower = np.minimum(arrays.projects["good_rate"], arrays.projects["bad_rate"])
        slower[np.isinf(state) | np.isinf(arrays.projects["log_odds"])] = 0.0
        states, fading, segments = state[None].copy(), 0.0, []
        for step in range(MAX_SEGMENTS):
            segments.append(segment := self.act(states))
            hold = float(segment.holds[0])
            # A short course is kept whole, however far off its switches are.
            if hold == math.inf or (step > 8 and fading > -math.log(self.negligible)):
                return Segments.joined(segments).compacted()
            spent = segment.attention(arrays.entanglement)[0] * hold
            states += spent
            fading += arrays.discount_rate * hold + spent @ slower
        raise endless_course()


class Scripted(Policy):
    """A given opening, and another policy after the first news or the opening's end."""

    def __init__(self, opening: Segments, then: Policy, timing: Floats | None = None) -> None:
        super().__init__(then.arrays)
        self.opening, self.then, self._timing = opening, then, timing
        self.negligible, self.compiled = then.negligible, then.compiled

    def act(self, states: Floats) -> Segments:
        return self.then.act(states)

    @property
    def watched(self) -> list[int]:
        return self.then.watched

    @property
    def timing(self) -> Floats:
        return super().timing if self._timing is None else self._timing


def endless_course() -> InputError:
    return InputError(
        f"The policy was asked to act {MAX_SEGMENTS:,} times with no news in between. "
        "Hold each action for longer, or for math.inf once it will not change."
    )


@formula
def belief(project: Record, state: float) -> float:
    """A project's log-odds in a state."""
    if math.isinf(state):
        return state
    log_odds: float = project.log_odds - (project.good_rate - project.bad_rate) * state
    return log_odds


@formula
def expected_payoff(project: Record, log_odds: float) -> float:
    payoff: float = (
        probability(log_odds) * project.reward + probability(-log_odds) * project.bad_reward
    )
    return payoff


@kernel
def _fill_chances(projects: Records, states: Floats, good: Floats, bad: Floats) -> None:
    for row in range(len(states)):
        for z in range(len(projects)):
            log_odds = belief(projects[z], states[row, z])
            good[row, z], bad[row, z] = probability(log_odds), probability(-log_odds)


def chances(arrays: Arrays, states: Floats) -> tuple[Floats, Floats]:
    """The probabilities that each project is good and that it is bad, in a batch of states."""
    good, bad = np.empty_like(states), np.empty_like(states)
    _fill_chances(arrays.projects, states, good, bad)
    return good, bad
