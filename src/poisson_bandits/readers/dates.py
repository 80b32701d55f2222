"""Dates as people type them, and the day from which a log is seen."""

import contextlib
import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import Unreadable, quoted
from poisson_bandits.readers.quantities import as_quantity, plain

_DAY_FIRST, _MONTH_FIRST = "%d %m", "%m %d"
_SPELLED = ("%d %b", "%d %B", "%b %d", "%B %d")
_CLOCK_TIME = re.compile(r"[ t]\d\d?:\d\d.*")


class Calendar(NamedTuple):
    today: datetime.date
    since: datetime.date | None  # from which the scenario's own times count
    real: bool  # whether today was left to the computer's clock

    @classmethod
    def of(cls, today: object, since: object) -> Calendar:
        dates = {}
        for key, given in {"today": today, "since": since}.items():
            try:
                dates[key] = None if given is None else read_date(given)
            except InputError as error:
                raise InputError(f"{key}: {quoted(given)} {error}") from None
        found = cls(dates["today"] or datetime.date.today(), dates["since"], today is None)
        if found.since and found.since > found.today:
            raise InputError(f"since is {found.since}, after today, {found.today}. Check both.")
        return found


def read_date(value: object, order: str | None = None) -> datetime.date:
    """``order`` settles whether 03/04/2025 starts with its day."""
    readings = _readings(value)
    dates = sorted(set(readings.values()))
    if not dates and re.fullmatch(r"[345]\d{4}", str(value)):
        raise InputError("is a spreadsheet's count of days. Format the column as dates, and save.")
    if not dates:
        raise InputError("is not a date. Write it like 2025-03-31.")
    if len(dates) > 1 and order is None:
        raise InputError(f"could be {dates[0]} or {dates[1]}. Write it in that form.")
    return readings.get(order or "", dates[0])


def is_date(value: object) -> bool:
    """Whether it is a day, or a year of this century."""
    if isinstance(value, Unreadable):
        return value.date is not None
    is_year = re.fullmatch(r"20\d\d", str(value))
    return bool(is_year or (not as_quantity(value) and _readings(value)))


def shared_order(values: Iterable[object]) -> str | None:
    """The order of day and month that these dates show, unless they show both or neither."""
    shown = {order for found in map(_readings, values) if len(found) == 1 for order in found}
    shown &= {_DAY_FIRST, _MONTH_FIRST}
    return shown.pop() if len(shown) == 1 else None


def _readings(value: object) -> dict[str, datetime.date]:
    text = _CLOCK_TIME.sub("", plain(str(value)[:60]))
    words = " ".join(
        re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", "", text))
    )
    # Nobody who puts the month first writes it with points.
    orders = (_DAY_FIRST, *[_MONTH_FIRST] * ("." not in text), *_SPELLED)
    year = "%Y" if re.search(r"\d{4}$", words) else "%y"
    forms = {order: f"{order} {year}" for order in orders}
    if re.match(r"\d{4} ", words):
        forms = {"": "%Y %m %d"}
    found = {}
    for order, form in forms.items():
        if ("b" in form.lower()) != any(map(str.isalpha, words)):
            continue  # strptime keeps only five forms compiled, and is slow with more
        with contextlib.suppress(ValueError):
            found[order] = datetime.datetime.strptime(words, form).date()
    return found
