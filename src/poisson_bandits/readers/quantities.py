"""Numbers as people type them: "35%", "$1,200", "1.200,5", "18 months", "40 per year".

Each error continues a sentence that the caller opens with the value.
"""

import functools
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.units import SECONDS, unit_named
from poisson_bandits.readers.money import CURRENCY, SUFFIXES

_LONGEST = 100  # characters; this also bounds the patterns' backtracking
# ¤ stands for any currency.
_QUANTITY = re.compile(
    rf"""(?P<sign>[-+])?\ ?¤?\ ?(?P<inner>[-+])?\ ?(?P<open>\()?
    ¤?\ ?(?P<digits>[.,]?[0-9](?:[0-9.,'\ ]*[0-9])?\.?)
    (?:e(?P<power>[-+]?[0-9]+))?
    \ ?(?:(?P<percent>%)|(?P<scale>{"|".join(SUFFIXES)})(?![a-z])\ ?)?¤?(?(open)\))(?P<trailing>-)?
    \ ?(?:(?P<per>/\ ?|per\ |an?\ )?(?P<unit>[a-z]+)\.?)?""",
    re.VERBOSE,
)
_CURRENCY = re.compile(CURRENCY)
_LAYOUTS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{group} '])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, group in (".,", ",.")
}
# Full-width forms and typographic signs. NFKC would do this, but would also turn 10² into 102.
_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{EM DASH}": "-", "\u2019": "'"}
    | {"￥": "¥", "￡": "£", "￦": "₩", "\u200e": "", "\u200f": ""}
)
_NOT_A_NUMBER = "is not a number. Write it in full, such as 1200, 0.35 or 35%."


@dataclass(frozen=True)
class Quantity:
    """A number, with what was written around it."""

    value: float
    percent: bool = False  # value is already divided by 100
    currency: str | None = None
    unit: str | None = None  # "18 months"
    per: str | None = None  # "40 per year"
    scale: str | None = None  # "millions", as in "$1.2m"


class Formatted(float):
    """A workbook's number, whose format adds to its meaning: 35%, €1,200 or 18 months."""

    meaning: Quantity
    shown: str

    @classmethod
    def of(cls, meaning: Quantity, shown: str) -> Formatted:
        number = cls(meaning.value)
        number.meaning, number.shown = meaning, shown
        return number

    def __repr__(self) -> str:
        return self.shown

    def __str__(self) -> str:
        return float.__repr__(self)


def quantity(given: object, decimal_mark: str | None = None) -> Quantity:
    """Read a number or its text. ``decimal_mark`` settles "1,200" and "1.200"."""
    if isinstance(given, str):
        readings = _readings(given)
        if len(readings) > 1 and decimal_mark is None:
            small, large = sorted(abs(reading.value) for reading in readings.values())
            raise InputError(
                f"could mean {large:g} or {small:g}, and no other number settles it. "
                f"Write {large:g} or {small:.4f}."
            )
        found = readings.get(decimal_mark or "") or next(iter(readings.values()))
    elif isinstance(given, Formatted):
        found = given.meaning
    elif isinstance(given, numbers.Real | Decimal) and not isinstance(given, bool):
        found = Quantity(math.inf if isinstance(given, int) and given**2 > 1e200 else float(given))
    else:
        raise InputError(_NOT_A_NUMBER)
    if not abs(found.value) <= LARGEST:
        raise InputError(f"is not a finite number of size {LARGEST:g} or less.")
    return found


def as_quantity(given: object, decimal_mark: str | None = None) -> Quantity | None:
    """The quantity, or None for anything else. By default a point is the decimal mark."""
    try:
        return quantity(given, decimal_mark or ".")
    except InputError:
        return None


def shared_decimal_mark(values: Iterable[object], usual: str | None = None) -> str | None:
    """The decimal mark that these values show: None if both, and ``usual`` if neither."""
    shown: set[str] = set()
    for text in {value for value in values if isinstance(value, str)}:
        try:
            readings = _readings(text)
        except InputError:
            continue
        if re.search(r"[.,][0-9]", plain(text)):
            if len(readings) == 1:
                shown.update(readings)
            elif readings["."].currency in ("$", "£") and "," in text:
                shown.add(".")
            elif readings["."].currency and "." in text:
                usual = None  # as in €1.200
    if not shown:
        return usual
    return shown.pop() if len(shown) == 1 else None


def plain(text: str) -> str:
    """Text in lower case, with ordinary signs and single spaces."""
    return " ".join(text.translate(_PLAIN).lower().split())


def hundredth(value: float) -> float:
    """``value / 100`` in decimal, so that 8.2% is exactly what 0.082 is."""
    return float(Decimal(repr(value)).scaleb(-2))


@functools.lru_cache(maxsize=2**14)  # each cell is looked at several times
def _readings(text: str) -> Mapping[str, Quantity]:
    """The different things that the text can mean, by decimal mark."""
    if len(text) > _LONGEST:
        raise InputError(_NOT_A_NUMBER)
    text = plain(text)
    currencies = _CURRENCY.findall(text)
    text = _CURRENCY.sub("¤", text)
    # Accounts write a dash for zero, as in "$ -", and for no cents, as in "1200,-".
    text = "¤0" if text.replace(" ", "") in ("¤-", "-¤") else re.sub(r"(?<=\d)[.,]--?", "", text)
    if (match := _QUANTITY.fullmatch(text)) is None:
        raise InputError(_NOT_A_NUMBER)
    signs = [match[part] for part in ("sign", "inner", "open", "trailing") if match[part]]
    if len(signs) > 1 or len(currencies) > 1:
        raise InputError(_NOT_A_NUMBER)
    unit = unit_named(match["unit"])
    if match["unit"] and unit is None:
        raise InputError(
            f"ends in {match['unit']!r}, which is not a clear unit. Write numbers in full, "
            f"and times in {', '.join(f'{name}s' for name in SECONDS)}."
        )
    around = Quantity(
        0.0,
        percent=bool(match["percent"]),
        currency=next(iter(currencies), None),
        unit=None if match["per"] else unit,
        per=unit if match["per"] else None,
        scale=SUFFIXES.get(match["scale"]),
    )
    sign = "-" if signs and signs != ["+"] else ""
    power = int(match["power"] or 0) - 2 * around.percent
    readings: dict[str, Quantity] = {}
    for mark, layout in _LAYOUTS.items():
        parts = layout.fullmatch(match["digits"])
        if parts and not (parts["gap"] and (around.percent or match["power"])):
            whole = re.sub("[^0-9]", "", parts["whole"])
            reading = replace(
                around, value=float(f"{sign}{whole}.{parts['fraction'] or 0}e{power}")
            )
            if reading not in readings.values():
                readings[mark] = reading
    if not readings:
        raise InputError(_NOT_A_NUMBER)
    return readings
