"""What is at stake in a problem, and which projects can change that.

These take ``Project`` objects in Python, and records with the same fields in kernels. Projects come
in ranked order, highest reward first.
"""

import math
from typing import Any

from poisson_bandits.compiled import formula

Ranked = Any


@formula
def assess(ranked: Ranked, entanglement: float) -> tuple[float, float, float, int, float]:
    """The baseline, the stake, what is guaranteed, who guarantees it, and the rounding error."""
    favourite = fallback = 0
    baseline = guaranteed = -math.inf
    size, is_known = 0.0, False
    for z in range(len(ranked)):
        project = ranked[z]
        if not _runnable(project):
            continue
        good, bad = project.prior * project.reward, project.doubt * project.bad_reward
        if good + bad > baseline:
            favourite, baseline, size = z, good + bad, abs(good) + abs(bad)
        known = not _learnable(project, entanglement)
        least = good + bad if known else project.bad_reward
        if least > guaranteed or (least == guaranteed and known and not is_known):
            fallback, guaranteed, is_known = z, least, known

    best = ranked[favourite]
    stake = best.prior * _expected_excess(ranked, favourite, best.reward)
    stake += best.doubt * _expected_excess(ranked, favourite, best.bad_reward)
    return baseline, stake, guaranteed, fallback, 1e-13 * (size + stake) if stake else 0.0


@formula
def contends(project: Any, entanglement: float, guaranteed: float) -> bool:
    """Whether a project can be learnt about and could beat what is guaranteed."""
    return bool(project.reward > guaranteed and _learnable(project, entanglement))


@formula
def _runnable(project: Any) -> bool:
    return bool(not project.needs_proof or project.log_odds == math.inf)


@formula
def _learnable(project: Any, entanglement: float) -> bool:
    """Whether attention can reveal anything of use about the project."""
    if math.isinf(project.log_odds) or project.reward == project.bad_reward:
        return False
    if project.needs_proof:
        return bool(project.good_rate > 0 and entanglement < 1)
    return bool(project.good_rate > 0 or project.bad_rate > 0)


@formula
def _expected_excess(ranked: Ranked, without: int, level: float) -> float:
    """E[(the others' best payoff - level)+] under full information, as a sum of positive terms."""
    worst = -math.inf
    for z in range(len(ranked)):
        project = ranked[z]
        if z != without and _runnable(project):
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
