import itertools
import math
import pickle
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.special import expit, logit

import poisson_bandits as pb
from poisson_bandits.formulas.one_safe import optimal_gain


def problem(safe, reward, rate, r, alpha, prior=0.5, bad=0):
    risky = pb.Project("H", prior=prior, reward=reward, good_rate=rate, bad_rate=0, bad_reward=bad)
    return pb.Problem(
        [pb.Project.safe("L", reward=safe), risky], discount_rate=r, entanglement=alpha
    )


def team(safe, reward, rate, r, n, alpha, prior=0.5, bad=0):
    return pb.solve_team(problem(safe, reward, rate, r, alpha, prior, bad), agents=n)


def random_team(seed):
    rng = np.random.default_rng(seed)
    rate, r = np.exp(rng.uniform(-1.5, 1.5, 2))
    alpha = 1.0 if seed % 4 == 0 else rng.uniform(0.05, 1)
    return 1.0, rng.uniform(1.2, 5), rate, r, int(rng.integers(2, 12)), alpha


T1, T2, T3 = (1, 2, 1, 1, 2, 1), (1, 2, 1, 1, 2, 0.5), (10, 15, 5, 1, 4, 0.8)


@pytest.mark.parametrize(
    ("case", "cutoffs"),
    [
        (T1, (0.25, 0.3333333333, 0.4563247272)),
        (T2, (0.4, 0.4444444444, 0.4611527903)),
        (T3, (0.3225806452, 0.5263157895, 0.6236521133)),
    ],
)
def test_reference_cutoffs(case, cutoffs):
    found = team(*case)
    assert (found.planner_cutoff, found.lower_cutoff, found.upper_cutoff) == pytest.approx(
        cutoffs, abs=1e-10
    )


@pytest.mark.parametrize(
    ("case", "belief", "expected"),
    [
        (T1, 0.2, (1.0, 0, 1.0)),
        (T1, 0.35, (1.0018298181, 0.006099393667, 1.0409448434)),
        (T1, 0.6, (1.2961474144, 1, 1.3257078722)),
        (T2, 0.2, (1.1, 0, 1.1)),
        (T2, 0.45, (1.2252798586, 0.2527985856, 1.2309793424)),
        (T2, 0.6, (1.3742561609, 1, 1.3777777778)),
        (T3, 0.2, (10.8, 0, 10.8)),
        (T3, 0.6, (12.449895408, 0.4832984692, 12.597121975)),
        (T3, 0.8, (13.64052118, 1, 13.712484827)),
    ],
)
def test_reference_values(case, belief, expected):
    here, other = team(*case, prior=belief), team(*case, prior=0.9)
    assert (here.value, here.share, here.planner_value) == pytest.approx(expected, rel=1e-9)
    assert (here.value, here.share, here.planner_value) == (
        other.value_at(belief),
        other.share_at(belief),
        other.planner_value_at(belief),
    )


def best_values(grid, choices, safe, reward, rate, r):
    """Dynamic programming up a grid of log-odds. A choice is (own share, total attention)."""
    values = [safe]
    for low, high in itertools.pairwise(grid):
        p, options = expit(high), []
        for share, attention in choices(float(expit((low + high) / 2))):
            if_good, if_bad = safe + share * (reward - safe), safe * (1 - share)
            if attention == 0:
                options.append(p * if_good + (1 - p) * if_bad)
                continue
            news = rate * attention
            wait, silence = math.exp(-r * (high - low) / news), math.exp(low - high)
            good = (r * if_good + news * reward) / (r + news) * (1 - wait * silence)
            later = wait * (p * silence + 1 - p) * values[-1]
            options.append(p * good + (1 - p) * if_bad * (1 - wait) + later)
        values.append(max(options))
    return np.array(values)


