"""Units of time: their names and their lengths."""

_DAY = 86_400
_YEAR = 365 * _DAY + _DAY // 4
SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": _DAY,
    "week": 7 * _DAY,
    "month": _YEAR // 12,
    "quarter": _YEAR // 4,
    "year": _YEAR,
    "decade": 10 * _YEAR,
}
# No "m": it could be months, minutes or millions.
_SHORT = {
    "second": ["sec", "secs"],
    "minute": ["min", "mins"],
    "hour": ["h", "hr", "hrs"],
    "day": ["d"],
    "week": ["w", "wk", "wks"],
    "month": ["mo", "mos", "mth", "mths"],
    "quarter": ["qtr", "qtrs"],
    "year": ["y", "yr", "yrs", "annum"],
}
SPELLINGS = {word: unit for unit in SECONDS for word in (unit, f"{unit}s", *_SHORT.get(unit, ()))}


def unit_named(word: str | None) -> str | None:
    """The unit that a word such as "Months" or "yr" stands for, if any."""
    return SPELLINGS.get((word or "").strip().lower())


def rescaled(time: float, unit: str, target: str) -> float:
    """A length of time in another unit. For a rate, swap the two."""
    return time if unit == target else time * SECONDS[unit] / SECONDS[target]
