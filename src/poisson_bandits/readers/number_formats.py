"""What a workbook's number format adds to the meaning of a number."""

import functools
import re
from dataclasses import replace

from poisson_bandits.model.units import unit_named
from poisson_bandits.readers.money import take_money
from poisson_bandits.readers.quantities import Formatted, Quantity, hundredth, plain
from poisson_bandits.readers.remarks import PERIOD, periods
from poisson_bandits.readers.units import UNIT

# Text in quotes, an escaped letter, a currency, what only pads or colours, or any one sign.
_TOKEN = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|(?i:general|e[-+])|(.)'
)
_DIGITS = re.compile(r"\d(?:[\d.,'\s]*\d)?(?:[eE][-+]?\d+)?")


def as_shown(value: object, code: str) -> object:
    """The value with its format's percent sign, currency, scale and unit of time, if it has any."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    around, text, hundredfold = _read(code)
    if around == Quantity(0):
        return value
    number = Formatted(value)
    typed_percent = around.percent and not hundredfold
    number.meaning = replace(around, value=hundredth(value) if typed_percent else float(value))
    number.shown = f"{100 * value if hundredfold else value:.15g}{'' if text == '%' else ' '}{text}"
    return number


def format_showing(value: float, shown: str, percentage: bool) -> str:
    """A format that puts the same text around a value as ``shown`` has."""
    text = _DIGITS.sub(" ", shown).replace('"', "")
    if percentage:
        return f'0%"{text.replace("%", "")}"'
    divided = len(re.findall(r"\d", shown)) < len(f"{abs(value):.0f}")
    return f'0{"," * divided}"{text}"'


@functools.lru_cache(maxsize=1000)
def _read(code: str) -> tuple[Quantity, str, bool]:
    """What the format for positive numbers says, its text, and whether it multiplies by 100."""
    text = digits = ""
    for quoted, escaped, currency, sign in _TOKEN.findall(code):
        if sign == ";":
            break
        if sign and sign in "0#?.,%@":
            digits += sign
            text += "%" if sign == "%" else " "
        else:
            text += quoted + escaped + currency + sign
    text = " ".join(text.split())
    rest = plain(text).replace("p.a.", "pa")
    per = min(periods(rest), default=None)
    rest = re.sub(PERIOD, " ", rest)
    unit = re.search(rf"\b(?:{UNIT})\b", rest)
    currency, scale, rest = take_money(rest.replace(unit[0], " ") if unit else rest)
    around = Quantity(
        0,
        percent="%" in text,
        # Any other word is what the number counts, so it may not be mixed with others either.
        currency=currency or " ".join(re.findall(r"[^\W\d]{2,}", rest)) or None,
        unit=unit and unit_named(unit[0]),
        per=per,
        # Commas after the digits divide what is shown, and the value itself is in ones.
        scale=None if digits.endswith(",") else scale,
    )
    return around, text, "%" in digits
