"""The filled-in scenario that a new user starts from, in each format."""

import csv
import io
from pathlib import Path

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.files import naming

ANNUAL_DISCOUNT = "8%"
_COLUMNS = {
    "name": "",
    "prior": "chance that it is good",
    "reward": "per year, if good",
    "bad_reward": "per year, if bad",
    "verdict_time": "on average, with full attention",
    "attention_cost": "per year of investigating",
}
_ROWS: list[tuple[str | float | None, ...]] = [
    ("Current supplier", 1, 120_000, None, None, None),
    ("New supplier", 0.6, 180_000, 60_000, "6 months", 12_000),
    ("Make it ourselves", 0.25, 360_000, 0, "2 years", 24_000),
]
_HEADER = [
    key.replace("_", " ") + (f" ({remark})" if remark else "") for key, remark in _COLUMNS.items()
]


def write_template(path: Path) -> None:
    """Write the template in the format that the path's ending names. It never overwrites."""
    with naming(path):
        render = {".csv": _csv, ".xlsx": _xlsx, ".toml": _toml}.get(path.suffix.lower())
        if render is None:
            raise InputError("Give a name that ends in .csv, .xlsx or .toml.")
        content = render()
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(
                "It already exists, and is left as it is. Choose another name."
            ) from None
        try:
            path.write_bytes(content)
        except OSError:  # half a template would stand in the way of the next try
            path.unlink()
            raise


def _csv() -> bytes:
    text = io.StringIO()
    rows = [(name, f"{prior:.0%}", *rest) for name, prior, *rest in _ROWS]
    csv.writer(text).writerows([_HEADER, *rows])
    return text.getvalue().encode()


def _xlsx() -> bytes:
    import openpyxl  # type: ignore[import-untyped]
    from openpyxl.styles import Alignment, Font  # type: ignore[import-untyped]

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Options"
    for row in (_HEADER, *_ROWS):
        sheet.append(row)
    for heading in sheet[1]:
        sheet.column_dimensions[heading.column_letter].width = 22
        heading.font, heading.alignment = Font(bold=True), Alignment(wrap_text=True)
    for prior in sheet["B"][1:]:
        prior.number_format = "0%"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _toml() -> bytes:
    lines = [
        f'annual_discount = "{ANNUAL_DISCOUNT}"',
        "entanglement = 0  # running teaches nothing",
    ]
    for row in _ROWS:
        lines += ["", "[[projects]]"]
        for (key, remark), value in zip(_COLUMNS.items(), row, strict=True):
            if value is not None:
                # The period is part of the value, since a comment is not read.
                given = f"{value} per year" if remark.startswith("per year") else value
                line = f"{key} = {given!r}".replace("'", '"')
                lines.append(f"{line:35}# {remark}" if remark else line)
    return "\n".join([*lines, ""]).encode()
