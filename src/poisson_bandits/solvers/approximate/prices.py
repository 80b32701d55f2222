"""An upper bound from prices: let each project rent slots, and ask nothing else of the slots.

With k run slots at the price p(t) and s study slots at q(t) >= 0, no policy earns more than

    the present value of k p + s q  +  the sum over projects of the most that each earns alone,

since any policy uses no more slots than there are. That holds for any prices, so the search for
low ones bears only on how tight the bound is. The sum is convex in them, and its slope is the slots
less their expected use. The search rounds off each project's choices, so that the slope is smooth.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.yardsticks import ROUNDING
from poisson_bandits.progress import Report

_MOST_PRICES = 48  # of each kind; periods share one where there are more
_BLURS = (0.1, 0.02, 0.004)  # of the stake
_STEPS = 40  # for each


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
    def earnings(self, prices: Floats) -> float:
        """A proved bound on the present value of what the projects earn in all.

        The prices are flows, in a row for run slots and one for study slots, by period.
        """

    @abstractmethod
    def sketch(self, prices: Floats, blur: float) -> tuple[float, Floats]:
        """About the same with choices blurred over a flow, and the expected use of each slot."""

    def upper_bound(self, report: Report) -> float:
        """As a flow equivalent."""
        from scipy.optimize import minimize

        problem, model = self.dynamics.problem, self.dynamics.model
        slots = np.array([[model.run_slots], [model.study_slots]])
        scale, shares = problem.stake or self.dynamics.span or 1.0, self.weights / problem.annuity
        spread = np.sqrt(self.discounts) * np.diff(self.starts, append=self.starts[-1])
        edges = (np.cumsum(spread) - spread) / (spread.sum() or 1.0)
        blocks = (_MOST_PRICES * edges**0.7).astype(int).clip(max=_MOST_PRICES - 1)
        _, blocks = np.unique(blocks, return_inverse=True)
        units = scale / np.sqrt(np.bincount(blocks, shares).clip(1e-12)) / np.sqrt(slots)

        def priced(guess: Floats) -> tuple[Floats, float]:
            """The prices, and the rent of all the slots at them."""
            prices = (guess.reshape(units.shape) * units).take(blocks, axis=1)
            return prices, float((slots * prices).sum(axis=0) @ shares)

        def bound(guess: Floats, blur: float) -> tuple[float, Floats]:
            prices, rent = priced(guess)
            earned, used = self.sketch(prices, blur * scale)
            value = earned / problem.annuity + rent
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
        prices, rent = priced(guess)
        value = self.earnings(prices) / problem.annuity + rent
        return value + ROUNDING * len(self.starts) * (abs(rent) + self.dynamics.span)
