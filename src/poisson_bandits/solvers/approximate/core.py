"""The exact plan for a shortlist of the projects with dated studies. No other is ever studied."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.tree.forest import Forest, crude_edges
from poisson_bandits.solvers.tree.search import Size, TooLargeError
from poisson_bandits.solvers.tree.space import MOST_PROJECTS

_LONGEST = 24
_SPARES = 2  # projects that are kept to be run, beyond those that fill the slots today


def by_promise(problem: Problem, views: Records) -> list[str]:
    """The projects that can be learnt about: those under way, and then by the rule's scores."""
    upsides = [p.prior * p.reward for p in problem.ordered]
    ranked = sorted(
        zip(problem.ordered, views["score"].tolist(), upsides, strict=True),
        key=lambda each: (
            not each[0].studies or each[0].studies[0].elapsed is None,
            -each[1],
            -each[2],
        ),
    )
    return [p.name for p, *_ in ranked if p.studies or (p.uncertain and p.good_rate + p.bad_rate)]


def narrowed(problem: Problem, studied: Collection[str], keep: Collection[str] = ()) -> Problem:
    """The problem in which only those are learnt about, without most that would never be run.

    A plan for it earns the same in the whole problem, and never learning does too.
    """
    schedules = Schedules(problem)
    [worths] = schedules.today
    wanted = schedules.best(schedules.today)[0].any(axis=0)
    others = [z for z in np.argsort(-worths, kind="stable") if worths[z] > -math.inf]
    others = [z for z in others if problem.ordered[z].name not in studied]
    wanted[others[: schedules.slots + _SPARES]] = True
    names = {*studied, *keep, *(name for pair in problem.correlations for name in pair)}

    def silenced(p: Project) -> Project:
        rates = dict.fromkeys(("good_rate", "bad_rate", "false_good_rate", "false_bad_rate"), 0.0)
        return p.replace(studies=(), attention_cost=0.0, **rates)

    projects = [
        p if p.name in studied else silenced(p)
        for p, is_wanted in zip(problem.ordered, wanted, strict=True)
        if is_wanted or p.name in names or p.running
        if p.name in studied or p.runnable or p.uncertain
    ]
    settings = ("discount_rate", "entanglement", "horizon", "run_slots", "study_slots")
    return Problem(
        projects or problem.ordered[:1],
        correlations=problem.correlations,
        **{key: getattr(problem, key) for key in settings},
    )


class Narrowed(Policy):
    """A policy for a narrowed problem, followed in the whole one."""

    def __init__(self, dynamics: Dynamics, part: Policy) -> None:
        super().__init__(dynamics)
        self.part, self._columns = part, [dynamics.names.index(n) for n in part.dynamics.names]
        self.negligible, self.alternates = part.negligible, part.alternates

    def act(self, state: State) -> Segments:
        return self._widened(self.part.act(self._within(state)))

    def values(self, state: State) -> Floats:
        return self.part.values(self._within(state))

    def _within(self, state: State) -> State:
        return State(state.standings.take(self._columns, axis=1), state.time)

    def _widened(self, found: Segments) -> Segments:
        segments = Segments.blank(found.size, self.dynamics.size)
        segments.exploit[:, self._columns] = found.exploit
        segments.free[:, self._columns], segments.holds[:] = found.free, found.holds
        return segments


class Core:
    """Constructing it solves it, or raises ``TooLargeError`` after so many edges."""

    def __init__(
        self, problem: Problem, studied: Sequence[str], edges: float, keep: Collection[str] = ()
    ) -> None:
        self.studied = list(studied)
        self.whole = len(studied) == sum(bool(p.studies) for p in problem.projects)
        self.whole &= len(problem.projects) <= MOST_PROJECTS
        part = problem if self.whole else narrowed(problem, studied, keep)
        if len(part.projects) > MOST_PROJECTS:
            raise TooLargeError
        self.forest = Forest(part)
        npv = sum(search.value(Size(math.inf, edges)) for search in self.forest.searches)
        self.value = npv / problem.annuity
        self.edges = sum(search.size.edges for search in self.forest.searches)


def largest_core(problem: Problem, ranked: Sequence[str], edges: float) -> Core | None:
    """That of as many of the first as can be solved with about so many edges."""
    found, growth = None, 1.0
    for count in range(min(len(ranked), _LONGEST) + 1):
        if found and found.edges * growth > 2 * edges:
            break
        try:
            core = Core(problem, ranked[:count], edges)
        except TooLargeError:
            break
        found, growth = core, core.edges / max(found.edges if found else 1, 1000)
    return found


def quick_core(
    problem: Problem, ranked: Sequence[str], edges: float, keep: Collection[str]
) -> Core | None:
    """The same with a count that is guessed from the problem's shape, and so seldom changes."""
    projects, count = [problem.project(name) for name in ranked[:_LONGEST]], 0
    while count < len(projects) and crude_edges(problem, projects[: count + 1]) <= edges:
        count += 1
    for fewer in range(count, -1, -1):
        try:
            return Core(problem, ranked[:fewer], 4 * edges, keep)
        except TooLargeError:
            continue
    return None
