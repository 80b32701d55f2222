"""The method ``lattice``: its value, its plan and its bounds."""

import functools
import itertools
import math
from functools import cached_property

import numpy as np

from poisson_bandits.evaluation.course import course_value
from poisson_bandits.evaluation.value import CONFIDENCE, policy_value
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.policies.policy import Policy, Scripted, Segments
from poisson_bandits.policies.tidying import tidy
from poisson_bandits.progress import thread_count
from poisson_bandits.solvers.answer import DEFAULT_TOLERANCES, Answer, Request, error_target
from poisson_bandits.solvers.lattice.lookup import values_at
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.refinement import least_resolution, refine
from poisson_bandits.solvers.lattice.sizes import (
    BUDGET,
    MOST_KEPT,
    drifting_axes,
    finest_within,
    node_counts,
    state_count,
    states,
)
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value

_PLAN_RESOLUTIONS = 1024, 4096
_PLAN_STATES = 1_100_000
_BOUND_WIDTH = 2e-3  # of the stake


class Lattice(Answer):
    method = "lattice"

    @staticmethod
    def obstacle(arrays: Arrays) -> str | None:
        if states(arrays, least_resolution(arrays)) > MOST_KEPT:
            return f"a lattice over its {len(arrays.contenders)} uncertain projects is too large"
        return None

    @classmethod
    def suits(cls, arrays: Arrays) -> bool:
        return len(arrays.contenders) < len(DEFAULT_TOLERANCES) or (
            states(arrays, least_resolution(arrays)) <= BUDGET
        )

    def __init__(self, arrays: Arrays, request: Request) -> None:
        super().__init__(arrays, request)
        gain, self.error, self._nodes = refine(arrays, request)
        self.value = arrays.baseline + min(max(gain, 0.0), arrays.stake)

    @cached_property
    def tables(self) -> Tables:
        """The lattice behind the plan: as large as the value needed, or larger if that is cheap."""
        arrays, (low, high) = self.arrays, _PLAN_RESOLUTIONS
        size = min(max(state_count(self._nodes), _PLAN_STATES), MOST_KEPT)
        resolution = min(finest_within(arrays, size), max([low, *self._nodes]), high)
        resolution = max(resolution, least_resolution(arrays))
        return Tables(arrays, resolution, threads=thread_count(self.threads))

    def find_policy(self) -> Policy:
        arrays, tables = self.arrays, self.tables
        cells = CellPolicy(tables)
        if not drifting_axes(arrays):
            return cells
        slack = max(1e-7, 0.05 / tables.resolution**2) * arrays.stake
        coarse = functools.cache(lambda: Tables(arrays, tables.resolution // 2))
        course, timing = tidy(
            cells.opening,
            functools.partial(_value, tables),
            lambda course: _value(coarse(), course),
            slack=slack + arrays.rounding,
        )
        # Phases too far off to matter are gone, so simulations hand back to the lattice there.
        horizon = -math.log(cells.negligible) / arrays.discount_rate
        if len(cells.opening.holds) > 1:
            course.holds[-1] = horizon
        return Scripted(_twins_in_order(arrays, course), cells, timing)

    def bounds(self) -> tuple[float, float]:
        """The value of the policy, and the two-point lattice."""
        arrays = self.arrays
        if not drifting_axes(arrays):
            return super().bounds()
        achieved = policy_value(self.policy, threads=self.threads)
        lower = max(achieved.value - achieved.error, arrays.baseline - arrays.rounding)

        width = error_target(arrays, _BOUND_WIDTH, self.value)
        finest = finest_within(arrays, math.inf if len(arrays.contenders) <= 2 else BUDGET)
        resolution = min(self.tables.resolution, finest)
        while True:
            nodes = node_counts(arrays, resolution)
            gain = lattice_value(arrays, nodes, range(len(nodes)), self.threads)
            upper = arrays.baseline + min(max(gain, 0.0), arrays.stake) + 10 * arrays.rounding
            excess = (upper - self.value) / width if width else 0.0
            if excess <= 1 or resolution == finest:
                return lower, upper
            resolution = min(math.ceil(1.3 * excess * resolution), finest)

    @property
    def confidence(self) -> float | None:
        sampled = len(self.arrays.contenders) > 2 and drifting_axes(self.arrays)
        return CONFIDENCE if sampled else None

    @property
    def compares_cheaply(self) -> bool:
        return True

    def worth(self, course: Segments) -> tuple[float, float]:
        return self.arrays.baseline + _value(self.tables, course.endless()), self.error


def _twins_in_order(arrays: Arrays, course: Segments) -> Segments:
    """Of identical projects, the earlier is attended to first. Else rounding would decide."""
    order = np.arange(len(arrays.ranked))
    for _, group in itertools.groupby(arrays.contenders, lambda z: arrays.projects[z].item()):
        twins = list(group)
        order[twins] = sorted(twins, key=lambda z: [*-course.free[:, z], *-course.exploit[:, z]])
    return Segments(course.exploit.take(order, 1), course.free.take(order, 1), course.holds)


def _value(tables: Tables, course: Segments) -> float:
    return course_value(tables.arrays, course, functools.partial(values_at, tables))
