"""An analyst's ranges, and what happens when all her inputs vary at once, as text."""

import math

from poisson_bandits.advice.advice import Estimate
from poisson_bandits.advice.draws import DATES, stated_ranges
from poisson_bandits.advice.inputs import Input, ranged
from poisson_bandits.advice.uncertainty import Candidate, Information, Uncertainty
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import percent
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.inputs import label, spoken
from poisson_bandits.views.text.section import Section
from poisson_bandits.views.text.units import with_unit

_MOST_MOVES, _MOST_INPUTS = 5, 6
_NOTICED = 16  # steps in a range; rounding to more is not worth a word


def as_read(problem: Problem) -> Section:
    ends, places = stated_ranges(problem), {p.name: k for k, p in enumerate(problem.ordered)}
    entries = sorted(
        ranged(problem).values(),
        key=lambda e: (places.get(e.project or "", math.inf), _stage(e)),
    )
    rows = [
        (
            label(e, problem),
            *(spoken(e, problem, x) for x in (ends[e.key][0], e.value, ends[e.key][1])),
        )
        for e in entries
    ]
    notes = ["The advice uses the best guesses."]
    if widened := [label(e, problem) for e in entries if ends[e.key] != problem.ranges[e.key]]:
        notes.append(f"A range was widened to hold its best guess for: {'; '.join(widened)}.")
    table = [("Input", "Low", "Best guess", "High"), *rows]
    return Section("The ranges", notes, table) if rows else Section("", ())


def verdict(result: Uncertainty) -> str:
    """The one sentence for a summary."""
    share, best = result.today.chance.value, result.best_on_average
    if share == 1:
        return f"Across your ranges, today's move was the best in all {result.draws:,} draws."
    often = f"in {phrases.whole_percent(share)} of cases" if share else "in no draw"
    rough = "On a rough count over" if 10 * result.shortlisted > result.draws else "Across"
    opening = f"{rough} your ranges, today's move is the best {often}"
    if best.gain.value > best.gain.error:
        gain = _sum(best.gain, result.problem)
        return f"{opening}, and on average you would gain {gain} if you {_instead(best, result)}."
    return f"{opening}, and no other is {'clearly ' * bool(_level(result))}better on average."


def sections(result: Uncertainty | None) -> list[Section]:
    return [_moves(result), _information(result), _method(result)] if result else []


def columns(result: Uncertainty | None, key: str) -> dict[str, object]:
    """What a spreadsheet's row for an input gains. All but its worth are the same in each row."""
    if not result:
        return {}
    own = next((entry for entry in result.information if entry.input.key == key), None)
    today, best = result.today, result.best_on_average
    figures: dict[str, Estimate | Information | None] = {
        "worth_knowing": own,
        "chance_still_best": today.chance,
        "expected_loss": today.loss,
        "gain_on_average": best.gain,
    }
    found: dict[str, object] = {}
    for name, figure in figures.items():
        found |= {name: figure and figure.value, f"{name}_error": figure and figure.error}
    return found | {"best_on_average": phrases.move(best.move, result.problem)}


def _moves(result: Uncertainty) -> Section:
    problem, today, best = result.problem, result.today, result.best_on_average
    title = "If all your ranges vary at once"
    if today.chance.value == 1:
        least = percent(math.floor(1000 * (1 - today.chance.error)) / 1000)
        return Section(title, [f"{verdict(result)} The chance that it is, is at least {least}."])
    likeliest = sorted(result.moves, key=lambda candidate: -candidate.chance.value)
    wanted = [today, best, *_level(result)[:1], *(c for c in likeliest if c.chance.value)]
    shown = list(dict.fromkeys(wanted))[:_MOST_MOVES]
    rows = [
        (
            "As advised" if c is today else phrases.capital(_instead(c, result)),
            _chance(c.chance),
            _sum(c.loss, problem),
        )
        for c in result.moves
        if c in shown
    ]
    notes = [verdict(result)]
    if (rest := 1 - sum(c.chance.value for c in shown)) >= 0.005:
        notes.append(f"Other moves are the best in {phrases.whole_percent(rest)} of cases.")
    notes.append(
        f"To keep today's move is expected to lose {_sum(today.loss, problem)} of present value, "
        "against making the move that is right for the true inputs."
    )
    table = [("First move", "Chance that it is the best", "Expected loss"), *rows]
    return Section(title, [" ".join(notes)], table)


