"""Likelihood-ratio intervals: the values whose log-likelihood is within ``DROP`` of the best."""

import math
from collections.abc import Callable

from scipy.optimize import brentq
from scipy.special import chdtri, rel_entr

from poisson_bandits.model.arrays import Floats

CONFIDENCE = 0.9
DROP = float(chdtri(1, 1 - CONFIDENCE)) / 2
LIMIT = 40.0  # a logarithm of this size stands for an infinite one

Interval = tuple[float, float]


def crossing(loss: Callable[[float], float], inside: float, step: float) -> float:
    """Where a loss of log-likelihood reaches ``DROP``, going from ``inside`` in growing steps."""
    known: dict[float, float] = {}

    def excess(value: float) -> float:
        if value not in known:  # the root of the loss is nearly straight, so few steps are needed
            known[value] = math.sqrt(max(loss(value), 0)) - math.sqrt(DROP)
        return known[value]

    tolerance = 1e-4 * abs(step)
    while excess(outside := min(max(inside + step, -LIMIT), LIMIT)) < 0:
        if abs(outside) == LIMIT:
            return outside * math.inf
        inside, step = outside, 2 * step
    return float(brentq(excess, inside, outside, xtol=tolerance))


def chance_of_all(chances: Floats, trials: Floats) -> Interval:
    """The interval for a product of binomial chances, each seen in so many trials.

    For a given product, the likeliest chances are (passes + s) / (trials + s), with the same s for
    all (Thomas and Grunkemeier).
    """
    passes = chances * trials
    fewest = passes.min()

    def shifted(log_fewest: float) -> Floats:
        moved: Floats = passes - fewest + math.exp(log_fewest)
        return moved / (moved + (trials - passes))

    def loss(log_fewest: float) -> float:
        other = shifted(log_fewest)
        return float(trials @ (rel_entr(chances, other) + rel_entr(1 - chances, 1 - other)))

    start = math.log(fewest) if fewest else -LIMIT
    high = float(shifted(min(crossing(loss, start, 0.01), LIMIT)).prod())
    if not fewest:
        return 0.0, high
    if (low := crossing(loss, start, -0.01)) > -math.inf:
        return float(shifted(low).prod()), high
    # No shift moves a chance that has never failed, so it takes the rest of the loss by itself.
    return float(shifted(-LIMIT).prod() * math.exp((loss(-LIMIT) - DROP) / fewest)), high
