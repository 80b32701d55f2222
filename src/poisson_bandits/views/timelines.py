"""Timelines of a plan and of a simulated history: beliefs, and what is run and investigated."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.advice.advice import review_date
from poisson_bandits.evaluation.history import Event, History
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import plural
from poisson_bandits.policies.action import Action
from poisson_bandits.policies.plan import Phase, Plan
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.views.style import (
    GUIDE,
    INK,
    MUTED,
    PALETTE,
    Look,
    canvas,
    distinct,
    footnote,
    legend_beside,
    looks,
    panel_above,
    plain,
)

_SAMPLES = 300
_NAME_LIMIT = 26
_MOST_GUIDES = 12
_MOST_PHASES = 24
_PAST_REVIEW = 1.08
_REMOTE = 7.0  # discount rate times time: a switch after this has under 0.1% of the weight
_MARKS = {
    "good": ("Good news", "^", 1),
    "bad": ("Bad news", "v", 0),
    "pass": ("A study passes", "P", 1),
    "fail": ("A study fails", "X", 0),
}


class _Moment(NamedTuple):
    time: float
    stage: Phase | Event
    action: Action
    beliefs: dict[str, float]


class _Bar(NamedTuple):
    label: str
    shares: Floats
    style: Look


def plot_plan(
    plan: Solution | Plan, ax: Axes | None = None, *, until: float | None = None
) -> Figure:
    """The beliefs while no news comes, under bars for what is run and what is investigated.

    A bar's thickness is the share. The beliefs go on ``ax``, and the bars on new axes that take
    the top of its space. Time ends at ``until``: by default, soon after a solution's date for
    review, which is marked, or else after the last switch that matters.
    """
    review = math.inf
    if isinstance(plan, Solution):
        review = review_date(plan)
        plan = plan.plan
    if not isinstance(plan, Plan):
        raise InputError(f"Cannot plot a {type(plan).__name__} as a plan. Give what solve returns.")
    problem, starts = plan.problem, [phase.start for phase in plan]
    near = [t for t in starts[:_MOST_PHASES] if t * problem.discount_rate < _REMOTE]
    if until is None and review < math.inf:
        until = _PAST_REVIEW * review
    times = _times(problem, starts, max(near + starts[:2]), until, plan[-1].end)
    phases = np.searchsorted(starts, times, side="right") - 1
    moments = [
        _Moment(t, plan[k], plan.at(t), plan.beliefs(t))
        for t, k in zip(times.tolist(), phases.tolist(), strict=True)
    ]
    figure, ax = _timeline(problem, moments, starts, ax, review=review)
    beyond = " (more switches follow)" if starts[-1] > times[-1] else ""
    ax.set_xlabel(f"{ax.get_xlabel()} without news{beyond}")
    return figure


def plot_history(history: History, ax: Axes | None = None, *, until: float | None = None) -> Figure:
    """One of ``simulate(...).histories``, drawn as ``plot_plan`` does, with a mark at each verdict.

    Where projects share a stretch, the bars show the shares with which it begins.
    """
    if not isinstance(history, History):
        raise InputError(
            f"Cannot plot a {type(history).__name__} as a history. "
            "Give one of simulate(problem, histories=1).histories."
        )
    events, starts = history.events, [event.time for event in history.events]
    near = [e.time for e in events if e.news or e.time * history.problem.discount_rate < _REMOTE]
    times = _times(history.problem, starts, near[-1], until, history.problem.horizon)
    stages = [events[k] for k in np.searchsorted(starts, times, side="right") - 1]
    moments = [
        _Moment(t, event, event.action, history.beliefs(t))
        for t, event in zip(times.tolist(), stages, strict=True)
    ]
    verdicts = [(e.time, e.news[1]) for e in events if e.news and e.time <= times[-1]]
    return _timeline(history.problem, moments, starts, ax, verdicts)[0]


def _times(
    problem: Problem, starts: list[float], last: float, until: float | None, limit: float
) -> Floats:
    """Even times within a limit, with one on each side of every change, for upright jumps."""
    if until is None:
        rates = (max(p.good_rate, p.bad_rate) for p in problem.projects if p.uncertain)
        natural = 3 / (1 / problem.annuity + max(rates, default=0.0))
        end = min(max(1.4 * last, natural), 6 * last) or natural
    else:
        end = number(until, "until", "Give a time above 0.", low=1e-300)
    end = min(end, limit)
    changes = np.array([start for start in starts if 0 < start < end])
    return np.unique([*np.linspace(0, end, _SAMPLES), *changes, *np.nextafter(changes, 0)])


def _timeline(
    problem: Problem,
    moments: list[_Moment],
    starts: list[float],
    ax: Axes | None,
    verdicts: Sequence[tuple[float, str]] = (),
    review: float = math.inf,
) -> tuple[Figure, Axes]:
    times = np.array([moment.time for moment in moments])
    names, roles = problem.names, _shares(problem, moments)
    used = np.trapezoid(sum(roles.values()), times, axis=0)
    busiest = [names[z] for z in np.argsort(-used, kind="stable")[: len(PALETTE)] if used[z]]
    styles, short = looks(names, busiest), distinct(names, _NAME_LIMIT)
    groups = {role: _bars(shares, names, styles, short) for role, shares in roles.items()}
    height = 0.2 * sum(map(len, groups.values())) + 0.15
    figure, ax = canvas(ax, (6.4, 3.2 + height))
    top = panel_above(ax, height / (2.5 + height))
    _draw_bars(top, times, groups)

    uncertain = [project.name for project in problem.projects if project.uncertain]
    others = [name for name in uncertain if name not in styles]
    for name in sorted(uncertain, key=others.__contains__):
        beliefs = [moment.beliefs[name] for moment in moments]
        if name in styles:
            ax.plot(times, beliefs, label=short[name], **styles[name].line())
        else:
            label = _others(others, short) if name == others[0] else None
            ax.plot(times, beliefs, label=label, color=MUTED.color, linewidth=0.6, zorder=1)
    for verdict, (label, marker, level) in _MARKS.items():
        if when := [time for time, kind in verdicts if kind == verdict]:
            ax.plot(when, [level] * len(when), marker, color=INK, label=label, clip_on=False)
    if len(starts) <= _MOST_GUIDES:
        for start in starts[1:]:
            ax.axvline(start, **GUIDE)
            top.axvline(start, **GUIDE)
    if review < times[-1]:
        ax.axvline(review, color=INK, linewidth=1, linestyle="--", label="Review the plan")
    ax.set(
        xlim=(0, times[-1]),
        ylim=(-0.03, 1.03),
        xlabel=plain(plural(problem.time_unit).capitalize()) if problem.time_unit else "Time",
        ylabel="Belief that it is good",
    )
    legend_beside(ax)
    footnote(ax, problem.note)
    return figure, ax


def _shares(problem: Problem, moments: list[_Moment]) -> dict[str, Floats]:
    """For each role, a row a moment and a column a project."""
    names, tied = problem.names, problem.entanglement
    run = np.array([[m.action.exploit[name] for name in names] for m in moments])
    attention = np.array([[m.action.explore[name] for name in names] for m in moments])
    chosen = np.array([[name in m.stage.investigate for name in names] for m in moments])
    free = attention if tied == 1 else (attention - tied * run) / (1 - tied)
    return {"Run": run, "Investigate": np.clip(free, 0, 1) * chosen}


def _bars(
    shares: Floats, names: Sequence[str], styles: dict[str, Look], short: dict[str, str]
) -> list[_Bar]:
    """A bar for each project that takes a role, earliest first, and one for all the minor."""
    firsts = np.argmax(shares > 0, axis=0).tolist()
    taken = sorted(np.flatnonzero(shares.any(axis=0)).tolist(), key=lambda z: firsts[z])
    bars = [
        _Bar(short[names[z]], shares[:, z], styles[names[z]]) for z in taken if names[z] in styles
    ]
    if minor := [z for z in taken if names[z] not in styles]:
        label = _others([names[z] for z in minor], short)
        bars.append(_Bar(label, shares[:, minor].sum(axis=1), MUTED))
    return bars or [_Bar("nothing", np.zeros(len(shares)), MUTED)]


def _draw_bars(ax: Axes, times: Floats, groups: dict[str, list[_Bar]]) -> None:
    """Roles are named on the left and projects on the right, so no colour has to be told apart."""
    rows, labels, middles, row = [], [], [], 0.0
    for bars in groups.values():
        middles.append(row + (len(bars) - 1) / 2)
        ax.axhspan(row - 0.5, row + len(bars) - 0.5, color="0.95", linewidth=0, zorder=0)
        for label, shares, style in bars:
            edges = row - 0.4 * shares, row + 0.4 * shares
            ax.fill_between(times, *edges, step="post", color=style.color, linewidth=0, zorder=2)
            rows.append(row)
            labels.append(label)
            row += 1
        row += 0.4
    ax.set_ylim(rows[-1] + 0.5, -0.5)
    ax.set_yticks(middles, list(groups), fontsize="small")
    names = ax.secondary_yaxis("right")
    names.set_ticks(rows, labels, fontsize="small")
    for axes in (ax, names):
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)


def _others(names: list[str], short: dict[str, str]) -> str:
    return short[names[0]] if len(names) == 1 else f"{len(names)} others"
