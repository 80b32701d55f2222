from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.grids import Cells, csv_option, map_options
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("map")
@scenario
@map_options
@csv_option
@json_option
def command(problem: Problem, csv: str | None, as_json: bool, **options: Any) -> None:
    """Find what to do for all priors of two projects.

    To draw it, use "plot map".

    \b
    Try: poisson-bandits map example:entangled --size 100 --csv map.csv
    """
    from poisson_bandits.statics.policy_map import policy_map
    from poisson_bandits.views.files import write_csv

    result = policy_map(problem, **options)
    if csv is not None:
        write_csv(csv, Cells(result.to_xarray()).rows())
    show(result, as_json)
