"""``evaluate`` and ``simulate``, and the ways in which users name a policy."""

from dataclasses import replace

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.batches import MOST_PATHS
from poisson_bandits.evaluation.simulation import Simulation, simulate_policy
from poisson_bandits.evaluation.value import Evaluation, policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.checks import InputError, count, unknown
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.terms import is_dated, unsupported
from poisson_bandits.model.text import listing
from poisson_bandits.policies.custom import Custom, Decide
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.policies.transplant import Transplanted
from poisson_bandits.policies.usual import UsualRule
from poisson_bandits.policies.wider_rules import WIDER_RULES, WiderRule
from poisson_bandits.progress import Progress
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve

POLICIES = ("optimal", "gittins", "myopic", "uniform", "usual")
PolicyLike = str | Solution | Policy | Decide

_FEW_CHORDS = 8  # an opening with no more segments has no slide
_ROUGH_PACE = 0.08


def evaluate(
    problem: Problem,
    policy: PolicyLike = "optimal",
    *,
    paths: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Evaluation:
    """The value of following a policy, with its error.

    Args:
        problem: The problem.
        policy: ``"optimal"``, ``"gittins"``, ``"myopic"``, ``"uniform"`` or, for dated studies,
            ``"usual"``; a function from beliefs to ``(Action, hold)``; or a solution or its
            policy. That may be of another problem with the same names: it is then followed as it
            was planned, while the chances and payoffs are those of ``problem``.
        paths: With more than two uncertain projects the value is sampled, from about this many
            histories. By default 131,072, or 4,096 for a function.
        seed: The seed of that sample.
        threads: By default, one a core. The result does not depend on it.
        progress: As for ``solve``.
    """
    paths, seed = (
        None if paths is None else count(paths, "paths", high=MOST_PATHS),
        count(seed, "seed", low=0),
    )
    found = resolve(problem, policy, threads, progress)
    result = policy_value(found, paths=paths, seed=seed, threads=threads, progress=progress)
    if (
        (isinstance(found, WiderRule) or (isinstance(found, Rule) and result.confidence is None))
        and isinstance(policy, str)
        and policy != "optimal"
        and found.opening.size > _FEW_CHORDS
    ):
        # A rule follows its slides in chords or turns. Longer ones show how much that matters.
        longer = _rule(problem, str(policy), _ROUGH_PACE)
        rough = policy_value(longer, paths=paths, seed=seed, threads=threads, progress=progress)
        return replace(result, error=result.error + abs(rough.value - result.value))
    return result


def simulate(
    problem: Problem,
    policy: PolicyLike = "optimal",
    *,
    paths: int = 100_000,
    seed: int = 0,
    histories: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Simulation:
    """Follow a policy through many histories, event by event.

    Args:
        problem: The problem.
        policy: As for ``evaluate``.
        paths: The number of histories. Memory does not grow with it.
        seed: The same seed gives the same histories, on any number of threads.
        histories: How many of them to keep, as tables.
        threads: By default, one a core.
        progress: As for ``solve``.
    """
    paths, seed = count(paths, "paths", high=MOST_PATHS), count(seed, "seed", low=0)
    if count(histories, "histories", low=0) > paths:
        raise InputError(f"histories is {histories}, but paths is only {paths}. Keep fewer.")
    found = resolve(problem, policy, threads, progress)
    result = simulate_policy(found, paths, seed, histories, threads, progress)
    return replace(result, problem=problem)


def resolve(
    problem: Problem, policy: PolicyLike, threads: int | None, progress: Progress
) -> Policy:
    """The policy that a name, a solution or a function stands for."""
    checked_problem(problem)
    if isinstance(policy, str):
        if policy not in POLICIES:
            raise unknown("policy", policy, POLICIES)
        if policy != "optimal":
            return _rule(problem, policy)
        policy = solve(problem, threads=threads, progress=progress)
    if isinstance(policy, Solution):
        policy = policy.policy
    if isinstance(policy, Policy):
        return policy if problem.same_as(policy.dynamics.problem) else Transplanted(policy, problem)
    if not callable(policy):
        raise InputError(
            f"policy is {policy!r}. Give one of {', '.join(POLICIES)}, a solution or a function."
        )
    return Custom(Dynamics(problem), policy)


def rules_for(problem: Problem) -> list[str]:
    """The built-in rules that support a problem's terms."""
    return [name for name in POLICIES[1:] if not _obstacle(problem, name)]


def _obstacle(problem: Problem, name: str) -> str | None:
    if name == "usual":
        return (
            unsupported(problem.terms, UsualRule.terms)
            if is_dated(problem)
            else "it is for dated studies alone"
        )
    return unsupported(problem.terms, WIDER_RULES[name] if problem.has_news else Rule.terms)


def _rule(problem: Problem, name: str, pace: float | None = None) -> Policy:
    if reason := _obstacle(problem, name):
        raise InputError(
            f"The policy {name!r} does not cover this problem: {reason}. "
            f"Give {listing([*map(repr, ['optimal', *rules_for(problem)]), 'a function'], 'or')}."
        )
    if name == "usual":
        return UsualRule(Dynamics(problem))
    if unsupported(problem.terms, Rule.terms):
        return WiderRule(Dynamics(problem), name, pace=pace)
    return Rule(Contest(problem, thrifty=False), name, pace=pace)
