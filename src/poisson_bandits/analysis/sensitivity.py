"""``sensitivity``: how far each input can move before today's advice changes, and what it does to
the value."""

import functools
import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

from poisson_bandits.analysis import phrases
from poisson_bandits.analysis.inputs import RANGES, Input, inputs
from poisson_bandits.analysis.moves import (
    BreakEven,
    Move,
    break_even,
    confirmed,
    first_move,
    fits_a_lattice,
    has_closed_form,
)
from poisson_bandits.analysis.wording import Section, headline
from poisson_bandits.evaluation.value import Evaluation, policy_value
from poisson_bandits.model.checks import number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import Account, percent
from poisson_bandits.progress import Progress, thread_count, tracking
from poisson_bandits.solvers.approximate.policy import ManyProjects
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve

_PATHS = 2**11
_MOST_EFFECTS = 8  # in the printed account
_HELD = (
    "One input moves at a time. When a chance moves, the payoffs if good and if bad are held, so "
    "the expected payoff moves with it. If your file gives the expected reward, editing a chance "
    "there or with --set holds that instead, so these break-evens do not apply to such an edit."
)


@dataclass(frozen=True)
class Effect:
    """What moving one input does, with the others held.

    Attributes:
        input: The input, with its ``key``, its present ``value`` and the ``range`` searched.
        below: The nearest break-even under the present value, or None if there is none in range.
        above: The same, over it.
        swing: The input lowered and raised by the swing, within its range.
        values: The problem's value at those two.
        error: The larger of their errors.
    """

    input: Input
    below: BreakEven | None
    above: BreakEven | None
    swing: tuple[float, float]
    values: tuple[float, float]
    error: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": self.input.key,
            "value": self.input.value,
            "range": self.input.range,
            "below": self.below and asdict(self.below),
            "above": self.above and asdict(self.above),
            **{key: getattr(self, key) for key in ("swing", "values", "error")},
        }


@dataclass(frozen=True)
class Sensitivity(Account):
    """Break-evens of today's advice, and the data of a tornado plot. Index it by an input's key.

    Attributes:
        solution: The solution at the present inputs.
        effects: One for each input, the widest swing of the value first.
        centre: The value at the present inputs, found as ``Effect.values`` are.
        swing: The share by which each input is lowered and raised for those values.
        close_calls: Projects that tie with the advised ones, or that the quick search prefers.
            A change to one of them does not count as a change of advice.
        method: A sentence on the shortcuts taken.
    """

    solution: Solution = field(repr=False)
    effects: tuple[Effect, ...]
    centre: Evaluation
    swing: float
    close_calls: Move
    method: str

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    def __getitem__(self, key: str) -> Effect:
        return {effect.input.key: effect for effect in self.effects}[key]

    def break_evens(self) -> list[Section]:
        """A table for each other advice, the nearest break-even first, and then the remarks."""
        problem = self.problem
        found = [(e.input, side) for e in self.effects for side in (e.below, e.above) if side]
        tables: dict[str, list[tuple[str, str, str]]] = {}
        for entry, side in sorted(found, key=lambda pair: _distance(problem, *pair)):
            then = phrases.move(side.run, side.investigate, problem.entanglement)
            now, passing = entry.spoken(problem, entry.value), _passing(problem, entry, side)
            rows = tables.setdefault(then, [("If", "goes", "from")])
            rows.append((entry.label(problem), passing, now))
        remarks = [*self._steady(), *self._close_calls(), f"The search covers {RANGES}."]
        return [
            *(Section(f"Instead, {then}", (), rows) for then, rows in tables.items()),
            Section("No break-even in range", remarks),
            Section("What is held", [_HELD]),
        ]

    def _steady(self) -> Iterator[str]:
        problem = self.problem
        steady = [e for e in inputs(problem) if not (self[e.key].below or self[e.key].above)]
        for project, group in itertools.groupby(steady, lambda entry: entry.project):
            words = phrases.names([entry.word(problem).lower() for entry in group])
            yield f"{project}: {words}." if project else f"The {words}."

    def _close_calls(self) -> Iterator[str]:
        for verb, close in self.close_calls._asdict().items():
            if close:
                yield (
                    f"To {verb} {phrases.names(close, 'or')}, with nothing else changed, is not "
                    "counted as other advice: the search cannot rank that below today's."
                )

    def _swings(self) -> Section:
        problem = self.problem
        moving = [e for e in self.effects if e.values[0] != e.values[1]][:_MOST_EFFECTS]
        rows = [
            (e.input.label(problem), *(phrases.holding(value, e.error, 4) for value in e.values))
            for e in moving
        ]
        share, centre = (
            percent(self.swing),
            phrases.holding(self.centre.value, self.centre.error, 4),
        )
        return Section(
            f"What moves the value most (now {centre} {phrases.per(problem.time_unit)})",
            [self.method],
            [("Input", f"{share} lower", f"{share} higher"), *rows] if rows else (),
        )

    def __str__(self) -> str:
        parts = [
            f"Today's advice: {headline(self.solution)}",
            *self.break_evens(),
            self._swings(),
            self.problem.note,
        ]
        return "\n\n".join(map(str, filter(None, parts)))

    def to_dict(self) -> dict[str, Any]:
        first = self.solution.plan[0]
        return {
            "run": first.run,
            "investigate": first.investigate,
            "close_calls": self.close_calls._asdict(),
            "value": self.centre.value,
            "error": self.centre.error,
            "swing": self.swing,
            "method": self.method,
            "time_unit": self.problem.time_unit,
            "inputs": [effect.to_dict() for effect in self.effects],
        }

    def rows(self) -> list[list[object]]:
        """A header and a row for each input, for a spreadsheet. None is "none in range"."""
        sides = [f"{side}{part}" for side in ("below", "above") for part in ("", "_error", "_then")]
        header = ["project", "input", "now", "searched_from", "searched_to", *sides]
        rows: list[list[object]] = [[*header, "low", "high", "value_low", "value_high", "error"]]
        for e in self.effects:
            row = [e.input.project, e.input.field, e.input.value, *e.input.range]
            for side in (e.below, e.above):
                if side is None:
                    row += [None] * 3
                else:
                    then = phrases.move(side.run, side.investigate, self.problem.entanglement)
                    row += [side.value, side.error, then]
            rows.append([*row, *e.swing, *e.values, e.error])
        return rows


