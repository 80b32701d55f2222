"""From files to sheets, and from sheets to problems, messages and sliders."""

from pathlib import Path

import cases
import numpy as np
import openpyxl
import pytest

import poisson_bandits as pb
from poisson_bandits.app import opening, sheet, words
from poisson_bandits.readers.headings import column_meant
from poisson_bandits.readers.layouts import PROJECTS

HEADER = "name,prior,reward (per year),verdict time"
DATED = "name,prior,reward (per year),duration,power,false positive"


def read(*lines, **settings):
    table = [line.split("|" if "|" in line else ",") for line in lines]
    return sheet.read({"annual_discount": "8%", **settings, "table": table})


def opened(path):
    return opening.from_upload(path, path.name)


@pytest.mark.parametrize("name", pb.examples())
def test_an_example_is_the_same_problem_and_says_what_it_is(name):
    found, said = opening.from_start(f"example:{name}")
    assert (found.problem(), said) == (pb.load(f"example:{name}"), None)
    assert name in found.example and "--" not in found.example


def test_a_new_number_does_not_take_an_examples_unit():
    found = opening.from_start("example:job-search").sheet
    found.rows[0].append("expires")
    found.rows[1].append("18")
    [mark] = sheet.read(found.settings | {"table": found.rows}).marks
    assert (mark.row, mark.column) == (1, 5) and "has no unit" in mark.text


@pytest.mark.parametrize("ending", ["toml", "csv", "xlsx"])
def test_the_first_format_opens_as_typed(ending):
    path = Path(__file__).parents[1] / "readers" / "format_1" / f"template.{ending}"
    found = opened(path).sheet
    assert found.settings["annual_discount"] == ("8%" if ending == "toml" else "")
    assert found.problem(annual_discount="8%") == pb.load(path, annual_discount="8%")
    assert "6 months" in found.rows[2]


