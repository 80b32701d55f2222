"""What a sheet shows that its values do not tell: number formats, merges and empty formulas.

calamine reads the values of every kind of workbook, but not these. Rows and columns count from 0.
"""

import io
import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from poisson_bandits.readers.cells import Unreadable
from poisson_bandits.readers.number_formats import format_showing

_UNCALCULATED = Unreadable(
    "the formula was never calculated, so it has no saved value. "
    "Open the workbook in a spreadsheet, recalculate it, and save it."
)
# The formats of .xlsx that have only a number, and that add to a value's meaning.
_BUILT_IN = dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0") | {"9": "0%", "10": "0%"}


@dataclass
class Looks:
    # By row and column: the number format, or what is wrong.
    cells: dict[int, dict[int, str | Unreadable]] = field(default_factory=lambda: defaultdict(dict))
    # By top row: the left column, bottom row and right column.
    merges: dict[int, list[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(list))


def looks_of(book: ZipFile | bytes, sheet: str) -> Looks:
    if isinstance(book, bytes):
        return _xls(book, sheet)
    return _ods(book, sheet) if "content.xml" in book.namelist() else _xlsx(book, sheet)


def _xls(data: bytes, name: str) -> Looks:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    sheet, looks = book.sheet_by_name(name), Looks()
    for row, column in itertools.product(range(sheet.nrows), range(sheet.ncols)):
        if sheet.cell_type(row, column) == xlrd.XL_CELL_NUMBER:
            style = book.xf_list[sheet.cell_xf_index(row, column)]
            looks.cells[row][column] = book.format_map[style.format_key].format_str or ""
    for top, below, left, beyond in sheet.merged_cells:
        looks.merges[top].append((left, below - 1, beyond - 1))
    return looks


def _xlsx(package: ZipFile, name: str) -> Looks:
    """Names are matched in any namespace, since the strict form has its own."""
    main = _related(package, "")["officeDocument"]
    book, parts = fromstring(package.read(main)), _related(package, main)
    formats = {}
    if "styles" in parts:
        styles = fromstring(package.read(parts["styles"]))
        custom = styles.iterfind("{*}numFmts/*")
        codes = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode", "") for each in custom}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            formats[str(index)] = codes.get(style.get("numFmtId"), "")
    # A program that cannot calculate saves 0 for each formula, and asks whoever opens it to.
    pending = any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    )
    entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == name)
    looks, row = Looks(), -1
    with package.open(parts[_attributes(entry)["id"]]) as part:
        for _, element in _elements(part, "mergeCell", "row"):
            if "ref" in element.attrib:
                top, left, bottom, right = _range(element.attrib["ref"])
                looks.merges[top].append((left, bottom, right))
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                column = _range(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
                saved, formula = cell.findtext("{*}v"), cell.find("{*}f")
                empty = not saved and cell.get("t") not in ("str", "inlineStr")
                if formula is not None and (empty or (pending and saved == "0")):
                    spill = formula.get("ref") if formula.get("t") == "array" else None
                    top, left, bottom, right = _range(spill) if spill else (row, column) * 2
                    for r, c in itertools.product(range(top, bottom + 1), range(left, right + 1)):
                        looks.cells[r][c] = _UNCALCULATED
                elif saved and (code := formats.get(cell.get("s", "0"))):
                    looks.cells[row].setdefault(column, code)
    return looks


def _related(package: ZipFile, part: str) -> dict[str, str]:
    """The parts that a part refers to, by the reference's id and by its type."""
    folder, file = posixpath.split(part)
    found = {}
    for link in fromstring(package.read(posixpath.join(folder, "_rels", f"{file}.rels"))):
        target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        found[link.attrib["Id"]] = found[link.attrib["Type"].rpartition("/")[2]] = target
    return found


def _range(reference: str) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of "B2" or "B2:C5"."""
    corners = [
        (int(digits) - 1, sum((ord(c) - 64) * 26**k for k, c in enumerate(letters[::-1])) - 1)
        for letters, digits in re.findall(r"([A-Z]+)\$?(\d+)", reference.upper())
    ]
    return (*corners[0], *corners[-1])


def _ods(package: ZipFile, name: str) -> Looks:
    looks, row = Looks(), 0
    with package.open("content.xml") as part:
        # A table's name is known only at its end.
        for tag, element in _elements(part, "table", "table-row"):
            own = _attributes(element)
            if tag == "table":
                if own.get("name") == name:
                    break
                looks, row = Looks(), 0
                continue
            rows, column = range(row, row + int(own.get("number-rows-repeated", 1))), 0
            for cell in element:
                own = _attributes(cell)
                columns = range(column, column + int(own.get("number-columns-repeated", 1)))
                if look := _ods_look(cell, own):
                    for r in rows:
                        looks.cells[r].update(dict.fromkeys(columns, look))
                down, across = (int(own.get(f"number-{x}-spanned", 1)) for x in ("rows", "columns"))
                if down * across > 1:
                    looks.merges[row].append((column, row + down - 1, column + across - 1))
                column = columns.stop
            row = rows.stop
    return looks


def _ods_look(cell: Element, own: dict[str, str]) -> str | Unreadable | None:
    """A cell of .ods holds the text that it shows, which stands in for its format."""
    paragraph = cell.find("{*}p")
    shown = "" if paragraph is None else "".join(paragraph.itertext())
    if own.get("value-type") == "error":
        return Unreadable.error(shown)
    if "value" in own:
        return format_showing(float(own["value"]), shown, own.get("value-type") == "percentage")
    unsaved = paragraph is None and not any(key.endswith("-value") for key in own)
    return _UNCALCULATED if "formula" in own and unsaved else None


def _elements(part: IO[bytes], *tags: str) -> Iterator[tuple[str, Element]]:
    """The elements with these tags, each forgotten once it has been seen."""
    for _, element in iterparse(part):
        if (tag := element.tag.rpartition("}")[2]) in tags:
            yield tag, element
            element.clear()


def _attributes(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
