"""Opening files: the limits on size, and the table in a text file or a workbook."""

import contextlib
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Faults, Row
from poisson_bandits.readers.tables import Grid, Layout, find_table, read_rows

MOST_BYTES = 10_000_000
NO_SHEETS = "Only a workbook has sheets. Leave out --sheet (sheet=)."
_TEXT_TABLES = (".csv", ".tsv", ".txt")
# With more to choose from, the detector often takes a short Western file for DOS or Cyrillic text.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp932", "cp949", "gb18030"),
)
_SAMPLE = 20_000  # characters from which the separator is found


@contextlib.contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Open any error about a file with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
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
    _check_size(path)
    with _grids(path) as (grids, separator):
        if sheet is not None:
            if "" in grids:
                raise InputError(NO_SHEETS)
            if sheet not in grids:
                raise unknown("sheet", sheet, grids)
            grids = {sheet: grids[sheet]}
        tables = {
            name: found for name, grid in grids.items() if (found := find_table(grid, layout))
        }
        if not tables:
            raise InputError(
                f"No header was found. One row must name the columns, among them "
                f"{listing(layout.required)}, and the rows below it hold the values."
            )
        complete = [
            name
            for name, table in tables.items()
            if set(layout.required) <= set(map(layout.column, table.header))
        ]
        if len(complete) > 1:
            raise InputError(
                f"The sheets {listing([repr(name) for name in complete])} each hold such a table. "
                "Keep one, or choose the scenario's with --sheet NAME (sheet=NAME)."
            )
        name = next(iter(complete or tables))
        return read_rows(tables[name], layout, faults, separator=separator)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("This is not a file. Give the path of a saved file.")
    if size > MOST_BYTES:
        raise InputError(f"The file has {size:,} bytes, and the limit is 10 MB.")


@contextlib.contextmanager
def _grids(path: Path) -> Iterator[tuple[dict[str, Grid], str]]:
    """Each sheet's rows, read on demand, and the separator. Text is one sheet with no name."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from poisson_bandits.readers.workbook import sheets

        with sheets(path) as grids:
            yield grids, ""
    elif suffix in _TEXT_TABLES:
        import chardet
        import clevercsv
        from clevercsv.exceptions import NoDetectionResult

        encoding = chardet.detect(path.read_bytes(), include_encodings=_ENCODINGS)["encoding"]
        try:
            dialect = clevercsv.detect_dialect(path, num_chars=_SAMPLE, encoding=encoding)
            separator = dialect.delimiter if dialect else None
            yield {"": clevercsv.stream_table(path, dialect, encoding)}, separator or ""
        except (UnicodeError, clevercsv.Error, NoDetectionResult) as error:
            raise InputError(
                f"This cannot be read as a table ({str(error) or 'no separator was found'}). "
                "Save it again as CSV UTF-8."
            ) from None
    else:
        raise InputError(
            f"Files ending in {suffix!r} are not read here. Save a table as .csv, .tsv, .txt or "
            ".xlsx. A scenario may also be .toml."
        )
