"""Remarks, hints and money: what is understood is used, and nothing else is guessed at."""

import pytest

from poisson_bandits import InputError, from_rows, load

ROW = {
    "name": "A",
    "prior": "35%",
    "reward": 1200,
    "bad reward": 300,
    "verdict time": "2 years",
    "attention cost": 60,
    "needs proof": "no",
}


def read(row, **changed):
    return from_rows([row | changed], annual_discount="8%").projects[0]


def headed(heading, column=None):
    column = column or heading.partition(" (")[0]
    return {heading if key == column else key: value for key, value in ROW.items()}


@pytest.mark.parametrize(
    "heading",
    [
        "name (anything at all)",
        "prior (chance that it is good)",
        "prior (best guess, 0-1)",
        "prior (e.g. 35%)",
        "reward (net profit per year, 2025 prices)",
        "reward (Pat's estimate, source: monthly report)",
        "reward (total p.a., not NPV)",
        "reward (expected if good)",
        "reward (zł)",
        "bad reward (if it does not work; negative = loss)",
        "verdict time (on average, with full attention)",
        "attention cost (per year of study)",
        "needs proof (1 = yes)",
    ],
)
def test_a_harmless_remark_changes_nothing(heading):
    assert read(headed(heading)) == read(ROW)


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("bad reward (loss)", "loss"),
        ("bad reward (% of reward)", "%"),
        ("bad reward (if good)", "good"),
        ("prior (of failure)", "failure"),
        ("prior (not good)", "not"),
        ("prior (per year)", "per year"),
        ("reward (per customer)", "per customer"),
        ("reward (hours)", "hours"),
        ("reward (2025-2030)", "2025 2030"),
        ("verdict time (working days)", "working"),
        ("verdict time (m)", "m"),
        ("attention cost (% of reward)", "% reward"),
        ("attention cost (for the study)", "study"),
        ("needs proof (0 = yes)", "0"),
    ],
)
def test_any_other_remark_is_refused_by_name(heading, words):
    with pytest.raises(InputError, match=f"the remark '{words}' is not understood"):
        read(headed(heading))


def test_a_strange_remark_over_nothing_does_no_harm():
    assert read(headed("bad reward (loss)") | {"bad reward (loss)": 0}).bad_reward == 0


def test_a_period_needs_no_brackets_and_a_case_may_be_in_them():
    assert (
        from_rows([headed("Reward $/month", "reward")], annual_discount="8%").time_unit == "month"
    )
    assert read(headed("Payoff (if bad)", "bad reward")) == read(ROW)


@pytest.mark.parametrize(
    "heading",
    [
        *("risk-adjusted NPV if good", "total reward", "Profit if good (lifetime)"),
        *("5-year payoff", "one-off cost", "cost to build", "running cost"),
    ],
)
def test_no_hint_leads_a_sum_to_a_column_of_flows(heading):
    with pytest.raises(InputError, match="lump sum") as caught:
        read(ROW | {heading: 5})
    for flow in ("'reward'", "bad_reward", "attention"):
        assert flow not in str(caught.value)


@pytest.mark.parametrize("key", ["upfront_cost", "npv_reward"])
def test_nor_does_the_hint_for_a_key(tmp_path, key):
    (tmp_path / "a.toml").write_text(f"[[projects]]\n{key} = 1")
    with pytest.raises(InputError, match=rf"'{key}'\. It seems to be a lump sum"):
        load(tmp_path / "a.toml")
    with pytest.raises(InputError, match=rf"'{key}'\. It seems to be a lump sum"):
        load("example:team", changes={f"H.{key}": 1})


def test_a_study_cost_needs_its_period():
    with pytest.raises(
        InputError, match=r"'attention cost'.*whole study, head it 'study cost' and give.*duration"
    ):
        read(headed("Study cost", "attention cost"))
    assert read(headed("study cost (per year)", "attention cost")) == read(ROW)
    assert read(headed("study cost", "attention cost") | {"study cost": "5/month"}) == read(ROW)


@pytest.mark.parametrize(
    "frame", ["{} zł", "{} Kč", "R$ {}", "kr. {}", "{} грн.", "{}円", "\\{}", "CHF {}.-", "{},- €"]
)
def test_the_usual_currencies(frame):
    assert read(ROW, reward=frame.format("1 200")) == read(ROW)


@pytest.mark.parametrize("zero", ["$-", " $ -   ", "- €", "£\N{EN DASH}"])
def test_an_accounting_dash_is_zero(zero):
    assert read(ROW | {"bad reward": -5}, reward=zero).reward == 0


@pytest.mark.parametrize(("one", "other"), [("USD", "EUR"), ("A$", "US$"), ("zł", "€")])
def test_currencies_are_not_mixed(one, other):
    with pytest.raises(InputError, match="one unit of money"):
        read(ROW | {"bad reward": f"{other} 300"}, reward=f"{one} 1200")


def test_a_sign_and_its_code_are_one_currency():
    assert read(headed("bad reward (USD)"), reward="$1200") == read(ROW)
