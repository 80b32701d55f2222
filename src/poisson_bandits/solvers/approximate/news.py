"""The method ``approximate`` for random news under the wider terms.

The plan is the best one that learns about a shortlist only. The bound is the two-point lattice over
all the projects, with as many nodes as fit.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.schedule import Schedule
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.bracket import Bracket
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.method import General
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.shortlist import shortlisted
from poisson_bandits.solvers.lattice.general.tables import Blueprint
from poisson_bandits.solvers.lattice.sizes import BUDGET
from poisson_bandits.solvers.method import Alternative, Task

_PLAN_WORK = 5_000_000


class Shortlisted(Bracket):
    terms = General.terms

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return General.limit(task) if task.problem.has_news else "it has no random news"

    @cached_property
    def shortlist(self) -> Sequence[str]:
        return self._among.shortlist

    def choose(self, trial: Trial) -> None:
        def fits(blueprint: Blueprint) -> bool:
            series = Series(blueprint)
            return series.keeps(series.least_resolution, _PLAN_WORK)

        task = Task(self.problem, threads=self.threads)
        self._among = General(task, shortlisted(self.problem, fits)[0], _PLAN_WORK)
        self._safe = False

    def choose_safe(self) -> None:
        self._safe = True
        del self.policy

    def upper_bounds(self, report: Report) -> Iterator[float]:
        series = Series(Blueprint(Frame(self.problem)))
        if not series.blueprint.frame.timed and series.fits(1, {}, BUDGET):
            gain = series.two_point(series.finest_within(BUDGET, {}), report)
            yield series.baseline + gain + 10 * series.rounding

    def find_policy(self) -> Policy:
        return Schedule(Dynamics(self.problem)) if self._safe else self._among.policy

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        return [] if self._safe else self._among.alternatives(ties_only)
