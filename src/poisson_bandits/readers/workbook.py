"""The visible sheets of a workbook, as grids of the values that a person sees in them."""

import contextlib
import datetime
import functools
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import python_calamine as calamine

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import Unreadable
from poisson_bandits.readers.header import Grid
from poisson_bandits.readers.looks import Looks, looks_of
from poisson_bandits.readers.number_formats import as_shown

MOST_UNPACKED_BYTES = 100_000_000


def sheets(path: Path, wanted: Callable[[Grid], bool]) -> dict[str, Callable[[], Grid]]:
    """What gives each sheet's rows.

    Formats, formulas and merges are slow to read, so only sheets that are ``wanted`` get them.
    """
    data = path.read_bytes()
    with _undamaged():
        zipped = data.startswith(b"PK")
        package = zipfile.ZipFile(io.BytesIO(data)) if zipped else None
    size = sum(member.file_size for member in package.infolist()) if package else 0
    if size > MOST_UNPACKED_BYTES:
        raise InputError(f"The workbook unpacks to {size:,} bytes, and the limit is 100 MB.")
    with _undamaged():
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))

    def rows(name: str) -> Iterator[list[object]]:
        with _undamaged():
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            looks = looks_of(package or data, name) if wanted(_grid(sheet, Looks())) else Looks()
            yield from _grid(sheet, looks)

    return {
        sheet.name: functools.partial(rows, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible
        and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    }


@contextlib.contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises whatever the layers below happen to
        raise InputError(
            f"This cannot be read as a workbook ({str(error)[:100]!r}). It may be damaged, locked "
            "with a password, or another kind of file. Save it again as .xlsx or .csv."
        ) from None


def _grid(sheet: calamine.CalamineSheet, looks: Looks) -> Iterator[list[object]]:
    """The rows from A1 on. Every cell of a merged range has the range's value."""
    if sheet.start is None:
        return
    margin: list[object] = [""] * sheet.start[1]
    merged: list[tuple[int, int, int, object]] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows):
        line = [*margin, *values]
        if values.count("") < len(values):
            line = [_value(value) for value in line]
        for place, look in looks.cells.get(number, {}).items():
            line += [""] * (place + 1 - len(line))
            line[place] = look if isinstance(look, Unreadable) else as_shown(line[place], look)
        merged = [span for span in merged if span[0] >= number]
        for left, bottom, right in looks.merges.get(number, ()):
            if left < len(line):
                merged.append((bottom, left, min(right + 1, len(line)), line[left]))
        for _, left, end, value in merged:
            line[left:end] = [value] * (end - left)
        yield line


def _value(value: object) -> object:
    if isinstance(value, calamine.CellError):
        return Unreadable.error(value.value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        reason = f"the cell holds a date or clock time, {value}. Give a number, or text."
        return Unreadable(reason, value if isinstance(value, datetime.date) else None)
    return int(value) if type(value) is float and abs(value) < 1e15 and value % 1 == 0 else value
