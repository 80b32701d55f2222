import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import poisson_bandits as pb
from poisson_bandits.cli import main


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, line)


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_sweep_reports_failures_and_keeps_the_rest():
    result = run("sweep example:team --over entanglement=0:1:11 --over H.prior=60%,2")
    table = rows(result.stdout)
    assert (result.exit_code, len(table), table[6]["entanglement"]) == (0, 22, "0.3")
    assert float(table[10]["value"]) == pytest.approx(12.1699313)
    assert table[11]["value"] == "" and "prior is 2" in table[11]["failure"]
    assert "11 of 22 cells failed" in result.stderr


def test_sweep_of_linked_keys_and_of_a_name_like_a_formula():
    problem = pb.load("example:team").replace({"H.name": "=1+1"})
    Path("s.toml").write_text(pb.to_toml(problem))
    run("sweep s.toml --over =1+1.prior=0.9 --output run --csv out.csv")
    assert Path("out.csv").read_text("utf-8-sig") == "'=1+1.prior,run,failure\n0.9,'=1+1,\n"
    found = run("sweep example:team --over H.good_rate=H.bad_rate=5 --entanglement 0 --json")
    assert json.loads(found.stdout)["cells"][0]["value"] == pytest.approx(12.5)


def test_sweep_games():
    table = rows(run("sweep example:team --over agents=1:100:3:log --output gap").stdout)
    assert [row["agents"] for row in table] == ["1", "10", "100"]
    assert float(table[0]["gap"]) == 0 < float(table[1]["gap"])
    table = rows(run("sweep example:agency --observer L=1 --over observer_rewards.H=9").stdout)
    assert table[0]["regime"] == "blocking"


def test_map():
    found = json.loads(run("map example:entangled -x H --size 4 --json --csv map.csv").stdout)
    table = rows(Path("map.csv").read_text("utf-8-sig"))
    assert (table[1]["H.prior"], table[1]["L.prior"]) == ("0.125", "0.375")
    assert float(table[1]["value"]) == found["value"][0][1]
    assert "Share of the map" in run("map example:entangled --size 4").stdout


def test_entanglement():
    typed = run("entanglement example:team --cost 0=1 --cost 50%=0.3 --cost 1=0 --json").stdout
    assert json.loads(typed)["entanglement"] == 0.5
    Path("costs.csv").write_text("Level;Cost\r\n0;1\r\n0,5;0,3\r\n1;0\r\n", "utf-8-sig")
    assert run("entanglement example:team --costs costs.csv --json").stdout == typed


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("plot plan example:sliding -o p.png", b"\x89PNG"),
        ("plot history example:sliding -o p.svg", b"<?xml"),
        ("plot map example:sliding --size 20 -o p.pdf", b"%PDF"),
        ("plot sweep example:team --over H.prior=0:1:5 -o p.svg", b"<?xml"),
        ("sweep example:team --over H.prior=0:1:5 --plot p.svg", b"<?xml"),
    ],
)
def test_plot(line, start):
    assert run(line).exit_code == 0
    if line.startswith("plot"):
        assert json.loads(run(f"{line} --json").stdout) == {"path": line.split()[-1]}
    assert Path(line.split()[-1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep example:team --over entanglement", "Write KEY="),
        ("sweep example:team --over entanglement=0:1:0.1", "Write KEY="),
        ("sweep example:team --over entanglement=0,x", "'x'"),
        ("sweep example:team --over discount_rate=0:1:3:log", "above 0"),
        ("sweep example:team --over H.prior=0:1:99999999999", "limit"),
        ("sweep example:team --over H.prior=0 --over H.prior=1", "twice"),
        ("sweep example:team --over agents=1.5", "whole number"),
        ("sweep example:team --over H.prior=0,1 --csv no/out.csv", "Cannot write"),
        ("sweep example:team --over H.prior=0:1:0", "has no values"),
        (
            "sweep example:team --over H.prior=0.5 --plot p.png",
            "--set",
        ),
        ("solve example:team --sheet A", "Only a workbook"),
        ("plot plan example:team -o p.gif", ".png, .svg or .pdf"),
        ("map example:giving-six", "two different projects"),
        ("entanglement example:team", "either"),
        ("entanglement example:team --cost 0=1+1", "1+1"),
        ("entanglement example:team --cost 0=1 --cost 0.0=2", "twice"),
        ("entanglement example:team --costs none.csv", "none.csv"),
    ],
)
def test_bad_input(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


MONTHS = "name,prior,reward,verdict time\nOld,100%,1200,\nNew,35%,3000,18 months\n"


@pytest.mark.parametrize(
    ("heading", "options", "key", "values"),
    [
        ("reward", "--annual-discount 8%", "New.reward", ["3000", "4000"]),
        ("reward", "", "annual_discount", ["4%", "8%"]),
        ("reward", "--annual-discount 8%", "discount_rate", ["8%/year", "1%/month"]),
        ("reward", "--annual-discount 8%", "New.verdict_time", ["6mo", "2yr", "never"]),
        ("reward", "--annual-discount 8% --log log.csv", "New.prior", ["0.2", "0.3"]),
        ("expected reward", "--annual-discount 8%", "New.prior", ["20%", "30%"]),
    ],
)
def test_over_reads_as_set_does(heading, options, key, values):
    table = MONTHS.replace("reward", heading)
    if "--log" in options:  # so that silence moves the chance
        table = table.replace("verdict time", "bad time,good time").replace(",18", ",never,18")
    Path("m.csv").write_text(table)
    Path("log.csv").write_text("project,duration\nNew,6 months\n")
    swept = run(
        f"sweep m.csv {options} --over {key}={','.join(values)} --output npv --output value --json"
    )
    swept = json.loads(swept.stdout)
    for cell, value in zip(swept["cells"], values, strict=True):
        one = json.loads(run(f"solve m.csv {options} --set {key}={value} --json").stdout)
        assert (cell["npv"], cell["value"]) == pytest.approx((one["npv"], one["value"]))
    assert ("expected reward of New is held" in swept.get("remarks", "")) == (heading != "reward")


def test_a_plain_sweep_reads_only_a_few_cells(monkeypatch):
    from poisson_bandits.readers.load import Source

    read, calls = Source.problem, []
    monkeypatch.setattr(Source, "problem", lambda *given: calls.append(1) or read(*given))
    line = "sweep example:team --over H.prior=0%:100%:99 --over discount_rate=0.1:9:70:log"
    assert len(rows(run(line).stdout)) == 99 * 70
    assert len(calls) < 30


def test_an_example_as_json():
    assert len(json.loads(run("examples giving --json").stdout)["projects"]) == 2
