"""What all plots share. Nothing here touches pyplot or rcParams, so threads may plot at once."""

import io
import itertools
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch

from poisson_bandits.model.arrays import Floats
from poisson_bandits.views.colours import COLOURS, GREY
from poisson_bandits.views.fonts import fit_fonts

SIZE = (6.0, 4.0)  # inches: the width of a journal's text
INK = "#222222"
FOOTNOTE = "footnote"
GUIDE: dict[str, Any] = {"color": "#777777", "linewidth": 0.8, "linestyle": ":", "zorder": 1}
"""Keywords for a reference line, such as a cutoff or the prior."""


class Look(NamedTuple):
    """How one series is drawn. Each part alone tells it apart, so it survives greyscale."""

    color: str
    dashes: tuple[float, ...]
    marker: str
    hatch: str

    def line(self) -> dict[str, Any]:
        """Keywords for ``Axes.plot``."""
        linestyle = (0, self.dashes) if self.dashes else "-"
        return {"color": self.color, "linestyle": linestyle, "linewidth": 1.8}

    def points(self) -> dict[str, Any]:
        """Keywords for ``Axes.plot`` with markers alone."""
        return {"color": self.color, "marker": self.marker, "linestyle": "none", "zorder": 3}

    def area(self) -> dict[str, Any]:
        """Keywords for ``fill``, ``fill_between``, ``bar`` and patches."""
        tint = tuple(0.8 + 0.2 * channel for channel in to_rgb(self.color))
        return {"facecolor": tint, "edgecolor": self.color, "hatch": self.hatch, "linewidth": 0.8}


PALETTE = (
    Look(COLOURS[0], (), "o", ""),
    Look(COLOURS[1], (4, 1.5), "s", "//"),
    Look(COLOURS[2], (1, 1.2), "^", ".."),
    Look(COLOURS[3], (5, 1.5, 1, 1.5), "D", "\\\\"),
    Look(COLOURS[4], (8, 2), "v", "xx"),
    Look(COLOURS[5], (4, 1.2, 1, 1.2, 1, 1.2), "P", "--"),
    Look(COLOURS[6], (2, 2.5), "X", "||"),
)
MUTED = Look(GREY, (), ".", "")
"""For the series that get no look of their own."""


def look(index: int) -> Look:
    """The look of a series. Past the palette, colours recur with other patterns."""
    lap, place = divmod(index, len(PALETTE))
    patterns = PALETTE[(place + lap) % len(PALETTE)]
    return patterns._replace(color=PALETTE[place].color, hatch=patterns.hatch * (lap + 1))


def looks(names: Sequence[str], preferred: Sequence[str]) -> dict[str, Look]:
    """A look for each name, the same in every plot. If there are too many, only the preferred."""
    few = len(names) <= len(PALETTE)
    return {name: look(index) for index, name in enumerate(names) if few or name in preferred}


class _NotebookFigure(Figure):
    """Notebooks draw a plain Figure only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """An empty figure that lays itself out, and shows itself in a notebook."""
    return _NotebookFigure(figsize=size, layout="constrained")


def canvas(ax: Axes | None, size: tuple[float, float] = SIZE) -> tuple[Figure, Axes]:
    """The caller's axes with their figure, or else new ones. A plot returns the figure."""
    if ax is None:
        ax = tidy(new_figure(size).add_subplot())
    return ax.figure.figure, ax  # the second step leads out of a subfigure


def panel_above(ax: Axes, share: float = 0.3) -> Axes:
    """New axes with the same x axis, in the top of the space that ``ax`` had."""
    if (cell := ax.get_subplotspec()) is not None:
        rows = cell.subgridspec(2, 1, height_ratios=(share, 1 - share))
        ax.set_subplotspec(rows[1])
        top = ax.figure.add_subplot(rows[0], sharex=ax)
    else:  # placed by hand, outside any grid
        lower, upper = ax.get_position().splity(1 - share)
        ax.set_position(lower.shrunk(1, 0.94))
        top = ax.figure.add_axes(upper.bounds, sharex=ax)
    for side, spine in ax.spines.items():
        top.spines[side].set_visible(spine.get_visible())
    top.tick_params(labelbottom=False)
    return top


def tidy(ax: Axes) -> Axes:
    """Give axes the house style."""
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shade(ax: Axes, x: Floats, y: Floats, where: np.ndarray, label: str, **style: Any) -> Patch:
    """Fill the region in which ``where[i, j]`` holds, as vectors. Returns its key for a legend."""
    filled = ax.contourf(x, y, where.T.astype(float), levels=[0.5, 1.5])
    [outline] = filled.get_paths()
    filled.remove()  # a patch, unlike a contour set, is hatched in its edge's colour
    ax.add_artist(PathPatch(outline, **style))
    return Patch(label=label, **style)


def legend_beside(ax: Axes, **options: Any) -> None:
    """A legend to the right of the axes, where it hides nothing, if there is anything to list."""
    if options.get("handles") or ax.get_legend_handles_labels()[0]:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1)}
        ax.legend(**place, frameon=False, fontsize="small", borderaxespad=0, **options)


def footnote(ax: Axes, note: str | None) -> None:
    """A problem's note, in small print under the label of the x axis.

    It is a plot's last text, so fonts are then found for the users' text in the whole figure.
    """
    if note:
        inches = ax.bbox.width / ax.figure.dpi
        lines = textwrap.wrap(note, max(int(13 * inches), 20), max_lines=4, placeholder=" …")
        ax.annotate(
            "\n".join(plain(line, len(line)) for line in lines),
            (0.5, 0),
            xycoords=ax.xaxis.label,
            xytext=(0, -5),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize="x-small",
            color="#555555",
            gid=FOOTNOTE,
        )
    fit_fonts(ax.figure)


def plain(text: str, limit: int = 40) -> str:
    """A user's text as matplotlib will show it literally, with its middle cut if it is too long."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}…{text[len(text) - (limit - 1) // 2 :]}"
    # Two dollar signs would start mathematics, and legends skip a label that starts with "_".
    escaped = text.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{escaped}" if escaped.startswith("_") else escaped


def distinct(names: Sequence[str], limit: int) -> dict[str, str]:
    """Each name as ``plain`` cuts it. Those that would then look alike show where they differ."""
    alike = defaultdict(list)
    for name in names:
        alike[plain(name, limit)].append(name)
    shown: dict[str, str] = {}
    for text, own in alike.items():
        letters = itertools.takewhile(lambda each: len({*each}) == 1, zip(*own, strict=False))
        same, head = sum(1 for _ in letters), limit // 3
        start = max(own[0].rfind(" ", 0, same) + 1, same - head, head)
        rests = distinct([name[start:] for name in own], max(limit - head, 9)) if own[1:] else {}
        shown |= {n: f"{plain(n[:head])}…{rests[n[start:]]}" if rests else text for n in own}
    return shown
