import itertools
import math
import pickle
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import expit, logit

import poisson_bandits as pb
from poisson_bandits.paper.replies import observer_reply, step


def agency(low, high, s, h, rate, r, prior, bad=0):
    """The Doer gets low and high from the safe and a good risky project, the Observer s and h."""
    risky = pb.Project("H", prior=prior, reward=high, good_rate=rate, bad_rate=0, bad_reward=bad)
    problem = pb.Problem([pb.Project.safe("L", reward=low), risky], discount_rate=r)
    return pb.solve_agency(problem, observer_rewards={"L": s, "H": h})


def values(found):
    return (
        found.observer_value,
        found.doer_value,
        found.observer_committed_value,
        found.doer_first_best,
    )


def random_game(seed):
    rng = np.random.default_rng(seed)
    high, h, rate, r = 1 + math.exp(rng.uniform(-1.5, 1)), *np.exp(rng.uniform(-1, 1, 3))
    s = h * rng.choice([0, rng.uniform(0, 0.4), rng.uniform(0.4, 1), rng.uniform(1, 3)])
    return 1.0, high, s, h, rate, r, expit(logit(1 / high) + rng.uniform(-1.5, 1.5))


@pytest.mark.parametrize(
    ("case", "regime", "expected"),
    [
        ((1, 2, 3, 1, 1, 1, 0.6), "stop_at_cutoff", (1.9333333333, 1.2, 2.6, 1.3333333333)),
        ((1, 2, 1, 4, 1, 1, 0.75), "blocking", (3, 1.5, 3.0138888889, 1.5416666667)),
        (
            (1, 2, 1, 4, 4, 1, 0.75),
            "full_exploration",
            (3.0759835686, 1.6519671371, 3.1154700538, 1.6519671371),
        ),
        (
            (1, 2, 3, 4, 1, 1, 0.75),
            "full_exploration",
            (3.2083333333, 1.5416666667, 3.3333333333, 1.5416666667),
        ),
        ((1, 2, 0, 1, 1, 1, 0.4), "full_exploration", (0.2, 1.2, 0.3656854249, 1.2)),
        ((1, 2, 3, 1, 1, 1, 0.4), "no_exploration", (3, 1, 3, 1.2)),
    ],
)
def test_reference_values(case, regime, expected):
    found = agency(*case)
    assert found.regime == regime
    assert values(found) == pytest.approx(expected, abs=1e-10)
    assert found.value_of_commitment == pytest.approx(expected[2] - expected[0], abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_no_player_gains_by_deviating(seed):
    case = random_game(seed)
    found = agency(*case)
    observer, doer, first_best, time = observer_reply(found.problem, *case[2:4])
    assert (observer, doer, first_best) == pytest.approx(
        (found.observer_value, found.doer_value, found.doer_first_best), abs=1e-10
    )
    if found.regime != "blocking":  # where brief exploration is as good as none
        assert time == pytest.approx(found.exploration_time)


def best_obeyed_plan(low, high, s, h, rate, r, prior, nodes=160):
    """A linear programme over all plans that pause or explore, on either project, at each belief.

    The unknowns at a belief are the discounted chances of pausing on the safe and on the risky
    project and of moving on with each, and the Doer's value from there on.
    """
    start = logit(prior)
    grid = np.linspace(start, min(start, logit(low / high)) - 4, nodes)
    p, fall = expit(grid), np.append(-np.diff(grid), np.inf)

    def payoffs(safe, good):
        moves = [step(safe, good, risky, grid, fall, rate, r)[0] for risky in (False, True)]
        return [np.full(nodes, float(safe)), p * good, *moves]

    def row(*parts):
        return sparse.hstack([sparse.diags(x) if isinstance(x, np.ndarray) else x for x in parts])

    one, nought, onward = np.ones(nodes), np.zeros(nodes), sparse.eye(nodes, k=1)
    moved = sparse.diags(one) - sparse.diags(step(0, 0, False, grid, fall, rate, r)[1][:-1], -1)
    doer, outside = payoffs(low, high), np.maximum(low, p * high)
    balance = [row(one, one, moved, moved, nought), row(*doer, onward - sparse.diags(one))]
    obedience = [
        row(outside, outside, outside, outside, -one),
        row(doer[0], doer[1], outside, outside, -one),  # once the pause is over
    ]
    plan = linprog(
        -np.concatenate([*payoffs(s, h), nought]),
        A_ub=sparse.vstack(obedience),
        b_ub=np.zeros(2 * nodes),
        A_eq=sparse.vstack(balance),
        b_eq=np.eye(1, 2 * nodes)[0],
    )
    return -plan.fun


PAUSES = [(1, 2, 0, 1, 1, 1, 0.4), (1, 2, 0.1, 3, 2, 1, 0.45), (1, 2, 0, 1, 1, 1, 0.7)]


@pytest.mark.parametrize("case", [*map(random_game, range(40)), *PAUSES])
def test_commitment_matches_a_linear_programme(case):
    found = agency(*case)
    shortfall = found.observer_committed_value - best_obeyed_plan(*case)
    # The grid allows fewer plans, and asks for obedience only at its nodes.
    assert -1e-5 < shortfall / max(case[2:4]) < 3e-4
    assert found.observer_committed_value >= found.observer_value - found.error
    assert found.doer_committed_value >= found.problem.never_learning - found.error


def textbook(*case):
    """The four values in beliefs, to 60 digits, for a Doer with 0 < low < high."""
    with localcontext(prec=60):
        low, high, s, h, rate, r, p = map(Decimal, case)
        rho, m = rate / (r + rate), low / high

        def option(c, x, y):
            return x - (1 - rho) * (y - x) * c / (1 - c)

        def plan(p, c, x, y):
            if c >= p:
                return x + p * rho * (y - x)
            return p * y + (1 - p) * ((1 - p) / p * c / (1 - c)) ** (r / rate) * option(c, x, y)

        z, first_best = (1 - p) / p * m / (1 - m), plan(p, m, low, high)
        if h <= s and p <= m:
            both = s, low
        elif h <= s:
            both = p * h + (1 - p) * z ** (r / rate) * (s - m * h) / (1 - m), p * high
        elif p > m and r * (m * h - s) > rate * s * (1 - m):
            both = p * h, p * high
        else:
            both = plan(p, m, s, h), first_best

        classical = r * low / (r * high + rate * (high - low))
        most = (r + rate) * low / (r * high + rate * low)
        if h < s and p <= most:
            committed = s if p <= m else p * h + (1 - p) * s + p * (s - h) * z
        elif s / h >= m:
            committed = plan(p, min(s / h, most), s, h)
        else:
            c = x = min(p, classical)
            beyond = Decimal(0)
            for _ in range(90):
                middle = (c + beyond) / 2
                c, beyond = (middle, beyond) if plan(x, middle, low, high) > low else (c, middle)
            c = max(c, s / h)
            if p <= classical or option(c, s, h) >= 0:
                committed = plan(p, c, s, h)
            else:
                committed = p * h + max(0, low - p * high) * option(c, s, h) / option(c, low, high)
        return [float(value) for value in (*both, committed, first_best)]


@pytest.mark.parametrize("rewards", [(0, 1), (1, 9), (5, 6), (4, 1)])
@pytest.mark.parametrize("r", [1e-6, 0.7, 1e6])
@pytest.mark.parametrize("prior", [1e-200, 0.2, 3 / 7 - 1e-7, 3 / 7 + 1e-7, 0.6, 1 - 1e-15])
def test_extremes_stay_within_the_error(rewards, r, prior):
    case = 3.0, 7.0, *rewards, 1.3, r, prior
    found = agency(*case)
    assert values(found) == pytest.approx(textbook(*case), rel=0, abs=found.error)
    assert found.error < (1e-6 if r == 1e6 else 1e-10)


def test_exploration_time_follows_proposition_oa3():
    def time(low=1, high=2, s=3, prior=0.6):
        return agency(low, high, s, 1, 2, 1, prior).exploration_time

    assert time() == time(s=30) == pytest.approx(math.log(1.5) / 2)
    assert min(time(prior=0.7), time(high=3)) > time() > time(low=1.1)


def test_blocking_needs_impatience_unless_the_safe_project_is_worthless():
    assert agency(1, 2, 0, 1, 1e9, 1, 0.6).regime == "blocking"  # Proposition OA_4
    # Blocking needs r (m h - s) > rate s (1 - m), which here is r > 1/2.
    regimes = [agency(1, 2, 1, 4, 1, r, 0.6).regime for r in (0.499, 0.5, 0.501)]
    assert regimes == ["full_exploration", "full_exploration", "blocking"]


@pytest.mark.parametrize("prior", [0.3, 0.6, 1])
def test_the_regime_map_agrees_with_the_solver(prior):
    for regime, low, high in agency(1, 3, 1, 1, 2, 1, prior).regime_map():
        for ratio in (low + 1e-6, min(high, 1e3) - 1e-6):
            assert agency(1, 3, 2, 2 * ratio, 2, 1, prior).regime == regime


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ((1, 2, 0, 1, 1, 1, 0.6), "Exploring briefly"),
        ((1, 2, 0.1, 0.3, 1, 1, 0.6), "Blocking is an equilibrium too"),
        ((1, 2, 1, 1, 1, 1, 0.6), "up to her first best"),
        ((1, 2, 0, 0, 1, 1, 0.6), "whatever is run"),
        ((2, 1, 1, 3, 1, 1, 0.6), "pays both the same"),
        ((2, 2, 1, 3, 1, 1, 0.6), "she may run either"),
    ],
)
def test_other_equilibria_are_noted(case, words):
    assert words in agency(*case).note


