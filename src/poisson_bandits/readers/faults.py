"""What is wrong with some input: each fault as a sentence, and as a place."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Cell, Unreadable, quoted

_MOST_FAULTS = 200
_MOST_NAMED = 8


class Fault(NamedTuple):
    """Rows and columns count from 1. A setting has only its field, and a whole row no column."""

    text: str
    row: int | None = None
    column: int | None = None
    field: str | None = None


class FaultyInput(InputError):
    """The error for faults, which it keeps as data beside its message."""

    faults: tuple[Fault, ...] = ()


class Faults:
    """Collects what is wrong, so that one message can name every bad cell."""

    def __init__(self) -> None:
        self._found: dict[str, Fault] = {}
        self._cells: set[str] = set()
        self.count = 0
        self.ignored: list[str] = []  # headings: no fault, but the user should know

    def copy(self) -> Faults:
        return copy.deepcopy(self)

    def add(
        self, text: str, row: int | None = None, column: int | None = None, field: str | None = None
    ) -> None:
        self._found.setdefault(text, Fault(text, row, column, field))
        self.count += 1

    def at(self, cell: Cell, text: str) -> None:
        """Only the first fault of a cell is told, since any others follow from it."""
        if cell.where in self._cells:
            self.count += 1
        else:
            self._cells.add(cell.where)
            self.add(f"{cell.where}: {text}", cell.row, cell.column, cell.field)

    @contextlib.contextmanager
    def reading(self, cell: Cell) -> Iterator[None]:
        """Record an error as a fault of this cell, and carry on."""
        try:
            yield
        except InputError as error:
            unreadable = isinstance(cell.value, Unreadable) and cell.value.reason
            self.at(cell, unreadable or f"{quoted(cell.value)} {error}")

    @contextlib.contextmanager
    def within(self, where: str, row: Mapping[str, Cell] | None = None) -> Iterator[None]:
        """Record an error that is a whole sentence, and carry on."""
        try:
            yield
        except InputError as error:
            self.add(f"{where}: {error}" if where else str(error), number_of(row or {}))

    def check(self) -> None:
        """Raise if anything was recorded."""
        if not (lines := list(self._found)):
            return
        if (count := len(lines)) > 1:
            more = [f"and {count - _MOST_FAULTS} more."] * (count > _MOST_FAULTS)
            lines = [f"{count} things need fixing.", *lines[:_MOST_FAULTS], *more]
        error = FaultyInput("\n  ".join(lines))
        error.faults = tuple(self._found.values())
        raise error


def number_of(row: Mapping[str, Cell]) -> int | None:
    return next((cell.row for cell in row.values()), None)


def some(texts: Sequence[str]) -> str:
    """A listing that stops before it gets long."""
    more = [f"{len(texts) - _MOST_NAMED} more"] * (len(texts) > _MOST_NAMED)
    return listing([*texts[:_MOST_NAMED], *more])


def ignored_note(headings: Sequence[str], of: str = "") -> list[str]:
    return [f"Columns {of}ignored: {some(headings)}."] if headings else []
