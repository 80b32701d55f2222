"""From the lines under a header to rows of cells."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import NO, NOTHING, Cell, Row, Unreadable, quoted, tidy
from poisson_bandits.readers.columns import Column, Layout
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.header import Line, Table
from poisson_bandits.readers.headings import Heading, read_headings
from poisson_bandits.readers.quantities import as_quantity, plain, shared_decimal_mark
from poisson_bandits.readers.ranges import numbers_in, ranged
from poisson_bandits.readers.remarks import MONEY

Values = dict[int, dict[int, object]]
"""By the column's position, and then by the row's number."""

TOTALS = ("total", "totals", "grand total", "sum")
_ROUNDING = 0.01  # the share by which a total as shown may differ from the sum as shown


def read_rows(
    table: Table, layout: Layout, faults: Faults, *, separator: str = ""
) -> dict[str, Row]:
    """The cells of each row that holds anything, keyed by how a message names the row.

    In text with a ``separator``, a row that is too long has had a cell split in two.
    """
    headings, ignored = read_headings(table.stacks, table.title, layout, table.row)
    key = next(k for k, heading in headings.items() if heading.column == layout.columns[0])
    lines: dict[int, Line] = {}
    for number, line in table.lines:
        if not _is_spare(line, headings, key):
            lines[number] = line
        if len(lines) > layout.most_rows:
            raise InputError(f"The table has more than the limit of {layout.most_rows:,} rows.")
    filled = {
        h.key: {n: x for n, line in lines.items() if not _is_blank(x := _at(line, k))}
        for k, h in headings.items()
    }
    idle = layout.idle(filled)
    faults.ignored += ignored + [quoted(h.text) for h in headings.values() if h.column.name in idle]
    headings = {k: heading for k, heading in headings.items() if heading.column.name not in idle}
    lines = {n: line for n, line in lines.items() if not _is_spare(line, headings, key)}

    values = {k: {n: _at(line, k) for n, line in lines.items()} for k in headings}
    headings = checked_headings(headings, values, table.row)
    figures = {k: values[k] for k, h in headings.items() if h.column.kind not in ("name", "word")}
    mark = shared_decimal_mark(
        (x for column in figures.values() for value in column.values() for x in numbers_in(value)),
        usual="." if separator == "," else None,
    )
    names = values[key]
    if _ends_in_totals(names, {k: values[k] for k in headings if k != key}, mark):
        lines.popitem()
    whole = {
        headings[k].column
        for k in figures
        if headings[k].remark.percent and _has_bare_number_above_one(values[k][n] for n in lines)
    }
    width, shortest = len(table.stacks), min(map(len, lines.values()), default=0)
    rows: dict[str, Row] = {}
    for number, line in lines.items():
        where = f"Row {number}" + (f" ({quoted(names[number])})" if names[number] else "")
        if separator and (fault := split_cell(line, width, shortest)):
            faults.add(f"{where} {fault}", number)
            continue
        parts: dict[Column, Row] = {}
        for k, heading in headings.items():
            column, place = heading.column, f"{where}, column {heading.called}"
            parts.setdefault(column, {})[heading.end] = Cell(
                values[k][number],
                column.name,
                place,
                heading.remark,
                mark,
                column in whole,
                number,
                k + 1,
            )
        rows[where] = {}
        for column, cells in parts.items():
            cell, numeric = cells.pop(""), column.kind not in ("name", "word")
            rows[where][column.name] = (
                ranged(cell, cells, faults) if numeric and layout.has_ranges else cell
            )
    return rows


def split_cell(line: Line, width: int, shortest: int) -> str | None:
    """What is wrong with a line of text that is longer than its header, if anything."""
    if len(line) > width and (len(line) > shortest or any(map(tidy, line[width:]))):
        return (
            f"has {len(line)} cells, and the header has {width}. "
            'Put quotes around any cell that holds the separator, as in "1,200".'
        )
    return None


def checked_headings(
    headings: Mapping[int, Heading], values: Values, row: int | None = None
) -> dict[int, Heading]:
    """One heading for each column, and none whose remark leaves a value in doubt.

    The ends of a range take the units of its best guess, unless they give their own.
    """
    faults = Faults()
    first: dict[str, int] = {}
    for k, heading in headings.items():
        column, earlier = values[k], first.setdefault(heading.key, k)
        # A heading that is merged over two columns has its values in the first.
        merged = heading == headings[earlier] and all(
            _is_blank(value) or value == values[earlier][n] for n, value in column.items()
        )
        if not merged:
            both = f"{quoted(headings[earlier].text)} and {quoted(heading.text)}"
            remedy = "Keep one, and add 'note' to the other's heading."
            faults.add(f"Two columns are headed {heading.key}: {both}. {remedy}", row, k + 1)
        says_nothing = _is_idle if heading.column.kind in MONEY else _is_blank
        if heading.remark.strange and not all(map(says_nothing, column.values())):
            faults.add(heading.refusal(), row, k + 1)
    kept = {}
    for k in first.values():
        heading, name = headings[k], headings[k].column.name
        if name in first:
            kept[k] = replace(heading, remark=heading.remark | headings[first[name]].remark)
        else:
            remedy = f"Add a column {name!r} with the best guess, which the answer uses."
            faults.add(
                f"The column {quoted(heading.text)} is part of a range. {remedy}", row, k + 1
            )
    faults.check()
    return kept


def _is_spare(line: Line, headings: Mapping[int, Heading], key: int) -> bool:
    """Whether a line is a comment, or has no name and only what fills spare rows."""
    filled = {tidy(str(value)) for value in line if value is not None} - {""}
    if len(filled) == 1 and str(*filled).startswith("# "):
        return True
    name = _at(line, key)
    # A formula that copies an empty cell gives 0.
    unnamed = name in (None, "") or (name in (0, "0") and headings[key].column.kind == "name")
    return unnamed and all(_is_idle(_at(line, k)) for k in headings)


def _is_idle(value: object) -> bool:
    """Whether it is blank, zero, an unticked box, or a formula that had nothing to work on."""
    if _is_blank(value) or isinstance(value, Unreadable) or plain(str(value)) in NO:
        return True
    found = as_quantity(value)
    return found.value == 0 if found else plain(str(value)) in ("#div/0!", "#n/a", "#value!")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and plain(value) in NOTHING)


def _ends_in_totals(names: Mapping[int, object], values: Values, mark: str | None) -> bool:
    """Whether the last row is called a total, and each value in it is the sum of its column."""
    if len(names) < 3 or plain(str(names[max(names)])).rstrip(":") not in TOTALS:
        return False
    for column in values.values():
        *terms, total = (as_quantity(value, mark) for value in column.values())
        added = math.fsum(term.value for term in terms if term)
        adds_up = total and math.isclose(total.value, added, rel_tol=_ROUNDING)
        if not adds_up and not _is_blank(column[max(names)]):
            return False
    return True


def _at(line: Line, position: int) -> object:
    return tidy(line[position]) if position < len(line) else None


def _has_bare_number_above_one(values: Iterable[object]) -> bool:
    numbers = (as_quantity(number) for value in values for number in numbers_in(value))
    return any(found and found.value > 1 and not found.percent for found in numbers)
