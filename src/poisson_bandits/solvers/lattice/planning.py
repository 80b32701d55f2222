"""From a solved problem's lattices to the policy of its plan.

Most plans are a few long phases, which a small lattice shows as well as a large one, since their
switches are then timed by value. So a draft is read first, and kept if it is plain. The fine
lattice is then not solved until something asks what to do after news.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.evaluation.course import Courses
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.policy import Policy, Scripted
from poisson_bandits.policies.tidying import Worth, shortened, tidy
from poisson_bandits.solvers.lattice.lookup import values_at
from poisson_bandits.solvers.lattice.options import scores_at_start
from poisson_bandits.solvers.lattice.policy import CellPolicy, LaterCells
from poisson_bandits.solvers.lattice.refinement import Refined
from poisson_bandits.solvers.lattice.sizes import MOST_KEPT, finest_within, node_counts, state_count
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.scores import IDLE, Scores

_RESOLUTIONS = 1024, 4096  # the usual one of the fine lattice, and the most
_STATES = 1_100_000
# A first move that leads by under this share of the stake, over the resolution squared, is looked
# at again on a finer lattice, of up to so many states.
_CLOSE_CALL, _CLOSE_CALL_STATES = 2.0, 12_000_000
# A phase is dropped if that loses under this share of the stake, or this over the resolution
# squared.
_LEAST_SLACK, _GRID_SLACK = 1e-7, 0.05
LEEWAY = 0.25  # of a tie's width, by which the first move may fall short of the best

_DRAFTS = {1: 128, 2: 96, 3: 32}  # the first resolution, by the number of axes that drift
_DRAFT_STEP = 3  # the ratio of one resolution to the last, and the least of the fine one to any
_DRAFT_SHARE = 1 / 6  # the least, of the resolution that the value needed
# Half of a draft may move a switch by this many square roots of the slack, as a share of its time.
_FIRM = 3.0


def phase_slack(resolution: int) -> float:
    return max(_LEAST_SLACK, _GRID_SLACK / resolution**2)


class Planner:
    """The lattices behind a plan, each solved on first use and never pickled."""

    def __init__(self, contest: Contest, refined: Refined, least: int, threads: int | None) -> None:
        self.contest, self.refined, self._least, self._threads = contest, refined, least, threads
        self._halves: dict[int, Tables] = {}
        nodes = node_counts(contest, refined.resolution, refined.pinned)
        size, (usual, most) = min(max(state_count(nodes), _STATES), MOST_KEPT), _RESOLUTIONS
        self._resolution = max(min(finest_within(contest, size), max([usual, *nodes]), most), least)

    def __reduce__(self) -> tuple[object, ...]:
        return Planner, (self.contest, self.refined, self._least, self._threads)

    @cached_property
    def fine(self) -> Tables:
        """A lattice as large as the value needed, or larger if that is cheap."""
        tables = self._tables(self._resolution)
        if self._doubt(tables) > self.refined.error or self._unsettled(tables):
            finer = min(finest_within(self.contest, _CLOSE_CALL_STATES), 2 * tables.resolution)
            return self._tables(finer) if finer > tables.resolution else tables
        return tables

    @cached_property
    def rougher(self) -> Tables:
        return self._halved(self.fine.resolution)

    @cached_property
    def witness(self) -> Tables:
        """The lattice whose disagreement measures the error in a tie."""
        if self._unsettled(self.fine):  # and no finer one fits, so a nearer one must decide
            return self._tables((3 * self.fine.resolution + 1) // 4)
        return self.rougher

    def scores(self, tables: Tables) -> Scores:
        return scores_at_start(tables, self.refined.error)

    def policy(self) -> Policy:
        """The lattice's policy, with a few readable phases before the first news."""
        return self._drafted() or self._in_full()

    def _drafted(self) -> Policy | None:
        """The plan of the first draft that is plain and sure, if any is."""
        contest, slack = self.contest, self._slack(self._resolution)
        for resolution in self._drafts():
            tables = self._tables(resolution)
            if tables.value <= self._slack(resolution) or self._doubt(tables):
                continue
            course = CellPolicy(tables).opening
            if course.size > 1:
                course = shortened(course, worth := _worth_by(tables), slack).endless()
            later = LaterCells(contest, functools.partial(getattr, self, "fine"))
            if course.size == 1:
                return Scripted(course, later)
            if not _is_plain(course):
                break
            rougher = _worth_by(self._tables(resolution // 2))
            may_begin = functools.partial(_begin_alike, course)  # the first move is clear
            course, timing, shifts = tidy(
                contest.picture, course, worth, rougher, slack=slack, may_begin=may_begin
            )
            if (shifts <= _FIRM * math.sqrt(phase_slack(self._resolution))).all():
                return Scripted(course, later, timing)
        return None

    def _drafts(self) -> Iterator[int]:
        resolution = min(_DRAFTS.get(len(self.contest.drifting), 0), self.refined.resolution)
        while 0 < _DRAFT_STEP * resolution <= self._resolution:
            if resolution >= _DRAFT_SHARE * self.refined.resolution:
                yield resolution
            resolution *= _DRAFT_STEP

    def _in_full(self) -> Policy:
        contest, tables = self.contest, self.fine
        cells, slack = CellPolicy(tables), self._slack(tables.resolution)
        raw = cells.opening
        if tables.value <= slack and raw.free.any():  # then no study may be of any use
            idle = raw._replace(free=np.zeros_like(raw.free)).compacted()
            worth, least = _worth_by(tables), _LEAST_SLACK * self.refined.stake + contest.rounding
            if _first_moves(self.scores(tables), raw)(idle) and worth(idle) >= worth(raw) - least:
                raw = idle
        if raw.size == 1:
            return Scripted(raw, cells)
        rougher = functools.cache(lambda: _worth_by(self.rougher))
        course, timing, _ = tidy(
            contest.picture,
            raw,
            _worth_by(tables),
            lambda course: rougher()(course),
            slack=slack,
            may_begin=_first_moves(self.scores(tables), cells.opening),
        )
        return Scripted(_twins_in_order(contest, course), cells, timing)

    def _doubt(self, tables: Tables) -> float:
        """The doubt about the first move, if it leads by less than that. Otherwise 0."""
        if not self.contest.drifting:
            return 0.0
        doubt = _CLOSE_CALL * self.refined.stake / tables.resolution**2
        return doubt if self.scores(tables).lead_of_best() < doubt else 0.0

    def _unsettled(self, tables: Tables) -> bool:
        """Whether some move ties only because the lattice of half the resolution disagrees."""
        if len(self.contest.drifting) <= 2:  # it has all the nodes that could help
            return False
        fine, rough = self.scores(tables), self.scores(self._halved(tables.resolution))
        return any(fine.unbeaten(role, rough) != fine.unbeaten(role, fine) for role in Move._fields)

    def _halved(self, resolution: int) -> Tables:
        if resolution not in self._halves:
            self._halves = {resolution: self._tables((resolution + 1) // 2)}
        return self._halves[resolution]

    def _slack(self, resolution: int) -> float:
        return phase_slack(resolution) * self.refined.stake + self.contest.rounding

    def _tables(self, resolution: int) -> Tables:
        return Tables(self.contest, resolution, threads=self._threads)


def _is_plain(course: Segments) -> bool:
    """Whether no action comes back, and each switch is of one role. Else a phase may be hidden."""
    actions = list(zip(*(map(bytes, role) for role in course[:2]), strict=True))
    return len(set(actions)) == len(actions) and all(
        before[0] == after[0] or before[1] == after[1]
        for before, after in itertools.pairwise(actions)
    )


def _begin_alike(one: Segments, other: Segments) -> bool:
    return bytes(one.exploit[0]) == bytes(other.exploit[0]) and bytes(one.free[0]) == bytes(
        other.free[0]
    )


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


def _worth_by(tables: Tables) -> Worth:
    """The value of a course, with the tables' values after news. Tidying asks for some twice."""
    courses = Courses(tables.contest.picture, functools.partial(values_at, tables))
    known: dict[bytes, float] = {}

    def worth(course: Segments) -> float:
        exploit, free, holds = course
        if (key := exploit.tobytes() + free.tobytes() + holds.tobytes()) not in known:
            known[key] = courses.value(course)
        return known[key]

    return worth
