"""The ``poisson-bandits`` command."""

import atexit
import contextlib
import errno
import gc
import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from poisson_bandits.cli import commands
from poisson_bandits.model.checks import InputError


class _Refusal(click.ClickException):
    exit_code = 2


def _spare_the_collector() -> None:
    """Imports make many objects and little garbage. Searching them took a fifth of a short run."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


class _Commands(click.Group):
    """Finds subcommands in ``cli.commands``, and turns bad input into one message."""

    def main(self, *args: Any, **settings: Any) -> Any:
        if not args and "args" not in settings:  # the process is ours
            _spare_the_collector()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # as standard error has already
        try:
            return super().main(*args, **settings)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            with contextlib.suppress(OSError):
                sys.stdout.close()  # or Python would try again as it exits
            _Refusal(f"Cannot write the output: {error.strerror}. Make room, and try again.").show()
            sys.exit(_Refusal.exit_code)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Refusal(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="poisson-bandits")
def main() -> None:
    """Decide which uncertain project to run, which to investigate, and when to switch.

    Try: poisson-bandits solve example:giving
    """
