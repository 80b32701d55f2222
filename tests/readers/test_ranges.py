import numpy as np
import pytest

import poisson_bandits as pb

TEN = {"annual_discount": "10%"}
ROW = {"name": "A", "prior": "30%", "reward ($m per year)": 5, "duration": "6 months"}
TOML = """\
annual_discount = "10% (8% to 12%)"

[[projects]]
name = "A"
prior = 0.3
prior_low = 0.2
prior_high = 0.4
reward = 5
reward_range = [3, 8]

[[projects.studies]]
name = "Lab"
duration = "1 year (6 months to 2 years)"
"""


@pytest.mark.parametrize(
    ("given", "key", "ends"),
    [
        ({"prior": "30% (20% to 40%)"}, "prior", (0.2, 0.4)),
        ({"prior": "30% [20-40%]"}, "prior", (0.2, 0.4)),
        ({"prior": "30% ± 10%"}, "prior", (0.2, 0.4)),
        ({"prior range": "20% to 40%"}, "prior", (0.2, 0.4)),
        ({"prior low": "20%", "Prior (high)": 0.4}, "prior", (0.2, 0.4)),
        ({"prior high": "40%"}, "prior", (0.3, 0.4)),
        ({"reward ($m per year)": "5 ± 20%"}, "reward", (4, 6)),
        ({"reward range": "-1 to 8", "bad reward ($m per year)": -2}, "reward", (-1, 8)),
        ({"duration": "6 months (3 months to 1 year)"}, "study 1.duration", (0.25, 1)),
        ({"study cost ($k)": 200, "study cost low": 100}, "study 1.cost", (0.1, 0.2)),
        ({"study cost ($k)": "200 (100 to 400)"}, "study 1.cost", (0.1, 0.4)),
        ({"power (%)": 80, "power min": 70, "power max": 90}, "study 1.pass_if_good", (0.7, 0.9)),
    ],
)
def test_a_range_is_kept_beside_the_best_guess(given, key, ends):
    assert dict(pb.from_rows([ROW | given], **TEN).ranges) == {f"A.{key}": pytest.approx(ends)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"prior": "20% to 40%"}, "no best guess"),
        ({"prior": "50% (20% to 40%)"}, "outside its range"),
        ({"prior": "30% (20% to 140%)"}, "not from 0 to 1"),
        ({"prior": "30% (20% to 40%)", "prior low": "10%"}, "given twice"),
        ({"launch cost low": 3}, "part of a range"),
        ({"power": "80% (5% to 90%)", "false positive": "10%"}, "at an end of its range"),
    ],
)
def test_a_bad_range_is_one_fault(given, message):
    with pytest.raises(pb.InputError, match=message) as caught:
        pb.from_rows([ROW | given], **TEN)
    assert len(caught.value.faults) == 1


def test_toml_has_ranges_and_writes_them_back(saved):
    problem = pb.load(saved(TOML, "a.toml"))
    assert dict(problem.ranges) == {
        "annual_discount": (0.08, 0.12),
        "A.prior": (0.2, 0.4),
        "A.reward": (3, 8),
        "A.Lab.duration": (0.5, 2),
    }
    assert pb.load(saved(pb.to_toml(problem), "b.toml")) == problem


@pytest.mark.parametrize("staged", [False, True])
def test_the_rows_of_a_fit_can_be_pasted(saved, staged):
    rng = np.random.default_rng(20)
    past = [
        {"verdict": verdict, "duration (years)": rng.exponential()}
        | (
            {"phase": f"Phase {k % 2 + 1}", "duration (years)": rng.uniform(1, 1.2)}
            if staged
            else {}
        )
        for k, verdict in enumerate(rng.choice(["good", "bad"], 60))
    ]
    fit = pb.fit(past)
    header, *rows = str(fit).partition("beside the payoffs:\n")[2].splitlines()
    problem = pb.load(saved("\n".join([f"{header},reward", *(f"{row},9" for row in rows)])), **TEN)
    key, ends = "prior", fit.prior_interval
    if staged:
        key, ends = "Phase 2.pass_chance", fit.stages[1].pass_chance_interval
    assert problem.projects[0].prior == pytest.approx(fit.prior, abs=0.01)
    assert problem.ranges[f"New project.{key}"] == pytest.approx(ends, abs=0.005)
    assert len(problem.ranges) == 3 + staged
