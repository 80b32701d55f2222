"""From what is said of each project to the project, its ranges and its correlations."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.forms import Timing, fills, project_from, study_fields
from poisson_bandits.model.project import Project
from poisson_bandits.model.ranges import Range
from poisson_bandits.model.study import Study
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Cell, Row
from poisson_bandits.readers.entries import Entry
from poisson_bandits.readers.faults import Faults, number_of
from poisson_bandits.readers.values import Units

_REMEDIES = {
    "name": "Give each project a name.",
    "prior": "Give the chance that it is good, such as 35%, or 100% for a known option.",
    "reward": "Give what it pays per unit of time if good (no total), or its NPV if good.",
}
_ROUNDING = 0.0051  # by which a prior as shown may differ from the product of the pass chances


@dataclass
class Read:
    """The projects that have no fault, and what came with them."""

    projects: list[Project] = field(default_factory=list)
    ranges: dict[str, Range] = field(default_factory=dict)
    correlations: list[tuple[str, str, float]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_projects(
    entries: Sequence[Entry], units: Units, timing: Timing | None, faults: Faults
) -> Read:
    """Without a ``timing``, the cells are only checked."""
    read = Read()
    first_seen: dict[str, str] = {}
    groups: dict[str, list[tuple[Project, Entry]]] = {}
    for entry in entries:
        before, where = faults.count, entry.where
        values, ranges = units.read(entry.cells, faults)
        if (name := values.get("name")) and first_seen.setdefault(name, where) != where:
            text = f"{where} has the name of {first_seen[name]}. Give each its own name."
            faults.add(text, number_of(entry.cells), entry.cells["name"].column)
        stages = [_study(place, row, units, faults) for place, row in entry.studies.items()]
        _check_repeats(entry, values, units, faults)
        _check_complete(entry, values, faults)
        if faults.count > before or timing is None:
            continue
        group = values.pop("group", None)
        values.pop("correlation", None)
        ranges.pop("correlation", None)
        if stages:
            values["studies"] = [study for study, _ in stages]
            _drop_implied_prior(entry, values, ranges, faults)
        with _locating(where, entry.cells, faults):
            read.projects.append(project := project_from(values, timing))
            if group:
                groups.setdefault(group.casefold(), []).append((project, entry))
            elif (cell := entry.cells.get("correlation")) and not cell.zero:
                faults.at(cell, "the option has no group. Name the group that it is linked to.")
        if faults.count > before:
            continue
        read.ranges |= {f"{name}.{key}": ends for key, ends in ranges.items()}
        _check_ends(entry.cells, ranges, values, values, timing, faults)
        for k, (row, (study, own)) in enumerate(zip(entry.studies.values(), stages, strict=True)):
            read.ranges |= {f"{name}.studies[{k}].{key}": ends for key, ends in own.items()}
            _check_ends(row, own, study, values, timing, faults)
    for members in groups.values():
        _link(members, units, read, faults)
    return read


def _study(
    where: str, row: Row, units: Units, faults: Faults
) -> tuple[dict[str, Any], dict[str, Range]]:
    before = faults.count
    values, ranges = units.read(row, faults)
    _filled(row, faults)
    if "duration" not in row:
        remedy = "Give how long the study takes, such as '6 months'."
        faults.add(f"{where}: duration is missing. {remedy}", number_of(row), field="duration")
    if faults.count == before:
        with _locating(where, row, faults):
            Study(**study_fields(values))
    return values, ranges


def _filled(row: Row, faults: Faults) -> Row:
    """The cells, keyed by the fields that they fill."""
    filled: Row = {}
    for cell in row.values():
        for key in fills(cell.field):
            if filled.setdefault(key, cell) is not cell:
                faults.at(cell, f"{filled[key].field} is given too. Keep one of them.")
    return filled


def _check_complete(entry: Entry, values: Mapping[str, Any], faults: Faults) -> None:
    filled, row, where = _filled(entry.cells, faults), number_of(entry.cells), entry.where
    staged = any("pass_chance" in study for study in entry.studies.values())
    missing = [key for key in _REMEDIES if key not in filled and not (staged and key == "prior")]
    if len(missing) == 1:
        text = f"{where}: {missing[0]} is missing. {_REMEDIES[missing[0]]}"
        faults.add(text, row, field=missing[0])
    elif missing:
        remedy = "Give them, or remove this if it is not a project."
        faults.add(f"{where}: {listing(missing)} are missing. {remedy}", row)
    unstated = [f"{kind}_rate" for kind in ("good", "bad") if f"{kind}_rate" not in filled]
    uncertain = "log_odds" in values or 0 < values.get("prior", 0) < 1
    if not unstated or not uncertain or entry.studies:
        return
    if len(unstated) == 2:
        text = (
            "an uncertain project needs a study with a duration ('never' if there can be none). "
            "For news at random times it needs good_rate and bad_rate, or verdict_time."
        )
    else:
        text = (
            f"an uncertain project needs {unstated[0]}, or {unstated[0].replace('rate', 'time')}. "
            "Give a rate (0 for never), or a time such as '18 months' or 'never'."
        )
    faults.add(f"{where}: {text}", row)


def _check_repeats(entry: Entry, values: Mapping[str, Any], units: Units, faults: Faults) -> None:
    """What an option's later rows say of the option itself must be what its first says."""
    exact = not any(
        row.keys() & {"pass_if_good", "pass_if_bad", "specificity", "pass_chance"}
        for row in entry.studies.values()
    )
    per_study = " If it is the chance of passing that row's study, head the column 'pass chance'."
    for cell in entry.repeats:
        first, is_prior = entry.cells[cell.field], cell.field == "prior"
        with faults.reading(cell):
            value = units.value(cell)
            if value != values.get(cell.field, value) or (
                cell.ends and [*map(units.value, cell.ends)] != [*map(units.value, first.ends)]
            ):
                raise InputError(
                    f"is not what row {first.row} says of the same option. Give it once."
                    + per_study * is_prior
                )
            if is_prior and exact and 0 < value < 1:
                raise InputError(f"is the whole option's chance, so give it on one row.{per_study}")


