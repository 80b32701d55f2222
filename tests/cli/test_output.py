"""No output lands on the wrong file, and no console or full disk gives a traceback."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from poisson_bandits.cli import main

SWEEP = "sweep example:team --over H.prior=0,1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more])


def launch(line, stdout=subprocess.PIPE, **variables):
    command = [sys.executable, "-m", "poisson_bandits", *line.split()]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | variables
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SWEEP} --csv book.xlsx", "ends in .csv"),
        (f"{SWEEP} --csv link.csv", "book.xlsx"),
        (f"{SWEEP} --csv a.png --plot a.png", "ends in .csv"),
        (f"{SWEEP} --csv old.csv --plot twin.png", "is where --"),
        ("map example:entangled --csv a.json", "ends in .csv"),
        ("sensitivity example:team --csv book.xlsx", "ends in .csv"),
        ("sensitivity example:team --csv a.csv --plot gone/a.png", "no such folder"),
        ("team example:team --agents 2 --plot book.xlsx", "ends in .png"),
        ("report example:team -o book.xlsx", "ends in .html"),
    ],
)
def test_a_slip_in_an_output_changes_no_file(folder, line, message):
    for name in ("book.xlsx", "old.csv"):
        Path(name).write_text("mine")
    Path("link.csv").symlink_to("book.xlsx")
    Path("twin.png").hardlink_to("old.csv")
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"] * 4


@pytest.mark.parametrize("name", ["a.CSV", "a.txt", "results", "alpha-0.5"])
def test_a_name_that_says_no_other_format_takes_csv(name):
    assert run(SWEEP, "--csv", name).exit_code == 0
    assert Path(name).read_text(encoding="utf-8-sig").startswith("H.prior,value")


def test_standard_output_is_an_output_too():
    with Path("a.csv").open("w") as file:
        assert b"standard output" in launch(f"{SWEEP} --json --csv a.csv", file).stderr


def test_names_print_in_any_console_encoding():
    done = launch("new 新é.csv", PYTHONIOENCODING="cp1252")
    assert done.stdout.startswith(b"Wrote \\u65b0\xe9.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_on_standard_output():
    with Path("/dev/full").open("w") as full:
        done = launch("examples", full)
    [line] = done.stderr.splitlines()
    assert (done.returncode, b"No space left" in line) == (2, True)


def test_a_template_that_cannot_be_written_leaves_nothing(folder, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert "No space left" in run("new a.csv").stderr
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("name", "word"),
    [("Łódź.csv", "Łódź.csv"), ("Pat's (2).csv", '"Pat\'s (2).csv"'), ("-a.csv", "./-a.csv")],
)
def test_the_suggested_command_suits_every_shell(name, word):
    assert f" solve {word} --" in run("new --", name).stdout
