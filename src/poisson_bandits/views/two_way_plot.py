"""The best first move over two inputs, as regions."""

import functools
import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from poisson_bandits.advice.inputs import Input
from poisson_bandits.advice.two_way import REFUSED, TwoWayMap
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.fields import TIMES
from poisson_bandits.model.problem import Problem
from poisson_bandits.views.style import (
    INK,
    MUTED,
    canvas,
    footnote,
    legend_beside,
    look,
    plain,
    shade,
)
from poisson_bandits.views.text.inputs import label, spoken
from poisson_bandits.views.text.phrases import in_handy_unit
from poisson_bandits.views.text.two_way import ROUGH, region_names
from poisson_bandits.views.text.units import on_calendar

_MOST_REGIONS = 10
_KEY_WIDTH, _LABEL_WIDTH = 30, 44  # letters in a line


def plot_two_way_map(result: TwoWayMap, ax: Axes | None = None) -> Figure:
    """Where each first move is the best, with a dot at the best guesses."""
    if not isinstance(result, TwoWayMap):
        raise InputError(f"Cannot plot a {type(result).__name__}. Give what two_way_map returns.")
    figure, ax = canvas(ax, (7.4, 4.6))
    problem, xs, ys, best = result.problem, result.x_values, result.y_values, result.best
    names = region_names(result)[:_MOST_REGIONS]
    regions = [(best == k, name, look(k)) for k, name in enumerate(names)]
    regions.append((best >= _MOST_REGIONS, "Other moves", MUTED))
    keys: list[Artist] = [
        shade(ax, xs, ys, where, _wrapped(name, _KEY_WIDTH), **style.area())
        for where, name, style in regions
        if where.any()
    ]
    if xs[0] <= result.x.value <= xs[-1] and ys[0] <= result.y.value <= ys[-1]:
        dot: dict[str, Any] = {"color": INK, "mfc": "white", "ms": 7, "clip_on": False, "zorder": 4}
        keys += ax.plot(result.x.value, result.y.value, "o", label="Best guesses", **dot)
    ax.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
    for axis, entry, values, most in ((ax.xaxis, result.x, xs, 5), (ax.yaxis, result.y, ys, 8)):
        axis.set_ticks(_round_values(entry, problem, values[0], values[-1], most))
        axis.set_label_text(_wrapped(label(entry, problem), _LABEL_WIDTH))
        axis.set_major_formatter(functools.partial(_tick, entry, problem))
    ax.tick_params(labelsize="small")
    legend_beside(ax, handles=keys, handleheight=2)
    blank = "Where it is blank, the two values are impossible." * bool(np.any(best == REFUSED))
    footnote(ax, " ".join(filter(None, [blank, ROUGH * result.rough, problem.note])))
    return figure


def _round_values(
    entry: Input, problem: Problem, low: float, high: float, most: int
) -> list[float]:
    """Those that are round in the unit in which they are spoken."""
    scale, middle = 1.0, (low + high) / 2
    if entry.field == "duration":
        scale = on_calendar(1.0, problem)[0]
    elif entry.field in (*TIMES, "expires", "horizon") and middle > 0:
        scale = in_handy_unit(middle, problem.time_unit)[0] / middle
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(scale * low, scale * high)
    slack = 1e-9 * (high - low)
    return [tick / scale for tick in ticks if low - slack <= tick / scale <= high + slack]


def _tick(entry: Input, problem: Problem, value: float, _: object) -> str:
    return plain(spoken(entry, problem, float(value))).replace(" per ", "\nper ")


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(text, width, max_lines=5, placeholder=" …")
    return "\n".join(plain(line, width) for line in lines)
