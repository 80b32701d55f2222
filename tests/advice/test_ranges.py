"""Ranges: the tornado on them, all inputs at once, and what is worth knowing."""

import csv
import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import dated
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import poisson_bandits as pb
from poisson_bandits.advice.draws import Draws
from poisson_bandits.advice.information import partial_information
from poisson_bandits.advice.judge import Judge
from poisson_bandits.advice.uncertainty import uncertainty
from poisson_bandits.cli import main
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.choice import preview

RATE = 0.1
GUESSES = {"A.prior": 0.4, "B.reward": 12.0, "A.study 1.cost": 5.0, "B.study 1.duration": 1.0}
RANGES = {
    "A.prior": (0.15, 0.6),
    "B.reward": (6.0, 22.0),
    "A.study 1.cost": (2.0, 9.0),
    "B.study 1.duration": (0.8, 1.3),
}
TABLE = """name,prior,reward ($m per year),duration (years),study cost ($m),needs proof
Nothing,100%,0,,,
A <b>,40% (15% to 60%),10,1,5 (2 to 9),yes
B,30%,12 (6 to 22),1,6,yes
"""


def two_trials(ranges=RANGES, zero=0.0, order=1):
    def trial(name, prior, reward, cost):
        terms = {"needs_proof": True, "studies": [pb.Study(1.0, cost=cost)], "bad_reward": zero}
        return pb.Project(name, prior=prior, reward=reward + zero, **terms)

    projects = [pb.Project.safe("S", reward=zero), trial("A", 0.4, 10, 5), trial("B", 0.3, 12, 6)]
    ranges = {
        key: tuple(end + zero * key.endswith("reward") for end in ranges[key])
        for key in list(ranges)[::order]
    }
    return pb.Problem(projects[::order], discount_rate=RATE, ranges=ranges)


def by_hand(prior_a, reward_b, cost_a, duration_b):
    """The present values of studying A first, B first, and nothing, in the last axis."""

    def first(own, other):
        (prior, reward, cost, time), (chance, rival, price, wait) = own, other

        def then(floor):
            rise = np.exp(-RATE * wait) * chance * np.maximum(rival - floor, 0) / RATE
            return floor / RATE + np.maximum(rise - price, 0)

        return np.exp(-RATE * time) * (prior * then(reward) + (1 - prior) * then(0)) - cost

    a, b = (prior_a, 10, cost_a, 1.0), (0.3, reward_b, 6, duration_b)
    return np.stack(np.broadcast_arrays(first(a, b), first(b, a), 0.0), axis=-1)


def triangle(key):
    low, high = RANGES[key]
    return stats.triang((GUESSES[key] - low) / (high - low), low, high - low)


def nested():
    """Every first move's value on a grid of equally likely points, with an axis for each input."""
    sizes = dict(zip(RANGES, (80, 80, 24, 12), strict=True))
    points = [triangle(key).ppf((np.arange(n) + 0.5) / n) for key, n in sizes.items()]
    return by_hand(*np.meshgrid(*points, indexing="ij", sparse=True))


def worth_knowing(values, axis):
    inner = values.mean(axis=tuple(k for k in range(values.ndim - 1) if k != axis))
    return inner.max(axis=1).mean() - inner.mean(axis=0).max()


@pytest.fixture(scope="module")
def varied():
    return pb.sensitivity(two_trials())


def test_the_worth_of_knowing_an_input_matches_a_nested_brute_force(varied):
    values, found = nested(), {e.input.key: e for e in varied.uncertainty.information}
    truths = {key: worth_knowing(values, axis) for axis, key in enumerate(RANGES)}
    for key, truth in truths.items():
        assert abs(found[key].value - truth) <= 1.5 * found[key].error  # three standard errors
        assert found[key].error < 0.05 * max(truths.values())
    assert next(iter(found)) == max(truths, key=truths.get)
    assert sorted(truths.values())[-2] > 0.2 * max(truths.values())


