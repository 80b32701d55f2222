import math

import numpy as np
import pytest
from past_studies import dated, highest, log_likelihood, random_news, rows
from scipy.stats import binom, chi2, t

import poisson_bandits as pb

KEYS = ("prior", "good_rate", "bad_rate")
DROP = chi2.ppf(0.9, 1) / 2


def covers(owner, key, truth):
    low, high = getattr(owner, f"{key}_interval")
    return low <= truth <= high


def says(fit, words):
    return any(words in message for message in fit.messages)


@pytest.mark.parametrize(
    "design",
    [
        (12, 0.5, 1, 1, (0, 2)),
        (60, 0.3, 2, 0, (0, 4)),
        (60, 0.6, 0, 1, (0, 6)),
        (80, 0.5, 0.3, 0.3, 1),  # the unfinished may be mostly good or mostly bad
        (400, 0.4, 1, 0.4, (2, 3)),  # the unfinished are condensed
    ],
)
def test_a_grid_search_finds_the_same_peak_and_ends(design):
    studies = random_news(np.random.default_rng(1), *design)
    fit = pb.fit(studies)
    top = log_likelihood(studies, *fit.rates)
    assert highest(studies) == pytest.approx(top, abs=1e-3)
    for key in KEYS:
        for end in set(getattr(fit, f"{key}_interval")) - {0, 1, math.inf}:
            assert highest(studies, **{key: end}) == pytest.approx(top - DROP, abs=3e-3)


def test_the_cure_model_agrees_with_lifelines():
    lifelines = pytest.importorskip("lifelines")
    studies = random_news(np.random.default_rng(2), 500, 0.3, 0.5, 0, (0, 10))
    peer = lifelines.MixtureCureFitter(lifelines.ExponentialFitter())
    peer.fit([row["duration"] for row in studies], [bool(row["verdict"]) for row in studies])
    expected = (1 - peer.cured_fraction_, 1 / peer.lambda_, 0)
    assert pb.fit(studies).rates == pytest.approx(expected, rel=1e-4)


def test_intervals_cover_nine_times_in_ten():
    rng, truths = np.random.default_rng(3), dict(zip(KEYS, (0.4, 1, 0.4), strict=True))
    fits = [pb.fit(random_news(rng, 60, *truths.values(), (0, 6))) for _ in range(60)]
    assert 0.84 < np.mean([covers(fit, *truth) for fit in fits for truth in truths.items()]) < 0.96


def test_dated_intervals_cover_although_passes_are_cut_short_more_often():
    rng = np.random.default_rng(4)
    stages = [pb.fit(dated(rng, 150, 0.4, 2, 1, 4, stage="A")).stages[0] for _ in range(150)]
    for truth in [("pass_chance", 0.4), ("duration", 1.4)]:
        assert 0.83 < np.mean([covers(stage, *truth) for stage in stages]) < 0.97


def test_abandoned_drilling_does_not_bias_the_fit():
    fit = pb.fit(random_news(np.random.default_rng(5), 100_000, 0.15, 0.5, 0, 2))
    assert fit.good / 100_000 < 0.1
    assert fit.rates == pytest.approx((0.15, 0.5, 0), rel=0.15)
    assert fit.separable and not fit.misfit and says(fit, "No bad verdict was seen")


def test_finished_studies_give_plain_averages():
    fit = pb.fit(rows([1, 3, 0.5, 8, 0.5], ["good", "good", "bad", "bad", "bad"]))
    assert fit.rates == pytest.approx((2 / 5, 2 / 4, 3 / 9), rel=1e-5)
    assert says(fit, "only 5 verdicts")


def test_one_kind_of_verdict_and_no_silence_is_on_the_boundary():
    fit = pb.fit(rows([0.1, 1, 2.9], ["good"] * 3))
    assert fit.rates == (1, pytest.approx(0.75), 0)
    assert fit.prior_interval == pytest.approx((math.exp(-DROP / 3), 1), rel=1e-4)
    assert fit.bad_rate_interval == (0, math.inf)


