"""From a problem with many projects to one with a shortlist, and from its policy back."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.fields import RATES
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.policy import Policy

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


def narrowed(
    problem: Problem,
    studied: Collection[str],
    keep: Collection[str] = (),
    settled: Move | None = None,
) -> Problem:
    """The problem in which only those are learnt about, without most that would never be run.

    A plan for it earns the same in the whole problem, and never learning does too. That is so only
    roughly if part of the move is ``settled``: its slots go, as do the correlations of the others.
    """
    taken, correlations = settled or Move((), ()), dict(problem.correlations)
    if settled:
        near = {*studied, *keep} - {*taken.run}
        correlations = {pair: x for pair, x in correlations.items() if near.issuperset(pair)}
    schedules = Schedules(problem)
    [worths] = schedules.today
    run = schedules.best(schedules.today)[0]
    wanted = run[0] if settled else run.any(axis=0)
    others = [z for z in np.argsort(-worths, kind="stable") if worths[z] > -math.inf]
    others = [z for z in others if problem.ordered[z].name not in studied]
    if problem.run_slots == 1 or problem.run_slots < len(worths):
        wanted[others[: schedules.slots + _SPARES]] = True
    names = {*studied, *keep, *(name for pair in correlations for name in pair)}
    run_slots = max(problem.run_slots - len(taken.run), min(problem.run_slots, 2))
    study_slots = problem.study_slots - len(taken.investigate)

    projects, running = [], 0
    for p, is_wanted in zip(problem.ordered, wanted, strict=True):
        if (is_wanted or p.name in names or p.running) and p.name not in taken.run:
            running += p.running
            changes: dict[str, object] = {"running": False} if running > run_slots else {}
            if p.name not in studied:
                changes |= {"studies": (), "attention_cost": 0.0, **dict.fromkeys(RATES, 0.0)}
            if p.name in studied or p.runnable or p.uncertain:
                projects.append(p.replace(**changes) if changes else p)
    return Problem(
        projects or [Project.safe(problem.ordered[0].name, reward=0.0)],
        discount_rate=problem.discount_rate,
        entanglement=problem.entanglement,
        horizon=problem.horizon,
        run_slots=run_slots,
        study_slots=study_slots,
        correlations=correlations,
    )


class Narrowed(Policy):
    """A policy for a narrowed problem, followed in the whole one."""

    def __init__(self, dynamics: Dynamics, part: Policy, negligible: float) -> None:
        super().__init__(dynamics)
        self.negligible = negligible
        self.part, self._columns = part, [dynamics.names.index(n) for n in part.dynamics.names]
        self.alternates = part.alternates

    def act(self, state: State) -> Segments:
        return self._widened(self.part.act(self._within(state)))

    def values(self, state: State) -> Floats:
        return self.part.values(self._within(state))

    @cached_property
    def opening(self) -> Segments:
        return self._widened(self.part.opening)

    @property
    def timing(self) -> Floats:
        return self.part.timing

    @property
    def watched(self) -> list[int]:
        return sorted(self._columns[z] for z in self.part.watched)

    def _within(self, state: State) -> State:
        return State(state.standings.take(self._columns, axis=1), state.time)

    def _widened(self, found: Segments) -> Segments:
        segments = Segments.blank(found.size, self.dynamics.size)
        segments.exploit[:, self._columns] = found.exploit
        segments.free[:, self._columns], segments.holds[:] = found.free, found.holds
        return segments
