import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import poisson_bandits as pb
from poisson_bandits.cli import main


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize("name", [name for name in pb.examples() if name != "portfolio"])
def test_every_example_solves_to_strict_json(name):
    answer = strict_json(run("solve", f"example:{name}", "--json").stdout)
    solution = pb.solve(pb.load(f"example:{name}"))
    for key in ("value", "error", "npv", "method"):
        assert answer[key] == getattr(solution, key)
    assert answer["plan"][0]["start"] == 0
    assert answer["method"] == "tree" or answer["plan"][-1]["end"] is None


def test_options_override_the_file():
    answer = strict_json(run("solve", "example:entangled", "--entanglement", "0", "--json").stdout)
    assert (answer["method"], answer["value"]) == ("two_risky", pytest.approx(9.5))


def test_a_printed_example_is_a_scenario_file(tmp_path):
    assert "example:giving " in run("examples").stdout
    path = tmp_path / "mine.toml"
    path.write_text(run("examples", "giving").stdout, encoding="utf-8")
    assert pb.load(path) == pb.load("example:giving")


def test_simulate_and_compare_print_for_people_and_for_programs():
    arguments = "simulate", "example:giving", "--paths", "500", "--seed", "3", "--histories", "1"
    expected = pb.simulate(pb.load("example:giving"), paths=500, seed=3, histories=1)
    assert run(*arguments).stdout == f"{expected}\n"
    assert strict_json(run(*arguments, "--json").stdout)["mean"] == expected.mean
    assert "Value of disentanglement: 0.499" in run("compare", "example:giving").stdout
    policies = strict_json(run("compare", "example:giving", "--json").stdout)["policies"]
    assert list(policies) == ["optimal", "gittins", "myopic", "uniform"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "example:givng"], "Did you mean 'giving'"),
        (["solve", "example:giving", "--tol", "0"], "tol is 0"),
        (["solve", "example:giving-six", "--tol", "1e-9"], "should work"),
        (["solve", "example:giving", "--method", "gittins"], "does not cover"),
        (["simulate", "example:giving", "--policy", "greedy"], "Unknown policy"),
    ],
)
def test_bad_input_exits_with_status_2_and_one_message(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["new", "options.csv"]])
def test_help_and_a_template_load_no_heavy_library(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "poisson_bandits", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "numba", "matplotlib", "rich", "shiny"}
