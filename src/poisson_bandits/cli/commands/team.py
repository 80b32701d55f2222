from typing import TYPE_CHECKING

import click

from poisson_bandits.cli.destinations import destination
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario
from poisson_bandits.views.files import PLOT, save_figure

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("team")
@scenario
@click.option("--agents", type=int, required=True, help="The size of the team.")
@destination(PLOT, "--plot", help="Draw shares and values, as .png, .svg or .pdf.")
@json_option
def command(problem: Problem, agents: int, plot: str | None, as_json: bool) -> None:
    """Solve the game of a team that shares its news.

    FILE needs one safe project and one risky project with pure good news.

    Try: poisson-bandits team example:team --agents 4
    """
    from poisson_bandits.games.team import solve_team

    result = solve_team(problem, agents=agents)
    if plot is not None:
        from poisson_bandits.views.game_plots import plot_team

        save_figure(plot_team(result), plot)
    show(result, as_json)
