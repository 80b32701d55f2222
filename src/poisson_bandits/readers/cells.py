"""One value as it was given, where it stood, and what its heading's remark says about it."""

import datetime
import re
import reprlib
import unicodedata
from dataclasses import dataclass, replace

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.quantities import (
    Formatted,
    Quantity,
    as_quantity,
    hundredth,
    plain,
    quantity,
)
from poisson_bandits.readers.remarks import Remark

NOTHING = {"", "-", "n/a", "na"}
NO = ("false", "no", "n", "0", "0.0", "\N{BALLOT BOX}")
YES = ("true", "yes", "y", "1", "1.0", "x", *"✓✔☑☒")
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60
quoted = _brief.repr
NO_REMARK = Remark()


@dataclass(frozen=True)
class Unreadable:
    """What a workbook holds in place of a value."""

    reason: str
    date: datetime.date | None = None  # which only a log can use

    @classmethod
    def error(cls, shown: str) -> Unreadable:
        return cls(f"the cell shows the error {quoted(shown)}. Correct its formula.")


def tidy(value: object) -> object:
    """Text without stray spaces, line breaks and invisible marks, its accents in one form."""
    if not isinstance(value, str):
        return value
    return " ".join(unicodedata.normalize("NFC", value).split()).strip("\ufeff\u200b ")


@dataclass(frozen=True)
class Cell:
    value: object
    field: str
    where: str
    remark: Remark = NO_REMARK
    decimal_mark: str | None = None
    whole_percents: bool = False  # the column holds a bare number above 1
    row: int | None = None  # its place in a table, from 1
    column: int | None = None
    ends: tuple[Cell, ...] = ()  # of its range

    @property
    def blank(self) -> bool:
        """Whether it is empty, or says "does not apply". A name can be any text."""
        if not isinstance(self.value, str):
            return self.value is None
        return not self.word if self.field in ("name", "project") else self.word in NOTHING

    @property
    def word(self) -> str:
        return plain(str(self.value))

    @property
    def zero(self) -> bool:
        found = as_quantity(self.value)
        return found is not None and found.value == 0

    @property
    def shown(self) -> str:
        return self.value.shown if isinstance(self.value, Formatted) else str(self.value)

    def of(self, field: str) -> Cell:
        """The same cell, and the ends of its range, as another field's."""
        return replace(self, field=field, ends=tuple(end.of(field) for end in self.ends))

    def text(self) -> str:
        """A name. A spreadsheet holds the name 2024 as a number."""
        if isinstance(self.value, str):
            return self.value
        if isinstance(self.value, Formatted) and self.value.meaning.percent:
            return self.value.shown
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise InputError("is not text. Type it as text.")
        return str(self.value).removesuffix(".0")

    def quantity(self, decimal_mark: str | None = None) -> Quantity:
        """The number. Under a heading such as "prior (%)", a bare 35 is 35%."""
        found = quantity(self.value, decimal_mark or self.decimal_mark)
        if found.percent or not self.remark.percent:
            return found
        if 0 < abs(found.value) <= 1 and not self.whole_percents:
            raise InputError(
                f"could mean {found.value:g}% or {100 * found.value:g}% under that heading. "
                "Write it with a % sign."
            )
        return replace(found, value=hundredth(found.value), percent=True)

    def share(self, low: int = 0) -> float:
        # A share is never in the thousands, so the one mark in "1,000" is its decimal mark.
        found = self.quantity("," if "," in self.word else ".")
        if found.currency or found.scale or found.unit or found.per or not low <= found.value <= 1:
            meant = (
                found.value if found == Quantity(found.value) and 2 <= found.value <= 100 else 35
            )
            raise InputError(
                f"is not from {low} to 1. Write it like {meant:g}% or {meant / 100:g}."
            )
        return found.value

    def flag(self) -> bool:
        if self.word in YES:
            return True
        if self.word in NO:
            return False
        raise InputError("is neither true nor false. Write true or false, or yes or no.")

    def heading_unit(self) -> str | None:
        """The unit of time in a remark such as "months" or "per year, if good"."""
        if self.remark.unclear:
            raise InputError("has no unit, and its heading does not give one clearly. Add one.")
        return next(iter(self.remark.units), None)


Row = dict[str, Cell]


def typed(value: object, field: str, where: str) -> Cell:
    """A value from TOML, an option or a keyword, where a point is always the decimal mark."""
    commas = re.search(r"\d,\d", str(value))
    return Cell(value, field, where, decimal_mark=None if commas else ".")
