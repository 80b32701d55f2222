"""The method ``lattice`` for random news under the wider terms."""

import functools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.evaluation.course import course_value
from poisson_bandits.evaluation.quadrature import can_integrate
from poisson_bandits.evaluation.value import CONFIDENCE, policy_value
from poisson_bandits.model.terms import CLASSIC, MIXED, NEWS, unsupported
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.lattice.general import shortlist
from poisson_bandits.solvers.lattice.general.frame import Frame, members
from poisson_bandits.solvers.lattice.general.lookup import Guide, values_at
from poisson_bandits.solvers.lattice.general.moves import Moves
from poisson_bandits.solvers.lattice.general.planning import first_sets, tidy_policy
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables
from poisson_bandits.solvers.lattice.refinement import refine
from poisson_bandits.solvers.lattice.sizes import BUDGET, finest_that
from poisson_bandits.solvers.method import Alternative, Preview, Task, UnsuitedError
from poisson_bandits.solvers.optimum import Optimum, Other, Outlook

_PLAN_RESOLUTION, _PLAN_WORK = 1024, 400_000
_BOUND_WORK = 10_000_000


class General(Optimum[Moves]):
    name = "lattice"
    terms = NEWS | MIXED

    @classmethod
    def limit(cls, task: Task) -> str | None:
        terms = task.problem.terms
        if terms <= CLASSIC:
            return "the classic terms have a faster lattice"
        if "studies" in terms and (reason := unsupported(terms, MIXED)):
            return f"{reason} beside dated studies"
        return None

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.problem.has_news and super().suits(task)

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        few = cls.suits(task) and len(task.problem.projects) <= shortlist.MOST_PROJECTS
        return shortlist.preview(task.problem, fine, keep) if few else None

    def __init__(self, task: Task, budget: float | None = None) -> None:
        """A ``budget`` limits the work on one lattice, whatever the error."""
        super().__init__(task)
        self._series = series = Series(Blueprint(frame := Frame(task.problem)), budget)
        if not series.keeps(series.least_resolution, math.inf if task.insisted else BUDGET):
            raise UnsuitedError(
                f"a lattice over its {len(frame.learnt)} uncertain projects, and the "
                f"{frame.mode_count:,} sets that can be running, is too large"
            )
        self._refined, self.rounding = refine(task, series), series.rounding
        self.value, self.error = series.baseline + self._refined.value, self._refined.error

    @property
    def stake(self) -> float:
        return self._refined.stake

    @property
    def resolution(self) -> int:
        """That of the last lattice that the value needed."""
        return self._refined.resolution

    @property
    def picture(self) -> Dynamics:
        return self._series.blueprint.frame.picture

    @cached_property
    def shortlist(self) -> Sequence[str]:
        return shortlist.of_previews(self.problem)

    @cached_property
    def tables(self) -> Tables:
        """The lattice behind the plan: as large as the value needed, or larger if that is cheap."""
        series = self._series
        cheap = min(series.finest_within(_PLAN_WORK, {}), _PLAN_RESOLUTION)
        resolution = min(max(self.resolution, cheap), finest_that(series.keeps))
        return Tables(series.blueprint, resolution, kept=True)

    def find_outlook(self) -> Outlook[Moves]:
        return self._outlook(self.tables)

    @cached_property
    def rougher(self) -> Outlook[Moves]:
        if not self._series.drifting:
            return self.outlook
        halved = (self.tables.resolution + 1) // 2
        return self._outlook(Tables(self._series.blueprint, halved, kept=True))

    def find_policy(self) -> Policy:
        def rougher(course: Segments) -> float:
            return course_value(self.picture, course, self.rougher.values)

        return tidy_policy(self.tables, self.outlook.scores, self.worth, rougher, self.stake)

    def bounds(self) -> tuple[float, float]:
        if not self._series.drifting:
            return super().bounds()
        achieved = policy_value(self.policy, threads=self.threads)
        return achieved.value - achieved.error, self._upper_bound()

    def _upper_bound(self) -> float:
        """The two-point lattice. With a date that proves nothing, and the estimate stands in."""
        series, upper = self._series, self.value + self.error
        if series.drifting and not series.blueprint.frame.timed:
            upper = series.proved_above(self.value, self.tables.resolution, _BOUND_WORK)
        return min(upper, self.problem.full_information + self.rounding)

    @property
    def confidence(self) -> float | None:
        return CONFIDENCE if self._series.drifting and not can_integrate(self.policy) else None

    def others(self) -> Iterator[Other]:
        """The moves that differ from the plan's first in one project."""
        fine, rough, ordered = self.outlook.scores, self.rougher.scores, self.problem.ordered
        shared = first_sets(self.policy.opening)
        own = fine.best_within(shared)
        for other in fine.near(own):
            role = "run" if other.run != own.run else "investigate"
            ours, theirs = getattr(own, role), getattr(other, role)
            added, changed = members(theirs & ~ours), [ordered[z] for z in members(ours ^ theirs)]
            # To investigate less is another move only if that saves something.
            saves = role == "run" or changed[0].attention_cost or changed[0].studies
            if fine.within(other, shared) or not (added or saves):
                continue
            gap, hazard = fine.gap(own, other), fine.hazard(own, other)
            error = 2 * abs(gap - rough.gap(own, other)) + self.rounding
            tied = gap <= error + fine.noise * hazard / (1 / self.problem.annuity + hazard)
            # What to run is no question if that costs nothing to change, and reveals nothing.
            if tied or role == "investigate" or hazard or any(p.launch_cost for p in changed):
                teams = (None if a == b else members(b) for a, b in zip(own, other, strict=True))
                yield Other(-gap, tied, role, added[0] if added else -1, hazard, tuple(teams))

    def spell_on(self, other: Other, planned: Segments) -> Segments:
        spell = planned.rows(list(range(planned.size)))
        wholes = 1.0, 1.0 - self.picture.entanglement
        for shares, team, whole in zip(spell[:2], other.teams, wholes, strict=True):
            if team is not None:
                shares[:] = whole * np.isin(range(self.picture.size), team)
        if self.picture.projects["stages"][spell.free[0] > 0].any():  # it lasts until the result
            first = spell.rows([0])
            return first._replace(holds=self.picture.time_to_event(self.picture.start(), first))
        return spell

    def named(
        self, other: Other, spell: Segments, loss: float, error: float, tied: bool
    ) -> Alternative:
        moves, role = self.outlook.scores, other.role
        move = moves.named(moves.best_within(first_sets(spell)))
        name = self.picture.names[other.project] if other.project >= 0 else ""
        role = (
            "investigate" if self.picture.entanglement == 1 and name in move.investigate else role
        )
        return Alternative(role, name, move, math.fsum(spell.holds), loss, error, bool(tied))

    def _outlook(self, tables: Tables) -> Outlook[Moves]:
        values = functools.partial(values_at, tables, Guide.of(tables))
        return Outlook(values, Moves(tables, self.error))
