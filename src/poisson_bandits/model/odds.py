"""Beliefs as log-odds, how news and results move them, and what a project is expected to pay.

Good news comes at the rate g if the project is good and g' if it is bad; bad news at b if it is
bad and b' if it is good. After attention a, with m pieces of good news and n of bad,

    log-odds = prior log-odds - (g + b' - g' - b) a + m log(g / g') + n log(b' / b).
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
    return rate + float(project.false_bad_rate - project.false_good_rate)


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


@formula
def news_evidence(project: Record, good_news: bool) -> float:
    """What one piece of news adds to the log-odds. It is infinite if the news is conclusive."""
    if good_news:
        return _log_ratio(project.good_rate, project.false_good_rate)
    return _log_ratio(project.false_bad_rate, project.bad_rate)


@formula
def result_evidence(study: Record, passed: bool) -> float:
    """The same for a study's result."""
    if passed:
        return _log_ratio(study.pass_if_good, study.pass_if_bad)
    return _log_ratio(1.0 - study.pass_if_good, 1.0 - study.pass_if_bad)


@formula
def _log_ratio(if_good: float, if_bad: float) -> float:
    if if_good == 0 or if_bad == 0:
        return math.inf if if_good else -math.inf
    return math.log(if_good / if_bad)


@formula
def annuity(discount_rate: float, time: float) -> float:
    """The present value of a flow of 1 for that long."""
    return -math.expm1(-discount_rate * time) / discount_rate if discount_rate > 0 else time
