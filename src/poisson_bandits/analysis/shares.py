"""The shares of a plan's phases, to the nearest percent, and how they move in a slide."""

from collections.abc import Mapping
from typing import NamedTuple

from poisson_bandits.policies.action import Action
from poisson_bandits.policies.plan import Phase
from poisson_bandits.solvers.solution import Solution

_MOST_STEPS = 4
_LEAST_STEP = 0.1  # of a share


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

    @classmethod
    def of(cls, phase: Phase, action: Action, entanglement: float) -> "Shares":
        tied = entanglement if entanglement < 1 else 0.0
        free = {n: action.explore[n] - tied * action.exploit[n] for n in phase.investigate}
        run = {name: action.exploit[name] for name in phase.run}
        effort = sum(free.values()) / (1 - tied) if entanglement < 1 else 1.0
        return cls(_visible(run), _visible(free) or dict.fromkeys(free, 1.0), effort)

    def distance(self, other: "Shares") -> float:
        """The most that any one share differs."""
        gaps = (
            abs(mine.get(name, 0.0) - theirs.get(name, 0.0))
            for mine, theirs in ((self.run, other.run), (self.investigate, other.investigate))
            for name in mine | theirs
        )
        return max(abs(self.effort - other.effort), *gaps)


def opening(phase: Phase, entanglement: float) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a phase begins by running and investigating."""
    shares = Shares.of(phase, phase.action, entanglement)
    return tuple(shares.run), tuple(shares.investigate)


def steps(solution: Solution, phase: Phase, until: float) -> list[tuple[float, Shares]]:
    """A phase's start, and the few later times by which its shares have moved appreciably."""
    tied = solution.problem.entanglement
    knots = [
        (time, Shares.of(phase, solution.plan.at(time), tied))
        for time in solution.policy.opening.starts().tolist()
        if phase.start < time < min(phase.end, until)
    ]
    least = _LEAST_STEP
    while True:
        found = [(phase.start, Shares.of(phase, phase.action, tied))]
        for knot in knots:
            if knot[1].distance(found[-1][1]) >= (least / 2 if knot is knots[-1] else least):
                found.append(knot)
        if len(found) <= 1 + _MOST_STEPS:
            return found
        least *= 1.25


def _visible(shares: Mapping[str, float]) -> dict[str, float]:
    total = sum(shares.values())
    return {name: share / total for name, share in shares.items() if share > 0.005 * total > 0}
