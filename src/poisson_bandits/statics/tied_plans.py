"""Plans that a solution cannot tell from its own, because they lose less than its error."""

import itertools
from collections.abc import Callable, Iterator

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.policy import Scripted
from poisson_bandits.policies.tidying import tidy
from poisson_bandits.solvers.optimum import Optimum
from poisson_bandits.solvers.solution import Solution

_MOST_ORDERS = 50


def tied_plans(solution: Solution) -> Iterator[Plan]:
    """The plan without its negligible phases and shares, and then with its phases in other orders.

    Order is free more often than one expects: while no news could change what is run, attention
    only prepares for later.
    """
    working, course = solution.working, solution.policy.opening
    if len(solution.plan) == 1 or not isinstance(working, Optimum):
        return
    worth, error = working.worth, max(solution.error, working.outlook.scores.noise)
    if solution.policy.alternates:
        course = tidy(working.picture, course, worth, worth, slack=error).course
    value = worth(course)
    course = _without_idle_shares(
        course, 1 - working.picture.entanglement, lambda simpler: value - worth(simpler) <= error
    )
    phases = [course.rows(rows) for rows in _phases(course)]
    orders = [tuple(range(len(phases)))]
    for order in itertools.islice(orders, _MOST_ORDERS):  # the list grows as ties are found
        tied = Segments.joined(phases[k] for k in order).compacted()
        yield Plan(Scripted(tied, solution.policy))
        for k in range(len(order) - 2):  # the last phase has no end, and so stays last
            swapped = (*order[:k], order[k + 1], order[k], *order[k + 2 :])
            if swapped not in orders:
                loss = value - worth(Segments.joined(phases[k] for k in swapped))
                if loss <= error:
                    orders.append(swapped)


def _phases(course: Segments) -> list[slice]:
    ends = itertools.pairwise([*course.phase_starts(), course.size])
    return list(itertools.starmap(slice, ends))


def _without_idle_shares(
    course: Segments, spare: float, as_good: Callable[[Segments], bool]
) -> Segments:
    """Where a phase is shared, leave out each project whose share the others could take."""
    projects, most = range(course.free.shape[1]), {"exploit": 1.0, "free": spare}
    for rows, role, z in itertools.product(_phases(course), ("exploit", "free"), projects):
        shares = getattr(course, role).copy()
        part = shares[rows]
        if part[0, z] and (part[0] > 0).sum() > 1:
            totals = part.sum(axis=1, keepdims=True)
            part[:, z] = 0.0
            part *= totals / part.sum(axis=1, keepdims=True)
            possible = part.max() <= most[role] + 1e-12  # with several slots, it may not be
            if possible and as_good(simpler := course._replace(**{role: shares})):
                course = simpler
    return course
