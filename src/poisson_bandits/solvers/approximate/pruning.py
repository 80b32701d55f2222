"""From a rule's course to a few readable phases.

There is no cheap value to judge by here, as ``policies.tidying`` needs. So the measure is what
still rides on the course: the weight of the future times a bound on the value of information.
"""

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.flicker import Ahead, phased
from poisson_bandits.policies.tidying import MOST_PHASES

_REMOTE = 1e-6
_SLIGHT = 2e-3  # of the stake; a phase on which less rides is dropped


def pruned(contest: Contest, course: Segments) -> Segments:
    """Give the time of the slightest phase to the one before, until few are left."""
    dynamics, start = contest.picture, contest.picture.start()
    course = phased(dynamics, course, start)
    weights, riding = Ahead.of(dynamics, course, start)
    payoffs = dynamics.payoffs(dynamics.along(course, start))
    exploit, free = course.exploit.copy(), course.free.copy()
    costs = contest.picture.projects["attention_cost"]
    if weights[-2] < _REMOTE:  # the course was cut off there, so stop paying
        free[-1] *= costs == 0

    slight = _SLIGHT * min(contest.stake, riding[0])
    while len(starts := Segments(exploit, free, course.holds).phase_starts()) > 1:
        firsts, stops = starts[1:], np.append(starts[2:], len(exploit))
        flows = ((exploit[firsts] - exploit[firsts - 1]) * payoffs[firsts]).sum(axis=1)
        flows -= (free[firsts] - free[firsts - 1]) @ costs
        losses = (weights[firsts] - weights[stops]) * flows.clip(0) + riding[firsts] - riding[stops]
        if free[firsts[-1] - 1] @ costs > 0:
            losses[-1] = np.inf  # or a study would be paid for without end
        k = int(losses.argmin())
        if losses[k] > slight and len(starts) <= MOST_PHASES:
            break
        for shares in (exploit, free):
            shares[firsts[k] : stops[k]] = shares[firsts[k] - 1]
    return Segments(exploit, free, course.holds).compacted()
