import dataclasses

import pytest
from cases import problem, risky, safe

import poisson_bandits as pb
from poisson_bandits.model import terms


def test_every_field_is_classified():
    for kind, own in (
        (pb.Study, terms.STUDY_TERMS),
        (pb.Project, terms.PROJECT_TERMS),
        (pb.Problem, terms.PROBLEM_TERMS),
    ):
        for field in dataclasses.fields(kind):
            assert sum(field.name in names for names in (terms.LABELS, terms.CORE, own)) == 1, (
                field.name
            )


def test_a_problem_knows_its_terms():
    assert problem(safe(1)).terms == frozenset()
    given = problem(safe(1), risky(0.5, 3, good=1, bad=0, needs_proof=True), alpha=0.5)
    assert given.terms == {"good_rate", "needs_proof", "entanglement"}


@pytest.mark.parametrize(
    "use",
    [
        pb.solve,
        pb.cutoff,
        lambda given: pb.solve(given, method="lattice"),
        lambda given: pb.evaluate(given, "myopic"),
        lambda given: pb.solve_team(given, agents=2),
        lambda given: pb.policy_map(given),
        lambda given: pb.best_entanglement(given, {0: 1, 1: 0}),
    ],
)
def test_a_term_that_nothing_lists_makes_everything_step_aside(use):
    given = problem(safe(1), risky(0.5, 3, good=1, bad=0))
    vars(given)["terms"] |= {"novelty"}
    with pytest.raises(pb.InputError, match="it has novelty"):
        use(given)
