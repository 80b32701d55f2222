import shlex
from pathlib import Path

import click


@click.command("new")
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write a filled-in template: a .csv, .xlsx or .toml file.

    An existing file is never overwritten.
    """
    from poisson_bandits.readers.templates import ANNUAL_DISCOUNT, write_template

    write_template(file)
    settings = "" if file.suffix.lower() == ".toml" else f" --annual-discount {ANNUAL_DISCOUNT}"
    click.echo(f"Wrote {file}. Put your own options in it, then run:")
    click.echo(f"  poisson-bandits solve {shlex.quote(str(file))}{settings}")
