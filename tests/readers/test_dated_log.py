import datetime
import math

import openpyxl
import pytest

import poisson_bandits as pb

TABLE = """\
name,prior,reward,study,duration,study cost,power,false positive,launch cost,running,expires
Old,100%,1,,,,,,,yes,
New,30%,9,Lab,1 year,1,90%,20%,4,,20 years
New,,,Trial,5 years,6,,,,,
"""
YEAR = 365.25


@pytest.fixture
def after(saved):
    def load(log=None, **more):
        path = saved(log, "log.csv") if isinstance(log, str) else log
        dates = {"today": "2027-01-01"} if log else {}
        return pb.load(saved(TABLE), log=path, annual_discount="10%", **dates | more)

    return load


def test_a_trial_of_five_years_that_is_57_months_old_has_three_left(after):
    problem = after("project,study,duration,result\nNew,Lab,,pass\nNew,Trial,57 months,")
    expected = after().after(results={"New": ["pass"]}, under_way={"New": 4.75}, elapsed=5.75)
    assert problem == expected
    assert any("New passed Lab, has 3 months left of Trial" in text for text in problem.remarks)


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-15", "2025-01-15", "2025-03-02"),
        ("15/01/2024", "15/01/2025", "02/03/2025"),
        ("1/15/24", "1/15/25", "3/2/25"),
        ("15 Jan 2024", '"January 15th, 2025"', "02.03.2025"),
    ],
)
def test_dates_give_the_time_that_has_passed(after, dates):
    log = "name,start,end,result\nNew,{2},,under way\nNew,{0},{1},Passed".format(*dates)
    project = after(log).project("New")
    assert project.prior == pytest.approx(0.27 / 0.41)
    assert project.studies[0].elapsed == pytest.approx(670 / YEAR)
    assert project.expires == pytest.approx(20 - 1082 / YEAR)


def test_a_workbook_gives_its_dates(after, tmp_path):
    book = openpyxl.Workbook()
    for row in [("project", "started"), ("New", datetime.date(2026, 7, 1))]:
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    assert after(tmp_path / "log.xlsx") == after("project,start\nNew,2026-07-01")


def test_since_says_from_when_the_scenario_counts(after):
    project = after("project,start\nNew,2026-07-01", since="2027-01-01").project("New")
    assert (project.expires, project.studies[0].elapsed) == (20, pytest.approx(184 / YEAR))


def test_an_expected_end_replaces_the_duration(after):
    study = after("project,start,end\nNew,2025-07-01,2027-02-01").project("New").studies[0]
    assert study.duration - study.elapsed == pytest.approx(31 / YEAR)


def test_a_launch_replaces_what_ran(after):
    problem = after("project,date,event\nNew,2026-01-01,pass\nNew,2026-02-01,launched")
    assert [project.running for project in problem.projects] == [False, True]


def test_a_log_that_changes_nothing_says_why(after):
    problem = after("project,event\nOld,launched")
    assert problem == after()
    assert problem.remarks == ("The log changes nothing: Old was already being run before.",)


def test_signals_are_counted(saved):
    table = saved("name,prior,reward,good rate,bad rate,false good rate\nA,30%,5,2,0,0.5")
    log = saved("project,duration,good signals\nA,1 year,3", "log.csv")
    odds = 3 / 7 * 4**3 * math.exp(-1.5)
    prior = pb.load(table, log=log, annual_discount="10%").projects[0].prior
    assert prior == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("New,Trial,,,pass", "the next study of 'New' is Lab"),
        ("New,Lab,03/04/2026,,", "could be 2026-03-04 or 2026-04-03"),
        ("New,Lab,46098,,", "Format the column as dates"),
        ("New,Lab,2027-02-01,,", "after today"),
        ("New,Lab,2024-01-01,,", "Give its verdict, or the end date"),
        ("New,Lab,2026-01-01,2026-06-01,", "has ended, but has no verdict"),
        ("New,Lab,2026-06-01,2026-01-01,pass", "before the start"),
        ("New,Lab,,,maybe", "is not a verdict"),
    ],
)
def test_an_impossible_entry_names_its_row(after, row, message):
    with pytest.raises(pb.InputError, match=f"Row 2.*{message}"):
        after(f"project,study,start,end,result\n{row}")
