"""What is said of each project, still as cells: from a table's rows, or from TOML."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.fields import MAX_PROJECTS
from poisson_bandits.model.keys import PROJECT_KEYS, STUDY_KEYS
from poisson_bandits.readers.cells import Cell, Row, quoted
from poisson_bandits.readers.clock import NEVER
from poisson_bandits.readers.columns import WHOLE_STUDY
from poisson_bandits.readers.faults import Faults, some
from poisson_bandits.readers.headings import hint, named
from poisson_bandits.readers.layouts import NEWS, PROJECTS, STUDY_COLUMNS
from poisson_bandits.readers.quantities import as_quantity
from poisson_bandits.readers.ranges import typed_row, without_end
from poisson_bandits.readers.settings import KEYS

ROMAN = {numeral: k for k, numeral in enumerate(("i", "ii", "iii", "iv", "v", "vi"), 1)}
_NUMBERED = re.compile(rf"(|[a-z]+) ?((?<![a-z])(?:{'|'.join(ROMAN)})|[0-9]{{1,3}})([ab]?)")


@dataclass
class Entry:
    """One project. Each row is keyed by how a message names it, and has no blank cell."""

    where: str
    cells: Row
    studies: dict[str, Row] = field(default_factory=dict)
    repeats: list[Cell] = field(default_factory=list)  # its own cells again, on its later rows

    @property
    def name(self) -> object:
        return self.cells["name"].value if "name" in self.cells else None

    def all_cells(self) -> Iterator[Cell]:
        for row in (self.cells, *self.studies.values()):
            for cell in row.values():
                yield from (cell, *cell.ends)
        yield from self.repeats


def table_entries(rows: Mapping[str, Row], faults: Faults) -> tuple[list[Entry], list[str]]:
    """The projects, and remarks. An option's later rows are its later studies."""
    entries: list[Entry] = []
    by_name: dict[object, Entry] = {}
    last = None
    for where, row in rows.items():
        own, study = _parted(row, faults)
        entry = Entry(where, own, {where: study} if study else {})
        first = last if study and not own else by_name.get(entry.name)
        if first and first.studies and study:
            first.studies[where] = study
            first.repeats += [
                c for key, c in own.items() if first.cells.setdefault(key, c) is not c
            ]
            entry = first
        else:
            entries.append(entry)
            if "name" in own:
                by_name.setdefault(entry.name, entry)
        last = entry
    _check_count(entries)
    remarks = []
    if unsorted := [str(entry.name) for entry in entries if _sort_studies(entry, faults)]:
        remarks.append(f"The studies of {some(unsorted)} are taken in the order of their numbers.")
    if rows and "study" not in next(iter(rows.values())):
        several = [str(entry.name) for entry in entries if len(entry.studies) > 1]
        remarks += [f"The rows of {some(several)} are read as studies in turn."] * bool(several)
    return entries, remarks


def _parted(row: Row, faults: Faults) -> tuple[Row, Row]:
    """A row's cells about its option, and those about its study."""
    own = {key: cell for key, cell in row.items() if not cell.blank}
    study = {key: own.pop(column).of(key) for column, key in STUDY_COLUMNS.items() if column in own}
    of_news, duration, cost = (
        not own.keys().isdisjoint(NEWS),
        study.get("duration"),
        study.get("cost"),
    )
    if duration and duration.word in (*NEVER, "none") and not of_news:
        own["verdict_time"] = replace(duration, value="never", field="verdict_time")
        return own, {}
    if duration and not (duration.zero and _is_known(own)):
        return own, study
    if cost and not cost.zero and (of_news or "duration" not in row):
        found = as_quantity(cost.value)
        if of_news and found and not (found.per or cost.remark.units):
            text = f"The column 'study cost' has two meanings. {WHOLE_STUDY}"
            faults.add(text, cost.row, cost.column, cost.field)
        elif "attention_cost" in own:
            faults.at(cost, "attention_cost is given too. Keep one of them.")
        elif of_news or _is_known(own):
            own["attention_cost"] = cost.of("attention_cost")
        else:
            return own, study
    elif not (of_news or (_is_known(own) and (not cost or cost.zero))):
        return own, study  # its duration will be asked for
    return own, {}


def _is_known(own: Row) -> bool:
    try:
        return "prior" in own and own["prior"].share() in (0, 1)
    except InputError:  # reported when the cell is read
        return False


