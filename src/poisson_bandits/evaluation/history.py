"""One simulated history, as a table of events."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments, changes
from poisson_bandits.dynamics.state import State
from poisson_bandits.evaluation.paths import Simulator
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.checks import number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, picked
from poisson_bandits.model.text import listing, told
from poisson_bandits.policies.action import Action
from poisson_bandits.policies.flicker import phased
from poisson_bandits.policies.silence import Silence


@dataclass(frozen=True)
class Event:
    """The start, a verdict, or a change of course in silence, and what is done from then on.

    Attributes:
        heard: Each project with its news (``"good"`` or ``"bad"``) or result (``"pass"`` or
            ``"fail"``). Results can come together.
    """

    time: float
    heard: tuple[tuple[str, str], ...]
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    action: Action
    beliefs: dict[str, float]

    @property
    def news(self) -> tuple[str, str] | None:
        """The first of those, or None."""
        return self.heard[0] if self.heard else None


@dataclass(frozen=True)
class History(Result):
    """What happened on one path.

    Attributes:
        good: Whether each project was in truth good.
        payoff: The realised flow equivalent, net of costs.
    """

    problem: Problem = field(repr=False)
    good: dict[str, bool]
    payoff: float
    events: tuple[Event, ...]
    _silences: list[Silence] = field(repr=False, compare=False)

    def beliefs(self, time: float) -> dict[str, float]:
        """Each project's probability of being good at a time."""
        time = number(time, "time", "Give a finite time from 0 on.", low=0)
        silence = [silence for silence in self._silences if silence.origin.time[0] <= time][-1]
        good, _ = silence.dynamics.chances(silence.at(time - silence.origin.time))
        return silence.dynamics.by_name(good[0])

    def table(self) -> list[dict[str, Any]]:
        """A flat row for each event, as ``pandas.DataFrame`` takes them."""
        return [
            {
                "time": event.time,
                "news": listing(
                    [
                        told(name, word, not self.problem.project(name).may_mislead(word))
                        for name, word in event.heard
                    ]
                ),
                "run": listing(event.run),
                "investigate": listing(event.investigate),
                **{f"{name}.belief": belief for name, belief in event.beliefs.items()},
            }
            for event in self.events
        ]

    def to_dict(self) -> dict[str, Any]:
        return picked(self, "good", "payoff") | {"events": self.table()}


def replay(simulator: Simulator, uniforms: Floats) -> History:
    """The history that one row of uniform numbers brings about."""
    dynamics, seen = simulator.dynamics, []
    played = simulator.play(uniforms[None], lambda *moment: seen.append(moment))
    states = State.joined([state for state, _ in seen])
    segments = Segments.joined(segment for _, segment in seen)

    events, silences = [], []
    heard = states.standings[["good_signals", "bad_signals", "stage"]]
    for first, stop in itertools.pairwise([*changes(heard), states.size]):
        course, origin = segments.rows(slice(first, stop)).endless(), states.rows([first])
        silences.append(Silence(dynamics, course, origin))
        news = _news(dynamics, states.standings[max(first - 1, 0)], origin.standings[0])
        if first and simulator.policy.alternates:
            course = phased(dynamics, course.compacted(), origin)
        shown = silences[-1].at(course.starts())
        investigated, (good, _) = dynamics.investigated(course, shown), dynamics.chances(shown)
        events += [
            Event(
                float(shown.time[k]),
                () if k else news,
                dynamics.with_shares(course.exploit[k]),
                dynamics.with_shares(investigated[k]),
                Action.of(dynamics, course, k),
                dynamics.by_name(good[k]),
            )
            for k in changes(np.hstack([course.exploit, investigated]) > 0)
        ]
    truth = {name: bool(good) for name, good in dynamics.by_name(played.fates["good"][0]).items()}
    payoff = float(played.tally["payoff"][0])
    return History(dynamics.problem, truth, payoff, tuple(events), silences)


def _news(dynamics: Dynamics, before: Records, after: Records) -> tuple[tuple[str, str], ...]:
    results = dynamics.results(after)
    return tuple(
        (name, results[name][-1] if kind == "stage" else kind.removesuffix("_signals"))
        for kind in ("good_signals", "bad_signals", "stage")
        for name in dynamics.with_shares(after[kind] - before[kind])
    )
