"""Beliefs as log-odds, how silence moves them, and what a project is expected to pay.

News comes at the rate g if the project is good and b if it is bad. After attention a in silence,

    log-odds = prior log-odds - (g - b) a.
"""

import math

from poisson_bandits.compiled import formula
from poisson_bandits.model.arrays import Record


@formula
def probability(log_odds: float) -> float:
    """The belief with those log-odds. Negate them for its complement, to full precision."""
    odds = math.exp(-abs(log_odds))
    return (1.0 if log_odds >= 0 else odds) / (1.0 + odds)


@formula
def logit(probability: float) -> float:
    if 0 < probability < 1:
        return math.log(probability) - math.log1p(-probability)
    return math.inf if probability == 1 else -math.inf


@formula
def complement(prior: float, log_odds: float) -> float:
    """``1 - prior`` without the rounding."""
    return 1 - prior if prior < 0.99 else prior * math.exp(-log_odds)


@formula
def drift(project: Record) -> float:
    """How fast silent attention lowers the log-odds."""
    rate: float = project.good_rate - project.bad_rate
    return rate


@formula
def silent_belief(project: Record, attention: float) -> float:
    """The log-odds once that much attention has brought no news."""
    log_odds: float = project.log_odds - drift(project) * attention
    return log_odds


@formula
def expected_payoff(project: Record, good: float, bad: float) -> float:
    """The flow, given the chances that it is good and that it is bad."""
    payoff: float = good * project.reward + bad * project.bad_reward
    return payoff
