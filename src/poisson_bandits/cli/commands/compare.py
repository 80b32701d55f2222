from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.options import seed_option, threads_option, tol_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("compare")
@scenario
@tol_option
@seed_option
@threads_option
@json_option
def command(problem: Problem, as_json: bool, **options: Any) -> None:
    """Compare policies, and value disentanglement."""
    from poisson_bandits.statics.compare import compare

    show(compare(problem, **options), as_json)
