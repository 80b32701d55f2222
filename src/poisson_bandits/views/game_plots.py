"""Plots of the team game and of the Doer and the Observer."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.games import regimes
from poisson_bandits.games.agency import AgencySolution
from poisson_bandits.games.team import TeamSolution
from poisson_bandits.views.fonts import fit_fonts
from poisson_bandits.views.style import GUIDE, INK, canvas, look, panel_above, plain

_REGIMES = {
    regimes.FULL_EXPLORATION: ("Full exploration", look(0)),
    regimes.BLOCKING: ("Blocking", look(1)),
    regimes.STOP_AT_CUTOFF: ("Stop at the Doer's cutoff", look(2)),
    regimes.NO_EXPLORATION: ("No exploration", look(3)),
    regimes.IRRELEVANT: ("Exploration is irrelevant", look(5)),
}


def plot_team(result: TeamSolution, ax: Axes | None = None) -> Figure:
    """Values over the belief, in equilibrium and under the planner, with the shares above them.

    The values go on ``ax``, and the shares on new axes that take the top of its space.
    """
    figure, ax = canvas(ax, (6.0, 4.8))
    top = panel_above(ax)
    equilibrium, planner = look(0), look(1)
    cutoff, lower, upper = result.planner_cutoff, result.lower_cutoff, result.upper_cutoff
    # Points just outside the cutoffs keep a jump upright.
    edges = np.clip([cutoff, lower - 1e-9, upper + 1e-9], 0, 1)
    grid = np.concatenate([np.linspace(0, 1, 301), np.linspace(lower, upper, 101), edges])
    beliefs = np.unique(grid).tolist()

    top.plot(beliefs, [result.share_at(p) for p in beliefs], **equilibrium.line())
    ends = [result.share_at(0.0), result.share_at(1.0)]  # there the planner agrees
    top.plot([0, cutoff, cutoff, 1], np.repeat(ends, 2), **planner.line())
    top.set(ylim=(-0.08, 1.08), yticks=[0, 0.5, 1], ylabel="Share on risky")

    values = [result.value_at(p) for p in beliefs]
    ax.plot(beliefs, values, label="Equilibrium", **equilibrium.line())
    planned = [result.planner_value_at(p) for p in beliefs]
    ax.plot(beliefs, planned, label="Planner", **planner.line())
    ax.plot(result.risky.prior, result.value, label="At the prior", **equilibrium.points())
    top.plot(result.risky.prior, result.share, **equilibrium.points())
    for panel in (ax, top):
        for belief in (cutoff, lower, upper):
            panel.axvline(belief, **GUIDE)
    if result.gap:
        band: dict[str, Any] = {"color": "0.92", "linewidth": 0, "zorder": 0}
        ax.axvspan(cutoff, lower, label="Under-exploitation gap", **band)
        top.axvspan(cutoff, lower, **band)
    ax.set(
        xlim=(0, 1),
        xlabel=f"Belief that {plain(result.risky.name)} is good",
        ylabel="Value per head",
    )
    ax.legend(loc="best", edgecolor="none", fontsize="small")
    fit_fonts(figure)
    return figure


def plot_agency(result: AgencySolution, ax: Axes | None = None) -> Figure:
    """The regime for each pair of the Observer's rewards, at this Doer's rewards and prior."""
    figure, ax = canvas(ax, (6.4, 4.0))
    origin = result.risky.bad_reward
    observer = result.observer_safe_reward, result.observer_risky_reward
    doer = result.safe.expected_reward, result.risky.reward
    span = 1.25 * (max(*observer, *doer) - origin) or max(abs(origin), 1.0)

    def edge(ratio: float) -> tuple[float, float]:
        """Where the ray of that ratio of rewards leaves the unit square."""
        return (1.0, ratio) if ratio <= 1 else (1 / ratio, 1.0)

    for regime, low, high in reversed(result.regime_map()):
        corner = [(1.0, 1.0)] if low < 1 < high else []
        outline = origin + span * np.array([(0, 0), edge(low), *corner, edge(high)])
        label, style = _REGIMES[regime]
        ax.fill(*outline.T, label=label, **style.area())
    mark: dict[str, Any] = {"linestyle": "none", "ms": 9, "mec": INK, "clip_on": False}
    if doer[0] >= origin:
        ax.plot(*doer, marker="s", color="white", label="The Doer's rewards", zorder=3, **mark)
    ax.plot(*observer, marker="o", color=INK, label="The Observer's rewards", zorder=3, **mark)
    ax.set(
        xlim=(origin, origin + span),
        ylim=(origin, origin + span),
        xlabel=f"Observer's reward from {plain(result.safe.name, 20)}",
        ylabel=f"Observer's reward from {plain(result.risky.name, 20)}",
    )
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, handleheight=1.5)
    fit_fonts(figure)
    return figure
