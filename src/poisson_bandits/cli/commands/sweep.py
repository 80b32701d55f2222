from typing import TYPE_CHECKING

import click

from poisson_bandits.cli.grids import Cells, csv_option, figure_option, swept
from poisson_bandits.cli.output import json_option, show

if TYPE_CHECKING:
    import xarray as xr


@click.command("sweep")
@swept
@csv_option
@figure_option("--plot")
@json_option
def command(data: xr.Dataset, csv: str | None, plot: str | None, as_json: bool) -> None:
    """Solve for every combination of some values, as CSV.

    \b
    Try: poisson-bandits sweep example:entangled --over entanglement=0:1:11
    """
    from poisson_bandits.views.files import save_figure, write_csv

    if "note" in data.attrs:
        click.echo(data.attrs["note"], err=True)
    if csv is not None:
        write_csv(csv, Cells(data).rows())
    if csv is None or as_json:
        show(Cells(data), as_json)
    if plot is not None:
        from poisson_bandits.views.sweep_plot import plot_sweep

        save_figure(plot_sweep(data), plot)