def test_a_prior_typed_at_the_cutoff_is_a_tie():
    for percent in range(1, 1000):
        found = agency(percent / 10, 100, 0, 1, 1, 1, percent / 1000)
        assert (found.regime, "at the Doer's cutoff" in found.note) == ("full_exploration", True)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ((3, 2, 1, 5, 1, 1, 0.6), (1, 3, 1, 3)),
        ((2, 2, 1, 5, 1, 1, 0.6), (1, 2, 2.2, 2)),
        ((0, 2, 4, 5, 1, 1, 0.6), (3, 1.2, 3, 1.2)),
        ((-1, 2, 4, 5, 1, 1, 0), (0, 0, 0, 0)),
        ((1, 2, 4, 5, 1, 1, 0), (4, 1, 4, 1)),
        ((1, 2, 4, 3, 1, 1, 1), (3, 2, 3, 2)),
    ],
)
def test_a_doer_whom_news_cannot_move(case, expected):
    found = agency(*case)
    assert (found.regime, found.exploration_time) == ("irrelevant", 0)
    assert values(found) == pytest.approx(expected)
    assert f"She runs {'L' if found.doer_value == case[0] else 'H'} for ever" in str(found)


def test_every_ordering_of_the_rewards_is_solved():
    for rewards, prior in itertools.product(
        itertools.product(range(4), repeat=4), (0, 0.5, 0.8, 1)
    ):
        found = agency(*rewards, 1, 1, prior)
        assert (
            found.problem.never_learning - 1e-12
            <= found.doer_value
            <= found.doer_first_best + 1e-12
        )
        assert found.observer_value - 1e-12 <= found.observer_committed_value <= max(rewards[2:])
        assert "nan" not in str(found) + repr(found)