@pytest.mark.parametrize("independent", [True, False])
def test_the_error_of_that_worth_covers_the_truth_about_as_often_as_it_says(independent):
    values, covered = nested(), []
    truths = np.array([worth_knowing(values, axis) for axis in range(len(RANGES))])
    for seed in range(20):
        joint = Draws.of(two_trials(), seed)
        sample = joint.sample(300)[:, [joint.keys.index(key) for key in RANGES]]
        worths, errors = np.array(
            list(partial_information(sample, -by_hand(*sample.T), independent, seed))
        ).T
        covered += list(abs(worths - truths) <= errors)
        assert errors.max() < (0.3 if independent else 0.5) * truths.max()
    assert np.mean(covered) >= 0.88


def test_chances_and_losses_match_the_brute_force(varied):
    values, result = nested().reshape(-1, 3), varied.uncertainty
    losses = values.max(axis=1, keepdims=True) - values
    columns = {("A",): 0, ("B",): 1, (): 2}
    assert {c.move.investigate for c in result.moves} == set(columns)
    today = losses[:, columns[varied.solution.plan.first_move.investigate]]
    for candidate in result.moves:
        own = losses[:, columns[candidate.move.investigate]]
        truths = np.mean(own == 0), own.mean(), (today - own).mean()
        for found, truth in zip(
            (candidate.chance, candidate.loss, candidate.gain), truths, strict=True
        ):
            assert abs(found.value - truth) <= found.error
    assert columns[result.best_on_average.move.investigate] == losses.mean(axis=0).argmin()


def test_the_tornado_goes_to_the_ends_of_the_ranges_and_leaves_out_the_rest(varied):
    for effect in varied.effects:
        key, now = effect.input.key, effect.input.value
        assert effect.swing == RANGES.get(key, (now, now))
        for end, change in zip(effect.swing, effect.npv_changes, strict=True):
            again = pb.solve(varied.problem.replace({key: end}))
            assert change == pytest.approx(again.npv - varied.solution.npv, abs=1e-8)
    assert "Inputs with no" in str(varied)
    flat = pb.sensitivity(varied.solution, swing=0.1, draws=0)
    assert flat["B.prior"].swing == pytest.approx((0.27, 0.33))
    assert flat.uncertainty is None


def test_a_range_is_a_triangular_distribution():
    joint = Draws.of(two_trials(), seed=3)
    for key, column in zip(joint.keys, joint.sample(400).T, strict=True):
        assert stats.kstest(column, triangle(key).cdf).statistic <= 1 / 400 + 1e-9


def test_durations_are_rounded_where_that_keeps_a_large_problem_exact():
    problem = dated.pipeline(np.random.default_rng(0), 5)
    keys = [f"{name}.study {k}.duration" for name in problem.names for k in (1, 2, 3)]
    ranges = {key: (0.6 * problem.get(key), 1.5 * problem.get(key)) for key in keys}
    solution = pb.solve(problem.replace({"ranges": ranges}))
    result = uncertainty(solution, 50, 0, None, 1, lambda done: None)
    assert 1 / 16 <= result.step <= 1 / 2
    assert result.shortlisted == 0
    assert "rounded to the nearest" in " ".join(str(result).split())


@pytest.mark.parametrize("size", [9, 40])
def test_a_problem_that_is_too_large_to_solve_whole_is_said_to_be(size):
    problem = dated.pipeline(np.random.default_rng(0), size)
    first = preview(problem, fine=True).best
    moves = [first, Move((), first.investigate[:1])]
    ruling = Judge(moves, 1.0, problem.names, first.investigate, problem.stake)(problem)
    assert not ruling.whole
    assert ruling.best == first
    assert ruling.losses[0] <= ruling.noise < ruling.losses[1]


class Elsewhere(ThreadPoolExecutor):
    """It sends work and results through pickle, as an executor with other processes does."""

    used = False

    def submit(self, *job):
        self.used, (work, *arguments) = True, pickle.loads(pickle.dumps(job))
        return super().submit(lambda: pickle.loads(pickle.dumps(work(*arguments))))


