"""Reading the page's sheet. It is a TOML scenario with a ``table``, and is read as that file is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from poisson_bandits.app import words
from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.cells import Cell, typed
from poisson_bandits.readers.faults import Fault, Faults, FaultyInput
from poisson_bandits.readers.headings import column_meant
from poisson_bandits.readers.layouts import PROJECTS
from poisson_bandits.readers.quantities import as_quantity
from poisson_bandits.readers.rows import toml_scenario
from poisson_bandits.readers.scenario import Scenario
from poisson_bandits.readers.settings import DISCOUNTS
from poisson_bandits.readers.values import FLAGS, SHARES
from poisson_bandits.views.pictures import round_step

Document = Mapping[str, Any]

_NUMBER = re.compile(r"-?[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[eE][-+]?[0-9]+)?")
_POSITIVE = (*DISCOUNTS, "horizon", "duration", "verdict_time", "good_time", "bad_time")
_SLIDING = (*DISCOUNTS, "entanglement", "horizon")
_STEPS = 100


class Mark(NamedTuple):
    """A message, and the box that it is about. Rows and columns count from 0."""

    text: str
    row: int | None = None
    column: int | None = None
    setting: str | None = None


class Dial(NamedTuple):
    """A slider for the number within a text, which it writes between ``before`` and ``after``."""

    before: str
    after: str
    mark: str
    value: float
    low: float
    high: float
    step: float


@dataclass
class Reading:
    """What a sheet means. There is a problem unless it is blank or has faults."""

    document: Document
    scenario: Scenario | None = None
    problem: Problem | None = None
    marks: list[Mark] = field(default_factory=list)

    @property
    def rows(self) -> dict[str, int]:
        """The row on which each project starts."""
        entries = self.scenario.entries if self.problem and self.scenario else ()
        return {entry.cells["name"].text(): (entry.cells["name"].row or 0) - 1 for entry in entries}

    def rewards(self, texts: Sequence[str | None]) -> dict[str, float]:
        """Other rewards, typed by row, each read as if it stood in the table."""
        assert self.scenario
        faults, cells = Faults(), {}
        for entry, (name, row) in zip(self.scenario.entries, self.rows.items(), strict=True):
            if row < len(texts) and (text := (texts[row] or "").strip()):
                where = f"The Observer's reward from {name}"
                own = entry.cells.get("reward") or typed(text, "reward", where)
                cells[name] = replace(own, value=text, where=where, ends=())
        values, _ = self.scenario.reading.units.read(cells, faults)
        faults.check()
        return values

    def for_the_page(self) -> dict[str, Any]:
        meant = (column_meant(text, PROJECTS) for text in self.document["table"][0])
        return {
            "columns": [
                c and {"key": c.name, "help": words.help_for(c), "example": words.example_for(c)}
                for c in meant
            ],
            "faults": [mark._asdict() for mark in self.marks],
            "dials": {box: dial._asdict() for box, dial in self._dials() if dial},
            "projects": [{"name": name, "row": row} for name, row in self.rows.items()],
        }

    def _dials(self) -> Iterator[tuple[str, Dial | None]]:
        for key in _SLIDING:
            text = self.document.get(key, "")
            yield key, dial(typed(text, key, key), text)
        columns: dict[int, dict[str, tuple[Cell, str]]] = defaultdict(dict)
        for cell in self.scenario.cells if self.scenario else ():
            if cell.row and cell.column and cell.field not in ("name", "group", *FLAGS):
                row, column = cell.row - 1, cell.column - 1
                columns[column][f"{row} {column}"] = cell, self.document["table"][row][column]
        for boxes in columns.values():
            numbers = filter(None, (as_quantity(text) for _, text in boxes.values()))
            usual = max((abs(number.value) for number in numbers), default=0.0)
            yield from ((box, dial(cell, text, usual)) for box, (cell, text) in boxes.items())


def read(document: Document) -> Reading:
    reading = Reading(document)
    if not any(text.strip() for row in document["table"][1:] for text in row):
        return reading
    try:
        reading.scenario = toml_scenario(document, {})
        reading.problem = reading.scenario.reading.problem
    except InputError as error:
        faults = error.faults if isinstance(error, FaultyInput) else [Fault(str(error))]
        reading.marks = [_mark(fault, document) for fault in faults]
    return reading


def unheaded(table: Sequence[Sequence[str]]) -> list[str]:
    """Remarks on cells that were pasted past the last heading."""
    return [
        f"Column {k} is ignored, as it has no heading."
        for k, (heading, *cells) in enumerate(zip(*table, strict=True), 1)
        if not heading.strip() and "".join(cells).strip()
    ]


def dial(cell: Cell, text: str, usual: float = 0.0) -> Dial | None:
    """None unless the text is one number, with any unit. A zero takes the ``usual`` scale."""
    if not as_quantity(text) or not (number := _NUMBER.search(text)):
        return None
    share, commas = cell.field in (*SHARES, "correlation"), "," in number[0]
    mark = ("," if commas else ".") if share else cell.decimal_mark or ("," if commas else ".")
    if not (found := as_quantity(number[0], mark)):
        return None
    if share:
        high = 100.0 if "%" in text or cell.whole_percents else 1.0
    else:
        reach = max(2 * abs(found.value or usual or 1), 1 / LARGEST)
        high = float(f"{round_step(reach):.1g}")
    step = float(f"{high / _STEPS:.1g}")
    signed = found.value < 0 or cell.field == "correlation"
    signed |= cell.field in ("bad_reward", "bad_npv") and not re.search(r"[-(\N{MINUS SIGN}]", text)
    low = -high if signed else step if cell.field in _POSITIVE else 0.0
    before, after = text[: number.start()], text[number.end() :]
    return Dial(before, after, mark, found.value, low, high, step)


def _mark(fault: Fault, document: Document) -> Mark:
    text = words.worded(fault.text)
    if fault.row is None:
        return Mark(text, setting=_setting(fault, document))
    if fault.column:
        return Mark(text, fault.row - 1, fault.column - 1)
    # What is missing is marked where it would go, and a fault of a whole row at its name.
    headings = [column_meant(heading, PROJECTS) for heading in document["table"][0]]
    names = [column.name if column else "" for column in headings]
    mentioned = re.findall(r"\w+", fault.text.rpartition("): ")[2])
    wanted = [fault.field, *mentioned, "name"] if fault.row > 1 else []
    return Mark(text, fault.row - 1, next((names.index(n) for n in wanted if n in names), None))


def _setting(fault: Fault, document: Document) -> str | None:
    """The first setting on show that the fault names."""
    named = re.findall(r"\w+", re.sub(r"'[^']*'", "", fault.text.lower()))
    named = ["correlations" if word == "correlation" else word for word in named]
    shown = document.keys() - {"table"}
    return next((key for key in (fault.field, *named) if key in shown), None)
