"""A plan: a policy's course while no news comes, in phases, and what it does when news does."""

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Integers
from poisson_bandits.model.checks import InputError, number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, as_data, flat
from poisson_bandits.policies.action import Action, Move
from poisson_bandits.policies.flicker import phased
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.reactions import Reaction, reactions
from poisson_bandits.policies.silence import Silence

_VISIBLE = 0.005


@dataclass(frozen=True)
class Phase(Result):
    """A stretch of silence in which the same projects are run and investigated.

    Attributes:
        start: When it begins.
        end: When it ends. The last phase ends at the first result or the horizon, or never.
        end_error: How far ``end`` may be from the optimal time. It is 0 for exact methods,
            and infinite for the approximate one.
        run: The projects that are run. With one run slot, several share the investment.
        investigate: The projects that get the free attention. At entanglement 1 there is none,
            and these are the uncertain projects that are run.
        action: The shares at the start.
        final_action: The shares at the end, which differ only in a slide.
    """

    derived = ("sliding",)

    start: float
    end: float
    end_error: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    action: Action = field(repr=False)
    final_action: Action = field(repr=False)

    @property
    def move(self) -> Move:
        return Move(self.run, self.investigate)

    @property
    def sliding(self) -> bool:
        """Whether shares are split so as to stay on a boundary. ``Plan.at`` gives them in full."""
        shared = any(0 < share < 1 for share in self.action.exploit.values())
        return shared or self.action != self.final_action

    def to_dict(self) -> dict[str, Any]:
        final = {"final": self.final_action.to_dict()} if self.sliding else {}
        return super().to_dict() | self.action.to_dict() | final


class Shares(NamedTuple):
    """Who gets the investment and the free attention, without those whose share rounds to 0%.

    Attributes:
        run: Shares of the investment.
        investigate: Shares of the attention that goes to study.
        effort: The share of the free attention that goes to study at all.
    """

    run: dict[str, float]
    investigate: dict[str, float]
    effort: float