def test_a_seed_settles_the_answer_whatever_the_threads_the_rows_and_the_zero():
    def drawn(problem, seed=1, **options):
        return pb.sensitivity(problem, draws=64, seed=seed, **options).uncertainty

    first = drawn(two_trials(), threads=1)
    with Elsewhere(3) as pool:
        assert drawn(two_trials(order=-1), executor=pool).to_dict() == first.to_dict()
    assert pool.used
    assert drawn(two_trials(), seed=2).today.loss != first.today.loss
    shifted = drawn(two_trials(zero=50.0))
    assert shifted.today.chance == first.today.chance
    worths = [[entry.value for entry in result.information] for result in (first, shifted)]
    assert worths[0] == pytest.approx(worths[1], abs=1e-7)


def test_ranges_that_overlap_give_only_problems_that_the_model_allows():
    ranges = {"A.reward": (3, 14), "A.bad_reward": (-2, 12), "B.expected_reward": (3, 5)}
    problem = two_trials(ranges)
    joint = Draws.of(problem, seed=0)
    kept = [joint.allowed(values, k)[1] for k, values in enumerate(joint.sample(200))]
    assert all(p.get("A.bad_reward") <= p.get("A.reward") for p in kept)
    result = pb.sensitivity(problem, draws=200)
    assert 0 < result.uncertainty.redrawn < 40
    assert 9.5 < result["A.bad_reward"].swing[1] <= 10
    assert result["B.expected_reward"].swing == (3, 5)
    text = " ".join(str(result).split())
    assert "drawn again" in text
    assert "only part of the range for: A: payoff if bad" in text