@pytest.mark.parametrize("seed", range(24))
def test_no_agent_and_no_planner_gains_by_deviating(seed):
    safe, reward, rate, r, n, alpha = case = random_team(seed)
    found = team(*case)
    cutoffs = logit([found.planner_cutoff, found.lower_cutoff, found.upper_cutoff])
    pieces = [np.linspace(*ends, 400) for ends in itertools.pairwise([-20, *cutoffs, 5])]
    grid = np.unique(np.concatenate(pieces))

    def alone(belief):
        others = (n - 1) * found.share_at(belief)
        return [(k, n * (1 - alpha) + alpha * (others + k)) for k in (0, 0.5, 1)]

    def obedient(belief):
        k = found.share_at(belief)
        return [(k, n * (1 - alpha + alpha * k))]

    def together(_):
        return [(k, n * (1 - alpha + alpha * k)) for k in (0, 0.5, 1)]

    for choices, claimed in [
        (alone, found.value_at),
        (obedient, found.value_at),
        (together, found.planner_value_at),
    ]:
        best = best_values(grid, choices, safe, reward, rate, r)[::20]
        assert best == pytest.approx([claimed(p) for p in expit(grid[::20])], abs=2e-5)


def textbook(*case):
    """The solution in beliefs, with every subtraction left in, to 120 digits."""
    with localcontext(prec=120):
        low, high, rate, r, n, alpha, p = map(Decimal, case)
        gain, speed, lever = high - low, r + n * rate * (1 - alpha), r / (alpha * rate)
        planner = speed * low / (speed * high + n * rate * alpha * gain)
        lower = speed * low / (speed * high + rate * alpha * gain)

        def fall(x, cutoff):
            return ((1 - x) / x * cutoff / (1 - cutoff)).ln()

        def waiting(x):
            return low + x * gain * n * rate * (1 - alpha) / speed

        def mixing(x):
            top = high + lever * gain
            return top + (1 - x) * (
                (waiting(lower) - top) / (1 - lower) + lever * low * fall(x, lower)
            )

        def share(x):
            return ((mixing(x) - low) / (low - x * high) - n * (1 - alpha) / alpha) / (n - 1)

        def running(cutoff, there):
            discount = (fall(p, cutoff) * r / (n * rate)).exp()
            return p * high + (there - cutoff * high) * (1 - p) / (1 - cutoff) * discount

        upper, beyond = lower, low / high
        for _ in range(130):
            middle = (upper + beyond) / 2
            upper, beyond = (middle, beyond) if share(middle) < 1 else (upper, middle)
        if p <= lower:
            value, k = waiting(p), 0
        else:
            value, k = (mixing(p), share(p)) if p < upper else (running(upper, mixing(upper)), 1)
        best = waiting(p) if p <= planner else running(planner, waiting(planner))
        return [
            float(x) for x in (planner, lower, upper, lower - planner, value, best, best - value, k)
        ]


@pytest.mark.parametrize("n", [2, 7, 10**6])
@pytest.mark.parametrize("alpha", [1e-12, 1e-5, 0.3, 1 - 1e-9, 1])
@pytest.mark.parametrize("r", [1e-4, 0.7, 1e3])
def test_extremes_keep_their_digits(n, alpha, r):
    case = 3.0, 7.0, 1.3, r, n, alpha
    some = team(*case)
    for prior in (1e-200, (some.lower_cutoff + some.upper_cutoff) / 2, 0.43, 1 - 1e-15):
        found = team(*case, prior)
        *cutoffs, value, planner_value, loss, share = textbook(*case, prior)
        ours = found.planner_cutoff, found.lower_cutoff, found.upper_cutoff, found.gap
        assert ours == pytest.approx(cutoffs, rel=1e-13, abs=0)
        assert found.error < 1e-11 * value
        assert (found.value, found.planner_value, found.free_riding_loss) == pytest.approx(
            (value, planner_value, loss), rel=0, abs=found.error
        )
        assert abs(found.share - share) <= found.share_error
        if prior >= 0.43:
            assert found.free_riding_loss == pytest.approx(loss, rel=1e-10, abs=1e-100)


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@pytest.mark.parametrize("prior", [0.1, 0.45, 0.8])
def test_one_agent_is_the_single_agent_problem(alpha, prior):
    found = team(1, 2, 3, 0.5, 1, alpha, prior)
    assert found.value == pytest.approx(1 + optimal_gain(logit(prior), 1, 1, 3, 0, 0.5, alpha))
    assert found.lower_cutoff == found.upper_cutoff == pb.cutoff(found.problem)
    assert (found.gap, found.peak_gap, found.free_riding_loss) == (0, 0, 0)


