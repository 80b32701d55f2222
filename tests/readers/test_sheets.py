"""A sheet is read as a person sees it, in every kind of file that can hold it."""

import csv
import re
import zipfile
from typing import NamedTuple

import openpyxl
import pytest
import xlwt

from poisson_bandits import InputError, from_rows, load

HEADER = ["name", "prior", "reward", "bad reward", "verdict time"]
CASES = ["name", "prior", "if good", "if bad", "verdict time"]
ROWS = [
    ["Old line", 1, 1200, None, None],
    ["New line", 0.35, 3000, 600, "18 months"],
    ["Outsourcing", 0.6, 1800, 600, "2 years"],
]


class Shown(NamedTuple):
    value: float
    format: str
    text: str


def expected(period="year"):
    header = [*HEADER[:2], f"reward (per {period})", *HEADER[3:]]
    rows = [dict(zip(header, row, strict=True)) for row in ROWS]
    return from_rows(rows, annual_discount="8%").projects


def read(path):
    return load(path, annual_discount="8%").projects


def cells(rows):
    return ((r, c, x) for r, row in enumerate(rows) for c, x in enumerate(row) if x is not None)


def xlsx(path, rows, merges):
    book = openpyxl.Workbook()
    for r, c, x in cells(rows):
        cell = book.active.cell(r + 1, c + 1, x.value if isinstance(x, Shown) else x)
        cell.number_format = x.format if isinstance(x, Shown) else "General"
    for top, left, bottom, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def strict(path, rows, merges):
    xlsx(path, rows, merges)
    old, new = b"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", rb"\1"
    edit(path, old, b"purl.oclc.org/ooxml/" + new)


def xls(path, rows, merges):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Options", cell_overwrite_ok=True)
    for top, left, bottom, right in merges:
        sheet.merge(top, bottom, left, right)
    for r, c, x in cells(rows):
        value, shown = x[:2] if isinstance(x, Shown) else (x, "General")
        sheet.write(r, c, value, xlwt.easyxf(num_format_str=shown))
    book.save(path)


def ods(path, rows, merges):
    spans = {
        (r, c): f'table:number-rows-spanned="{bottom - r + 1}" '
        f'table:number-columns-spanned="{right - c + 1}"'
        for r, c, bottom, right in merges
    }

    def cell(r, c, x):
        value, text = (x.value, x.text) if isinstance(x, Shown) else (x, x)
        kind = "percentage" if str(text).endswith("%") else "float"
        own = f'office:value-type="{kind}" office:value="{value}"'
        if isinstance(x, str):
            own = f'table:formula="of:{x}"' if x[0] == "=" else 'office:value-type="string"'
        shown = "" if x is None or "formula" in own else f"<text:p>{text}</text:p>"
        own = f"{'' if x is None else own} {spans.get((r, c), '')}"
        return f"<table:table-cell {own}>{shown}</table:table-cell>"

    lines = ("".join(cell(r, *x) for x in enumerate(row or [None])) for r, row in enumerate(rows))
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            '<table:table table:name="Options">'
            + "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )


def text(path, rows, merges):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([x.text if isinstance(x, Shown) else x for x in r] for r in rows)


def edit(path, pattern, replacement):
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    assert any(re.search(pattern, part) for part in parts.values())
    with zipfile.ZipFile(path, "w") as new:
        for name, part in parts.items():
            new.writestr(name, re.sub(pattern, replacement, part))


WRITERS = {"a.xlsx": xlsx, "a.xlsm": xlsx, "strict.xlsx": strict, "a.xls": xls, "a.ods": ods}


@pytest.fixture(params=[*WRITERS, "a.csv"])
def save(request, tmp_path):
    def write(rows, *merges):
        WRITERS.get(request.param, text)(tmp_path / request.param, rows, merges)
        return tmp_path / request.param

    return write


def changed(**values):
    """The table with other values in cells such as C3."""
    rows = [list(row) for row in (HEADER, *ROWS)]
    for (letter, digit), value in values.items():
        rows[int(digit) - 1]["ABCDE".index(letter)] = value
    return rows


def test_formats_give_percentages_currencies_and_units(save):
    rows = changed(
        B1="prior (%)",
        B2=Shown(1, "0%", "100%"),
        B3=Shown(0.35, "0.0%", "35.0%"),
        B4=60,
        C3=Shown(3000, "#,##0.00\\ [$€-407];[Red]-#,##0.00", "3000.00 €"),
        C4=Shown(1800, '"EUR "0', "EUR 1800"),
        E3=Shown(18, '0" months"', "18 months"),
    )
    assert read(save([[], *([None, *row] for row in rows)])) == expected()


def test_currencies_in_formats_are_not_mixed(save):
    rows = changed(C2=Shown(1200, '"$"0', "$1200"), C3=Shown(3000, "[$£-809]0", "£3000"))
    with pytest.raises(InputError, match=r"in \$ \(Row 2.* and £ \(Row 3"):
        read(save(rows))


