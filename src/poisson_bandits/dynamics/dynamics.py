"""The laws on batches of states. Plans, evaluation and advice see the model through this."""

import itertools
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.records import PROJECT, Model, project_record, study_records
from poisson_bandits.dynamics.segments import Segments, changes
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Flags, Floats, Integers, Records
from poisson_bandits.model.links import UNLINKED
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import CLASSIC


class Options(NamedTuple):
    """What is open to each project in each state."""

    may_run: Flags
    has_study: Flags
    time_to_result: Floats
    """Infinite unless a study is under way."""
    due: Flags


class Dynamics:
    """How one problem unfolds. Columns are projects, in the order of ``names``.

    A method may look at it as one who hears only some projects, and counts payoffs from a zero.
    """

    def __init__(
        self, problem: Problem, heard: Collection[int] | None = None, zero: float = 0.0
    ) -> None:
        self.problem, self.size = problem, len(problem.projects)
        self.dated, self.discount_rate = "studies" in problem.terms, problem.discount_rate
        self.entanglement = 0.0 if self.dated else problem.entanglement
        self.names = [project.name for project in problem.ordered]
        self._heard, self._zero = heard, zero

    @cached_property
    def projects(self) -> Records:
        heard, ordered = self._heard, enumerate(self.problem.ordered)
        records = [project_record(p, self._zero, heard is None or z in heard) for z, p in ordered]
        return np.array(records, PROJECT)

    @cached_property
    def model(self) -> Model:
        problem, most = self.problem, self.size + 1
        return Model(
            self.projects,
            study_records(problem),
            problem.prior.links if problem.prior else UNLINKED,
            self.discount_rate,
            self.entanglement,
            problem.horizon,
            problem.annuity,
            int(min(problem.run_slots, most)),
            int(min(problem.study_slots, most)),
        )

    @cached_property
    def audible(self) -> Flags:
        """The projects of which news can come at the start."""
        audible: Flags = self.projects["good_rate"] + self.projects["bad_rate"] > 0
        return audible

    @cached_property
    def pace(self) -> float:
        """How fast the present ends: by discounting, the horizon or the quickest news."""
        p = self.projects
        rates = p["good_rate"] + p["false_bad_rate"], p["bad_rate"] + p["false_good_rate"]
        return self.discount_rate + 1 / self.problem.horizon + float(np.max(rates))

    @property
    def span(self) -> float:
        """A bound on the expected size of any payoff."""
        p = self.projects
        return float(p["prior"] @ abs(p["reward"]) + p["doubt"] @ abs(p["bad_reward"]))

    def start(self, count: int = 1) -> State:
        state = State.blank(count, self.size)
        for z, project in enumerate(() if self.problem.terms <= CLASSIC else self.problem.ordered):
            state.standings["running"][:, z] = project.running
            if project.studies and project.studies[0].elapsed is not None:
                state.standings["under_way"][:, z] = True
                state.attention[:, z] = project.studies[0].elapsed
        return state

    def attention(self, segments: Segments) -> Floats:
        """Tied and free attention together."""
        return self.entanglement * segments.exploit + segments.free

    def investigated(self, segments: Segments, state: State) -> Floats:
        """The free attention or, where none is free, the attention tied to projects in doubt."""
        if self.entanglement < 1:
            return segments.free
        in_doubt: Flags = (state.verdicts == OPEN) & self.audible
        return segments.exploit * in_doubt

    def options(self, state: State) -> Options:
        shape = state.standings.shape
        found = Options(
            np.empty(shape, bool), np.empty(shape, bool), np.empty(shape), np.empty(shape, bool)
        )
        _fill_options(self.model, state, found)
        return found

    def committed(self, state: State, segments: Segments) -> tuple[State, Floats, Floats]:
        """Each state once its segment has begun, and what that costs in launches and in studies."""
        begun, (launches, studies) = state.rows(slice(None)), np.empty((2, state.size))
        _commit(self.model, begun, segments, launches, studies)
        return begun, launches, studies

    def after_silence(self, state: State, segments: Segments, times: Floats) -> State:
        """Each state once its segment has been held for a time with no news or result."""
        if self.problem.terms <= CLASSIC:
            later = state.rows(slice(None))
        else:
            later, _, _ = self.committed(state, segments)
        later.attention[:] += self.attention(segments) * times[:, None]
        later.time[:] += times
        return later

    def after_news(self, state: State, projects: Integers | int, good: Flags | bool) -> State:
        """Each state after good or bad news of a project or, if it is dated, a pass or a fail."""
        later = state.rows(slice(None))
        _hear(self.model, later, np.full(state.size, projects), np.full(state.size, good))
        return later

    def along(self, course: Segments, origin: State) -> State:
        """The state as each segment of a course begins, while no news or result comes."""
        staged = np.flatnonzero(self.projects["stages"])
        if not (self.dated and course.free[:-1, staged].any()):
            states = origin.repeated(course.size)
            spent = self.attention(course)[:-1] * course.holds[:-1, None]
            states.attention[1:] += np.cumsum(spent, axis=0)
            states.time[:] += course.starts()
            if not self.problem.terms <= CLASSIC:
                states.standings["running"][1:] = course.exploit[:-1] > 0
                states.standings["under_way"][1:], states.attention[1:, staged] = False, 0.0
            return states
        parts = [origin]
        for k in range(course.size - 1):
            parts.append(self.after_silence(parts[-1], course.rows([k]), course.holds[[k]]))
        return State.joined(parts)

    def commitments(self, course: Segments) -> Integers:
        """For each segment, how often a project with a launch cost has started or stopped by then.

        Such a project is run whole or not at all, so no share may be averaged across those times.
        """
        if "launch_cost" not in self.problem.terms:
            return np.ones(course.size, np.int64)
        whole = course.exploit[:, self.projects["launch_cost"] > 0] > 0
        counts: Integers = np.searchsorted(changes(whole), range(course.size), side="right")
        return counts

    def chances(self, state: State) -> tuple[Floats, Floats]:
        """The probabilities that each project is good, and that it is bad."""
        return self._believed(state)[:2]

    def scales(self, state: State) -> Floats:
        """How much likelier each state's news was than if the projects were independent."""
        return self._believed(state)[2]

    def payoffs(self, state: State) -> Floats:
        """What each project is expected to pay, were it not to expire."""
        good, bad = self.chances(state)
        payoffs: Floats = good * self.projects["reward"] + bad * self.projects["bad_reward"]
        return payoffs

    def flows(self, segments: Segments, payoffs: Floats) -> Floats:
        """What each segment earns per unit of time, net of the costs of attention."""
        costs = segments.free @ self.projects["attention_cost"]
        flows: Floats = (segments.exploit * payoffs).sum(axis=-1) - costs
        return flows

    def earnings(self, state: State, segments: Segments, lapses: Floats) -> Floats:
        """What each segment is expected to earn over a lapse in which no belief moves, as of
        then."""
        _, launches, studies = self.committed(state, segments)
        earned: Floats = -launches - studies
        _earn(self.model, state, segments.exploit * self.payoffs(state), lapses, earned)
        return earned

    def result_chances(self, state: State, projects: Integers) -> tuple[Floats, Floats]:
        """The chances that a project's study passes, and that it fails, in each state."""
        rows = np.arange(state.size)
        good, bad = (chance[rows, projects] for chance in self.chances(state))
        studies = self.model.studies[projects, state.standings["stage"][rows, projects]]
        if_good, if_bad = studies["pass_if_good"], studies["pass_if_bad"]
        return good * if_good + bad * if_bad, good * (1 - if_good) + bad * (1 - if_bad)

    def weights(self, origin: State, later: State) -> Floats:
        """The discount factor times the probability of silence, from one state to later ones."""
        weights: Floats = np.exp(-self.discount_rate * (later.time - origin.time[0]))
        _weigh_silence(self.projects, origin, later, weights)
        if self.problem.prior:
            weights *= self.scales(later) / self.scales(origin)
        return weights

    def problem_at(self, state: State, row: int = 0) -> Problem:
        """The problem that starts in a state."""
        past: dict[str, Any] = {"explored": {}, "signals": {}, "under_way": {}}
        past["results"] = self.results(state.standings[row])
        for project, standing in zip(self.problem.ordered, state.standings[row], strict=True):
            name, attention = project.name, float(standing["attention"])
            if project.studies:
                past["under_way"] |= {name: attention} if standing["under_way"] else {}
            elif standing["verdict"] != OPEN:
                past["signals"][name] = {"good" if standing["verdict"] > 0 else "bad": 1}
            elif attention:
                past["explored"][name] = attention
                past["signals"][name] = {
                    kind: int(standing[f"{kind}_signals"]) for kind in ("good", "bad")
                }
        if not self.problem.terms <= CLASSIC:
            running = state.standings["running"][row]
            if running.sum() > self.problem.run_slots:  # those that share a slot launch for free
                running = running & (self.projects["launch_cost"] > 0)
            past["running"] = self.with_shares(running)
        return self.problem.after(**past, elapsed=float(state.time[row]))

    def results(self, standings: Records) -> dict[str, tuple[str, ...]]:
        """Each dated project's results so far, in one state."""
        return {
            self.names[z]: tuple(
                "fail" if standings[z]["fails"] >> stage & 1 else "pass"
                for stage in range(standings[z]["stage"])
            )
            for z in (self.projects["stages"].nonzero()[0] if self.dated else ())
        }

    def time_to_event(self, state: State, segments: Segments) -> Floats:
        """How long each segment could last before a result or the horizon comes."""
        left: Floats = self.problem.horizon - state.time
        if not self.dated:
            return left
        results = self.options(self.committed(state, segments)[0]).time_to_result
        np.minimum(left, results.min(axis=1), out=left)
        return left

    def by_name(self, values: np.ndarray) -> dict[str, float]:
        """A number for each project, keyed by name in the problem's own order."""
        named = dict(zip(self.names, values.tolist(), strict=True))
        return {project.name: named[project.name] for project in self.problem.projects}

    def with_shares(self, shares: np.ndarray) -> tuple[str, ...]:
        """The names of the projects whose share is not 0."""
        return tuple(itertools.compress(self.names, shares.tolist()))

    def _believed(self, state: State) -> tuple[Floats, Floats, Floats]:
        """Both chances, and what ``laws.correlate`` returns."""
        (good, bad), scales = np.empty((2, *state.standings.shape)), np.ones(state.size)
        _fill_chances(self.projects, state, good, bad)
        if self.problem.prior:
            _correlate(self.model, good, bad, self.model.links.room, scales)
        return good, bad, scales


