from typing import Any

import click

from poisson_bandits.cli.grids import csv_option, figure_option
from poisson_bandits.cli.options import threads_option
from poisson_bandits.cli.output import json_option, show
from poisson_bandits.cli.scenario import Scenario, open_scenario, show_remarks
from poisson_bandits.model.checks import InputError

_INPUT = "KEY[=LOW:HIGH]"


@click.command("twoway")
@open_scenario
@click.option("-x", metavar=_INPUT, required=True, help="Named as for --set, such as A.prior.")
@click.option("-y", metavar=_INPUT, required=True, help='Such as "B.duration=1 year:3 years".')
@click.option("--size", type=int, default=65, show_default=True, help="Values a side.")
@figure_option("--plot")
@csv_option
@threads_option
@json_option
def command(
    scenario: Scenario,
    x: str,
    y: str,
    plot: str | None,
    csv: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Map the best first move over any two inputs.

    With no LOW:HIGH, an input spans its range in the file, or else its break-evens.

    \b
    Try: poisson-bandits twoway example:entangled -x H.prior -y entanglement --plot map.png
    """
    from poisson_bandits.advice.two_way import two_way_map
    from poisson_bandits.views.files import save_figure, write_csv

    problem = scenario.problem({})
    show_remarks(problem)
    result = two_way_map(problem, _side(scenario, x), _side(scenario, y), **options)
    show(result, as_json)
    if csv is not None:
        rows = result.table()
        write_csv(csv, [list(rows[0]), *(list(row.values()) for row in rows)])
    if plot is not None:
        from poisson_bandits.views.two_way_plot import plot_two_way_map

        save_figure(plot_two_way_map(result), plot)


def _side(scenario: Scenario, text: str) -> str | tuple[str, float, float]:
    """The ends are read as values for --set are."""
    from poisson_bandits.readers.changes import key_of

    given, sign, ends = (part.strip() for part in text.rpartition("="))
    if not sign or (":" not in ends and any("=" in name for name in scenario.source.names)):
        return key_of(text)
    if ends.count(":") != 1:
        raise InputError(f"Cannot read {text!r}. Write it like A.prior or A.prior=10%:60%.")
    key = key_of(given)
    low, high = (scenario.problem({key: end.strip()}).get(key) for end in ends.split(":"))
    return key, low, high
