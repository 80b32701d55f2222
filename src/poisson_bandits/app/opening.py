"""From a blank, an example, a file or pasted text to a sheet, with every value as it was typed.

A table with two rows of headings, or a scenario of ``[[projects]]``, has to be rearranged. The
result is read again, and is used only if it gives the problem that the file itself gives.
"""

import csv
import functools
import io
import itertools
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import poisson_bandits as pb
from poisson_bandits.app.words import SETTINGS, Offer
from poisson_bandits.model.units import unit_named
from poisson_bandits.readers.cells import Unreadable
from poisson_bandits.readers.examples import PREFIX, example_path
from poisson_bandits.readers.files import naming, open_table, read_toml
from poisson_bandits.readers.header import Table, find_table
from poisson_bandits.readers.headings import Stack, column_meant, is_part, named_together, title_of
from poisson_bandits.readers.layouts import PROJECTS, STUDY_COLUMNS
from poisson_bandits.readers.quantities import Formatted, as_quantity, plain
from poisson_bandits.readers.ranges import without_end
from poisson_bandits.readers.remarks import periods
from poisson_bandits.readers.renaming import Renaming
from poisson_bandits.readers.rows import toml_scenario
from poisson_bandits.readers.settings import DISCOUNTS

_MOST_CELLS = 20_000
_BLANK_ROWS = 3
_COLUMN_OF = {key: column for column, key in STUDY_COLUMNS.items()}
_ANY_DISCOUNT = {"annual_discount": "8%", "run_slots": "all"}  # with which to compare two tables
_DIFFERS = "The table cannot hold all of this scenario exactly. Check what was read."


@dataclass(frozen=True)
class Sheet:
    """What the page edits. Row 0 has the headings, and ``observer`` a text for any of the rows."""

    settings: dict[str, Any]
    rows: list[list[str]]
    example: str | None = None
    sliders: bool = False
    observer: list[str] = field(default_factory=list)

    def problem(self, **more: str) -> pb.Problem | None:
        try:
            return toml_scenario(self.settings | {"table": self.rows}, more).reading.problem
        except pb.InputError:
            return None


class Opened(NamedTuple):
    sheet: Sheet
    said: str | None = None


_BLANKS = {
    Offer(
        "dated", "By studies with dates and prices", "Trials, pilots and tests that pass or fail."
    ): "name,prior,reward (per year),bad reward (per year),duration,study cost",
    Offer(
        "random", "By a verdict at an unknown time", "You know only how long one takes on average."
    ): "name,prior,reward (per year),verdict time",
    Offer(
        "rates", "By news at Poisson rates", "The paper's model, with entanglement and sliders."
    ): "name,prior,reward,good rate,bad rate",
}


@functools.cache
def starts() -> list[dict[str, str]]:
    dated_first = sorted(pb.examples(), key=lambda name: pb.load(PREFIX + name).has_news)
    examples = [Offer(PREFIX + name, name, _summary(name)) for name in dated_first]
    kinds = {"blanks": _BLANKS, "examples": examples}
    return [{"kind": kind, **offer._asdict()} for kind, own in kinds.items() for offer in own]


def from_start(key: str) -> Opened:
    for blank, header in _BLANKS.items():
        if blank.key == key:
            settings = {"discount_rate": "", "entanglement": ""} if key == "rates" else {}
            rows: list[list[str]] = [header.split(","), *[[]] * _BLANK_ROWS]
            return Opened(_sheet(settings, rows))
    name = PREFIX + key.removeprefix(PREFIX)
    return from_command(name, {}, pb.load(name))


def from_command(file: str, options: Mapping[str, Any], problem: pb.Problem) -> Opened:
    """The file with the command's settings. What other options did to it shows in its numbers."""
    name = file.removeprefix(PREFIX)
    path = example_path(name) if file.startswith(PREFIX) else Path(file)
    settings = {entry.key: options[entry.key] for entry in SETTINGS if entry.key in options}
    settings["title"] = problem.title or ""
    written = _as_written(path, path.stem, options)
    sheet, said = _faithful((_with(sheet, settings) for sheet in written), problem)
    if file.startswith(PREFIX):
        sheet = replace(sheet, example=f"This is the example {name}. {_summary(name)}")
    return Opened(sheet, said)