@pytest.mark.parametrize("design", [(300, 0.15, 0.5, 0, 0.3), (300, 0.5, 0.1, 0.1, 1)])
def test_short_studies_cannot_separate_the_prior_from_the_rates(design):
    fit = pb.fit(random_news(np.random.default_rng(6), *design))
    assert says(fit, "cannot separate") and not fit.separable and not fit.rows


def test_no_verdict_gives_no_estimate():
    fit = pb.fit(rows([1, 2], ["", ""]))
    assert (fit.prior, fit.good_rate, fit.bad_rate, fit.rows) == (None, None, None, [])
    assert says(fit, "No study has a verdict")


def test_verdicts_on_one_date_give_a_dated_study():
    fit = pb.fit(rows([2] * 10 + [1], ["good"] * 3 + ["bad"] * 7 + [""]))
    assert says(fit, "on a date") and fit.good_rate is None
    assert (fit.prior, fit.stages[0].duration) == pytest.approx((0.3, 2))
    for end in fit.prior_interval:
        assert binom.logpmf(3, 10, 0.3) - binom.logpmf(3, 10, end) == pytest.approx(DROP, 1e-4)


def test_silence_past_the_date_is_the_verdict_that_is_never_recorded():
    fit = pb.fit(rows([2] * 5 + [3] * 5 + [1], ["good"] * 4 + [""] * 7))
    assert fit.prior == pytest.approx(0.4) and says(fit, "6 studies")


def test_verdicts_that_are_neither_random_nor_dated_are_a_misfit():
    fit = pb.fit(rows(np.random.default_rng(7).weibull(1.6, 500), ["good"] * 500))
    assert says(fit, "steady rates") and not fit.dated


def test_stages_are_put_in_order_and_their_chances_multiply():
    late = rows([3, 4, 5, 4], ["pass"] * 3 + ["fail"], phase="Phase II")
    fit = pb.fit(late + rows([1] * 10, ["pass", "fail"] * 5, phase="Phase I"))
    first, second = fit.stages
    assert (first.name, first.duration_interval) == ("Phase I", pytest.approx((1, 1)))
    assert second.duration_interval[1] == pytest.approx(4 * np.exp(t.ppf(0.95, 3) / 6**0.5 / 4))
    assert fit.prior == pytest.approx(0.5 * 0.75)
    top = binom.logpmf(5, 10, 0.5) + binom.logpmf(3, 4, 0.75)
    for end in fit.prior_interval:
        chances = np.linspace(end, 1, 2000)
        best = (binom.logpmf(5, 10, chances) + binom.logpmf(3, 4, end / chances)).max()
        assert top - best == pytest.approx(DROP, rel=1e-3)


def test_a_stage_that_never_failed_still_lowers_the_chance_of_passing_all():
    early = rows([1] * 100, ["pass", "fail"] * 50, stage="1")
    low, _ = pb.fit(early + rows([1], ["pass"], stage="2")).prior_interval
    chances = np.linspace(low, 1, 2000)
    best = (binom.logpmf(50, 100, chances) + np.log(low / chances)).max()
    assert binom.logpmf(50, 100, 0.5) - best == pytest.approx(DROP, rel=1e-3)


def test_a_stage_with_random_times_says_so():
    fit = pb.fit(rows([0.1, 0.3, 1, 2, 6], ["pass"] * 5, stage="Lab"))
    assert says(fit, "one date suits them poorly")


def test_groups_row_order_and_scale_change_nothing():
    studies = random_news(np.random.default_rng(8), 50, 0.4, 1, 0.4, (0, 6))
    scaled = [{**row, "duration": 1e6 * row["duration"], "group": "B"} for row in studies[::-1]]
    alone, fit = pb.fit(studies), pb.fit(scaled + rows([1], [""], group="A"))
    assert list(fit.groups) == ["A", "B"] and [row["name"] for row in fit.rows] == ["B"]
    assert fit.groups["B"].prior_interval == pytest.approx(alone.prior_interval, rel=1e-4)
    assert 1e6 * fit.groups["B"].good_rate == pytest.approx(alone.good_rate, rel=1e-4)
