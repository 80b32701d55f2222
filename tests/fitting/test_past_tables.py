import csv
import json
import re

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import poisson_bandits as pb
from poisson_bandits.cli import main

CLEAN = "duration (years),verdict\n1.5,good\n0.25,bad\n2,\n4,bad\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "past.csv").write_text(text, encoding="utf-8")
        return str(tmp_path / "past.csv")

    return save


def run(*arguments):
    return CliRunner().invoke(main, ["fit", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    "text",
    [
        "Wells\n\nDuration (years);Verdict\n1,5;Good.\n0,25;BAD\n\n2;n/a\n4;bad\n# a remark\n",
        "verdict,duration\npass,18 months\nfail,1 quarter\nabandoned,2y\nfailed,4e0 years\n",
        "study,duration (yr),verdict,study cost\na,1.5,good\nb,.25,bad\nc,2\nd,4,bad\nTotal,7.75",
    ],
)
def test_a_table_as_typed_is_the_same_as_a_clean_one(saved, text):
    fit = pb.fit(saved(text))
    assert fit.time_unit == "year"
    assert fit.rates == pytest.approx(pb.fit(saved(CLEAN)).rates)


def test_frames_rows_and_workbooks_are_the_same_as_text(saved, tmp_path):
    expected, frame = pb.fit(saved(CLEAN)), pd.read_csv(saved(CLEAN))
    assert pb.fit(frame) == pb.fit(frame.to_dict("records")) == expected
    spans = {"duration": pd.to_timedelta(365.25 * frame.iloc[:, 0], "D"), "verdict": frame.verdict}
    assert pb.fit(pd.DataFrame(spans), time_unit="years").rates == pytest.approx(expected.rates)
    book = openpyxl.Workbook()
    for line in [("duration", "verdict"), (18, "good"), (3, "bad"), (24,), (48, "bad")]:
        book.active.append(line)
        book.active.cell(book.active.max_row, 1).number_format = '0 "months"'
    book.save(tmp_path / "past.xlsx")
    assert pb.fit(tmp_path / "past.xlsx", time_unit="year").rates == pytest.approx(expected.rates)


def test_any_column_can_group_and_a_group_may_be_called_total(saved):
    text = "Oil firm,duration,verdict\nTotal,1,good\neni,2,bad\nEni,1,\nTotal,3,\n"
    groups = pb.fit(saved(text), by="oil firm").groups
    assert {name: fit.unfinished for name, fit in groups.items()} == {"Eni": 1, "Total": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("duration,verdict\n", "no studies"),
        ("duration,outcome,group\n1,good,A\n", "headed verdict. Add one, or rename 'outcome'"),
        ("duration,verdict\n1,maybe\n", "Row 2, column verdict"),
        ("duration,verdict\n1,good\n-1,bad\n", "Row 3, column duration"),
        ("duration,verdict\n1,good\n,bad\n", "Row 3.* is blank"),
        ("duration,verdict\nnever,\n", "not a time that has passed"),
        ("duration,verdict\n1 year,good\n2,bad\n", "Row 3.* has no unit"),
        ("duration;verdict\n1,200;good\n", "could mean 1200 or 1.2"),
        ("duration,verdict\n1,good\n1,5,bad\n2,bad\n", "Row 3 has 3 cells"),
        ("duration,verdict,group\n1,good,A\n2,bad,\n", "Row 3, column group.* is blank"),
        ("duration,verdict,group\n1,good,\x1b[2J\n", "control codes"),
        ("duration,verdict\n0,good\n1,bad\n", "duration of 0"),
        ("duration,verdict\n" + "".join(f"1,v{k}\n" for k in range(99)), "more further down"),
        ("duration,verdict,group\n" + "".join(f"1,,g{k}\n" for k in range(201)), "limit of 200"),
    ],
    ids=lambda text: repr(text[-25:]),
)
def test_bad_input_names_its_cause(saved, text, message):
    result = run(saved(text))
    assert result.exit_code == 2 and re.search(message, result.output)


def test_json_has_plain_numbers_with_their_intervals(saved):
    data = json.loads(run(saved("group,duration,verdict\nA,1,good\nA,3,good\n"), "--json").stdout)
    for fit in (data, data["groups"]["A"]):
        assert [fit[key] for key in ("prior", "good_rate", "bad_rate")] == [1, 0.5, 0]
        assert fit["bad_rate_interval"] == [0, None]


def test_the_row_to_paste_has_ranges_around_what_a_scenario_reads(saved):
    [row] = csv.DictReader(run(saved(CLEAN)).stdout.splitlines()[-2:])
    assert re.fullmatch(r"\d+% \([\d.]+% to \d+%\)", row["prior"])
    assert re.fullmatch(r"[\d.]+ years \([\d.]+ years? to [\d.]+ years\)", row["good time"])
    best = {heading: cell.partition(" (")[0] for heading, cell in row.items()}
    [project] = pb.from_rows([{**best, "reward": 1}], annual_discount="8%").projects
    read = (project.prior, project.good_rate, project.bad_rate)
    assert read == pytest.approx(pb.fit(saved(CLEAN)).rates, rel=0.05)


def test_a_study_column_that_repeats_gives_a_row_for_each_stage(saved):
    text = "study,duration,verdict\n" + "Lab,1y,pass\nLab,1y,fail\nField,2y,pass\n" * 2
    assert run(saved(text)).stdout.splitlines()[-3:] == [
        "name,study,duration,pass chance",
        "New project,Lab,1 year,50% (15% to 85%)",
        "New project,Field,2 years,100% (51% to 100%)",
    ]


def test_the_plot_shows_the_data_and_the_fit(saved, tmp_path):
    fit = pb.fit(saved(CLEAN))
    lines = {line.get_label(): line for line in pb.plot_fit(fit).axes[0].get_lines()}
    # The study that stopped at year 2 hands its weight to the one that went on.
    assert lines["Bad: data"].get_ydata()[-1] == pytest.approx(0.75)
    time, share = lines["Good: fit"].get_xydata()[-1]
    assert share == pytest.approx(fit.prior * (1 - 2.718281828 ** (-fit.good_rate * time)))
    text = "group,stage,duration,verdict\n$a^$,1,1,pass\n$a^$,2,0,fail\nb,1,2,\n"
    assert len(pb.plot_fit(pb.fit(saved(text))).axes) == 3
    assert run(saved(text), "--plot", str(tmp_path / "fit.svg")).exit_code == 0
    assert (tmp_path / "fit.svg").stat().st_size
