"""From a solved general lattice to the policy of its plan."""

import functools
import itertools
import math

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.policies.policy import Policy, Scripted
from poisson_bandits.policies.tidying import Worth, tidy
from poisson_bandits.solvers.lattice.general.losses import Sets
from poisson_bandits.solvers.lattice.general.moves import Moves
from poisson_bandits.solvers.lattice.general.policy import Cells
from poisson_bandits.solvers.lattice.general.tables import Tables
from poisson_bandits.solvers.lattice.planning import LEEWAY, phase_slack


def first_sets(course: Segments) -> Sets:
    return Sets(*(sum(1 << z for z in part[0].nonzero()[0].tolist()) for part in course[:2]))


def tidy_policy(tables: Tables, moves: Moves, worth: Worth, rougher: Worth, stake: float) -> Policy:
    """Each epoch is tidied on its own, so that a switch at an expiry stays exactly there."""
    cells, frame = Cells(tables), tables.frame
    raw = cells.opening
    if raw.size == 1 or not cells.alternates:
        return Scripted(raw, cells)
    slack = phase_slack(tables.resolution) * stake + tables.blueprint.rounding

    @functools.cache
    def as_good(sets: Sets) -> bool:
        return sets == first_sets(raw) or moves.lead_of(sets) >= -LEEWAY * moves.noise

    edges = [0.0, *frame.dates, math.inf]
    epochs = [raw.between(start, end) for start, end in itertools.pairwise(edges)]
    timings = [np.zeros(epoch.size) for epoch in epochs]

    def placed(k: int, course: Segments) -> Segments:
        return course.between(0.0, edges[k + 1] - edges[k])

    def among(judge: Worth, k: int, course: Segments) -> float:
        return judge(Segments.joined([*epochs[:k], placed(k, course), *epochs[k + 1 :]]))

    for k in reversed([k for k, epoch in enumerate(epochs) if epoch.size > 1]):
        course, timing, _ = tidy(
            frame.picture,
            epochs[k].endless(),
            *(functools.partial(among, f, k) if frame.dates else f for f in (worth, rougher)),
            slack=slack,
            may_begin=(lambda _: True) if k else lambda course: as_good(first_sets(course)),
        )
        epochs[k] = placed(k, course)
        timings[k] = np.append(timing[: epochs[k].size - 1], 0.0)
    course = Segments.joined(epochs)
    kept = course.starts() < frame.problem.horizon
    return Scripted(course.rows(kept).endless(), cells, np.concatenate(timings)[kept])
