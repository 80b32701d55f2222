"""Tables and TOML files of dated studies."""

import csv
import io
import math

import openpyxl
import pandas as pd
import pytest

import poisson_bandits as pb
from poisson_bandits.readers.faults import FaultyInput
from poisson_bandits.readers.rows import toml_scenario

TEN = {"annual_discount": "10%"}
SUPPLIERS = """\
name,prior,reward (per year),bad reward (per year),duration,study cost,switching cost,running
Incumbent,100%,0,,,,50000,yes
Mexico,70%,180000,-250000,6 months,40000,400000,
Vietnam,45%,420000,-400000,9 months,90000,1500000,
Domestic,85%,90000,-100000,4 months,15000,60000,
"""
BIOTECH = """\
Candidate,Probability of success,Reward ($m per year),Trial duration (years),Trial cost ($m),\
Sensitivity,Specificity,Launch cost ($m),Expires (years),Needs proof
Onco-A,12%,900,5,230,80%,90%,120,12,yes
Heme-B,35%,350,4,150,80%,90%,60,9,yes
Rare-C,30%,260,3.5,90,80%,90%,30,16,yes
CNS-D,13%,700,6,210,80%,90%,120,15,yes
Immuno-E,22%,450,5,190,80%,90%,80,14,yes
"""
STAGES = """\
name,NPV if good ($m),needs proof,study,duration (years),study cost ($m),pass chance
Drug,3100,yes,Phase I,1,10,30%
Drug,,,Phase II,1,90,50%
Drug,,,Phase III,3,220,80%
"""
ALL = {**TEN, "run_slots": "all"}


def cells(text):
    return list(csv.reader(text.splitlines()))


@pytest.mark.parametrize(
    ("table", "settings", "npv"),
    [
        (SUPPLIERS, {**TEN, "horizon": "5 years"}, 232_502.7),
        (BIOTECH, {"annual_discount": "11%", "run_slots": "all", "study_slots": 2}, 293.783),
    ],
)
def test_a_decision_has_the_value_that_another_solver_found(saved, table, settings, npv):
    assert pb.solve(pb.load(saved(table), **settings)).npv == pytest.approx(npv, rel=1e-6)


def test_stages_are_worth_what_a_hand_calculation_says(saved):
    by_hand = -10 + 0.3 / 1.1 * (-90 + 0.5 / 1.1 * (-220 + 0.8 / 1.1**3 * 3100))
    problem = pb.load(saved(STAGES), **ALL)
    assert (pb.solve(problem).npv, problem.money_unit) == (pytest.approx(by_hand), "$m")


@pytest.mark.parametrize("table", [SUPPLIERS, BIOTECH, STAGES])
def test_every_way_in_gives_the_same_problem(saved, tmp_path, table):
    expected, grid = pb.load(saved(table), **ALL), cells(table)
    book = openpyxl.Workbook()
    for row in grid:
        book.active.append([float(x) if x.replace(".", "").isdigit() else x or None for x in row])
    book.save(tmp_path / "book.xlsx")
    frame = pd.read_csv(io.StringIO(table))
    others = [
        pb.load(tmp_path / "book.xlsx", **ALL),
        pb.load(saved(table.replace(",", ";").replace(".", ",")), **ALL),
        pb.load(saved(pb.to_toml(expected), "again.toml")),
        from_grid(grid, **ALL),
        pb.from_rows(frame, **ALL),
        pb.from_rows(frame.convert_dtypes().set_index(grid[0][0]), **ALL),
        pb.from_rows(frame.to_dict("records"), **ALL),
    ]
    assert others == [expected] * len(others)
    assert {problem.money_unit for problem in others} == {expected.money_unit}


def test_numbered_stages_are_put_in_order_and_it_is_said(saved):
    header, first, *later = STAGES.splitlines()
    problem = pb.load(saved("\n".join([header, *later, first])), **ALL)
    assert problem == pb.load(saved(STAGES), **ALL)
    assert problem.remarks == ("The studies of Drug are taken in the order of their numbers.",)


def test_a_payoff_keeps_its_period_and_a_cost_takes_its_scale():
    row = {"name": "A", "prior": "30%", "reward ($m per year)": 1.2, "duration": "4 weeks"}
    problem = pb.from_rows([row | {"study cost ($k)": 23}], **TEN)
    [project] = problem.projects
    assert (problem.time_unit, problem.money_unit, project.reward) == ("year", "$m", 1.2)
    assert project.studies == (pb.Study(28 / 365.25, cost=0.023),)


def test_a_group_links_its_options(saved):
    table = "name,prior,reward,duration,group,correlation\n" + "\n".join(
        f"{name},30%,5,1 year,{rest}"
        for name, rest in {"A": "North,0.4", "B": "north,", "C": "South,0.2", "D": ","}.items()
    )
    problem = pb.load(saved(table), **TEN)
    assert dict(problem.correlations) == {("A", "B"): 0.4}
    assert "'South' links nothing" in problem.remarks[0]


