"""Times, amounts and moves as an analyst would say them."""

import math
import re
from collections.abc import Sequence

from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import duration, figure, listing, plural, with_error
from poisson_bandits.policies.action import Move

# A short time reads better in the next unit down: that unit, and how many of it make one.
FINER = {
    "decade": ("year", 10.0),
    "year": ("month", 12.0),
    "quarter": ("month", 3.0),
    "month": ("week", 365.25 / 12 / 7),
    "week": ("day", 7.0),
    "day": ("hour", 24.0),
    "hour": ("minute", 60.0),
    "minute": ("second", 60.0),
}
_IN_A_YEAR = {
    "decade": 0.1,
    "year": 1,
    "quarter": 4,
    "month": 12,
    "week": 365.25 / 7,
    "day": 365.25,
}


def singular(unit: str | None) -> str:
    return (unit or "").lower().removesuffix("s")


def _handy(time: float, unit: str | None, below: float) -> tuple[float, str | None]:
    """A time in the first unit down in which it is not small."""
    while step := FINER.get(singular(unit)):
        if not 0 < time < (1 if step[0] == "week" else below) * (1 - 1e-9):
            break
        time, unit = time * step[1], step[0]
    return time, unit


def moment(time: float, unit: str | None, error: float = 0.0) -> str:
    """A time from now, such as "month 14", with its error if rounding does not cover that."""
    amount, named = _handy(time, unit, 3)
    digits = 2 if unit else 3
    text = f"{named or 'time'} {rounded(amount, digits)}"
    rough = f"{text} (the time is rough)"
    if error >= time > 0:
        return rough
    if error > 0 and (error := error * amount / time) > 0.5 * _last_place(amount, digits):
        margin = _up(error, _last_place(error, 1))
        return f"{text} (give or take {duration(margin, named)})" if margin < amount else rough
    return text


def deadline(time: float, unit: str | None) -> str:
    """The same, rounded down, so that what holds until the time holds until what is said."""
    amount, named = _handy(time, unit, 3)
    return f"{named or 'time'} {rounded_towards(amount, -1)}"


def rounded_towards(value: float, sign: int, digits: int = 2) -> str:
    """A limit to that many significant digits, rounded up (1) or down (-1) to its safe side."""
    return rounded(sign * _up(sign * value, _last_place(value, digits)), digits) if value else "0"


def in_handy_unit(time: float, unit: str | None) -> tuple[float, str]:
    """A length of time as a number and the words that follow it, such as 18 and " months"."""
    shown, named = _handy(time, unit, 2)
    return shown, f" {named if figure(shown, 3) == '1' else plural(named)}" if named else ""


def span(time: float, unit: str | None, digits: int = 3) -> str:
    shown, suffix = in_handy_unit(time, unit)
    return rounded(shown, digits) + suffix


def mean_time(rate: float, unit: str | None) -> str:
    return span(1 / rate, unit) if rate else "never"


def per(unit: str | None) -> str:
    return f"per {unit or 'unit of time'}"


def rounded(value: float, digits: int) -> str:
    """A number to that many significant digits, even if it is large."""
    return amount(float(f"{value:.{digits - 1}e}"))


def amount(value: float) -> str:
    """A number that was given, or that is exact."""
    if abs(value) >= 1000 and float(f"{value:.6g}").is_integer():
        return figure(value, 3)
    return figure(value, 6)


def holding(value: float, error: float, digits: int = 3) -> str:
    """A number to that many digits or one fewer if they hold, and otherwise with its error."""
    for kept in (digits, max(digits - 1, 2)):
        if error <= 0.5 * (place := _last_place(value, kept)):
            return _to_place(value, place) if 1e-7 < place < 1e12 else rounded(value, kept)
    place = _last_place(error, 1)
    if not 1e-7 < place < 1e12:
        return with_error(value, error)
    margin = _up(error + abs(value - round(value / place) * place), place)
    return f"{_to_place(value, place)} ± {_to_place(margin, place)}"


