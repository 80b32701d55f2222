"""From a grid of values to rows of cells: find the header, and match its columns."""

import contextlib
import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Cell, Faults, Row, quoted
from poisson_bandits.readers.quantities import plain, quantity, shared_decimal_mark

Grid = Iterable[Sequence[object]]
Lines = Iterator[tuple[int, Sequence[object]]]

_HEADER_WITHIN = 100  # rows that are not empty
_WIDEST = 16_384  # as in Excel
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|%")
_NOTES = {"note", "notes", "comment", "comments", "source", "sources", "remark", "remarks"}
_SETTINGS = ("discount_rate", "annual_discount", "entanglement", "time_unit")


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table. The first one names the row."""

    columns: tuple[str, ...]
    required: tuple[str, ...]
    most_rows: int
    # Optional columns that an unknown heading might have been meant for.
    expected: tuple[str, ...] = ()
    synonyms: Mapping[str, str] = field(default_factory=dict)
    # Words that show an unknown heading to be meant for a column. The first that matches counts.
    telltales: Mapping[str, str] = field(default_factory=dict)

    def column(self, heading: object) -> str | None:
        """The column that a heading names, whatever its case, spacing and remark."""
        key = "".join(_words(heading))
        found = next((name for name in self.columns if name.replace("_", "") == key), None)
        return found or self.synonyms.get(key)


@dataclass(frozen=True)
class Table:
    """A header, and the numbered lines above and below it."""

    header: Sequence[object]
    lines: Iterable[tuple[int, Sequence[object]]]
    title: Sequence[tuple[int, Sequence[object]]] = ()


def find_table(grid: Grid, layout: Layout) -> Table | None:
    """The table under the first row that names two of the layout's columns."""
    lines: Lines = (
        (number, line) for number, line in enumerate(grid, 1) if line.count("") < len(line)
    )
    title: list[tuple[int, Sequence[object]]] = []
    for number, line in itertools.islice(lines, _HEADER_WITHIN):
        if len(line) > _WIDEST:
            raise InputError(f"Row {number} has {len(line)} cells, and the limit is {_WIDEST}.")
        if len({layout.column(heading) for heading in line if heading} - {None}) >= 2:
            return Table(line, lines, title)
        title.append((number, line))
    return None


def read_rows(
    table: Table, layout: Layout, faults: Faults, *, separator: str = ""
) -> dict[str, Row]:
    """The cells of each row that holds anything, keyed by how a message names the row.

    In text with a ``separator``, a row that is too long has had a cell split in two.
    """
    columns, ignored = _columns(table, layout)
    faults.ignored += ignored
    width = len(table.header)
    lines: dict[int, Sequence[object]] = {}
    for number, line in table.lines:
        filled = [index for index, value in enumerate(line) if _tidy(value) not in (None, "")]
        comment = len(filled) == 1 and str(line[filled[0]]).startswith("# ")
        if not comment and not columns.keys().isdisjoint(filled):
            lines[number] = line
        if len(lines) > layout.most_rows:
            raise InputError(f"The table has more than the limit of {layout.most_rows:,} rows.")

    shortest = min(map(len, lines.values()), default=0)
    values = {
        index: {n: _tidy(line[index]) if index < len(line) else None for n, line in lines.items()}
        for index in columns
    }
    names = next(values[i] for i, name in columns.items() if name == layout.columns[0])
    mark = shared_decimal_mark(
        (value for column in values.values() if column is not names for value in column.values()),
        usual="." if separator == "," else None,
    )
    whole = {index: _has_bare_number_above_one(values[index].values()) for index in columns}
    rows = {}
    for number, line in lines.items():
        where = f"Row {number}" + (f" ({quoted(names[number])})" if names[number] else "")
        if (
            separator
            and len(line) > width
            and (len(line) > shortest or any(map(_tidy, line[width:])))
        ):
            faults.add(
                f"{where} has {len(line)} cells, and the header has {width}. "
                'Put quotes around any cell that holds the separator, as in "1,200".'
            )
            continue
        rows[where] = {
            name: Cell(
                values[index][number],
                name,
                f"{where}, column {name}",
                " ".join(_REMARK.findall(plain(str(table.header[index])))),
                mark,
                whole[index],
            )
            for index, name in columns.items()
        }
    return rows


def _columns(table: Table, layout: Layout) -> tuple[dict[int, str], list[str]]:
    """The known columns by position, and the unknown headings. Any that come near are refused."""
    faults = Faults()
    for number, line in table.title:
        if (setting := "_".join(_words(str(line[0]).partition(":")[0]))) in _SETTINGS:
            faults.add(f"Row {number}: {_misplaced(setting)}")
    columns: dict[int, str] = {}
    suggested, strangers = set(), []
    for index, heading in enumerate(table.header):
        words = _words(heading)
        if name := layout.column(heading):
            if name in columns.values():
                faults.add(f"Two columns are headed {name}. Keep one.")
            columns[index] = name
        elif not words or _NOTES.intersection(words):
            continue
        elif "_".join(words) in _SETTINGS:
            faults.add(f"Column {quoted(heading)}: {_misplaced('_'.join(words))}")
        elif near := _nearly(words, layout):
            suggested.add(near)
            faults.add(
                f"Unknown column {quoted(heading)}. Did you mean {near!r}? Remarks go in "
                "brackets. To have a column ignored, add 'note' to its heading."
            )
        else:
            strangers.append(quoted(heading))
    for name in layout.required + (layout.expected if strangers else ()):
        if name not in {*columns.values(), *suggested}:
            others = f", or rename {listing(strangers[:5], 'or')}" if strangers else ""
            faults.add(f"No column is headed {name}. Add one{others}.")
    faults.check()
    return columns, strangers


def _misplaced(setting: str) -> str:
    flag = setting.replace("_", "-")
    return f"a table holds no settings. Remove it, and give --{flag} ({setting}=... in Python)."


def _nearly(words: list[str], layout: Layout) -> str | None:
    """The column that a heading misspells, adds words to, or leaves words out of."""
    columns = layout.columns
    close = difflib.get_close_matches("_".join(words), columns, n=1, cutoff=0.8)
    for name in sorted(columns, key=len, reverse=True):
        parts = set(name.split("_"))
        if (parts <= set(words) and name != columns[0]) or parts >= set(words):
            close.append(name)
    labels = difflib.get_close_matches("".join(words), layout.synonyms, n=1, cutoff=0.85)
    close += [layout.synonyms[label] for label in labels]
    close += [name for word, name in layout.telltales.items() if word in words]
    return next(iter(close), None)


def _words(heading: object) -> list[str]:
    if not isinstance(heading, str):
        return []
    return re.findall(r"[^\W_]+", _REMARK.sub(" ", plain(heading[:300])))


def _tidy(value: object) -> object:
    """Text without stray spaces, line breaks and invisible marks, its accents in one form."""
    if not isinstance(value, str):
        return value
    return " ".join(unicodedata.normalize("NFC", value).split()).strip("\ufeff\u200b ")


def _has_bare_number_above_one(values: Iterable[object]) -> bool:
    for value in values:
        with contextlib.suppress(InputError):
            if (found := quantity(value, ".")).value > 1 and not found.percent:
                return True
    return False