@kernel
def _fill_chances(projects: Records, state: State, good: Floats, bad: Floats) -> None:
    for row in range(len(good)):
        for z in range(len(projects)):
            good[row, z], bad[row, z] = laws.chances(projects[z], state.standings[row, z])


@kernel
def _correlate(model: Model, good: Floats, bad: Floats, room: Floats, scales: Floats) -> None:
    for row in range(len(good)):
        scales[row] = laws.correlate(model, good[row], bad[row], room)


@kernel
def _weigh_silence(projects: Records, origin: State, later: State, weights: Floats) -> None:
    for z in range(len(projects)):
        first = origin.standings[0, z]
        good, bad = laws.chances(projects[z], first)
        for row in range(len(weights) if first.verdict == OPEN else 0):
            attention = later.standings[row, z].attention - first.attention
            weights[row] *= laws.silence(projects[z], good, bad, attention)


@kernel
def _fill_options(model: Model, state: State, found: Options) -> None:
    for row in range(len(state.time)):
        for z in range(len(model.projects)):
            project, standing = model.projects[z], state.standings[row, z]
            found.may_run[row, z] = laws.may_be_run(project, standing)
            found.has_study[row, z] = laws.has_study(project, standing)
            found.time_to_result[row, z] = laws.time_to_result(model, z, standing)
            found.due[row, z] = laws.is_due(model, z, standing)


@kernel
def _commit(
    model: Model, state: State, segments: Segments, launches: Floats, studies: Floats
) -> None:
    for row in range(len(launches)):
        launches[row], studies[row] = laws.commit(model, state.standings[row], segments, row)


@kernel
def _earn(model: Model, state: State, flows: Floats, lapses: Floats, earned: Floats) -> None:
    for row in range(len(earned)):
        span = annuity(model.discount_rate, lapses[row])
        for z in range(len(model.projects)):
            paying = laws.paying_span(model, model.projects[z], state.time[row], lapses[row], span)
            earned[row] += flows[row, z] * paying


@kernel
def _hear(model: Model, state: State, projects: Integers, good: Flags) -> None:
    for row in range(len(projects)):
        z = projects[row]
        project, standing = model.projects[z], state.standings[row, z]
        if project.stages:
            laws.conclude(project, model.studies[z, standing.stage], standing, good[row])
        else:
            laws.hear(project, standing, good[row])
