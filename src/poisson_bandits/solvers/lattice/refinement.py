"""Finer and finer lattices, until the error meets the tolerance.

With n nodes an axis, the error is about c / n^2. Each pair of lattices gives an estimate of c,
and the newest is used to extrapolate. But c wanders as kinks fall between different nodes, so the
error reported is a multiple of the range of recent estimates and of their size, plus an allowance
for better plans that none of the lattices was fine enough to see. The constants were set on random
problems: see docs/methods.md.

Often the value is almost linear in a belief. Among three or more, that axis is pinned at a few
nodes with two-point differences. They err upwards and regularly, so they hide nothing.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from poisson_bandits.progress import Report, tracking
from poisson_bandits.solvers.lattice.sizes import BUDGET, Pinned, finest_that
from poisson_bandits.solvers.method import Task, error_target, out_of_reach


class Schedule(NamedTuple):
    first: tuple[int, ...]  # the resolutions that are always solved
    trusted: int  # the least at which an estimate is believed
    per_range: float  # the multiple of the range of c
    per_size: float  # the multiple of the largest c
    unseen: float  # the allowance, as a c in units of the stake
    memory: float  # a pair counts while its finer lattice is within this factor of the newest
    growth: tuple[float, float]  # the least and the most by which the resolution then grows


_OVERSHOOT = 1.06  # to fall just short of the tolerance costs a whole lattice more
_PINNED_SHARE = 0.45  # of the tolerance, for the pinned axes together
_PINNED_SAFETY = 3.0
_PINNED_NODES = 0.5  # of those that a free axis needs; with more, pinning saves too little
_LINEAR = 100  # times below the tolerance, the changes show a value that is linear in every belief
_NEAR_MISS = 2  # c may yet fall, so a resolution this many times too fine to fit is still pursued
_LEAST_GROWTH = 1.1  # of the resolution; a smaller step would show nothing new
_LAST_RESORT = 200_000_000  # states, where the default tolerance is out of reach
# Where no plan can gain a tenth of the stake, errors are reckoned against ten times what can be
# gained, so that one long shot does not blur all else.
_STAKE_PER_GAIN, _LEAST_STAKE = 10.0, 1e-3
_BOUND_WIDTH = 2e-3  # of the stake
_BOUND_OVERSHOOT = 1.3


class Lattices(ABC):
    """One problem's lattices at every resolution. Their values are measured from a baseline."""

    baseline: float
    stake: float
    rounding: float
    drifting: list[int]
    """The axes whose nodes grow in number with the resolution."""
    schedule: Schedule
    caution: float
    """A further multiple of the error."""
    tol: float
    """The default."""
    budgeted: bool
    """Whether by default the work is limited, whatever the error."""
    convex: bool
    """Whether two-point differences err upwards on every axis, so that some may be pinned."""
    kinked: bool
    """Whether a value that seems linear in every belief may still hide a bend."""

    @abstractmethod
    def value(self, resolution: int, pinned: Pinned, report: Report | None) -> float: ...

    @abstractmethod
    def fits(self, resolution: int, pinned: Pinned, most_states: float) -> bool:
        """Whether that is within those states, and within the limits of time and memory."""

    def finest_within(self, most_states: float, pinned: Pinned) -> int:
        return finest_that(lambda resolution: self.fits(resolution, pinned, most_states))

    def two_point(self, resolution: int, report: Report | None = None) -> float:
        """An upper bound on the value, up to rounding."""
        return self.value(resolution, dict.fromkeys(self.drifting, resolution), report)

    def proved_above(self, value: float, resolution: int, most_states: float) -> float:
        """An upper bound, from lattices of that resolution or more, until it is near the value."""
        width = error_target(self.stake, _BOUND_WIDTH, value)
        finest = self.finest_within(most_states, {})
        resolution = min(resolution, finest)
        while True:
            upper = self.baseline + self.two_point(resolution) + 10 * self.rounding
            excess = (upper - value) / width if width else 0.0
            if excess <= 1 or resolution == finest:
                return upper
            resolution = min(math.ceil(_BOUND_OVERSHOOT * excess * resolution), finest)


class Refined(NamedTuple):
    """The value from the baseline, its error, the last lattice, and the stake in reach."""

    value: float
    error: float
    resolution: int
    pinned: Pinned
    stake: float


def refine(task: Task, lattices: Lattices) -> Refined:
    with tracking(task.progress, "Solving") as report:
        return _Refinement(task, lattices, report).run()


