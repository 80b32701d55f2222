"""The FILE argument, and the options that override its settings, shared by the subcommands."""

import functools
from collections.abc import Callable
from typing import Any

import click

from poisson_bandits.cli.output import compilation_notice


def scenario(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand a loaded ``problem`` as its first argument."""

    @click.argument("file")
    @click.option("--discount-rate", type=float, help="Continuous, per unit of time.")
    @click.option("--entanglement", type=float, help="From 0 (disentangled) to 1 (classical).")
    @click.option("--time-unit", help="The unit of time, such as year.")
    @functools.wraps(command)
    def with_problem(file: str, **options: Any) -> None:
        from poisson_bandits.readers.load import load

        given = {key: options.pop(key) for key in ("discount_rate", "entanglement", "time_unit")}
        problem = load(file, **{k: v for k, v in given.items() if v is not None})
        with compilation_notice():
            command(problem, **options)

    return with_problem
