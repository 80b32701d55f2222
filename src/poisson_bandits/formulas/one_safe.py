"""One risky project beside a known payoff: Propositions 1, A and B, for any entanglement and rates.

The risky project gets all the free attention, and is run while the belief is above a cutoff. Such
a rule is summed up by two numbers, the discounted shares of time spent running the project when
it is good and when it is bad. With ``upside = reward - safe`` and ``downside = safe - bad_reward``,

    value = safe + p * share_if_good * upside - (1 - p) * share_if_bad * downside.

Beliefs and cutoffs are log-odds throughout.
"""

import math

from poisson_bandits.compiled import formula
from poisson_bandits.model.odds import probability


@formula
def cutoff_log_odds(
    upside: float, downside: float, rate: float, discount_rate: float, entanglement: float
) -> float:
    """The optimal cutoff (Proposition 1). ``rate`` is the larger of the two news rates."""
    if upside <= 0:
        return math.inf
    if downside <= 0:
        return -math.inf
    patience = (discount_rate + rate * (1.0 - entanglement)) / (discount_rate + rate)
    return math.log(patience * downside / upside)


@formula
def run_index(
    log_odds: float,
    reward: float,
    bad_reward: float,
    rate: float,
    discount_rate: float,
    entanglement: float,
) -> float:
    """The known payoff against which this belief is the cutoff.

    It is the expected payoff at entanglement 0 and the Gittins index at entanglement 1.
    """
    good = probability(log_odds) * (discount_rate + rate)
    bad = probability(-log_odds) * (discount_rate + rate * (1.0 - entanglement))
    return good / (good + bad) * reward + bad / (good + bad) * bad_reward


@formula
def running_shares(
    log_odds: float,
    cutoff: float,
    good_rate: float,
    bad_rate: float,
    discount_rate: float,
    entanglement: float,
) -> tuple[float, float]:
    """Discounted shares of time on the risky project if it is good and if it is bad.

    The cutoff need not be the optimal one. At the cutoff itself the safe project is run.
    """
    free = 1.0 - entanglement
    found_waiting = free * good_rate / (discount_rate + free * good_rate)
    unexposed = discount_rate / (discount_rate + bad_rate)
    if log_odds > cutoff:
        if good_rate <= bad_rate:
            return 1.0, unexposed
        time = (log_odds - cutoff) / (good_rate - bad_rate)
        found_running = -math.expm1(-(discount_rate + good_rate) * time)
        return (
            found_running + (1.0 - found_running) * found_waiting,
            -math.expm1(-(discount_rate + bad_rate) * time) * unexposed,
        )
    if good_rate >= bad_rate or free == 0 or math.isinf(log_odds):
        return found_waiting, 0.0
    time = (cutoff - log_odds) / (bad_rate - good_rate) / free
    unfound = math.exp(-(discount_rate + free * good_rate) * time)
    return (
        found_waiting + unfound * (1.0 - found_waiting),
        math.exp(-(discount_rate + free * bad_rate) * time) * unexposed,
    )


@formula
def gain_with_cutoff(
    log_odds: float,
    cutoff: float,
    upside: float,
    downside: float,
    good_rate: float,
    bad_rate: float,
    discount_rate: float,
    entanglement: float,
) -> float:
    """What the rule with that cutoff is worth above the safe payoff."""
    if_good, if_bad = running_shares(
        log_odds, cutoff, good_rate, bad_rate, discount_rate, entanglement
    )
    return probability(log_odds) * if_good * upside - probability(-log_odds) * if_bad * downside


@formula
def optimal_gain(
    log_odds: float,
    upside: float,
    downside: float,
    good_rate: float,
    bad_rate: float,
    discount_rate: float,
    entanglement: float,
) -> float:
    """What the optimal rule is worth above the safe payoff."""
    if upside <= 0:
        return 0.0
    if downside <= 0:
        return probability(log_odds) * upside - probability(-log_odds) * downside
    rate = max(good_rate, bad_rate)
    cutoff = cutoff_log_odds(upside, downside, rate, discount_rate, entanglement)
    return gain_with_cutoff(
        log_odds, cutoff, upside, downside, good_rate, bad_rate, discount_rate, entanglement
    )
