"""A problem's general lattices, as ``refine`` sees them."""

import math

from poisson_bandits.progress import Report
from poisson_bandits.solvers.lattice.general.sweep import MOST_AXES, STUDIES
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables
from poisson_bandits.solvers.lattice.refinement import Lattices, Schedule
from poisson_bandits.solvers.lattice.sizes import MOST_IN_MEMORY, Pinned

# By the number of axes: one for each project with random news, and one for a date.
_TOLERANCES = (1e-4, 1e-4, 1e-4, 1e-3, 3e-3)
# By the number of those that take more nodes as the resolution grows, from one on.
_SCHEDULES = (
    Schedule((8, 16, 32, 64), 64, 4.0, 2.0, 0.25, 16.0, (1.5, 4.0)),
    Schedule((13, 26, 52), 52, 3.0, 2.0, 0.2, 4.0, (1.4, 3.0)),
    Schedule((6, 8, 11, 16), 16, 2.0, 1.5, 0.15, 3.0, (1.3, 2.0)),
    Schedule((4, 6, 8, 11), 11, 2.0, 1.5, 0.15, 3.0, (1.25, 1.7)),
    Schedule((3, 4, 5, 6), 6, 2.0, 1.5, 0.15, 2.0, (1.2, 1.5)),
)
_MOST_KEPT = 50_000_000  # states with their values and choices: 0.8 GB
_MOST_WORK = 200_000_000  # some seconds
_MOST_RESOLUTION, _MOST_MODES = 2**15, 2**13


class Series(Lattices):
    convex, kinked, caution = False, True, 1.0

    def __init__(self, blueprint: Blueprint, budget: float | None = None) -> None:
        self.blueprint, frame, self._budget = blueprint, blueprint.frame, budget or _MOST_WORK
        self.baseline, self.stake = frame.problem.never_learning, frame.problem.stake
        self.rounding = blueprint.rounding
        self.drifting = blueprint.drifting
        axes = len(frame.learnt) - len(blueprint.dated) + frame.timed
        self.budgeted = axes >= len(_TOLERANCES) or bool(budget)
        self.tol = _TOLERANCES[min(axes, len(_TOLERANCES) - 1)]
        self.schedule = _SCHEDULES[min(len(self.drifting), len(_SCHEDULES)) - 1]

    @property
    def least_resolution(self) -> int:
        """The finest of the lattices that are always solved."""
        return self.schedule.first[-1]

    def value(self, resolution: int, pinned: Pinned, report: Report | None) -> float:
        """With any axes pinned, all have two-point differences."""
        tables = Tables(self.blueprint, resolution, second_order=not pinned, report=report)
        return tables.value + bool(pinned) * tables.unsettled - self.baseline

    def fits(self, resolution: int, pinned: Pinned, most_states: float) -> bool:
        blueprint, frame = self.blueprint, self.blueprint.frame
        return (
            resolution <= _MOST_RESOLUTION
            and len(frame.learnt) <= MOST_AXES
            and len(frame.players) <= STUDIES
            and frame.mode_count <= _MOST_MODES
            and blueprint.work(resolution) <= min(most_states, self._budget)
            and blueprint.memory(resolution) <= MOST_IN_MEMORY
        )

    def keeps(self, resolution: int, most_work: float = math.inf) -> bool:
        """Whether it fits when it is kept whole."""
        fits = self.fits(resolution, {}, most_work)
        return fits and math.prod(self.blueprint.states(resolution)) <= _MOST_KEPT
