"""``load``: from a file to a checked problem."""

import datetime
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.changes import changed
from poisson_bandits.readers.dates import Calendar
from poisson_bandits.readers.examples import PREFIX, example_path
from poisson_bandits.readers.files import NO_SHEETS, naming, open_table, read_toml
from poisson_bandits.readers.layouts import LOG, PROJECTS
from poisson_bandits.readers.log import read_log
from poisson_bandits.readers.renaming import Renaming
from poisson_bandits.readers.replanning import after_log
from poisson_bandits.readers.rows import table_scenario, toml_scenario
from poisson_bandits.readers.scenario import with_running

File = str | os.PathLike[str]


def load(
    path: File,
    *,
    log: File | None = None,
    changes: Mapping[str, object] | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    today: datetime.date | str | None = None,
    since: datetime.date | str | None = None,
    **settings: Any,
) -> Problem:
    """Read a scenario: a TOML file, a text table, a workbook, or a shipped ``"example:NAME"``.

    Args:
        path: The file. It is only ever read.
        log: A table of what has happened since. The problem is what that leaves.
        changes: Values to read in place of the file's, such as ``{"H.prior": "40%"}``. A bare
            number is in the units of its column.
        sheet: Which sheet to read, if several in a workbook hold projects.
        columns: What other headings mean, such as ``{"Peak margin": "reward"}``.
        today: The date from which a log's dates are seen. By default, the real one.
        since: The date from which the scenario's times count. By default, the log's first.
        settings: ``discount_rate`` or ``annual_discount``, ``horizon``, ``run_slots``,
            ``study_slots``, ``entanglement``, ``time_unit``, ``money_unit``, ``title`` and
            ``note``, as numbers or text, and ``running``, the names of all that is run today.
            They supply or override the file's.
    """
    source = Source(path, settings, log=log, sheet=sheet, columns=columns, today=today, since=since)
    return source.problem(changes or {})


class Source:
    """A scenario and its log, read once, to give the problem under any changes."""

    def __init__(
        self,
        path: File,
        settings: Mapping[str, Any],
        *,
        log: File | None,
        sheet: str | None,
        columns: Mapping[str, str] | None,
        today: datetime.date | str | None,
        since: datetime.date | str | None,
    ) -> None:
        self._name = name = os.fspath(path)
        file = example_path(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else Path(name)
        if log is None and (today or since):
            raise InputError("--today and --since (today=, since=) are for a log. Give --log too.")
        self._calendar, rename = Calendar.of(today, since), Renaming(columns)
        self._log = None
        if log is not None:
            with naming(log):
                self._log = log, read_log(*open_table(Path(log), LOG, None, rename))
        with naming(name):
            if file.suffix.lower() != ".toml":
                table, separator = open_table(file, PROJECTS, sheet, rename)
                rename.check()
                scenario = table_scenario(table, separator, settings)
            elif sheet is not None:
                raise InputError(NO_SHEETS)
            else:
                rename.check()
                scenario = toml_scenario(read_toml(file), settings)
        title = "".join(filter(str.isprintable, file.stem)).strip()
        self._scenario = replace(scenario, own={"title": title, **scenario.own})

    @property
    def names(self) -> list[str]:
        return [str(entry.name) for entry in self._scenario.entries]

    def problem(self, changes: Mapping[str, object]) -> Problem:
        scenario, running = self._scenario, self._scenario.overrides.get("running")
        if self._log and running is not None:  # it may be run only because of what the log says
            scenario = replace(scenario, overrides={**scenario.overrides, "running": ()})
        with naming(self._name):
            problem, units = changed(scenario, changes)
        if self._log is None:
            return problem
        with naming(self._log[0]):
            problem = after_log(problem, self._log[1], units.clock, self._calendar)
        return problem if running is None else with_running(problem, running)
