import math

import pytest

from poisson_bandits import InputError, Project
from poisson_bandits.readers.rows import from_rows

ANNUAL = {"annual_discount": "8%"}
MONTHLY = {**ANNUAL, "time_unit": "month"}
ROW = {"name": "A", "prior": "35%", "reward": "1200", "verdict time": "18 months"}


def row(without="", **cells):
    kept = {key: value for key, value in ROW.items() if key != without}
    return kept | cells


def headed(column, heading, value):
    return row(column) | {heading: value}


def test_the_unit_is_the_period_of_the_payoffs_whatever_the_times_are_in():
    for reward, unit in (("1200", "year"), ("1200 per month", "month")):
        problem = from_rows([row(reward=reward)], **ANNUAL)
        assert (problem.time_unit, problem.projects[0].reward, problem.remarks) == (unit, 1200, ())


def test_another_unit_converts_the_payoffs_and_says_so():
    problem = from_rows([row(reward="1200 per year")], **MONTHLY)
    assert problem.time_unit == "month"
    assert problem.discount_rate == pytest.approx(math.log(1.08) / 12)
    assert problem.projects == (
        Project("A", prior=0.35, reward=100, good_rate=1 / 18, bad_rate=1 / 18),
    )
    assert problem.remarks == ("Payoffs given per year are shown per month.",)


@pytest.mark.parametrize(
    ("given", "settings"),
    [
        (ROW, ANNUAL),
        (ROW, {**ANNUAL, "time_unit": "Years"}),
        (ROW, {"discount_rate": math.log(1.08), "time_unit": "year"}),
        (ROW, {"discount_rate": f"{math.log(1.08)} per year"}),
        (headed("verdict time", "Verdict_Time", "1,5 years"), {"annual_discount": 0.08}),
        (headed("verdict time", "verdict time (months)", 18), ANNUAL),
        (headed("verdict time", "verdict time (weeks)", "6 quarters"), ANNUAL),
        (headed("reward", "reward (per year, if good)", 1200), MONTHLY),
        (headed("reward", "reward [$ p.a.]", 1200), {**ANNUAL, "time_unit": "day"}),
        (headed("reward", "reward (monthly)", 100), ANNUAL),
        (headed("reward", "expected reward", 420), ANNUAL),
        (headed("prior", "prior (%)", 35), ANNUAL),
        (headed("prior", "Prior %", "35%"), ANNUAL),
        (row(reward="$100/month"), MONTHLY),
        (row("verdict time", good_rate=2 / 3, bad_rate="0,6666666666 per year"), ANNUAL),
    ],
)
def test_present_value_and_speed_do_not_depend_on_how_units_are_written(given, settings):
    problem = from_rows([given], **settings)
    assert problem.never_learning / problem.discount_rate == pytest.approx(420 / math.log(1.08))
    speed = problem.projects[0].bad_rate / problem.discount_rate
    assert speed == pytest.approx(1 / 1.5 / math.log(1.08))


def test_mixed_units_give_the_longest_in_any_order():
    rows = [ROW, row(name="B") | {"verdict time": "2 years"}]
    assert (
        from_rows(rows, **ANNUAL).time_unit == from_rows(rows[::-1], **ANNUAL).time_unit == "year"
    )


def test_a_table_that_names_one_period_needs_no_time_unit():
    given = {"name": "A", "prior": 0.5, "reward (per year)": 3, "good rate": 2, "bad time": "never"}
    problem = from_rows([given], discount_rate=1)
    assert problem.projects == (Project("A", prior=0.5, reward=3, good_rate=2, bad_rate=0),)
    assert (problem.time_unit, problem.note) == ("year", None)


def test_other_payoffs_follow_the_heading_of_reward():
    given = headed("reward", "reward (per month)", 100) | {"attention cost": 5}
    assert from_rows([given], **ANNUAL).projects[0].attention_cost == 5


def test_expected_reward_allows_for_the_bad_outcome():
    given = row("reward", expected_reward="500 per month", bad_reward="-40 per month")
    assert from_rows([given], **ANNUAL).projects[0].expected_reward == pytest.approx(500)