def from_upload(path: Path, name: str) -> Opened:
    """A file with faults opens too, so that they can be mended in their boxes."""
    is_toml = path.suffix.lower() == ".toml"
    supplied: dict[str, Any] = {} if is_toml else _ANY_DISCOUNT
    with naming(name):
        sheets = list(_as_written(path, Path(name).stem, {}))
        try:
            problem = pb.load(path, **supplied)
        except pb.InputError as error:
            if sheets[-1].problem(**supplied) is None:
                return Opened(sheets[-1], f"Opened {name}.")
            raise pb.InputError(str(error).removeprefix(f"{path}: ")) from None
        if is_toml:
            problem = problem.replace({"title": sheets[0].settings.get("title")})
            sheet, said = _faithful(sheets, problem)
            return Opened(sheet, f"Opened {name}. {said or ''}".strip())
        if sheets[0].problem(**supplied) != problem:
            raise pb.InputError(
                "The page cannot show this table as it is laid out. Give it one row of headings, "
                "with the units in brackets, and write all its numbers in one style."
            )
    return Opened(sheets[0], f"Opened {name}.")


def from_paste(text: str) -> Sheet | list[list[str]]:
    """A whole sheet if the text has headings, and otherwise its cells."""
    lines = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    grid = lines if "\t" in text else list(csv.reader(io.StringIO(text, newline="")))
    if table := find_table(grid, PROJECTS):
        return _from_table(table, None)
    return _rectangle([" ".join(cell.split()) for cell in line] for line in lines)


def _summary(example: str) -> str:
    return re.sub(r": try it with .*", ".", pb.examples()[example])


def _faithful(sheets: Iterable[Sheet], problem: pb.Problem) -> Opened:
    """The first that gives the problem, or else the problem's own numbers."""
    exact = _from_document(tomllib.loads(pb.to_toml(problem)))
    for sheet in itertools.chain(sheets, exact):
        if sheet.problem() == problem:
            return Opened(sheet)
    return Opened(sheet, _DIFFERS)


def _with(sheet: Sheet, settings: Mapping[str, str]) -> Sheet:
    replaced = () if settings.keys().isdisjoint(DISCOUNTS) else DISCOUNTS
    own = {key: text for key, text in sheet.settings.items() if key not in replaced}
    return _sheet(own | dict(settings), sheet.rows)


def _as_written(path: Path, title: str, options: Mapping[str, Any]) -> Iterator[Sheet]:
    title = "".join(filter(str.isprintable, title)).strip()
    if path.suffix.lower() != ".toml":
        rename = Renaming(options.get("columns"))
        yield _from_table(open_table(path, PROJECTS, options.get("sheet"), rename)[0], title)
        return
    document = read_toml(path)
    if "table" not in document:
        toml_scenario(document, {})  # it refuses keys that a table would ignore
        yield from _from_document({"title": title} | document)
    elif isinstance(rows := document.pop("table"), list) and all(type(r) is list for r in rows):
        yield _sheet(document, rows)
    else:
        toml_scenario({"table": rows}, {})


def _sheet(settings: Mapping[str, Any], rows: Iterable[Sequence[object]]) -> Sheet:
    texts: dict[str, Any] = {
        key: value if isinstance(value, dict) else _text(value)
        for key, value in settings.items()
        if key not in ("correlations", "quoted")  # a table shows what it quotes
    }
    if texts.keys().isdisjoint(DISCOUNTS):
        texts = {"annual_discount": ""} | texts
    if pairs := settings.get("correlations"):
        if not (isinstance(pairs, list) and all(type(p) is list and len(p) == 3 for p in pairs)):
            raise pb.InputError('Give the correlations as a list like [["A", "B", 0.4]].')
        texts["correlations"] = [[*map(_text, pair)] for pair in pairs]
    order = {entry.key: k for k, entry in enumerate(SETTINGS)}
    texts = dict(sorted(texts.items(), key=lambda pair: order.get(pair[0], len(order))))
    cells = _rectangle([*map(_text, row)] for row in rows) or [["name"]]
    meant = [column_meant(heading, PROJECTS) for heading in cells[0]]
    return Sheet(texts, cells, sliders=any(c and c.name == "good_rate" for c in meant))


