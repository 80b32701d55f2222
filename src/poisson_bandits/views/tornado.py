"""The tornado plot: how far each input moves the value."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.advice.sensitivity import Effect, Sensitivity
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import percent
from poisson_bandits.views.style import INK, PALETTE, canvas, footnote, plain
from poisson_bandits.views.text import sensitivity
from poisson_bandits.views.text.phrases import holding, per

_MOST_BARS = 12
_NAME_LIMIT = 26


def plot_sensitivity(result: Sensitivity, ax: Axes | None = None) -> Figure:
    """The value with each input lowered and raised, for the twelve inputs that move it most.

    A diamond marks a bar along which today's advice changes.
    """
    if not isinstance(result, Sensitivity):
        raise InputError(
            f"Cannot plot a {type(result).__name__} as a tornado. Give what sensitivity returns."
        )
    problem, centre = result.problem, result.centre.value
    shown = [effect for effect in result.effects if {*effect.values} != {centre}][:_MOST_BARS]
    figure, ax = canvas(ax, (7.0, 1.7 + 0.3 * max(len(shown), 2)))
    ax.use_sticky_edges = False
    for end, word in enumerate(("lower", "higher")):
        # Each end has half the row, since both can lie on the same side.
        places = [row - 0.18 + 0.36 * end for row in range(len(shown))]
        widths = [effect.values[end] - centre for effect in shown]
        label = f"{percent(result.swing)} {word}"
        ax.barh(places, widths, 0.36, centre, label=label, **PALETTE[end].area())
    marks = [
        (effect.values[end], row - 0.18 + 0.36 * end)
        for row, effect in enumerate(shown)
        for end, side in enumerate((effect.below, effect.above))
        if side and effect.swing[0] <= side.value <= effect.swing[1]
    ]
    if marks:
        ax.plot(*zip(*marks, strict=True), "D", color=INK, markersize=4, label="advice changes")
    ax.axvline(centre, color=INK, linewidth=0.8)
    ax.set_yticks(range(len(shown)), [_label(problem, effect) for effect in shown], size="small")
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    now = holding(centre, result.centre.error, 4)
    ax.set_xlabel(plain(f"Value {per(problem.time_unit)} (now {now})", 80))
    if shown:
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        ax.legend(**place, ncols=3, frameon=False, fontsize="small", columnspacing=1.2)
    footnote(ax, problem.note)
    return figure


def _label(problem: Problem, effect: Effect) -> str:
    project, word = effect.input.project, sensitivity.word(effect.input, problem)
    return word if project is None else f"{plain(project, _NAME_LIMIT)}: {word}"
