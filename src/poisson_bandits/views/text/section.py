"""A part of an account, which a terminal and a page each lay out in their own way."""

import itertools
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from poisson_bandits.model.text import table

_WIDTH = 100
_GAP, _NARROWEST = 3, 16  # letters between two columns, and in one that is wrapped

Rows = Sequence[Sequence[str]]


class Section(NamedTuple):
    """A title, a table whose first row is its header, and sentences. Any may be empty."""

    title: str
    sentences: Sequence[str]
    rows: Rows = ()

    def __bool__(self) -> bool:
        return bool(self.sentences or self.rows)

    def __str__(self) -> str:
        indent = "  " if self.title else ""
        lines = (line for text in self.sentences for line in _wrapped(indent + text, _WIDTH))
        parts = [self.title, table(_fitted(self.rows, _WIDTH - len(indent)), indent), *lines]
        return "\n".join(filter(None, parts))


def columns(cells: dict[str, list[str]]) -> Rows:
    """A table from its columns by heading, without the empty ones."""
    filled = ((heading, *column) for heading, column in cells.items() if any(column))
    return list(zip(*filled, strict=True))


def _fitted(rows: Rows, room: int) -> Rows:
    """The table with its widest columns wrapped onto further rows."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    most = max(widths, default=0)
    while most > _NARROWEST and sum(min(w, most) + _GAP for w in widths) > room + _GAP:
        most -= 1
    return [
        line
        for row in rows
        for line in itertools.zip_longest(*(_wrapped(cell, most) for cell in row), fillvalue="")
    ]


def _wrapped(text: str, width: int) -> list[str]:
    hanging = " " * (len(text) - len(text.lstrip()) + 2)
    return textwrap.wrap(
        text, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
