"""The laws on batches of states. Plans, evaluation and advice see the model through this."""

from collections.abc import Collection
from copy import copy
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.dynamics.laws import PROJECT, Model, chances, silence
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, VERDICTS, State
from poisson_bandits.model.arrays import Flags, Floats, Records
from poisson_bandits.model.problem import Problem

_record = attrgetter(*PROJECT.names or ())


class Dynamics:
    """How one problem unfolds. Columns are projects, in the order of ``names``."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.size = problem, len(problem.projects)
        self.discount_rate, self.entanglement = problem.discount_rate, problem.entanglement
        self.projects: Records = np.array([_record(p) for p in problem.ordered], PROJECT)
        for z, project in enumerate(problem.ordered):
            if not project.uncertain:
                known = self.projects[z]
                known["good_rate"] = known["bad_rate"] = 0.0
                known["needs_proof"] = not project.runnable

    @cached_property
    def names(self) -> list[str]:
        return [project.name for project in self.problem.ordered]

    @property
    def model(self) -> Model:
        return Model(self.projects, self.discount_rate, self.entanglement)

    @property
    def audible(self) -> Flags:
        """The projects of which news can come at the start."""
        audible: Flags = self.projects["good_rate"] + self.projects["bad_rate"] > 0
        return audible

    @property
    def pace(self) -> float:
        """How fast the present ends, by discounting or by the quickest news."""
        rates = self.projects["good_rate"].max(), self.projects["bad_rate"].max()
        return self.discount_rate + float(max(rates))

    @property
    def span(self) -> float:
        """A bound on the expected size of any payoff."""
        p = self.projects
        return float(p["prior"] @ abs(p["reward"]) + p["doubt"] @ abs(p["bad_reward"]))

    def narrowed(self, heard: Collection[int], zero: float = 0.0) -> Self:
        """The dynamics as seen by one who hears only some projects, and counts from that zero."""
        other = copy(self)
        other.projects = projects = self.projects.take(range(self.size))
        projects["reward"] -= zero
        projects["bad_reward"] -= zero
        if muted := [z for z in range(self.size) if z not in heard]:
            projects["good_rate"][muted] = projects["bad_rate"][muted] = 0.0
        return other

    def start(self, count: int = 1) -> State:
        return State.blank(count, self.size)

    def attention(self, segments: Segments) -> Floats:
        """Tied and free attention together."""
        return self.entanglement * segments.exploit + segments.free

    def investigated(self, segments: Segments, state: State) -> Floats:
        """The free attention or, where none is free, the attention tied to projects in doubt."""
        if self.entanglement < 1:
            return segments.free
        in_doubt: Flags = (state.verdicts == OPEN) & self.audible
        return segments.exploit * in_doubt

    def after_silence(self, state: State, segments: Segments, times: Floats) -> State:
        """Each state once its segment has been held for a time with no news."""
        later = state.rows(slice(None))
        later.attention[:] += self.attention(segments) * times[:, None]
        later.time[:] += times
        return later

    def along(self, course: Segments, origin: State) -> State:
        """The state as each segment of a course begins, while no news comes."""
        states = origin.repeated(course.size)
        spent = self.attention(course)[:-1] * course.holds[:-1, None]
        states.attention[1:] += np.cumsum(spent, axis=0)
        states.time[:] += course.starts()
        return states

    def chances(self, state: State) -> tuple[Floats, Floats]:
        """The probabilities that each project is good, and that it is bad."""
        good, bad = np.empty((2, *state.standings.shape))
        _fill_chances(self.projects, state, good, bad)
        return good, bad

    def payoffs(self, state: State) -> Floats:
        """What each project is expected to pay."""
        good, bad = self.chances(state)
        payoffs: Floats = good * self.projects["reward"] + bad * self.projects["bad_reward"]
        return payoffs

    def flows(self, segments: Segments, payoffs: Floats) -> Floats:
        """What each segment earns, net of costs."""
        costs = segments.free @ self.projects["attention_cost"]
        flows: Floats = (segments.exploit * payoffs).sum(axis=-1) - costs
        return flows

    def weights(self, origin: State, later: State) -> Floats:
        """The discount factor times the probability of silence, from one state to later ones."""
        weights: Floats = np.exp(-self.discount_rate * (later.time - origin.time[0]))
        _weigh_silence(self.projects, origin, later, weights)
        return weights

    def problem_at(self, state: State, row: int = 0) -> Problem:
        """The problem that starts in a state."""
        words = {verdict: word for word, verdict in VERDICTS.items()}
        verdicts = zip(self.names, state.verdicts[row].tolist(), strict=True)
        spent = zip(self.names, state.attention[row].tolist(), strict=True)
        return self.problem.after(
            explored={name: attention for name, attention in spent if attention},
            news={name: words[verdict] for name, verdict in verdicts if verdict != OPEN},
        )

    def by_name(self, values: np.ndarray) -> dict[str, float]:
        """A number for each project, keyed by name in the problem's own order."""
        named = dict(zip(self.names, values.tolist(), strict=True))
        return {name: named[name] for name in self.problem.names}

    def with_shares(self, shares: np.ndarray) -> tuple[str, ...]:
        """The names of the projects whose share is not 0."""
        return tuple(self.names[z] for z in shares.nonzero()[0])


@kernel
def _fill_chances(projects: Records, state: State, good: Floats, bad: Floats) -> None:
    for row in range(len(good)):
        for z in range(len(projects)):
            good[row, z], bad[row, z] = chances(projects[z], state.standings[row, z])


@kernel
def _weigh_silence(projects: Records, origin: State, later: State, weights: Floats) -> None:
    for z in range(len(projects)):
        first = origin.standings[0, z]
        good, bad = chances(projects[z], first)
        for row in range(len(weights) if first.verdict == OPEN else 0):
            attention = later.standings[row, z].attention - first.attention
            weights[row] *= silence(projects[z], good, bad, attention)
