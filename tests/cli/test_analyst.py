import csv
import json

import pytest
from click.testing import CliRunner

import poisson_bandits as pb
from poisson_bandits.cli import main

TABLE = "name,prior,reward,verdict time\n[red]old,100%,10,\n=1+1,40%,20,2 years\n"
MINE = ("mine.csv", "--annual-discount", "8%")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text(TABLE)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def test_solve_leads_with_advice_and_can_be_brief():
    assert run("solve", *MINE).stdout.startswith("Run [red]old and investigate =1+1.\n")
    brief = run("solve", "example:giving", "--brief").stdout
    assert brief == f"{pb.solve(pb.load('example:giving'))}\n"


def test_json_is_the_solution_and_in_full_has_the_advice_too():
    brief, full = (
        json.loads(run("solve", *MINE, "--json", *more).stdout) for more in ([], ["--full"])
    )
    advice = full.pop("advice")
    assert brief == full
    assert advice["gain_over_never_learning"]["value"] == pytest.approx(brief["value"] - 10)
    assert advice["ending"]["time"] is None


def test_sensitivity_saves_a_plot_and_a_table_with_no_formulas(folder):
    result = run("sensitivity", *MINE, "--csv", "out.csv", "--plot", "out.svg", "--json")
    inputs = {entry["input"]: entry for entry in json.loads(result.stdout)["inputs"]}
    rows = list(csv.DictReader((folder / "out.csv").read_text("utf-8-sig").splitlines()))
    [row] = [row for row in rows if row["input"] == "prior"]
    assert row["project"] == "'=1+1"
    assert float(row["above"]) == inputs["=1+1.prior"]["above"]["value"] == pytest.approx(0.5, 1e-3)
    assert "<svg" in (folder / "out.svg").read_text()


def test_from_new_to_the_report(folder):
    run("new", "a.xlsx")
    assert run("report", "a.xlsx", "--annual-discount", "8%", "-o", "a.html").exit_code == 0
    assert "start the study of New supplier." in (folder / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ("sensitivity", *MINE, "--csv", "./mine.csv"),
        ("sensitivity", "example:giving", "--log", "mine.csv", "--csv", "mine.csv"),
        ("report", *MINE, "-o", "link.html"),
        ("report", "example:giving", "-o", "mine.csv"),
        ("report", "mine.csv", "-o", "no-discount.html"),
    ],
)
def test_a_refused_run_changes_no_file(folder, arguments):
    (folder / "link.html").symlink_to("mine.csv")
    assert run(*arguments).exit_code == 2
    assert {path.name: path.read_text() for path in folder.iterdir()} == dict.fromkeys(
        ("mine.csv", "link.html"), TABLE
    )
