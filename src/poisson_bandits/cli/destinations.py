"""The options that name a file to write. A slip in one is refused before any work is done."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from poisson_bandits.model.checks import InputError
from poisson_bandits.views.files import Format, check_suffix


class Destination(click.ParamType):  # type: ignore[type-arg]
    """A path in a folder that exists, whose suffix suits what is written there."""

    name = "file"

    def __init__(self, format: Format) -> None:
        self._format = format

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        check_suffix(value, self._format)
        if not os.path.isdir(Path(value).parent):  # noqa: PTH112, which raises for a long name
            raise InputError(
                f"Cannot write {value!r}: there is no such folder. Give one that exists."
            )
        return value


def destination(format: Format, *names: str, **settings: Any) -> Callable[..., Any]:
    return click.option(*names, type=Destination(format), **settings)


def protect_files(inputs: Iterable[str]) -> None:
    """Refuse an output that is an input or another output, under any spelling or link."""
    context = click.get_current_context()
    taken = {_identity(name): "an input, which is never overwritten" for name in inputs}
    with contextlib.suppress(OSError, AttributeError):  # it need not be a file
        taken.setdefault(_identity(sys.stdout.fileno()), "where standard output goes")
    for option in context.command.params:
        target = context.params.get(option.name or "")
        if isinstance(option.type, Destination) and target:
            # To name a device is to ask for it, even if it is standard output.
            if (place := _identity(target)) in taken and not target.startswith("/dev/"):
                message = f"{target!r} is {taken[place]}. Choose another name."
                raise click.BadParameter(message, param=option)
            taken[place] = f"where {option.opts[-1]} goes"


def _identity(file: str | int) -> object:
    try:
        status = os.stat(file)  # noqa: PTH116, which takes no descriptor
    except OSError:
        return os.path.normcase(os.path.realpath(str(file)))
    return status.st_dev, status.st_ino
