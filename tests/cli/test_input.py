import json
import math
import shlex

import click
import pytest
from click.testing import CliRunner

from poisson_bandits import load, solve
from poisson_bandits.cli import main
from poisson_bandits.cli.scenario import scenario
from poisson_bandits.readers.templates import TEMPLATES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def loaded(*arguments):
    problems = []

    @click.command()
    @scenario
    def probe(problem):
        problems.append(problem)

    probe.main(arguments, standalone_mode=False)
    return problems[0]


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_templates_agree_under_the_command_that_new_prints(template):
    problems = set()
    for name in ("my options.csv", "options.xlsx", "options.toml"):
        printed = run("new", name, *["--template", template] * (template != "choice")).stdout
        _, subcommand, *arguments = shlex.split(printed.splitlines()[-1])
        assert subcommand == "solve"
        problem = loaded(*arguments)
        problems.add((problem, problem.money_unit, problem.quoted, problem.remarks))
    [(problem, _, _, remarks)] = problems
    assert ("studies" in problem.terms, remarks) == (template != "news", ())
    assert solve(problem).value > problem.never_learning


@pytest.mark.parametrize(
    ("name", "message"),
    [("mine.csv", "already exists"), ("a.pdf", ".xlsx"), ("gone/a.csv", "No such file")],
)
def test_new_refuses_and_leaves_the_folder_as_it_was(folder, name, message):
    (folder / "mine.csv").write_text("mine")
    result = run("new", name)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


def test_options_go_through_the_parsers_and_the_log_comes_last(folder):
    (folder / "log.csv").write_text('project,duration\n"Bednets, Togo",6 months\n')
    options = "--entanglement 50% --discount-rate 0,1 --set 'Bednets, Togo.prior=40%' --log log.csv"
    changes = {"entanglement": 0.5, "discount_rate": 0.1, "Bednets, Togo.prior": 0.4}
    expected = load("example:giving").replace(changes).after(explored={"Bednets, Togo": 0.5})
    problem = loaded("example:giving", *shlex.split(options))
    assert (problem, problem.remarks[-1]) == (expected, "Times count from now.")


def test_set_is_read_in_the_units_of_its_column():
    run("new", "a.csv")
    options = "--annual-discount 8% --time-unit month --set 'New supplier.reward=240000'"
    assert loaded("a.csv", *shlex.split(options)).project("New supplier").reward == 20_000


def test_set_needs_a_value():
    with pytest.raises(click.BadParameter, match=r"H\.prior=0\.4"):
        loaded("example:giving", "--set", "prior")


def test_the_options_of_the_wider_model():
    options = "--horizon '30 months' --run-slots all --study-slots 2 --running 'Heat pump'"
    problem = loaded("example:heating", *shlex.split(options))
    assert (problem.horizon, problem.run_slots, problem.study_slots) == (2.5, math.inf, 2)
    assert [project.name for project in problem.projects if project.running] == ["Heat pump"]


@pytest.mark.parametrize(
    ("key", "values", "cells"),
    [
        ("Heat pump.Test rig.cost", "0:90k:2", ["0", "90"]),
        ("Geothermal well.duration", "6 months,2 years", ["0.5 years", "24 months"]),
        ("Heat pump.Heat survey.pilot", "no,yes", ["no", "yes"]),
        ("study_slots", "1,all", ["1", "all"]),
    ],
)
def test_a_sweep_gives_what_set_gives(key, values, cells):
    swept = run("sweep", "example:heating", "--over", f"{key}={values}", "--json").stdout
    values = [cell["value"] for cell in json.loads(swept)["cells"]]
    assert values == [solve(loaded("example:heating", "--set", f"{key}={x}")).value for x in cells]
    assert values[0] != values[1]


def test_an_ignored_column_is_named_once_and_first(folder):
    (folder / "a.csv").write_text("name,prior,Margin,Owner\nA,1,5,Sales")
    arguments = ("solve", "a.csv", "--annual-discount", "8%", "--column", "Margin=reward")
    text, data = run(*arguments), run(*arguments, "--json")
    assert text.stdout.startswith("Columns ignored: 'Owner'.") and "Owner" not in text.stderr
    assert "Columns ignored: 'Owner'." in data.stderr
