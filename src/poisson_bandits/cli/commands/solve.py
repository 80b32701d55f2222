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
@click.option("--method", help="one_safe, two_risky, gittins, lattice, tree or approximate.")
@threads_option
@click.option(
    "--brief/--full",
    default=None,
    help="Only the value and the plan, or the advice too. Text is full by default, and JSON brief.",
)
@json_option
def command(problem: Problem, brief: bool | None, as_json: bool, **options: Any) -> None:
    """Find what to run, what to investigate, and when to switch.

    Try: poisson-bandits solve example:giving
    """
    from poisson_bandits.solvers.solve import solve

    solution = solve(problem, **options)
    if as_json if brief is None else brief:
        show(solution, as_json)
    else:
        from poisson_bandits.advice.advice import advise

        show(advise(solution, threads=options["threads"]), as_json)
