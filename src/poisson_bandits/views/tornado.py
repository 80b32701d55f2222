"""The tornado plot: how far each input moves the value."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.advice.sensitivity import Effect, Sensitivity
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.views.style import INK, PALETTE, canvas, distinct, footnote, plain
from poisson_bandits.views.text import sensitivity
from poisson_bandits.views.text.inputs import label, word
from poisson_bandits.views.text.units import present

_MOST_BARS = 12
_NAME_LIMIT = 26


def plot_sensitivity(result: Sensitivity, ax: Axes | None = None) -> Figure:
    """What lowering and raising each input adds to the present value, for the twelve largest.

    A diamond marks a bar along which today's advice changes.
    """
    if not isinstance(result, Sensitivity):
        raise InputError(
            f"Cannot plot a {type(result).__name__} as a tornado. Give what sensitivity returns."
        )
    problem, centre = result.problem, result.centre
    shown = sensitivity.moving(result, _MOST_BARS)
    figure, ax = canvas(ax, (7.0, 1.7 + (0.3 if result.swing else 0.4) * max(len(shown), 2)))
    ax.use_sticky_edges = False
    for end, words in enumerate(sensitivity.swing_ends(result)):
        # Each end has half the row, since both can lie on the same side.
        places = [row - 0.18 + 0.36 * end for row in range(len(shown))]
        widths = [effect.npv_changes[end] for effect in shown]
        ax.barh(places, widths, 0.36, label=words, **PALETTE[end].area())
    marks = [
        (effect.npv_changes[end], row - 0.18 + 0.36 * end)
        for row, effect in enumerate(shown)
        for end in (0, 1)
        if effect.alters[end]
    ]
    if marks:
        ax.plot(*zip(*marks, strict=True), "D", color=INK, markersize=4, label="advice changes")
    ax.axvline(0, color=INK, linewidth=0.8)
    ends = (plain(sensitivity.swing_range(effect, result), 60) for effect in shown)
    labels = [
        name + text.replace(" ", "\n", 1)
        for name, text in zip(_labels(problem, shown), ends, strict=True)
    ]
    ax.set_yticks(range(len(shown)), labels, size="small")
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    now = present(centre.value, problem, centre.error)
    ax.set_xlabel(plain(f"Change in the present value (now {now})", 80))
    if shown:
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        ax.legend(**place, ncols=3, frameon=False, fontsize="small", columnspacing=1.2)
    exact = "Inputs with no range are taken as exact." * (not result.swing)
    footnote(ax, " ".join(filter(None, [exact, problem.note])))
    return figure


def _labels(problem: Problem, effects: list[Effect]) -> list[str]:
    short = distinct(problem.names, _NAME_LIMIT)
    return [
        f"{short[entry.project]}: {plain(word(entry, problem))}"
        if entry.project
        else label(entry, problem)
        for entry in (effect.input for effect in effects)
    ]
