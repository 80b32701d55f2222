from typing import TYPE_CHECKING

import click

from poisson_bandits.cli.destinations import destination
from poisson_bandits.cli.options import rewards_by_name
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario
from poisson_bandits.views.files import PLOT, save_figure

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("agency")
@scenario
@click.option(
    "--observer",
    metavar="NAME=REWARD",
    multiple=True,
    required=True,
    callback=rewards_by_name,
    help="What a project pays the Observer if it is good. Give it once for each project.",
)
@destination(PLOT, "--plot", help="Draw the regimes, as .png, .svg or .pdf.")
@json_option
def command(problem: Problem, observer: dict[str, float], plot: str | None, as_json: bool) -> None:
    """Solve the game of a Doer and an Observer.

    The Doer chooses what to run, and the Observer whether to explore. FILE holds the Doer's
    rewards, from one safe project and one risky project with pure good news.

    \b
    Try: poisson-bandits agency example:agency --observer L=3 --observer H=1
    """
    from poisson_bandits.games.agency import solve_agency

    result = solve_agency(problem, observer_rewards=observer)
    if plot is not None:
        from poisson_bandits.views.game_plots import plot_agency

        save_figure(plot_agency(result), plot)
    show(result, as_json)
