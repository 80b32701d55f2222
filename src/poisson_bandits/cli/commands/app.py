import contextlib
import importlib.util
import os
from typing import TYPE_CHECKING

import click

from poisson_bandits.cli.scenario import scenario
from poisson_bandits.model.checks import InputError

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem


@click.command("app")
@scenario
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, a free one."
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open it.")
def command(problem: Problem, port: int, no_browser: bool) -> None:
    """Type or open a decision in the browser, and explore its answer.

    Without FILE it offers a blank table, a file or an example. Only this machine can reach it.
    """
    if importlib.util.find_spec("shiny") is None:
        raise InputError('The explorer needs shiny. Install it: pip install "poisson-bandits[app]"')

    import threading
    import webbrowser

    from poisson_bandits.app.opening import from_command
    from poisson_bandits.app.server import listen, serve

    context = click.get_current_context()
    given = {
        key: value
        for key, value in context.params.items()
        if context.get_parameter_source(key) is click.core.ParameterSource.COMMANDLINE
        and key not in ("port", "no_browser")
    }
    first = from_command(context.params["file"], given, problem) if given else None
    with listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        address = "http://{}:{}/".format(*listener.getsockname())
        click.echo(f"The explorer is at {address} (Ctrl+C stops it).")
        if not no_browser:  # on a thread, since some browsers' commands do not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(first, listener)
    os._exit(0)  # an ordinary exit would wait for solves that nobody will see


# Options with no FILE apply to this example.
_file = next(parameter for parameter in command.params if parameter.name == "file")
_file.required, _file.default = False, "example:job-search"
