"""Batches of histories on several threads, with results that do not depend on how many."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Progress, thread_count, tracking

MOST_PATHS = 10**10


def batch_size(policy: Policy) -> int:
    """A power of two that keeps a batch in the processor's cache."""
    return 1 << max(16 - policy.dynamics.size.bit_length(), 9)


def in_batches[Summary](
    policy: Policy,
    play: Callable[[int], Summary],
    batches: int,
    threads: int | None,
    progress: Progress,
) -> Iterator[Summary]:
    """Yield ``play(0)``, ``play(1)`` and so on in order, holding only a few at a time."""
    workers = min(thread_count(threads), batches)
    with tracking(progress, "Simulating") as report, ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Summary]] = deque()
        for batch in range(batches):
            if workers == 1 or not policy.compiled:
                yield play(batch)
            else:
                ahead = range(batch + len(pending), min(batch + workers + 1, batches))
                pending.extend(pool.submit(play, later) for later in ahead)
                yield pending.popleft().result()
            report((batch + 1) / batches)
