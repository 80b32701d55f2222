"""``find_counterexample``: a seeded search for a problem whose solution refutes a claim."""

import contextlib
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, flat, picked
from poisson_bandits.model.terms import CLASSIC, DECISIONS
from poisson_bandits.policies.plan import Plan
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.method import ToleranceError
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics.ranges import Choices, Interval, checked_ranges
from poisson_bandits.statics.tied_plans import tied_plans

Parameters = dict[str, Any]

_MOST_REJECTIONS = 10_000
_NO_MORE_AXES = CLASSIC | DECISIONS - {"horizon", "expires"}
_LIMITED_BY_OTHERS = ("correlation", "false_")  # a draw that no problem can have is drawn again


@dataclass(frozen=True)
class Search(Result):
    """The outcome of a search. It is true if a counterexample was found.

    Attributes:
        counterexample: The solution that refutes the claim, at the tighter tolerance, or None.
        parameters: Its values of the parameters that had ranges, or None.
        passed: The cases in which the claim held.
        undecided: The cases in which it seemed to fail but that could not be confirmed, and those
            that could not be solved to the tolerance.
    """

    counterexample: Solution | None
    parameters: Parameters | None
    passed: int
    undecided: int
    seed: int

    def table(self) -> list[dict[str, Any]]:
        counts = picked(self, "passed", "undecided", "seed", "parameters")
        return [flat({"refuted": bool(self)} | counts)]

    def __bool__(self) -> bool:
        return self.counterexample is not None


