"""Options that several subcommands share."""

import click

tol_option = click.option(
    "--tol", type=float, help="The largest error, as a share of the value of perfect information."
)
threads_option = click.option("--threads", type=int, help="By default, one a core.")
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="For sampling.")
draws_option = click.option(
    "--draws", type=int, default=1000, show_default=True, help="From the file's ranges; 0 for none."
)


def rewards_by_name(
    _: click.Context, __: click.Parameter, entries: tuple[str, ...]
) -> dict[str, float]:
    rewards: dict[str, float] = {}
    for entry in entries:
        name, _sign, reward = (part.strip() for part in entry.rpartition("="))
        if not name:
            raise click.BadParameter(f"{entry!r} names no project. Write NAME=REWARD, such as L=3.")
        if name in rewards:
            raise click.BadParameter(f"{name!r} is given twice. Give one reward a project.")
        try:
            rewards[name] = float(reward)
        except ValueError:
            raise click.BadParameter(
                f"{reward!r} in {entry!r} is not a number. Write it like 1500 or 2.5."
            ) from None
    return rewards