def _sort_studies(entry: Entry, faults: Faults) -> bool:
    """Put studies such as "Phase II" and "Phase I" in order. Return whether any moved."""
    first: dict[str, str] = {}
    for where, row in entry.studies.items():
        if "name" in row and first.setdefault(row["name"].word, where) != where:
            faults.at(row["name"], f"{first[row['name'].word]} has that study too. Keep one.")
    numbered = {
        where: found for name, where in first.items() if (found := _NUMBERED.fullmatch(name))
    }
    if len(numbered) < len(entry.studies) or len({found[1] for found in numbered.values()}) != 1:
        return False
    ranks = {where: (ROMAN.get(m[2]) or int(m[2]), m[3]) for where, m in numbered.items()}
    entry.studies = {where: entry.studies[where] for where in sorted(ranks, key=ranks.__getitem__)}
    return list(entry.studies) != list(ranks)


def toml_entries(document: Mapping[str, Any]) -> list[Entry]:
    """The projects of a TOML document. Unlike a table, it may hold no unknown key."""
    faults = Faults()
    for key in document:
        if key == "studies":
            faults.add("Start each study with the line [[projects.studies]], below its project.")
        elif key != "projects" and without_end(key)[0] not in KEYS:
            faults.add(str(unknown("key", key, (*KEYS, "projects"))))
    projects = _tables(document, "projects", "project with the line [[projects]]")
    _check_count(projects)
    entries = []
    for number, project in enumerate(projects, 1):
        if isinstance(project.get("name"), str):  # accents in one form, as in a table or a log
            project["name"] = unicodedata.normalize("NFC", project["name"])
        where = _called(f"Project {number}", project)
        own = {key: value for key, value in project.items() if key != "studies"}
        entries.append(entry := Entry(where, _toml_row(where, own, PROJECT_KEYS, faults)))
        with faults.within(where):
            studies = _tables(project, "studies", "study with the line [[projects.studies]]")
            for stage, study in enumerate(studies, 1):
                place = _called(f"{where}, study {stage}", study)
                entry.studies[place] = _toml_row(place, study, STUDY_KEYS, faults)
    faults.check()
    return entries


def _tables(owner: Mapping[str, Any], key: str, how: str) -> list[dict[str, Any]]:
    found = owner.get(key, [])
    if not isinstance(found, list) or not all(isinstance(entry, dict) for entry in found):
        raise InputError(f"Start each {how}, in double brackets.")
    return found


def _called(place: str, table: Mapping[str, Any]) -> str:
    return f"{place} ({quoted(table['name'])})" if "name" in table else place


def _toml_row(where: str, table: Mapping[str, Any], keys: tuple[str, ...], faults: Faults) -> Row:
    for key in table:
        if (stem := without_end(key)[0]) not in keys:
            faults.add(f"{where}: {_misplaced(key, stem, keys)}")
    return typed_row(table, f"{where}, ", faults)


def _misplaced(key: str, stem: str, keys: tuple[str, ...]) -> str:
    if stem in KEYS:
        return f"{key} is a setting. Move it above the first [[projects]]."
    if stem in PROJECT_KEYS:
        return f"{key} is the project's. Move it above its first [[projects.studies]]."
    meant = key_meant(stem)
    if meant in STUDY_KEYS and meant not in keys:
        return f"{key} is a study's. Give it as {meant}, under a line [[projects.studies]]."
    if meant in keys:
        return f"Unknown key {key!r}. Did you mean {meant!r}?"
    return str(unknown_field("key", key, keys))


def key_meant(field: str) -> str:
    """The key for a heading, as "pass_if_good" is for "power"."""
    column = None if field in PROJECT_KEYS + STUDY_KEYS else named(field, PROJECTS)
    plainly = column and not re.search(r"[(\[%/]|\bper\b", field.replace("_", " "))
    return STUDY_COLUMNS.get(column.name, column.name) if column and plainly else field


def unknown_field(kind: str, key: str, keys: tuple[str, ...]) -> InputError:
    """The error for a key of TOML, or a field of a change, that is none of those."""
    remedy = hint(key, PROJECTS) if "prior" in keys else None
    return InputError(f"Unknown {kind} {key!r}. {remedy}") if remedy else unknown(kind, key, keys)


def _check_count(projects: list[Any]) -> None:
    if len(projects) > MAX_PROJECTS:
        raise InputError(f"There are {len(projects)} projects, and the limit is {MAX_PROJECTS}.")