@pytest.mark.parametrize(
    ("given", "settings", "message"),
    [
        (ROW, {}, "--annual-discount 8%"),
        (ROW, {**ANNUAL, "discount_rate": 1}, "given twice"),
        (ROW, {"annual_discount": 8}, "Write 8%"),
        (ROW, {"discount_rate": 0}, "above 0"),
        (ROW, {"discount_rate": 0.08}, "discount rate has no unit.*--time-unit"),
        (ROW, {**ANNUAL, "time_unit": "round"}, "cannot be converted"),
        (ROW, {**ANNUAL, "entanglment": 1}, "Did you mean 'entanglement'"),
        (ROW, {**ANNUAL, "entanglement": 50}, "50% or 0.5"),
        (ROW, MONTHLY, "could be per month"),
        (row(prior=35), ANNUAL, "35% or 0.35"),
        (row(reward=""), ANNUAL, "reward is missing"),
        (row(reward="1,200"), ANNUAL, "1200 or 1.2"),
        (row(good_rate="1 per year"), ANNUAL, "verdict_time is given too"),
        (row(bad_reward=2000), ANNUAL, "below its bad_reward"),
        (row(reward="$5", bad_reward="€1"), ANNUAL, "one unit of money"),
        (row("verdict time"), ANNUAL, "needs good_rate and bad_rate, or verdict_time"),
        (row("verdict time", good_time="1 month", bad_rate=2), ANNUAL, "Head the column like"),
        (row("verdict time", verdict_time=18), ANNUAL, "has no unit"),
        (row("verdict time", verdict_time="18m"), ANNUAL, "not a clear unit"),
        (row("verdict time", verdict_time=0), ANNUAL, "instant"),
        (headed("verdict time", "verdict time (e.g. 18 months)", 2), ANNUAL, "heading"),
        (headed("prior", "prior (%)", 0.35), ANNUAL, "0.35% or 35%"),
        (headed("reward", "reward (NPV)", 5), ANNUAL, "lump sum"),
        (headed("reward", "reward (over 5 years)", 5), ANNUAL, "heading"),
        (headed("reward", "reward (expected)", 5), ANNUAL, "expected_reward"),
        (headed("reward", "reward ($000)", 5) | {"bad reward": 1}, ANNUAL, "thousands"),
        (row("reward", expected_reward=5, prior=0), ANNUAL, "cannot come from"),
        (row(bad_rewrd=1), ANNUAL, "Did you mean 'bad_reward'"),
        (row(cost=1), ANNUAL, "head it 'attention cost'"),
        (row(entanglement=1), ANNUAL, "--entanglement"),
        (row(Reward=1), ANNUAL, "Two columns"),
    ],
)
def test_refusals_name_the_cause(given, settings, message):
    with pytest.raises(InputError, match=message):
        from_rows([given], **settings)


def test_one_message_names_every_bad_cell():
    rows = [row(prior="x", reward="?"), {}, row(name="B", needs_proof="maybe"), ROW]
    with pytest.raises(InputError) as caught:
        from_rows(rows, **ANNUAL)
    assert [line.split(":")[0].strip() for line in str(caught.value).splitlines()] == [
        "4 things need fixing.",
        "Row 1 ('A'), column prior",
        "Row 1 ('A'), column reward",
        "Row 3 ('B'), column needs_proof",
        "Row 4 ('A') has the name of Row 1 ('A'). Give each its own name.",
    ]


def test_the_labels_of_the_advice_are_headings():
    labelled = {"Option": "A", "Chance": "35%", "If good": 1200, "payoff if bad": -5}
    labelled |= {"Mean time to a verdict": "18 months", "Study cost (per year)": 7}
    assert from_rows([labelled], **ANNUAL) == from_rows(
        [row(bad_reward=-5, attention_cost=7)], **ANNUAL
    )


@pytest.mark.parametrize(
    ("heading", "message"),
    [
        ("investigation cost", "attention cost"),
        ("cost of study", "attention cost"),
        ("proof needed", "needs_proof"),
        ("value when bad", "bad_reward"),
        ("attention cost (per study)", "lump sum"),
    ],
)
def test_near_labels_are_refused(heading, message):
    with pytest.raises(InputError, match=message):
        from_rows([ROW | {heading: 1}], **ANNUAL)


def test_ignored_columns_are_named():
    problem = from_rows([row(Owner="me", Notes="x")], **ANNUAL)
    assert (problem.remarks, problem.note) == (("Columns ignored: 'Owner'.",), None)


def test_the_hint_for_a_missing_discount_works():
    with pytest.raises(InputError) as caught:
        from_rows([ROW])
    hint = str(caught.value).partition("--discount-rate ")[2].split()[0]
    assert from_rows([ROW], discount_rate=hint).discount_rate == pytest.approx(0.08)
