"""Progress of long jobs, and the number of threads that they use."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from poisson_bandits.model.checks import count

Report = Callable[[float], None]
Progress = bool | Report | None
"""True or False; None for a bar on a terminal only; or a function of the fraction done, which
may raise to stop the job."""

_QUIET_SECONDS = 0.5


def tracking(progress: Progress, description: str) -> AbstractContextManager[Report]:
    """Gives a function to call with the fraction done. A bar appears once the job proves slow."""
    return nullcontext(progress) if callable(progress) else _Bar(progress, description)


class _Bar(AbstractContextManager[Report]):
    def __init__(self, wanted: bool | None, description: str) -> None:
        self._wanted, self._description, self._began = wanted, description, time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Report:
        return self._report

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _report(self, fraction: float) -> None:
        if self._wanted is None:
            self._wanted = sys.stderr is not None and sys.stderr.isatty()
        if self._bar is None and self._wanted and time.monotonic() - self._began > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress as Bar

            self._bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(self._description, total=1)
            self._bar.start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=fraction)


def thread_count(threads: int | None) -> int:
    """The threads asked for, or else the cores that this process may use."""
    if threads is not None:
        return count(threads, "threads")
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_threads[Item, Outcome](
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    threads: int | None,
    report: Report,
    executor: Executor | None = None,
) -> list[Outcome]:
    """``work`` on each item, in order. If the report raises, what has not begun is dropped."""
    outcomes, workers = [], thread_count(threads)
    with nullcontext(executor) if executor else ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(work, item) for item in items]
        try:
            for future in futures:
                outcomes.append(future.result())
                report(len(outcomes) / len(items))
        finally:
            for future in futures:
                future.cancel()
    return outcomes