class Plan(Result, Sequence[Phase]):
    """What to do while no news comes, as a sequence of phases.

    ``replan`` solves a problem afresh. It serves for news that the policy was not made for.
    """

    def __init__(
        self,
        policy: Policy,
        origin: State | None = None,
        replan: Callable[[Problem], Plan] | None = None,
    ) -> None:
        self.policy, self._replan, dynamics = policy, replan, policy.dynamics
        self.problem = dynamics.problem
        if origin is None:
            origin, course, timing = dynamics.start(), policy.opening, policy.timing
        else:
            course = policy.course(origin)
            course = phased(dynamics, course, origin) if policy.alternates else course
            timing = np.zeros(course.size)
        self.silence = Silence(dynamics, course, origin)
        self.investigated = dynamics.investigated(course, origin)
        starts = [*self.silence.starts.tolist(), self.silence.end]
        self._phases = tuple(
            Phase(
                starts[first],
                starts[stop],
                float(timing[stop - 1]),
                dynamics.with_shares(course.exploit[first]),
                dynamics.with_shares(self.investigated[first]),
                action := Action.of(dynamics, course, first),
                action if stop == first + 1 else Action.of(dynamics, course, stop - 1),
            )
            for first, stop in itertools.pairwise([*course.phase_starts().tolist(), course.size])
        )

    @overload
    def __getitem__(self, index: int) -> Phase: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Phase]: ...
    def __getitem__(self, index: int | slice) -> Phase | Sequence[Phase]:
        return self._phases[index]

    def __len__(self) -> int:
        return len(self._phases)

    @overload
    def at(self, time: float) -> Action: ...
    @overload
    def at(self, time: Sequence[float] | Floats) -> Any: ...
    def at(self, time: Any) -> Any:
        """The action at a time, if no news or result has come by then.

        For an array of times, each share of the action is an array.
        """
        dynamics, course = self.policy.dynamics, self.silence.course
        held = course.rows(self.silence.segments_at(self._times(time)))
        return Action(
            *(self._named(shares, time) for shares in (held.exploit, dynamics.attention(held)))
        )

    def beliefs(self, time: float | Sequence[float] | Floats) -> dict[str, Any]:
        """Each project's probability of being good at a time or times, if no news has come."""
        return self._named(
            self.policy.dynamics.chances(self.silence.at(self._times(time)))[0], time
        )

    def problem_at(self, time: float) -> Problem:
        """The problem that is left at a time, if no news has come by then."""
        return self.policy.dynamics.problem_at(self.silence.at(self._times(time)))

    def after_news(self, name: str, verdict: str, *, time: float | None = None) -> Plan:
        """The plan once news comes at that time, with its clock restarted.

        A study's ``"pass"`` or ``"fail"`` needs no time, if it is the next result and comes alone.
        """
        dynamics = self.policy.dynamics
        z = dynamics.names.index(self.problem.project(name).name)
        if verdict in ("pass", "fail"):
            state = self.silence.at(np.array([self.silence.end])) if self._due == [z] else None
            if state is None:
                raise InputError(
                    f"The plan's next result is not that of {name!r} alone. "
                    "Follow solution.tree(), or give the results to Problem.after."
                )
            self.problem_at(self[-1].start).after(results={name: verdict})  # it must be possible
        else:
            state = self.silence.at(self._times(time))
            left = dynamics.problem_at(state).after(news={name: verdict})
            if z not in self.policy.watched and self._replan:
                return self._replan(left)
        later = dynamics.after_news(state, z, verdict in ("good", "pass"))
        return Plan(self.policy, later, self._replan)

    def shares_at(self, time: float) -> Shares:
        """How the investment and the free attention are split at a time."""
        return self._shares(self.silence.segments_at(np.array([time])), np.ones(1))

    def typical_shares(self, phase: Phase) -> Shares:
        """The same on average over a phase, weighted by discounting and the chance of silence."""
        starts = self.silence.starts
        within = np.flatnonzero((phase.start <= starts) & (starts < phase.end))
        weights = self.silence.weights(starts[within])
        spans = np.minimum(self.silence.course.holds[within], 1 / self.policy.dynamics.pace)
        return self._shares(within, spans * (weights / weights[0] if weights[0] else 1.0))

    def attended_until(self, name: str) -> float:
        """When the last phase that attends to a project ends."""
        return max((phase.end for phase in self if phase.action.explore[name]), default=0.0)

    @property
    def first_move(self) -> Move:
        """What to run and to investigate now."""
        shares = self.shares_at(0.0)
        return Move(tuple(shares.run), tuple(shares.investigate))

    @property
    def switch_time(self) -> float:
        """When attention first moves without news; infinite if it never does."""
        moves = (phase.start for phase in self if phase.investigate != self[0].investigate)
        return next(moves, math.inf)

    @cached_property
    def reactions(self) -> tuple[Reaction, ...]:
        """What to do straight after each verdict or result that can be the first, by when it
        comes."""
        found = reactions(self.policy, self.silence)
        for z in self._due if len(self._due) == 1 else ():
            for result in ("pass", "fail"):
                with contextlib.suppress(InputError):  # a result that has no chance
                    name, date = self.policy.dynamics.names[z], self.silence.end
                    found += (
                        Reaction(name, result, date, date, *self.after_news(name, result)[0].move),
                    )
        return found

    @cached_property
    def _due(self) -> list[int]:
        """The projects whose results end the silence."""
        dynamics, silence = self.policy.dynamics, self.silence
        left = self.problem.horizon - float(silence.origin.time[0])
        if not dynamics.dated or silence.end >= (1 - TOGETHER) * left:
            return []
        return np.flatnonzero(dynamics.options(silence.at(np.array([silence.end]))).due).tolist()

    def _times(self, time: Any) -> Floats:
        given = np.ravel(time).tolist() if np.ndim(time) else [time]
        times = np.array(
            [number(each, "time", "Give a finite time from 0 on.", low=0) for each in given]
        )
        if (times > (1 + TOGETHER) * self.silence.end).any() and self._due:
            raise InputError(
                f"A result comes at time {self.silence.end:g}, and what to do at {times.max():g} "
                "depends on it. Follow solution.tree(), or give the results to Problem.after."
            )
        return times

    def _named(self, values: Floats, time: Any) -> dict[str, Any]:
        """A number for each project, or an array shaped like the times."""
        dynamics = self.policy.dynamics
        if not np.ndim(time):
            return dynamics.by_name(values[0])
        columns = dict(zip(dynamics.names, values.T, strict=True))
        return {name: columns[name].reshape(np.shape(time)) for name in self.problem.names}

    def _shares(self, segments: Integers, weights: Floats) -> Shares:
        dynamics, course = self.policy.dynamics, self.silence.course
        run, studied = (
            np.average(shares[segments], axis=0, weights=weights)
            for shares in (course.exploit, self.investigated)
        )

        def visible(shares: Floats) -> dict[str, float]:
            total, named = float(shares.sum()), zip(dynamics.names, shares.tolist(), strict=True)
            return {n: share / total for n, share in named if share > _VISIBLE * min(total, 1.0)}

        effort = float(studied.sum()) / (1 - dynamics.entanglement or 1.0)
        return Shares(visible(run), visible(studied), effort)

    def __repr__(self) -> str:
        return f"Plan({list(self)})"

    def table(self) -> list[dict[str, Any]]:
        """A row for each phase."""
        return [flat(Result.to_dict(phase)) for phase in self]

    def to_dict(self) -> dict[str, Any]:
        return {"plan": as_data(self._phases), "on_news": as_data(self.reactions)}
