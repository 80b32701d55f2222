"""The method ``gittins``: the classical bandit, for any number of projects.

At entanglement 1 the highest Gittins index is run. By Whittle's formula the value is

    floor + integral over s from the floor to the highest index of (1 - product of dV_z/ds),

where V_z(s) is the value of project z alone beside a safe payoff s. That slope is the discounted
share of time spent on the safe payoff.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.one_safe import (
    cutoff_log_odds,
    probability,
    run_index,
    running_shares,
)
from poisson_bandits.model.arrays import Arrays, Floats, Records
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.answer import Answer, Request


class Gittins(Answer):
    method = "gittins"

    @staticmethod
    def obstacle(arrays: Arrays) -> str | None:
        return "its entanglement is not 1" if arrays.entanglement < 1 else None

    def __init__(self, arrays: Arrays, request: Request) -> None:
        super().__init__(arrays, request)
        rate = arrays.discount_rate
        indices = [
            run_index(p.log_odds, p.reward, p.bad_reward, max(p.good_rate, p.bad_rate), rate, 1.0)
            - arrays.baseline
            for p in (arrays.ranked[z] for z in arrays.contenders)
        ]
        edges = np.array(sorted({arrays.floor, 0.0, *(i for i in indices if i > arrays.floor)}))
        rounding = arrays.rounding + 1e-15 * abs(arrays.floor) * len(indices)
        gain, error = _whittle(arrays.contending, rate, edges, 10 * rounding / len(edges))
        self.value, self.error = arrays.baseline + gain, error + rounding

    def find_policy(self) -> Policy:
        return Rule(self.arrays, "gittins")


@formula
def _time_on_risk(projects: Records, discount_rate: float, safe: float) -> float:
    """One minus the product of the slopes, summed so that a small result keeps its digits."""
    total = 0.0
    for z in range(len(projects)):
        project, log_odds = projects[z], projects[z].log_odds
        rates = project.good_rate, project.bad_rate
        upside, downside = project.reward - safe, safe - project.bad_reward
        cutoff = cutoff_log_odds(upside, downside, max(rates), discount_rate, 1.0)
        if log_odds > cutoff:
            if_good, if_bad = running_shares(log_odds, cutoff, *rates, discount_rate, 1.0)
            share = probability(log_odds) * if_good + probability(-log_odds) * if_bad
            total += (1.0 - total) * share
    return total


@kernel
def _whittle(
    projects: Records, discount_rate: float, edges: Floats, allowance: float
) -> tuple[float, float]:
    """The value above the baseline and its error, by tanh-sinh quadrature between the indices.

    The slopes have power singularities and thin layers at those edges, which that rule suits.
    """
    value = error = 0.0
    for k in range(len(edges) - 1):
        low, high = edges[k], edges[k + 1]
        # Integrating from the baseline, 0, both ways avoids adding and subtracting the floor.
        offset = 1.0 if high <= 0 else 0.0
        total = estimate = change = 0.0
        for level in range(1, 11):
            reach = 7 * 2 ** (level - 1)
            first, stride = (-reach, 1) if level == 1 else (1 - reach, 2)
            for node in range(first, reach + 1, stride):
                time = node / 2**level
                gap = probability(-math.pi * math.sinh(abs(time)))
                safe = low + (high - low) * gap if node < 0 else high - (high - low) * gap
                weight = math.pi * math.cosh(time) * gap * (1.0 - gap)
                total += weight * (_time_on_risk(projects, discount_rate, safe) - offset)
            refined = total * (high - low) / 2**level
            change, estimate = abs(refined - estimate), refined
            if level >= 4 and change <= allowance:
                break
        value, error = value + estimate, error + change
    return value, error
