"""Opening files: the limits on size, and the table in a text file or a workbook."""

import contextlib
import csv
import functools
import io
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Row
from poisson_bandits.readers.columns import Layout
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.header import Grid, Rename, Table, find_table, no_header
from poisson_bandits.readers.tables import read_rows

MOST_BYTES = 10_000_000
NO_SHEETS = "Only a workbook has sheets. Leave out --sheet (sheet=)."
_TEXT_TABLES = (".csv", ".tsv", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Unicode and Windows' code pages. With more to choose from, short files are mistaken more often.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "big5"),
)
_SEPARATORS = ",;\t| "  # in order of preference
_SAMPLE = 20_000  # characters from which the separator is found


@contextlib.contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Open any error about a file with the file's name."""
    try:
        yield
    except InputError as error:
        error.args = (f"{os.fspath(path)}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: {error.strerror or error}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    _check_size(path)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("A TOML file must be UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'This is not valid TOML: {error}. Text needs quotes, as in "8%" or "18 months".'
        ) from None


def read_table(
    path: Path, layout: Layout, faults: Faults, sheet: str | None = None
) -> dict[str, Row]:
    """The rows of the one table of that layout in a text file or a workbook."""
    table, separator = open_table(path, layout, sheet)
    return read_rows(table, layout, faults, separator=separator)


def open_table(
    path: Path, layout: Layout, sheet: str | None, rename: Rename | None = None
) -> tuple[Table, str]:
    """That table with its lines still unread, and its separator if it is text."""
    _check_size(path)
    find = functools.partial(find_table, layout=layout, rename=rename)
    grids, separator = _grids(path, wanted=lambda grid: find(grid) is not None)
    if sheet is not None:
        if "" in grids:
            raise InputError(NO_SHEETS)
        if sheet not in grids:
            raise unknown("sheet", sheet, grids)
        grids = {sheet: grids[sheet]}
    tables = {name: found for name, grid in grids.items() if (found := find(grid()))}
    if not tables:
        raise no_header((grid() for grid in grids.values()), layout)
    complete = [name for name, table in tables.items() if table.has_required(layout)]
    if len(complete) > 1 and layout.rival:
        complete = [
            name for name in complete if not tables[name].has_required(layout.rival)
        ] or complete
    if len(complete) > 1:
        raise InputError(
            f"The sheets {listing([repr(name) for name in complete])} each hold such a table. "
            "Keep one, or choose the scenario's with --sheet NAME (sheet=NAME)."
        )
    return tables[next(iter(complete or tables))], separator


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("This is not a file. Give the path of a saved file.")
    if size > MOST_BYTES:
        raise InputError(f"The file has {size:,} bytes, and the limit is 10 MB.")


def _grids(
    path: Path, wanted: Callable[[Grid], bool]
) -> tuple[Mapping[str, Callable[[], Grid]], str]:
    """What gives each sheet's rows, and the separator. Text is one sheet with no name."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        from poisson_bandits.readers.workbook import sheets

        return sheets(path, wanted), ""
    if suffix not in _TEXT_TABLES:
        raise InputError(
            f"Files ending in {suffix!r} are not read here. Save a table as "
            f"{listing(_TEXT_TABLES + _WORKBOOKS, 'or')}. A scenario may also be .toml."
        )

    import chardet
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    data = path.read_bytes()
    with _as_text():
        found = chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)
        text = data.decode(found["encoding"] or "utf-8")
        dialects = [SimpleDialect(separator, '"', "") for separator in _SEPARATORS]
        scores = ConsistencyDetector().compute_consistency_scores(text[:_SAMPLE], dialects)
    separator = max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter or ""

    def rows() -> Iterator[list[str]]:
        with _as_text():
            lines = io.StringIO(text, newline="")
            yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)

    return {"": rows}, separator


@contextlib.contextmanager
def _as_text() -> Iterator[None]:
    from clevercsv import Error

    try:
        yield
    except (UnicodeError, csv.Error, Error) as error:
        raise InputError(
            f"This cannot be read as a table ({error}). Save it again as CSV UTF-8."
        ) from None
