"""A sweep as lines or as a heat map."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.text import figure as shown
from poisson_bandits.model.text import listing, plural
from poisson_bandits.views.style import (
    PALETTE,
    canvas,
    distinct,
    footnote,
    legend_beside,
    look,
    plain,
    shade,
)

_MOST_MARKERS = 15
_MOST_LABELS = 21


def plot_sweep(
    data: xr.Dataset, ax: Axes | None = None, *, output: str | None = None, x: str | None = None
) -> Figure:
    """One output over one or two dimensions: lines if the second is short, or else a heat map.

    Args:
        data: What ``sweep`` returns, or a selection from it.
        ax: Where to draw.
        output: By default the first. Text, such as ``run``, is drawn as regions.
        x: The horizontal dimension; by default the longer, or the first.
    """
    if not isinstance(data, xr.Dataset):
        raise InputError(f"Cannot plot a {type(data).__name__}. Give the Dataset from sweep.")
    outputs = [str(name) for name in data.data_vars]
    output = outputs[0] if output is None else output
    if output not in outputs:
        raise unknown("output", output, outputs)
    dims = [str(dim) for dim, size in data[output].sizes.items() if size > 1]
    if not 1 <= len(dims) <= 2:
        raise InputError(
            f"A plot needs one or two dimensions that vary, and this sweep has "
            f"{listing(dims) or 'none'}. Sweep one or two, or pick a slice with .sel()."
        )
    if x is not None and x not in dims:
        raise unknown("dimension", x, dims)
    few = min(data.sizes[dim] for dim in dims) <= len(PALETTE)
    x = x or (max(dims, key=lambda dim: data.sizes[dim]) if few else dims[0])
    dims.sort(key=lambda dim: dim != x)
    data = data.squeeze().sortby([dim for dim in dims if _numeric(data[dim])]).transpose(*dims)

    figure, ax = canvas(ax, (6.4, 4.0))
    cells, label = data[output], _title(output)
    if output.endswith("_time") and "time_unit" in data.attrs:
        label += f" ({plain(plural(data.attrs['time_unit']))})"
    across = _place(ax, "x", data[x])
    if not _numeric(cells):
        _regions(ax, across, cells, label)
    elif len(dims) == 1 or data.sizes[dims[1]] <= len(PALETTE):
        errors = data.get("error" if output == "value" else f"{output}_error")
        _lines(ax, across, cells, errors)
        ax.set_ylabel(label)
    else:
        _heat(ax, across, cells, label)
    notes = [data.attrs.get("note")]
    if _numeric(cells) and np.isinf(cells.values).any():
        notes.append("Infinite values are left blank.")
    if "failure" in data and (failed := np.count_nonzero(data["failure"].values != "")):
        notes.append(f"Cells that failed ({failed:,}) are left blank.")
    footnote(ax, " ".join(filter(None, notes)))
    return figure


def _numeric(values: xr.DataArray) -> bool:
    return values.dtype.kind in "fiu"


def _title(name: object) -> str:
    """A key as a label: "H.good_rate" is "Good rate of H"."""
    project, dot, field = str(name).rpartition(".")
    if project.startswith("observer_rewards"):
        return f"Observer's reward from {plain(field, 24)}"
    if "=" in project and "." in project:  # linked keys
        return plain(str(name), 60)
    words = field.replace("_", " ")
    words = plain(words.capitalize() if dot or len(words) > 1 else words)
    return f"{words} of {plain(project, 24)}" if dot else words


def _place(ax: Axes, side: str, values: xr.DataArray) -> Floats:
    """Label an axis, and return where its values go. Steps of equal ratio get a log scale."""
    ax.set(**{f"{side}label": _title(values.name)})
    if not _numeric(values):
        places = np.arange(float(len(values)))
        labels = [plain(str(value), 16) for value in values.values]
        (ax.xaxis if side == "x" else ax.yaxis).set_ticks(places, labels)
        return places
    places = values.values.astype(float)
    if len(places) > 3 and places[0] > 0 and places[-1] >= 10 * places[0]:
        steps = np.diff(np.log(places))
        if np.ptp(steps) < 0.5 * steps.mean():
            ax.set(**{f"{side}scale": "log"})
    return places


def _finite(cells: xr.DataArray) -> Floats:
    return np.where(np.isfinite(cells.values), cells.values, np.nan)


def _lines(ax: Axes, across: Floats, cells: xr.DataArray, errors: xr.DataArray | None) -> None:
    lines = _finite(cells).reshape(len(across), -1).T
    levels = cells[cells.dims[1]].values.tolist() if cells.ndim > 1 else [None]
    for k, (line, level) in enumerate(zip(lines, levels, strict=True)):
        style = look(k).line()
        known = np.pad(~np.isnan(line), 1)
        marked = known[1:-1] & ((len(line) <= _MOST_MARKERS) | ~(known[:-2] | known[2:]))
        if marked.any():  # a point with no neighbour would not show
            style |= {"marker": look(k).marker, "markevery": marked.tolist(), "ms": 4}
        text = shown(level) if isinstance(level, float) else plain(str(level), 24)
        ax.plot(across, line, label=text if cells.ndim > 1 else None, **style)
        if errors is not None:
            error = _finite(errors).reshape(len(across), -1)[:, k]
            ax.fill_between(
                across, line - error, line + error, color=style["color"], alpha=0.2, lw=0
            )
    ax.update_datalim([(across[0], 0), (across[-1], 0)], updatey=False)  # blank ends count too
    if cells.ndim > 1:
        legend_beside(ax, title=_title(cells.dims[1]), title_fontsize="small")


def _edges(places: Floats, scale: str) -> Floats:
    """Where each cell begins and ends: half way to its neighbours."""
    even = np.log(places) if scale == "log" else places
    edges = np.concatenate([even[:1], (even[1:] + even[:-1]) / 2, even[-1:]])
    return np.exp(edges) if scale == "log" else edges


def _heat(ax: Axes, across: Floats, cells: xr.DataArray, label: str) -> None:
    up, values = _place(ax, "y", cells[cells.dims[1]]), _finite(cells).T
    edges = _edges(across, ax.get_xscale()), _edges(up, ax.get_yscale())
    mesh = ax.pcolormesh(*edges, values, cmap="cividis", rasterized=True)
    bar = ax.figure.colorbar(mesh, ax=ax, label=label)
    known = values[~np.isnan(values)]
    if len(np.unique(known)) > 2:
        ticks = np.asarray(bar.get_ticks())
        levels = ticks[(known.min() < ticks) & (ticks < known.max())].tolist()
        middle = (known.min() + known.max()) / 2
        inks = ["white" if level < middle else "black" for level in levels]
        if levels:
            contours = ax.contour(across, up, values, levels, colors=inks, linewidths=0.6)
            ax.clabel(contours, fontsize="x-small")


def _regions(ax: Axes, across: Floats, cells: xr.DataArray, label: str) -> None:
    texts = np.vectorize(str, otypes=[object])(cells.values)
    kinds = sorted(set(texts.flat) - {""})
    if len(kinds) > _MOST_LABELS:
        raise InputError(f"{cells.name!r} takes {len(kinds)} values of text, too many to draw.")
    short = distinct(kinds, 24)
    if cells.ndim == 1:
        for k, kind in enumerate(kinds):
            where = across[texts == kind]
            ax.plot(where, np.full(len(where), k), **look(k).points())
        ax.set_yticks(range(len(kinds)), [short[kind] for kind in kinds])
        ax.set(ylabel=label, ylim=(-0.5, max(len(kinds), 1) - 0.5))
        return
    up = _place(ax, "y", cells[cells.dims[1]])
    # Each cell is given at its four corners, so that it is drawn as a rectangle.
    x, y = (
        np.repeat(_edges(places, scale), 2)[1:-1]
        for places, scale in ((across, ax.get_xscale()), (up, ax.get_yscale()))
    )
    keys: list[Any] = [
        shade(ax, x, y, (texts == kind).repeat(2, 0).repeat(2, 1), short[kind], **look(k).area())
        for k, kind in enumerate(kinds)
    ]
    ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    legend_beside(ax, handles=keys, handleheight=2, title=label, title_fontsize="small")
