"""``sensitivity``: how far each input can move before today's advice changes, and what it does to
the value."""

import functools
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields
from typing import Any

from poisson_bandits.advice.break_evens import BreakEven
from poisson_bandits.advice.changes import Change, Variations, smallest_first
from poisson_bandits.advice.inputs import Input, inputs, payoffs, ranged
from poisson_bandits.advice.uncertainty import DRAWS, Uncertainty, checked_draws, uncertainty
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.checks import count, number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, as_data, flat, picked
from poisson_bandits.policies.action import Move
from poisson_bandits.progress import Progress, in_threads, tracking
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solved

_SWING = 0.2


@dataclass(frozen=True)
class Effect(Result):
    """What moving one input does, with the others held.

    Attributes:
        input: The input, with its ``key``, its present ``value`` and the ``range`` searched.
        below: The nearest break-even under the present value, or None if there is none in range.
        above: The same, over it.
        swing: The input's low and high, or else the input lowered and raised by the swing. If
            only other inputs have a low and a high, both are its present value.
        values: The problem's value at those two.
        npv_changes: What those two add to the present value. A change in the discount or the
            horizon counts only by what it does to the gain over the status quo.
        error: The larger error of the two ``values``.
    """

    input: Input
    below: BreakEven | None
    above: BreakEven | None
    swing: tuple[float, float]
    values: tuple[float, float]
    npv_changes: tuple[float, float]
    error: float

    @property
    def alters(self) -> tuple[bool, bool]:
        """Whether today's move changes on the way to each end of the swing."""
        low, high = self.swing
        return bool(self.below and low <= self.below.value), bool(
            self.above and self.above.value <= high
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"input": self.input.key} | picked(self.input, "value", "range")

    def table(self) -> list[dict[str, Any]]:
        """The same columns whether or not there is a break-even."""
        none = dict.fromkeys(entry.name for entry in fields(BreakEven))
        data = {"input": self.input.key, "value": self.input.value} | self.to_dict()
        return [flat(data | {side: data[side] or none for side in ("below", "above")})]


@dataclass(frozen=True)
class Sensitivity(Result):
    """Break-evens of today's advice, and the data of a tornado plot. Index it by an input's key.

    Attributes:
        solution: The solution at the present inputs.
        effects: One for each input, the widest swing of the value first.
        centre: The value at the present inputs.
        swing: The share by which each input is lowered and raised for those values, or None if
            the problem's ranges were used.
        close_calls: The projects that tie with the advised ones today.
        uncertainty: What happens when all the inputs with ranges vary at once, if any has one.
    """

    solution: Solution = field(repr=False)
    effects: tuple[Effect, ...]
    centre: Evaluation
    swing: float | None
    close_calls: Move
    uncertainty: Uncertainty | None

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    @property
    def changes(self) -> list[Change]:
        """Every break-even, the smallest change first."""
        sides = ((e.input, side) for e in self.effects for side in (e.below, e.above))
        return smallest_first([Change(entry, side) for entry, side in sides if side])

    def __getitem__(self, key: str) -> Effect:
        return {effect.input.key: effect for effect in self.effects}[key]

    def table(self) -> list[dict[str, Any]]:
        """A row for each input."""
        return [row for effect in self.effects for row in effect.table()]

    def to_dict(self) -> dict[str, Any]:
        return {
            **as_data(self.solution.plan.first_move),
            **picked(self, "close_calls", "swing", "uncertainty"),
            **picked(self.centre, "value", "error"),
            "method": self._shown_as("text.sensitivity.shortcuts"),
            "time_unit": self.problem.time_unit,
            "inputs": as_data(self.effects),
        }


def sensitivity(
    problem: Problem | Solution,
    *,
    swing: float | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Sensitivity:
    """Find each input's break-evens, and its effect on the value. A solution saves solving again.

    Today's advice is what to run and what to investigate now. Later steps of the plan move with
    any change, and are not counted.

    Args:
        problem: The problem, or its solution.
        swing: The share by which each input is lowered and raised for the tornado plot. By
            default the inputs that have ranges go to their ends, or if none has, all move by 0.2.
        draws: How many times all the inputs with ranges are drawn at once. With 0, they are not.
        seed: For those draws.
        executor: Where to solve them, as in ``sweep``; by default on threads here.
        threads: By default, one a core. The result does not depend on it.
        progress: As for ``solve``.
    """
    if swing is not None:
        remedy = "Give a share from 0.01 to 0.9, such as 0.2."
        swing = number(swing, "swing", remedy, low=0.01, high=0.9)
    draws, seed = checked_draws(draws), count(seed, "seed", low=0)
    solution = solved(problem, threads=threads, progress=progress)
    ties, centre = solution.ties, solution.earned
    given = ranged(solution.problem)
    swing = swing or (None if given else _SWING)
    # A range may be on another form of an input, or on one that no search would move.
    entries = given | {entry.key: entry for entry in inputs(solution.problem)}
    effect = functools.partial(_effect, Variations(solution), swing, given)
    part, together = 0.3 if given and draws else 1.0, None
    with tracking(progress, "Varying the inputs") as report:
        effects = in_threads(effect, [*entries.values()], threads, lambda x: report(part * x))
        if part < 1:
            together = uncertainty(
                solution, draws, seed, executor, threads, lambda x: report(1 - (1 - part) * (1 - x))
            )
    # Differences that are mere rounding must not decide the order.
    unit = 1e-9 * solution.problem.present_value(solution.problem.stake) or 1.0
    effects.sort(key=lambda e: round((min(*e.npv_changes, 0) - max(*e.npv_changes, 0)) / unit))
    close = Move(*(tuple(t.project for t in ties if t.role == role) for role in Move._fields))
    return Sensitivity(solution, tuple(effects), centre, swing, close, together)


def _effect(
    variations: Variations, swing: float | None, given: dict[str, Input], entry: Input
) -> Effect:
    solution, varied = variations.solution, variations.of(entry)
    ends = entry.value, entry.value
    if swing:
        ends = entry.moved(-swing), entry.moved(swing)
    elif entry.key in given:
        ends = given[entry.key].range

    changes, error = varied.swung(ends)
    error += solution.error
    problem, centre = solution.problem, solution.earned.value
    gain = centre - payoffs(problem).status_quo
    lower, higher = (
        (gain + change) * varied.look(x, False).annuity - gain * problem.annuity
        for x, change in zip(ends, changes, strict=True)
    )
    values = centre + changes[0], centre + changes[1]
    below, above = varied.break_even(entry.below), varied.break_even(entry.above)
    return Effect(entry, below, above, ends, values, (lower, higher), error)
