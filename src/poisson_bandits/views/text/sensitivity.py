"""Break-evens and swings as text."""

import itertools
import math
from collections.abc import Iterator

from poisson_bandits.advice.break_evens import BreakEven
from poisson_bandits.advice.inputs import TIMES, Input, inputs
from poisson_bandits.advice.sensitivity import Sensitivity
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import percent
from poisson_bandits.policies.action import Move
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.section import Section
from poisson_bandits.views.text.solvers import headline

_MOST_EFFECTS = 8  # in the printed account
_COMPOUNDING = 1.5  # an error in a continuous rate is at most this much larger once compounded
_RANGES = (
    "chances from 0.1% to 99.9%; times and the discount from a tenth to ten times their size; "
    "payoffs by twice the gap between the best and the worst; any cost; and any entanglement"
)
_HELD = (
    "One input moves at a time. When a chance moves, the payoffs if good and if bad are held, so "
    "the expected payoff moves with it. If your file gives the expected reward, editing a chance "
    "there or with --set holds that instead, so these break-evens do not apply to such an edit."
)
_WORDS = {
    "prior": "chance",
    "reward": "payoff if good",
    "bad_reward": "payoff if bad",
    "verdict_time": "time to a verdict",
    "good_time": "time to a good verdict",
    "bad_time": "time to a bad verdict",
    "attention_cost": "attention cost",
    "discount_rate": "Discount",
    "entanglement": "Entanglement",
}


def describe(result: Sensitivity) -> str:
    parts = [f"Today's advice: {headline(result.solution)}", *break_evens(result), _swings(result)]
    return "\n\n".join(map(str, filter(None, [*parts, result.problem.note])))


def break_evens(result: Sensitivity) -> list[Section]:
    """A table for each other advice, the nearest break-even first, and then the remarks."""
    problem = result.problem
    found = [
        (e.input, side, sign)
        for e in result.effects
        for side, sign in ((e.below, -1), (e.above, 1))
        if side
    ]
    tables: dict[str, list[tuple[str, str, str]]] = {}
    for entry, side, sign in sorted(found, key=lambda each: _distance(*each[:2])):
        rows = tables.setdefault(_then(side, problem), [("If", "goes", "from")])
        rows.append(
            (label(entry, problem), _passing(problem, entry, side, sign), _spoken(problem, entry))
        )
    remarks = [*_steady(result), f"The search covers {_RANGES}."]
    return [
        *(Section(f"Instead, {then}", (), rows) for then, rows in tables.items()),
        Section("No break-even in range", remarks),
        Section("What is held", [_HELD, *_close_calls(result)]),
    ]


def shortcuts(result: Sensitivity) -> str:
    among = ", among the few options that matter most" * bool(result.solution.working.shortlist)
    return (
        f"Values and break-evens come from quick solves{among}, and have their own errors. A "
        "payoff swings by a share of its distance from the best known payoff."
    )


def rows(result: Sensitivity) -> list[list[object]]:
    """A header and a row for each input, for a spreadsheet. None is "none in range"."""
    sides = [f"{side}{part}" for side in ("below", "above") for part in ("", "_error", "_then")]
    header = ["project", "input", "now", "searched_from", "searched_to", *sides]
    found: list[list[object]] = [[*header, "low", "high", "value_low", "value_high", "error"]]
    for e in result.effects:
        row = [e.input.project, e.input.field, e.input.value, *e.input.range]
        for side in (e.below, e.above):
            row += [side.value, side.error, _then(side, result.problem)] if side else [None] * 3
        found.append([*row, *e.swing, *e.values, e.error])
    return found


def word(entry: Input, problem: Problem) -> str:
    """An input's name in plain words, without the project's."""
    known = entry.project is not None and not problem.project(entry.project).uncertain
    return "payoff" if known and entry.field.endswith("reward") else _WORDS[entry.field]


def label(entry: Input, problem: Problem) -> str:
    return f"{entry.project}: " * bool(entry.project) + word(entry, problem)


def _then(side: BreakEven, problem: Problem) -> str:
    return phrases.move(Move(side.run, side.investigate), problem)


def _steady(result: Sensitivity) -> Iterator[str]:
    problem = result.problem
    steady = [e for e in inputs(problem) if not (result[e.key].below or result[e.key].above)]
    for project, group in itertools.groupby(steady, lambda entry: entry.project):
        words = phrases.names([word(entry, problem).lower() for entry in group])
        yield f"{project}: {words}." if project else f"The {words}."


def _close_calls(result: Sensitivity) -> Iterator[str]:
    for verb, close in result.close_calls._asdict().items():
        if close:
            others = phrases.names([name or "nothing" for name in close], "or")
            yield f"To {verb} {others} ties today. The advice changes only where the tie is lost."


def _swings(result: Sensitivity) -> Section:
    problem, share = result.problem, percent(result.swing)
    moving = [e for e in result.effects if e.values[0] != e.values[1]][:_MOST_EFFECTS]
    swings = [
        (label(e.input, problem), *(phrases.holding(value, e.error, 4) for value in e.values))
        for e in moving
    ]
    centre = phrases.holding(result.centre.value, result.centre.error, 4)
    return Section(
        f"What moves the value most (now {centre} {phrases.per(problem.time_unit)})",
        [shortcuts(result)],
        [("Input", f"{share} lower", f"{share} higher"), *swings] if swings else (),
    )


def _distance(entry: Input, side: BreakEven) -> float:
    """How far a break-even is: as a ratio where there is one, and else against the input's
    range."""
    if entry.value * side.value > 0 and entry.scale == entry.value and "reward" not in entry.field:
        return abs(math.log(side.value / entry.value))
    return abs(side.value - entry.value) / (entry.scale or entry.range[1] - entry.range[0])


def _passing(problem: Problem, entry: Input, side: BreakEven, sign: int) -> str:
    if abs(side.value - entry.value) <= 2 * side.error:
        ends = (side.value - side.error, side.value + side.error)
        low, high = (entry.value, entry.range[1]) if sign > 0 else (entry.range[0], entry.value)
        within = " and ".join(_spoken(problem, entry, min(max(end, low), high)) for end in ends)
        return f"{'up' if sign > 0 else 'down'} past a point between {within}"
    return f"{'above' if sign > 0 else 'below'} {_spoken(problem, entry, side.value, side.error)}"


def _spoken(
    problem: Problem, entry: Input, value: float | None = None, error: float | None = None
) -> str:
    """A value of an input as it can be typed into a file. An error limits its digits."""
    unit, value, stretch = problem.time_unit, entry.value if value is None else value, 1.0
    if entry.field in ("prior", "entanglement"):
        shown, suffix = 100 * value, "%"
    elif entry.field in TIMES:
        shown, suffix = phrases.in_handy_unit(value, unit)
    elif entry.field == "discount_rate":
        (shown, suffix), stretch = phrases.discount_in_parts(value, unit), _COMPOUNDING
    else:
        shown, suffix = value, f" per {unit}" * bool(unit)
    if error is not None:
        return phrases.holding(shown, stretch * error * (shown / value if value else 1)) + suffix
    if suffix == "%":
        return phrases.chance(value)
    return (
        phrases.amount(shown) if value == shown == entry.value else phrases.rounded(shown, 3)
    ) + suffix
