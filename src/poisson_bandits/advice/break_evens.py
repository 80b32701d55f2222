"""The value of an input at which today's move stops being the best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.method import Preview

_PRECISION = 1e-3  # of the input's value
_NEAR_ZERO = 1e-2  # of the first step; a value smaller than this is not found more precisely
_TRAILING = 0.5  # of the noise, which is itself some times the usual error
_WIDENING = 3.0
_DISAGREEMENT, _BY_LUCK = 1.0, 16.0  # set so that the audit of the advice finds no error too small
_EXACT = 1e-8  # of the stake; a rough preview with less noise is as good as a fine one


@dataclass(frozen=True)
class BreakEven:
    """The value of an input at which today's move changes, and the move just past it."""

    value: float
    error: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    rises: bool = field(repr=False)


class Look(NamedTuple):
    """What is kept of a preview, whose tables may be large."""

    value: float
    annuity: float
    noise: float
    lead: float


class _Bracket(NamedTuple):
    """The move holds at ``inner`` and not at ``outer``. The margin falls by 1 over ``run``."""

    inner: float
    outer: float
    run: float


class Variation:
    """A problem as one input moves from ``start``, and the lead of a move along the way.

    A move counts as beaten once it trails by a good part of the preview's noise, so a tie is no
    change.
    """

    def __init__(
        self,
        variant: Callable[[float], Problem],
        start: float,
        lead: Callable[[Preview], float],
        keep: Sequence[str] = (),
    ) -> None:
        self.start, self._variant, self._lead, self._keep = start, variant, lead, keep
        self._cap = variant(start).stake or 1.0  # for the lead of a move that has no rival
        self._looks: dict[tuple[float, bool], Look] = {}

    def look(self, x: float, fine: bool) -> Look:
        if (x, fine) not in self._looks:
            problem = self._variant(x)
            seen = preview(problem, fine=fine, keep=self._keep)
            lead = min(max(self._lead(seen), -self._cap), self._cap)
            found = Look(seen.value, problem.annuity, seen.noise, lead)
            self._looks[x, fine] = self._looks[x, fine or seen.noise < _EXACT * self._cap] = found
        return self._looks[x, fine]

    def crossing(self, end: float) -> float | None:
        """Roughly where the move is beaten on the way to a value, or None if it holds there."""
        return self._root(self.start, end, False) if self._margin(end, False) < 0 else None

    def break_even(self, stops: Sequence[float]) -> BreakEven | None:
        """The first on the way through ``stops``. Rough previews find it, and fine ones fix it."""
        if not stops:
            return None
        end, least = stops[-1], _NEAR_ZERO * abs(stops[0] - self.start)
        if not (rough := self._first_bracket(stops, least)) or not (
            found := self._fine_bracket(rough, end)
        ):
            return None
        inner, outer, run = fine = self._narrowed(found.inner, found.outer, True, least)
        value, noise = self._placed(fine, True), self.look(outer, True).noise
        # Where the best plan gives way to a quite different one, the lead jumps, and only the
        # previews' disagreement shows the error. The last term is in case they agree by luck.
        error = abs(outer - inner) + 2 * run * noise
        error += _DISAGREEMENT * abs(value - self._placed(rough, False)) if rough.run else 0.0
        error += (
            _BY_LUCK * max(abs(value - self.start), abs(stops[0] - self.start)) * noise / self._cap
        )
        past = preview(
            self._variant(self._past(outer, end, value, error)), fine=True, keep=self._keep
        )
        return BreakEven(value, error, *past.best, end > self.start)

    def _margin(self, x: float, fine: bool) -> float:
        look = self.look(x, fine)
        # An approximate plan's move can trail at the start.
        return look.lead - min(self.look(self.start, fine).lead, 0.0) + _TRAILING * look.noise

    def _first_bracket(self, stops: Sequence[float], least: float) -> _Bracket | None:
        for inner, outer in zip([self.start, *stops], stops, strict=False):
            if self._margin(outer, False) < 0:
                return self._narrowed(inner, outer, False, least)
        # What a rough preview takes for a tie, a fine one may not.
        weakest = min(
            stops, key=lambda x: self._margin(x, False) - _TRAILING * self.look(x, False).noise
        )
        doubtful = self._margin(weakest, False) < 2 * self.look(weakest, False).noise
        if doubtful and self._margin(weakest, True) < 0:
            return _Bracket(self.start, weakest, 0.0)
        return None

    def _fine_bracket(self, rough: _Bracket, end: float) -> _Bracket | None:
        inner, outer = rough.inner, rough.outer
        step = max(abs(outer - inner), rough.run * self.look(outer, False).noise)
        while self._margin(outer, True) >= 0:
            if outer == end:
                return None
            inner, outer, step = outer, self._towards(outer, end, step), _WIDENING * step
        while self._margin(inner, True) < 0:
            inner, outer, step = self._towards(inner, self.start, step), inner, _WIDENING * step
        return _Bracket(inner, outer, rough.run)

    def _narrowed(self, inner: float, outer: float, fine: bool, least: float) -> _Bracket:
        """False position, with a halving after each step that gains little."""
        halve = False
        while True:
            width, noise = abs(outer - inner), self.look(outer, fine).noise
            fall = self._margin(inner, fine) - self._margin(outer, fine)
            enough = max(_PRECISION * max(abs(outer), least), 2 * noise * width / fall)
            if width <= enough:
                return _Bracket(inner, outer, width / fall)
            guess = (inner + outer) / 2 if halve else self._root(inner, outer, fine)
            # A step of some length from either end can close the bracket at once.
            low, high = sorted((inner, outer))
            guess = min(max(guess, low + enough / 2), high - enough / 2)
            inner, outer = (inner, guess) if self._margin(guess, fine) < 0 else (guess, outer)
            halve = not halve and abs(outer - inner) > width / 2 and self._far(guess, fine, fall)

    def _far(self, x: float, fine: bool, fall: float) -> bool:
        return abs(self._margin(x, fine)) > fall / 16 or fall >= self._cap

    def _root(self, inner: float, outer: float, fine: bool) -> float:
        above, below = self._margin(inner, fine), self._margin(outer, fine)
        return inner + (outer - inner) * above / (above - below)

    def _placed(self, bracket: _Bracket, fine: bool) -> float:
        """Where the lead itself runs out, which is before it trails by the noise."""
        blur = _TRAILING * bracket.run * self.look(bracket.outer, fine).noise
        return self._towards(self._root(bracket.inner, bracket.outer, fine), self.start, blur)

    def _past(self, outer: float, end: float, value: float, error: float) -> float:
        """Where the error of a break-even ends, unless the move is the best again there."""
        past = self._towards(value, end, error)
        return past if self._margin(past, True) < 0 else outer

    @staticmethod
    def _towards(x: float, end: float, distance: float) -> float:
        return end if distance >= abs(end - x) else x + math.copysign(distance, end - x)
