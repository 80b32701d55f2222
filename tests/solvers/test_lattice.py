import threading

import cases
import numpy as np
import pytest
import slow

import poisson_bandits as pb
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.solvers.lattice.sizes import node_counts
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value

FOUR = cases.references("four")[0].problem


@pytest.mark.parametrize("terms", [False, True])
def test_two_projects_agree_with_a_plain_chain(terms):
    rng = np.random.default_rng(4)
    for _ in range(8):
        problem = cases.ordinary(rng, 2, terms=terms)
        solution = pb.solve(problem, method="lattice")
        coarse, fine = slow.chain_value(problem, 20), slow.chain_value(problem, 40)
        assert solution.value - solution.error <= fine + 1e-12
        assert abs(2 * fine - coarse - solution.value) <= 3e-3 * problem.stake + 1e-12


def test_three_projects_with_all_the_terms_agree_with_a_plain_chain():
    rng = np.random.default_rng(5)
    for _ in range(3):
        problem = cases.ordinary(rng, 3, terms=True, alpha=rng.random())
        gap = pb.solve(problem).value - slow.extrapolated_value(problem, 7)
        assert abs(gap) <= 1e-2 * problem.stake


def test_balanced_news_is_exact():
    rng = np.random.default_rng(6)
    for _ in range(5):
        problem = cases.ordinary(rng, 6, kind=4, terms=True, alpha=rng.random())
        solution = pb.solve(problem)
        assert abs(solution.value - slow.chain_value(problem, 1)) <= solution.error < 1e-10


def test_balanced_news_reaches_twenty_projects():
    problem = cases.ordinary(np.random.default_rng(7), 20, kind=4, alpha=0.3)
    solution = pb.solve(problem)
    followed = pb.evaluate(problem, solution, paths=2**14)
    assert solution.method == "lattice"
    assert abs(solution.value - followed.value) <= followed.error


def test_known_and_dominated_projects_change_nothing():
    pair = [
        cases.risky(0.6, 10, good=2, bad=0.5),
        cases.risky(0.5, 15, good=3, bad=1),
        cases.safe(4),
    ]
    extra = [cases.safe(3.9 - k / 100) for k in range(100)] + [
        cases.risky(0.5, 4, good=1, bad=2)
    ] * 50
    small, large = (pb.solve(cases.problem(*rows, alpha=0.5)) for rows in (pair, pair + extra))
    assert (large.method, large.value, large.error) == ("lattice", small.value, small.error)


def test_every_state_is_the_same_on_any_number_of_threads():
    for problem, resolution in [(FOUR, 30), (cases.references("three")[0].problem, 130)]:
        one, *others = (
            Tables(Contest(problem), resolution, threads=n).lattice.values for n in (1, 2, 5)
        )
        assert all(np.array_equal(one, other) for other in others)


def test_rolling_tables_give_the_same_value():
    three, pair = cases.references("three")[0].problem, pb.load("example:sliding")
    for problem, resolution in [(FOUR, 33), (FOUR, 9), (three, 130), (pair, 101)]:
        whole, nodes = (
            Tables(Contest(problem), resolution),
            node_counts(Contest(problem), resolution),
        )
        for threads in (1, 2, 7):
            assert lattice_value(Contest(problem), nodes, threads=threads) == whole.value


@pytest.mark.parametrize("rates", [((1, 0), (2, 0)), ((0, 1), (0, 2))])
def test_very_long_silence_leaves_a_problem_that_solves(rates):
    problem = cases.problem(
        cases.risky(0.5, 10, good=rates[0][0], bad=rates[0][1]),
        cases.risky(0.4, 12, good=rates[1][0], bad=rates[1][1]),
        alpha=0.5,
    )
    solution = pb.solve(problem.after(explored={"A": 300, "B": 300}))
    lower, upper = solution.bounds()
    assert lower <= solution.value <= upper
    assert "nan" not in str(pb.advise(solution))


def test_a_tighter_tolerance_is_met():
    reference = cases.references("two")[25]
    solution = pb.solve(reference.problem, tol=3e-7)
    assert solution.error <= 3e-7 * reference.stake
    assert abs(solution.value - reference.value) <= solution.error + reference.uncertainty


def test_a_tolerance_that_cannot_fit_is_refused_with_one_that_can():
    with pytest.raises(pb.ToleranceError, match=r"1\.6 GB. A tol of (\S+) should") as raised:
        pb.solve(FOUR, tol=1e-8)
    assert 1e-5 < float(str(raised.value).split()[-3]) < 1e-3


def test_an_interruption_stops_every_thread():
    seen, before = [], threading.active_count()

    def interrupt(fraction):
        seen.append(fraction)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pb.solve(FOUR, tol=3e-4, threads=2, progress=interrupt)
    assert len(seen) == 1 and 0 < seen[0] < 1
    assert threading.active_count() == before


@pytest.mark.parametrize(
    "problem",
    [
        # A fast, remote long shot must not be put off for ever.
        cases.problem(
            cases.risky(0.0024, 10, good=0, bad=0.005),
            cases.risky(6.6e-8, 10, good=9080, bad=0),
            r=7.2e-4,
            alpha=1,
        ),
        # Rounding in a fast project must not hide a slow one.
        cases.problem(
            cases.risky(5.2e-8, 10, good=3230, bad=3e-4, bad_reward=-1.95),
            cases.risky(0.794, 8.9, good=0.0012, bad=0.013),
            r=0.148,
            alpha=1,
        ),
        # A patient agent's switches lie deep in the tail of the beliefs.
        cases.problem(
            cases.risky(0.475, 8.852, good=84.4, bad=0.0014, bad_reward=1.38),
            cases.risky(0.583, 10.26, good=16.4, bad=0, bad_reward=-1.33),
            r=0.0114,
            alpha=1,
        ),
    ],
)
def test_hard_corners_agree_with_the_index_theorem(problem):
    exact, lattice = pb.solve(problem), pb.solve(problem, method="lattice")
    lower, upper = lattice.bounds()
    assert abs(exact.value - lattice.value) <= exact.error + lattice.error
    assert exact.value - 1e-4 * problem.stake - 1e-9 <= lower <= exact.value + exact.error
    assert upper >= exact.value - exact.error
