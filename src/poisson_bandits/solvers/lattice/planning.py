"""From a solved lattice to the policy of its plan."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.evaluation.course import course_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.policy import Policy, Scripted
from poisson_bandits.policies.tidying import tidy
from poisson_bandits.solvers.lattice.lookup import values_at
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.scores import IDLE, Scores

# A phase is dropped if that loses under this share of the stake, or this over the resolution
# squared.
_LEAST_SLACK, _GRID_SLACK = 1e-7, 0.05
LEEWAY = 0.25  # of a tie's width, by which the first move may fall short of the best


def phase_slack(resolution: int) -> float:
    return max(_LEAST_SLACK, _GRID_SLACK / resolution**2)


def tidy_policy(
    tables: Tables, scores: Scores, rougher: Callable[[], Tables], stake: float
) -> Policy:
    """The lattice's policy, with a few readable phases before the first news."""
    contest, cells = tables.contest, CellPolicy(tables)
    slack = phase_slack(tables.resolution) * stake + contest.rounding
    worth, raw = functools.partial(_worth, tables), cells.opening
    may_begin = _first_moves(scores, raw)
    if tables.value <= slack and raw.free.any():  # then no study may be of any use
        idle = raw._replace(free=np.zeros_like(raw.free)).compacted()
        if may_begin(idle) and worth(idle) >= worth(raw) - _LEAST_SLACK * stake - contest.rounding:
            raw = idle
    if raw.size == 1:
        return Scripted(raw, cells)
    course, timing = tidy(
        contest.picture,
        raw,
        worth,
        lambda course: _worth(rougher(), course),
        slack=slack,
        may_begin=may_begin,
    )
    return Scripted(_twins_in_order(contest, course), cells, timing)


def _first_moves(scores: Scores, raw: Segments) -> Callable[[Segments], bool]:
    """Whether a course begins with a move that is as good as the best, however briefly."""
    accepted = []
    for role, first in ((scores.run, raw.exploit[0]), (scores.investigate, raw.free[0])):
        best = max(role.values())
        near = {
            z
            for z, own in role.items()
            if best.score - own.score <= LEEWAY * (best.hazard + own.hazard) * scores.noise
        }
        accepted.append(near.union(first.nonzero()[0].tolist() or [IDLE]))

    def may_begin(course: Segments) -> bool:
        return not any(
            near.isdisjoint(shares[0].nonzero()[0].tolist() or [IDLE])
            for near, shares in zip(accepted, (course.exploit, course.free), strict=True)
        )

    return may_begin


def _twins_in_order(contest: Contest, course: Segments) -> Segments:
    """Of identical projects, the earlier is attended to first. Else rounding would decide."""
    order, records = np.arange(len(contest.ranked)), contest.picture.projects
    for _, group in itertools.groupby(contest.contenders, lambda z: records[z].item()):
        if len(twins := list(group)) > 1:
            order[twins] = sorted(
                twins, key=lambda z: [*-course.free[:, z], *-course.exploit[:, z]]
            )
    return Segments(course.exploit.take(order, 1), course.free.take(order, 1), course.holds)


def _worth(tables: Tables, course: Segments) -> float:
    return course_value(tables.contest.picture, course, functools.partial(values_at, tables))
