"""Writing results to files, so that a failed run leaves the old file whole and no new one."""

import csv
import errno
import io
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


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
            "Give a file in a folder that exists and that you may write to."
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
    write_file(path, csv_text(rows).encode("utf-8-sig"))


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse early."""
    suffix = Path(path).suffix.lower()
    if suffix not in FIGURE_SUFFIXES:
        raise InputError(
            f"Cannot save a plot as {os.fspath(path)!r}. "
            f"Give a name that ends in {listing(FIGURE_SUFFIXES, 'or')}."
        )
    return suffix.removeprefix(".")


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Save a figure as PNG, SVG or PDF, according to the file's name."""
    image = io.BytesIO()
    figure.savefig(image, format=figure_format(path), dpi=200)
    write_file(path, image.getvalue())
