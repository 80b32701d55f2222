"""Writing results to files, so that a failed run leaves the old file whole and no new one."""

import csv
import errno
import io
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Format(NamedTuple):
    """Something to save, and the suffixes that say so."""

    what: str
    suffixes: tuple[str, ...]
    neutral: tuple[str, ...] = ()  # also allowed, since they say no other format


PLOT = Format("a plot", (".png", ".svg", ".pdf"))
PAGE = Format("a page", (".html", ".htm"))
CSV = Format("CSV text", (".csv",), ("", ".txt", ".dat", ".data", ".out", ".log", ".tmp"))


def check_suffix(path: str | os.PathLike[str], format: Format) -> None:
    """Refuse a name that says another format, so that a slip cannot cost a spreadsheet."""
    linked = os.path.islink(path) and Path(path).parent != Path("/dev")  # noqa: PTH114
    for name in map(Path, [path, os.path.realpath(path)] if linked else [path]):
        suffix = "" if name.suffix[1:].isdecimal() else name.suffix.lower()  # as in "alpha-0.5"
        if suffix not in format.suffixes + format.neutral:
            raise InputError(
                f"Cannot save {format.what} as {os.fspath(name)!r}. "
                f"Give a name that ends in {listing(format.suffixes, 'or')}."
            )


def write_file(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Put the content at the path in one step, or raise ``InputError``. Text is saved as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or device must not be replaced
        else:
            _replace(Path(os.path.realpath(target)), data)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
            "Give a file in a folder that exists, that has room, and that you may write to."
        ) from None


def _replace(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):  # a rename would override this
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV. None and NaN are blank, and text that looks like a formula gets a leading '."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value if value == value else None


def write_csv(path: str | os.PathLike[str], rows: Iterable[Iterable[object]]) -> None:
    """Save rows, the header first, in one step. The byte-order mark tells Excel it is UTF-8."""
    check_suffix(path, CSV)
    write_file(path, csv_text(rows).encode("utf-8-sig"))


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Save a figure as PNG, SVG or PDF, according to the file's name."""
    check_suffix(path, PLOT)
    image = io.BytesIO()
    figure.savefig(image, format=Path(path).suffix[1:].lower(), dpi=200)
    write_file(path, image.getvalue())
