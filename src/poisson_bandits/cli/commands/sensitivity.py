from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.destinations import destination
from poisson_bandits.cli.options import draws_option, seed_option, threads_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import scenario
from poisson_bandits.views.files import CSV, PLOT, save_figure, write_csv

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("sensitivity")
@scenario
@click.option(
    "--swing",
    type=float,
    help="The share by which the tornado lowers and raises each input. By default it uses the "
    "file's ranges, or 0.2 if there are none.",
)
@destination(PLOT, "--plot", help="Draw the tornado, as .png, .svg or .pdf.")
@destination(CSV, "--csv", help="Save a row for each input.")
@draws_option
@seed_option
@threads_option
@json_option
def command(
    problem: Problem, plot: str | None, csv: str | None, as_json: bool, **options: Any
) -> None:
    """Find how far each input can move before today's advice changes.

    Try: poisson-bandits sensitivity example:giving
    """
    from poisson_bandits.advice.sensitivity import sensitivity
    from poisson_bandits.views.text.sensitivity import rows

    result = sensitivity(problem, **options)
    show(result, as_json)
    if csv is not None:
        write_csv(csv, rows(result))
    if plot is not None:
        from poisson_bandits.views.tornado import plot_sensitivity

        save_figure(plot_sensitivity(result), plot)
