"""``fit``: from a table of past studies to estimates."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from poisson_bandits.fitting.fit import Fit, Labels, fit_studies
from poisson_bandits.fitting.studies import BAD, GOOD, UNFINISHED, Studies
from poisson_bandits.model.checks import InputError, has_control_codes, label, unknown
from poisson_bandits.model.units import SECONDS, unit_named
from poisson_bandits.readers.cells import Cell
from poisson_bandits.readers.columns import Column, Layout
from poisson_bandits.readers.entries import ROMAN
from poisson_bandits.readers.faults import Faults, ignored_note
from poisson_bandits.readers.files import NO_SHEETS, naming, open_table
from poisson_bandits.readers.header import Table
from poisson_bandits.readers.headings import Stack
from poisson_bandits.readers.long_tables import Entries, read_columns, read_durations
from poisson_bandits.readers.quantities import plain
from poisson_bandits.readers.rows import header_and_lines

_MOST_LABELS = 200  # as many as a scenario has projects
_ENDINGS = {
    GOOD: ("good", "pass", "passed", "success"),
    BAD: ("bad", "fail", "failed", "failure"),
    UNFINISHED: (
        *("none", "no news", "unfinished", "abandoned", "ongoing", "running", "pending", "open"),
        "censored",
    ),
}
_WORDS = {word: ending for ending, words in _ENDINGS.items() for word in words}
_STAGE_NUMBER = re.compile(rf"(?<![a-z])({'|'.join(ROMAN)}|[0-9]+)[ab]?\b")


class _Records(Layout):
    """Records have many other columns, such as "study cost", so none is taken for a slip."""

    def misspelt(self, words: Sequence[str]) -> None:
        return None

    def resembled(self, words: Sequence[str]) -> None:
        return None


def fit(
    past: str | os.PathLike[str] | Iterable[Mapping[str, object]] | Any,
    *,
    by: str | None = None,
    time_unit: str | None = None,
    sheet: str | None = None,
) -> Fit:
    """Estimate a prior and rates, or each stage's pass chance and duration, from past studies.

    Args:
        past: A file, a DataFrame, or a mapping for each study. The columns are ``duration`` and
            ``verdict``, which is blank if there was none, and perhaps ``group`` and ``stage``.
        by: The heading of the column to group by, if it is not ``group``.
        time_unit: The unit of the results, and of durations that have none.
        sheet: Which sheet to read, if several in a workbook hold studies.
    """
    unit, layout = unit_named(time_unit), _layout(by)
    if time_unit is not None and unit is None:
        raise unknown("time_unit", time_unit, SECONDS)
    if isinstance(past, str | os.PathLike):
        with naming(past):
            return _fit(*open_table(Path(past), layout, sheet), layout, unit)
    if sheet is not None:
        raise InputError(NO_SHEETS)
    header, lines = header_and_lines(past)
    table = Table([Stack("", text, "") for text in header], enumerate(lines, 1))
    return _fit(table, "", layout, unit)


def _layout(by: str | None) -> Layout:
    group = "group" if by is None else "_".join(re.findall(r"[^\W_]+", plain(label(by, "by"))))
    if group in ("duration", "verdict"):
        raise InputError(f"The studies cannot be grouped by {group}. Choose another column.")
    words = "|".join(["result|outcome|blank|still", *_WORDS])
    columns = (
        Column(
            "duration", "time", "how long the study ran", restating=r"spent|so far|actual|study"
        ),
        Column("verdict", "word", "good, bad, or nothing", ("verdict if any",), words),
        Column("stage", "name", "the stage of the study", ("phase",)),
        Column("study", "name", "the stage of the study, or its own name"),
        Column(group, "name", "the group of the study"),
    )
    required = ("duration", "verdict", *[group] * (by is not None))
    return _Records(columns, required, most_rows=1_000_000, rows_are="studies")


def _fit(table: Table, separator: str, layout: Layout, unit: str | None) -> Fit:
    faults = Faults()
    columns = read_columns(table, layout, faults, separator)
    if not columns["duration"].values:
        raise InputError("There are no studies. Give a row for each.")
    durations, unit = read_durations(columns["duration"], unit, separator, faults)
    verdicts = columns["verdict"].read(_ending, faults)
    grouping = columns.pop(layout.columns[-1].name, None)
    staging = columns.get("stage")
    notes = []
    if study := columns.get("study"):
        if staging:
            faults.ignored.append(repr(study.heading.text))
        elif len(set(study.values)) > len(durations) / 2:
            notes.append(
                "The column 'study' seems to name single studies. If not, head it 'stage'."
            )
        else:
            staging = study
    groups, stages = _labels(grouping, faults), _labels(staging, faults)
    faults.check()
    notes += ignored_note(faults.ignored)
    if groups:
        groups = _sorted(groups, [plain(name) for name in groups.names])
    if stages and (numbers := _stage_numbers(stages.names)):
        stages = _sorted(stages, numbers)
    elif stages and stages.names[1:]:
        notes.append("The stages are in the order in which the table first names them.")
    found = fit_studies(Studies(durations, np.array(verdicts)), groups, stages, unit)
    return replace(found, note=" ".join(notes) or None)


def _ending(cell: Cell) -> int:
    if not cell.blank and cell.word.removesuffix(".") not in _WORDS:
        raise InputError("is not a verdict. Write good or bad, or leave it blank.")
    return UNFINISHED if cell.blank else _WORDS[cell.word.removesuffix(".")]


def _labels(entries: Entries | None, faults: Faults) -> Labels | None:
    """The names in the order of their first rows. Capitals make no difference."""
    if entries is None or all(value in (None, "") for value in entries.values):
        return None
    if len(set(entries.values)) > _MOST_LABELS:
        raise InputError(
            f"The column {entries.heading.text!r} has more than the limit of {_MOST_LABELS} "
            "different names. Join some, or add 'note' to its heading to have it ignored."
        )
    spellings: dict[str, str] = {}

    def key(cell: Cell) -> str:
        if cell.value in (None, ""):
            raise InputError("is blank. Fill in every row of this column, or none.")
        if has_control_codes(name := cell.text()):
            raise InputError("has control codes. Type it again.")
        spellings[cell.word] = min(name, spellings.get(cell.word, name))
        return cell.word

    keys = entries.read(key, faults)
    places: dict[str | None, int] = {key: place for place, key in enumerate(spellings)}
    return Labels(list(spellings.values()), np.array([places.get(key, 0) for key in keys]))


def _stage_numbers(names: Sequence[str]) -> list[tuple[int, str]] | None:
    """What puts names such as "Phase II" and "phase 3" in order, if all have a number."""
    found = [match for name in names if (match := _STAGE_NUMBER.search(plain(name)))]
    keys = [(ROMAN.get(match[1]) or int(match[1][:9]), match.string) for match in found]
    return keys if len(keys) == len(names) else None


def _sorted(labels: Labels, keys: Sequence[Any]) -> Labels:
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return Labels([labels.names[k] for k in order], np.argsort(order)[labels.places])