@pytest.mark.parametrize("save", WRITERS, indirect=True)
def test_a_scale_counts_unless_the_format_divides_by_it(save):
    assert read(save(changed(C2=Shown(1200, '0.0,"k"', "1.2k")))) == expected()
    with pytest.raises(InputError, match="in thousands"):
        read(save(changed(C2=Shown(1200, '0"k"', "1200k"))))


@pytest.mark.parametrize("save", WRITERS, indirect=True)
def test_merged_cells_share_their_value(save):
    assert read(save(changed(D4=None), (2, 3, 3, 3))) == expected()
    wide = [[row[0], None, *row[1:]] for row in changed()]
    assert read(save(wide, *((r, 0, r, 1) for r in range(4)))) == expected()


def test_a_heading_above_the_header_belongs_to_its_columns(save):
    def above(words):
        return save([[None, None, words, None, None], CASES, *ROWS], (0, 2, 0, 3))

    assert read(above("Payoff per month")) == expected("month")
    assert read(above("Inputs from Pat")) == expected()
    with pytest.raises(InputError, match="'Lifetime total / if good', the remark 'lifetime"):
        read(above("Lifetime total"))
    assert load(above("NPV"), annual_discount="8%").get("New line.bad_npv") == pytest.approx(600)


def test_a_header_in_two_rows(save):
    upper = ["name", "prior", "Payoff (per month)", None, "Time to verdict", None]
    lower = [None, None, "if good", "if bad", "if good", "if bad"]
    rows = [["Our options"], upper, lower, *([*row, row[-1]] for row in ROWS)]
    merges = (0, 0, 0, 5), (1, 0, 2, 0), (1, 1, 2, 1), (1, 2, 1, 3), (1, 4, 1, 5)
    assert read(save(rows, *merges)) == expected("month")


def test_a_row_of_units(save):
    header, *rows = changed(E3=18, E4=24)
    units = [None, "-", "$ per month", "$ per month", "months"]
    found = load(save([header, units, *rows]), annual_discount="8%")
    assert found.projects == expected("month")


def test_a_title_is_never_contradicted(save):
    for title in ("Monthly review", "Payoffs per year"):
        assert read(save([[title], *changed()], (0, 0, 0, 4))) == expected()
    with pytest.raises(InputError, match="the text above the table says per month"):
        read(save([["All figures per month"], [], *changed()]))


def test_spare_rows_and_true_totals_are_skipped(save):
    rows = [[*HEADER, "needs proof"], *ROWS, ["Total", None, 6000, 1200]]
    spare = [[None, 0, Shown(0, '"$"0', "$-"), 0, None, "FALSE"], [0, 0, 0]]
    assert read(save(rows + spare * 110)) == expected()
    with pytest.raises(InputError, match=r"Row 5 \('Total'\): prior is missing"):
        read(save([*changed(), ["Total", None, 5000]]))
    with pytest.raises(InputError, match="Row 5: name and prior are missing"):
        read(save([*changed(), [None, None, 5000]]))


def test_without_a_header_the_message_says_what_was_there(save):
    with pytest.raises(InputError, match="options seem to be in columns"):
        read(save(list(zip(*changed(), strict=True))))
    with pytest.raises(InputError, match="seen were 'Idea', 'Odds' and 'Worth'"):
        read(save([["Our ideas"], ["Idea", "Odds", "Worth"], ["A", 1, 2]]))


@pytest.mark.parametrize("save", ["a.xlsx", "strict.xlsx", "a.ods"], indirect=True)
def test_a_formula_with_no_value_is_not_blank(save):
    with pytest.raises(InputError, match=r"Row 4 .* bad_reward: the formula was never calculated"):
        read(save(changed(D4="=C4/3")))


@pytest.mark.parametrize("save", ["a.xlsx"], indirect=True)
def test_a_zero_is_a_placeholder_only_until_the_workbook_is_calculated(save):
    path = save(changed(D4="=C4*0"))
    edit(path, rb"<v ?/>|<v></v>", b"<v>0</v>")
    with pytest.raises(InputError, match=r"Row 4 .* bad_reward: the formula was never calculated"):
        read(path)
    edit(path, b'fullCalcOnLoad="1"', b"")
    assert read(path)[2].bad_reward == 0


@pytest.mark.parametrize("save", ["a.xlsx"], indirect=True)
def test_odd_styles_and_escaped_line_breaks(save):
    path = save(changed())
    edit(path, rb"<fill><patternFill ?/></fill>", b"<fill/>")
    edit(path, b"New line", b"New_x000D_\nline")
    assert read(path) == expected()


@pytest.mark.parametrize("save", ["a.csv"], indirect=True)
def test_a_study_cost_in_two_rows_needs_its_period_too(save):
    with pytest.raises(InputError, match="'study cost' has two meanings"):
        read(save([[*HEADER, "Cost"], [None] * 5 + ["of study"], [*ROWS[1], 900]]))
