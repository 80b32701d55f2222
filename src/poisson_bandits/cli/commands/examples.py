import tomllib
from dataclasses import dataclass
from typing import Any

import click

from poisson_bandits.cli.output import json_option, show
from poisson_bandits.model.text import table
from poisson_bandits.readers.examples import PREFIX, example_path, examples


@dataclass
class _Catalogue:
    summaries: dict[str, str]

    def __str__(self) -> str:
        return table([(PREFIX + name, text) for name, text in self.summaries.items()], indent="")

    def to_dict(self) -> dict[str, Any]:
        return self.summaries


@dataclass
class _Example:
    toml: str

    def __str__(self) -> str:
        return self.toml.removesuffix("\n")

    def to_dict(self) -> dict[str, Any]:
        return tomllib.loads(self.toml)


@click.command("examples")
@click.argument("name", required=False)
@json_option
def command(name: str | None, as_json: bool) -> None:
    """List the shipped examples, or print one to start from.

    Any command takes example:NAME in place of a file.
    """
    if name is None:
        show(_Catalogue(examples()), as_json)
    else:
        text = example_path(name.removeprefix(PREFIX)).read_text(encoding="utf-8")
        show(_Example(text), as_json)
