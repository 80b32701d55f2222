import numpy as np
import pytest
from cases import extreme, ordinary, problem, risky, safe

import poisson_bandits as pb

NETS, WORMS = "Bednets, Togo", "Deworming, Lagos"


def opening(given):
    first = pb.solve(given).plan[0]
    return first.run, first.investigate


def test_break_evens_against_closed_forms():
    result = pb.sensitivity(problem(safe(10), risky(0.4, 15, good=2, bad=0), r=0.5))
    for found, exact in [
        (result["B.prior"].above, 10 / 15),
        (result["B.reward"].above, 25),
        (result["B.reward"].below, 10),
        (result["A.reward"].below, 6),
        (result["B.attention_cost"].above, 0.4 * 2 * 5 / 0.5),
    ]:
        assert abs(found.value - exact) <= found.error < 0.01 * exact
    assert result["B.prior"].above.run == ("B",)
    assert result["B.reward"].below.investigate == ()
    assert result["B.prior"].below is result["discount_rate"].above is None
    assert "B: time to a good verdict." in str(result).partition("What would not change it")[2]


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_full_solves_agree_on_both_sides_of_each_break_even(seed):
    rng = np.random.default_rng(seed)
    given = ordinary(rng, 2, terms=seed == 2) if seed else pb.load("example:giving")
    today, checked = opening(given), 0
    for effect in pb.sensitivity(given).effects:
        entry = effect.input
        for side, end in zip((effect.below, effect.above), entry.range, strict=True):
            if side is None:
                assert opening(entry.set(given, end)) == today
                continue
            margin = np.copysign(side.error, end - entry.value) + 0.02 * (side.value - entry.value)
            assert opening(entry.set(given, side.value - margin)) == today
            assert opening(entry.set(given, np.clip(side.value + margin, *entry.range))) != today
            checked += 1
    assert checked >= 4


def test_the_tornado_holds_the_values_of_full_solves_widest_first():
    giving = pb.load("example:giving")
    result = pb.sensitivity(giving, swing=0.1)
    effect = result[f"{WORMS}.verdict_time"]
    assert effect.swing == pytest.approx((9, 11))
    for time, value in zip(effect.swing, effect.values, strict=True):
        changed = pb.load("example:giving", changes={effect.input.key: time})
        assert value == pytest.approx(pb.solve(changed).value, abs=effect.error)
    assert [effect.input.key for effect in result.effects[:2]] == [
        "discount_rate",
        f"{NETS}.reward",
    ]


def test_a_tie_is_not_a_change():
    result = pb.sensitivity(pb.load("example:twins"))
    assert result.close_calls.investigate == ("B",)
    assert result["discount_rate"].below is result["discount_rate"].above is None
    assert "up at all" in str(result)


@pytest.mark.parametrize("seed", range(10))
def test_rows_and_threads_do_not_matter(seed):
    given = extreme(np.random.default_rng(seed), 1 + seed % 2)
    settings = {"discount_rate": given.discount_rate, "entanglement": given.entanglement}
    result = pb.sensitivity(given, threads=1)
    other = pb.sensitivity(pb.Problem(given.projects[::-1], **settings), threads=2)
    assert (str(result), result.to_dict()) == (str(other), other.to_dict())


def test_progress_rises_to_one_and_can_stop_the_work():
    seen = []
    pb.sensitivity(pb.load("example:giving"), progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1
    with pytest.raises(ZeroDivisionError):
        pb.sensitivity(pb.load("example:giving"), progress=lambda _: 1 / 0)


def test_a_swing_in_percent_is_refused():
    with pytest.raises(pb.InputError, match=r"such as 0\.2"):
        pb.sensitivity(pb.load("example:giving"), swing=20)


@pytest.mark.parametrize(
    ("rows", "key"),
    [
        (
            [
                safe(10),
                risky(0.1, 105, good=1, bad=2),
                risky(0.6, 19, good=0.25, bad=0),
                risky(0.1, 91, good=1, bad=2),
            ],
            "C.reward",
        ),
        (
            [
                risky(0.1, 73, good=1, bad=1),
                risky(0.6, 14, good=2, bad=0),
                risky(0.8, 9, good=0.25, bad=0.5),
                risky(0.6, 18, good=1, bad=0),
            ],
            "D.reward",
        ),
    ],
)
def test_the_plan_itself_changes_past_a_break_even(rows, key):
    given = problem(*rows, r=0.08)
    result = pb.sensitivity(given)
    effect = result[key]
    sides = [(side, sign) for side, sign in ((effect.below, -1), (effect.above, 1)) if side]
    assert sides
    for side, sign in sides:
        past = effect.input.set(given, side.value + sign * side.error)
        assert opening(past) != opening(given)


def test_what_is_held_is_said_only_to_those_who_gave_expected_rewards():
    given = problem(safe(10), risky(0.4, 15, good=2, bad=0))
    assert "are held" not in str(pb.sensitivity(given))
    assert "are held" in str(pb.sensitivity(given.replace({"quoted": ["expected_reward"]})))


def test_a_change_of_what_is_run_is_placed_exactly_among_many_options():
    six = pb.load("example:giving-six")
    found = pb.sensitivity(six)[f"{NETS}.prior"].below
    runner_up = sorted(p.expected_reward for p in six.projects)[-2]
    assert abs(found.value - runner_up / six.project(NETS).reward) <= found.error < 1e-4
