import json
from typing import TYPE_CHECKING, Any

import click

from poisson_bandits.cli.destinations import destination
from poisson_bandits.cli.options import draws_option, seed_option, threads_option
from poisson_bandits.cli.output import json_option
from poisson_bandits.cli.scenario import scenario
from poisson_bandits.views.files import PAGE, write_file

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("report")
@scenario
@destination(PAGE, "-o", "--output", required=True, help="Where to save the page.")
@click.option("--title", help="The page's heading.")
@draws_option
@seed_option
@threads_option
@json_option
def command(problem: Problem, output: str, as_json: bool, **options: Any) -> None:
    """Write the advice and its support as one HTML page.

    Try: poisson-bandits report example:giving -o report.html
    """
    from poisson_bandits.views.report import report

    write_file(output, report(problem, **options))
    done = f"Wrote {output}. Open it in a browser to read it, or to print it."
    click.echo(json.dumps({"file": output}) if as_json else done)