def test_any_heading_can_be_mapped_and_the_rest_are_named(saved):
    path = saved("Option,Chance,Peak margin ($m),Owner,Duration\nA,30%,5,Sales,6 months")
    with pytest.raises(pb.InputError, match="--column"):
        pb.load(path, **TEN)
    problem = pb.load(path, columns={"peak margin": "reward"}, **TEN)
    assert (problem.projects[0].reward, problem.money_unit) == (5, "$m")
    assert problem.remarks == ("Columns ignored: 'Owner'.",)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Peak": "reward"}, "No table has the heading 'Peak'"),
        ({"Total gain": "rewrd"}, "no such column"),
        ({"Total gain": "reward"}, "lump sum"),
    ],
)
def test_a_mapping_that_cannot_be_meant_is_refused(saved, columns, message):
    with pytest.raises(pb.InputError, match=message):
        pb.load(saved("name,prior,Total gain\nA,1,5"), columns=columns, **TEN)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"duration": "0 years"}, r"column duration: .*above 0"),
        ({"duration": "18"}, "has no unit"),
        ({"duration": "", "study cost": 3}, "duration is missing"),
        ({"power": "20%", "false positive": "30%"}, "false positive is 0.3, above its power"),
        ({"specificity": "90%", "false positive": "10%"}, "given too"),
        ({"study cost": "3 per year"}, "is a one-off sum"),
        ({"launch cost": -3}, "is negative"),
        ({"expires": "2035-01-01"}, "like a date"),
        ({"expires (years)": 2035}, "like a date"),
        ({"pass chance": "50%"}, "not the product of the pass chances"),
        ({"correlation": 0.4, "group": ""}, "has no group"),
    ],
)
def test_refusals_name_the_cause(given, message):
    row = {"name": "A", "prior": "30%", "reward": 5, "duration": "1 year"}
    with pytest.raises(pb.InputError, match=message):
        pb.from_rows([row | given], **TEN)


def test_a_risk_adjusted_value_is_never_pointed_to_a_flow():
    with pytest.raises(pb.InputError, match=r"'rNPV' cannot be it.*not weighted by risk"):
        pb.from_rows([{"name": "A", "prior": 1, "rNPV": 5, "Years": 2}], **TEN)


def test_faults_say_their_cell_or_their_setting():
    grid = cells("My options\n\nname,prior,reward\nA,35,x\nA ,1,2")
    with pytest.raises(FaultyInput) as caught:
        from_grid(grid, annual_discount="8")
    places = [
        (fault.row, fault.column) if fault.row else fault.field for fault in caught.value.faults
    ]
    assert places == ["annual_discount", (4, 2), (4, 3), (5, 1)]


def from_grid(grid, **settings):
    return toml_scenario({"table": grid}, settings).reading.problem


def test_changes_reach_a_study_and_hold_what_the_table_quotes(saved):
    changes = {"Drug.Phase II.duration": "18 months", "Drug.Phase I.trial cost": "$500k"}
    changed = pb.load(saved(STAGES), changes=changes | {"annual_discount": "5%"}, **ALL)
    edited = STAGES.replace("II,1,", "II,1.5,").replace("I,1,10", "I,1,0.5")
    expected = pb.load(saved(edited), annual_discount="5%", run_slots=math.inf)
    assert changed.projects[0].studies == expected.projects[0].studies
    assert changed.get("Drug.npv") == pytest.approx(3100)


def test_the_wells_have_their_published_value():
    solution = pb.solve(pb.load("example:wells"))
    assert solution.npv == pytest.approx(14.40296, abs=1e-5)
    assert list(solution.to_dict()["plan"][0]["investigate"]) == ["Well 3"]


@pytest.mark.parametrize(
    ("key", "bare", "meant"),
    [
        ("A.duration", 18, 1.5),
        ("A.cost", 500, 0.5),
        ("A.launch_cost", 3, 3),
        ("A.prior", 40, 0.4),
        ("A.prior", 0.4, 0.4),
    ],
)
def test_a_bare_change_is_in_the_units_of_its_column(saved, key, bare, meant):
    path = saved("name,prior (%),reward ($m),duration (months),study cost ($k)\nA,30,5,6,200")
    assert pb.load(path, changes={key: bare}, **TEN).get(key) == pytest.approx(meant)


def test_a_bare_time_is_refused_unless_the_file_has_one_unit(saved):
    assert pb.load(saved(STAGES), horizon=18, **ALL).horizon == 18
    for given in ({"horizon": 18}, {"changes": {"Mexico.duration": 18}}):
        with pytest.raises(pb.InputError, match="has no unit"):
            pb.load(saved(SUPPLIERS), **given, **TEN)
