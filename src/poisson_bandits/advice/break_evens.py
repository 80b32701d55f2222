"""The value of an input at which today's move stops being the best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from poisson_bandits.advice.looks import EXACT, Look, Looks
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.method import Method, Preview
from poisson_bandits.solvers.optimum import Optimum
from poisson_bandits.solvers.solve import solve

CLEAR = 4  # times its error; a smaller change is not given as a figure
_PRECISION = 1e-3  # of the input's value
_NEAR_ZERO = 1e-2  # of the first step; a value smaller than this is not found more precisely
_TRAILING = 0.5  # of the noise, which is itself some times the usual error
_PATIENCE = 2  # steps that gain little, though they come near the root, before a halving
_DOUBT = 4.0  # times its noise; a rough lead below this is checked by a fine preview
_FIRM = 16.0  # times its noise; a lead beyond all doubt
_WIDENING = 3.0
_BY_LUCK = 16.0  # calibrated on the audit of the advice
_SURE = 1e-4  # of a step; how closely the end of an exact lead is found


@dataclass(frozen=True)
class BreakEven:
    """The value of an input at which today's move changes, and the move just past it."""

    value: float
    error: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    rises: bool = field(repr=False)


class _Bracket(NamedTuple):
    """The move holds at ``inner`` and not at ``outer``. The margin falls by 1 over ``run``."""

    inner: float
    outer: float
    run: float


