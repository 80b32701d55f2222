"""Everything that must hold of any problem's answers. Tests run a slice; benchmarks run it all."""

import math

import poisson_bandits as pb
from poisson_bandits.formulas.contest import Contest

DEFAULT_TOL = {0: 1e-5, 1: 1e-5, 2: 1e-5, 3: 1e-4, 4: 1e-3, 5: 1e-3, 6: 3e-3}


def allowed(problem, tol):
    """The error that a tolerance allows."""
    return max(tol * problem.stake, 1e-9 * abs(problem.full_information))


def audit(problem):
    """Return each guarantee's measured share of its limit. Above 1, or NaN, is a failure."""
    size = len(Contest(problem).contenders)
    best = pb.solve(problem, threads=1)
    solutions = [best]
    if best.method != "lattice":
        solutions.append(pb.solve(problem, method="lattice", threads=1))
    shares = {}

    def record(name, amount, limit):
        share = amount / limit if limit else 0.0 if amount <= 0 else math.inf
        shares[name] = share if math.isnan(share) else max(shares.get(name, 0.0), share)

    ulps = 4 * math.ulp(best.value)
    for solution in solutions:
        lower, upper = solution.bounds()
        record("error within tolerance", solution.error, allowed(problem, DEFAULT_TOL[size]))
        record(
            "methods agree", abs(solution.value - best.value), solution.error + best.error + ulps
        )
        record("lower bound holds", lower - best.value, best.error + ulps)
        record("upper bound holds", best.value - upper, best.error + ulps)
        record("bounds in order", lower - upper, ulps)
        record(
            "above never learning", problem.never_learning - solution.value, solution.error + ulps
        )
        record(
            "below full information",
            solution.value - problem.full_information,
            solution.error + ulps,
        )
        record("account is finite", "nan" in str(solution), 0)
        if size <= 2:
            followed = pb.evaluate(problem, solution)
            record("bounds are narrow", upper - lower, allowed(problem, 3e-3) + ulps)
            record("plan loses little", best.value - followed.value, allowed(problem, 3e-5) + ulps)
            record("few phases", len(solution.plan), 12)
    for policy in ("gittins", "myopic", "uniform"):
        rule = pb.evaluate(problem, policy, paths=1024, threads=1)
        record("no rule beats the optimum", rule.value - best.value, rule.error + best.error + ulps)
    mean = pb.simulate(problem, best, paths=200, threads=1).mean
    record("simulation is finite", not math.isfinite(mean), 0)
    return shares