def _rectangle(lines: Iterable[list[str]]) -> list[list[str]]:
    rows: list[list[str]] = []
    width = 0
    for line in lines:
        rows.append(line)
        width = max(width, len(line))
        if len(rows) * width > _MOST_CELLS:
            raise pb.InputError(f"The page holds a table of at most {_MOST_CELLS:,} cells.")
    return [row + [""] * (width - len(row)) for row in rows]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Unreadable):
        return str(value.date or "#ERROR")
    if isinstance(value, Formatted):
        digits = repr(float(value)).removesuffix(".0")
        sign, unit = value.meaning.currency or "", value.shown.removeprefix(digits)
        forms = (f"{sign}{digits}" if len(sign) == 1 else "", value.shown, digits + unit)
        return next((text for text in forms if as_quantity(text) == value.meaning), digits)
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def _from_table(table: Table, title: str | None) -> Sheet:
    rows = [[*map(_heading, table.stacks)], *([*map(_text, line)] for _, line in table.lines)]
    used = {k for row in rows for k, text in enumerate(row) if text.strip()}
    title = title_of(table.title, table.stacks) or title
    kept = ([text for k, text in enumerate(row) if k in used] for row in rows)
    return _sheet({"title": title} if title else {}, kept)


def _heading(stack: Stack) -> str:
    """The texts over a column, as one."""
    group, head, below = stack
    if group and (named_together(group, head, PROJECTS) or is_part(head)):
        head = f"{group} {head}"
    elif periods(plain(group)):
        head = f"{head} ({group})"
    if not below or below == head:
        return head
    joins = not head or below[0] in "([" or named_together(head, below, PROJECTS) or is_part(below)
    return f"{head} {below}".strip() if joins else f"{head} ({below})"


def _from_document(document: Mapping[str, Any]) -> Iterator[Sheet]:
    """First with the unit of time in the headings, so that no new number takes it unseen."""
    settings = {key: value for key, value in document.items() if key != "projects"}
    lines = [line for project in document.get("projects", ()) for line in _lines(project)]
    keys = list(dict.fromkeys(["name", *(key for line in lines for key in line)]))
    keys.sort(key=lambda key: without_end(key)[0] in STUDY_COLUMNS)
    headings = [key.replace("_", " ") for key in keys]
    body = [[_text(line.get(key)) for key in keys] for line in lines]
    if unit := unit_named(str(settings.get("time_unit"))):
        own = {key: x for key, x in settings.items() if key != "time_unit"}
        for key, words in (("discount_rate", f"per {unit}"), ("horizon", f"{unit}s")):
            if key in own and _is_bare(_text(own[key])):
                own[key] = f"{_text(own[key])} {words}"
        columns = zip(headings, *body, strict=True)
        yield _sheet(own, [[_with_unit(head, cells, unit) for head, *cells in columns], *body])
    yield _sheet(settings, [headings, *body])


def _lines(project: Mapping[str, Any]) -> Iterator[dict[str, object]]:
    """A project's row, with its first study, and a row for each later one."""
    own = {key: value for key, value in project.items() if key != "studies"}
    for study in project.get("studies") or [{}]:
        parts = ((*without_end(key), value) for key, value in study.items())
        line = own | {f"{_COLUMN_OF[key]}_{end}".rstrip("_"): x for key, end, x in parts}
        yield {k: " to ".join(map(_text, x)) if isinstance(x, list) else x for k, x in line.items()}
        own = {"name": project.get("name")}


def _with_unit(heading: str, cells: Sequence[str], unit: str) -> str:
    column = column_meant(heading, PROJECTS)
    if not column or column.name == "log_odds" or not any(map(_is_bare, cells)):
        return heading
    words = {"time": f" ({unit}s)", "flow": f" (per {unit})", "rate": f" (per {unit})"}
    return heading + words.get(column.kind, "")


def _is_bare(text: str) -> bool:
    found = as_quantity(text.partition("(")[0])
    return found is not None and not (found.unit or found.per)
