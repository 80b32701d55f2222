"""The policy map, with the path that beliefs take while no news comes."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from poisson_bandits.model.checks import InputError
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics.policy_map import TIE, PolicyMap
from poisson_bandits.views.style import INK, canvas, footnote, legend_beside, look, plain, shade

_NAME_LIMIT = 24
_VISIBLE = 1e-3  # the share of the map below which ties are only a boundary's width


def plot_policy_map(result: PolicyMap, ax: Axes | None = None, *, path: bool = True) -> Figure:
    """What to run and to investigate at each pair of beliefs. Where either ties, it is grey.

    With ``path``, the problem is solved, and its beliefs are drawn from the prior while no news
    comes, with a dot at each switch.
    """
    if not isinstance(result, PolicyMap):
        raise InputError(f"Cannot plot a {type(result).__name__}. Give what policy_map returns.")
    figure, ax = canvas(ax, (6.4, 4.2))
    beliefs = np.concatenate([[0], result.priors[1:-1], [1]])
    x, y = result.x, result.y
    usual = [(x, x), (y, y), (x, y), (y, x)]  # these keep their looks from map to map
    regions = {
        pair: where
        for pair, where in result.regions().items()
        if TIE not in pair or where.mean() > _VISIBLE
    }
    pairs = usual + [pair for pair in regions if pair not in usual]
    keys: list[Artist] = [
        shade(ax, beliefs, beliefs, regions[pair], _label(*pair), **_style(k, pair))
        for k, pair in enumerate(pairs)
        if pair in regions
    ]
    if path:
        keys += _silent_path(ax, result)
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        box_aspect=1,
        xlabel=f"Belief that {plain(x, _NAME_LIMIT)} is good",
        ylabel=f"Belief that {plain(y, _NAME_LIMIT)} is good",
    )
    legend_beside(ax, handles=keys, handleheight=2)
    footnote(ax, result.problem.note)
    return figure


def _style(k: int, pair: tuple[str, str]) -> dict[str, Any]:
    grey = {"facecolor": "0.75", "edgecolor": "0.35", "linewidth": 0} if TIE in pair else {}
    return look(k).area() | grey


def _label(run: str, investigate: str) -> str:
    gap = " " if len(run + investigate) < 8 else "\n"
    running = "A tie on what to run" if run == TIE else f"Run {plain(run, _NAME_LIMIT)}"
    if investigate == TIE:
        return f"{running};\na tie on what to investigate"
    return f"{running},{gap}investigate {plain(investigate or 'nothing', _NAME_LIMIT)}"


def _silent_path(ax: Axes, result: PolicyMap) -> list[Artist]:
    plan, names = solve(result.problem).plan, (result.x, result.y)
    drifts = [abs(p.good_rate - p.bad_rate) for p in result.problem.projects]
    drifts = [drift for drift in drifts if drift] or [1.0]
    switches = [phase.start for phase in plan[1:]]
    steps = np.geomspace(0.01 / max(drifts), plan[-1].start + 100 / min(drifts), 400).tolist()

    def at(times: list[float]) -> np.ndarray:
        return np.array([[found[name] for name in names] for found in map(plan.beliefs, times)])

    points = at(times := sorted([0.0, *switches, *steps]))
    travelled = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    on_top: dict[str, Any] = {"color": INK, "clip_on": False, "zorder": 4}
    keys: list[Artist] = []
    if travelled[-1] > 0.01:
        halo = [withStroke(linewidth=3.5, foreground="white")]
        keys += ax.plot(*points.T, label="While no news comes", path_effects=halo, **on_top)
        stops = np.interp([0.0, *switches, times[-1]], times, travelled)
        leg = int(np.argmax(np.diff(stops)))  # the arrow goes half way along the longest
        middle = stops[leg : leg + 2].mean()
        tail, head = (
            tuple(np.interp(middle + offset, travelled, side) for side in points.T)
            for offset in (0.0, 0.01)
        )
        arrow = {"arrowstyle": "-|>", "color": INK, "mutation_scale": 16}
        ax.annotate("", head, tail, arrowprops=arrow, zorder=5)
        if switches:
            keys += ax.plot(*at(switches).T, "o", ms=4, label="A switch", **on_top)
    return keys + ax.plot(*points[0], "o", ms=7, mfc="white", label="The prior", **on_top)
