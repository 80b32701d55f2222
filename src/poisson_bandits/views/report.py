"""``report``: the advice and its support, as one page that needs no other file."""

import datetime
from concurrent.futures import Executor

from poisson_bandits.advice.advice import advised
from poisson_bandits.advice.changes import small
from poisson_bandits.advice.sensitivity import sensitivity
from poisson_bandits.advice.uncertainty import DRAWS
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import is_dated
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solved
from poisson_bandits.views import pictures
from poisson_bandits.views.calendar import calendar
from poisson_bandits.views.text import ranges
from poisson_bandits.views.text.advice import detail, summary
from poisson_bandits.views.text.decisions import for_a_page
from poisson_bandits.views.text.sensitivity import (
    break_evens,
    on_ranges,
    shortcuts,
    steady,
    swing_ends,
)


def report(
    problem: Problem | Solution,
    *,
    title: str | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> str:
    """The text of an HTML page: a summary for one screen, then pictures, break-evens and inputs.

    Args:
        problem: The problem. A solution saves solving again.
        title: The page's heading. By default, the problem's title.
        draws: If the problem has ranges, this, ``seed`` and ``executor`` are as in ``sensitivity``.
        threads: By default, one a core.
        progress: As for ``solve``.
    """
    with tracking(progress, "Writing the report") as done:
        solution = solved(problem, threads=threads, progress=lambda part: done(0.1 * part))
        varied = sensitivity(
            solution,
            draws=draws,
            seed=seed,
            executor=executor,
            threads=threads,
            progress=lambda part: done(0.1 + 0.8 * part),
        )
        problem, advice = solution.problem, advised(solution, small(varied.changes), threads)
        done(1.0)

    depth = for_a_page(solution).depth if is_dated(problem) else 0
    closing, run, today = detail(advice), advice.prospects, datetime.date.today()
    accuracy = closing["accuracy"]
    closing["accuracy"] = accuracy._replace(sentences=[*accuracy.sentences, shortcuts(varied)])
    sure = all(share in (0, 1) for share in run.endings.values())
    return (
        pictures.templates()
        .get_template("report.html")
        .render(
            title=title or problem.title or "What to run, and what to investigate",
            date=f"{today.day} {today:%B %Y}",
            problem=problem,
            summary=summary(advice),
            verdict=varied.uncertainty and ranges.verdict(varied.uncertainty),
            tree=depth and pictures.boxes(solution.tree(0).root, problem, depth),
            depth=depth,
            calendar=calendar(advice),
            spread=pictures.spread(run),
            endings=not sure and pictures.chances(run.endings, problem),
            swings=list(pictures.swings(varied)),
            swing_ends=swing_ends(varied),
            swing_notes=on_ranges(varied),
            ranges=ranges.sections(varied.uncertainty),
            detail=filter(None, [break_evens(varied), steady(varied), *closing.values()]),
        )
    )
