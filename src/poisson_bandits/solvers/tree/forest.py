"""The searches behind a problem: one, or one for each project where slots never bind."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.fields import TRUE_RATES
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.yardsticks import ROUNDING
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.tree.clock import timed
from poisson_bandits.solvers.tree.search import Search, Size, TooLargeError

_SAMPLE = Size(math.inf, 1e6)  # the largest part of a problem that is solved in order to size it


class Forest(Policy):
    """The optimal policy. It solves whatever states it meets, on or off its own path."""

    def __init__(self, problem: Problem, threads: int = 1) -> None:
        problem, self.clock = timed(problem)
        super().__init__(Dynamics(problem))
        parts = [(self.dynamics, np.arange(self.dynamics.size))]
        if falls_apart(problem):
            settings = {
                key: getattr(problem, key) for key in ("discount_rate", "entanglement", "horizon")
            }
            alone = (Problem([project], run_slots=2, **settings) for project in problem.ordered)
            parts = [(Dynamics(part), np.array([z])) for z, part in enumerate(alone)]
        self.searches = [
            Search(dynamics, self.clock, columns, threads) for dynamics, columns in parts
        ]

    def __reduce__(self) -> tuple[object, ...]:
        return Forest, (self.dynamics.problem,)

    @property
    def rounding(self) -> float:
        """The error of its values, as flows."""
        dynamics = self.dynamics
        sums = dynamics.model.studies["cost"].sum() + dynamics.projects["launch_cost"].sum()
        return 10 * ROUNDING * (dynamics.span + float(sums) / dynamics.problem.annuity)

    def act(self, state: State) -> Segments:
        return self._decided(state)[0]

    def values(self, state: State) -> Floats:
        return self._decided(state)[1]

    def _decided(self, state: State) -> tuple[Segments, Floats]:
        segments, values = Segments.blank(*state.standings.shape), np.zeros(state.size)
        segments.holds[:] = math.inf
        for search in self.searches:
            search.decide(state, segments, values)
        return segments, values


def falls_apart(problem: Problem) -> bool:
    """Whether each project can be planned for on its own."""
    waiting = sum(not all(study.pilot for study in p.studies) for p in problem.projects)
    free = problem.entanglement == 1 or problem.study_slots >= waiting
    return free and problem.run_slots >= len(problem.projects) > 1 and not problem.prior


def crude_edges(problem: Problem, projects: Sequence[Project]) -> float:
    """About how large the search is if only those are studied, from their shapes alone."""
    studied = [p for p in projects if p.studies]
    nodes = math.prod(
        len(p.studies) + 1.5 if p.needs_proof else 2.0 ** (len(p.studies) + 1) - 1.3
        for p in studied
    )
    overlaps = (1 + len(studied) / 2) ** min(problem.study_slots, len(studied) / 2, 20)
    dates = 4 if problem.terms & {"horizon", "expires"} else 1
    launches = (
        (1 + len(studied)) ** min(problem.run_slots, 2) if "launch_cost" in problem.terms else 1
    )
    return float(nodes * overlaps * dates * launches)


def estimated_size(problem: Problem) -> Size:
    """How large the search would be, from how it grows as studied projects are added."""
    studied = [p for p in problem.ordered if p.studies]
    # Each part has projects from all over the order.
    studied = [studied[k] for k in sorted(range(len(studied)), key=lambda k: f"{k:08b}"[::-1])]
    sizes: list[Size] = []
    for count in range(1, len(studied) + 1):
        rest = studied[count:]
        changes = {f"{p.name}.studies": () for p in rest} | {
            f"{p.name}.launch_cost": 0 for p in rest
        }
        changes |= {f"{p.name}.{rate}": 0 for p in rest for rate in TRUE_RATES}
        with contextlib.suppress(InputError):
            [search, *_] = Forest(problem.replace(changes)).searches
            try:
                search.value(_SAMPLE)
            except TooLargeError:
                break
            sizes.append(search.size)
    if len(sizes) < 3:
        return Size(math.inf, math.inf)
    steps = (len(studied) - len(sizes)) / 2
    return Size(
        *(
            last * max(last / early, 1) ** steps
            for early, last in zip(sizes[-3], sizes[-1], strict=True)
        )
    )
