"""Options that several subcommands share."""

import click

tol_option = click.option(
    "--tol", type=float, help="The largest error, as a share of the value of perfect information."
)
threads_option = click.option("--threads", type=int, help="By default, one a core.")
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="For sampling.")
