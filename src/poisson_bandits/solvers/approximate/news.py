"""The method ``approximate`` for random news under the wider terms.

One candidate is the best plan that learns about a shortlist only. With few projects, the two-point
lattice over all of them gives a second bound.
"""

from collections.abc import Iterator, Sequence

from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.glance import glance
from poisson_bandits.solvers.approximate.narrowing import Narrowed, narrowed
from poisson_bandits.solvers.approximate.news_market import NewsMarket
from poisson_bandits.solvers.approximate.portfolio import Portfolio
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.lattice.general import shortlist
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.method import General
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.tables import Blueprint
from poisson_bandits.solvers.lattice.sizes import BUDGET
from poisson_bandits.solvers.method import Alternative, Preview, Task

_FEW = 8  # projects to learn about; with more, lattices seldom help and get little work
_PLAN_WORK, _SLIGHT_WORK = 5_000_000, 300_000
_PREVIEWED = 4


class NewsPortfolio(Portfolio):
    terms = General.terms

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return General.limit(task) if task.problem.has_news else "it has no random news"

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        def look(part: Problem, studied: Sequence[str]) -> Preview:
            return shortlist.preview(part, fine, studied)

        if cls.limit(task):
            return None
        return glance(task.problem, fine, keep, lambda ranked: min(len(ranked), _PREVIEWED), look)

    @property
    def shortlist(self) -> Sequence[str]:
        return self._ranked[:_PREVIEWED]

    def rivals(self) -> list[Policy]:
        if not self._among:
            return []
        return [Narrowed(self._dynamics, self._among.policy, self._rule.negligible)]

    def choose(self, trial: Trial) -> None:
        self._among = self._largest_core()
        super().choose(trial)

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        if self._among and isinstance(self._plan, Narrowed):
            return self._among.alternatives(ties_only)
        return self._others

    def upper_bounds(self, report: Report) -> Iterator[float]:
        yield NewsMarket(self._dynamics).upper_bound(lambda done: report(done / 2))
        if len(self._ranked) <= _FEW:
            series = Series(Blueprint(Frame(self.problem)))
            if not series.blueprint.frame.timed and series.fits(1, {}, BUDGET):
                resolution = series.finest_within(BUDGET, {})
                gain = series.two_point(resolution, lambda done: report((1 + done) / 2))
                yield series.baseline + gain + 10 * series.rounding

    def _largest_core(self) -> General | None:
        work, found = _PLAN_WORK if len(self._ranked) <= _FEW else _SLIGHT_WORK, None
        for count in range(1, min(len(self._ranked), _FEW) + 1):
            series = Series(Blueprint(Frame(narrowed(self.problem, self._ranked[:count]))))
            if not series.keeps(series.least_resolution, work):
                break
            found = series.blueprint.frame.problem
        return General(Task(found, threads=self.threads), work) if found else None
