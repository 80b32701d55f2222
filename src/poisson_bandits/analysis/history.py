"""One simulated history, as a table of events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poisson_bandits.evaluation.paths import PAYOFF, Paths
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import Account, figure, listing, plural, table
from poisson_bandits.policies.action import Action, by_name, with_shares
from poisson_bandits.policies.policy import GOOD_NEWS, Policy, Segments, chances, changes


@dataclass(frozen=True)
class Event:
    """The start, a verdict, or a change of course in silence, and what is done from then on.

    Attributes:
        news: The project and its verdict (``"good"`` or ``"bad"``), or None.
    """

    time: float
    news: tuple[str, str] | None
    run: tuple[str, ...]
    investigate: tuple[str, ...]
    action: Action
    beliefs: dict[str, float]


@dataclass(frozen=True)
class History(Account):
    """What happened on one path.

    Attributes:
        good: Whether each project was in truth good.
        payoff: The realised flow equivalent, net of costs.
    """

    problem: Problem = field(repr=False)
    good: dict[str, bool]
    payoff: float
    events: tuple[Event, ...]
    _segments: tuple[Floats, Floats, Floats] = field(repr=False, compare=False)

    def beliefs(self, time: float) -> dict[str, float]:
        """Each project's probability of being good at a time."""
        starts, states, attention = self._segments
        time = number(time, "time", "Give a finite time from 0 on.", low=0)
        k = int(np.searchsorted(starts, time, side="right")) - 1
        good, _ = chances(
            self.problem.arrays, (states[k] + attention[k] * (time - starts[k]))[None]
        )
        return by_name(self.problem, good[0])

    def table(self) -> list[dict[str, Any]]:
        """A flat row for each event, as ``pandas.DataFrame`` takes them."""
        return [
            {
                "time": event.time,
                "news": " is ".join(event.news or ()),
                "run": listing(event.run),
                "investigate": listing(event.investigate),
                **{f"{name}.belief": belief for name, belief in event.beliefs.items()},
            }
            for event in self.events
        ]

    def __str__(self) -> str:
        unit = self.problem.time_unit
        rows: list[Sequence[str]] = [
            (plural(unit).capitalize() if unit else "Time", "News", "Run", "Investigate")
        ]
        rows += [
            (figure(row["time"]), row["news"], row["run"], row["investigate"] or "nothing")
            for row in self.table()
        ]
        good = [p.name for p in self.problem.projects if p.uncertain and self.good[p.name]]
        truth = f"In truth good: {listing(sorted(good)) or 'none'}."
        return f"{truth} Payoff {figure(self.payoff, 6)}.\n{table(rows)}"

    def to_dict(self) -> dict[str, Any]:
        return {"good": self.good, "payoff": self.payoff, "events": self.table()}


def replay(problem: Problem, policy: Policy, uniforms: Floats) -> History:
    """The history that one row of uniform numbers brings about."""
    arrays = problem.arrays
    seen: list[tuple[float, Floats, Segments]] = []
    played = Paths(policy, uniforms[None], observe=lambda *moment: seen.append(moment))
    times, states = np.array([m[0] for m in seen]), np.array([m[1] for m in seen])
    course = Segments.joined(m[2] for m in seen)
    investigated, verdicts = course.investigated(arrays, states), np.isinf(states)
    good, _ = chances(arrays, states)

    events = []
    for k in changes(np.hstack([verdicts, course.exploit > 0, investigated > 0])):
        news = None
        for z in np.flatnonzero(verdicts[k] & ~verdicts[max(k - 1, 0)]):
            news = arrays.names[z], "good" if states[k, z] == GOOD_NEWS else "bad"
        shares = course.exploit[k], investigated[k]
        events.append(
            Event(
                float(times[k]),
                news,
                with_shares(arrays, shares[0]),
                with_shares(arrays, shares[1]),
                Action.of(problem, course.exploit[k], course.free[k]),
                by_name(problem, good[k]),
            )
        )
    return History(
        problem,
        {name: bool(truth) for name, truth in by_name(problem, played.good[0] * 1.0).items()},
        float(arrays.baseline + played.tally[0, PAYOFF]),
        tuple(events),
        (times, states, course.attention(arrays.entanglement)),
    )
