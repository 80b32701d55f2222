"""Units of time as they are written, and conversion between them."""

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import duration
from poisson_bandits.model.units import SPELLINGS, rescaled

UNIT = "|".join(sorted(SPELLINGS, key=len, reverse=True))
"""A pattern for any spelling of a unit."""
ADVERBS = {
    **dict.fromkeys(("annually", "annualised", "annualized", "annual", "yearly", "pa"), "year"),
    "quarterly": "quarter",
    "monthly": "month",
    "weekly": "week",
    "daily": "day",
    "hourly": "hour",
}


def convert(amount: float, unit: str | None, target: str | None, *, rate: bool = False) -> float:
    """A length of time, or a ``rate`` per unit of time, in another unit."""
    if unit is None or unit == target:
        return amount
    if target is None:
        raise InputError(f"is measured in {unit}s, but {NO_UNIT}")
    return rescaled(amount, target, unit) if rate else rescaled(amount, unit, target)


def spoken(time: float, unit: str | None) -> str:
    """A length of time in the longest everyday unit of which it has about two, or more."""
    for shown in ("year", "month", "week", "day") if unit else ():
        if (amount := convert(time, unit, shown)) >= 1.95 or shown == "day":
            return duration(amount, shown, 2)
    return f"{time:.3g} units of time"


def option(setting: str, example: str) -> str:
    """How to supply a setting, on the command line and in Python or TOML."""
    return f'--{setting.replace("_", "-")} {example} ({setting}="{example}")'


NO_UNIT = (
    f"the discount rate has no unit. Say what it is per, as with {option('time_unit', 'year')}, "
    f"or give {option('annual_discount', '8%')}."
)
