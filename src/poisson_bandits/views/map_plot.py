"""The policy map, with the path that beliefs take while no news comes."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.odds import drift
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics.policy_map import TIE, PolicyMap
from poisson_bandits.views.style import (
    INK,
    canvas,
    distinct,
    footnote,
    legend_beside,
    look,
    new_figure,
    plain,
    shade,
    tidy,
)

_NAME_LIMIT = 24
_PANEL, _KEY = 3.3, 0.42  # inches
_BAND: dict[str, Any] = {"facecolor": "none", "edgecolor": INK, "linestyle": "--", "linewidth": 1}
_WIDTH = 0.01  # of the map's side; narrower ties are only a boundary


def plot_policy_map(result: PolicyMap, ax: Axes | None = None, *, path: bool = True) -> Figure:
    """What to run and to investigate at each pair of beliefs. Where either ties, it is grey.

    With ``path``, the problem is solved, and its beliefs are drawn from the prior while no news
    comes, with a dot at each switch. With launch costs, a new figure has a panel for each
    incumbent, and the band of inertia is outlined.
    """
    if not isinstance(result, PolicyMap):
        raise InputError(f"Cannot plot a {type(result).__name__}. Give what policy_map returns.")
    if ax is None and result.incumbents:
        maps, columns = (
            [*result.incumbents.values()],
            3 if len(result.incumbents) in (3, 5, 6) else 2,
        )
        rows = -(-len(maps) // columns)
        figure = new_figure((2.2 + _PANEL * columns, 0.3 + _PANEL * rows))
        panels = [tidy(figure.add_subplot(rows, columns, k + 1)) for k in range(len(maps))]
    else:
        figure, ax = canvas(ax, (6.4, 4.2))
        maps, panels = [result], [ax]
    x, y = result.x, result.y
    pairs = [(x, x), (y, y), (x, y), (y, x)]  # these keep their looks from map to map
    keys = [
        key for own, panel in zip(maps, panels, strict=True) for key in _draw(panel, own, pairs)
    ]
    if path:
        keys += _silent_path(panels[0], result)
    labelled = {
        key.get_label(): key for key in sorted(keys, key=lambda key: not isinstance(key, Patch))
    }
    legend: dict[str, Any] = {"handles": [*labelled.values()], "handleheight": 2}
    if len(panels) == 1:
        legend_beside(panels[0], **legend)
    else:
        figure.set_figheight(max(figure.get_figheight(), _KEY * len(labelled)))
        figure.legend(loc="outside right upper", frameon=False, fontsize="small", **legend)
    footnote(panels[0], result.problem.note)
    return figure


def _draw(ax: Axes, result: PolicyMap, pairs: list[tuple[str, str]]) -> list[Artist]:
    """``pairs`` has the moves that have a look so far, and gains any others."""
    beliefs = np.concatenate([[0], result.priors[1:-1], [1]])
    short = distinct(result.problem.names, _NAME_LIMIT)
    regions = {
        pair: where
        for pair, where in result.regions().items()
        if TIE not in pair or _has_width(where)
    }
    if result.inertia is not None:  # over several panels, kinds of tie would crowd the legend
        regions = {pair: where for pair, where in regions.items() if TIE not in pair}
        regions |= {(TIE, TIE): result.tied} if result.tied.any() else {}
    pairs += [pair for pair in regions if pair not in pairs]
    keys: list[Artist] = [
        shade(ax, beliefs, beliefs, regions[pair], _label(*pair, short), **_style(k, pair))
        for k, pair in enumerate(pairs)
        if pair in regions
    ]
    if result.inertia is not None:
        running = distinct(result.problem.names, 2 * _NAME_LIMIT).get(result.running or "")
        ax.set_title(
            f"While running {running}" if running else "With nothing launched", size="medium"
        )
        if result.inertia.any():
            shade(ax, beliefs, beliefs, result.inertia, "", **_BAND)
            label = "The band of inertia: what to run\ndepends on what is running"
            keys.append(Line2D([], [], label=label, color=INK, linestyle="--", linewidth=1))
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        box_aspect=1,
        xlabel=f"Belief that {short[result.x]} is good",
        ylabel=f"Belief that {short[result.y]} is good",
    )
    return keys


def _has_width(where: np.ndarray) -> bool:
    k = math.ceil(_WIDTH * len(where))
    return bool((where[k:, k:] & where[:-k, k:] & where[k:, :-k] & where[:-k, :-k]).any())


def _style(k: int, pair: tuple[str, str]) -> dict[str, Any]:
    grey = {"facecolor": "0.75", "edgecolor": "0.35", "linewidth": 0} if TIE in pair else {}
    return look(k).area() | grey


def _label(run: str, investigate: str, short: dict[str, str]) -> str:
    run, investigate = run or "nothing", investigate or "nothing"
    if run == investigate == TIE:
        return "A tie"
    shown = {name: short.get(name) or plain(name, _NAME_LIMIT) for name in (run, investigate)}
    gap = " " if len(run + investigate) < 8 else "\n"
    running = "A tie on what to run" if run == TIE else f"Run {shown[run]}"
    if investigate == TIE:
        return f"{running};\na tie on what to investigate"
    return f"{running},{gap}investigate {shown[investigate]}"


def _silent_path(ax: Axes, result: PolicyMap) -> list[Artist]:
    plan, names = solve(result.problem).plan, (result.x, result.y)
    drifts = [abs(drift(p)) for p in result.problem.projects]
    drifts = [speed for speed in drifts if speed] or [1.0]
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
