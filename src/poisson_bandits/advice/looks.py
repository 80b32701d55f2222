"""Previews of a problem as one input moves, and how far each can be trusted."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.method import Method, Preview

_UNGAUGED = 0.01  # of the stake; a stand-in's lead has the wrong sign by more once in a hundred
_GROWTH = 2.0  # of a stand-in's error in a lead, once the input moves
_LEAST_MISS = 0.1  # of the exact lead, since a stand-in may hit that by luck
_SLIGHT = 2e-3  # of the stake; a smaller swing is not worth fine previews
EXACT = 1e-8  # of the stake; a rough preview with less noise is as good as a fine one
_LEAST_NOISE = 1e-4  # of the stake, in a stand-in's lead


class Look(NamedTuple):
    """What is kept of a preview, whose tables may be large."""

    value: float
    error: float
    annuity: float
    lead: float
    noise: float
    better: Move | None
    """The best move, if the move in question trails."""
    stands_in: bool
    """Whether it is a shortcut for a problem whose own method is exact."""


class Looks:
    """A problem as one input moves from ``start``, and the lead of a move along the way.

    Those that differ only in the input can share their looks ``at_start``, and ``work`` is the
    solver's own at the start.
    """

    def __init__(
        self,
        variant: Callable[[float], Problem],
        start: float,
        lead: Callable[[Preview], float],
        keep: Sequence[str],
        at_start: dict[bool, Look],
        work: Method | None,
    ) -> None:
        self.start, self._variant, self._lead, self._keep = start, variant, lead, keep
        self._work, self._truth = work, work.exact_preview if work else None
        self._cap = variant(start).stake or 1.0  # for the lead of a move that has no rival
        self._looks: dict[float, dict[bool, Look]] = defaultdict(dict, {start: at_start})

    def look(self, x: float, fine: bool) -> Look:
        if fine not in (known := self._looks[x]):
            problem = self._variant(x)
            seen = preview(problem, fine=fine, keep=self._keep, near=self._work)
            lead = min(max(self._lead(seen), -self._cap), self._cap)
            # What a shortlist leaves out lowers the value, but hardly moves a lead.
            noise = min(seen.noise, self.look(self.start, False).noise) if fine else seen.noise
            exact, better = seen.noise < EXACT * self._cap, seen.best if lead < 0 else None
            if self._truth:  # a stand-in that gains nothing claims to have no noise
                exact = isinstance(seen, type(self._truth))
            look = Look(seen.value, seen.noise, problem.annuity, lead, noise, better, False)
            known[fine] = (
                self._gauged(look, x, fine, self._truth) if self._truth and not exact else look
            )
            if fine or exact:
                known[True] = known[fine]
        return known[fine]

    def _gauged(self, look: Look, x: float, fine: bool, truth: Preview) -> Look:
        """A stand-in's errors, from what it misses at the start.

        It loses about as much after any first move, so its leads are far nearer than its value.
        """
        error = noise = _UNGAUGED * self._cap
        if x == self.start:
            lead = min(self._lead(truth), self._cap)
            error = max(error, abs(look.value - truth.value))
            noise = max(
                _GROWTH * abs(look.lead - lead), _LEAST_MISS * lead, _LEAST_NOISE * self._cap
            )
        elif (first := self.look(self.start, fine)).stands_in:
            error, noise = first.error, first.noise
        return look._replace(error=max(error, look.error), noise=noise, stands_in=True)

    def _is_exact(self, *values: float, fine: bool = True) -> bool:
        return bool(self._truth) and not any(self.look(x, fine).stands_in for x in values)

    def swung(self, ends: Sequence[float]) -> tuple[list[float], float]:
        """What each value of the input adds to the problem's value, and the error of that."""

        def changes(fine: bool) -> list[float]:
            starts = (self.look(self.start, fine or self._is_exact(x, fine=False)) for x in ends)
            return [self.look(x, fine).value - s.value for x, s in zip(ends, starts, strict=True)]

        rough, error = changes(False), max(self.look(x, False).error for x in ends)
        if max(map(abs, rough)) < _SLIGHT * self._cap:
            return rough, error
        fine, error = changes(True), max(self.look(x, True).error for x in ends)
        if self._is_exact(self.start, *ends):
            return fine, error
        # Most of a preview's error is the same at both values, and cancels in their difference.
        return fine, max(abs(a - b) for a, b in zip(fine, rough, strict=True)) + error
