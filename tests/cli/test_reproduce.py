import csv
import itertools
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from poisson_bandits.cli import main
from poisson_bandits.paper import reproduce


def run(*arguments):
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments)])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "new" / "paper"
    result = run("--out", folder, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), folder


def rows(whole, name):
    with (whole[1] / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_everything_holds(whole):
    report, folder = whole
    assert report["passed"]
    assert all(c["worst_discrepancy"] <= c["allowed"] for c in report["checks"])
    assert [c["cases"] for c in report["checks"]] == [c.cases for c in reproduce.CHECKS]
    assert all(remark["confirmed"] for remark in report["remarks"])
    assert sorted(report["files"]) == sorted(map(str, folder.iterdir()))
    for data in folder.glob("*.csv"):
        assert data.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert data.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "sequence"), [("figure-2", ["HH", "HL"]), ("figure-3", ["HL", "LL", "LH", "HH"])]
)
def test_timelines_follow_the_text(whole, name, sequence):
    stages = (row["run"] + row["investigate"] for row in rows(whole, name))
    assert [stage for stage, _ in itertools.groupby(stages)] == sequence


def test_the_curves_have_the_known_values(whole):
    # At the classical cutoff of 1/4 the gain is p (R_H - R_L) 5/6, over 11.25.
    [gain] = (
        float(row["gain"])
        for row in rows(whole, "figure-1")
        if (row["news"], row["discount_rate"], row["H.prior"]) == ("good", "1.0", "0.25")
    )
    assert gain == pytest.approx(0.25 * 5 * 5 / 6 / 11.25)
    payoffs = [float(row["value"]) for row in rows(whole, "entanglement")]
    assert payoffs[29] > payoffs[30] == pytest.approx(payoffs[-1]) == 37 / 3
    assert max(float(row["gap"]) for row in rows(whole, "team-gap")) == pytest.approx(2 / 9)


def test_a_failed_check_is_shown_with_its_counterexample(monkeypatch):
    [check] = (check for check in reproduce.CHECKS if check.result == "Proposition A")
    monkeypatch.setattr(reproduce, "CHECKS", [check, replace(check, statement=lambda problem: 1)])
    monkeypatch.setattr(reproduce, "REMARKS", [])
    result = run()
    assert result.exit_code == 1
    for words in ("holds", "FAILS", "Proposition A fails at alpha=0", "1 of 2 checks hold"):
        assert words in result.stdout


def test_an_unconfirmed_counterexample_is_a_failure(monkeypatch):
    remark = reproduce.REMARKS[0]
    repaired = replace(remark, problem=remark.problem.replace({"H.reward": 1.1}))
    monkeypatch.setattr(reproduce, "CHECKS", [])
    monkeypatch.setattr(reproduce, "REMARKS", [repaired])
    result = run()
    assert (result.exit_code, "NOT CONFIRMED" in result.stdout) == (1, True)


def test_bad_options_are_refused(tmp_path):
    (taken := tmp_path / "notes").write_text("mine")
    for arguments, words in [
        (("--out", taken), "Cannot make the folder"),
        (("--seed", -1), "seed"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, words in result.stderr) == (2, True)
    assert taken.read_text() == "mine"
