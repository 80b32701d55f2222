"""Reading a long table a column at a time, so that only unusual values need become cells."""

import contextlib
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.units import SECONDS
from poisson_bandits.readers.cells import NOTHING, Cell, tidy
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.columns import Layout
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.header import Line, Table
from poisson_bandits.readers.headings import Heading, read_headings
from poisson_bandits.readers.quantities import Formatted, as_quantity, plain, shared_decimal_mark
from poisson_bandits.readers.tables import TOTALS, checked_headings, split_cell

_MOST_FAULTS = 20  # past these, the same slip is likely to be in every row
_SUMMARIES = (*TOTALS, "average", "mean", "median")
_ANY_DIGIT = str.maketrans("023456789", "1" * 9)


class Entries(NamedTuple):
    """One column, and the number of each of its rows."""

    heading: Heading
    numbers: Sequence[int]
    values: Sequence[object]

    def cell(self, row: int, value: object, mark: str | None = None) -> Cell:
        name = self.heading.column.name
        where = f"Row {self.numbers[row]}, column {name}"
        return Cell("" if value is None else tidy(value), name, where, self.heading.remark, mark)

    def read[Meaning](
        self, meaning: Callable[[Cell], Meaning], faults: Faults
    ) -> list[Meaning | None]:
        """The meaning of each value. One that is at fault is named at its first row."""
        known: dict[object, Meaning | None] = {}
        for row, value in enumerate(self.values):
            if value not in known:
                known[value] = self.read_one(self.cell(row, value), meaning, faults)
        return [known[value] for value in self.values]

    @staticmethod
    def read_one[Meaning](
        cell: Cell, meaning: Callable[[Cell], Meaning], faults: Faults
    ) -> Meaning | None:
        if faults.count >= _MOST_FAULTS:
            faults.add("There may be more further down.")
            faults.check()
        with faults.reading(cell):
            return meaning(cell)
        return None


def read_columns(
    table: Table, layout: Layout, faults: Faults, separator: str
) -> dict[str, Entries]:
    """The columns by name, without the rows that hold nothing under the layout's first two."""
    headings, ignored = read_headings(table.stacks, table.title, layout)
    faults.ignored += ignored
    first, second = (
        next(k for k, heading in headings.items() if heading.column == column)
        for column in layout.columns[:2]
    )
    numbered = list(itertools.islice(table.lines, layout.most_rows + 1))
    if len(numbered) > layout.most_rows:
        raise InputError(f"The table has more than the limit of {layout.most_rows:,} rows.")
    lines = {
        number: line
        for number, line in numbered
        if not (_is_blank(line, first) and _is_blank(line, second)) and not _is_comment(line)
    }
    for number in _summaries(lines, second):
        del lines[number]
    width, shortest = len(table.stacks), min(map(len, lines.values()), default=0)
    for number, line in lines.items() if separator else ():
        if fault := split_cell(line, width, shortest):
            raise InputError(f"Row {number} {fault}")
    values = {
        k: {n: line[k] if k < len(line) else "" for n, line in lines.items()} for k in headings
    }
    return {
        heading.column.name: Entries(heading, list(lines), list(values[k].values()))
        for k, heading in checked_headings(headings, values).items()
    }


def read_durations(
    entries: Entries, asked: str | None, separator: str, faults: Faults
) -> tuple[Floats, str | None]:
    """Times that have passed, in the unit that is ``asked`` for, or else the longest one named."""
    # Texts that differ only in their later digits have the same unit and decimal mark.
    kinds: dict[str, object] = {}
    for value in entries.values:
        if isinstance(value, str):
            kinds[value[:1] + value[1:].translate(_ANY_DIGIT)] = value
        elif isinstance(value, Formatted):
            kinds[str(value.meaning.unit)] = value
    samples = [tidy(value) for value in kinds.values()]
    mark = shared_decimal_mark(samples, usual="." if separator == "," else None)
    units = {found.unit for found in map(as_quantity, samples) if found and found.unit}
    units |= entries.heading.remark.units
    clock = Clock(asked or max(units, key=SECONDS.__getitem__, default=None), times_in=asked)

    def passed(cell: Cell) -> float:
        if cell.blank:
            raise InputError("is blank. Give how long the study ran, or has run so far.")
        if (time := clock.duration(cell)) == math.inf:
            raise InputError("is not a time that has passed. Give how long the study ran.")
        return time

    # A plain number is a multiple of what 1 would be with the same words after it.
    fraction = rf"(?:[{mark}][0-9]+)?" if mark else ""
    usual = re.compile(rf"([0-9]{{1,15}}{fraction})( ?[A-Za-z]*) ?")
    ones: dict[str, float] = {}
    times: list[float | None] = []
    for row, value in enumerate(entries.values):
        number, words = -1.0, ""
        if isinstance(value, str) and (match := usual.fullmatch(value)):
            number, words = float(match[1].replace(",", ".")), match[2]
        elif type(value) is float or type(value) is int:
            number = value
        if words not in ones:
            ones[words] = 0.0
            with contextlib.suppress(InputError):  # reported below, with the value as it was typed
                ones[words] = passed(entries.cell(row, f"1{words}"))
        if ones[words] and 0 <= number <= LARGEST:
            times.append(number * ones[words])
        else:
            times.append(entries.read_one(entries.cell(row, value, mark), passed, faults))
    return np.array(times, dtype=float), clock.unit


def _is_blank(line: Line, position: int) -> bool:
    value = line[position] if position < len(line) else None
    return value is None or (isinstance(value, str) and value.strip().lower() in NOTHING)


def _is_comment(line: Line) -> bool:
    """Whether it starts with "# " and has no figure, as a row named "# 12" would."""
    return str(line[0]).startswith("# ") and not any(map(as_quantity, line))


def _summaries(lines: Mapping[int, Line], position: int) -> Iterator[int]:
    """The last rows, if called "Total" or the like as no other is, and blank at that position."""
    for number in reversed(list(lines)):
        name = next(filter(None, lines[number]), "")
        called = plain(str(name)).rstrip(":") in _SUMMARIES and _is_blank(lines[number], position)
        if not called or sum(name in line for line in lines.values()) > 1:
            return
        yield number
