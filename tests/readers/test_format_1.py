"""Files saved for format version 1 open whole, and give what they gave then."""

from pathlib import Path

import pytest

import poisson_bandits as pb

SAVED = Path(__file__).with_name("format_1")
YEARLY = {"annual_discount": "8%"}


@pytest.mark.parametrize(
    ("name", "options", "projects", "npv"),
    [
        ("template.csv", YEARLY, 3, 2522609.77),
        ("template.xlsx", YEARLY, 3, 2522609.77),
        ("template.toml", {}, 3, 2522609.77),
        ("template.csv", YEARLY | {"log": SAVED / "log.csv"}, 3, 2009666.59),
        ("example.toml", {}, 2, 403.578),
    ],
)
def test_a_saved_file_gives_the_same_value(name, options, projects, npv):
    problem = pb.load(SAVED / name, **options)
    assert (len(problem.projects), problem.time_unit) == (projects, "year")
    assert pb.solve(problem).npv == pytest.approx(npv, rel=5e-6)


@pytest.mark.parametrize(
    ("heading", "value"),
    [("Stage", "idea"), ("Duration", "2 years"), ("Running", "since 2019"), ("Expires", 2030)],
)
def test_a_column_that_cannot_have_its_newer_meaning_is_still_ignored(heading, value):
    row = {"name": "A", "prior": "35%", "reward": 300, "verdict time": "18 months"}
    problem = pb.from_rows([row | {heading: value}], **YEARLY)
    assert problem == pb.from_rows([row], **YEARLY)
    assert problem.remarks == (f"Columns ignored: {heading!r}.",)
