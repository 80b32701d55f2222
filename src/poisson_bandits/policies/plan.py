"""A plan: a policy's course while no news comes, in phases, and what it does when news does."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import Account, figure, listing, percent, plural, table
from poisson_bandits.policies.action import Action, by_name, with_shares
from poisson_bandits.policies.policy import BAD_NEWS, GOOD_NEWS, Policy, chances
from poisson_bandits.policies.reactions import Reaction, reactions


@dataclass(frozen=True)
class Phase:
    """A stretch of silence in which the same projects are run and investigated.

    Attributes:
        start: When it begins.
        end: When it ends; infinite for the last phase.
        end_error: How far ``end`` may be from the optimal time. It is 0 for exact methods,
            and infinite for the approximate one.
        run: The projects that are run. More than one share the investment.
        investigate: The projects that get the free attention. At entanglement 1 there is none,
            and these are the uncertain projects that are run.
        action: The shares at the start.
        final_action: The shares at the end, which differ only in a slide.
    """

    start: float
    end: float
    end_error: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    action: Action
    final_action: Action

    @property
    def sliding(self) -> bool:
        """Whether shares are split so as to stay on a boundary. ``Plan.at`` gives them in full."""
        return len(self.run) > 1 or self.action != self.final_action

    def to_dict(self) -> dict[str, Any]:
        entries = {key: getattr(self, key) for key in ("start", "end", "end_error", "run")}
        entries |= {"investigate": self.investigate, "sliding": self.sliding}
        final = {"final": self.final_action.to_dict()} if self.sliding else {}
        return entries | self.action.to_dict() | final


class Plan(Account, Sequence[Phase]):
    """What to do while no news comes, as a sequence of phases."""

    def __init__(self, problem: Problem, policy: Policy, state: Floats | None = None) -> None:
        self.problem, self._policy = problem, policy
        course = policy.opening if state is None else policy.course(state)
        timing = policy.timing if state is None else np.zeros_like(course.holds)
        self._course = course = course.endless()
        self._starts = course.starts()
        self._states = course.spent(problem.entanglement) + (0.0 if state is None else state)
        firsts = course.phase_starts().tolist()
        self._phases = tuple(
            Phase(
                float(self._starts[first]),
                float(self._starts[stop]) if stop < len(course.holds) else math.inf,
                float(timing[stop - 1]),
                with_shares(problem.arrays, course.exploit[first]),
                with_shares(problem.arrays, self._investigated[first]),
                self._action(first),
                self._action(stop - 1),
            )
            for first, stop in itertools.pairwise([*firsts, len(course.holds)])
        )

    @overload
    def __getitem__(self, index: int) -> Phase: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Phase]: ...
    def __getitem__(self, index: int | slice) -> Phase | Sequence[Phase]:
        return self._phases[index]

    def __len__(self) -> int:
        return len(self._phases)

    def at(self, time: float) -> Action:
        """The action at a time, if no news has come by then."""
        return self._action(int(self._segments_at(np.array([_time(time)]))[0]))

    def beliefs(self, time: float) -> dict[str, float]:
        """Each project's probability of being good at a time, if no news has come by then."""
        good, _ = chances(self.problem.arrays, self._states_at(np.array([_time(time)])))
        return by_name(self.problem, good[0])

    def after_news(self, name: str, verdict: str, *, time: float) -> "Plan":
        """The plan once a verdict comes at that time, with its clock restarted."""
        self.problem.after(news={name: verdict})
        state = self._states_at(np.array([_time(time)]))[0]
        state[self.problem.arrays.names.index(name)] = GOOD_NEWS if verdict == "good" else BAD_NEWS
        return Plan(self.problem, self._policy, state)

    @property
    def switch_time(self) -> float:
        """When attention first moves without news; infinite if it never does."""
        moves = (phase.start for phase in self if phase.investigate != self[0].investigate)
        return next(moves, math.inf)

    @cached_property
    def reactions(self) -> tuple[Reaction, ...]:
        """What to do straight after each verdict that can be the first, by when it comes."""
        return reactions(self._policy, self._course, self._states[0], self._states_at)

    def __repr__(self) -> str:
        return f"Plan({list(self)})"

    def __str__(self) -> str:
        unit = self.problem.time_unit
        when = plural(unit).capitalize() if unit else "Time"
        rows: list[tuple[str, ...]] = [(when, "Run", "Investigate"), *map(self._row, self)]
        text = f"While no news comes\n{table(rows)}"
        if self.reactions:
            rows = [("Verdict", when, "Run", "Investigate")]
            for _, group in itertools.groupby(self.reactions, lambda r: (r.project, r.verdict)):
                same = list(group)
                for k, reaction in enumerate(same):
                    verdict = "" if k else f"{reaction.project} is {reaction.verdict}"
                    times = _span(reaction.start, reaction.end, 3) if same[1:] else "any"
                    rows.append(
                        (verdict, times, _names(reaction.run), _names(reaction.investigate))
                    )
            text += f"\n\nOn the first news\n{table(rows)}"
        return text

    def to_dict(self) -> dict[str, Any]:
        return {
            "plan": [phase.to_dict() for phase in self],
            "on_news": [asdict(reaction) for reaction in self.reactions],
        }

    @cached_property
    def _investigated(self) -> Floats:
        return self._course.investigated(self.problem.arrays, self._states)

    def _action(self, segment: int) -> Action:
        return Action.of(self.problem, self._course.exploit[segment], self._course.free[segment])

    def _segments_at(self, times: Floats) -> np.ndarray:
        return np.searchsorted(self._starts, times, side="right") - 1

    def _states_at(self, times: Floats) -> Floats:
        segments = self._segments_at(times)
        attention = self._course.rows(segments).attention(self.problem.entanglement)
        states: Floats = (
            self._states[segments] + attention * (times - self._starts[segments])[:, None]
        )
        return states

    def _row(self, phase: Phase) -> tuple[str, str, str]:
        times = _span(phase.start, phase.end, 4)
        if phase.end_error > 1e-4 * phase.end:
            sure = phase.end_error < phase.end
            times += f" ± {figure(phase.end_error, 2)}" if sure else " (roughly)"
        ends = self._segments_at(np.array([phase.start, math.nextafter(phase.end, 0)]))
        return (
            times,
            self._split(phase.run, self._course.exploit[ends]),
            self._split(phase.investigate, self._investigated[ends]),
        )

    def _split(self, names: tuple[str, ...], shares: Floats) -> str:
        """Names with their shares at a phase's two ends, if there is more than one."""
        if len(names) < 2:
            return _names(names)
        if len(names) > 4:
            return f"{listing(names)}, in shares"
        parts = []
        for name in names:
            ends = shares[:, self.problem.arrays.names.index(name)] / shares.sum(axis=1)
            texts = dict.fromkeys(percent(round(share, 2)) for share in ends)
            parts.append(f"{name} ({' to '.join(texts)})")
        return listing(parts)


def _time(time: float) -> float:
    return number(time, "time", "Give a finite time from 0 on.", low=0)


def _span(start: float, end: float, digits: int) -> str:
    if end == math.inf:
        return f"from {figure(start, digits)}"
    return f"{figure(start, digits)} to {figure(end, digits)}"


def _names(names: tuple[str, ...]) -> str:
    return listing(names) or "nothing"
