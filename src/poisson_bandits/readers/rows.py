"""From a table to a scenario, and the tables in TOML, mappings and DataFrames."""

import datetime
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from poisson_bandits.model.checks import InputError, has_control_codes
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.entries import table_entries, toml_entries
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.header import Table, find_table, no_header
from poisson_bandits.readers.headings import Stack, title_of
from poisson_bandits.readers.layouts import PROJECTS
from poisson_bandits.readers.quantities import as_quantity, plain
from poisson_bandits.readers.renaming import Renaming
from poisson_bandits.readers.scenario import Scenario
from poisson_bandits.readers.tables import read_rows
from poisson_bandits.readers.values import SLOTS


def from_rows(
    rows: Iterable[Mapping[str, object]] | Any,
    *,
    columns: Mapping[str, str] | None = None,
    **settings: Any,
) -> Problem:
    """Build a problem from a DataFrame, or from one mapping for each row, read as a table is.

    Keys are headings, such as ``"reward (per year)"``, and values are numbers or typed text.
    Empty rows are skipped, and messages count rows from 1. The keywords are those of ``load``.
    """
    rename = Renaming(columns)
    header, lines = header_and_lines(rows)
    if not header:
        return Scenario((), {}, settings).reading.problem
    stacks = [Stack("", str(text), "") for text in rename(header, PROJECTS)]
    rename.check()
    return table_scenario(Table(stacks, enumerate(lines, 1)), "", settings).reading.problem


def toml_scenario(document: Mapping[str, Any], settings: Mapping[str, Any]) -> Scenario:
    """Its projects may be a ``table``: a list of rows, which are read as those of a CSV file."""
    own = dict(document)
    lines = own.pop("table", None)
    entries = toml_entries(own)
    if lines is None:
        return Scenario(entries, own, settings)
    if entries:
        raise InputError("There is a table, and [[projects]] too. Keep one of them.")
    if not isinstance(lines, list) or not all(
        isinstance(line, list) and all(isinstance(x, str | int | float) for x in line)
        for line in lines
    ):
        raise InputError('Give the table as rows of cells, like [["name", "prior"], ["A", "35%"]].')
    if (table := find_table(lines, PROJECTS)) is None:
        raise no_header([lines], PROJECTS)
    scenario = table_scenario(table, ",", settings)
    return replace(scenario, own={**scenario.own, **own})


def table_scenario(table: Table, separator: str, settings: Mapping[str, Any]) -> Scenario:
    faults = Faults()
    entries, remarks = table_entries(
        read_rows(table, PROJECTS, faults, separator=separator), faults
    )
    for number, line in table.title:
        word, _, rest = plain(":".join(str(text) for text in line if text)[:300]).partition(":")
        key = word.replace(" ", "_")
        is_setting = key in SLOTS or (key == "horizon" and as_quantity(rest.strip(": ")))
        if is_setting and settings.get(key) is None:
            flag = key.replace("_", "-")
            remarks.append(f"Row {number} is not read: a table holds no settings. Give --{flag}.")
    title = title_of(table.title, table.stacks)
    own = {"title": title} if title and not has_control_codes(title) else {}
    return Scenario(entries, own, settings, faults, remarks)


def header_and_lines(rows: Any) -> tuple[list[str], Iterable[list[object]]]:
    """The headings and the values of a DataFrame, or of mappings. What is missing is None."""
    lines: Iterable[Iterable[object]]
    if hasattr(rows, "notna") and hasattr(rows, "columns"):
        indexed = any(name is not None and name not in rows.columns for name in rows.index.names)
        frame = rows.reset_index() if indexed else rows
        keys, lines = frame.columns, frame.astype(object).where(frame.notna(), None).to_numpy()
    else:
        records = list(rows) if isinstance(rows, Iterable) else [rows]
        if not all(isinstance(record, Mapping) for record in records):
            raise InputError(
                "Give a DataFrame, or a list of rows, each a dict from headings to values."
            )
        keys = dict.fromkeys(key for record in records for key in record)
        lines = (map(record.get, keys) for record in records)
    header = [" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in keys]
    return header, ([*map(_as_typed, line)] for line in lines)


def _as_typed(value: object) -> object:
    if isinstance(value, datetime.timedelta):
        return f"{value / datetime.timedelta(days=1):f} days"
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and math.isnan(value) else value
