"""A fit against the past studies that it came from."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from poisson_bandits.fitting.dated import Stage
from poisson_bandits.fitting.fit import Fit
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import plural
from poisson_bandits.views.style import PALETTE, canvas, footnote, new_figure, plain, tidy
from poisson_bandits.views.text.fitting import chance

_MOST_PANELS = 12
_MOST_STEPS = 1000


class _Panel(NamedTuple):
    fit: Fit
    stage: Stage | None

    @property
    def size(self) -> int:
        return int((self.stage or self.fit).observed.running[0])


def plot_fit(result: Fit, ax: Axes | None = None) -> Figure:
    """The share of projects with each verdict by each time, in the data and in the fit.

    The data's steps allow for the studies that were stopped. Each group and stage has a panel,
    up to the twelve largest. ``ax`` can hold one.
    """
    if not isinstance(result, Fit):
        raise InputError(f"Cannot plot a {type(result).__name__} as a fit. Give what fit returns.")
    fits = result.groups.values() or [result]
    panels = [_Panel(fit, stage) for fit in fits for stage in fit.stages or [None]]
    largest = sorted(range(len(panels)), key=lambda k: -panels[k].size)[:_MOST_PANELS]
    if len(panels) == 1:
        figure, ax = canvas(ax)
        axes = [ax]
    elif ax is not None:
        raise InputError(
            "Each group and stage needs its own panel. Leave out ax, or plot one group."
        )
    else:
        across = 2 if len(largest) in (2, 4) else 3
        down = math.ceil(len(largest) / across)
        figure = new_figure((3.3 * across, 2.7 * down + 0.4))
        axes = [tidy(figure.add_subplot(down, across, k + 1)) for k in range(len(largest))]
    for each, k in zip(axes, sorted(largest), strict=True):
        _draw(each, panels[k])
    keys = {str(line.get_label()): line for each in axes for line in each.get_lines()}
    style: dict[str, Any] = {"handles": [keys[label] for label in sorted(keys)], "frameon": False}
    if len(axes) == 1:
        axes[0].legend(**style, fontsize="small")
    else:
        figure.legend(**style, fontsize="small", loc="outside upper center", ncols=4)
    hidden = len(panels) > len(largest)
    footnote(axes[-1], f"The {len(largest)} largest of {len(panels)}." if hidden else None)
    return figure


def _draw(ax: Axes, panel: _Panel) -> None:
    fit, stage = panel
    seen = (stage or fit).observed
    end = 1.05 * max(seen.times[-1], 1e-9)
    steps = np.unique(np.linspace(0, len(seen.times) - 1, _MOST_STEPS).round().astype(int))
    times, fitted = np.linspace(0, end, 200), None
    if fit.rates:
        fitted = fit.rates.shares(times)
    elif stage and stage.pass_chance is not None:
        times = np.array([0, stage.duration, stage.duration, end])
        fitted = np.outer([stage.pass_chance, 1 - stage.pass_chance], [0, 0, 1, 1])
    for kind, word in enumerate(("Good", "Bad")):
        if not seen.verdicts[kind].any():
            continue
        color, shares = PALETTE[kind].color, seen.shares[kind].cumsum()[steps]
        data: dict[str, Any] = {"color": color, "alpha": 0.4, "linewidth": 4 - kind}
        corners = [0, *seen.times[steps], 1.01 * seen.times[-1]], [0, *shares, shares[-1]]
        ax.step(*corners, where="post", label=f"{word}: data", **data)
        if fitted is not None:
            ax.plot(times, fitted[kind], **PALETTE[kind].line(), label=f"{word}: fit")
    if stage:
        finding = f"pass chance {chance(stage.pass_chance, stage.pass_chance_interval)}"
    elif fit.separable:
        finding = f"prior {chance(fit.prior, fit.prior_interval)}"
    else:
        finding = "the prior is in doubt" if fit.rates else "no verdicts"
    names = ", ".join(plain(name, 24) for name in (fit.group, stage and stage.name) if name)
    ax.set_title(f"{names}\nn = {panel.size:,}, {finding}".lstrip(), fontsize="small")
    ax.set_xlabel(f"{plural(fit.time_unit).capitalize() if fit.time_unit else 'Time'} of study")
    ax.set_ylabel("Share with that verdict")
    ax.set_xlim(0, end)
    ax.set_ylim(0, None if fitted is not None else 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
