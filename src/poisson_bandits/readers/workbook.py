"""The visible sheets of an .xlsx workbook, as grids of values."""

import contextlib
import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl  # type: ignore[import-untyped]

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import Unreadable
from poisson_bandits.readers.tables import Grid
from poisson_bandits.readers.units import unit_named

MOST_UNPACKED_BYTES = 100_000_000
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')  # shown by a number format, to no effect


@contextlib.contextmanager
def sheets(path: Path) -> Iterator[dict[str, Grid]]:
    with path.open("rb") as file, warnings.catch_warnings():
        # It warns of features that it would drop on saving, and nothing is saved.
        warnings.filterwarnings("ignore", module="openpyxl")
        with _undamaged():
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        if size > MOST_UNPACKED_BYTES:
            raise InputError(f"The workbook unpacks to {size:,} bytes, and the limit is 100 MB.")
        with _undamaged():
            # One view shows each formula's saved value, and the other where the formulas are.
            saved, typed = (
                openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
                for values in (True, False)
            )
        yield {
            sheet.title: _grid(sheet, typed[sheet.title])
            for sheet in saved.worksheets
            if sheet.sheet_state == "visible"
        }


@contextlib.contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except Exception:  # a damaged workbook raises whatever the zip and XML layers happen to
        raise InputError(
            "This cannot be read as a workbook. It may be damaged, locked with a password, or "
            "another kind of file. Save it again as .xlsx or .csv."
        ) from None


def _grid(saved: Any, typed: Any) -> Iterator[list[object]]:
    # Some programs state a sheet's extent wrongly.
    saved.reset_dimensions()
    typed.reset_dimensions()
    with _undamaged():
        for cells, sources in zip(
            saved.iter_rows(), typed.iter_rows(values_only=True), strict=True
        ):
            yield [_value(cell, source) for cell, source in zip(cells, sources, strict=True)]


def _value(cell: Any, source: object) -> object:
    value = cell.value
    if value is None:
        if source is None or cell.data_type == "str":  # empty, or a formula that gave ""
            return ""
        return Unreadable(
            "the formula has no saved value. Open the workbook in a spreadsheet and save it."
        )
    if cell.data_type == "e":
        return Unreadable(f"the cell shows the error {value!r}. Correct its formula.")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return Unreadable(f"the cell holds a date or clock time, {value}. Format it as text.")
    if type(value) in (int, float):
        # What the format shows is part of the value: 35%, or 18 months.
        shown = cell.number_format.partition(";")[0]
        if "%" in _LITERALS.sub("", shown):
            return f"{Decimal(repr(value)).scaleb(2):f}%"
        literal = "".join(re.findall(r'"[^"]*"|\\.', shown)).replace('"', "").replace("\\", "")
        if literal.strip() == "%" or unit_named(literal.replace("/", " ").rpartition(" ")[2]):
            return f"{value:.16e} {literal}"  # with an exponent, 1.125 cannot pass for 1,125
    return value
