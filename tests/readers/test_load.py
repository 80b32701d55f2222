import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poisson_bandits import InputError, Problem, Project, load
from poisson_bandits.model.writing import to_toml
from poisson_bandits.readers.examples import examples

TOML = """
discount_rate = 0.12
time_unit = "year"
[[projects]]
name = "v1.2"
prior = 0.5
reward = 24
verdict_time = "6 months"
"""


@pytest.fixture
def file(tmp_path):
    def write(content=TOML):
        (tmp_path / "a.toml").write_text(content, encoding="utf-8")
        return tmp_path / "a.toml"

    return write


def test_one_form_of_discount_replaces_the_other(file):
    assert load(file(), annual_discount="8%").discount_rate == pytest.approx(math.log(1.08))
    annual = file(TOML.replace("discount_rate", "annual_discount"))
    assert load(annual, discount_rate="5%").discount_rate == 0.05


def test_another_time_unit_converts_the_file(file):
    problem = load(file(), time_unit="months")
    [project] = problem.projects
    assert problem.time_unit == "month"
    assert (problem.discount_rate, project.reward, project.good_rate) == pytest.approx(
        (0.01, 2, 1 / 6)
    )


def test_changes_replace_what_fills_the_same_field(file):
    changes = {"v1.2.bad_time": "never", "v1.2.expected_reward": "5", "entanglement": "50%"}
    problem = load(file(), changes=changes)
    assert problem.projects == (Project("v1.2", prior=0.5, reward=10, good_rate=2, bad_rate=0),)
    assert problem.entanglement == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prior = 0.5", "prior = 1.2", r"Project 1 \('v1.2'\), prior: 1.2 is not from 0 to 1"),
        ("prior = 0.5", "prior = nan", "prior: nan"),
        ("prior = 0.5", "prior = true", "prior: True is not a number"),
        ("prior = 0.5", "", "prior is missing"),
        ("prior", "pior", "Did you mean 'prior'"),
        ("time_unit", "timeunit", "Did you mean 'time_unit'"),
        ("reward = 24", "reward = 24\nentanglement = 1", r"above the first \[\[projects"),
        ("reward = 24", "reward = 24\nneeds_proof = true", "Nothing can be run"),
        ('verdict_time = "6 months"', "good_rate = -1\nbad_rate = 0", "good_rate: -1"),
        ('verdict_time = "6 months"', "good_rate = 1", "needs bad_rate, or bad_time"),
        ("[[projects]]", "[projects]", "double brackets"),
        ('"year"', "3", "time_unit is 3"),
    ],
)
def test_bad_toml(file, old, new, message):
    with pytest.raises(InputError, match=message):
        load(file(TOML.replace(old, new)))


def test_toml_needs_no_table_library():
    script = (
        "import sys, poisson_bandits as pb; pb.load('example:giving');"
        "assert not {'clevercsv', 'python_calamine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", examples())
def test_examples_are_written_back_equal(file, name):
    problem = load(f"example:{name}")
    assert load(file(to_toml(problem))) == problem


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    name=st.sampled_from(["n/a", " 1.200 ", 'a "b" \\', "# é 👩", "=1+1"]),
    prior=st.floats(0, 1),
    reward=st.floats(0, 1e9),
    rates=st.tuples(st.floats(0, 50), st.floats(0, 50)),
    silence=st.floats(0, 100),
    unit=st.sampled_from([None, "year", "Months", "round"]),
)
def test_any_problem_is_written_back_equal(
    tmp_path_factory, name, prior, reward, rates, silence, unit
):
    terms = {"bad_reward": -1.125, "attention_cost": 0.5, "needs_proof": True}
    risky = Project(
        name, prior=prior, reward=reward, good_rate=rates[0], bad_rate=rates[1], **terms
    )
    problem = Problem(
        [risky, Project.safe("safe", reward=0)],
        discount_rate=1.125,
        entanglement=prior,
        time_unit=unit,
        note="A note.",
    ).after(explored={name: silence})
    path = tmp_path_factory.getbasetemp() / "written.toml"
    path.write_text(to_toml(problem), encoding="utf-8")
    assert load(path) == problem
