"""Plans that a solution cannot tell from its own, because they lose less than its error."""

import itertools
from collections.abc import Iterator

from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.policy import Scripted, Segments
from poisson_bandits.policies.tidying import tidy
from poisson_bandits.solvers.solution import Solution

_MOST_ORDERS = 50


def tied_plans(solution: Solution) -> Iterator[Plan]:
    """The plan without its negligible phases, and then with its phases in other orders.

    Order is free more often than one expects: while no news could change what is run, attention
    only prepares for later.
    """
    answer, course = solution._answer, solution.policy.opening.endless()
    if len(solution.plan) == 1 or not answer.compares_cheaply:
        return

    def worth(course: Segments) -> float:
        return answer.worth(course)[0]

    if solution.method == "lattice":
        course, _ = tidy(course, worth, worth, slack=solution.error)
    value, error = answer.worth(course)
    ends = itertools.pairwise([*course.phase_starts(), len(course.holds)])
    phases = [course.rows(slice(start, stop)) for start, stop in ends]
    orders = [tuple(range(len(phases)))]
    for order in itertools.islice(orders, _MOST_ORDERS):  # the list grows as ties are found
        tied = Segments.joined(phases[k] for k in order).compacted()
        yield Plan(solution.problem, Scripted(tied, solution.policy))
        for k in range(len(order) - 2):  # the last phase has no end, and so stays last
            swapped = (*order[:k], order[k + 1], order[k], *order[k + 2 :])
            if swapped not in orders:
                loss = value - worth(Segments.joined(phases[k] for k in swapped))
                if loss <= error:
                    orders.append(swapped)
