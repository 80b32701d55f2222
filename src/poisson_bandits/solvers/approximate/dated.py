"""The method ``approximate`` for dated studies, with the exact plan for a shortlist as a floor."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import DATED
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.unfolding import Unfolding
from poisson_bandits.policies.usual import UsualRule
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.beginnings import begun_with
from poisson_bandits.solvers.approximate.dated_market import DatedMarket
from poisson_bandits.solvers.approximate.glance import glance
from poisson_bandits.solvers.approximate.narrowing import Narrowed, narrowed
from poisson_bandits.solvers.approximate.portfolio import Portfolio
from poisson_bandits.solvers.approximate.rollout import Foresight, Rollouts
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.method import Alternative, Preview, Task
from poisson_bandits.solvers.tree.forest import Forest, crude_edges
from poisson_bandits.solvers.tree.openings import Openings
from poisson_bandits.solvers.tree.search import Size, TooLargeError
from poisson_bandits.solvers.tree.space import MOST_PROJECTS

_FORESEEN = 200  # states in which to look for a better move than the rule's
_LONGEST = 24  # shortlist
_CORE_EDGES = 2e6  # a third of a second
_PREVIEW_EDGES, _CRUDENESS = 3e4, 6.0  # by a crude count, and how many times more there may be


class _Core(NamedTuple):
    """The exact plan that studies only a shortlist."""

    studied: Sequence[str]
    forest: Forest
    value: float

    @property
    def edges(self) -> float:
        return sum(search.size.edges for search in self.forest.searches)

    @property
    def openings(self) -> Openings:
        return Openings(self.forest, self.value, self.forest.rounding)


def _solved(part: Problem, studied: Sequence[str], edges: float) -> _Core | None:
    if len(part.projects) > MOST_PROJECTS:
        return None
    forest = Forest(part)
    try:
        npv = sum(search.value(Size(math.inf, edges)) for search in forest.searches)
    except TooLargeError:
        return None
    return _Core(studied, forest, npv / part.annuity)


class DatedPortfolio(Portfolio):
    terms = DATED

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return "it has random news" if task.problem.has_news else None

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        problem = task.problem

        def most(ranked: Sequence[str]) -> int:
            """A count from the problem's shape, which stays the same as its figures vary."""
            projects = [problem.project(name) for name in ranked[:_LONGEST]]
            counts = range(1, len(projects) + 1)
            return sum(crude_edges(problem, projects[:k]) <= _PREVIEW_EDGES for k in counts)

        def look(part: Problem, studied: Sequence[str]) -> Preview | None:
            core = _solved(part, studied, _CRUDENESS * _PREVIEW_EDGES if studied else math.inf)
            return core.openings if core else None

        if cls.limit(task):
            return None
        return Rollouts.of(Dynamics(problem)) or glance(problem, fine, keep, most, look)

    @property
    def shortlist(self) -> Sequence[str]:
        return self._core.studied if self._core else self._ranked[:1]

    @property
    def assured(self) -> float:
        return self._core.value if self._core else super().assured

    def rivals(self) -> list[Policy]:
        if not self._core:
            return [UsualRule(self._dynamics)]
        first = self._followed(self._core).opening.rows([0])
        return [UsualRule(self._dynamics), begun_with(first, self._guide)[0]]

    def improved(self, trial: Trial) -> Policy:
        unfolding = Unfolding(self._rule, trial.paths) if trial.exact else None
        if not (unfolding and unfolding.complete):
            return self._rule
        results = np.sort(unfolding.states.standings["stage"].sum(axis=1))
        most = results[_FORESEEN] - 1 if len(results) > _FORESEEN else results[-1] + 1
        return Foresight(self._rule, int(most), trial.paths)

    def choose(self, trial: Trial) -> None:
        self._core = self._largest_core()
        if self._is_exact:
            self.choose_safe()
        else:
            super().choose(trial)

    def choose_safe(self) -> None:
        super().choose_safe()
        if self._core:
            self._plan = self._followed(self._core)

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        if self._core and isinstance(self._plan, Narrowed) and not self._others:
            self._others = list(self._core.openings.alternatives())
        return self._others

    def evaluation(self, paths: int, report: Report) -> Evaluation:
        if self._core and isinstance(self._plan, Narrowed):
            return Evaluation(self._core.value, self._core.forest.rounding)
        return super().evaluation(paths, report)

    def upper_bounds(self, report: Report) -> Iterator[float]:
        if self._core and self._is_exact:
            yield self._core.value + self._core.forest.rounding
        else:
            yield DatedMarket(self._dynamics).upper_bound(report)

    @property
    def _is_exact(self) -> bool:
        whole = len(self.problem.projects) <= MOST_PROJECTS
        return whole and self._core is not None and len(self._core.studied) == len(self._ranked)

    def _followed(self, core: _Core) -> Narrowed:
        return Narrowed(self._dynamics, core.forest, self._rule.negligible)

    def _largest_core(self) -> _Core | None:
        problem, found, growth = self.problem, None, 1.0
        for count in range(min(len(self._ranked), _LONGEST) + 1):
            if found and found.edges * growth > 2 * _CORE_EDGES:
                break
            studied = self._ranked[:count]
            whole = count == len(self._ranked) and len(problem.projects) <= MOST_PROJECTS
            core = _solved(problem if whole else narrowed(problem, studied), studied, _CORE_EDGES)
            if not core:
                break
            found, growth = core, core.edges / max(found.edges if found else 0, 1000)
        return found
