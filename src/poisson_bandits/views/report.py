"""``report``: the advice and its support, as one page that needs no other file."""

import base64
import io
import math
from importlib import resources
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from poisson_bandits.advice.advice import advise
from poisson_bandits.advice.sensitivity import sensitivity
from poisson_bandits.evaluation.simulation import Simulation
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.problem import Problem
from poisson_bandits.progress import Progress, Report, tracking
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solved
from poisson_bandits.statics.evaluate import evaluate, simulate
from poisson_bandits.views.style import FOOTNOTE
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.advice import sections
from poisson_bandits.views.text.sensitivity import break_evens, shortcuts
from poisson_bandits.views.timelines import plot_plan
from poisson_bandits.views.tornado import plot_sensitivity

_PATHS = 2**14
_HISTORIES = 40_000  # four standard errors of any chance are then at most one point
_RULES = {
    "gittins": "Investigate only what you run",
    "myopic": "Run and investigate today's favourite",
    "uniform": "Run today's favourite, and spread attention evenly",
}


class _Bar(NamedTuple):
    label: str
    text: str
    share: float


def report(
    problem: Problem | Solution,
    *,
    title: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> str:
    """The text of an HTML page with the advice, timeline, endings, comparison and sensitivity.

    Args:
        problem: The problem. A solution saves solving again.
        title: The page's heading.
        threads: By default, one a core.
        progress: As for ``solve``.
    """
    with tracking(progress, "Writing the report") as done:

        def stage(start: float, end: float) -> Report:
            return lambda fraction: done(start + (end - start) * fraction)

        solution = solved(problem, threads=threads, progress=stage(0.0, 0.1))
        problem, advice = solution.problem, advise(solution, threads=threads)
        histories = simulate(
            problem, solution, paths=_HISTORIES, threads=threads, progress=stage(0.1, 0.2)
        )
        rules = {
            label: evaluate(problem, rule, paths=_PATHS, threads=threads, progress=False)
            for rule, label in _RULES.items()
        }
        varied = sensitivity(solution, threads=threads, progress=stage(0.25, 1.0))

    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    pages = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return pages.from_string(source).render(
        title=title or "What to run, and what to investigate",
        note=problem.note,
        advice=sections(advice),
        per=phrases.per(problem.time_unit),
        timeline=_image(plot_plan(solution)),
        endings=_endings(histories),
        histories=f"{histories.paths:,}",
        on_best=_whole_percent(histories.ends_on_best),
        comparison=_comparison(solution, rules),
        break_evens=break_evens(varied),
        shortcuts=shortcuts(varied),
        tornado=_image(plot_sensitivity(varied)),
    )


def _image(figure: Figure) -> str:
    """A figure as an address. As an image it can run nothing, and its ids cannot clash."""
    for note in figure.findobj(lambda artist: artist.get_gid() == FOOTNOTE):
        note.remove()  # the page has it already
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"


def _whole_percent(chance: float) -> str:
    return (
        "under 1%" if 0 < chance < 0.005 else "over 99%" if 0.995 <= chance < 1 else f"{chance:.0%}"
    )


def _endings(histories: Simulation) -> list[_Bar]:
    chances = sorted(histories.endings.items(), key=lambda pair: (-pair[1], pair[0]))
    return [_Bar(name, _whole_percent(chance), chance) for name, chance in chances if chance]


def _comparison(solution: Solution, rules: dict[str, Evaluation]) -> list[_Bar]:
    problem = solution.problem
    results = {
        "Know everything today, for nothing": Evaluation(problem.full_information, 0.0),
        "Follow this advice": solution.earned,
        **dict(sorted(rules.items(), key=lambda pair: -pair[1].value)),
        "Never learn": Evaluation(problem.never_learning, 0.0),
    }
    return [
        _Bar(
            label,
            phrases.holding(result.value, result.error, 4),
            min(max((result.value - problem.never_learning) / (problem.stake or math.inf), 0), 1),
        )
        for label, result in results.items()
    ]