def test_no_entanglement_means_no_free_riding():
    found = team(1, 4, 1, 1, 5, 0, 0.3)
    assert [found.planner_cutoff, found.lower_cutoff, found.upper_cutoff] == pytest.approx(
        [0.25] * 3
    )
    assert (found.value, found.free_riding_loss) == (found.planner_value, 0)


@pytest.mark.parametrize("n", [2, 5, 10**6])
def test_full_entanglement_is_keller_rady_and_cripps(n):
    safe, reward, mu = 1, 3, 0.4
    found = team(safe, reward, 1, mu, n, 1)
    lone = mu * safe / ((mu + 1) * (reward - safe) + mu * safe)
    assert found.lower_cutoff == pytest.approx(lone)
    p = (lone + found.upper_cutoff) / 2
    odds_against = (1 - lone) / lone
    curve = odds_against * (1 - (1 - p) / (1 - lone)) - (1 - p) * math.log(
        odds_against * p / (1 - p)
    )
    assert found.value_at(p) == pytest.approx(safe + mu * safe * curve)
    assert found.share_at(p) == pytest.approx(mu * safe * curve / ((n - 1) * (safe - p * reward)))


@pytest.mark.parametrize("seed", range(8))
def test_the_gap_peaks_where_it_is_said_to(seed):
    safe, reward, rate, r, n, _ = case = random_team(seed)
    found, alphas = team(*case), np.linspace(0, 1, 201)
    gaps = [team(safe, reward, rate, r, n, alpha).gap for alpha in alphas]
    assert alphas[np.argmax(gaps)] == pytest.approx(found.peak_entanglement, abs=0.005)
    assert max(gaps) <= found.peak_gap * (1 + 1e-14)
    assert team(*case[:5], found.peak_entanglement).gap == pytest.approx(found.peak_gap)
    for factor in (0.99, 1.01):
        near = safe, reward, rate, factor * found.threshold_discount_rate, n
        assert (team(*near, 1 - 1e-6).gap > team(*near, 1).gap) == (factor < 1)


def test_the_gap_rises_where_the_printed_derivative_falls():
    assert team(1, 2, 1, 1, 4, 0.7).gap == pytest.approx(77 / 612)
    assert team(1, 2, 1, 1, 4, 0.8).gap == pytest.approx(27 / 187)


def test_bad_reward_is_a_shift():
    plain, shifted = team(*T3, 0.6).to_dict(), team(3, 8, *T3[2:], 0.6, bad=-7).to_dict()
    for key in ("value", "planner_value"):
        shifted[key] += 7
    assert shifted == pytest.approx(plain, abs=1e-11)


@pytest.mark.parametrize(
    ("safe", "prior", "share", "value"),
    [(3, 0.5, 0, 3), (2, 1, 0, 2), (0, 0.5, 1, 1), (-1, 0, 1, 0), (1, 0, 0, 1), (1, 1, 1, 2)],
)
def test_nothing_to_learn(safe, prior, share, value):
    found = team(safe, 2, 1, 1, 3, 0.5, prior)
    assert (found.share, found.value, found.planner_value) == (share, value, value)
    assert found.free_riding_loss == 0
    assert "nan" not in str(found) + repr(found)


def test_a_result_pickles_and_prints():
    found = pb.solve_team(pb.load("example:team"), agents=4)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, hash(copy), copy.share_at(0.55)) == (found, hash(found), found.share_at(0.55))
    assert "0.4832985" in str(found)


@pytest.mark.parametrize("agents", [0, 2.5, True, "4", 10**400])
def test_bad_team_size(agents):
    with pytest.raises(pb.InputError, match="agents is"):
        pb.solve_team(pb.load("example:team"), agents=agents)


def test_bad_belief():
    with pytest.raises(pb.InputError, match="belief is 60"):
        team(*T1).share_at(60)
