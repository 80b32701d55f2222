"""Best replies by backward induction, for agents whom ``solve`` does not cover."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.odds import logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import require


def short_lived_attention(problem: Problem, life: float, steps: int = 24) -> dict[str, float]:
    """The attention that an agent who lives for a time gives to L and H, if no news comes.

    News is pure bad and attention is free. Then the expected flow depends only on the attention
    spent so far, and the best plan is a longest path through a grid. H wins ties.
    """
    require(problem.terms, {"bad_rate"}, "A short life", "Give bad news alone, and nothing else.")
    low, high = problem.project("L"), problem.project("H")
    if low.bad_reward or high.bad_reward:
        raise InputError("A short life does not cover this problem: set each bad_reward to 0.")
    tick = life / steps
    spent = tick * np.arange(steps + 1)
    exposed_low, exposed_high = (-p.doubt * np.expm1(-p.bad_rate * spent) for p in (low, high))
    # What news adds to running L throughout, which keeps its digits as L becomes certain.
    flow = np.maximum(
        high.expected_reward * exposed_low[:, None],
        high.expected_reward - low.expected_reward * (1 - exposed_high),
    )
    worth = flow * np.exp(-problem.discount_rate * (spent[:, None] + spent))
    for done in reversed(range(steps)):
        i = np.arange(done + 1)
        worth[i, done - i] += np.maximum(worth[i + 1, done - i], worth[i, done - i + 1])
    on_low = 0
    for done in range(steps):
        on_low += bool(worth[on_low + 1, done - on_low] > worth[on_low, done - on_low + 1])
    return {"L": tick * on_low, "H": tick * (steps - on_low)}


def step(
    safe: float, good: float, risky: bool, log_odds: Any, fall: Any, rate: float, r: float
) -> tuple[Any, Any]:
    """What exploring at full speed pays while the log-odds fall, and the weight on what follows."""
    p, wait, silence = expit(log_odds), np.exp(-r * fall / rate), np.exp(-fall)
    if_good, if_bad = (good, 0) if risky else (safe, safe)
    paid = p * (r * if_good + rate * good) / (r + rate) * (1 - wait * silence)
    return paid + (1 - p) * if_bad * (1 - wait), wait * (p * silence + 1 - p)


class Reply(NamedTuple):
    observer_value: float
    doer_value: float
    doer_first_best: float
    exploration_time: float


def observer_reply(problem: Problem, safe: float, good: float) -> Reply:
    """The best time to stop exploring, for an Observer whom L pays ``safe`` and H ``good``."""
    low, high = problem.project("L").reward, problem.project("H")
    clock = high.good_rate, problem.discount_rate
    start, kink = high.log_odds, logit(low / high.reward)
    grid = np.unique([*np.linspace(-30, start, 150), min(kink, start)])
    observer, doer, first_best, time = safe, low, low, math.inf if good > safe else 0.0
    for below, above in itertools.pairwise(grid):
        # The Doer's action moves no belief, so her best reply is the better flow.
        risky = bool(expit((below + above) / 2) * high.reward > low)
        p, fall = expit(above), above - below
        paid, weight = step(safe, good, risky, above, fall, *clock)
        hers = [step(low, high.reward, choice, above, fall, *clock)[0] for choice in (False, True)]
        stopped = (p * good, p * high.reward) if risky else (safe, low)
        if paid + weight * observer > stopped[0]:
            observer, doer = paid + weight * observer, hers[risky] + weight * doer
            time += fall / high.good_rate
        else:
            (observer, doer), time = stopped, 0.0
        first_best = max(hers) + weight * first_best
    return Reply(observer, doer, first_best, time)
