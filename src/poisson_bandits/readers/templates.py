"""The filled-in scenarios that a new user starts from, in each format."""

import csv
import io
import json
from pathlib import Path
from typing import NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.files import naming
from poisson_bandits.readers.headings import named
from poisson_bandits.readers.layouts import PROJECTS, STUDY_COLUMNS


class Template(NamedTuple):
    settings: dict[str, str]
    table: str  # as CSV
    money_unit: str | None = None


TEMPLATES = {
    "choice": Template(
        {"annual_discount": "8%"},
        """\
name,prior,reward (per year),bad reward (per year),duration,study cost,launch cost,running
Current supplier,100%,120000,,,,,yes
New supplier,60%,180000,60000,6 months,12000,40000,
Make it ourselves,25%,360000,0,2 years,50000,250000,""",
    ),
    "pipeline": Template(
        {"annual_discount": "10%", "run_slots": "all", "study_slots": "2"},
        """\
name,NPV if good ($m),needs proof,study,duration,study cost ($m),pass chance
Drug A,2400,yes,Phase I,1 year,15,60%
Drug A,,,Phase II,2 years,60,35%
Drug A,,,Phase III,3 years,250,60%
Drug B,1500,yes,Phase II,2 years,45,40%
Drug B,,,Phase III,2 years,180,65%
Drug C,900,yes,Phase III,3 years,200,55%""",
        "$m",
    ),
    "portfolio": Template(
        {"annual_discount": "10%", "horizon": "5 years", "run_slots": "all", "study_slots": "2"},
        """\
name,prior,reward (per year),bad reward (per year),duration,study cost,power,false positive
Shorter sign-up,40%,500000,-150000,3 weeks,15000,80%,5%
Free trial,30%,900000,-500000,8 weeks,40000,80%,5%
Loyalty scheme,20%,1200000,-400000,12 weeks,70000,80%,5%
Live chat,35%,300000,-120000,4 weeks,20000,80%,5%""",
    ),
    "news": Template(
        {"annual_discount": "8%"},
        """\
name,prior,reward (per year),bad reward (per year),verdict time,attention cost (per year)
Current supplier,100%,120000,,,
New supplier,60%,180000,60000,6 months,12000
Make it ourselves,25%,360000,0,2 years,24000""",
    ),
}


def write_template(path: Path, template: Template) -> None:
    """Write a template in the format that the path's ending names. It never overwrites."""
    with naming(path):
        render = {".csv": _csv, ".xlsx": _xlsx, ".toml": _toml}.get(path.suffix.lower())
        if render is None:
            raise InputError("Give a name that ends in .csv, .xlsx or .toml.")
        content = render(template)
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


def _csv(template: Template) -> bytes:
    return f"{template.table}\n".replace("\n", "\r\n").encode()


def _xlsx(template: Template) -> bytes:
    import openpyxl  # type: ignore[import-untyped]
    from openpyxl.styles import Alignment, Font  # type: ignore[import-untyped]

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Options"
    for r, row in enumerate(csv.reader(template.table.splitlines()), 1):
        for c, text in enumerate(row, 1):
            cell = sheet.cell(r, c, int(text) if _is_whole(text) else text or None)
            if text.endswith("%"):
                cell.value, cell.number_format = int(text[:-1]) / 100, "0%"
    for heading in sheet[1]:
        sheet.column_dimensions[heading.column_letter].width = 20
        heading.font, heading.alignment = Font(bold=True), Alignment(wrap_text=True)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _toml(template: Template) -> bytes:
    settings = template.settings | {"money_unit": template.money_unit or ""}
    lines, last = [_line(key, text) for key, text in settings.items() if text], None
    for row in csv.DictReader(template.table.splitlines()):
        own, study = ["", "[[projects]]"], ["", "[[projects.studies]]"]
        for heading, text in row.items():
            if text and (column := named(heading, PROJECTS)):
                key = STUDY_COLUMNS.get(column.name, column.name)
                line = _line(key, f"{text} per year" if column.kind == "flow" else text)
                (study if column.name in STUDY_COLUMNS else own).append(line)
        lines += own * (row["name"] != last) + study * (len(study) > 2)
        last = row["name"]
    return "\n".join([*lines, ""]).encode()


def _line(key: str, text: str) -> str:
    return f"{key} = {text if _is_whole(text) else json.dumps(text == 'yes' or text)}"


def _is_whole(text: str) -> bool:
    return text.removeprefix("-").isdecimal()
