import json
from pathlib import Path

import click

from poisson_bandits.cli.output import json_option, shell_word


@click.command("new")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--template",
    type=click.Choice(["choice", "pipeline", "portfolio", "news"]),
    default="choice",
    show_default=True,
    help="One of several options, studies in stages, many run at once, or news at random times.",
)
@json_option
def command(file: Path, template: str, as_json: bool) -> None:
    """Write a filled-in template: a .csv, .xlsx or .toml file.

    An existing file is never overwritten.
    """
    from poisson_bandits.readers.templates import TEMPLATES, write_template

    write_template(file, TEMPLATES[template])
    lacking = {} if file.suffix.lower() == ".toml" else TEMPLATES[template].settings
    settings = "".join(
        f" --{key.replace('_', '-')} " + (f'"{text}"' if " " in text else text)
        for key, text in lacking.items()
    )
    following = f"poisson-bandits solve {shell_word(str(file))}{settings}"
    if as_json:
        click.echo(json.dumps({"file": str(file), "next": following}))
    else:
        click.echo(f"Wrote {file}. Put your own options in it, then run:\n  {following}")
