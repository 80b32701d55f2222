import cases
import numpy as np
import pytest

import poisson_bandits as pb


def check(problem, result, points):
    for i, j in points:
        priors = {f"{result.x}.prior": result.priors[i], f"{result.y}.prior": result.priors[j]}
        solution = pb.solve(problem.replace(priors))
        assert abs(result.value[i, j] - solution.value) <= result.error + solution.error
        if not result.tied[i, j] and not solution.ties:
            first = solution.plan[0]
            assert result.run[i, j] in first.run
            assert result.investigate[i, j] in (first.investigate or [""])


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_solve(seed):
    rng = np.random.default_rng(seed)
    problem = cases.ordinary(rng, 2, terms=seed % 3 == 0, safe=seed % 4 == 0)
    result = pb.policy_map(problem, size=40)
    assert result.error < 1e-3 * result.value.max()
    check(problem, result, rng.integers(40, size=(5, 2)))


@pytest.mark.parametrize("rate", [1e-3, 0.3, 70, 900])
@pytest.mark.parametrize(
    ("rows", "alpha"),
    [
        ([cases.risky(0.5, 10, good=2, bad=0.5), cases.risky(0.5, 15, good=3, bad=1)], 0),
        ([cases.risky(0.5, 10, good=0, bad=2), cases.risky(0.5, 20, good=1, bad=1.001)], 0),
        ([cases.risky(0.5, 10, good=2, bad=2), cases.risky(0.5, 15, good=1, bad=1)], 0),
        ([cases.risky(0.5, 10, good=0, bad=0), cases.risky(0.5, 20, good=0.3, bad=0)], 0),
        ([cases.safe(15), cases.risky(0.5, 15, good=0.6, bad=0.5)], 1),
        ([cases.safe(15), cases.risky(0.5, 25, good=1, bad=3, bad_reward=-2)], 0.4),
    ],
)
def test_the_error_covers_every_point(rows, alpha, rate):
    problem = cases.problem(*rows, r=rate, alpha=alpha)
    result = pb.policy_map(problem, size=50)
    stated = {f"A.{rate}": getattr(rows[0], rate) for rate in ("good_rate", "bad_rate")}
    exact = pb.sweep(
        problem.replace({"A.prior": 0.5, **stated}),
        {"A.prior": result.priors, "B.prior": result.priors},
    )
    assert abs(exact.value - result.to_xarray().value).max() <= result.error


def test_other_projects():
    problem = cases.problem(
        cases.risky(0.5, 10, good=2, bad=0),
        cases.risky(0.4, 12, good=1, bad=0.2),
        cases.risky(0.3, 15, good=1, bad=1),
        alpha=0.4,
    )
    check(problem, pb.policy_map(problem, "C", "A", size=6), [(0, 5), (2, 3), (4, 1)])
    dominated = cases.problem(
        cases.safe(11), cases.risky(0.5, 10, good=2, bad=0), cases.risky(0.4, 15, good=1, bad=0)
    )
    result = pb.policy_map(dominated, size=6)
    assert (result.value == result.value[0]).all()
    check(dominated, result, [(0, 5), (5, 1)])


def test_twins_tie_on_the_diagonal_alone():
    result = pb.policy_map(
        cases.problem(
            cases.risky(0.5, 10, good=1, bad=0), cases.risky(0.5, 10, good=1, bad=0), alpha=1
        ),
        size=20,
    )
    assert (result.run_tied == np.eye(20)).all()
    assert (result.run[3, 2], result.run[2, 3]) == ("A", "B")


def test_nothing_is_investigated_where_no_verdict_could_matter():
    result = pb.policy_map(
        cases.problem(
            cases.risky(0.5, 5, good=1, bad=0), cases.risky(0.5, 10, good=1, bad=0, bad_reward=6)
        ),
        size=5,
    )
    assert list(result.regions()) == [("B", "")]
    assert not result.tied.any()


def test_order_does_not_matter():
    problem = pb.load("example:entangled")
    turned = pb.Problem(problem.projects[::-1], discount_rate=1, entanglement=0.5)
    first, second = pb.policy_map(problem, size=30), pb.policy_map(turned, size=30)
    assert first.to_xarray().identical(second.to_xarray().transpose())
    assert pb.policy_map(problem, y="L", size=2).x == "H"


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (3, {}, "two different projects"),
        (2, {"x": "A", "y": "A"}, "two different projects"),
        (2, {"x": "Z"}, "Unknown project"),
        (2, {"size": 1}, "2 or more"),
        (2, {"size": 10**6}, "limit"),
        (6, {"x": "A", "y": "B"}, "too large"),
    ],
)
def test_bad_input(size, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.policy_map(cases.problem(*[cases.risky(0.5, 10, good=1, bad=0)] * size), **options)
