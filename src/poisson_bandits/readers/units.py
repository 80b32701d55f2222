"""Units of time: their names, their lengths, and conversion between them."""

from poisson_bandits.model.checks import InputError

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
_SPELLINGS = {word: unit for unit in SECONDS for word in (unit, f"{unit}s", *_SHORT.get(unit, ()))}
UNIT = "|".join(sorted(_SPELLINGS, key=len, reverse=True))
"""A pattern for any spelling of a unit."""
ADVERBS = {
    **dict.fromkeys(("annually", "annualised", "annualized", "annual", "yearly", "pa"), "year"),
    "quarterly": "quarter",
    "monthly": "month",
    "weekly": "week",
    "daily": "day",
    "hourly": "hour",
}


def unit_named(word: str | None) -> str | None:
    """The unit that a word such as "Months" or "yr" stands for, if any."""
    return _SPELLINGS.get((word or "").strip().lower())


def convert(amount: float, unit: str | None, target: str | None, *, rate: bool = False) -> float:
    """A length of time, or a ``rate`` per unit of time, in another unit."""
    if unit is None or unit == target:
        return amount
    if target is None:
        raise InputError(f"is measured in {unit}s, but {NO_UNIT}")
    if rate:
        unit, target = target, unit
    return amount * SECONDS[unit] / SECONDS[target]


def option(setting: str, example: str) -> str:
    """How to supply a setting, on the command line and in Python or TOML."""
    return f'--{setting.replace("_", "-")} {example} ({setting}="{example}")'


NO_UNIT = (
    f"the discount rate has no unit. Say what it is per, as with {option('time_unit', 'year')}, "
    f"or give {option('annual_discount', '8%')}."
)
