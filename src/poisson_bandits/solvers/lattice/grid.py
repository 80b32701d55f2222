"""The beliefs that the lattice visits, and the weights that link each to its successors.

Each contender is one axis. Node ``n`` is its prior, nodes ``n - 1`` down to 1 lie further along
its silent path, and node 0 is "known to be bad". At a node, the value of a unit of attention is

    I = GOOD * V[good] + BAD * V[bad] + NEXT * V[node - 1] + SECOND * V[node - 2] - TOTAL * V,

where the drift of the belief is an upwind difference in the probability. With two points that
is a proved upper bound, since the value is convex in each belief. With three it is second order.
"""

import math
from typing import NamedTuple

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.laws import payoff_at
from poisson_bandits.formulas.one_safe import cutoff_log_odds
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.odds import drift, expected_payoff, probability, silent_belief

# Rows of an axis. FLOW is the discount rate times the expected payoff, SPENT the attention that
# leads to the node, and FADING the probability of the outcome that silence speaks against.
FLOW, GOOD, BAD, NEXT, SECOND, TOTAL, SPENT, FADING = range(8)
ROWS = 8
UNRUNNABLE = -1e300

# Nodes thin out as this root of the weight that the future still has. Theory gives 3 for a smooth
# value; kinks favour less, and this did best on random problems.
THINNING = 2.5
# This share of the nodes crowds towards the prior, where kinks and short phases tell most.
_GRADING = 0.1
# Three-point differences amplify errors where one step is much longer than the next.
STEEPEST_STEP_RATIO = 2.0


class Setting(NamedTuple):
    floor: float
    discount_rate: float
    entanglement: float


@formula
def _time_to_cutoff(projects: Records, z: int, setting: Setting) -> float:
    """The attention after which silence brings a project to its cutoff against its best rival."""
    floor, discount_rate, entanglement = setting
    rival = floor
    for other in range(len(projects)):
        if other != z and not projects[other].needs_proof:
            rival = max(rival, payoff_at(projects[other], projects[other].log_odds))
    project = projects[z]
    fall = drift(project)
    if fall == 0:
        return 0.0
    level = 0.0  # even odds stand in for rivals that only news would bring
    if project.bad_reward < rival < project.reward:
        level = math.log((rival - project.bad_reward) / (project.reward - rival))
        level = min(level, 0.0) if fall > 0 else level
    rate = max(project.good_rate, project.bad_rate)
    level += cutoff_log_odds(1.0, 1.0, rate, discount_rate, entanglement)
    time: float = max((project.log_odds - level) / fall, 0.0)
    return time


@formula
def place_nodes(axis: Floats, nodes: int, projects: Records, z: int, setting: Setting) -> None:
    """Fill the SPENT row: the attention at which each node is reached.

    What can still go wrong fades at the slower news rate until the project meets its cutoff, and at
    the faster one after that. Nodes are equally spaced in the integral of that weight's root.
    """
    project, discount_rate = projects[z], setting.discount_rate
    slow = (discount_rate + min(project.good_rate, project.bad_rate)) / THINNING
    fast = (discount_rate + max(project.good_rate, project.bad_rate)) / THINNING
    knee = _time_to_cutoff(projects, z, setting)
    before, after = -math.expm1(-slow * knee) / slow, math.exp(-slow * knee) / fast
    for node in range(1, nodes):
        progress = 1.0 - node / nodes
        progress *= progress * (1.0 + _GRADING) / (progress + _GRADING)
        remaining = (before + after) * (1.0 - progress)
        if remaining < after:
            axis[SPENT, node] = knee - math.log(remaining / after) / fast
        else:
            axis[SPENT, node] = -math.log1p(-slow * (before + after - remaining)) / slow


@formula
def link_silence(axis: Floats, nodes: int, project: Record, second_order: bool) -> None:
    """Fill FADING, NEXT and SECOND from SPENT, and GOOD and BAD with the two probabilities."""
    fall = drift(project)
    # Silence never proves a project, so one that needs proof ends at an unproven belief of 1.
    ends_unproven = project.needs_proof and fall < 0
    next_kept = next_lost = 1.0
    for node in range(1, nodes + 1):
        log_odds = silent_belief(project, axis[SPENT, node])
        if node == 1 and ends_unproven:
            log_odds = math.inf
        good, bad = probability(log_odds), probability(-log_odds)
        fading, growing = (good, bad) if fall > 0 else (bad, good)

        # One step multiplies the odds of the fading outcome by 1 - lost. Differences of beliefs
        # are written in these terms so that they keep their digits.
        lost = 1.0
        if node > (2 if ends_unproven else 1):
            lost = -math.expm1(-abs(fall) * (axis[SPENT, node - 1] - axis[SPENT, node]))
        kept = growing + fading * (1.0 - lost)
        to_next = 0.0 if lost == 0 or log_odds == math.inf else abs(fall) * kept / lost
        to_second = 0.0
        ratio = kept * next_kept * lost / ((1.0 - lost) * next_lost)
        if second_order and ratio < STEEPEST_STEP_RATIO:
            to_next, to_second = three_point(to_next, ratio)
        next_kept, next_lost = kept, lost
        axis[GOOD, node], axis[BAD, node], axis[FADING, node] = good, bad, fading
        axis[NEXT, node], axis[SECOND, node] = to_next, to_second


@formula
def three_point[Size: (float, Floats)](rate: Size, ratio: Size) -> tuple[Size, Size]:
    """The weights of the next two nodes, from the two-point one and the ratio of the two steps."""
    return rate * (1.0 + ratio), -rate * ratio * ratio / (1.0 + ratio)


@formula
def link_nodes(
    axis: Floats, nodes: int, project: Record, discount_rate: float, second_order: bool
) -> None:
    """Fill the other rows from SPENT."""
    link_silence(axis, nodes, project, second_order)
    # A step past the last node lands on the verdict that silence points to.
    limit = BAD if drift(project) > 0 else GOOD
    for node in range(1, nodes + 1):
        payoff = expected_payoff(project, axis[GOOD, node], axis[BAD, node])
        axis[FLOW, node] = UNRUNNABLE if project.needs_proof else discount_rate * payoff
        axis[GOOD, node] *= project.good_rate
        axis[BAD, node] *= project.bad_rate
        axis[TOTAL, node] = (
            axis[GOOD, node] + axis[BAD, node] + axis[NEXT, node] + axis[SECOND, node]
        )
        for row in range(NEXT + node - 1, SECOND + 1):
            axis[limit, node] += axis[row, node]
            axis[row, node] = 0.0