@pytest.mark.parametrize("prior", [0.2, 0.8])
def test_like_minded_players_act_as_one(prior):
    found = agency(1, 3, 1, 3, 2, 1, prior, bad=-1)
    assert values(found) == pytest.approx([pb.solve_team(found.problem, agents=1).value] * 4)
    assert (found.note, found.value_of_commitment) == (None, 0)


@pytest.mark.parametrize("seed", range(8))
def test_bad_reward_is_a_shift(seed):
    case = random_game(seed)
    shifted = agency(*(reward - 5 for reward in case[:4]), *case[4:], bad=-5)
    assert np.add(values(shifted), 5) == pytest.approx(values(agency(*case)))


def test_a_result_pickles():
    found = agency(1, 2, 3, 1, 1, 1, 0.6)
    assert pickle.loads(pickle.dumps(found)) == found
    assert type(found.regime) is str


@pytest.mark.parametrize(
    ("rewards", "message"),
    [
        ((3, 1), "Give them by name"),
        ({"L": 3}, "reward for 'H' is missing"),
        ({"L": 3, "h": 1}, "Did you mean 'H'"),
        ({"L": -3, "H": 1}, "'L' is -3. Give a number no lower than 0"),
        ({"L": 3, "H": math.nan}, "'H' is nan"),
    ],
)
def test_bad_rewards(rewards, message):
    with pytest.raises(pb.InputError, match=message):
        pb.solve_agency(pb.load("example:agency"), observer_rewards=rewards)


def test_entanglement_is_refused():
    with pytest.raises(pb.InputError, match=r"entanglement is 0\.8"):
        pb.solve_agency(pb.load("example:team"), observer_rewards={"L": 3, "H": 1})
