from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.options import threads_option, tol_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("solve")
@scenario
@tol_option
@click.option("--method", help="one_safe, two_risky, gittins, lattice or approximate.")
@threads_option
@json_option
def command(problem: "Problem", as_json: bool, **options: Any) -> None:
    """Find what to run, what to investigate, and when to switch."""
    from poisson_bandits.solvers.solve import solve

    show(solve(problem, **options), as_json)
