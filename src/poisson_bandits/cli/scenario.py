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

_SETTINGS = (
    *("annual_discount", "discount_rate", "horizon", "run_slots", "study_slots"),
    *("entanglement", "time_unit", "running"),
)
_READING = ("log", "sheet", "columns", "today", "since")
_OPENING_WITH_REMARKS = ("solve", "sensitivity")  # subcommands whose own text starts with them


@dataclass(frozen=True)
class Scenario:
    """The file and the options, before they become a problem."""

    source: Source
    changes: Mapping[str, object]

    def problem(self, more: Mapping[str, object]) -> Problem:
        """The problem with more changes, read as those of ``--set`` are."""
        return self.source.problem({**self.changes, **more})


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for text in given:
        key, _sign, value = (part.strip() for part in text.rpartition("="))
        if not key or not value:
            example = "H.prior=0.4" if option.name == "changes" else '"Peak margin=reward"'
            raise click.BadParameter(f"{text!r}. Write it like {example}.")
        pairs[key] = value
    return pairs


def show_remarks(problem: Problem) -> None:
    for remark in problem.remarks:
        click.echo(remark, err=True)


def scenario(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand a loaded ``problem`` as its first argument."""

    @functools.wraps(command)
    def with_problem(given: Scenario, **options: Any) -> None:
        problem = given.problem({})
        name = click.get_current_context().command.name
        if name not in _OPENING_WITH_REMARKS or options["as_json"]:
            show_remarks(problem)
        command(problem, **options)

    return open_scenario(with_problem)


def open_scenario(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand a ``Scenario``, which it can change further, as its first argument."""

    @click.argument("file")
    @click.option("--annual-discount", metavar="RATE", help="Compounded yearly, such as 8%.")
    @click.option("--discount-rate", metavar="RATE", help="Continuous, per unit of time.")
    @click.option("--horizon", metavar="TIME", help='When everything ends, such as "5 years".')
    @click.option("--run-slots", metavar="N", help="How many can be run at once, or all.")
    @click.option("--study-slots", metavar="N", help="How many can be studied at once, or all.")
    @click.option(
        "--running",
        metavar="NAME",
        multiple=True,
        callback=lambda _context, _option, names: names or None,
        help="What is being run today, in place of what the file says. Repeatable.",
    )
    @click.option("--entanglement", metavar="SHARE", help="From 0 (disentangled) to 1 (classical).")
    @click.option("--time-unit", metavar="UNIT", help="The unit of time, such as month.")
    @click.option(
        "--set",
        "changes",
        metavar="NAME.FIELD=VALUE",
        multiple=True,
        callback=_pairs,
        help="Change one value, such as H.prior=0.4. Repeatable.",
    )
    @click.option(
        "--column",
        "columns",
        metavar="HEADING=COLUMN",
        multiple=True,
        callback=_pairs,
        help='What a heading means, such as "Peak margin=reward". Repeatable.',
    )
    @click.option("--log", metavar="FILE", help="A table of what has happened, to go on from.")
    @click.option("--today", metavar="DATE", help="For a log's dates. By default, the real date.")
    @click.option(
        "--since", metavar="DATE", help="The scenario's date. By default, the log's first."
    )
    @click.option("--sheet", metavar="NAME", help="The sheet to read, if several hold projects.")
    @functools.wraps(command)
    def with_scenario(file: str, **options: Any) -> None:
        from poisson_bandits.readers.load import Source

        protect_files(filter(None, [file, options["log"]]))
        settings, reading = (
            {key: options.pop(key) for key in keys} for keys in (_SETTINGS, _READING)
        )
        given = Scenario(Source(file, settings, **reading), options.pop("changes"))
        with compilation_notice():
            command(given, **options)

    return with_scenario
