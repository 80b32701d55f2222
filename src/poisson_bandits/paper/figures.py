"""The paper's figures, redrawn. Each function returns the figure and the rows of its data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from poisson_bandits.formulas.indices import cutoff
from poisson_bandits.games.team import solve_team
from poisson_bandits.model.problem import Problem
from poisson_bandits.paper.families import pair, rates
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics.sweep import sweep
from poisson_bandits.views.style import GUIDE, canvas, look, new_figure, tidy
from poisson_bandits.views.sweep_plot import plot_sweep
from poisson_bandits.views.timelines import plot_plan

Drawing = tuple[Figure, list[list[Any]]]

GOOD_NEWS = pair((0.2, 1, 4, 2), (0.6, 2, 2, 1))
BAD_NEWS = pair((0.1, 1, 0, 6), (0.4, 1.5, 0, 0.6))


def _one_safe(good_rate: float, bad_rate: float, r: float = 1) -> Problem:
    return pair((1, 10, 0, 0), (0.6, 15, good_rate, bad_rate), r)


def _rows(data: xr.Dataset) -> list[list[Any]]:
    frame = data.drop_vars("failure", errors="ignore").to_dataframe().reset_index()
    return [list(frame.columns), *frame.to_numpy(object).tolist()]


def _disentanglement(news: str) -> xr.Dataset:
    priors, discount_rates = np.linspace(0, 1, 201), 10 ** (np.arange(-40, 41) / 20)
    over: dict[str, Any] = {
        "entanglement": [0, 1],
        "discount_rate": discount_rates,
        "H.prior": priors,
    }
    data = sweep(_one_safe(*rates(news, 5, 0)), over, progress=False)
    full = 10 + 5 * data["H.prior"]
    gain = (data.value.sel(entanglement=0) - data.value.sel(entanglement=1)).clip(0)
    return xr.Dataset({"gain": gain / full, "error": data.error.sum("entanglement") / full})


def value_of_disentanglement() -> Drawing:
    """Figure 1: over the prior at three discount rates, and below that over both."""
    figure, panels = new_figure((9.0, 6.4)), []
    axes = figure.subplots(2, 2, sharex=True)
    for (lines, heat), letter, news in zip(axes.T, "ab", ("good", "bad"), strict=True):
        data = _disentanglement(news)
        panels.append(data.expand_dims(news=[news]))
        for k, r in enumerate((0.1, 1, 10)):
            curve = data.gain.sel(discount_rate=r, method="nearest")
            lines.plot(curve["H.prior"], curve, label=f"$r = {r}$", **look(k).line())
        tidy(lines).axvline(2 / 3, **GUIDE)
        lines.set(title=f"({letter}) Pure {news} news", ylabel=r"$\Delta\Pi$")
        lines.legend(loc="upper right", frameon=False, handlelength=1.6, borderaxespad=0)

        plot_sweep(data, tidy(heat), x="H.prior")
        figure.axes[-1].set_ylabel(r"$\Delta\Pi$")
        classical = [
            cutoff(_one_safe(5, 0, r).replace({"entanglement": 1}))
            for r in data.discount_rate.values
        ]
        heat.plot(classical, data.discount_rate, color="white", dashes=(4, 2), label=r"$\bar p(1)$")
        heat.axvline(2 / 3, color="white", linestyle=":", label=r"$\bar p(0)$")
        heat.legend(loc="upper right", frameon=False, labelcolor="white")
    axes[0, 1].sharey(axes[0, 0])
    axes[0, 0].set_ylim(0, 1.05 * float(panels[0].gain.max()))
    figure.suptitle(r"The value of disentanglement: $R_L = 10$, $R_H = 15$, $\lambda = 5$")
    return figure, _rows(xr.concat(panels, "news"))


def _timeline(problem: Problem, title: str, switches: list[str], until: float) -> Drawing:
    plan = solve(problem).plan
    figure = plot_plan(plan, until=until)
    for name, phase in zip(switches, plan[1:], strict=True):
        place = phase.start, 0.94
        figure.axes[0].annotate(f" ${name}$", place, verticalalignment="top")
    each = (
        rf"{p.name}: $p = {p.prior:g}$, $R = {p.reward:g}$, "
        rf"$\lambda^g = {p.good_rate:g}$, $\lambda^b = {p.bad_rate:g}$"
        for p in problem.projects
    )
    figure.suptitle(f"{title}, $r = {problem.discount_rate:g}$\n{'     '.join(each)}", size=10)
    rows: list[list[Any]] = [["time", "run", "investigate", "L.belief", "H.belief"]]
    for time in sorted({*np.linspace(0, until, 101).tolist(), *(phase.start for phase in plan)}):
        phase = next(phase for phase in plan if time < phase.end)
        rows.append([time, *phase.run, *phase.investigate, *plan.beliefs(time).values()])
    return figure, rows


def payoff_against_entanglement() -> Drawing:
    data = sweep(_one_safe(5, 5), {"entanglement": np.linspace(0, 1, 101)}, progress=False)
    figure, ax = canvas(None)
    ax.plot(data.entanglement, data.value, **look(0).line())
    flat = data.entanglement[data.value <= data.value[-1] + data.error][0].item()
    ax.axvline(flat, **GUIDE)
    ax.annotate(rf" $\alpha^* = {flat:g}$", (flat, 0.9), xycoords=("data", "axes fraction"))
    ax.set(xlim=(0, 1), xlabel=r"Entanglement $\alpha$", ylabel="Expected payoff")
    ax.set_title(r"Balanced news: $p_H = 0.6$, $R_L = 10$, $R_H = 15$, $r = 1$, $\lambda = 5$")
    return figure, _rows(data)


def team_gap() -> Drawing:
    problem, (figure, ax) = _one_safe(5, 0), canvas(None)
    discount_rates = [0.2, 1, solve_team(problem, agents=4).threshold_discount_rate, 10]
    over: dict[str, Any] = {"discount_rate": discount_rates, "entanglement": np.linspace(0, 1, 201)}
    outputs = "gap", "planner_cutoff", "lower_cutoff"
    data = sweep(problem, over, solver=solve_team, agents=4, outputs=outputs, progress=False)
    for k, r in enumerate(discount_rates):
        label = rf"$r = \hat r = {r:.3g}$" if k == 2 else f"$r = {r}$"
        ax.plot(data.entanglement, data.gap.sel(discount_rate=r), label=label, **look(k).line())
        team = solve_team(problem.replace({"discount_rate": r}), agents=4)
        ax.plot(team.peak_entanglement, team.peak_gap, clip_on=False, **look(k).points())
    ax.set(xlim=(0, 1), ylim=(0, None), xlabel=r"Entanglement $\alpha$", ylabel=r"Gap $\Delta$")
    ax.set_title(r"The team's gap and its peak: $n = 4$, $R_L = 10$, $R_H = 15$, $\lambda = 5$")
    ax.legend(frameon=False)
    return figure, _rows(data)


FIGURES: dict[str, Callable[[], Drawing]] = {
    "figure-1": value_of_disentanglement,
    "figure-2": lambda: _timeline(GOOD_NEWS, "Good news", ["T"], until=2),
    "figure-3": lambda: _timeline(BAD_NEWS, "Bad news", ["t_1", "T", "t_2"], until=4),
    "entanglement": payoff_against_entanglement,
    "team-gap": team_gap,
}
