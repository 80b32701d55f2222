"""Break-evens and swings as text."""

import itertools
from collections.abc import Iterator, Sequence

from poisson_bandits.advice.break_evens import BreakEven
from poisson_bandits.advice.changes import Change
from poisson_bandits.advice.draws import stated_ranges
from poisson_bandits.advice.inputs import inputs
from poisson_bandits.advice.sensitivity import Effect, Sensitivity
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import percent
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.views.text import phrases, ranges
from poisson_bandits.views.text.inputs import label, spoken, word
from poisson_bandits.views.text.section import Rows, Section
from poisson_bandits.views.text.solvers import headline
from poisson_bandits.views.text.units import money, present

_MOST_EFFECTS = 8  # in the printed account
_RANGES = (
    "The search covers chances from 0.1% to 99.9%; times and the discount from a tenth to ten "
    "times their size; payoffs by twice the gap between the best and the worst; and any cost."
)
_HELD = (
    "When a chance moves, the payoffs if good and if bad are held, so the expected payoff moves "
    "with it. Your file gives the expected reward, and to edit a chance there or with --set holds "
    "that instead. To try one of these break-evens, set the reward too."
)


def describe(result: Sensitivity) -> str:
    problem = result.problem
    top = Section("", [*problem.remarks, f"Today's advice: {headline(result.solution)}"])
    parts = [top, break_evens(result), steady(result), _swings(result)]
    parts += ranges.sections(result.uncertainty)
    return "\n\n".join(map(str, filter(None, [*parts, problem.note])))


def smallest(changes: Sequence[Change], solution: Solution) -> Section:
    return Section("The smallest changes that would alter it", (), _table(changes, solution))


def break_evens(result: Sensitivity) -> Section:
    held = [
        "One input moves at a time, and the smallest change comes first.",
        *_close_calls(result),
    ]
    held += [_HELD] * ("expected_reward" in result.problem.quoted)
    changes = result.changes
    if vague := sorted({label(c.input, result.problem) for c in changes if not c.is_clear}):
        held.append(f"The move changes at a point that cannot be placed for: {'; '.join(vague)}.")
    table = _table([change for change in changes if change.is_clear], result.solution)
    return Section("What would change today's move", held if changes else (), table)


def steady(result: Sensitivity) -> Section:
    """The inputs that have no break-even."""
    problem, lines = result.problem, []
    unmoved = {e.input.key for e in result.effects if not (e.below or e.above)}
    entries = (entry for entry in inputs(problem) if entry.key in unmoved)
    for project, group in itertools.groupby(entries, lambda entry: entry.project):
        words = phrases.names([word(entry, problem) for entry in group])
        lines.append(f"{project}: {words}." if project else f"The {words}.")
    return Section("What would not change it", [*lines, _RANGES] if lines else ())


def shortcuts(result: Sensitivity) -> str:
    among = ", among the few options that matter most" * bool(result.solution.working.shortlist)
    zero = " A payoff swings by a share of its distance from the status quo." * bool(result.swing)
    return (
        f"Values and break-evens come from quick solves{among}, and have their own errors. A move "
        f"that would be better by less than those is not found.{zero}"
    )


def on_ranges(result: Sensitivity) -> list[str]:
    """What the tornado does with ranges, if it uses them."""
    if result.swing:
        return []
    text = "Each input goes to its low and its high, with the others at their best guesses."
    text += " Inputs with no range are taken as exact, and left out."
    ends = stated_ranges(result.problem)
    if cut := [e.input for e in result.effects if ends.get(e.input.key, e.swing) != e.swing]:
        stopped = "; ".join(label(entry, result.problem) for entry in cut)
        text += f" The other inputs allow only part of the range for: {stopped}."
    return [text]


def moving(result: Sensitivity, most: int) -> list[Effect]:
    """The effects on the value that can be told from none, the largest first."""
    least = result.problem.present_value(1e-9 * result.problem.stake)
    return [e for e in result.effects if max(map(abs, e.npv_changes)) > least][:most]


