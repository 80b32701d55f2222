import pytest

from poisson_bandits import InputError, load

NETS, WORMS = "Bednets, Togo", "Deworming, Lagos"


@pytest.fixture
def replan(tmp_path):
    def read(*rows, header="project;duration;share of attention;verdict"):
        (tmp_path / "log.csv").write_text("\n".join([header, *rows]))
        return load("example:giving", log=tmp_path / "log.csv")

    return read


def test_a_log_is_the_same_as_after(replan):
    rows = [f"{NETS};6 months;50%;", f"{WORMS};;;Good", f"{NETS};1,5;100%;none"]
    expected = load("example:giving").after(explored={NETS: 1.75}, news={WORMS: "good"})
    assert replan(*rows) == replan(*rows[::-1]) == expected


def test_an_empty_log_changes_nothing(replan):
    assert replan() == load("example:giving")


def test_attention_is_full_without_a_share_column(replan):
    expected = load("example:giving").after(explored={NETS: 0.25})
    assert replan(f"{NETS};3", header="project;duration (months)") == expected


def test_an_unknown_column_may_be_a_missing_one(replan):
    with pytest.raises(InputError, match=r"headed verdict\. Add one, or rename 'finding'"):
        replan(f"{NETS};3;1;bad", header="project;duration;share;finding")
    with pytest.raises(InputError, match=r"headed share\. Add one, or rename 'effort'"):
        replan(f"{NETS};3;1;bad", header="project;duration;effort;verdict")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Bednets Togo;1;1;", "Did you mean 'Bednets, Togo'"),
        (f"{WORMS};1;1;bad", "the verdict is bad, but Row 2 .* says good"),
        (f"{NETS};1;1;good", "good_rate is 0"),
        (f"{NETS};1;1;maybe", "column verdict"),
        (f"{NETS};1;50;", "column .share"),
        (f"{NETS};1;;", "share is missing"),
        (f"{NETS};-1;1;", "column duration"),
        (f"{NETS};never;0;", "column duration"),
    ],
)
def test_an_impossible_entry_names_its_row(replan, row, message):
    with pytest.raises(InputError, match=f"log.csv: Row 3 .*{message}"):
        replan(f"{WORMS};1;1;good", row)