class _Refinement:
    def __init__(self, task: Task, lattices: Lattices, report: Report) -> None:
        self.problem, self.lattices, self.report = task.problem, lattices, report
        self.drifting, self.schedule = lattices.drifting, lattices.schedule
        self.caution, self.rounding = lattices.caution, lattices.rounding
        self.asked, self.stake = task.tol, lattices.stake
        self.most_states = BUDGET if lattices.budgeted and not self.asked else math.inf
        self.trusted = self.schedule.trusted
        if lattices.budgeted:  # balanced projects can leave few nodes for the others
            self.trusted = min(self.trusted, lattices.finest_within(self.most_states, {}) * 9 // 10)
        self.pinned: dict[int, int] = {}
        self.resolution, self.latest, self.pinned_error = 0, 0.0, 0.0
        self.pairs: list[tuple[int, float]] = []  # the finer resolution of each, and its c

    def run(self) -> Refined:
        if not self.drifting:
            return Refined(self._value(1, {}), self.rounding, 0, {}, self.stake)
        for resolution in self.schedule.first:
            self._solve(resolution)
        if _STAKE_PER_GAIN * self.latest < self.stake:
            attainable = _STAKE_PER_GAIN * self._upper_bound()
            self.stake = min(self.stake, max(attainable, _LEAST_STAKE * self.stake))
        value, seen, target = self._estimate()
        if _LINEAR * seen < target * self.resolution**2 and not self.lattices.kinked:
            # The value may be linear in every belief, which the upper bound would confirm.
            gap = abs(self._upper_bound() - value)
            if _LINEAR * gap < target:
                return self._result(
                    value, 4 * max(gap, seen / self.resolution**2, 1e-5 * target), target
                )

        if self.resolution < self.trusted or seen + self._allowance() > target * self.resolution**2:
            self._pin(seen + self._allowance(), target)
            if self.pinned:  # so far they were second order, so nothing is known of them yet
                self._solve(
                    self._following(seen + self._allowance(), target) or self.resolution + 1
                )

        while True:
            value, seen, target = self._estimate()
            constant = seen + self._allowance()
            error = constant / self.resolution**2
            if self.resolution >= self.trusted and error + self.pinned_error <= target:
                self._check_pins()
                if error + self.pinned_error <= target:
                    return self._result(value, error + self.pinned_error, target)
                if self.pinned_error > 2 * _PINNED_SHARE * target:  # finer lattices show a bend
                    self.pinned, self.pinned_error = {}, 0.0
                    constant = seen + self._allowance()
            following = self._following(constant, target)
            if following is None:
                self._check_pins()
                return self._result(value, error + self.pinned_error, target)
            self._solve(following)

    def _value(self, resolution: int, pinned: dict[int, int]) -> float:
        return self.lattices.value(resolution, pinned, self.report)

    def _upper_bound(self) -> float:
        return self.lattices.two_point(self.resolution, self.report)

    def _solve(self, resolution: int) -> None:
        value = self._value(resolution, self.pinned)
        if self.resolution:
            change = self.latest - value if abs(self.latest - value) > self.rounding else 0.0
            self.pairs.append((resolution, change / (self.resolution**-2 - resolution**-2)))
        self.resolution, self.latest = resolution, value

    def _estimate(self) -> tuple[float, float, float]:
        """The extrapolated value, the c that covers what the pairs show, and the error to reach."""
        schedule, lattices = self.schedule, self.lattices
        recent = [c for finer, c in self.pairs if finer * schedule.memory >= self.resolution]
        low, high = min(recent), max(recent)
        seen = schedule.per_range * (high - low) + schedule.per_size * max(high, -low)
        value = self.latest - recent[-1] / self.resolution**2
        stake, tol = (self.problem.stake, self.asked) if self.asked else (self.stake, lattices.tol)
        target = 0.999 * error_target(stake, tol, lattices.baseline + value) - self.rounding
        return value, self.caution * seen, max(target, self.rounding)

    def _allowance(self) -> float:
        share = 1 - len(self.pinned) / len(self.drifting)
        return self.caution * self.schedule.unseen * self.stake * math.sqrt(share)

    def _pin(self, constant: float, target: float) -> None:
        """Try two-point differences on each axis, and pin those that would need few nodes."""
        coarse, count = self.resolution, len(self.drifting)
        needed = max(math.sqrt(constant / target), self.trusted)
        if count < 3 or not self.lattices.convex or (needed / coarse) ** count < 2 * count:
            return  # the trials would cost more than they could save
        # Their error falls as 1 / n.
        slopes = {
            axis: _PINNED_SAFETY * coarse * abs(self._value(coarse, {axis: coarse}) - self.latest)
            for axis in self.drifting
        }
        each = _PINNED_SHARE * target / (count - 1)
        for axis in sorted(slopes, key=slopes.__getitem__)[:-1]:
            nodes = max(math.ceil(slopes[axis] / each), coarse * 3 // 4)
            if nodes < _PINNED_NODES * needed:
                self.pinned[axis] = nodes
                self.pinned_error += slopes[axis] / nodes

    def _check_pins(self) -> None:
        """Measure the pinned axes' error beside the finest lattice, by halving their nodes."""
        if self.pinned:
            halved = {axis: count // 2 for axis, count in self.pinned.items()}
            change = abs(self._value(self.resolution, halved) - self.latest)
            self.pinned_error = max(self.pinned_error, _PINNED_SAFETY * change)

    def _following(self, constant: float, target: float) -> int | None:
        """The next resolution. None if no finer lattice is allowed."""
        lattices, resolution = self.lattices, self.resolution
        needed = math.ceil(_OVERSHOOT * math.sqrt(constant / (target - self.pinned_error)))
        least, most = (math.ceil(factor * resolution) for factor in self.schedule.growth)
        needed = max(needed, self.trusted)
        following = needed
        while following > most:  # take the short step first, while lattices are cheap
            following = math.ceil(following / self.schedule.growth[1])
        following = max(following, least)
        if lattices.fits(max(needed, following), self.pinned, self.most_states):
            return following
        finest = lattices.finest_within(self.most_states, self.pinned)
        if not self.asked and needed > _NEAR_MISS * finest:
            finest = lattices.finest_within(min(self.most_states, _LAST_RESORT), self.pinned)
        exhausted = finest < _LEAST_GROWTH * resolution
        if self.asked and (exhausted or needed > _NEAR_MISS * finest):
            reason = "needs a lattice beyond the limits of some seconds of work and 1.6 GB"
            feasible = 1.5 * constant / lattices.finest_within(math.inf, {}) ** 2  # c may yet rise
            raise out_of_reach(self.asked, reason, feasible / self.problem.stake)
        return None if exhausted else min(following, finest)

    def _result(self, value: float, error: float, target: float) -> Refined:
        # Where the tolerance leaves room, a second margin costs nothing.
        error = min(max(error, min(2 * error, target)), self.lattices.stake) + self.rounding
        return Refined(value, error, self.resolution, self.pinned, self.stake)
