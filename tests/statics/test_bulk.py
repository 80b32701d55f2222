import itertools
import warnings

import cases
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.statics.bulk import OUTPUTS
from poisson_bandits.statics.sweep import SweepWarning

CORNERS = {
    "B.prior": [0, 1e-300, 0.4, 0.995, 1 - 1e-15, 1, 1.5, np.nan],
    "B.reward": [-1, 0, 10, 15, 1e61],
    "B.bad_reward": [-2, 0, 10, 12],
    "B.good_rate": [0, 2, -1],
    "B.bad_rate": [0, 3],
    "entanglement": [0, 0.5, 1],
}


def assert_equals_solve(problem, over):
    over = {key: [float(value) for value in values] for key, values in over.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SweepWarning)
        data = pb.sweep(problem, over, outputs=OUTPUTS)
    columns = (data[name].values.ravel() for name in (*OUTPUTS, "failure"))
    for cell, *found in zip(itertools.product(*over.values()), *columns, strict=True):
        value, error, npv, stake, failure = found
        try:
            solution = pb.solve(problem.replace(dict(zip(over, cell, strict=True))))
        except pb.InputError as refusal:
            assert failure == str(refusal)
            assert np.isnan([value, error, npv, stake]).all()
            continue
        assert failure == ""
        assert abs(value - solution.value) <= solution.error / 10 + 4e-16 * abs(value), cell
        assert error == pytest.approx(solution.error, rel=1e-9, abs=0), cell
        assert stake == pytest.approx(solution.problem.stake, rel=1e-9, abs=0), cell
        assert npv == value / solution.problem.discount_rate


def test_corners_and_invalid_cells():
    assert_equals_solve(cases.problem(cases.safe(10), cases.risky(0.5, 15, good=2, bad=1)), CORNERS)


@pytest.mark.parametrize("seed", range(24))
def test_random_problems(seed):
    rng = np.random.default_rng(seed)
    if seed % 3:
        problem = cases.ordinary(rng, 2, alpha=0, kind=seed % 5, safe=seed % 4 == 0)
    else:
        problem = cases.extreme(rng, 1)
    first, last = problem.names[-2:]
    over = {
        f"{first}.prior": [0, 1, rng.random()] if seed % 3 else [1],
        f"{last}.prior": [0, 1, *rng.random(3)],
        f"{last}.reward": [problem.project(first).reward, *rng.uniform(4, 30, 2)],
        "discount_rate": [0, 0.01, 3],
    }
    assert_equals_solve(problem, over)


def test_a_belief_keeps_its_digits_unless_it_is_swept():
    problem = cases.problem(
        cases.safe(10), cases.risky(0.5, 15, good=0, bad=1, bad_reward=-1e30)
    ).after(explored={"B": 70})
    assert_equals_solve(problem, {"entanglement": [0, 0.5]})
    assert_equals_solve(problem, {"B.prior": [problem.project("B").prior]})


@pytest.mark.parametrize("example", ["team", "two-good-news"])
def test_no_problem_is_built_and_threads_do_not_matter(example, monkeypatch):
    problem = pb.load(f"example:{example}")
    last = pb.solve(problem.replace({"H.prior": 0.9, "discount_rate": 2})).value
    monkeypatch.delattr(pb.Problem, "replace")
    over = {"H.prior": np.linspace(0, 0.9, 300), "discount_rate": np.linspace(0.1, 2, 301)}
    data = pb.sweep(problem, over, threads=3, tol=1e-6)
    assert data.identical(pb.sweep(problem, over, threads=1, tol=1e-6))
    assert data.value.values[-1, -1] == pytest.approx(last, rel=1e-14)
