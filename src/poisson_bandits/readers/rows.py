"""From rows and settings to a problem. Tables, TOML and typed text all pass through here."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import NO_REMARK, Faults, Row
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.columns import PROJECTS
from poisson_bandits.readers.header import Table
from poisson_bandits.readers.headings import Stack
from poisson_bandits.readers.projects import FILLS, by_field, read_projects, unknown_field
from poisson_bandits.readers.settings import DISCOUNTS, read_settings, typed
from poisson_bandits.readers.tables import read_rows

_MOST_NAMED = 8


def from_rows(rows: Iterable[Mapping[str, object]], **settings: Any) -> Problem:
    """Build a problem from one mapping for each project, read as the rows of a table are.

    Keys are headings, such as ``"reward (per year)"``, and values are numbers or typed text.
    Empty rows are skipped, and messages count rows from 1. The settings are those of ``load``.
    """
    records = list(enumerate(rows, 1))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    lines = ((number, [record.get(key) for key in header]) for number, record in records)
    faults = Faults()
    stacks = [Stack("", str(key), "") for key in header]
    cells = read_rows(Table(stacks, lines), PROJECTS, faults) if header else {}
    return assemble(cells, {}, settings, {}, faults)[0]


def assemble(
    rows: Mapping[str, Row],
    own: Mapping[str, object],
    overrides: Mapping[str, object],
    changes: Mapping[str, object],
    faults: Faults,
) -> tuple[Problem, Clock]:
    """The problem and its clock, from a file's rows, its ``own`` settings and the overrides."""
    if not rows:
        faults.check()
        raise InputError("There are no projects. Give a row, or a [[projects]] table, for each.")
    filled = {where: by_field(row, faults) for where, row in rows.items()}
    overrides = dict(overrides)
    if not changes.keys().isdisjoint(DISCOUNTS):  # either form replaces the other
        overrides |= dict.fromkeys(DISCOUNTS)
    for key, value in changes.items():
        if "." in key:
            with faults.within(key):
                _change(rows, filled, key, value)
        else:
            overrides[key] = value
    cells = [cell for row in filled.values() for cell in row.values()]
    notes = [*ignored_note(faults.ignored), *_held(filled.values(), changes)]
    settings, clock = read_settings(own, overrides, cells, faults, notes)
    projects = read_projects(filled, clock, faults)
    faults.check()
    return Problem(projects, **settings), clock


def ignored_note(headings: Sequence[str]) -> Iterator[str]:
    if headings:
        more = [f"{len(headings) - _MOST_NAMED} more"] * (len(headings) > _MOST_NAMED)
        yield f"Columns ignored: {listing([*headings[:_MOST_NAMED], *more])}."


def _held(rows: Iterable[Row], changes: Mapping[str, object]) -> Iterator[str]:
    """What stays put when a change moves a project whose expected reward is given."""
    for row in rows:
        if "name" in row and "reward" in row and row["reward"].field == "expected_reward":
            name = row["name"].value
            if any(f"{name}.{field}" in changes for field in ("prior", "log_odds", "bad_reward")):
                yield f"The expected reward of {name} is held, so its payoff if good moves."


def _change(rows: Mapping[str, Row], filled: Mapping[str, Row], key: str, value: object) -> None:
    """Put a value in the place of a project's cell, under the units of that cell's heading."""
    name, _, field = unicodedata.normalize("NFC", key).rpartition(".")
    places = {str(row["name"].value): where for where, row in rows.items() if "name" in row}
    if name not in places:
        raise unknown("project", name, places)
    if field not in FILLS:
        raise unknown_field("field", field)
    old = rows[places[name]].get(field)
    remark = old.remark if old and field != "prior" else NO_REMARK
    filled[places[name]].update(dict.fromkeys(FILLS[field], typed(value, field, key, remark)))
