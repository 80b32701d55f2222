"""A log's rows as events. Times are in the problem's unit, and dates are times before today."""

import datetime
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.odds import news_evidence
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.readers.cells import NO, YES, Cell, Row, Unreadable
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.dates import read_date, shared_order
from poisson_bandits.readers.faults import Faults, some
from poisson_bandits.readers.header import Table
from poisson_bandits.readers.layouts import LOG
from poisson_bandits.readers.quantities import Quantity
from poisson_bandits.readers.tables import read_rows
from poisson_bandits.readers.units import convert

_KINDS = {
    "good": ("good", "pass", "passed", "success", "successful", "positive"),
    "bad": ("bad", "fail", "failed", "failure", "unsuccessful", "negative"),
    "open": (
        *("none", "no news", "under way", "underway"),
        *("ongoing", "in progress", "pending", "started"),
    ),
    "dropped": ("dropped", "abandoned", "cancelled", "canceled"),
    "launched": ("launched", "launch"),
    "retired": ("retired", "withdrawn"),
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words}
_DATES = ("start", "end", "date", "launched")
OF_RUNNING = ("launched", "retired")


class Log(NamedTuple):
    rows: dict[str, Row]
    ignored: list[str]


@dataclass
class Event:
    where: str
    row: Row  # with no blank cell
    project: Project
    kind: str
    duration: float | None = None
    start: float | None = None
    end: float | None = None  # below 0 if it is still to come
    share: float = 1.0
    signals: Counter[str] = field(default_factory=Counter)

    @property
    def length(self) -> float | None:
        """How long it has lasted, if the row says."""
        if self.start is None or (self.duration is not None and not self.project.studies):
            return self.duration
        if self.end is None and self.kind != "open":
            return self.duration
        return self.start - max(self.end or 0.0, 0.0)

    @property
    def ago(self) -> float | None:
        """When it happened: a study under way by its start, and anything else by its end."""
        return self.start if self.kind == "open" or self.end is None else self.end

    @property
    def settles(self) -> bool:
        """Whether it brings conclusive news, after which the time spent does not matter."""
        return any(math.isinf(news_evidence(self.project, k == "good")) for k in +self.signals)


def read_log(table: Table, separator: str) -> Log:
    faults = Faults()
    rows = read_rows(table, LOG, faults, separator=separator)
    faults.check()
    return Log(rows, faults.ignored)


def _kind(cell: Cell | None, faults: Faults) -> str:
    """A key of ``_KINDS``."""
    if cell:
        with faults.reading(cell):
            if (word := cell.word.removesuffix(".")) not in _KIND_OF:
                raise InputError(
                    "is not a verdict. Write pass, fail, under way or dropped for a study, good or "
                    "bad for news, launched or retired for the option, or leave it blank."
                )
            return _KIND_OF[word]
    return "open"


def read_events(
    log: Log, problem: Problem, clock: Clock, today: datetime.date, faults: Faults
) -> Iterator[Event]:
    """The events of the rows that have no fault."""
    order = shared_order({row[k].value for row in log.rows.values() for k in _DATES if k in row})

    def ago(cell: Cell | None, *, past: bool = True) -> float | None:
        if cell and isinstance(cell.value, Unreadable) and cell.value.date:
            cell = replace(cell, value=str(cell.value.date))
        if cell:
            with faults.reading(cell):
                if (days := (today - read_date(cell.value, order)).days) < 0 and past:
                    raise InputError(
                        f"is after today, {today}. Log only what has happened, or give --today."
                    )
                return convert(days, "day", clock.unit)
        return None

    for where, cells in log.rows.items():
        before, row = faults.count, {key: cell for key, cell in cells.items() if not cell.blank}
        kind = _kind(row.get("verdict"), faults)
        if (project := _project(where, cells, problem, faults)) is None:
            continue
        events = [event := Event(where, row, project, kind)]
        _read_amounts(event, clock, faults)
        # Where dates cannot matter they are not read, and so can be in any form.
        if not problem.terms <= CLASSIC or not (event.settles or "duration" in row):
            dates = {
                "start" if kind == "open" and project.studies else "end": row.get("date"),
                **row,
            }
            event.start, event.end = (
                ago(dates.get("start")),
                ago(dates.get("end"), past=kind != "open"),
            )
            if event.start is not None and event.end is not None and event.end > event.start:
                faults.at(row.get("end") or row["date"], "it is before the start. Check both.")
            if (cell := row.get("launched")) and cell.word not in NO:
                when = event.end if cell.word in YES else ago(cell)
                launch = Event(where, row, project, "launched", end=when)
                events = [launch] if row.keys() <= {"project", "launched"} else [event, launch]
        if faults.count == before and events[0].kind not in OF_RUNNING and not project.studies:
            _check_attention(event, cells, log, faults)
        if faults.count == before:
            yield from events


def _project(where: str, cells: Row, problem: Problem, faults: Faults) -> Project | None:
    with faults.reading(cells["project"]):
        name = cells["project"].text()
        with faults.within(where, cells):
            return problem.project(name)
    return None


def _read_amounts(event: Event, clock: Clock, faults: Faults) -> None:
    row = event.row
    if cell := row.get("duration"):
        with faults.reading(cell):
            if (time := clock.duration(cell)) == math.inf:
                raise InputError("is not a time that has passed. Write it like '6 months'.")
            event.duration = time
    if cell := row.get("share"):
        with faults.reading(cell):
            event.share = cell.share()
            if event.project.studies and event.share < 1:
                raise InputError(
                    "is not for a dated study, which takes a whole slot. Leave it out."
                )
    for kind in ("good", "bad"):
        event.signals[kind] = int(event.kind == kind and not event.project.studies)
        if cell := row.get(f"{kind}_signals"):
            with faults.reading(cell):
                found = cell.quantity()
                if found != Quantity(found.value) or found.value < 0 or found.value % 1:
                    raise InputError("is not a count. Give a whole number, 0 or more.")
                if found.value and event.project.studies:
                    raise InputError("is not for a dated study. Give its result as pass or fail.")
                event.signals[kind] = max(event.signals[kind], int(found.value))


def _check_attention(event: Event, cells: Row, log: Log, faults: Faults) -> None:
    """Random news is judged by time x share, unless a conclusive verdict makes that irrelevant."""
    if log.ignored and "share" not in cells and event.project.uncertain:
        faults.add(f"No column is headed share. Add one, or rename {some(log.ignored)}.")
    lacking = {"duration": event.length is None, "share": "share" in cells.keys() - event.row}
    for key in filter(lacking.get, () if event.settles else lacking):
        faults.add(
            f"{event.where}: {key} is missing. Only a row with a final verdict may leave it out.",
            cells["project"].row,
            cells[key].column if key in cells else None,
            key,
        )
