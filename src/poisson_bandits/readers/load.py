"""``load``: from a file to a checked problem."""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.problem import MAX_PROJECTS, Problem
from poisson_bandits.readers.cells import Faults, Row, quoted
from poisson_bandits.readers.columns import PROJECTS
from poisson_bandits.readers.examples import PREFIX, example_path
from poisson_bandits.readers.files import NO_SHEETS, naming, read_table, read_toml
from poisson_bandits.readers.log import after_log, read_log
from poisson_bandits.readers.projects import FILLS, unknown_field
from poisson_bandits.readers.rows import assemble
from poisson_bandits.readers.settings import KEYS, typed


def load(
    path: str | os.PathLike[str],
    *,
    log: str | os.PathLike[str] | None = None,
    changes: Mapping[str, object] | None = None,
    sheet: str | None = None,
    **settings: Any,
) -> Problem:
    """Read a scenario: a TOML file, a text table, a workbook, or a shipped ``"example:NAME"``.

    Args:
        path: The file. It is only ever read.
        log: A table of what has happened since. The beliefs are updated by it.
        changes: Values to read in place of the file's, such as ``{"H.prior": "40%"}``.
        sheet: Which sheet to read, if several in a workbook hold projects.
        settings: ``discount_rate`` or ``annual_discount``, ``entanglement``, ``time_unit`` and
            ``note``, as numbers or text. They supply or override the file's.
    """
    return Source(path, log, sheet, settings).problem(changes or {})


class Source:
    """A scenario and its log, read once, to give the problem under any changes."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        log: str | os.PathLike[str] | None,
        sheet: str | None,
        settings: Mapping[str, object],
    ) -> None:
        self._name = name = os.fspath(path)
        self._settings, self._faults = settings, Faults()
        file = example_path(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else Path(name)
        with naming(name):
            if file.suffix.lower() != ".toml":
                self._own, self._rows = {}, read_table(file, PROJECTS, self._faults, sheet)
            elif sheet is not None:
                raise InputError(NO_SHEETS)
            else:
                self._own = read_toml(file)
                self._rows = _toml_rows(self._own)
        self._log = None
        if log is not None:
            with naming(log):
                self._log = log, read_log(Path(log))

    @property
    def names(self) -> list[str]:
        return [str(row["name"].value) for row in self._rows.values() if "name" in row]

    def problem(self, changes: Mapping[str, object]) -> Problem:
        with naming(self._name):
            faults = self._faults.copy()
            problem, clock = assemble(self._rows, self._own, self._settings, changes, faults)
        if self._log is None:
            return problem
        with naming(self._log[0]):
            return after_log(problem, self._log[1], clock)


def _toml_rows(document: Mapping[str, Any]) -> dict[str, Row]:
    """The projects of a TOML document. Unlike a table, it may hold no unknown key."""
    faults = Faults()
    for key in document:
        if key not in (*KEYS, "projects"):
            faults.add(str(unknown("key", key, (*KEYS, "projects"))))
    entries = document.get("projects", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("Start each project with the line [[projects]], in double brackets.")
    if len(entries) > MAX_PROJECTS:
        raise InputError(f"There are {len(entries)} projects, and the limit is {MAX_PROJECTS}.")
    rows = {}
    for number, entry in enumerate(entries, 1):
        if isinstance(entry.get("name"), str):  # accents in one form, as in a table or a log
            entry["name"] = unicodedata.normalize("NFC", entry["name"])
        where = f"Project {number}" + (f" ({quoted(entry['name'])})" if "name" in entry else "")
        for key in entry:
            if key in KEYS:
                faults.add(f"{where}: {key} is a setting. Move it above the first [[projects]].")
            elif key not in FILLS:
                faults.add(f"{where}: {unknown_field('key', key)}")
        rows[where] = {key: typed(value, key, f"{where}, {key}") for key, value in entry.items()}
    faults.check()
    return rows
