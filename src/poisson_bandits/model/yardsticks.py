"""What a problem is worth with no learning, and how much perfect information would add.

These take ``Project`` objects in Python, and records with the same fields in kernels. Projects come
highest reward first.
"""

import math
from typing import Any, NamedTuple

from poisson_bandits.compiled import formula
from poisson_bandits.model.arrays import Record
from poisson_bandits.model.odds import expected_payoff

Ranked = Any

ROUNDING = 1e-13  # some hundreds of operations, each good to a part in 1e16


class Yardsticks(NamedTuple):
    never_learning: float
    stake: float
    rounding: float
    """A generous bound on the rounding error of a closed-form value."""


@formula
def yardsticks(ranked: Ranked) -> Yardsticks:
    favourite, baseline = 0, -math.inf
    for z in range(len(ranked)):
        project = ranked[z]
        payoff = expected_payoff(project, project.prior, project.doubt)
        if payoff > baseline and may_run(project):
            favourite, baseline = z, payoff
    best = ranked[favourite]
    stake = best.prior * _expected_excess(ranked, favourite, best.reward)
    stake += best.doubt * _expected_excess(ranked, favourite, best.bad_reward)
    size = best.prior * abs(best.reward) + best.doubt * abs(best.bad_reward)
    return Yardsticks(baseline, stake, ROUNDING * (size + stake) if stake else 0.0)


@formula
def may_run(project: Record) -> bool:
    return bool(not project.needs_proof or project.log_odds == math.inf)


@formula
def _expected_excess(ranked: Ranked, without: int, level: float) -> float:
    """E[(the others' best payoff - level)+] under full information, as a sum of positive terms."""
    worst = -math.inf
    for z in range(len(ranked)):
        project = ranked[z]
        if z != without and may_run(project):
            worst = max(
                worst, project.reward if project.log_odds == math.inf else project.bad_reward
            )
    excess, all_bad = 0.0, 1.0
    for z in range(len(ranked)):
        project = ranked[z]
        if z != without and project.reward > max(worst, level):
            excess += all_bad * project.prior * (project.reward - level)
            all_bad *= project.doubt
    return excess + all_bad * max(worst - level, 0.0)
