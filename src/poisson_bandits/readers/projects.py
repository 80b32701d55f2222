"""From rows of cells to projects."""

from collections.abc import Iterable, Mapping
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Cell, Faults, Row
from poisson_bandits.readers.clock import PAYOFFS, Clock
from poisson_bandits.readers.columns import PROJECTS, WHOLE_STUDY
from poisson_bandits.readers.headings import hint
from poisson_bandits.readers.money import currencies
from poisson_bandits.readers.quantities import as_quantity

# The fields of Project that each key fills.
FILLS: dict[str, tuple[str, ...]] = {field: (field,) for field in FIELDS} | {
    "expected_reward": ("reward",),
    "good_time": ("good_rate",),
    "bad_time": ("bad_rate",),
    "verdict_time": ("good_rate", "bad_rate"),
    "log_odds": ("prior",),
}
_REMEDIES = {
    "name": "Give each project a name.",
    "prior": "Give the chance that it is good, such as 35%, or 100% for a known option.",
    "reward": "Give what it pays per unit of time if good (no total), or its expected_reward.",
}


def unknown_field(kind: str, key: str) -> InputError:
    """The error for a key of TOML, or a field of a change, that projects do not have."""
    remedy = hint(key, PROJECTS)
    return InputError(f"Unknown {kind} {key!r}. {remedy}") if remedy else unknown(kind, key, FILLS)


def by_field(row: Row, faults: Faults) -> Row:
    """The cells that are not blank, keyed by the field of ``Project`` that they fill."""
    filled: Row = {}
    for cell in row.values():
        for field in () if cell.blank else FILLS[cell.field]:
            if field in filled:
                faults.add(f"{cell.where}: {filled[field].field} is given too. Keep one of them.")
            filled[field] = cell
    return filled


def read_projects(rows: Mapping[str, Row], clock: Clock, faults: Faults) -> list[Project]:
    """The projects of the rows that have no fault. The rows are keyed as by ``by_field``."""
    projects = []
    first_seen: dict[str, str] = {}
    for where, row in rows.items():
        before = faults.count
        values: dict[str, Any] = {}
        for field, cell in row.items():
            with faults.reading(cell):
                values[field] = _value(cell, clock)
        if (name := values.get("name")) and first_seen.setdefault(name, where) != where:
            faults.add(f"{where} has the name of {first_seen[name]}. Give each its own name.")
        missing = [field for field in _REMEDIES if field not in row]
        if len(missing) == 1:
            faults.add(f"{where}: {missing[0]} is missing. {_REMEDIES[missing[0]]}")
        elif missing:
            faults.add(
                f"{where}: {listing(missing)} are missing. "
                "Give them, or remove this if it is not a project."
            )
        unstated = [kind for kind in ("good", "bad") if f"{kind}_rate" not in row]
        if unstated and 0 < values.get("prior", 0) < 1:
            time = "verdict_time" if len(unstated) == 2 else f"{unstated[0]}_time"
            faults.add(
                f"{where}: an uncertain project needs {listing([f'{k}_rate' for k in unstated])}, "
                f"or {time}. Give a rate (0 for never), or a time such as '18 months' or 'never'."
            )
        _check_study_cost(row, faults)
        if faults.count == before:
            with faults.within(where):
                projects.append(_project(row, values))
    _check_money([row[field] for row in rows.values() for field in PAYOFFS if field in row], faults)
    return projects


def _value(cell: Cell, clock: Clock) -> object:
    match cell.field:
        case "name":
            return cell.text()
        case "prior":
            return cell.share()
        case "log_odds":
            return cell.quantity().value
        case "needs_proof":
            return cell.flag()
        case "good_rate" | "bad_rate":
            return clock.rate(cell)
        case "good_time" | "bad_time" | "verdict_time":
            if (time := clock.duration(cell)) == 0:
                raise InputError("would be an instant verdict. Give a time above 0, or 'never'.")
            return 1 / time
        case _:
            return clock.payoff(cell)


def _project(row: Row, values: dict[str, Any]) -> Project:
    believed = None
    if row["prior"].field == "log_odds":
        even = Project(values["name"], prior=0.5, reward=0, good_rate=0, bad_rate=0)
        believed = even.believed(values["prior"])
        values["prior"] = believed.prior
    if row["reward"].field == "expected_reward":
        prior, expected, bad = values["prior"], values["reward"], values.get("bad_reward", 0.0)
        if (prior == 0 and expected != bad) or (prior < 1 and expected < bad):
            raise InputError(
                f"expected_reward {row['reward'].value!r} cannot come from that prior and "
                "bad_reward. It must be at least bad_reward, and equal to it at prior 0."
            )
        if 0 < prior < 1:
            values["reward"] = bad + (expected - bad) / prior
    try:
        project = Project(**values)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"Project {values['name']!r}: ")) from None
    if believed is None:
        return project
    return believed.replace(**{key: getattr(project, key) for key in FIELDS if key != "prior"})


def _check_study_cost(row: Row, faults: Faults) -> None:
    """Beside random news a cost is per unit of time, but by "study cost" most mean the total."""
    cell = row.get("attention_cost")
    if cell and "study" in cell.label and ("good_rate" in row or "bad_rate" in row):
        found = as_quantity(cell.value)
        if found and found.value and not (found.per or cell.remark.units):
            faults.add(f"The column 'study cost' has two meanings. {WHOLE_STUDY}")


def _check_money(cells: Iterable[Cell], faults: Faults) -> None:
    """Any unit of money will do, provided that all payoffs share it."""
    scales: dict[str, Cell] = {}
    signs: dict[str, Cell] = {}
    for cell in cells:
        found, remark = as_quantity(cell.value), cell.remark
        if found and found.value:
            if remark.percent or not found.percent:
                usual = "per cent" if remark.percent else "ones"
                scales.setdefault(found.scale or remark.scale or usual, cell)
            for sign in filter(None, [found.currency, remark.currency]):
                signs.setdefault(sign.upper(), cell)
    mixed = signs and not frozenset.intersection(*(currencies(sign.lower()) for sign in signs))
    for units in [scales] * (len(scales) > 1) + [signs] * bool(mixed):
        places = [f"{unit} ({cell.where})" for unit, cell in units.items()]
        faults.add(f"Payoffs are in {listing(places)}. Use one unit of money throughout.")
