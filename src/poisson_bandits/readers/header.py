"""Finding the header in a grid of values, with the rows above and below it that belong to it."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import NO, NOTHING, YES, quoted, tidy
from poisson_bandits.readers.columns import Layout
from poisson_bandits.readers.faults import some
from poisson_bandits.readers.headings import MAPPING, Stack, is_part, named, named_together
from poisson_bandits.readers.quantities import as_quantity, plain

Line = Sequence[object]
Grid = Iterable[Line]
Rename = Callable[[Line, Layout], Line]

_HEADER_WITHIN = 100  # rows that are not empty
_WIDEST = 16_384  # as in Excel
_SEEN_WITHIN = 250  # columns


@dataclass(frozen=True)
class Table:
    """The texts over each column, and the numbered lines below and above them."""

    stacks: Sequence[Stack]
    lines: Iterable[tuple[int, Line]]
    title: Sequence[tuple[int, Line]] = ()
    row: int | None = None  # the header's

    def has_required(self, layout: Layout) -> bool:
        texts = [text for stack in self.stacks for text in (stack.head, stack.below)]
        return not layout.lacking(_named(texts, layout))


def find_table(grid: Grid, layout: Layout, rename: Rename | None = None) -> Table | None:
    """The table under the first row that names two of the layout's columns."""
    lines = _numbered(grid)
    title: list[tuple[int, Line]] = []
    for number, given in itertools.islice(lines, _HEADER_WITHIN):
        line = rename(given, layout) if rename else given
        if len(_named(line, layout)) >= 2:
            above = title[-1][1] if title and title[-1][0] == number - 1 else ()
            following = list(itertools.islice(lines, 1))
            continued = following and _continues(line, following[0][1], layout)
            below = following.pop()[1] if continued else ()
            stacks = _stacks(above, line, below, layout)
            return Table(stacks, itertools.chain(following, lines), title, number)
        title.append((number, given))
    return None


def no_header(grids: Iterable[Grid], layout: Layout) -> InputError:
    """The error for sheets in which ``find_table`` finds nothing. It says what they do hold."""
    seen: list[str] = []
    for grid in grids:
        top = itertools.islice(_numbered(grid), _HEADER_WITHIN)
        lines = [line[:_SEEN_WITHIN] for _, line in top]
        for column in itertools.zip_longest(*lines):
            if len(_named(column, layout)) >= 2:
                return InputError(
                    f"No header was found. The {layout.rows_are} seem to be in columns, with the "
                    f"headings {some(_words_in(column))} down the side. Put them in rows, "
                    "under a row of headings: a spreadsheet can paste a table transposed."
                )
        seen = max([seen, *map(_words_in, lines)], key=len)
    return InputError(
        f"No header was found. One row must name the columns, among them "
        f"{listing(layout.lacking(()))}, and the rows below it hold the values. "
        + (f"The headings seen were {some(seen)}." if seen else "No headings were seen.")
        + f" {MAPPING}" * bool(seen and layout.rows_are == "options")
    )


def _numbered(grid: Grid) -> Iterator[tuple[int, Line]]:
    for number, line in enumerate(grid, 1):
        if len(line) > _WIDEST:
            raise InputError(f"Row {number} has {len(line)} cells, and the limit is {_WIDEST}.")
        if line.count("") < len(line):
            yield number, line


def _named(line: Line, layout: Layout) -> set[str]:
    return {column.name for text in line if text and (column := named(text, layout))}


def _continues(header: Line, line: Line, layout: Layout) -> bool:
    """Whether a line is the header's second row: it has words, but no name and no number."""
    for heading, value in itertools.zip_longest(header, line, fillvalue=""):
        if not isinstance(value, str):
            return False
        column, text = named(heading, layout), plain(_text(value))
        number = as_quantity(text) and not re.fullmatch(r"\D*000", text)  # "$000" is a unit
        if number or text in NO or text.startswith("# "):
            return False
        if (
            column
            and column.kind == "word"
            and text.rstrip(".") in (*YES, "good", "bad", "pass", "fail")
        ):
            return False
        unnamed = text in ("", "unit", "units", "(text)") or named(text, layout) == column
        if column == layout.columns[0] and not unnamed:
            return False
    return any(map(_text, line))


def _stacks(above: Line, header: Line, below: Line, layout: Layout) -> list[Stack]:
    columns = itertools.zip_longest(above[: len(header)], header, below)
    stacks = [Stack(*map(_text, texts)) for texts in columns]
    # What starts over the names, or further left, is a title, however far it is merged.
    key = next((k for k, s in enumerate(stacks) if named(s.head, layout) == layout.columns[0]), 0)
    alone = len({stack.group for stack in stacks} - {""}) == 1
    title = stacks[key].group or (stacks[0].group if alone else "")
    stacks = [stack._replace(group="") if stack.group == title else stack for stack in stacks]
    # Saved as text, a merged heading is only over the first of its columns.
    for k, (_, head, under) in enumerate(stacks[1:], 1):
        left = stacks[k - 1]
        if not head and left.below and _completes(left.head, under, layout):
            stacks[k] = stacks[k]._replace(head=left.head)
        if not stacks[k].group and _completes(left.group, head, layout):
            stacks[k] = stacks[k]._replace(group=left.group)
    return stacks


def _completes(upper: str, lower: str, layout: Layout) -> bool:
    if plain(lower).startswith("if ") or (is_part(lower) and named(upper, layout)):
        return True
    return named_together(upper, lower, layout) is not None


def _text(value: object) -> str:
    text = str(tidy(value)) if isinstance(value, str) else ""
    return "" if plain(text) in NOTHING else text


def _words_in(line: Line) -> list[str]:
    return [
        quoted(text) for text in dict.fromkeys(map(_text, line)) if text and not as_quantity(text)
    ]
