"""The FILE argument, and the options that override its settings, shared by the subcommands."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.destinations import protect_files
from poisson_bandits.cli.output import compilation_notice

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem
    from poisson_bandits.readers.load import Source

_LOGGED = "Chances are updated by the log, and times count from now."
_SETTINGS = ("annual_discount", "discount_rate", "entanglement", "time_unit")


@dataclass(frozen=True)
class Scenario:
    """The file and the options, before they become a problem."""

    source: "Source"
    changes: Mapping[str, object]
    logged: bool

    def problem(self, more: Mapping[str, object]) -> "Problem":
        """The problem with more changes, read as those of ``--set`` are."""
        problem = self.source.problem({**self.changes, **more})
        if not self.logged:
            return problem
        return problem.replace({"note": " ".join(filter(None, [problem.note, _LOGGED]))})


def _changes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    changes = {}
    for text in given:
        key, _sign, value = (part.strip() for part in text.rpartition("="))
        if not key or not value:
            raise click.BadParameter(f"{text!r}. Write it like H.prior=0.4.")
        changes[key] = value
    return changes


def scenario(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand a loaded ``problem`` as its first argument."""

    @functools.wraps(command)
    def with_problem(given: Scenario, **options: Any) -> None:
        command(given.problem({}), **options)

    return open_scenario(with_problem)


def open_scenario(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand a ``Scenario``, which it can change further, as its first argument."""

    @click.argument("file")
    @click.option("--annual-discount", metavar="RATE", help="Compounded yearly, such as 8%.")
    @click.option("--discount-rate", metavar="RATE", help="Continuous, per unit of time.")
    @click.option("--entanglement", metavar="SHARE", help="From 0 (disentangled) to 1 (classical).")
    @click.option("--time-unit", metavar="UNIT", help="The unit of time, such as month.")
    @click.option(
        "--set",
        "changes",
        metavar="NAME.FIELD=VALUE",
        multiple=True,
        callback=_changes,
        help="Change one value, such as H.prior=0.4. Repeatable.",
    )
    @click.option("--log", metavar="FILE", help="A table of what has happened, to go on from.")
    @click.option("--sheet", metavar="NAME", help="The sheet to read, if several hold projects.")
    @functools.wraps(command)
    def with_scenario(file: str, **options: Any) -> None:
        from poisson_bandits.readers.load import Source

        protect_files(filter(None, [file, options["log"]]))
        log, settings = options.pop("log"), {key: options.pop(key) for key in _SETTINGS}
        source = Source(file, log, options.pop("sheet"), settings)
        given = Scenario(source, options.pop("changes"), log is not None)
        with compilation_notice():
            command(given, **options)

    return with_scenario
