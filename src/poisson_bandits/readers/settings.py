"""The settings of a scenario: a file's own, overridden by keywords."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from poisson_bandits.model.checks import InputError, label, unknown
from poisson_bandits.model.forms import continuous_rate
from poisson_bandits.model.keys import PROBLEM_KEYS
from poisson_bandits.model.ranges import Range
from poisson_bandits.model.units import SECONDS, unit_named
from poisson_bandits.readers.cells import Cell, Row, typed
from poisson_bandits.readers.clock import Clock, choose_clock
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.purse import choose_purse
from poisson_bandits.readers.quantities import Quantity
from poisson_bandits.readers.ranges import ranged, typed_row, without_end
from poisson_bandits.readers.units import option
from poisson_bandits.readers.values import SLOTS, Units, discount

KEYS = tuple(key for key in PROBLEM_KEYS if key != "remarks")
DISCOUNTS = ("discount_rate", "annual_discount")
NUMBERS = (*DISCOUNTS, "entanglement", "horizon", *SLOTS)
_TEXTS = ("time_unit", "money_unit", "title", "note")


class Settings(NamedTuple):
    keywords: dict[str, Any]  # for Problem
    ranges: dict[str, Range]
    units: Units


def read_settings(
    own: Mapping[str, object],
    overrides: Mapping[str, object],
    cells: Sequence[Cell],
    faults: Faults,
) -> Settings:
    """The settings, and the units by which to read the projects' ``cells``."""
    for key in overrides:
        if key not in (*KEYS, "running"):
            raise unknown("setting", key, (*KEYS, "running"))
    given = {key: value for key, value in overrides.items() if value is not None and str(value)}
    merged: dict[str, Any] = {key: x for key, x in {**own, **given}.items() if str(x)}
    keywords = {key: label(merged[key], key) for key in _TEXTS if key in merged}
    if "time_unit" in given:
        keywords["time_unit"] = unit_named(keywords["time_unit"]) or keywords["time_unit"]
    asked, own_unit = unit_named(keywords.get("time_unit")), unit_named(str(own.get("time_unit")))

    outside = _numbers(given, faults)
    overridden = not given.keys().isdisjoint(DISCOUNTS)
    replaced = {*given, *DISCOUNTS * overridden}
    inside = _numbers({k: x for k, x in own.items() if without_end(k)[0] not in replaced}, faults)
    numbers = inside | outside
    clock = Clock("year", "year", "year", "year")  # any will do to find the cells' other faults
    if rate := _discount(numbers, faults):
        per = rate.per or (asked if overridden else own_unit or asked)
        if per and not asked and "time_unit" in keywords:
            raise InputError(
                f"time_unit is {keywords['time_unit']!r}, which cannot be converted to or from "
                f"{per}s. Choose from {', '.join(SECONDS)}."
            )
        timed = [*cells, *numbers.values()]
        clock = choose_clock(timed, Quantity(rate.value, per=per), own_unit, asked)
    units = Units(clock, choose_purse(cells, keywords.get("money_unit"), faults))

    values, ranges = units.read(inside, faults)
    typed_values, typed_ranges = units.for_settings(cells).read(outside, faults)
    values |= typed_values
    if "annual_discount" in values and rate:
        values["discount_rate"] = continuous_rate(values.pop("annual_discount"), clock.unit)
    if "correlations" in merged:
        values["correlations"] = _correlations(merged["correlations"], units, ranges, faults)
    labels = {"time_unit": clock.unit, "money_unit": units.purse.label}
    return Settings(labels | keywords | values, ranges | typed_ranges, units)


def _numbers(source: Mapping[str, object], faults: Faults) -> Row:
    return typed_row({k: x for k, x in source.items() if without_end(k)[0] in NUMBERS}, "", faults)


def _discount(numbers: Row, faults: Faults) -> Quantity | None:
    keys = [key for key in DISCOUNTS if key in numbers]
    if len(keys) != 1:
        faults.add(
            f"The discount is {'given twice' if keys else 'missing'}. Give either "
            f"{option('annual_discount', '8%')} or the continuous "
            f"{option('discount_rate', '0.08/year')}.",
            field="annual_discount",
        )
        return None
    with faults.reading(cell := numbers[keys[0]]):
        if cell.zero and "horizon" not in numbers:
            raise InputError(
                "needs a horizon, since an endless future would have no finite value. Give a rate "
                'above 0, such as 5%, or --horizon "10 years" (horizon="10 years").'
            )
        return discount(cell)
    return None


def _correlations(given: Any, units: Units, ranges: dict[str, Range], faults: Faults) -> list[Any]:
    rows = [[*pair, given[pair]] for pair in given] if isinstance(given, Mapping) else given
    found = []
    for row in rows if isinstance(rows, list | tuple) else [None]:
        if not (isinstance(row, list | tuple) and len(row) == 3):
            raise InputError(f'correlations is {given!r}. Give a list like [["A", "B", 0.4]].')
        first, second = (unicodedata.normalize("NFC", str(name)) for name in row[:2])
        cell = typed(row[2], "correlation", f"The correlation of {first!r} and {second!r}")
        values, ends = units.read(
            {f"{first}.{second}.correlation": ranged(cell, {}, faults)}, faults
        )
        found += [(first, second, value) for value in values.values()]
        ranges |= ends
    return found
