"""A policy that was made for one problem, followed while another is the truth.

The agent sees the true news and results, and reads them by her own problem. So she acts exactly as
she planned, and only the chances and the payoffs change.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.fields import RATES
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.text import listing
from poisson_bandits.policies.policy import Policy

_ALL_BUT_CERTAIN = 600.0  # log-odds
_FALSE_RATES = frozenset(RATES[2:])


class Transplanted(Policy):
    """``truth`` may differ in chances, rates, payoffs and costs, but not in what can be done."""

    def __init__(self, policy: Policy, truth: Problem) -> None:
        believed = policy.dynamics.problem
        _check(believed, truth)
        super().__init__(Dynamics(_world(believed, truth)))
        self._own, self.negligible = policy, policy.negligible
        self.compiled, self.alternates = policy.compiled, policy.alternates
        self.stationary = policy.compiled
        self._to_own = [self.dynamics.names.index(name) for name in policy.dynamics.names]
        self._from_own = np.argsort(self._to_own)
        self.opening = self._reordered(policy.opening)

    @property
    def watched(self) -> list[int]:
        return sorted(self._to_own[z] for z in self._own.watched)

    def act(self, state: State) -> Segments:
        own = self._own.dynamics
        seen = State(state.standings.take(self._to_own, axis=1), state.time)
        seen.verdicts[:, ~own.audible] = OPEN
        for z in own.projects["stages"].nonzero()[0].tolist():
            self._reread_results(seen, z)
        return self._reordered(self._own.act(seen))

    def _reread_results(self, state: State, z: int) -> None:
        """Weigh a project's results by the policy's own error rates, in place."""
        column, read = state.standings[:, z], State.blank(*state.standings.shape)
        for stage in range(column["stage"].max(initial=0)):
            rows = column["stage"] > stage
            passed = (column["fails"][rows] >> stage & 1) == 0
            read.standings[rows] = self._own.dynamics.after_news(
                read.rows(rows), z, passed
            ).standings
        for key in ("evidence", "verdict"):
            column[key] = read.standings[key][:, z]

    def _reordered(self, segments: Segments) -> Segments:
        exploit, free = (shares.take(self._from_own, axis=1) for shares in segments[:2])
        return Segments(exploit, free, segments.holds)


def _world(believed: Problem, truth: Problem) -> Problem:
    """The truth, to rounding, in a form whose dynamics keep all that the policy heeds."""
    projects = [_still_in_doubt(believed.project(p.name), p) for p in truth.projects]
    world = truth._with(projects, {})
    vars(world)["terms"] |= believed.terms
    return world


def _still_in_doubt(believed: Project, true: Project) -> Project:
    """The dynamics follow no project that is known or silent, but the agent goes on studying it."""
    if not believed.uncertain:
        return true
    if believed.good_rate + believed.bad_rate and not true.good_rate + true.bad_rate:
        true = true.replace(good_rate=1 / LARGEST, bad_rate=1 / LARGEST)
    if true.uncertain:
        return true
    rates = {key: getattr(true, key) for key in RATES}
    doubted = true.replace(prior=0.5, bad_reward=min(true.bad_reward, true.reward), **rates)
    return doubted.believed(math.copysign(_ALL_BUT_CERTAIN, true.log_odds))


def _check(believed: Problem, truth: Problem) -> None:
    if set(believed.names) != set(truth.names):
        raise InputError(
            f"The policy is for a different problem, with the projects {_names(believed)}. "
            f"This one has {_names(truth)}. Give both the same names."
        )
    for key, own, true in _rules(believed, truth):
        if own != true:
            raise InputError(
                f"The policy is for a different problem, in which {key} is {own!r}. Here it is "
                f"{true!r}, which changes what can be done or heard. Make them equal, or write "
                "the policy as a function."
            )


def _rules(believed: Problem, truth: Problem) -> Iterator[tuple[str, Any, Any]]:
    """Each input that must be the same, with its two values."""

    def both(prefix: str, own: object, true: object, *keys: str) -> Iterator[tuple[str, Any, Any]]:
        return ((prefix + key, getattr(own, key), getattr(true, key)) for key in keys)

    yield from both("", believed, truth, "entanglement", "horizon", "run_slots", "study_slots")
    for own in believed.projects:
        true, name = truth.project(own.name), own.name
        yield from both(f"{name}.", own, true, "needs_proof", "running")
        if _FALSE_RATES & (own.terms | true.terms):  # a state does not keep the order of signals
            yield from both(f"{name}.", own, true, *RATES)
        yield f"the number of studies of {name!r}", len(own.studies), len(true.studies)
        for k, pair in enumerate(zip(own.studies, true.studies, strict=True)):
            yield from both(f"{name}.{own.study_name(k)}.", *pair, "duration", "pilot", "elapsed")


def _names(problem: Problem) -> str:
    return listing(sorted(map(repr, problem.names)))
