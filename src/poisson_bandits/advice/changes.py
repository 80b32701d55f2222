"""Changes in one input that alter today's move, and the search for the smallest."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from poisson_bandits.advice.break_evens import CLEAR, BreakEven, Variation
from poisson_bandits.advice.inputs import Input, inputs
from poisson_bandits.advice.looks import Look
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, as_data
from poisson_bandits.model.yardsticks import ROUNDING
from poisson_bandits.policies.action import Move
from poisson_bandits.progress import Report, in_threads
from poisson_bandits.solvers.lattice.shortlist import KEPT
from poisson_bandits.solvers.solution import Solution

NEAREST = 3
_PAYOFFS = ("prior", "reward", "bad_reward", "npv", "bad_npv")  # what moves an expected payoff
_RADII = (0.25, 1.0, 4.0)  # shares of an input's scale; no change beyond the last counts as small


@dataclass(frozen=True)
class Change(Result):
    """An input, and a value of it past which today's move is another."""

    input: Input
    break_even: BreakEven

    @property
    def distance(self) -> float:
        """How large a change is sure to be enough."""
        return self.input.distance(self.enough)

    @property
    def enough(self) -> float:
        """The far end of the break-even's error."""
        found, (low, high) = self.break_even, self.input.range
        return (
            min(found.value + found.error, high)
            if found.rises
            else max(found.value - found.error, low)
        )

    @property
    def is_clear(self) -> bool:
        """Whether the error is small beside the change, or else both are small."""
        found = self.break_even
        return (
            CLEAR * found.error < abs(found.value - self.input.value) or self.distance < _RADII[0]
        )

    @property
    def rises(self) -> bool:
        return self.break_even.rises

    def to_dict(self) -> dict[str, Any]:
        return {"input": self.input.key, "now": self.input.value, **as_data(self.break_even)}


def smallest_first(changes: list[Change]) -> list[Change]:
    # Differences that are mere rounding must not decide the order.
    return sorted(
        changes, key=lambda change: (round(min(change.distance, 1e9), 6), change.input.key)
    )


def small(changes: list[Change]) -> tuple[Change, ...]:
    """The few that the advice gives."""
    return tuple(c for c in smallest_first(changes) if c.is_clear and c.distance <= _RADII[-1])[
        :NEAREST
    ]


class Variations:
    """The lead of today's move as each input changes."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self._today = solution, solution.plan.first_move
        self._at_start: dict[tuple[str, ...], dict[bool, Look]] = {}

    def of(self, entry: Input, rival: Sequence[str] = ()) -> Variation:
        problem, today = self.solution.problem, self._today
        named, shortlist = (entry.project, entry.target.other), self.solution.working.shortlist
        first = (*filter(None, named), *today.investigate, *today.run, *rival)

        @functools.cache
        def against(move: Move) -> Variation | None:
            """A lead is overstated for as long as the rival is missing from the shortlist."""
            missing = [name for name in (*move.investigate, *move.run) if name not in first]
            kept = [*dict.fromkeys((*first, *shortlist))][: min(KEPT)]
            return None if set(missing) <= set(kept) else self.of(entry, missing)

        keep = (*first, *shortlist)
        plain = entry.field in _PAYOFFS and _runs_the_best_payoffs(problem)
        return Variation(
            functools.partial(entry.set, problem),
            entry.value,
            lambda look: look.lead(today),
            keep,
            functools.partial(_lead_in_payoff, today.run) if plain else None,
            self._at_start.setdefault(keep, {}),
            self.solution.working,
            against if shortlist and problem.has_news and not rival else None,
        )


def _runs_the_best_payoffs(problem: Problem) -> bool:
    """Whether running teaches nothing and switching is free."""
    pilots = any(study.pilot for p in problem.projects for study in p.studies)
    return not (problem.entanglement or pilots or "launch_cost" in problem.terms)


def _lead_in_payoff(run: tuple[str, ...], problem: Problem) -> float:
    """By how much the least of what is run beats the best of what is not, an empty slot too."""
    own, others = (
        sorted(
            (
                p.expected_reward * (p.expires > 0)
                for p in problem.projects
                if p.runnable and (p.name in run) == ours
            ),
            reverse=True,
        )
        for ours in (True, False)
    )
    slots = min(problem.run_slots, len(own) + 1)
    filled = [*own, 0.0][: int(slots)]  # a slot to spare pays 0
    leads = [min(filled) - max(others, default=-LARGEST)]
    leads += own[: int(slots)] * (problem.run_slots > 1)
    return min(leads) + ROUNDING * max(abs(p.reward) + abs(p.bad_reward) for p in problem.projects)


class _Side(NamedTuple):
    entry: Input
    sign: int
    variation: Variation

    def guess(self, radius: float) -> float | None:
        """About how far the move holds, or None if it still holds at that distance."""
        crossing = self.variation.crossing(self.entry.moved(self.sign * radius))
        return None if crossing is None else self.entry.distance(crossing)

    def change(self) -> Change | None:
        found = self.variation.break_even(self.entry.above if self.sign > 0 else self.entry.below)
        return Change(self.entry, found) if found else None


def nearest(solution: Solution, threads: int | None, report: Report) -> tuple[Change, ...]:
    """The smallest of the break-evens that ``sensitivity`` finds, for a small part of its work.

    Every input is tried at one distance, which grows until enough of them alter the move. A move
    can change and come back on the way there, so the rest are tried again at the last one found.
    """
    variations = Variations(solution)
    varied = [(e, variations.of(e)) for e in inputs(solution.problem) if e.scale]
    sides = [_Side(entry, sign, own) for entry, own in varied for sign in (-1, 1)]
    found: list[Change] = []

    def try_at(radius: float, lap: int) -> None:
        nonlocal found, sides
        guesses = in_threads(
            functools.partial(_Side.guess, radius=radius),
            sides,
            threads,
            lambda done: report((lap + done) / (len(_RADII) + 1)),
        )
        within = sorted((guess, k) for k, guess in enumerate(guesses) if guess is not None)
        # The likeliest are found side by side, and their looks are kept.
        likeliest = [sides[k] for _, k in within[: max(NEAREST - len(found), 0)]]
        in_threads(_Side.change, likeliest, threads, lambda _: None)
        for side in (sides[k] for _, k in within):
            wanted = len(found) < NEAREST or side.guess(found[NEAREST - 1].distance) is not None
            if wanted and (change := side.change()) and change.is_clear:
                found = smallest_first([*found, change])
        sides = [side for side, guess in zip(sides, guesses, strict=True) if guess is None]

    for lap, radius in enumerate(_RADII):
        try_at(radius, lap)
        if len(found) >= NEAREST:
            if (last := found[NEAREST - 1].distance) < radius / 2:
                try_at(last, lap + 1)
            break
    return small(found)
