"""The method ``lattice`` for the classic terms: its value, its plan and its bounds."""

import functools
import math
from collections.abc import Sequence
from functools import cached_property

from poisson_bandits.evaluation.quadrature import can_integrate
from poisson_bandits.evaluation.value import CONFIDENCE, policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Report
from poisson_bandits.solvers.classic import Classic
from poisson_bandits.solvers.lattice import shortlist
from poisson_bandits.solvers.lattice.lookup import values_at
from poisson_bandits.solvers.lattice.planning import Planner
from poisson_bandits.solvers.lattice.refinement import Lattices, Schedule, refine
from poisson_bandits.solvers.lattice.sizes import (
    BUDGET,
    MOST_KEPT,
    Pinned,
    fits,
    node_counts,
    states,
)
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value
from poisson_bandits.solvers.method import DEFAULT_TOLERANCES, Preview, Task
from poisson_bandits.solvers.optimum import Outlook
from poisson_bandits.solvers.scores import Scores

# By the number of axes that drift, from one on.
_SCHEDULES = (
    Schedule((8, 16, 32, 64), 128, 4.0, 2.0, 0.25, 16.0, (1.5, 4.0)),
    Schedule((8, 16, 32), 96, 4.0, 2.0, 0.13, 8.0, (1.4, 3.0)),
    Schedule((6, 8, 11, 16), 30, 2.0, 1.5, 0.15, 3.0, (1.3, 2.0)),
    Schedule((4, 6, 8, 11), 11, 2.0, 1.5, 0.15, 3.0, (1.25, 1.7)),
)
_WITH_TERMS = 1.6  # costs and proof bring sharper kinks


def _schedule(drifting: int) -> Schedule:
    return _SCHEDULES[min(drifting, len(_SCHEDULES)) - 1]


def _least_resolution(contest: Contest) -> int:
    """The finest of the lattices that are always solved."""
    return _schedule(len(contest.drifting)).first[-1]


class _Ranked(Lattices):
    convex = True

    def __init__(self, contest: Contest, threads: int | None) -> None:
        self.contest, self.threads = contest, threads
        self.baseline, self.stake = contest.baseline, contest.stake
        self.rounding = contest.rounding + 2e-15 * abs(contest.floor)
        self.drifting, self.kinked = list(contest.drifting), contest.has_costs
        self.schedule = _schedule(len(self.drifting))
        self.caution = _WITH_TERMS if self.kinked else 1.0
        self.budgeted = len(contest.contenders) >= len(DEFAULT_TOLERANCES)
        self.tol = DEFAULT_TOLERANCES[-1 if self.budgeted else len(contest.contenders)]

    def value(self, resolution: int, pinned: Pinned, report: Report | None) -> float:
        nodes = node_counts(self.contest, resolution, pinned)
        return lattice_value(self.contest, nodes, pinned, self.threads, report)

    def fits(self, resolution: int, pinned: Pinned, most_states: float) -> bool:
        return fits(node_counts(self.contest, resolution, pinned), most_states)


class LatticeMethod(Classic):
    name = "lattice"

    @classmethod
    def limit(cls, task: Task) -> str | None:
        contest = task.contest
        if states(contest, _least_resolution(contest)) > MOST_KEPT:
            return f"a lattice over its {len(contest.contenders)} uncertain projects is too large"
        return None

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.problem.terms <= cls.terms and (
            len(task.contest.contenders) < len(DEFAULT_TOLERANCES)
            or states(task.contest, _least_resolution(task.contest)) <= BUDGET
        )

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        return shortlist.preview(task.contest, fine, keep)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._refined = refine(task, _Ranked(self.contest, task.threads))
        self.value, self.error = self.contest.baseline + self._refined.value, self._refined.error

    @property
    def stake(self) -> float:
        return self._refined.stake

    @cached_property
    def shortlist(self) -> Sequence[str]:
        return shortlist.of_previews(self.contest)

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.contest, self._refined, _least_resolution(self.contest), self.threads)

    def find_outlook(self) -> Outlook[Scores]:
        return self._outlook(self._planner.fine)

    @cached_property
    def rougher(self) -> Outlook[Scores]:
        return self._outlook(self._planner.witness) if self.contest.drifting else self.outlook

    def find_policy(self) -> Policy:
        return self._planner.policy()

    def bounds(self) -> tuple[float, float]:
        """The value of the policy, and the two-point lattice."""
        contest = self.contest
        if not contest.drifting:
            return super().bounds()
        achieved = policy_value(self.policy, threads=self.threads)
        most = math.inf if len(contest.contenders) <= 2 else BUDGET
        upper = _Ranked(contest, self.threads).proved_above(
            self.value, self._planner.fine.resolution, most
        )
        return achieved.value - achieved.error, upper

    @property
    def confidence(self) -> float | None:
        sampled = self.contest.drifting and not can_integrate(self.policy)
        return CONFIDENCE if sampled else None

    def _outlook(self, tables: Tables) -> Outlook[Scores]:
        return Outlook(functools.partial(values_at, tables), self._planner.scores(tables))
