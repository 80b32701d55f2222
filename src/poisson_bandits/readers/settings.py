"""The settings of a scenario: a file's own, overridden by keywords."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from poisson_bandits.model.checks import InputError, label, unknown
from poisson_bandits.model.keys import SETTINGS
from poisson_bandits.readers.cells import NO_REMARK, Cell, Faults
from poisson_bandits.readers.clock import Clock, choose_clock
from poisson_bandits.readers.remarks import Remark
from poisson_bandits.readers.units import SECONDS, convert, option, unit_named

KEYS = (*SETTINGS, "annual_discount")
DISCOUNTS = ("discount_rate", "annual_discount")


def typed(value: object, field: str, where: str, remark: Remark = NO_REMARK) -> Cell:
    """A value from TOML, an option or a keyword, where a point is always the decimal mark."""
    return Cell(value, field, where, remark, None if "," in str(value) else ".")


def read_settings(
    own: Mapping[str, object],
    overrides: Mapping[str, object],
    cells: Sequence[Cell],
    faults: Faults,
    notes: Sequence[str] = (),
) -> tuple[dict[str, Any], Clock]:
    """The keywords for ``Problem``, and the clock by which to read the projects' ``cells``."""
    for key in overrides:
        if key not in KEYS:
            raise unknown("setting", key, KEYS)
    given = {key: value for key, value in overrides.items() if value is not None and value != ""}
    merged: dict[str, Any] = {**own, **given}
    if "time_unit" in merged:
        label(merged["time_unit"], "time_unit")
    if "time_unit" in given:
        merged["time_unit"] = unit_named(merged["time_unit"]) or merged["time_unit"]
    asked = unit_named(merged.get("time_unit"))
    own_unit = unit_named(str(own.get("time_unit")))

    overridden = not given.keys().isdisjoint(DISCOUNTS)
    discount = _discount(given if overridden else own, faults)
    if discount is None:
        # Any unit will do to check the cells for their other faults.
        return {}, Clock("year", "year", "year", "year")
    rate, per = discount
    per = per or (asked if overridden else own_unit or asked)
    if per and not asked and "time_unit" in merged:
        raise InputError(
            f"time_unit is {merged['time_unit']!r}, which cannot be converted to or from {per}s. "
            f"Choose from {', '.join(SECONDS)}."
        )
    clock = choose_clock(cells, per, own_unit, asked)

    entanglement = 0.0
    if "entanglement" in merged:
        cell = typed(merged["entanglement"], "entanglement", "entanglement")
        with faults.reading(cell):
            entanglement = cell.share()
    note = label(merged["note"], "note") if merged.get("note", "") != "" else None
    return {
        "discount_rate": convert(rate, per, clock.unit, rate=True),
        "entanglement": entanglement,
        "time_unit": merged.get("time_unit", clock.unit),
        "note": " ".join(filter(None, [note, clock.conversion_note(cells), *notes])) or None,
    }, clock


def _discount(source: Mapping[str, object], faults: Faults) -> tuple[float, str | None] | None:
    """The continuous rate, and what it is per if it says so."""
    keys = [key for key in DISCOUNTS if key in source]
    if len(keys) != 1:
        faults.add(
            f"The discount is {'given twice' if keys else 'missing'}. Give either "
            f"{option('annual_discount', '8%')} or the continuous "
            f"{option('discount_rate', '0.08/year')}."
        )
        return None
    cell = typed(source[keys[0]], keys[0], keys[0])
    with faults.reading(cell):
        found = cell.quantity()
        if found.value <= 0 or found.currency or found.unit:
            raise InputError("is not a rate above 0. Give one such as 0.05 or 5%.")
        if cell.field == "discount_rate":
            return found.value, found.per
        if found.per not in (None, "year"):
            raise InputError("is not per year. Give it as discount_rate, or per year.")
        if found.value >= 1 and not found.percent:
            raise InputError(f"would be {100 * found.value:g}% a year. Write {found.value:g}%.")
        return math.log1p(found.value), "year"
    return None
