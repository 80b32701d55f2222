"""Every state that a policy can reach where all learning is by dated studies, and its exact
value."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Flags, Floats, Integers
from poisson_bandits.policies.policy import Policy

_MOST_CELLS = 2**20  # states times projects, which bounds the memory
_CHUNK = 512  # states whose fingerprints are taken at once
_REPEATS = 2  # times that the same state may be met in one step, on average
_MOST_BRANCHES = 2**12  # from the first state; results that come together multiply


class Edges(NamedTuple):
    """From each decision to those that can come next, in the order of the former."""

    sources: Integers
    targets: Integers
    chances: Floats


class Unfolding:
    """States are numbered as they are met, and the same state is met once.

    Attributes:
        segments: What is done in each state that was followed further. Those come first.
        earned: What that earns until the next decision, as of its own time and net of costs.
    """

    def __init__(self, policy: Policy, most_states: int, origin: State | None = None) -> None:
        self.policy, dynamics = policy, policy.dynamics
        script = policy.opening if origin is None else Segments.blank(0, dynamics.size)
        level = dynamics.start() if origin is None else origin
        numbers = {level.fingerprints()[0].tobytes(): 0}
        states, earned, edges, done = [level], [], [], 0
        segments: list[Segments] = []
        lost = 0.0
        most_states = min(most_states, _MOST_CELLS // dynamics.size)
        while level.size and done + level.size <= most_states:
            moves = policy.act(level)
            silent = np.flatnonzero(~level.standings["stage"].any(axis=1))
            if len(segments) < script.size and len(silent):
                moves.put(silent, script.rows([len(segments)]))
            if not policy.compiled:  # it may never hold anything for ever
                moves.holds[np.exp(-dynamics.discount_rate * level.time) < policy.negligible] = (
                    math.inf
                )
            lapses = np.minimum(moves.holds, dynamics.time_to_event(level, moves))
            going = np.flatnonzero(
                lapses < (1 - TOGETHER) * (dynamics.problem.horizon - level.time)
            )
            later = dynamics.after_silence(level.rows(going), moves.rows(going), lapses[going])
            branches = (2.0 ** dynamics.options(later).due.sum(axis=1)).sum()
            if done and branches > _REPEATS * most_states:
                break
            if branches > _MOST_BRANCHES and not done:  # so the first state leads nowhere known
                later, going, lost = later.rows(going[:0]), going[:0], math.nan
            later, sources, chances = _with_results(dynamics, later, going + done)

            known = len(numbers)
            parts = (later.rows(slice(k, k + _CHUNK)) for k in range(0, later.size, _CHUNK))
            keys = (key.tobytes() for part in parts for key in part.fingerprints())
            targets = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
            order = np.argsort(sources, kind="stable")
            edges.append((sources[order], targets[order], chances[order]))
            segments.append(moves)
            earned.append(dynamics.earnings(level, moves, lapses) + lost)
            found, firsts = np.unique(targets, return_index=True)
            done, level = done + level.size, later.rows(firsts[found >= known])
            states.append(level)
        self.states, self.segments = State.joined(states), Segments.joined(segments)
        self.earned, self.edges = (
            np.concatenate(earned),
            Edges(*map(np.concatenate, zip(*edges, strict=True))),
        )
        self._first_edges = np.searchsorted(self.edges.sources, np.arange(self.states.size + 1))

    @property
    def complete(self) -> bool:
        return self.segments.size == self.states.size and not math.isnan(self.earned[0])

    def edges_from(self, state: int) -> slice:
        return slice(self._first_edges[state], self._first_edges[state + 1])

    @cached_property
    def values(self) -> Floats:
        """Each state's present value as of its own time; NaN if it rests on what was not
        followed."""
        (sources, targets, chances), times, done = self.edges, self.states.time, self.segments.size
        rest = self.policy.values(self.states.rows(slice(done, None)))
        weights = chances * np.exp(
            self.policy.dynamics.discount_rate * (times[sources] - times[targets])
        )
        values = np.concatenate([self.earned, rest])
        while True:  # each round settles one more step back from the ends
            before = values.copy()
            values[:done] = self.earned + np.bincount(sources, weights * values[targets], done)
            if np.array_equal(before, values, equal_nan=True):
                return values


def _with_results(
    dynamics: Dynamics, state: State, sources: Integers
) -> tuple[State, Integers, Floats]:
    """Split each state by the results that are due in it, one at a time."""
    chances = np.ones(state.size)
    while (due := dynamics.options(state).due).any():
        splits: Flags = due.sum(axis=1) > 0
        split, z = state.rows(splits), due[splits].argmax(axis=1)
        passes, fails = dynamics.result_chances(split, z)
        state = State.joined(
            [
                state.rows(~splits),
                *(dynamics.after_news(split, z, passed) for passed in (True, False)),
            ]
        )
        sources = np.concatenate([sources[~splits], sources[splits], sources[splits]])
        chances = np.concatenate(
            [chances[~splits], chances[splits] * passes, chances[splits] * fails]
        )
        state, sources, chances = (
            state.rows(chances > 0),
            sources[chances > 0],
            chances[chances > 0],
        )
    return state, sources, chances
