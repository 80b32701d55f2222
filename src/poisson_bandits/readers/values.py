"""The value of a cell, by its field, in the problem's units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from poisson_bandits.model.checks import InputError, slots
from poisson_bandits.model.fields import RATES, TIMES
from poisson_bandits.model.ranges import Range
from poisson_bandits.readers.cells import Cell, Row
from poisson_bandits.readers.clock import LENGTHS, NEVER, PAYOFFS, Clock, unit_of, written_units
from poisson_bandits.readers.dates import is_date
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.purse import SUMS, Purse
from poisson_bandits.readers.quantities import Quantity, as_quantity
from poisson_bandits.readers.units import convert

FLAGS = ("needs_proof", "running", "pilot")
SLOTS = ("run_slots", "study_slots")
ALL = ("all", "unlimited", *NEVER[1:])
SHARES = ("prior", "pass_if_good", "pass_if_bad", "specificity", "pass_chance", "entanglement")


@dataclass(frozen=True)
class Units:
    clock: Clock
    purse: Purse

    def for_changes(self, cells: Iterable[Cell]) -> Units:
        """The units of what is typed outside the file with these ``cells``.

        A bare time is in the unit of the results only if the file writes its times in no other.
        """
        clock = self.clock
        if not clock.times_in and written_units(cells) <= {clock.unit}:
            clock = replace(clock, times_in=clock.unit)
        return Units(clock, replace(self.purse, bare=self.purse.scale))

    def for_settings(self, cells: Iterable[Cell]) -> Units:
        """The same for settings, which follow the results' unit if the file has another."""
        unit, times_in = self.clock.unit, self.for_changes(cells).clock.times_in
        return replace(self, clock=Clock(unit, times_in and unit, unit, unit))

    def read(self, row: Row, faults: Faults) -> tuple[dict[str, Any], dict[str, Range]]:
        """The values of the cells that have no fault, and the ranges of those that have one."""
        values, ranges = {}, {}
        for key, cell in row.items():
            ends = []
            for end in cell.ends:
                with faults.reading(end):
                    ends.append(self.value(end))
            with faults.reading(cell):
                value = self.value(cell)
                if len(ends) == 2:
                    if not all(type(x) is float and math.isfinite(x) for x in ends):
                        raise InputError("cannot have that range. Give two ordinary numbers.")
                    low, high = sorted(ends)
                    slack = 1e-12 * abs(value)  # of converting units
                    if not low - slack <= value <= high + slack:
                        both = " to ".join(end.shown for end in cell.ends)
                        raise InputError(
                            f"is outside its range, {both}. Check them, and their units."
                        )
                    if low < high:
                        ranges[key] = min(low, value), max(high, value)
                values[key] = value
        return values, ranges

    def value(self, cell: Cell) -> Any:
        field = cell.field
        if field in ("name", "group"):
            return cell.text()
        if field in FLAGS:
            return cell.flag()
        if field in SLOTS:
            return _slots(cell)
        if field in SHARES or field == "correlation":
            return cell.share(low=-(field == "correlation"))
        if field in RATES:
            return self.clock.rate(cell)
        if field in LENGTHS:
            return self._time(cell)
        if field in PAYOFFS:
            return self.purse.amount(cell, self.clock.payoff(cell))
        if field in SUMS:
            return self.purse.amount(cell, _sum(cell))
        if field == "discount_rate":
            found = discount(cell)
            return convert(
                found.value, found.per or self.clock.rates_per, self.clock.unit, rate=True
            )
        return (discount(cell) if field == "annual_discount" else cell.quantity()).value

    def _time(self, cell: Cell) -> float:
        if cell.field in ("expires", "horizon") and is_date(cell.value):
            unit = unit_of(cell) or self.clock.times_in or self.clock.unit
            if unit == "year" or not as_quantity(cell.value):  # 2030 days is no calendar year
                raise InputError("looks like a date. Give the time from now, like '12 years'.")
        time = self.clock.duration(cell)
        if time == 0 and cell.field in TIMES:
            raise InputError("would be an instant verdict. Give a time above 0, or 'never'.")
        return time


def discount(cell: Cell) -> Quantity:
    """Either form of the discount, and what it is per if it says so."""
    found = cell.quantity()
    if found.value < 0 or found.currency or found.scale or found.unit:
        raise InputError("is not a rate above 0. Give one such as 0.05 or 5%.")
    if cell.field == "discount_rate":
        return found
    if found.per not in (None, "year"):
        raise InputError("is not per year. Give it as discount_rate, or per year.")
    if found.value >= 1 and not found.percent:
        raise InputError(f"would be {100 * found.value:g}% a year. Write {found.value:g}%.")
    return replace(found, per="year")


def _sum(cell: Cell) -> float:
    found = cell.quantity()
    if found.value and (found.per or found.unit or cell.remark.units):
        what = "the whole price of the study" if cell.field == "cost" else "the whole amount"
        raise InputError(
            f"has a unit of time, in the cell or its heading, but is a one-off sum. Give {what}."
        )
    if found.percent and not cell.remark.percent:
        raise InputError("is a percentage. Give an amount, in the money of the payoffs.")
    if found.value < 0 and cell.field.endswith("cost"):
        raise InputError("is negative. Give a cost of 0 or more.")
    return found.value


def _slots(cell: Cell) -> float:
    try:
        found = Quantity(math.inf) if cell.word in ALL else cell.quantity()
        return slots(found.value if found == Quantity(found.value) else None, cell.field)
    except InputError:
        raise InputError("is not a count. Give a whole number from 1 on, or 'all'.") from None
