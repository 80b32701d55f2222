import dataclasses
import math

import numpy as np
import pytest

import poisson_bandits as pb

GOOD = {"prior": 0.4, "reward": 10, "good_rate": 2, "bad_rate": 0.5}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"prior": 1.2}, ["prior is 1.2", "from 0 to 1"]),
        ({"prior": "0.4"}, ["prior is '0.4'", "not a number"]),
        ({"prior": True}, ["prior is True", "not a number"]),
        ({"reward": math.nan}, ["reward is nan", "finite"]),
        ({"reward": math.inf}, ["reward is inf", "finite"]),
        ({"reward": 10**400}, ["beyond the limit"]),
        ({"good_rate": -1}, ["good_rate is -1", "0 or more"]),
        ({"bad_rate": None}, ["bad_rate is missing", "0 for never"]),
        ({"bad_reward": 11}, ["reward is 10", "bad_reward of 11", "swap"]),
        ({"attention_cost": -0.1}, ["attention_cost is -0.1", "0 or more"]),
        ({"needs_proof": "no"}, ["needs_proof is 'no'", "true or false"]),
    ],
)
def test_a_bad_field_is_named_with_its_project_value_and_remedy(change, words):
    with pytest.raises(pb.InputError) as raised:
        pb.Project("Pilot", **GOOD | change)
    for word in ["Project 'Pilot'", *words]:
        assert word in str(raised.value)


@pytest.mark.parametrize("name", ["", "  ", 3, "two\nlines", "\x1b[31mred"])
def test_a_name_is_one_line_of_text(name):
    with pytest.raises(ValueError, match="name"):
        pb.Project(name, **GOOD)


def test_a_known_project_needs_no_rates_and_may_lose_money():
    assert pb.Project.safe("idle", reward=-3).expected_reward == -3
    assert pb.Project("dud", prior=0, reward=5, bad_reward=1).expected_reward == 1


def test_numpy_numbers_give_an_equal_and_immutable_project():
    project = pb.Project("A", **{key: np.float64(value) for key, value in GOOD.items()})
    assert {project} == {pb.Project("A", **GOOD)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        project.prior = 0.5
