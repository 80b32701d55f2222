"""The Observer's best plan when she can commit to stop exploring if the Doer disobeys.

A Doer who disobeys learns nothing more, and gets the better of the two flows at today's belief.
So a plan must leave her at least that at every date. The online appendix announces a value of
commitment without defining it: this definition and its solution are this project's.

A plan is summed up by its running shares, as in ``formulas.one_safe``. Beliefs and cutoffs are
log-odds measured from the Doer's myopic cutoff.
"""

import math

from poisson_bandits.formulas.one_safe import running_shares
from poisson_bandits.games.roots import convex_root

Shares = tuple[float, float]


def committed_shares(
    belief: float, wish: float, dreads_success: bool, rate: float, discount_rate: float
) -> Shares:
    """The running shares of the best plan.

    Args:
        belief: The prior.
        wish: The Observer's own myopic cutoff.
        dreads_success: Whether she prefers the safe project even to a good risky one.
        rate: Of good news at full speed.
        discount_rate: Of both players.
    """
    # The promise of full speed holds the Doer on the safe project up to +leeway. On the risky
    # project her slack is least at -leeway, the classical bandit's cutoff.
    leeway = math.log1p(rate / discount_rate)
    if dreads_success and belief <= leeway:
        # Explore just fast enough that the Doer stays safe until a success.
        return -math.expm1(-max(belief, 0.0)), 0.0
    if wish >= 0:
        return _full_speed(belief - min(wish, leeway), rate, discount_rate)

    tightest = min(belief, -leeway)
    overrun = min(_longest_overrun(tightest, rate, discount_rate), tightest - wish)
    cutoff = tightest - overrun
    if belief <= -leeway or cutoff <= wish + leeway:
        return _full_speed(belief - tightest + overrun, rate, discount_rate)
    # The Observer would rather nothing were learnt. She pauses, with the Doer on the risky
    # project, for as long as leaves the Doer the safe payoff, and only then explores.
    spared = math.expm1(min(belief, 0.0)) / math.expm1(cutoff - leeway)
    return 1 - spared * math.exp(cutoff - belief - leeway), 1 - spared


def _full_speed(fall: float, rate: float, discount_rate: float) -> Shares:
    """Explore until a success, and run the risky project while the log-odds fall that far."""
    return running_shares(fall, 0.0, rate, 0.0, discount_rate, 0.0)


def _longest_overrun(belief: float, rate: float, discount_rate: float) -> float:
    """The fall from a belief below her cutoff that leaves the Doer just the safe payoff."""
    odds = math.exp(belief)

    def fall(share_if_bad: float) -> float:
        return -math.log1p(-share_if_bad) * rate / discount_rate

    def deficit(share_if_bad: float) -> tuple[float, float]:
        distance = fall(share_if_bad)
        share_if_good, _ = _full_speed(distance, rate, discount_rate)
        return share_if_bad - odds * share_if_good, -math.expm1(belief - distance)

    return fall(convex_root(deficit, min(odds, math.nextafter(1, 0))))