def test_every_digit_survives(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "odd.toml"
    for _ in range(30):
        problem = cases.extreme(rng, 3)
        problem = problem.after(explored={problem.names[0]: 40 * rng.random()})
        path.write_text(pb.to_toml(problem))
        assert opened(path).sheet.problem() == problem


def test_a_scenario_that_no_table_can_hold_says_so(tmp_path):
    problem = pb.Problem([pb.Project.safe("two  spaces", reward=1)], discount_rate=1)
    (path := tmp_path / "odd.toml").write_text(pb.to_toml(problem))
    assert "Check what was read" in opened(path).said


def test_a_workbook_keeps_its_formats_and_its_two_rows_of_headings(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Our options"],
        ["name", "prior", "Payoff per year", None, "duration"],
        [None, None, "if good", "if bad", "months"],
        ["Old", 1, 1000],
        ["New", 0.35, 3200.5, -200, 18],
    ):
        book.active.append(row)
    book.active["B5"].number_format, book.active["C5"].number_format = "0%", '"$"#,##0'
    book.save(path := tmp_path / "book.xlsx")
    found = opened(path).sheet
    assert found.rows[2] == ["New", "35%", "$3200.5", "-200", "18"]
    assert found.settings["title"] == "Our options"
    assert found.problem(annual_discount="5%") == pb.load(path, annual_discount="5%")


def test_a_faulty_file_opens_to_be_mended_unless_the_page_would_guess(tmp_path):
    (path := tmp_path / "mine.csv").write_text(f"{HEADER}\nA,lots,5,1 year\n")
    assert opened(path).sheet.rows[1] == ["A", "lots", "5", "1 year"]
    path.write_text("name;prior;reward\nA;1;1.200\nB;1;3\n")
    with pytest.raises(pb.InputError, match=r"^mine.csv: Row 2 .* could mean 1200 or 1.2"):
        opened(path)


def test_the_commands_options_reach_the_sheet(tmp_path):
    (path := tmp_path / "mine.csv").write_text("name,Odds,Peak,Wait\nA,1,1,\nB,35%,5,18 months\n")
    columns = {"Odds": "prior", "Peak": "reward", "Wait": "verdict time"}
    options = {"annual_discount": "8%", "columns": columns}
    found = opening.from_command(str(path), options, pb.load(path, **options)).sheet
    assert (found.settings["annual_discount"], found.rows[2][3]) == ("8%", "18 months")
    changed = pb.load(path, changes={"B.prior": 0.5}, **options)
    assert opening.from_command(str(path), options, changed).sheet.problem() == changed


def test_pasted_text_is_a_table_if_it_has_headings():
    assert opening.from_paste('A, Ltd\t"two\nlines"\r\nB\r\n') == [
        ["A, Ltd", "two lines"],
        ["B", ""],
    ]
    assert opening.from_paste("name,prior\nA,1\n").rows == [["name", "prior"], ["A", "1"]]
    with pytest.raises(pb.InputError, match="at most 20,000 cells"):
        opening.from_paste("1\t2\n" * 20_000)


def test_every_offer_is_a_heading_that_the_reader_knows():
    offered = {column_meant(offer.label, PROJECTS).name for offer in words.columns()}
    assert offered == {column.name for column in PROJECTS.columns} - {"log_odds"}


@pytest.mark.parametrize(
    ("lines", "settings", "place"),
    [
        ((HEADER, "A,35,3,1 year"), {}, (1, 1, None)),
        ((HEADER, "A,35%,3,18"), {}, (1, 3, None)),
        ((HEADER, "A,35%,,1 year"), {}, (1, 2, None)),
        ((HEADER, "A,35%,3,"), {}, (1, 3, None)),
        ((DATED, "A,35%,3,1 year,10%,50%"), {}, (1, 5, None)),
        (("name,prior,Peak margin", "A,1,3"), {}, (0, None, None)),
        (("name,prior,reward,entanglement", "A,1,3,0"), {}, (0, 3, None)),
        (("this,that", "A,1"), {}, (None, None, None)),
        ((HEADER, "A,1,3,"), {"annual_discount": "0"}, (None, None, "annual_discount")),
        ((HEADER, "A,1,3,"), {"discount_rate": "1"}, (None, None, "annual_discount")),
        ((HEADER, "A,1,3,"), {"run_slots": "1.5"}, (None, None, "run_slots")),
        ((HEADER, "A,1,3,"), {"horizon": "5"}, (None, None, "horizon")),
        ((DATED, "A,35%,3,1 year,,"), {"entanglement": "0.5"}, (None, None, "entanglement")),
        (
            (HEADER, "A,35%,3,1 year"),
            {"correlations": [["A", "B", "0.3"]]},
            (None, None, "correlations"),
        ),
    ],
)
def test_a_message_marks_its_box_in_the_pages_words(lines, settings, place):
    [mark] = read(*lines, **settings).marks
    assert mark[1:] == place
    assert not any(sign in mark.text for sign in ("--", "_", "=", "Python"))


@pytest.mark.parametrize(
    ("heading", "text", "expected"),
    [
        ("reward (per month)", "360", ("", "", ".", 360, 0, 1000, 10)),
        ("reward", "$1,200 per month", ("$", " per month", ".", 1200, 0, 5000, 50)),
        ("reward", "1,5m", ("", "m", ",", 1.5, 0, 5, 0.05)),
        ("bad reward", "-40", ("", "", ".", -40, -100, 100, 1)),
        ("study cost", "$0", ("$", "", ".", 0, 0, 2, 0.02)),
        ("prior", "35%", ("", "%", ".", 35, 0, 100, 1)),
        ("prior (%)", "35", ("", "", ".", 35, 0, 100, 1)),
        ("duration", "18 months", ("", " months", ".", 18, 0.5, 50, 0.5)),
        ("prior", "35% (20% to 50%)", None),
    ],
)
def test_a_slider_moves_the_number_within_the_text(heading, text, expected):
    own = {"prior": "1", "reward": "1", "duration": "1 year"}
    own.pop(column_meant(heading, PROJECTS).name, None)
    lines = "|".join(["name", heading, *own]), "|".join(["A", text, *own.values()])
    found = read(*lines).for_the_page()["dials"].get("1 1")
    assert (found and tuple(found.values())) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("table = 3", "rows of cells"),
        ("table = [[[1]]]", "rows of cells"),
        ("table = []", "No header"),
        ('table = []\n[[projects]]\nname = "A"', "Keep one"),
    ],
)
def test_a_scenarios_table_is_checked(tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(f"discount_rate = 1\n{text}")
    with pytest.raises(pb.InputError, match=cause):
        pb.load(path)
