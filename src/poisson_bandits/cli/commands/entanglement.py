from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.options import threads_option, tol_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("entanglement")
@scenario
@click.option(
    "--cost", metavar="LEVEL=COST", multiple=True, help="The flow cost of a level. Repeatable."
)
@click.option("--costs", metavar="TABLE", help="Or a table with the columns level and cost.")
@click.option(
    "--interpolate/--no-interpolate",
    default=True,
    help="Whether levels between those given can be had, at a cost on a straight line.",
)
@tol_option
@threads_option
@json_option
def command(
    problem: Problem, cost: tuple[str, ...], costs: str | None, as_json: bool, **options: Any
) -> None:
    """Find the best entanglement, given what each level costs.

    \b
    Try: poisson-bandits entanglement example:entangled --cost 0=0.5 --cost 1=0
    """
    from poisson_bandits.readers.costs import read_costs, typed_costs
    from poisson_bandits.statics.entanglement import best_entanglement

    if bool(cost) == (costs is not None):
        raise click.UsageError("Give the costs either as --cost LEVEL=COST or as --costs TABLE.")
    points = typed_costs(cost) if costs is None else read_costs(costs)
    show(best_entanglement(problem, points, **options), as_json)