def signed(change: float, effect: Effect, result: Sensitivity) -> str:
    """What one end of a swing adds to the present value."""
    problem = result.problem
    error = problem.present_value(effect.error - result.solution.error)
    if abs(change) <= error:
        return "none" if error < 1e-2 * max(map(abs, effect.npv_changes)) else "within the error"
    return "+" * (change > 0) + money(change, problem, error, 2)


def swing_label(effect: Effect, result: Sensitivity) -> str:
    return label(effect.input, result.problem) + swing_range(effect, result)


def swing_range(effect: Effect, result: Sensitivity) -> str:
    """Such as " (20% to 40%)", unless all inputs swing by one share."""
    if result.swing:
        return ""
    low, high = (spoken(effect.input, result.problem, end) for end in effect.swing)
    unit = high.partition(" ")[2]
    return f" ({low.removesuffix(f' {unit}')} to {high})"


def swing_ends(result: Sensitivity) -> tuple[str, str]:
    if result.swing is None:
        return "At its low", "At its high"
    return f"{percent(result.swing)} lower", f"{percent(result.swing)} higher"


def rows(result: Sensitivity) -> list[list[object]]:
    """A header and a row for each input, for a spreadsheet. None is "none in range"."""
    sides = [f"{side}{part}" for side in ("below", "above") for part in ("", "_error", "_then")]
    header = ["project", "input", "now", "searched_from", "searched_to", *sides]
    header += ["low", "high", "value_low", "value_high", "error", "key"]
    found: list[list[object]] = [[*header, *ranges.columns(result.uncertainty, "")]]
    for e in result.effects:
        row = [e.input.project, e.input.field, e.input.value, *e.input.range]
        for side in (e.below, e.above):
            row += (
                [side.value, side.error, phrases.move(_move(side), result.problem)]
                if side
                else [None] * 3
            )
        more = ranges.columns(result.uncertainty, e.input.key).values()
        found.append([*row, *e.swing, *e.values, e.error, e.input.key, *more])
    return found


def _move(side: BreakEven) -> Move:
    return Move(side.run, side.investigate)


def _table(changes: Sequence[Change], solution: Solution) -> Rows:
    problem, today = solution.problem, solution.plan.first_move
    found = [
        (
            label(change.input, problem),
            _passing(change, problem),
            spoken(change.input, problem),
            phrases.capital(phrases.difference(_move(change.break_even), today, problem)),
        )
        for change in changes
    ]
    return [("If", "Goes", "From", "Then"), *found] if found else ()


def _passing(change: Change, problem: Problem) -> str:
    entry, side, rises = change.input, change.break_even, change.rises
    if abs(side.value - entry.value) > 4 * side.error:
        return f"{'above' if rises else 'below'} {spoken(entry, problem, side.value, side.error)}"
    way, limit = "up" if rises else "down", spoken(entry, problem, change.enough)
    return f"{way} at all" if limit == spoken(entry, problem) else f"{way} to {limit}, or less far"


def _close_calls(result: Sensitivity) -> Iterator[str]:
    for verb, close in result.close_calls._asdict().items():
        if close:
            others = phrases.names([name or "nothing" for name in dict.fromkeys(close)], "or")
            yield f"To {verb} {others} ties today. The advice changes only where the tie is lost."


def _swings(result: Sensitivity) -> Section:
    problem, centre = result.problem, result.centre
    swings = [
        (swing_label(e, result), *(signed(change, e, result) for change in e.npv_changes))
        for e in moving(result, _MOST_EFFECTS)
    ]
    return Section(
        f"What moves the present value most (now {present(centre.value, problem, centre.error)})",
        [*on_ranges(result), shortcuts(result)],
        [("Input", *swing_ends(result)), *swings] if swings else (),
    )
