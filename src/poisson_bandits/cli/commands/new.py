import json
from pathlib import Path

import click

from poisson_bandits.cli.output import json_option, shell_word


@click.command("new")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Write a filled-in template: a .csv, .xlsx or .toml file.

    An existing file is never overwritten.
    """
    from poisson_bandits.readers.templates import ANNUAL_DISCOUNT, write_template

    write_template(file)
    settings = "" if file.suffix.lower() == ".toml" else f" --annual-discount {ANNUAL_DISCOUNT}"
    following = f"poisson-bandits solve {shell_word(str(file))}{settings}"
    if as_json:
        click.echo(json.dumps({"file": str(file), "next": following}))
    else:
        click.echo(f"Wrote {file}. Put your own options in it, then run:\n  {following}")