@pytest.mark.parametrize(
    ("ranges", "options", "message"),
    [
        (RANGES, {"draws": 7}, "from 50 to"),
        (RANGES, {"seed": -1}, "seed is -1"),
        ({"A.expires": (3, 9)}, {}, "best guess is never"),
        ({"A.bad_reward": (0, 1e9)}, {"threads": 1}, "allow almost no problem"),
    ],
)
def test_what_cannot_be_drawn_is_refused(ranges, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.sensitivity(two_trials(ranges), **{"draws": 50} | options)


def test_a_move_that_always_wins_leaves_nothing_to_pin_down():
    result = pb.sensitivity(two_trials({"A.prior": (0.39, 0.41)}), draws=50).uncertainty
    assert result.today.chance.value == 1
    assert result.today.loss.value <= result.today.loss.error < 1e-6
    assert "in all 50 draws" in str(result)


def news(entanglement, **terms):
    """Balanced news, under which a move's loss keeps its rate until the news."""
    rows = [("A", 0.5, 10, 1.0), ("B", 0.3, 14, 2.0), ("C", 0.6, 7, 0.5)]
    projects = [
        pb.Project(n, prior=p, reward=x, good_rate=k, bad_rate=k, attention_cost=0.5, **terms)
        for n, p, x, k in rows
    ]
    return pb.Problem(projects, discount_rate=0.2, entanglement=entanglement)


@pytest.mark.parametrize(
    "problem",
    [
        *(news(level) for level in (0.0, 0.4, 1.0)),
        news(0.0, launch_cost=1.5),
        *(dated.pipeline(np.random.default_rng(slots), 3, slots) for slots in (1, 2, 3)),
    ],
)
def test_a_loss_is_that_of_the_same_move_among_the_alternatives(problem):
    solution, seen = pb.solve(problem), preview(problem, fine=True)
    assert solution.alternatives()
    for other in solution.alternatives():
        own, loss = seen.losses([solution.plan.first_move, other.move], other.spell)
        assert own == pytest.approx(0, abs=1e-9)
        assert loss == pytest.approx(other.loss, rel=1e-5, abs=other.error)


def test_a_study_that_is_too_dear_loses_its_cost_less_what_it_reveals():
    def loss(cost):
        problem = news(0.0).without("C").replace({"B.attention_cost": cost})
        judge = Judge([Move(("A",), ("B",))], 0.1, problem.names, (), problem.stake)
        return judge(problem).losses[0]

    # B is never studied at either cost, so a study's worth is the same, and only its price differs.
    held = (1 - math.exp(-2.2 * 0.1)) / 2.2
    assert loss(200) - loss(100) == pytest.approx(100 * held)
    assert loss(100) < 99 * held


def test_with_random_news_the_chance_is_that_of_solving_each_draw_again():
    problem = news(0.4).replace({"A.bad_rate": 0.2, "B.good_rate": 0.7})
    problem = problem.replace({"ranges": {"A.prior": (0.3, 0.7), "B.good_rate": (0.3, 3)}})
    result, joint = pb.sensitivity(problem, draws=50).uncertainty, Draws.of(problem, 0)
    moves = [pb.solve(joint.at(values)).plan.first_move for values in joint.sample(50)]
    held = sum(move == result.today.move for move in moves)
    assert 5 < held < 45
    assert abs(50 * result.today.chance.value - held) <= 1


def test_the_commands_give_it_all(tmp_path):
    (table := tmp_path / "a.csv").write_text(TABLE)

    def run(command, *more):
        done = CliRunner().invoke(main, [command, str(table), "--annual-discount", "10%", *more])
        assert done.exit_code == 0, done.output
        return done.stdout

    options = "--draws", "100", "--seed", "4"
    files = "--csv", str(tmp_path / "out.csv"), "--plot", str(tmp_path / "out.png")
    found = json.loads(run("sensitivity", *options, *files, "--json"))["uncertainty"]
    assert (found["draws"], found["seed"], found["distribution"]) == (100, 4, "triangular")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = {row["key"]: row for row in csv.DictReader(file)}
    top = found["information"][0]
    assert float(rows[top["input"]]["worth_knowing"]) == top["value"]
    assert float(rows["B.prior"]["chance_still_best"]) == found["today"]["chance"]["value"]
    assert not rows["B.prior"]["worth_knowing"]

    run("report", *options, "-o", str(page := tmp_path / "out.html"))
    summary, _, rest = page.read_text(encoding="utf-8").partition("The decision tree")
    assert f"the best in {found['today']['chance']['value']:.0%} of cases" in summary
    for words in (
        "worth pinning down",
        "triangular",
        "The ranges",
        "A &lt;b&gt;: chance (15% to 60%)",
    ):
        assert words in rest
    assert "<b>" not in rest

    sides = "-x", "B.study cost=$1m:$30m", "-y", "B.reward", "--size", "5"
    grid = json.loads(run("twoway", *sides, *files, "--json"))
    assert [grid[side]["values"][::4] for side in "xy"] == [[1, 30], [6, 22]]
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 26


def test_a_two_way_map_has_the_best_move_in_every_cell():
    problem = two_trials({})
    with Elsewhere(2) as pool:
        found = pb.two_way_map(
            problem, ("A.prior", 0.01, 0.7), ("B.reward", -4, 24), size=50, executor=pool
        )
    priors, rewards = np.meshgrid(found.x_values, found.y_values, indexing="ij")
    truth = np.array(["A", "B", ""])[by_hand(priors, rewards, 5, 1).argmax(axis=-1)]
    names = np.array([*("".join(move.investigate) for move in found.moves), "refused"])
    assert (names[found.best] == np.where(rewards < 0, "refused", truth)).all()
    assert len(found.moves) == 3
    assert found.moves[0] == pb.solve(problem).plan.first_move
    assert "impossible" in str(found)
    [ax] = pb.plot_two_way_map(found).axes
    assert len(ax.get_legend().get_texts()) == 4


def test_with_no_range_a_map_reaches_past_the_break_evens():
    problem = two_trials({})
    found = pb.two_way_map(problem, "B.cost", "A.prior", size=3)
    break_even = pb.sensitivity(problem)["B.study 1.cost"].above.value
    assert found.x_values[0] < 6 < break_even < found.x_values[-1]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ("B.npv", "give|Give"),
        (("B.npv", 50, 90), "same input"),
        ("*.prior", "not one number"),
        ("horizon", "not one number"),
        (("A.prior", 0.5, 0.2), "at least its low"),
        (("A.prior", 0.5, math.inf), "high of A.prior"),
        ("A.priro", "prior"),
    ],
)
def test_a_side_that_cannot_be_mapped_is_refused(x, message):
    with pytest.raises(pb.InputError, match=message):
        pb.two_way_map(two_trials(), x, "B.reward")
