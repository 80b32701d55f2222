"""What an analyst's ranges are taken to mean, and draws of all her inputs at once.

A range is a triangular distribution, from its low to its high, with its peak at the best guess.
Inputs are independent, except that a combination which the model refuses is drawn again.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.ranges import Range
from poisson_bandits.model.terms import is_dated
from poisson_bandits.solvers.tree.clock import timed

_MOST_TRIES = 500  # for one draw
DATES = ("duration", "expires", "horizon")
_FINEST, _COARSEST = 64, 2  # steps in the narrowest range of a time, and in a usual one


def stated_ranges(problem: Problem) -> dict[str, Range]:
    """The ranges in which something varies, by sorted key. Each is widened to hold its guess."""
    found = {}
    for key, (low, high) in sorted(problem.ranges.items()):
        if not math.isfinite(guess := problem.get(key)):
            raise InputError(
                f"{key} has a range, but its best guess is never. Give a guess from {low:g} to "
                f"{high:g}, or leave out the range."
            )
        if low < high:
            found[key] = min(low, guess), max(high, guess)
    return found


@dataclass(frozen=True)
class Draws:
    """The joint distribution of the inputs that have ranges. Each array has an entry a key.

    With a ``step``, times are drawn as multiples of it.
    """

    problem: Problem
    keys: Sequence[str]
    lows: Floats
    guesses: Floats
    highs: Floats
    seed: int
    is_time: NDArray[np.bool_]
    step: float | None = None

    @classmethod
    def of(cls, problem: Problem, seed: int) -> Draws:
        ranges = stated_ranges(problem)
        lows, highs = np.array(list(ranges.values())).T
        guesses = np.array([problem.get(key) for key in ranges])
        is_time = np.array([key.rpartition(".")[2] in DATES for key in ranges])
        bare = problem.replace({"ranges": None})  # they would slow every change
        return cls(bare, list(ranges), lows, guesses, highs, seed, is_time)

    def on_grids(self) -> Iterator[Draws]:
        """With ever longer steps of time, if any help. Results that coincide share their states."""
        widths = (self.highs - self.lows)[self.is_time]
        if not (is_dated(self.problem) and widths.size):
            return
        tick = timed(self.problem)[1].tick
        halvings = math.ceil(math.log2(max(_FINEST * tick / widths.min(), 1.0)))
        for step in tick / 2.0 ** np.arange(halvings, -1, -1):
            if _COARSEST * step <= np.median(widths):
                yield replace(self, step=float(step))

    @property
    def means(self) -> Floats:
        return self.rounded((self.lows + self.guesses + self.highs) / 3)

    def sample(self, size: int) -> Floats:
        """A Latin hypercube: each input falls once in each of so many equally likely slices."""
        rng = np.random.default_rng(self.seed)
        slices = rng.permuted(np.tile(np.arange(size), (len(self.keys), 1)), axis=1).T
        return self._quantiles((slices + rng.random(slices.shape)) / size)

    def rounded(self, values: Floats) -> Floats:
        """Times as the nearest steps in their ranges. A best guess is always one."""
        if not (step := self.step):
            return values
        first, last = np.ceil(self.lows / step - 1e-6), np.floor(self.highs / step + 1e-6)
        return np.where(self.is_time, step * np.round(values / step).clip(first, last), values)

    def at(self, values: Floats) -> Problem:
        return self.problem.replace(dict(zip(self.keys, values.tolist(), strict=True)))

    def allowed(self, values: Floats, number: int) -> tuple[Floats, Problem]:
        """A draw and its problem. If that is refused, the draw's own stream gives others."""
        rng = None
        for _ in range(_MOST_TRIES):
            try:
                return values, self.at(values)
            except InputError as error:
                reason = error
            rng = rng or np.random.default_rng([self.seed, 1 + number])
            values = self._quantiles(rng.random(len(self.keys)))
        raise InputError(
            f"The ranges allow almost no problem: {_MOST_TRIES} draws in a row were refused. "
            f"Narrow the ranges that clash. The last refusal: {reason}"
        )

    def _quantiles(self, levels: Floats) -> Floats:
        widths, below = self.highs - self.lows, self.guesses - self.lows
        values = np.where(
            levels * widths < below,
            self.lows + np.sqrt(levels * widths * below),
            self.highs - np.sqrt((1 - levels) * widths * (self.highs - self.guesses)),
        )
        return self.rounded(values)