def in_full(value: float, error: float) -> str:
    """All the digits that an error supports, with the thousands marked."""
    return re.sub(r"(?<![\d.])\d{4,}", lambda whole: f"{int(whole[0]):,}", with_error(value, error))


def gain(value: float, error: float, digits: int = 3) -> str:
    """A positive amount, as a range if its error is a large part of it."""
    if value >= 4 * error:
        return holding(value, error, digits)
    place = _last_place(value + error, 2)
    low, high = -_up(error - value, place), _up(value + error, place)
    return f"between {amount(low)} and {amount(high)}" if low > 0 else f"at most {amount(high)}"


def discount_in_parts(rate: float, unit: str | None) -> tuple[float, str]:
    """A continuous rate, compounded yearly if the unit allows, and the words that follow it."""
    yearly = rate * _IN_A_YEAR.get(singular(unit), math.inf)
    if yearly < 5:
        return 100 * math.expm1(yearly), "% a year"
    return rate, f" per {unit}" if unit else ""


def discount(rate: float, unit: str | None) -> str:
    shown, suffix = discount_in_parts(rate, unit)
    return figure(shown) + suffix


def chance(probability: float, digits: int = 3) -> str:
    """A percentage that never rounds a doubt away."""
    text = figure(100 * probability, digits)
    if 0 < probability < 1e-4 or 1 - 1e-4 < probability < 1:
        return "under 0.01%" if probability < 0.5 else "over 99.99%"
    return f"{figure(100 * probability, 4) if text == '100' else text}%"


def whole_percent(share: float) -> str:
    """A chance that was simulated."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def names(projects: Sequence[str], conjunction: str = "and") -> str:
    """A list of names, which may have commas of their own."""
    if len(projects) > 2 and any("," in name for name in projects):
        return f"{'; '.join(projects[:-1])}; {conjunction} {projects[-1]}"
    return listing(projects, conjunction)


def move(given: Move, problem: Problem) -> str:
    """Such as "run A and investigate B"."""
    run, investigate = given
    if problem.entanglement == 1:
        return running(run, problem)
    if investigate == run and len(run) == 1:
        return f"{running(run, problem)} and investigate it"
    return f"{running(run, problem)}{',' if run[1:] else ''} and {studying(investigate, problem)}"


def difference(other: Move, today: Move, problem: Problem) -> str:
    """How a move departs from today's, such as "study A instead of B"."""
    dated = "studies" in problem.terms
    verbs = ["run", "study" if dated else "investigate"][: 1 + (dated or problem.entanglement < 1)]
    changed = [
        (v, new, old) for v, new, old in zip(verbs, other, today, strict=False) if {*new} != {*old}
    ]
    if changed and all(len(new) == len(old) == 1 for _, new, old in changed):
        return " and ".join(f"{verb} {new[0]}" for verb, new, _ in changed) + " instead"
    parts = []
    for verb, new, old in changed:
        more, less = (names([n for n in a if n not in b]) for a, b in ((new, old), (old, new)))
        if more:
            parts.append(f"{verb} {more}" + (f" instead of {less}" if less else " too" * bool(old)))
        elif less:
            parts.append(f"do not {verb} {less}" if new else f"{verb} nothing")
    return ", and ".join(parts) or move(other, problem)


def running(run: Sequence[str], problem: Problem) -> str:
    return f"run {names(run) or 'nothing'}" + " in shares" * (len(run) > problem.run_slots)


def studying(investigate: Sequence[str], problem: Problem) -> str:
    if len(investigate) > problem.study_slots:
        return f"split your attention between {names(investigate)}"
    return f"investigate {names(investigate) or 'nothing'}"


def capital(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _last_place(value: float, digits: int) -> float:
    return 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1) if value else 0.0


def _to_place(value: float, place: float) -> str:
    places = -round(math.log10(place))
    return f"{round(value, places) + 0.0:,.{max(places, 0)}f}"


def _up(value: float, place: float) -> float:
    return math.ceil(value / place - 1e-9) * place
