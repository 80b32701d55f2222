"""A best guess with its range, as people type them: "30% (20% to 40%)" or "2 years ± 0.5"."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import Cell, Row, typed
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.quantities import Formatted, as_quantity, plain

ENDS = ("low", "high", "range")

_LONGEST = 200  # characters
_OPENING = re.compile(r"^(?:range:? ?)?(?:between |from )?(?:(?:low|min):? )?")
# In order of preference, since a dash is also a sign and a comma also a decimal mark.
_BETWEEN = [
    re.compile(rf"(?:{sign}) ?(?:(?:high|max):? )?")
    for sign in (r"(?<![a-z])to(?![a-z])| and ", r"\.\.+|…|~", "-", ";", ", ", ",")
]
_PLUS_OR_MINUS = re.compile(r"([^()]+?) ?\(? ?(?:±|\+/?-) ?([^()]+?)\)?")
_BRACKETED = re.compile(r"(.+?) ?[(\[](.+)[)\]]([^()\[\]]*)")
_LISTED = re.compile(r"(.+?)(?:[,;] | (?=range|between|from))(.+)")
_UNIT = re.compile(r"(?<=[\d)])[^\d()]+$")


def numbers_in(value: object) -> list[object]:
    """The numbers that a value holds, from which to tell the decimal mark."""
    if not _may_hold_several(value):
        return [value]
    text = plain(str(value))
    spread = _PLUS_OR_MINUS.fullmatch(text)
    return [*(spread.groups() if spread else _guess_and_ends(text) or _ends(text) or [value])]


def ranged(cell: Cell, beside: Mapping[str, Cell], faults: Faults) -> Cell:
    """The cell as its best guess, with the ends that it holds or that stand ``beside`` it."""
    given = {end: other for end, other in beside.items() if not other.blank}
    with faults.reading(cell):
        cell = _split(cell)
        if given and (cell.ends or ("range" in given and len(given) > 1)):
            raise InputError("has its range given twice. Keep one.")
    if not given or cell.ends:
        return cell
    if cell.blank:
        faults.at(cell, "there is a range but no best guess. Give one here: the answer uses it.")
        return cell
    if (both := given.get("range")) is None:
        return replace(cell, ends=(given.get("low", cell), given.get("high", cell)))
    with faults.reading(both):
        if not (ends := _split(replace(both, value=f"{cell.shown} ({both.value})")).ends):
            raise InputError("is not a range. Write it like '20% to 40%'.")
        return replace(cell, ends=ends)
    return cell


def without_end(key: str) -> tuple[str, str]:
    """A key such as "prior_low" as its field and its end. Any other has no end."""
    stem, _, end = key.rpartition("_")
    return (stem, end) if stem and end in ENDS else (key, "")


def typed_row(values: Mapping[str, object], opening: str, faults: Faults) -> Row:
    """The cells that are not blank, from TOML or keywords. ``opening`` starts their places."""
    by_field: dict[str, Row] = {}
    for key, value in values.items():
        field, end = without_end(key)
        if end == "range" and isinstance(value, list) and len(value) == 2:
            value = f"{value[0]} to {value[1]}"
        by_field.setdefault(field, {})[end] = typed(value, field, opening + key)
    row = {}
    for field, cells in by_field.items():
        cell = cells.pop("", None) or typed(None, field, opening + field)
        row[field] = cell if field == "name" else ranged(cell, cells, faults)
    return {field: cell for field, cell in row.items() if not cell.blank}


def _may_hold_several(value: object) -> bool:
    short = isinstance(value, str) and len(value) <= _LONGEST
    return short and bool(re.search(r"\d\D+\d", str(value))) and not as_quantity(value)


def _split(cell: Cell) -> Cell:
    if not _may_hold_several(cell.value):
        return cell
    if (found := _PLUS_OR_MINUS.fullmatch(cell.word)) and all(map(as_quantity, found.groups())):
        return _spread(cell, *_with_one_unit(*found.groups()), relative="%" not in found[1])
    if texts := _guess_and_ends(cell.word):
        best, low, high = (replace(cell, value=text) for text in texts)
        return replace(best, ends=(low, high))
    if ends := _ends(cell.word):
        raise InputError(
            "is a range with no best guess. Put one before it, which the answer will use, "
            f"as in 'GUESS ({ends[0]} to {ends[1]})'."
        )
    return cell


def _with_one_unit(best: str, margin: str) -> tuple[str, str]:
    """In "2 ± 0.5 years" the unit is that of both."""
    return (best if "%" in margin else _like(best, margin)), _like(margin, best)


def _spread(cell: Cell, guess: str, margin: str, *, relative: bool) -> Cell:
    """A margin in per cent is a share of the guess, unless that is in per cent too."""
    best = replace(cell, value=guess)
    centre, by = best.quantity(), replace(cell, value=margin).quantity()
    if by.percent and relative and not centre.percent:
        if 0 < centre.value < 1:
            raise InputError("could be a share of the guess, or points. Give a low and a high.")
        step = by.value * centre.value
    elif replace(by, value=centre.value, currency=centre.currency) == centre:
        step = by.value
    else:
        raise InputError("has two units. Give the guess and its margin in the same one.")
    low, high = (
        replace(cell, value=Formatted.of(replace(centre, value=float(f"{x:.15g}")), cell.word))
        for x in (centre.value - step, centre.value + step)
    )
    return replace(best, ends=(low, high))


def _guess_and_ends(text: str) -> tuple[str, str, str] | None:
    for best, inside in _partings(text):
        if as_quantity(best) and (ends := _ends(inside)):
            return best, _like(ends[0], best), _like(ends[1], best)
    return None


def _partings(text: str) -> Iterator[tuple[str, str]]:
    if found := _BRACKETED.fullmatch(text):
        yield found[1] + found[3], found[2].strip()
    if found := _LISTED.fullmatch(text):
        yield found[1], found[2]


def _ends(text: str) -> tuple[str, str] | None:
    text = _OPENING.sub("", text.strip("[]"))
    for pattern in () if as_quantity(text) else _BETWEEN:
        for sign in pattern.finditer(text, 1):
            low, high = text[: sign.start()].strip(), text[sign.end() :].strip()
            if as_quantity(low) and as_quantity(high):
                return _like(low, high), _like(high, low)
    return None


def _like(text: str, other: str) -> str:
    """A number with the other's unit, if it has none: in "20 to 40%" both are percentages."""
    unit = _UNIT.search(other)
    return text + unit[0] if unit and not _UNIT.search(text) else text
