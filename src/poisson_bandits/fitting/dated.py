"""Studies that pass or fail on a date: telling them from random news, and what they show."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import gammainc, stdtrit

from poisson_bandits.fitting.intervals import CONFIDENCE, Interval, chance_of_all
from poisson_bandits.fitting.studies import BAD, GOOD, Course, Studies, course
from poisson_bandits.model.arrays import Floats, Integers

_FALSE_ALARMS = 0.003  # for each of three tests, so under 1% in all
# The lower quartile of the times over the upper. Random news gives 0.21, or up to 1/3 if cut short.
_BUNCHED, _SCATTERED = 0.55, 1 / 3


@dataclass(frozen=True)
class Stage:
    """One dated study. With no verdict, its estimates are None."""

    name: str | None
    passed: int
    failed: int
    unfinished: int
    observed: Course = field(repr=False, compare=False)
    pass_chance: float | None = None
    pass_chance_interval: Interval = (0.0, 1.0)
    duration: float | None = None  # the mean
    duration_interval: Interval = (0.0, math.inf)
    scattered: bool = False  # whether the durations vary as much as random news does
    overdue: int = 0  # unfinished studies that were taken for the verdict that is never recorded
    trials: float = field(default=0.0, repr=False)  # finished studies that would tell as much


def on_a_date(studies: Studies) -> bool:
    """Whether the good verdicts, the bad ones, or all of them are too bunched for random news."""
    return any(map(_bunched, (studies.times(GOOD), studies.times(BAD), studies.times(GOOD, BAD))))


def _bunched(times: Floats) -> bool:
    """However studies are stopped, random verdicts can only thin out with time.

    So those before any time T are at most uniform, and their sum of log(T / t) is at least gamma.
    """
    if len(times) < 3:
        return False
    *earlier, last = times[: math.ceil(0.9 * len(times))].tolist()  # stragglers would hide a date
    if _evenness(times) <= _BUNCHED:
        return False
    # One verdict at once should not outweigh all the rest. A cap of 5 takes under 1% off the sum.
    total = -np.log(np.maximum(np.array(earlier) / last, math.exp(-5))).sum()
    return bool(gammainc(len(earlier), total) < _FALSE_ALARMS)


def _evenness(times: Floats) -> float:
    lower, upper = np.quantile(times, [0.25, 0.75])
    return float(lower / upper) if upper else 0.0


def stage(name: str | None, studies: Studies, unrecorded: int | None) -> Stage:
    """The pass chance and mean duration.

    If one kind of verdict is ``unrecorded``, a study that outlasts all verdicts is of that kind.
    """
    passed, failed, unfinished = studies.counts()
    seen = course(studies)
    blank = Stage(name, passed, failed, unfinished, seen)
    if not passed + failed:
        return blank
    dates = np.flatnonzero(seen.verdicts.any(axis=0))
    times, counts = seen.times[dates], seen.verdicts[:, dates].sum(axis=0)
    shares, totals = seen.shares[:, dates].sum(axis=0), seen.shares.sum(axis=1)
    squares = float((shares**2 / counts).sum())  # of the weights of single studies
    duration, interval = _mean(times, shares / shares.sum(), counts)
    overdue = 0 if unrecorded is None else int(seen.running[dates[-1]] - counts[-1])
    if overdue:
        totals[unrecorded] = 1 - shares.sum()
        squares += float(totals[unrecorded]) ** 2 / overdue
    chance, trials = float(totals[GOOD] / totals.sum()), float(totals.sum() ** 2 / squares)
    return replace(
        blank,
        pass_chance=chance,
        pass_chance_interval=chance_of_all(np.array([chance]), np.array([trials])),
        duration=duration,
        duration_interval=interval,
        scattered=duration > 0 and _evenness(studies.times(GOOD, BAD)) < _SCATTERED,
        overdue=overdue,
        trials=trials,
    )


def _mean(times: Floats, weights: Floats, counts: Integers) -> tuple[float, Interval]:
    """A weighted mean, with Student's interval on the scale of logarithms."""
    mean, freedom = float(weights @ times), counts.sum() - 1
    if not freedom or not mean:
        return mean, (0.0, math.inf)
    variance = (weights**2 / counts) @ (times - mean) ** 2 * (freedom + 1) / freedom
    factor = math.exp(stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variance) / mean)
    return mean, (mean / factor, mean * factor)
