from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.options import seed_option, threads_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("simulate")
@scenario
@click.option(
    "--policy",
    default="optimal",
    show_default=True,
    help="optimal, gittins, myopic, uniform or usual.",
)
@click.option("--paths", type=int, default=100_000, show_default=True, help="Histories to draw.")
@click.option("--histories", type=int, default=0, help="Histories to print as tables.")
@seed_option
@threads_option
@json_option
def command(problem: Problem, as_json: bool, **options: Any) -> None:
    """Show what following a policy can lead to."""
    from poisson_bandits.statics.evaluate import simulate

    show(simulate(problem, **options), as_json)
