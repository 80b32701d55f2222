"""Work that runs off the event loop, and stops when nobody waits for it any more."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from poisson_bandits.progress import Report

# Room for a new job beside those that have yet to notice that they were superseded.
_THREADS = 6
_SECONDS_BETWEEN_REPORTS = 0.2


class Superseded(Exception):
    """Raised inside a job, by its progress function, to stop it."""


class Jobs:
    """The work of one browser tab: at most one task of each kind, on threads of its own."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS)
        self._tasks: dict[str, asyncio.Task[Any]] = {}

    def start[Result](self, kind: str, task: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        """Begin a task in the place of the last one of its kind."""
        self.cancel(kind)
        self._tasks[kind] = started = asyncio.create_task(task)
        return started

    def cancel(self, kind: str) -> None:
        if task := self._tasks.pop(kind, None):
            task.cancel()

    async def run[Result](
        self, work: Callable[[Report], Result], tell: Callable[[float], Coroutine[Any, Any, None]]
    ) -> Result:
        """Call ``work(progress)`` on a thread, and ``tell`` how far it is from time to time."""
        unwanted, done = threading.Event(), 0.0

        def progress(fraction: float) -> None:
            nonlocal done
            if unwanted.is_set():
                raise Superseded
            done = fraction

        job = asyncio.wrap_future(self._threads.submit(work, progress))
        try:
            while not (await asyncio.wait([job], timeout=_SECONDS_BETWEEN_REPORTS))[0]:
                await tell(done)
            return job.result()
        finally:
            unwanted.set()
            job.cancel()

    def close(self) -> None:
        for kind in list(self._tasks):
            self.cancel(kind)
        self._threads.shutdown(wait=False)
