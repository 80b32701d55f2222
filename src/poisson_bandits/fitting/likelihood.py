"""The censored likelihood of a prior p and the rates g and b, its maximum, and its profiles.

A study that lasted for the time t has the likelihood

    p g exp(-g t)                         if its verdict was good,
    (1 - p) b exp(-b t)                   if it was bad,
    p exp(-g t) + (1 - p) exp(-b t)       if it had none.

A point is (logit p, log g, log b). There can be several peaks, since the unfinished studies may be
slow good ones or slow bad ones. So every search starts from both of those readings.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit

from poisson_bandits.fitting.intervals import DROP, LIMIT, Interval, crossing
from poisson_bandits.fitting.studies import BAD, GOOD, UNFINISHED, Studies
from poisson_bandits.model.arrays import Floats

_BIN = 0.05  # of log time: unfinished studies within 5% of each other are taken together
_LEVEL = 1e-6  # log-likelihoods that are closer than this are not told apart


class Rates(NamedTuple):
    prior: float
    good_rate: float
    bad_rate: float

    def shares(self, times: Floats) -> Floats:
        """The shares of all projects that have had a good verdict, and a bad one, by each time."""
        arrived = -np.expm1(-np.outer([self.good_rate, self.bad_rate], times))
        return np.array([self.prior * arrived[GOOD], (1 - self.prior) * arrived[BAD]])


class _Peak(NamedTuple):
    height: float
    point: Floats


def estimate(studies: Studies) -> tuple[Rates, list[Interval]]:
    """The likeliest prior and rates, and an interval for each. Some study must have a verdict."""
    likelihood = _Likelihood(studies)
    peaks = likelihood.peaks()
    top = max(peak.height for peak in peaks)
    best = next(peak.point for peak in peaks if peak.height > top - _LEVEL)
    likely = [peak.point for peak in peaks if peak.height > top - DROP]

    def end(axis: int, side: int) -> float:
        outermost = max(likely, key=lambda point: side * point[axis])

        def loss(value: float) -> float:
            starts = [np.where(np.arange(3) == axis, value, start) for start in likelihood.readings]
            return top - max(likelihood.climb(start, held=axis).height for start in starts)

        return crossing(loss, outermost[axis], 2 * side * likelihood.scales[axis])

    low, high = (np.array([end(axis, side) for axis in range(3)]) for side in (-1, 1))
    return likelihood.rates(best), list(zip(*map(likelihood.rates, (low, high)), strict=True))


class _Likelihood:
    def __init__(self, studies: Studies) -> None:
        self._unit = float(studies.durations.mean())
        self._good, self._bad, _ = studies.counts()
        self._good_time, self._bad_time = (studies.times(k).sum() / self._unit for k in (GOOD, BAD))
        self._times, self._weights = _condensed(studies.times(UNFINISHED) / self._unit)
        self._exposures = self._times * self._weights
        # With no verdict of a kind, the likeliest rate for it is 0 whatever the rest is.
        self._free = [0, *[1] * bool(self._good), *[2] * bool(self._bad)]
        good, bad = self._good + 1, self._bad + 1
        self.scales = np.sqrt([1 / good + 1 / bad, 1 / good, 1 / bad])  # rough standard errors
        self.readings = [self._reading(0), self._reading(1)]

    def rates(self, point: Floats) -> Rates:
        point = np.where(abs(point) >= LIMIT, np.copysign(math.inf, point), point)
        return Rates(float(expit(point[0])), *(math.exp(x) / self._unit for x in point[1:]))

    def peaks(self) -> list[_Peak]:
        found = [self.climb(start) for start in (*self.readings, self._reading(0.5))]
        if self._good and self._bad:
            return found
        # All may be of the one kind that was seen. A climb would only creep towards that.
        edge = self._reading(1 if self._good else 0)
        edge[0] = LIMIT if self._good else -LIMIT
        return [_Peak(self._at(edge)[0], edge), *found]

    def climb(self, start: Floats, held: int | None = None) -> _Peak:
        free = [axis for axis in self._free if axis != held]
        point, scales = start.copy(), self.scales[free]

        def descent(scaled: Floats) -> tuple[float, Floats]:
            point[free] = scaled * scales
            height, slope = self._at(point)
            return -height, -slope[free] * scales

        bounds = [(-LIMIT / scale, LIMIT / scale) for scale in scales]
        scaled, depth, _ = fmin_l_bfgs_b(descent, start[free] / scales, bounds=bounds, factr=10)
        point[free] = scaled * scales
        return _Peak(-depth, point)

    def _reading(self, share: float) -> Floats:
        """About the likeliest point if that share of the unfinished studies were good."""
        count, time = self._weights.sum(), self._exposures.sum()
        odds = (self._good + share * count + 0.5) / (self._bad + (1 - share) * count + 0.5)
        good = self._good and self._good / (self._good_time + share * time)
        bad = self._bad and self._bad / (self._bad_time + (1 - share) * time)
        return np.array([math.log(x) if x else -LIMIT for x in (odds, good, bad)])

    def _at(self, point: Floats) -> tuple[float, Floats]:
        """The log-likelihood and its gradient."""
        logit, log_g, log_b = point.tolist()
        g, b = math.exp(log_g), math.exp(log_b)
        log_p, log_q = -math.log1p(math.exp(-logit)), -math.log1p(math.exp(logit))
        if_good, if_bad = log_p - g * self._times, log_q - b * self._times
        silence = np.logaddexp(if_good, if_bad)
        good, bad = np.exp(if_good - silence), np.exp(if_bad - silence)
        height = self._good * (log_p + log_g) - g * self._good_time + self._weights @ silence
        height += self._bad * (log_q + log_b) - b * self._bad_time
        slope = (
            (self._good + self._weights @ good) * math.exp(log_q)
            - (self._bad + self._weights @ bad) * math.exp(log_p),
            self._good - g * (self._good_time + self._exposures @ good),
            self._bad - b * (self._bad_time + self._exposures @ bad),
        )
        return float(height), np.array(slope)


def _condensed(times: Floats) -> tuple[Floats, Floats]:
    """Weighted times that stand for many: two for each narrow bin, with its mean and variance."""
    times = times[times > 0]
    distinct, counts = np.unique(times, return_counts=True)
    _, place, sizes = np.unique(np.log(times) // _BIN, return_inverse=True, return_counts=True)
    if len(distinct) <= 2 * len(sizes):
        return distinct, counts.astype(float)
    means = np.bincount(place, times) / sizes
    spreads = np.sqrt(np.bincount(place, (times - means[place]) ** 2) / sizes)
    return np.concatenate([means - spreads, means + spreads]), np.tile(sizes / 2, 2)
