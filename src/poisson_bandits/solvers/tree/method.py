"""The method ``tree``: when it applies, how large it may grow, and what it gives back."""

import math
from collections.abc import Sequence
from functools import cached_property

from poisson_bandits.model.terms import DATED
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Report, thread_count, tracking
from poisson_bandits.solvers.method import Alternative, Method, Preview, Task, UnsuitedError
from poisson_bandits.solvers.tree.forest import Forest, crude_edges, estimated_size, falls_apart
from poisson_bandits.solvers.tree.openings import Openings
from poisson_bandits.solvers.tree.search import LIMIT, Search, Size, TooLargeError
from poisson_bandits.solvers.tree.space import MOST_PROJECTS

_UNSIZED = Size(math.inf, 3e6)  # a search is not sized up unless it passes this
_BUDGET = Size(LIMIT.states / 2, 1.2e8)  # 1 GB and some seconds, unless the method was asked for
_LEEWAY = 2.0  # by which a search may pass the budget once begun, since estimates are rough
_PREVIEW = Size(math.inf, 1e5), Size(math.inf, 4e5)  # rough and fine
_NEAR = 4e5, 1e7  # edges of a solved problem whose variants are worth solving too; rough and fine
_VARIANT = 4e6, 5e7  # a date that is moved off the others' measure makes several times as many
_HOPELESS = 10.0  # times too large by a crude count, which knows nothing of what is pruned


class Tree(Method):
    name = "tree"
    terms = DATED

    @classmethod
    def limit(cls, task: Task) -> str | None:
        problem = task.problem
        if problem.has_news:
            return "it has random news, and not dated studies alone"
        if len(problem.projects) > MOST_PROJECTS and not falls_apart(problem):
            return f"it has over {MOST_PROJECTS} projects"
        return None

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        problem, most = task.problem, _PREVIEW[fine]
        if cls.limit(task):
            return None
        if isinstance(task.near, Tree) and task.near._edges <= _NEAR[fine]:
            if problem is task.near.problem:
                return task.near.exact_preview
            most = Size(math.inf, _VARIANT[fine])
        elif crude_edges(problem, problem.projects) > _HOPELESS * most.edges and not falls_apart(
            problem
        ):
            return None
        forest = Forest(problem)
        try:
            npv = sum(search.value(most) for search in forest.searches)
        except TooLargeError:
            return None
        return Openings(forest, npv / task.problem.annuity, forest.rounding)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.policy = forest = self._forest = Forest(task.problem, thread_count(task.threads))
        with tracking(task.progress, "Solving") as report:
            npv = sum(self._solved(search, task.insisted, report) for search in forest.searches)
            report(1.0)
        self.value, self.error = npv / task.problem.annuity, forest.rounding
        self._edges = max(search.size.edges for search in forest.searches)

    @property
    def exact_preview(self) -> Openings:
        return Openings(self._forest, self.value, self.error)

    def find_policy(self) -> Policy:
        return self._forest

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        return self._alternatives

    @cached_property
    def _alternatives(self) -> list[Alternative]:
        return list(self.exact_preview.alternatives())

    def _solved(self, search: Search, insisted: bool, report: Report) -> float:
        try:
            return search.value(_UNSIZED)
        except TooLargeError:
            size = estimated_size(search.dynamics.problem)
        allowed = LIMIT if insisted else _BUDGET
        try:
            if not size.exceeds(
                Size(*(_LEEWAY * most for most in allowed)) if insisted else allowed
            ):
                search.reserve(Size(min(size.states, allowed.states) / _LEEWAY, 0))
                limit = allowed if insisted else Size(*(_LEEWAY * most for most in allowed))
                # The bar slows down, and never fills, if the estimate proves too low.
                return search.value(limit, lambda edges: report(math.tanh(edges / size.edges)))
        except TooLargeError:
            size = Size(*map(max, size, search.size, strict=True))
        needs = (
            f"about {size.states:.1g} states and {size.memory / 2**30:.2g} GB"
            if size.states < math.inf
            else "too many states"
        )
        raise UnsuitedError(f"it needs {needs}, and the limits are 2 GB and some minutes of work")
