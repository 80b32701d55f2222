"""Progress of long jobs, and the number of threads that they use."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from poisson_bandits.model.checks import count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Report = Callable[[float], None]
Progress = bool | Report | None
"""True or False; None for a bar on a terminal only; or a function of the fraction done, which
may raise to stop the job."""

_QUIET_SECONDS = 0.5


@contextlib.contextmanager
def tracking(progress: Progress, description: str) -> Iterator[Report]:
    """Yield a function to call with the fraction done. A bar appears once the job proves slow."""
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    began = time.monotonic()
    bar = None

    def report(fraction: float) -> None:
        nonlocal bar
        if bar is None and progress and time.monotonic() - began > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress as Bar

            bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(description, total=1)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()


def thread_count(threads: int | None) -> int:
    """The threads asked for, or else the cores that this process may use."""
    if threads is not None:
        return count(threads, "threads")
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    threads: int | None,
    report: Report,
    executor: Executor | None = None,
) -> list[Outcome]:
    """``work`` on each item, in order. If the report raises, what has not begun is dropped."""
    outcomes, workers = [], thread_count(threads)
    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(work, item) for item in items]
        try:
            for future in futures:
                outcomes.append(future.result())
                report(len(outcomes) / len(items))
        finally:
            for future in futures:
                future.cancel()
    return outcomes