def _drop_implied_prior(
    entry: Entry, values: dict[str, Any], ranges: dict[str, Range], faults: Faults
) -> None:
    """A table may show the product of the pass chances beside them."""
    if "prior" in values and all("pass_chance" in study for study in values["studies"]):
        implied = math.prod(study["pass_chance"] for study in values["studies"])
        ranges.pop("prior", None)
        with faults.reading(entry.cells["prior"]):
            if abs(values.pop("prior") - implied) > _ROUNDING:
                raise InputError(
                    f"is not the product of the pass chances, {implied:.1%}. Leave it blank."
                )


def _check_ends(
    row: Row,
    ranges: Mapping[str, Range],
    part: dict[str, Any],
    whole: Mapping[str, Any],
    timing: Timing,
    faults: Faults,
) -> None:
    """Each end must be possible with the other guesses. ``part`` is ``whole``, or a study of it."""
    for key, ends in ranges.items():
        guess = part[key]
        for part[key] in ends:
            try:
                project_from(whole, timing)
            except InputError as error:
                faults.at(row[key], f"at an end of its range, {_own_words(error, row[key])}")
        part[key] = guess


def _link(
    members: Sequence[tuple[Project, Entry]], units: Units, read: Read, faults: Faults
) -> None:
    """Every two uncertain options of a group have its correlation."""
    cells = [entry.cells["correlation"] for _, entry in members if "correlation" in entry.cells]
    stated = [units.read({"correlation": cell}, faults) for cell in cells]
    for cell, (values, _) in zip(cells, stated, strict=True):
        if values != stated[0][0]:
            faults.at(cell, f"row {cells[0].row} gives the group another correlation. Give it one.")
    if not cells:
        return
    value, ends = stated[0][0]["correlation"], [r["correlation"] for _, r in stated if r]
    names = [project.name for project, _ in members if project.uncertain]
    if value and len(names) < 2:
        group = members[0][1].cells["group"].text()
        read.remarks.append(f"The group {group!r} links nothing: that takes two uncertain options.")
    for first, second in itertools.combinations(names if value or ends else (), 2):
        read.correlations.append((first, second, value))
        read.ranges |= {f"{first}.{second}.correlation": both for both in ends[:1]}


@contextlib.contextmanager
def _locating(where: str, row: Row, faults: Faults) -> Iterator[None]:
    """Record what the model refuses, at the cell of the field with which its message starts."""
    try:
        yield
    except InputError as error:
        field = _own_words(error).partition(" ")[0]
        if cell := row.get(field) or _filled(row, Faults()).get(field):
            text = _own_words(error, cell)
            faults.add(
                f"{cell.where if cell.row else where}: {text}", cell.row, cell.column, cell.field
            )
        else:
            faults.add(f"{where}: {_own_words(error)}", number_of(row))


def _own_words(error: InputError, cell: Cell | None = None) -> str:
    """The model's message without its opening, and for a table's cell in the words of tables."""
    text = re.sub(r"""^(?:(?:Project|Study) (['"]).*?\1: |A study: )+""", "", str(error))
    if cell and cell.row and text.startswith("pass_if_bad"):
        text = text.replace("pass_if_bad", "the false positive", 1).replace("pass_if_good", "power")
        return (
            text.replace("pass_if_bad is", "the column holds")
            if cell.field != "specificity"
            else text.partition(", or check")[0].replace("swap them", "check both") + "."
        )
    return text
