"""Values given in place of a file's, as by ``--set``. Each is read as its column is."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.forms import PRESENT_VALUES, fills
from poisson_bandits.model.keys import PROJECT_KEYS, STUDY_KEYS
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.cells import Cell, typed
from poisson_bandits.readers.clock import PAYOFFS
from poisson_bandits.readers.entries import key_meant, unknown_field
from poisson_bandits.readers.faults import Faults, some
from poisson_bandits.readers.purse import SUMS
from poisson_bandits.readers.quantities import as_quantity
from poisson_bandits.readers.ranges import ranged
from poisson_bandits.readers.remarks import Remark
from poisson_bandits.readers.scenario import Reading, Scenario
from poisson_bandits.readers.settings import DISCOUNTS, NUMBERS, read_settings

_UNITS = ("time_unit", "money_unit")  # to change one converts the file's numbers
_NUMERIC = {*NUMBERS, *PROJECT_KEYS, *STUDY_KEYS, "correlation"} - {"name", "studies"}


def changed(scenario: Scenario, given: Mapping[str, object]) -> Reading:
    changes = {key_of(str(key)): value for key, value in given.items() if value is not None}
    if units := {key: changes.pop(key) for key in _UNITS if key in changes}:
        scenario = replace(scenario, overrides={**scenario.overrides, **units})
    if not changes:
        return scenario.reading
    try:
        return _applied(scenario, changes)
    except InputError:  # a change may supply what the file lacks, or mend it
        return _applied(_patched(scenario, changes), changes)


def key_of(given: str) -> str:
    """A key of ``replace``. A field may be named as a table's column is, as in "A.trial cost"."""
    owner, dot, field = unicodedata.normalize("NFC", given).rpartition(".")
    return owner + dot + (key_meant(field) if dot else field)


def _applied(scenario: Scenario, changes: Mapping[str, object]) -> Reading:
    problem, units = scenario.reading
    faults, cells = Faults(), {}
    for key, value in changes.items():
        owner, _, field = key.rpartition(".")
        with faults.within(owner and key):
            if owner and field not in (*PROJECT_KEYS, *STUDY_KEYS, "correlation"):
                raise unknown_field("field", field, PROJECT_KEYS + STUDY_KEYS)
            problem.targets(key)
            if field in _NUMERIC:
                cells[key] = ranged(_cell(scenario, key, value), {}, faults)
            if field in PAYOFFS + SUMS:
                with faults.reading(cells[key]):
                    units.purse.check(cells[key])
    settings = {key: cells.pop(key) for key in NUMBERS if key in cells}
    numbers, ranges = units.for_changes(scenario.cells).read(cells, faults)
    more_numbers, more_ranges = units.for_settings(scenario.cells).read(settings, faults)
    numbers, ranges = numbers | more_numbers, ranges | more_ranges
    faults.check()
    held = _held(scenario, problem, changes)
    remarks = list(problem.remarks)
    if (note := units.clock.conversion_note(cells.values())) and note not in remarks:
        remarks.append(note)
    if moved := [key.rpartition(".")[0] for key in held if key.endswith(".expected_reward")]:
        remarks.append(
            f"The expected reward of {some(moved)} is held, so its payoff if good moves."
        )
    problem = problem.replace({"remarks": remarks, **held, **changes, **numbers})
    if ranges:
        problem = problem.replace({"ranges": {**problem.ranges, **ranges}})
    return Reading(problem, units)


def _cell(scenario: Scenario, key: str, value: object) -> Cell:
    """The value under the heading of its column, if it has one. A bare 0.4 is never 0.4%."""
    cell = typed(value, key.rpartition(".")[2], key)
    remark = next((c.remark for c in scenario.cells if c.field == cell.field), cell.remark)
    found = as_quantity(value)
    fraction = found and abs(found.value) <= 1 and cell.field not in PAYOFFS + SUMS
    return replace(cell, remark=replace(remark, percent=remark.percent and not fraction))


def _held(scenario: Scenario, problem: Problem, changes: Mapping[str, object]) -> dict[str, float]:
    """The payoffs that stay as the file quotes them, while what they depend on moves."""
    touched = {
        (target.project, field)
        for key in changes
        for target in problem.targets(key)
        for field in fills(target.field)
    }
    causes: dict[str, tuple[str, ...]] = {"expected_reward": ("prior", "bad_reward")}
    if "npv" not in problem.quoted:  # or else replace holds them
        causes |= dict.fromkeys(PRESENT_VALUES, ("discount_rate", "horizon", "expires", "duration"))
    return {
        f"{name}.{form}": problem.get(f"{name}.{form}")
        for name, entry in zip(problem.names, scenario.entries, strict=True)
        for form, fields in causes.items()
        if form in entry.cells and (name, fills(form)[0]) not in touched
        if any((owner, cause) in touched for owner in (name, None) for cause in fields)
    }


def _patched(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    """The scenario with the changes to settings and to projects' cells written into it."""
    settings = {key: value for key, value in changes.items() if key in NUMBERS}
    cleared = {} if settings.keys().isdisjoint(DISCOUNTS) else dict.fromkeys(DISCOUNTS)
    overrides = {**scenario.overrides, **cleared, **settings}
    units = read_settings(scenario.own, overrides, scenario.cells, Faults()).units
    period = frozenset(filter(None, [units.clock.unit]))
    entries = [replace(entry, cells={**entry.cells}) for entry in scenario.entries]
    rows = {entry.name: entry.cells for entry in entries}
    for key, value in changes.items():
        owner, _, field = key.rpartition(".")
        if owner in rows and field in _NUMERIC.intersection(PROJECT_KEYS):
            others = {name for form in rows[owner] if form != field for name in fills(form)}
            if others.isdisjoint(fills(field)):
                remark = Remark(
                    units=frozenset() if field in SUMS else period, scale=units.purse.scale
                )
                cell = ranged(typed(value, field, key), {}, Faults())
                rows[owner][field] = replace(cell, remark=remark, ends=())
    return replace(scenario, entries=entries, overrides=overrides)