def sensitivity(
    problem: Problem | Solution,
    *,
    swing: float = 0.2,
    threads: int | None = None,
    progress: Progress = None,
) -> Sensitivity:
    """Find each input's break-evens, and its effect on the value. A solution saves solving again.

    Today's advice is what to run and what to investigate now. Later steps of the plan move with
    any change, and are not counted.

    Args:
        problem: The problem, or its solution.
        swing: The share by which each input is lowered and raised for the tornado plot.
        threads: By default, one a core. The result does not depend on it.
        progress: As for ``solve``.
    """
    swing = number(
        swing, "swing", "Give a share from 0.01 to 0.9, such as 0.2.", low=0.01, high=0.9
    )
    workers = thread_count(threads)
    solution = problem if isinstance(problem, Solution) else solve(problem, threads=threads)
    problem, first = solution.problem, solution.plan[0]
    today, accepted = Move(first.run, first.investigate), _accepted(solution)
    valuer = _Valuer(problem)
    entries = inputs(problem)

    def differs(move: Move) -> bool:
        return not ({*move.run} <= accepted[0] and {*(move.investigate or [None])} <= accepted[1])

    def effect(entry: Input) -> Effect:
        low, high = entry.range
        change = swing * abs(entry.value)
        ends = max(entry.value - change, low), min(entry.value + change, high)
        results = [
            valuer.centre if x == entry.value else valuer(entry.set(problem, x)) for x in ends
        ]
        search = functools.partial(entry.set, problem), differs, entry.value
        below, above = (
            confirmed(break_even(*search, stops), *search, stops)
            for stops in (entry.below, entry.above)
        )
        values, error = (results[0].value, results[1].value), max(r.error for r in results)
        return Effect(entry, below, above, ends, values, error)

    effects = []
    with tracking(progress, "Varying the inputs") as report, ThreadPoolExecutor(workers) as pool:
        try:
            for result in pool.map(effect, entries):
                effects.append(result)
                report(len(effects) / len(entries))
        finally:
            pool.shutdown(cancel_futures=True)
    centre = valuer.centre.value
    effects.sort(key=lambda e: min(*e.values, centre) - max(*e.values, centre))
    close = Move(
        *(
            tuple(name for name in problem.arrays.names if name in known and name not in advised)
            for known, advised in zip(accepted, today, strict=True)
        )
    )
    return Sensitivity(solution, tuple(effects), valuer.centre, swing, close, valuer.method)


_Accepted = tuple[set[str | None], set[str | None]]


def _accepted(solution: Solution) -> _Accepted:
    """What may be run, and investigated, with the advice unchanged. None stands for nothing.

    The search's own first move counts, since the plan leaves out phases too short to matter.
    """
    problem, first = solution.problem, solution.plan[0]
    run: set[str | None] = {*first.run}
    investigate: set[str | None] = {*(first.investigate or [None])}
    move = first_move(problem)
    run.update(move.run)
    investigate.update(move.investigate or [None])
    for tie in solution.ties:
        (run if tie.role == "run" or problem.entanglement == 1 else investigate).add(tie.project)
    if problem.entanglement == 1:  # to run is to investigate
        investigate |= run
    return run, investigate


class _Valuer:
    """Values variants of a problem, all in the same quick way."""

    def __init__(self, problem: Problem) -> None:
        arrays = problem.arrays
        self._sampled = not has_closed_form(arrays) and not fits_a_lattice(arrays)
        self._tol = (1e-4, 1e-4, 1e-4, 1e-3, 1e-2)[min(len(arrays.contenders), 4)]
        self.method = (
            "Values are those of the quick rule for many options, sampled from the same "
            f"{_PATHS:,} random draws. Break-evens are that rule's, and not proved optimal."
            if self._sampled
            else f"Values are solved to a looser tolerance ({percent(self._tol)} of the value of "
            "perfect information). Each break-even is found twice, which gives its error, and "
            "checked against the plan just past it."
        )
        self.centre = self(problem)

    def __call__(self, problem: Problem) -> Evaluation:
        if self._sampled:
            return policy_value(
                ManyProjects(problem.arrays), paths=_PATHS, threads=1, progress=False
            )
        # A variant can bring a dropped project back, and the tolerance out of reach with it.
        tol = self._tol if fits_a_lattice(problem.arrays) else None
        solution = solve(problem, tol=tol, threads=1, progress=False)
        return Evaluation(solution.value, solution.error)


def _distance(problem: Problem, entry: Input, side: BreakEven) -> float:
    """How far a break-even is: as a ratio where there is one, and else against the payoffs."""
    if entry.value * side.value > 0 and entry.field != "entanglement":
        return abs(math.log(side.value / entry.value))
    scale = 1.0 if entry.field == "entanglement" else abs(problem.full_information) or 1.0
    return abs(side.value - entry.value) / scale


def _passing(problem: Problem, entry: Input, side: BreakEven) -> str:
    if abs(side.value - entry.value) <= side.error:
        return f"{'up' if side.value > entry.value else 'down'} at all"
    direction = "above" if side.value > entry.value else "below"
    return f"{direction} {entry.spoken(problem, side.value, side.error)}"
