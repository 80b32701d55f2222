"""What subcommands print: results on standard output, notices on standard error."""

import contextlib
import json
import math
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, Protocol

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


class Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def show(result: Result, as_json: bool) -> None:
    """Print a result's account, or its ``to_dict`` as strict JSON with null for "never"."""
    click.echo(json.dumps(_finite(result.to_dict()), indent=2) if as_json else str(result))


def shell_word(path: str) -> str:
    """A path as one argument, written so that it can be pasted into sh, cmd or PowerShell."""
    path = f"./{path}" if path.startswith("-") else path
    if re.fullmatch(r"[\w./:-]+", path):
        return path
    # cmd has no single quotes, but sh needs them for what it expands between double ones.
    expands = os.name != "nt" and re.search(r'[$`"!]|\\\\', path)
    return shlex.quote(path) if expands else f'"{path}"'


def _finite(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


@contextlib.contextmanager
def compilation_notice() -> Iterator[None]:
    """Say once why the command is slow, if a kernel is not yet in the cache."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                click.echo("Compiling for this machine. Later runs start at once.", err=True)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