def _information(result: Uncertainty) -> Section:
    problem, title, whole = result.problem, "What is worth pinning down", result.best_on_average
    if whole.loss.value <= whole.loss.error:
        return Section(title, ["Nothing that these draws show: one move is nearly always right."])
    clear = [entry for entry in result.information if entry.value > 2 * entry.error]
    shown, notes = clear[:_MOST_INPUTS], []
    if shown:
        notes.append("Each sum is the most to pay for learning that input before today's move.")
    if rest := [entry for entry in result.information if entry not in shown]:
        most, which = max(e.value + e.error for e in rest), "other" if shown else "one"
        if most < 1e-6 * whole.loss.value:
            notes.append(f"No {which} input would change the move by itself.")
        else:
            limit = with_unit(phrases.rounded_towards(most, 1), problem)
            notes.append(f"No {which} input is worth over {limit} by itself.")
    notes.append(f"To know them all is worth {_sum(whole.loss, problem)}.")
    rows = [(label(entry.input, problem), _sum(entry, problem)) for entry in shown]
    return Section(title, [" ".join(notes)], [("Input", "Worth knowing"), *rows] if rows else ())


def _method(result: Uncertainty) -> Section:
    problem = result.problem
    meaning = (
        "A range is a triangular distribution: never outside its low and its high, and likeliest "
        "at the best guess. So a lopsided range has its average away from the guess. Inputs vary "
        "independently, and those with no range stay at their best guesses."
    )
    if result.redrawn:
        meaning += (
            f" In {phrases.whole_percent(result.redrawn / result.draws)} of draws they made an "
            "impossible problem, and were drawn again."
        )
    if (step := result.step) and _NOTICED * step > min(_widths_of_times(result)):
        meaning += f" Times were rounded to the nearest {phrases.span(step, problem.time_unit)}."
    held = "until the next result or date for a decision"
    if result.spell is not None:
        spell = phrases.span(result.spell, problem.time_unit, 2)
        held = f"for {spell}{' units of time' * (not problem.time_unit)}, or until its news"
    loss = (
        f"Losses count the first move alone. It is held {held}, and then the plan is the best for "
        f"the true inputs. There were {result.draws:,} draws (seed {result.seed}), and errors are "
        f"those of sampling, at {percent(result.confidence)} confidence."
    )
    if result.shortlisted:
        share = result.shortlisted / result.draws
        loss += (
            f" In {'all' if share == 1 else phrases.whole_percent(share)} of the draws the problem "
            "was too large to solve whole, and took a shortcut. The errors do not allow for that."
        )
    return Section("How the ranges were used", [meaning, loss])


def _widths_of_times(result: Uncertainty) -> list[float]:
    spans = (e.input.range for e in result.information if e.input.field in DATES)
    return [high - low for low, high in spans]


def _level(result: Uncertainty) -> list[Candidate]:
    """The other moves that cannot be told from today's on average."""
    others = (c for c in result.moves if c is not result.today)
    return [c for c in others if c.gain.value + c.gain.error >= 0]


def _instead(candidate: Candidate, result: Uncertainty) -> str:
    return phrases.difference(candidate.move, result.today.move, result.problem)


def _chance(share: Estimate) -> str:
    if not share.value:
        return "in no draw"
    if share.value < 2 * share.error:
        return f"under {math.ceil(100 * (share.value + share.error))}%"
    return f"{phrases.holding(100 * share.value, 100 * share.error, 2)}%".replace(" ±", "% ±")


def _sum(found: Estimate | Information, problem: Problem) -> str:
    if found.value <= found.error < 1e-6 * problem.present_value(problem.stake):
        return "nothing"
    return with_unit(phrases.gain(found.value, found.error, 2), problem)


def _stage(entry: Input) -> int:
    return -1 if entry.target.stage is None else entry.target.stage
