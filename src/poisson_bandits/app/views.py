"""The pictures that the page can show, and which of them a problem allows."""

import contextlib
import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

import poisson_bandits as pb
from poisson_bandits.progress import Report

_MAP_SIZE = 300  # about one prior a pixel
_PHONE_INCHES = 4.8


def fitting(problem: pb.Problem) -> list[str]:
    views = ["timeline", "entanglement", "history"]
    if 2 in (len(problem.projects), _uncertain(problem)):
        views.append("map")
    with contextlib.suppress(pb.InputError):
        pb.solve_team(problem, agents=1)
        views.append("team")
        _agency(problem, [None, None])
        views.append("agency")
    return views


def draw(solution: pb.Solution, view: Mapping[str, Any], progress: Report) -> dict[str, str]:
    """A view's picture as SVG, and the account that goes under it."""
    figure, account = _plot(solution, view, progress)
    progress(1.0)  # the last chance to stop, before the dearest step for a small problem
    if view.get("narrow"):
        figure.set_figwidth(_PHONE_INCHES)
    drawing = io.StringIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return {"svg": drawing.getvalue(), "account": str(account)}


def _plot(
    solution: pb.Solution, view: Mapping[str, Any], progress: Report
) -> tuple[Figure, object]:
    problem = solution.problem
    match view["name"]:
        case "map":
            return pb.plot_policy_map(pb.policy_map(problem, size=_MAP_SIZE)), ""
        case "entanglement":
            return _over_entanglement(problem, progress), ""
        case "history":
            played = pb.simulate(
                problem, solution, paths=1, histories=1, seed=view["seed"], progress=progress
            )
            return pb.plot_history(played.histories[0]), played.histories[0]
        case "team":
            team = pb.solve_team(problem, agents=view["agents"])
            return pb.plot_team(team), team
        case "agency":
            agency = _agency(problem, view["observer"])
            return pb.plot_agency(agency), agency
        case _:
            return pb.plot_plan(solution), ""


def _over_entanglement(problem: pb.Problem, progress: Report) -> Figure:
    uncertain = _uncertain(problem)
    steps = 20 if uncertain <= 3 else 10 if uncertain <= 5 else 4
    done = 0.0

    def advance(fraction: float) -> None:
        nonlocal done
        progress(done := fraction)

    def stoppable(cell: pb.Problem) -> pb.Solution:
        # On its own, a sweep can be stopped only between solves.
        return pb.solve(cell, threads=1, progress=lambda _: progress(done))

    levels = [step / steps for step in range(steps + 1)]
    swept = pb.sweep(problem, {"entanglement": levels}, solver=stoppable, progress=advance)
    return pb.plot_sweep(swept)


def _agency(problem: pb.Problem, given: list[float | None]) -> Any:
    """The game in which the Observer has the Doer's rewards, except where others are given."""
    rewards = {
        project.name: project.reward if reward is None else reward
        for project, reward in zip(problem.projects, given, strict=True)
    }
    return pb.solve_agency(problem, observer_rewards=rewards)


def _uncertain(problem: pb.Problem) -> int:
    return sum(project.uncertain for project in problem.projects)
