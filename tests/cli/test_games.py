import json

import pytest
from click.testing import CliRunner

from poisson_bandits.cli import main

TEAM = "team example:team --agents 4"
AGENCY = "agency example:agency --observer L=3 --observer H=1"


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)])


def test_team():
    assert "Value per head in equilibrium    12.4499" in run(TEAM).stdout
    found = json.loads(run(TEAM, "--json").stdout)
    assert (found["value"], found["share"]) == pytest.approx((12.449895408, 0.4832984692))
    assert 0 < found["error"] < 1e-11
    assert json.loads(run(TEAM, "--json", "--entanglement", 0).stdout)["gap"] == 0


def test_agency():
    assert "explores H for 0.4055 years" in run(AGENCY, "--time-unit", "year").stdout
    found = json.loads(
        run("agency example:agency --observer L=3 --json --observer", "H = 4").stdout
    )
    assert (found["regime"], found["exploration_time"]) == ("full_exploration", None)


@pytest.mark.parametrize("line", [TEAM, AGENCY])
def test_plot(line, tmp_path):
    result = run(line, "--json", "--plot", tmp_path / "plot.pdf")
    assert json.loads(result.stdout)["risky"] == "H"
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("team example:team", "--agents"),
        ("team example:team --agents 0", "agents is 0"),
        ("team example:giving --agents 2", "both uncertain"),
        (f"{TEAM} --plot plot.gif", ".png, .svg or .pdf"),
        (f"{AGENCY} --entanglement 0.5", "needs 0"),
        (f"{AGENCY} --observer L=2", "given twice"),
        ("agency example:agency --observer 3", "NAME=REWARD"),
        ("agency example:agency --observer L=1,5", "not a number"),
        ("agency example:agency --observer L=3", "'H' is missing"),
    ],
)
def test_bad_input(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