def find_counterexample(
    claim: Callable[[Solution], bool],
    problem: Problem | Callable[..., Problem],
    ranges: Mapping[str, Any],
    *,
    where: Callable[[Problem], bool] | None = None,
    cases: int = 200,
    seed: int = 0,
    tol: float | None = None,
    method: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Search:
    """Solve random problems until one refutes the claim, then put that one in round numbers.

    A failure counts only if it recurs at a tighter tolerance. If it reads the plan or policy, the
    solution must also have no ties, and the failure must outlast dropping and reordering phases
    wherever that loses less than the error.

    Args:
        claim: A function of a solution that is true where the conjecture holds.
        problem: A problem whose parameters are to be varied, or a function that takes the
            parameters as keywords and returns a problem.
        ranges: For each parameter ``(low, high)``, a set of choices, or one number. For a problem
            they are named as in ``Problem.replace``, and ``"*.prior"`` stands for the prior of
            each uncertain project. An interval that spans a factor of 10 is drawn from on a log
            scale, unless it is of a prior, a correlation or the entanglement.
        where: The conjecture's hypothesis. Problems that fail it are not solved or counted.
        cases: The most problems to try.
        seed: The same seed gives the same search.
        tol: As for ``solve``.
        method: As for ``solve``.
        threads: As for ``solve``.
        progress: As for ``solve``.
    """
    cases, seed = count(cases, "cases"), count(seed, "seed", low=0)
    if not callable(claim):
        raise InputError(f"claim is {claim!r}. Give a function from a solution to true or false.")
    if where is not None and not callable(where):
        raise InputError(f"where is {where!r}. Give a function from a problem to true or false.")
    space, rng = _Space(problem, ranges, where), np.random.default_rng(seed)
    judge = _Judge(claim, tol, method, threads)
    passed = 0
    with tracking(progress, "Searching") as report:
        for case in range(cases):
            report(case / cases)
            parameters, drawn = space.draw(rng)
            try:
                solution = judge.solve(drawn)
            except ToleranceError:
                if not case:  # the tolerance itself is the likely fault
                    raise
                continue
            if judge.holds(solution):
                passed += 1
            elif judge.refutes(solution) and (found := judge.confirmed(solution)):
                parameters, found = _in_round_numbers(parameters, found, space, judge)
                return Search(found, parameters, passed, case - passed, seed)
    return Search(None, None, passed, cases - passed, seed)


class _Space:
    """The problems that a search may try."""

    def __init__(
        self,
        problem: Problem | Callable[..., Problem],
        ranges: Mapping[str, Any],
        where: Callable[[Problem], bool] | None,
    ) -> None:
        self._problem, self._where = problem, where
        self._refusal: InputError | None = None
        self.ranges = checked_ranges(ranges)
        if isinstance(problem, Problem):
            self.ranges = _spelled_out(self.ranges, problem)
        elif not callable(problem):
            raise InputError(f"problem is {problem!r}. Give a Problem, or a function to make one.")

    def at(self, parameters: Parameters) -> Problem | None:
        """The problem with those parameters, if there is one and it meets the hypothesis."""
        given = self._problem
        try:
            made = given.replace(parameters) if isinstance(given, Problem) else given(**parameters)
        except InputError as error:
            if not any(word in name for name in parameters for word in _LIMITED_BY_OTHERS):
                raise
            self._refusal = error
            return None
        self._refusal = None
        if not isinstance(made, Problem):
            raise InputError(f"The function given as problem returned {made!r}. Return a Problem.")
        return made if self._where is None or _truth(self._where(made), "where") else None

    def draw(self, rng: np.random.Generator) -> tuple[Parameters, Problem]:
        for _ in range(_MOST_REJECTIONS):
            parameters = {name: values.draw(rng) for name, values in self.ranges.items()}
            if problem := self.at(parameters):
                return parameters, problem
        raise self._refusal or InputError(
            f"where was false for {_MOST_REJECTIONS:,} problems in a row. Narrow the ranges to "
            "where it holds, or build the condition into a function that makes the problem."
        )

    def rounded(self, parameters: Parameters, keeps: Callable[[Parameters], object]) -> Parameters:
        """Round one parameter at a time, for as long as some rounding keeps a property."""
        before = None
        while parameters != before:
            before = parameters
            for name, values in self.ranges.items():
                trials = [parameters | {name: value} for value in values.rounder(parameters[name])]
                parameters = next(filter(keeps, trials), parameters)
        return parameters


@dataclass(frozen=True)
class _Judge:
    claim: Callable[[Solution], bool]
    tol: float | None
    method: str | None
    threads: int | None

    def solve(self, problem: Problem, tol: float | None = None) -> Solution:
        return solve(
            problem, tol=tol or self.tol, method=self.method, threads=self.threads, progress=False
        )

    def holds(self, solution: Solution) -> bool:
        try:
            answer = self.claim(solution)
        except Exception as error:
            error.add_note(f"The claim raised this on {solution.problem!r}")
            raise
        return _truth(answer, "claim")

    def refutes(self, solution: Solution) -> bool:
        """Whether the claim fails, and would on any plan that is as good within the error."""
        if self.holds(solution):
            return False
        if "policy" not in vars(solution.working):  # the claim asked for no plan or policy
            return True
        others = (_with_plan(solution, plan) for plan in tied_plans(solution))
        return not solution.ties and not any(map(self.holds, others))

    def confirmed(self, solution: Solution) -> Solution | None:
        """The same problem at a tighter tolerance, if that refutes the claim."""
        tight = self._tighter(solution)
        return tight if tight and self.refutes(tight) else None

    def _tighter(self, solution: Solution) -> Solution | None:
        problem = solution.problem
        if not solution.error or not problem.stake:
            return solution
        # Each tenfold gain costs 10 times the states with two projects, and 30 with three.
        small = sum(p.uncertain for p in problem.projects) <= 2 and problem.terms <= _NO_MORE_AXES
        for factor in (30, 5, 2) if small else (5, 2):
            with contextlib.suppress(ToleranceError):
                return self.solve(problem, solution.error / problem.stake / factor)
        return None


def _with_plan(solution: Solution, plan: Plan) -> Solution:
    working = copy(solution.working)
    vars(working)["policy"] = plan.policy
    return replace(solution, working=working)


def _in_round_numbers(
    parameters: Parameters, found: Solution, space: _Space, judge: _Judge
) -> tuple[Parameters, Solution]:
    """A confirmed counterexample near a given one, with as few digits as can be found."""

    def refutation(trial: Parameters, *, tight: bool) -> Solution | None:
        with contextlib.suppress(ToleranceError):
            if (problem := space.at(trial)) and judge.refutes(solution := judge.solve(problem)):
                return judge.confirmed(solution) if tight else solution
        return None

    # Tight solves are slow, and one at the end is nearly always enough.
    rounded = space.rounded(parameters, lambda trial: refutation(trial, tight=False))
    if confirmed := refutation(rounded, tight=True):
        return rounded, confirmed
    rounded = space.rounded(parameters, lambda trial: refutation(trial, tight=True))
    return rounded, refutation(rounded, tight=True) or found


def _spelled_out(
    ranges: dict[str, Interval | Choices], problem: Problem
) -> dict[str, Interval | Choices]:
    """With ``"*.field"`` written out for each uncertain project that has no range of its own."""
    shared = {key: values for key, values in ranges.items() if key.startswith("*.")}
    each = {target.key: values for key, values in shared.items() for target in problem.targets(key)}
    return dict(sorted((each | {k: v for k, v in ranges.items() if k not in shared}).items()))


def _truth(answer: object, field: str) -> bool:
    if not isinstance(answer, bool | np.bool_):
        raise InputError(f"{field} returned {answer!r}. It must return true or false.")
    return bool(answer)
