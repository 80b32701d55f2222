from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.grids import figure_option, map_options, swept
from poisson_bandits.cli.options import seed_option, threads_option, tol_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from poisson_bandits.model.problem import Problem

out_option = figure_option("-o", "--out", required=True)
until_option = click.option("--until", type=float, help="The time at which the plot ends.")


@dataclass
class _Saved:
    path: str

    def __str__(self) -> str:
        return f"Wrote {self.path}."

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path}


def _save(figure: Figure, path: str, as_json: bool) -> None:
    from poisson_bandits.views.files import save_figure

    save_figure(figure, path)
    show(_Saved(path), as_json)


@click.group("plot")
def command() -> None:
    """Draw a plan, a decision tree, a history, a policy map or a sweep.

    \b
    Try: poisson-bandits plot map example:sliding -o map.pdf
    """


@command.command("plan")
@scenario
@out_option
@json_option
@until_option
@tol_option
@threads_option
def plan(problem: Problem, out: str, as_json: bool, until: float | None, **options: Any) -> None:
    """The plan and the beliefs while no news comes."""
    from poisson_bandits.solvers.solve import solve
    from poisson_bandits.views.timelines import plot_plan

    _save(plot_plan(solve(problem, **options), until=until), out, as_json)


@command.command("tree")
@scenario
@out_option
@json_option
@click.option("--depth", type=int, help="How many results on to go. By default, a page's worth.")
@threads_option
def tree(problem: Problem, out: str, as_json: bool, depth: int | None, **options: Any) -> None:
    """The decision tree, where all learning is by dated studies."""
    from poisson_bandits.solvers.solve import solve
    from poisson_bandits.views.tree_plot import plot_tree

    _save(plot_tree(solve(problem, **options).tree(depth)), out, as_json)


@command.command("history")
@scenario
@out_option
@json_option
@until_option
@click.option("--policy", default="optimal", show_default=True, help="As for simulate.")
@seed_option
@threads_option
def history(problem: Problem, out: str, as_json: bool, until: float | None, **options: Any) -> None:
    """One simulated history. Another seed gives another."""
    from poisson_bandits.statics.evaluate import simulate
    from poisson_bandits.views.timelines import plot_history

    [drawn] = simulate(problem, paths=1, histories=1, **options).histories
    _save(plot_history(drawn, until=until), out, as_json)


@command.command("map")
@scenario
@out_option
@json_option
@map_options
@click.option("--path/--no-path", default=True, help="Whether to draw the silent path.")
def policy_map(problem: Problem, out: str, as_json: bool, path: bool, **options: Any) -> None:
    """What to do for all priors of two projects."""
    from poisson_bandits.statics.policy_map import policy_map
    from poisson_bandits.views.map_plot import plot_policy_map

    _save(plot_policy_map(policy_map(problem, **options), path=path), out, as_json)


@command.command("sweep")
@swept
@out_option
@json_option
def sweep(data: xr.Dataset, out: str, as_json: bool) -> None:
    """The first output of a sweep, as lines or a heat map."""
    from poisson_bandits.views.sweep_plot import plot_sweep

    _save(plot_sweep(data), out, as_json)
