"""An upper bound from prices: let each project rent slots, and ask nothing else of the slots.

With k run slots at the price p(t) and s study slots at q(t) >= 0, no policy earns more than

    the present value of k p + s q  +  the sum over projects of the most that each earns alone,

since any policy uses no more slots than there are. That holds for any prices, so the search for
low ones bears only on how tight the bound is. The sum is convex in them, and its slope is the slots
less their expected use. The search rounds off each project's choices, so that the slope is smooth.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.state import BAD, GOOD
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.yardsticks import ROUNDING
from poisson_bandits.progress import Report

REMOTE = 6.0  # discount rates times the time; what comes later is bounded roughly
_MOST_PRICES = 48  # of each kind; periods share one where there are more
_BLURS = (0.1, 0.02, 0.004)  # of the stake
_STEPS = 40  # for each
_MOST_NEIGHBOURS, _MOST_PRIORS = 7, 4


@formula
def blend(first: float, second: float, blur: float) -> tuple[float, float]:
    """The greater of two, with the corner rounded off over a blur, and the second's share in it."""
    lead = second - first
    if abs(lead) >= blur:
        return (second, 1.0) if lead > 0 else (first, 0.0)
    share = 0.5 + 0.5 * lead / blur
    return first + blur * share * share, share


class Market(ABC):
    """The projects on their own, in periods. The last period lasts until the horizon.

    Attributes:
        weights: The present value of a flow of 1 in each period.
    """

    def __init__(self, dynamics: Dynamics, starts: Floats) -> None:
        self.dynamics, self.starts, rate = dynamics, starts, dynamics.discount_rate
        lengths = np.diff(starts, append=dynamics.problem.horizon).clip(0).tolist()
        self.discounts = np.exp(-rate * starts)
        self.weights = self.discounts * [annuity(rate, length) for length in lengths]

    @abstractmethod
    def earnings(self, prices: Floats, blur: float) -> tuple[float, Floats]:
        """What the projects earn in all, and their expected use of slots, laid out as the prices.

        Those are flows, in a row for run slots and one for study slots, by period. The blur is a
        flow too, and with 0 the sum is exact.
        """

    def upper_bounds(self, report: Report) -> Iterator[float]:
        """Bounds on the optimal value, as flow equivalents."""
        from scipy.optimize import minimize

        problem, model = self.dynamics.problem, self.dynamics.model
        slots = np.array([[model.run_slots], [model.study_slots]])
        scale, shares = problem.stake or self.dynamics.span or 1.0, self.weights / problem.annuity
        spread = np.sqrt(self.discounts) * np.diff(self.starts, append=self.starts[-1])
        edges = (np.cumsum(spread) - spread) / (spread.sum() or 1.0)
        _, blocks = np.unique((_MOST_PRICES * edges**0.7 + 1e-9).astype(int), return_inverse=True)
        units = scale / np.sqrt(np.bincount(blocks, shares).clip(1e-12)) / np.sqrt(slots)

        def bound(guess: Floats, blur: float) -> tuple[float, Floats]:
            prices = (guess.reshape(units.shape) * units)[:, blocks]
            earned, used = self.earnings(prices, blur * scale)
            value = earned / problem.annuity + float((slots * prices).sum(axis=0) @ shares)
            slopes = [np.bincount(blocks, spare * shares) for spare in slots - used]
            return value / scale, (slopes * units).ravel() / scale

        # One project must be run where there is one slot, so its price may be below 0.
        least = np.zeros(units.shape)
        least[0] = -math.inf if model.run_slots == 1 else 0.0
        guess, limits = np.zeros(units.size), [(low, math.inf) for low in least.ravel()]
        for done, blur in enumerate(_BLURS, 1):
            options = {"maxfun": _STEPS, "maxiter": _STEPS, "ftol": 1e-12, "maxcor": 20}
            settings = {"jac": True, "method": "L-BFGS-B", "bounds": limits, "options": options}
            guess = minimize(bound, guess, (blur / math.sqrt(slots.min()),), **settings).x
            report(done / len(_BLURS))
            value = scale * bound(guess, 0.0)[0]
            yield value + ROUNDING * len(self.starts) * (abs(value) + self.dynamics.span)


def informed_priors(dynamics: Dynamics, z: int) -> list[tuple[float, float, float]]:
    """A project's chances of being good and bad once told of the others, with the chance of each.

    The truth about those that it is paired with tells all that any news of others could. Where that
    makes many cases, they are spread over a few, which tells more still.
    """
    project, prior = dynamics.problem.ordered[z], dynamics.problem.prior
    others = [a + b - z for a, b in prior.pairs if z in (a, b)] if prior else []
    if not others:
        return [(project.prior, project.doubt, 1.0)]
    if len(others) > _MOST_NEIGHBOURS:
        return [(1.0, 0.0, project.prior), (0.0, 1.0, project.doubt)]
    start, cases = dynamics.start(), dynamics.start(2 ** len(others))
    cases.verdicts[:, others] = list(itertools.product([GOOD, BAD], repeat=len(others)))
    apart = np.where(cases.verdicts == GOOD, dynamics.projects["prior"], dynamics.projects["doubt"])
    chances = apart[:, others].prod(axis=1) * dynamics.weights(start, cases)
    possible = chances > 0
    goods, chances = dynamics.chances(cases)[0][possible, z], chances[possible]
    if len(goods) > _MOST_PRIORS:
        points = np.unique(np.linspace(goods.min(), goods.max(), _MOST_PRIORS))
        spread = [np.interp(goods, points, unit) @ chances for unit in np.eye(len(points))]
        goods, chances = points, np.array(spread)
    return list(zip(goods.tolist(), (1 - goods).clip(0).tolist(), chances.tolist(), strict=True))
