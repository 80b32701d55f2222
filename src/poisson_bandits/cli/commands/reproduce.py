import click

from poisson_bandits.cli.options import seed_option
from poisson_bandits.cli.output import compilation_notice, json_option, show


@click.command("reproduce")
@click.option("--out", metavar="DIR", help="Draw the figures here, as PDF and PNG with CSV data.")
@seed_option
@json_option
def command(out: str | None, seed: int, as_json: bool) -> None:
    """Check the paper's results, and redraw its figures.

    Each result is set against a method that does not assume it, on random parameters. The exit
    status is 1 if a check fails.

    Try: poisson-bandits reproduce --out paper
    """
    from poisson_bandits.paper.reproduce import reproduce

    with compilation_notice():
        result = reproduce(out, seed=seed)
    show(result, as_json)
    if not result.passed:
        raise SystemExit(1)
