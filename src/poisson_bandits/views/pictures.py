"""Pictures in HTML and CSS, for the report and the explorer.

Their text is the page's own, so it wraps, stays legible on a phone, and can be searched. This
module lays out the figures, and pictures.html has a macro for each.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import jinja2
import numpy as np

from poisson_bandits.advice.sensitivity import Sensitivity
from poisson_bandits.evaluation.simulation import Simulation
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.tree import Node
from poisson_bandits.views.colours import COLOURS, colour
from poisson_bandits.views.text import decisions, sensitivity
from poisson_bandits.views.text.phrases import chance, whole_percent
from poisson_bandits.views.text.units import given

_BANDS = 14
_TAIL = 0.005  # of the outcomes at each end, which the first and last bands take in
_MOST_SWINGS = 10


class Bar(NamedTuple):
    label: str
    text: str
    share: float
    colour: str = COLOURS[0]


class Box(NamedTuple):
    """A decision, with those that can follow."""

    cause: str
    chance: str
    step: str
    worth: str
    colour: str
    branches: list[Box]
    cut_off: bool


class End(NamedTuple):
    """One end of a swing. Its share of half the picture's width is negative for a fall."""

    text: str
    share: float
    alters: bool


class Swing(NamedTuple):
    label: str
    ends: tuple[End, ...]


@functools.cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def boxes(node: Node, problem: Problem, depth: int, first: bool = True) -> Box:
    """A box has the colour of the project that it starts to study, or else to run."""
    return Box(
        "Now" if first else decisions.cause(node, problem),
        "" if first else chance(node.chance, 2),
        decisions.step(node, problem, first=first),
        decisions.worth(node, problem),
        colour(problem, next(iter([*node.start, *node.launch]), None)),
        [boxes(branch, problem, depth - 1, False) for branch in node.branches] if depth else [],
        not depth and bool(node.branches),
    )


def spread(run: Simulation) -> list[Bar]:
    """The chance of each band of present values; none if the outcome is sure."""
    problem = run.problem
    values = run.payoffs * problem.annuity
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL]).tolist()
    if high - low <= 1e-6 * max(abs(low), abs(high)):
        return []
    width = round_step((high - low) / _BANDS)
    # A payoff that is an edge but for rounding belongs to the band above.
    bands = np.floor(np.clip(values, low, high) / width + 1e-9).astype(int)
    starts = np.union1d(bands, bands[bands < bands.max()] + 1)  # empty neighbours are one band
    shares = np.bincount(np.searchsorted(starts, bands)) / len(bands)
    edges = [given(width * k, problem) for k in starts[1:].tolist()]
    between = (f"{start} to {end}" for start, end in itertools.pairwise(edges))
    labels = [f"Under {edges[0]}", *between, f"{edges[-1]} or more"]
    return [
        Bar(text, whole_percent(share), share / shares.max())
        for text, share in zip(labels, shares.tolist(), strict=True)
    ]


def chances(shares: Mapping[str, float], problem: Problem) -> list[Bar]:
    """A bar for each project that has any chance, the likeliest first."""
    ranked = sorted(shares.items(), key=lambda pair: (-round(pair[1], 9), pair[0]))
    return [Bar(n, whole_percent(share), share, colour(problem, n)) for n, share in ranked if share]


def swings(result: Sensitivity) -> Iterator[Swing]:
    effects = sensitivity.moving(result, _MOST_SWINGS)
    widest = max((abs(change) for e in effects for change in e.npv_changes), default=0.0)
    for effect in effects:
        ends = (
            End(sensitivity.signed(change, effect, result), change / widest, alters)
            for change, alters in zip(effect.npv_changes, effect.alters, strict=True)
        )
        yield Swing(sensitivity.swing_label(effect, result), tuple(ends))


def round_step(least: float) -> float:
    """The next of 1, 2, 5, 10 and so on."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(k * power for k in (1, 2, 5, 10) if k * power >= least * (1 - 1e-9))
