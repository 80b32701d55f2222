"""A part of an account, which a terminal and a page each lay out in their own way."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from poisson_bandits.model.text import table

_WIDTH = 100


class Section(NamedTuple):
    """A title, a table whose first row is its header, and sentences. Any may be empty."""

    title: str
    sentences: Sequence[str]
    rows: Sequence[Sequence[str]] = ()

    def __str__(self) -> str:
        indent = "  " if self.title else ""
        wrapper = textwrap.TextWrapper(
            _WIDTH, indent, f"{indent}  ", break_long_words=False, break_on_hyphens=False
        )
        parts = [self.title, table(self.rows), *map(wrapper.fill, self.sentences)]
        return "\n".join(filter(None, parts))