class Variation(Looks):
    """The search for the values of an input at which a move is beaten.

    A move counts as beaten once it trails by a good part of the preview's noise, so a tie is no
    change. ``sure`` is a further lead that is known exactly without a preview, if there is one.
    If previews may leave out what a rival move needs, ``against`` gives the variation that
    keeps it.
    """

    def __init__(
        self,
        variant: Callable[[float], Problem],
        start: float,
        lead: Callable[[Preview], float],
        keep: Sequence[str] = (),
        sure: Callable[[Problem], float] | None = None,
        at_start: dict[bool, Look] | None = None,
        work: Method | None = None,
        against: Callable[[Move], Variation | None] | None = None,
    ) -> None:
        super().__init__(variant, start, lead, keep, {} if at_start is None else at_start, work)
        self._sure, self._against = sure, against

    def crossing(self, end: float) -> float | None:
        """Roughly where the move is beaten on the way to a value, or None if it holds there."""
        if lost := self._surely_lost([end]):
            return lost.inner
        look = self.look(end, False)
        fine = look.stands_in and abs(self._margin(end, False)) < look.noise
        return self._root(self.start, end, fine) if self._margin(end, fine) < 0 else None

    def break_even(self, stops: Sequence[float]) -> BreakEven | None:
        """The first on the way through ``stops``."""
        if not (lost := self._surely_lost(stops)):
            return self._previewed(stops)
        before = [x for x in stops if abs(x - self.start) < abs(lost.inner - self.start)]
        width = abs(lost.outer - lost.inner)
        if earlier := self._previewed([*before, lost.inner]):
            if abs(earlier.value - lost.inner) > earlier.error:
                return earlier
            width += earlier.error + abs(earlier.value - lost.inner)
        past = self._towards(lost.inner, stops[-1], width)
        return self._found(lost.inner, abs(past - lost.inner), past, stops[-1])

    def _surely_lost(self, stops: Sequence[float]) -> _Bracket | None:
        def lead(x: float) -> float:
            return self._sure(self._variant(x)) if self._sure else 1.0

        if lead(self.start) < 0:  # a plan that is good only within its error
            return None
        for inner, outer in zip([self.start, *stops], stops, strict=False):
            if (below := lead(outer)) < 0:
                above = lead(inner)
                root = inner + (outer - inner) * above / (above - below)  # the lead is concave
                while lead(past := self._towards(root, outer, _SURE * abs(outer - inner))) >= 0:
                    root = past + (outer - past) * lead(past) / (lead(past) - below)
                return _Bracket(root, past, 0.0)
        return None

    def _found(self, value: float, error: float, past: float, end: float) -> BreakEven:
        then = (
            self.look(past, True).better
            or preview(self._variant(past), fine=True, keep=self._keep, near=self._work).best
        )
        return BreakEven(value, error, *then, end > self.start)

    def _previewed(self, stops: Sequence[float]) -> BreakEven | None:
        """Rough previews find it, and fine ones fix it."""
        if not stops or stops[-1] == self.start:
            return None
        end, least = stops[-1], _NEAR_ZERO * abs(stops[0] - self.start)
        if not (rough := self._first_bracket(stops, least)):
            return None
        rival = self.look(rough.outer, not rough.run).better
        if rival and self._against and (wider := self._against(rival)):
            return wider._previewed(stops)
        if not (found := self._fine_bracket(rough, end)):
            return None
        inner, outer, run = fine = self._narrowed(found.inner, found.outer, True, least)
        value, noise = self._placed(fine, True), self.look(outer, True).noise
        # Where the best plan gives way to a quite different one, the lead jumps, and only the
        # previews' disagreement shows the error. The last term is in case they agree by luck.
        # A preview by which the move already trails at the start is out by at least that much.
        error = abs(outer - inner) + 2 * run * max(noise, -self.look(self.start, True).lead)
        if rough.run and not self._is_exact(inner, outer):
            error += abs(value - self._placed(rough, False))
        error += (
            _BY_LUCK * max(abs(value - self.start), abs(stops[0] - self.start)) * noise / self._cap
        )
        if noise > EXACT * self._cap:
            error = self._across_slivers(value, self._across_ties(value, error, noise), end)
        past = self._past(outer, end, value, error)
        return None if self._is_a_mirage(past, end) else self._found(value, error, past, end)

    def _is_a_mirage(self, past: float, end: float) -> bool:
        """Whether the move trails only by what previews miss, all the way to the end.

        Full solves decide, where it trails little and the fine preview halves even that.
        """
        if not isinstance(self._work, Optimum):
            return False
        rough, fine = self.look(past, False), self.look(past, True)
        if rough.lead >= 2 * fine.lead or self.look(end, False).lead < -_DOUBT * rough.noise:
            return False
        works = (solve(self._variant(x), threads=1, progress=False).working for x in (end, past))
        return all(isinstance(w, Optimum) and self._lead(w.outlook.scores) > 0 for w in works)

    def _across_ties(self, value: float, error: float, noise: float) -> float:
        """An error that reaches back to where the move leads, if it does so at the start."""
        at_start = self.look(self.start, True).lead

        def lead_before() -> float:
            return self.look(self._towards(value, self.start, error), True).lead

        # A firm lead can be far flatter before its end than past it, where the slope was taken.
        if at_start > _FIRM * noise and 0 < lead_before() < 2 * noise:
            error *= 2
        while at_start > noise and lead_before() <= 0:
            error *= 2
        return error

    def _across_slivers(self, value: float, error: float, end: float) -> float:
        """An error that reaches past a move that is best only briefly.

        Noise can make one seem so, and where one plan gives way to another, a lattice blends them.
        """
        while CLEAR * error < abs(value - self.start):
            if self._margin(self._towards(value, end, error), True) < 0:
                break
            error *= _WIDENING
        wider = _WIDENING * error
        if CLEAR * wider >= abs(value - self.start):
            return error
        near, far = (self.look(self._towards(value, end, e), True).better for e in (error, wider))
        return wider if far and far != near else error

    def _margin(self, x: float, fine: bool) -> float:
        look = self.look(x, fine)
        # An approximate plan's move can trail at the start. That a stand-in's does so is no excuse
        # where the look is exact.
        start = self.look(self.start, fine or self._is_exact(x, fine=fine))
        return look.lead - min(start.lead, 0.0) + _TRAILING * look.noise

    def _first_bracket(self, stops: Sequence[float], least: float) -> _Bracket | None:
        for inner, outer in zip([self.start, *stops], stops, strict=False):
            if self._margin(outer, False) < 0:
                return self._narrowed(inner, outer, False, least)
        # What a rough preview takes for a tie, a fine one may not.
        weakest = min(
            stops, key=lambda x: self._margin(x, False) - _TRAILING * self.look(x, False).noise
        )
        for x in (weakest, stops[-1]):
            look = self.look(x, False)
            # A stand-in that is right at the start can be any way out at the end of a range.
            doubted = self._margin(x, False) < _DOUBT * look.noise or (
                look.stands_in and x == stops[-1]
            )
            if doubted and self._margin(x, True) < 0:
                return _Bracket(self.start, x, 0.0)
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
        halve, slow = False, 0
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
            slow = (slow + 1) * (not halve and abs(outer - inner) > width / 2)
            halve = slow > _PATIENCE or (slow > 0 and self._far(guess, fine, fall))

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
