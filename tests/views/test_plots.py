import csv
import io
import math

import cases
import numpy as np
import pytest
from matplotlib.figure import Figure

import poisson_bandits as pb
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.rules import Rule
from poisson_bandits.views.files import write_csv

TEAM = pb.load("example:team")
AWKWARD = pb.load("example:sliding").replace(
    {"A.name": "_$\\x$", "B.name": "long " * 30, "note": "Costs $\\y and $5"}
)


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def test_plan():
    solution = pb.solve(pb.load("example:sliding"))
    beliefs, bars = pb.plot_plan(solution, until=2).axes
    times, line = beliefs.lines[0].get_data()
    assert (times[-1], line[-1]) == (2, solution.plan.beliefs(2)["A"])
    assert [t.get_text() for t in bars.child_axes[0].get_yticklabels()] == ["A", "B", "B", "A"]
    outline = bars.collections[0].get_paths()[0].vertices
    thickness = np.ptp(outline[outline[:, 0] == 2, 1])
    assert thickness == pytest.approx(0.8 * solution.plan.at(2).exploit["A"], abs=0.01)


def test_plans_of_one_and_of_fifty_projects():
    assert pb.plot_plan(pb.solve(cases.problem(cases.safe(3)))).axes[0].get_legend() is None
    problem = cases.ordinary(np.random.default_rng(1), 50, alpha=0.3, kind=4)
    figure = pb.plot_plan(pb.Plan(Rule(Contest(problem), "informed")))
    assert len(legend(figure)) <= 8 and legend(figure)[-1].endswith("others")


def test_history_marks_each_verdict():
    [history] = pb.simulate(pb.load("example:entangled"), paths=1, histories=1).histories
    lines = pb.plot_history(history).axes[0].lines
    marked = [t for line in lines if line.get_label().endswith("news") for t in line.get_xdata()]
    assert sorted(marked) == [event.time for event in history.events if event.news] != []


def test_map_regions_and_path():
    result = pb.policy_map(pb.load("example:entangled"), size=50)
    ax = pb.plot_policy_map(result).axes[0]
    by_label = dict(zip(legend(ax.figure), ax.patches, strict=False))
    assert by_label["Run L, investigate H"].get_path().contains_point((0.9, 0.1))
    assert not by_label["Run L, investigate H"].get_path().contains_point((0.1, 0.9))
    assert ax.lines[0].get_xydata()[0] == pytest.approx([0.6, 0.5])
    assert not pb.plot_policy_map(result, path=False).axes[0].lines


def test_sweep_as_lines_heat_and_regions():
    rates = np.geomspace(0.1, 10, 9)
    data = pb.sweep(TEAM, {"entanglement": [1, 0], "discount_rate": rates})
    [ax] = pb.plot_sweep(data).axes
    assert (ax.get_xscale(), legend(ax.figure)) == ("log", ["0", "1"])
    assert ax.lines[1].get_ydata().tolist() == data.value.values[0].tolist()
    over = {"H.prior": np.linspace(0, 1, 8), "discount_rate": rates}
    data = pb.sweep(TEAM, over, outputs=["value", "run"])
    ax, _ = pb.plot_sweep(data).axes
    assert (ax.collections[0].get_array() == data.value.values.T).all()
    assert legend(pb.plot_sweep(data, output="run")) == ["H", "L"]
    assert len(pb.plot_sweep(data.isel(discount_rate=0), output="run").axes[0].lines) == 2


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: pb.plot_plan(pb.solve(AWKWARD), ax),
        lambda ax: pb.plot_policy_map(pb.policy_map(AWKWARD, size=10), ax),
        lambda ax: pb.plot_sweep(pb.sweep(AWKWARD, {"_$\\x$.prior": [0.2, 0.4]}), ax),
    ],
)
def test_text_stays_text_on_the_callers_axes(draw):
    figure = Figure()
    assert draw(figure.add_subplot()) is figure
    figure.savefig(drawn := io.StringIO(), format="svg")
    assert r"$\x$" in drawn.getvalue() and r"Costs $\y and $5" in drawn.getvalue()


def test_bad_input():
    for plot in (pb.plot_plan, pb.plot_history, pb.plot_policy_map, pb.plot_sweep):
        with pytest.raises(pb.InputError, match="Cannot plot a Problem"):
            plot(TEAM)
    data = pb.sweep(TEAM, {key: [0.1, 0.2] for key in ("H.prior", "entanglement", "H.bad_rate")})
    with pytest.raises(pb.InputError, match="one or two dimensions"):
        pb.plot_sweep(data)


def test_csv_keeps_text_as_text(tmp_path):
    write_csv(tmp_path / "t.csv", [["=1+1", " @a", "Côte, d", -1.5, math.nan, None]])
    [row] = csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row == ["'=1+1", "' @a", "Côte, d", "-1.5", "", ""]


def test_long_names_stay_distinct_in_a_timeline_and_a_map():
    names = [f"The programme of the northern region, {k}, for schools and clinics" for k in "AB"]
    problem = pb.load("example:sliding").replace({"A.name": names[0], "B.name": names[1]})
    legend = pb.plot_plan(pb.solve(problem)).axes[0].get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    assert len(set(labels)) == len(labels) >= 2
    [ax] = pb.plot_policy_map(pb.policy_map(problem, size=20)).axes
    assert ax.get_xlabel() != ax.get_ylabel()
