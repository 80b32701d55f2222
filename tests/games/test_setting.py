import pytest

import poisson_bandits as pb

GAMES = [
    lambda problem: pb.solve_team(problem, agents=2),
    lambda problem: pb.solve_agency(problem, observer_rewards={"L": 3, "H": 1}),
]
EXAMPLE = pb.load("example:agency")
pytestmark = pytest.mark.parametrize("game", GAMES, ids=["team", "agency"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"L.prior": 0.9, "L.good_rate": 1, "L.bad_rate": 0}, "'L' and 'H' are both uncertain"),
        ({"H.prior": 1, "H.good_rate": 0}, "'L' and 'H' are both known"),
        ({"H.bad_rate": 0.5}, "'H' has bad_rate 0.5"),
        ({"H.good_rate": 0, "H.bad_rate": 1}, "'H' has good_rate 0.0.*'H' has bad_rate 1.0"),
        ({"H.attention_cost": 2}, "'H' has attention_cost 2"),
        ({"H.needs_proof": True}, "'H' has needs_proof"),
        ({"H.prior": 1, "H.bad_reward": 5}, "'H' has bad_reward 5"),
        ({"L.prior": 0, "L.needs_proof": True}, "'L' has needs_proof"),
    ],
)
def test_a_misfit_is_named(game, changes, message):
    with pytest.raises(pb.InputError, match=message):
        game(EXAMPLE.replace(changes))


def test_two_projects_are_needed(game):
    with pytest.raises(pb.InputError, match="This problem has 3"):
        game(pb.Problem([*EXAMPLE.projects, pb.Project.safe("M", reward=0)], discount_rate=1))
    with pytest.raises(pb.InputError, match="Give a Problem"):
        game("example:team")


def test_row_order_does_not_matter(game):
    assert game(pb.Problem(EXAMPLE.projects[::-1], discount_rate=1)).to_dict() == (
        game(EXAMPLE).to_dict()
    )
