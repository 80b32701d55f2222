from typing import Any

import click

from poisson_bandits.cli.destinations import destination, protect_files
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.views.files import PLOT, save_figure


@click.command("fit")
@click.argument("file")
@click.option("--by", metavar="HEADING", help="The column to group by, if it is not 'group'.")
@click.option("--time-unit", metavar="UNIT", help="Of the results, and of bare durations.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, if several hold studies.")
@destination(PLOT, "--plot", help="Draw the fit against the data, as .png, .svg or .pdf.")
@json_option
def command(file: str, plot: str | None, as_json: bool, **options: Any) -> None:
    """Estimate a prior and rates from a table of past studies.

    FILE has a row for each study, with its duration and its verdict: good, bad, or blank if it
    was unfinished or abandoned. It may have a group. With a stage, each stage gets a pass chance
    and a duration.
    """
    from poisson_bandits.readers.past import fit

    protect_files([file])
    result = fit(file, **options)
    show(result, as_json)
    if plot is not None:
        from poisson_bandits.views.fit_plot import plot_fit

        save_figure(plot_fit(result), plot)
