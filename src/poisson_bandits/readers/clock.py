"""Which unit each time, rate and payoff is in, and its conversion to the problem's one unit."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.fields import TIMES
from poisson_bandits.model.text import listing
from poisson_bandits.model.units import SECONDS
from poisson_bandits.readers.cells import Cell
from poisson_bandits.readers.quantities import Quantity
from poisson_bandits.readers.units import NO_UNIT, convert, option

PAYOFFS = ("reward", "expected_reward", "bad_reward", "attention_cost")
LENGTHS = (*TIMES, "duration", "elapsed", "expires", "horizon")
NEVER = ("never", "inf", "infinity", "infinite", "∞")


@dataclass(frozen=True)
class Clock:
    """The problem's unit, and the units of numbers that come without one.

    A default of None under a real ``unit`` means that such a number is ambiguous.
    """

    unit: str | None = None
    times_in: str | None = None
    rates_per: str | None = None
    payoffs_per: str | None = None

    def duration(self, cell: Cell) -> float:
        """A length of time. "never" is infinite."""
        if cell.word in NEVER:
            return math.inf
        found = cell.quantity()
        if found.scale:
            raise InputError("ends in what is not a clear unit of time. Write it like '18 months'.")
        if found.percent or found.currency or found.per or found.value < 0:
            raise InputError("is not a length of time. Write it like '18 months'.")
        if found.value == 0:
            return 0.0
        unit = found.unit or cell.heading_unit() or self.times_in
        if self.unit and not unit:
            heading = f"head the column '{cell.field} ({self.unit}s)', " * bool(cell.column)
            raise InputError(
                f"has no unit. Write it like '{found.value:g} {self.unit}s', {heading}"
                f"or give {option('time_unit', self.unit)}."
            )
        return convert(found.value, unit, self.unit)

    def rate(self, cell: Cell) -> float:
        found = cell.quantity()
        if found.percent or found.currency or found.scale or found.unit or found.value < 0:
            time = cell.field.replace("rate", "time")
            other = f" A mean time such as '18 months' goes under {time}." * (time in TIMES)
            raise InputError(f"is not a rate. Give 0 or more, with 0 for never.{other}")
        return self._per_unit(cell, found, self.rates_per)

    def payoff(self, cell: Cell) -> float:
        found = cell.quantity()
        if found.unit:
            raise InputError(f"is a time. Write a payoff like '1200 per {found.unit}'.")
        if found.value < 0 and cell.field == "attention_cost":
            raise InputError("is negative. Give a cost of 0 or more.")
        titled = cell.remark.nearby
        bare = found.value and not (found.per or cell.heading_unit())
        if bare and titled and self.payoffs_per and self.payoffs_per not in titled:
            raise InputError(
                f"would be read as per {self.payoffs_per}, but the text above the table says per "
                f"{min(titled)}. Head the column like '{cell.field} (per {min(titled)})'."
            )
        return self._per_unit(cell, found, self.payoffs_per)

    def conversion_note(self, cells: Iterable[Cell]) -> str:
        """What to tell the reader if payoffs will not be shown as they were typed."""
        periods = {unit_of(cell) or self.payoffs_per for cell in cells if cell.field in PAYOFFS}
        others = sorted(f"per {period}" for period in periods - {None, self.unit})
        return f"Payoffs given {listing(others)} are shown per {self.unit}." if others else ""

    def _per_unit(self, cell: Cell, found: Quantity, default: str | None) -> float:
        if found.value == 0:
            return 0.0
        per = found.per or cell.heading_unit() or default
        if self.unit and not per:
            raise InputError(
                f"could be per {self.unit} or per the period of the discount. Head the column like "
                f"'{cell.field} (per year)', or write '{found.value:g} per {self.unit}'."
            )
        return convert(found.value, per, self.unit, rate=True)


def choose_clock(
    cells: Sequence[Cell], discount: Quantity, own: str | None, asked: str | None
) -> Clock:
    """The clock for these cells, given the file's ``own`` unit and the one ``asked`` for output.

    Unless asked for, the unit is the period of the payoffs. Asking for another never changes what a
    file's own numbers mean.
    """
    stated, per = own or asked, discount.per
    written = written_units(cells)
    rewards = [cell for cell in cells if cell.field in ("reward", "expected_reward")]
    headed = set()
    for cell in rewards:
        with contextlib.suppress(InputError):
            headed.add(cell.heading_unit())
    headed.discard(None)
    rewards_per = headed.pop() if len(headed) == 1 else None
    periods = {unit_of(cell) for cell in rewards if not cell.zero}
    if per is None:
        if rewards_per and written <= {rewards_per}:  # the table names one period throughout
            return Clock(rewards_per, rewards_per, rewards_per, rewards_per)
        if discount.value == 0 and (written or any(periods)):
            per = rewards_per or "year"
        elif written and periods == {"year"}:
            per = "year"
        elif written:
            units = listing(sorted(f"{unit}s" for unit in written))
            raise InputError(f"Times are in {units}, but {NO_UNIT}")
        else:
            return Clock()
    payoffs_per = rewards_per or own or (per if asked in (None, per) else None)
    unit = asked or _longest({period or payoffs_per for period in periods}, payoffs_per or per)
    of_news = _longest({unit_of(cell) for cell in cells if cell.field in TIMES}, per)
    return Clock(unit, stated, stated or (per if of_news == per else None), payoffs_per)


def written_units(cells: Iterable[Cell]) -> set[str]:
    return {unit for cell in cells if cell.field in LENGTHS and (unit := unit_of(cell))}


def _longest(units: Iterable[str | None], default: str) -> str:
    return max(filter(None, units), key=SECONDS.__getitem__, default=default)


def unit_of(cell: Cell) -> str | None:
    """The unit of time that a cell or its heading names."""
    try:
        found = cell.quantity()
        return found.unit or found.per or cell.heading_unit()
    except InputError:  # reported when the cell is read
        return None
