"""The options that describe a sweep or a map, and their results as tables."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.destinations import destination
from poisson_bandits.cli.options import rewards_by_name, threads_option, tol_option
from poisson_bandits.cli.scenario import Scenario, open_scenario, show_remarks
from poisson_bandits.model.checks import InputError
from poisson_bandits.views.files import CSV, PLOT, csv_text

if TYPE_CHECKING:
    import xarray as xr

Command = Callable[..., None]

FORMS = "Write KEY=0,0.5,1 for a list, KEY=0:1:11 for even steps, or KEY=0.1:10:9:log."


csv_option = destination(CSV, "--csv", help="Save the table here, a row for each cell.")


def figure_option(*names: str, **settings: Any) -> Callable[[Command], Command]:
    return destination(
        PLOT, *names, help="Where to draw it: a .png, .svg or .pdf file.", **settings
    )


def map_options(command: Command) -> Command:
    for option in (
        threads_option,
        click.option("--size", type=int, default=500, show_default=True, help="Priors a side."),
        click.option("-y", metavar="NAME", help="The project on the vertical axis."),
        click.option("-x", metavar="NAME", help="The project on the horizontal axis."),
    ):
        command = option(command)
    return command


def swept(command: Command) -> Command:
    """Give a subcommand, as its first argument, the sweep of the scenario that is asked for."""

    @open_scenario
    @click.option(
        "--over",
        metavar="KEY=VALUES",
        multiple=True,
        required=True,
        help=f"As for --set, or agents or observer_rewards.H. {FORMS} Repeatable.",
    )
    @click.option(
        "--output",
        "outputs",
        metavar="NAME",
        multiple=True,
        help="Such as value, error, cutoff, run, investigate or switch_time. Repeatable.",
    )
    @click.option("--agents", type=int, help="Sweep the game of a team of this size.")
    @click.option(
        "--observer",
        metavar="NAME=REWARD",
        multiple=True,
        callback=rewards_by_name,
        help="Sweep the agency game, with this reward for the Observer.",
    )
    @tol_option
    @threads_option
    @functools.wraps(command)
    def with_sweep(
        scenario: Scenario,
        over: Sequence[str],
        outputs: Sequence[str],
        agents: int | None,
        observer: dict[str, float],
        tol: float | None,
        threads: int | None,
        **rest: Any,
    ) -> None:
        from poisson_bandits.cli.over import read_over, to_sweep
        from poisson_bandits.games.agency import solve_agency
        from poisson_bandits.games.team import solve_team
        from poisson_bandits.model.writing import to_toml
        from poisson_bandits.statics.sweep import SweepWarning, sweep

        axes = [read_over(text, scenario.source.names) for text in over]
        values = {axis.keys: axis.values for axis in axes}
        if len(values) < len(axes):
            raise InputError("A key is swept twice. Give each key one --over.")
        varying = sum(len(axis.values) > 1 for axis in axes)
        if (rest.get("plot") or rest.get("out")) and not 1 <= varying <= 2:
            raise InputError(
                f"A plot needs one or two --over with several values, and there are {varying}. "
                "Hold any others at one value with --set."
            )
        first, problem = to_sweep(scenario, axes)
        given = {"agents": agents, "observer_rewards": observer or None, "tol": tol}
        options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        named = {key.partition(".")[0] for keys in values for key in keys} - set(first.names)
        for key, solver in (("agents", solve_team), ("observer_rewards", solve_agency)):
            if key in named or key in options:
                options["solver"] = solver
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SweepWarning)
            data = sweep(problem, values, outputs=outputs or None, threads=threads, **options)
        labels = {key: getattr(first, key) for key in ("note", "time_unit", "money_unit")}
        labels["remarks"] = " ".join(first.remarks)
        data.attrs |= {key: text for key, text in labels.items() if text}
        show_remarks(first)
        data.attrs["problem"] = to_toml(first)
        for warning in caught:
            click.echo(str(warning.message), err=True)
        command(data, **rest)

    return with_sweep


@dataclass
class Cells:
    """A dataset with a row for each cell."""

    data: xr.Dataset

    def rows(self) -> Iterator[Sequence[object]]:
        """The header, then the cells."""
        data = self.data
        dims, names = next(iter(data.values())).dims, list(data.data_vars)
        yield [*dims, *names]
        places = itertools.product(*(data[dim].values.tolist() for dim in dims))
        outputs = zip(*(data[name].values.ravel().tolist() for name in names), strict=True)
        yield from map(tuple.__add__, places, outputs, strict=True)

    def __str__(self) -> str:
        return csv_text(self.rows()).removesuffix("\n")

    def to_dict(self) -> dict[str, Any]:
        header, *rows = self.rows()
        return {**self.data.attrs, "cells": [dict(zip(header, row, strict=True)) for row in rows]}
