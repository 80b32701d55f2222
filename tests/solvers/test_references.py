"""The guarantees, against values from an independent prototype."""

import cases
import pytest
from audit import DEFAULT_TOL, allowed

import poisson_bandits as pb

SMALL = cases.references("safe", "two", "terms")
LARGE = cases.references("three", "four", "five", "six")


def group(reference):
    return reference.group


def check_value(reference, solution):
    problem = reference.problem
    assert problem.stake == pytest.approx(reference.stake, rel=1e-5)
    assert abs(solution.value - reference.value) <= solution.error + reference.uncertainty
    size = sum(project.uncertain for project in problem.projects)
    assert solution.error <= allowed(problem, DEFAULT_TOL[size])


@pytest.mark.parametrize("method", [None, "lattice"])
@pytest.mark.parametrize("reference", SMALL, ids=group)
def test_up_to_two_projects(reference, method):
    solution = pb.solve(reference.problem, method=method)
    check_value(reference, solution)
    lower, upper = solution.bounds()
    assert lower - reference.uncertainty <= reference.value <= upper + reference.uncertainty
    assert upper - lower <= 3e-3 * reference.stake
    assert solution.confidence is None
    loss = reference.value - pb.evaluate(reference.problem, solution).value
    assert loss <= 3e-5 * reference.stake + reference.uncertainty
    assert len(solution.plan) <= 12


@pytest.mark.parametrize("reference", LARGE, ids=group)
def test_three_to_six_projects(reference):
    solution = pb.solve(reference.problem, method="lattice")
    check_value(reference, solution)
    assert len(solution.plan) <= 12


@pytest.mark.parametrize("reference", LARGE[::4], ids=group)
def test_the_policy_of_a_large_lattice_earns_its_value(reference):
    solution = pb.solve(reference.problem)
    lower, upper = solution.bounds()
    assert lower - reference.uncertainty <= reference.value <= upper + reference.uncertainty
    assert lower >= reference.value - 5e-3 * reference.stake
