import cases
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.app.form import read_form, read_upload, to_form
from poisson_bandits.app.views import fitting


@pytest.mark.parametrize("name", sorted(pb.examples().keys() - {"drugs", "heating", "wells"}))
def test_an_example_survives_the_form(name):
    problem = pb.load(f"example:{name}")
    assert read_form(to_form(problem)) == problem


def test_every_digit_survives_the_form():
    rng = np.random.default_rng(0)
    for _ in range(50):
        problem = cases.extreme(rng, 3)
        problem = problem.after(explored={problem.names[0]: 40 * rng.random()})
        assert read_form(to_form(problem)) == problem


def test_a_decimal_comma_in_one_box_does_not_change_another():
    form = {"discount_rate": "1", "projects": [{"name": "A", "prior": "1", "reward": "12.825"}]}
    form["projects"].append({"name": "B", "prior": "100%", "reward": "0,5", "bad_reward": " "})
    assert [project.reward for project in read_form(form).projects] == [12.825, 0.5]


def test_a_form_with_no_projects_is_refused():
    with pytest.raises(pb.InputError, match=r"^There are no projects"):
        read_form({"discount_rate": "1", "projects": []})


def test_only_a_table_takes_its_discount_from_the_form(tmp_path):
    form = {"annual_discount": "8%", "entanglement": "0.5", "note": "Old", "projects": []}
    table, scenario = tmp_path / "0.csv", tmp_path / "0.toml"
    table.write_text("name,prior,reward,verdict time\nA,35%,10,2 years\n")
    scenario.write_text(pb.to_toml(pb.load("example:team")))
    assert read_upload(str(table), "a.csv", form)[0] == pb.load(table, annual_discount="8%")
    assert read_upload(str(scenario), "a.toml", form)[0] == pb.load("example:team")


@pytest.mark.parametrize(
    ("name", "further"),
    [
        ("portfolio", set()),
        ("job-search", {"map"}),
        ("team", {"map", "team"}),
        ("agency", {"map", "team", "agency"}),
    ],
)
def test_views_appear_where_the_problem_fits(name, further):
    always = {"timeline", "entanglement", "history"}
    assert set(fitting(pb.load(f"example:{name}"))) == always | further
