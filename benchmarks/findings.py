"""Search for counterexamples to the paper's main findings under each of the wider terms."""

import argparse
import itertools

import poisson_bandits as pb

PAIR = pb.Problem(
    [pb.Project(name, prior=0.5, reward=10, good_rate=0, bad_rate=0) for name in "AB"],
    discount_rate=1,
)
COMMON = {"*.prior": (0.1, 0.9), "*.reward": (5, 20), "discount_rate": (0.1, 1)}
RATES = (0.001, 0.03, 0.1, 0.3, 1, 3, 100)


def terms(news: str) -> dict[str, dict]:
    return {
        "none": {},
        "launch costs": {"*.launch_cost": (0.5, 5), "A.running": True},
        "correlation": {"A.B.correlation": (-0.9, 0.9)},
        "horizon": {"horizon": (1, 10)},
        "expiry": {"A.expires": (1, 10)},
        "two run slots": {"run_slots": 2, "*.bad_reward": (-15, -2)},
        "inconclusive news": {f"*.false_{news}_rate": (0.05, 0.25)},
    }


def persistence(solution: pb.Solution) -> bool:
    """While no news comes, attention is undivided and moves to another project at most once."""
    spells = [
        k for k, _ in itertools.groupby(p.investigate for p in solution.plan if p.investigate)
    ]
    return len(spells) <= 2 and all(len(names) == 1 for names in spells)


def full_learning(solution: pb.Solution) -> bool:
    """All but one in a hundred histories end by running what full information would."""
    problem = solution.problem
    histories = pb.simulate(problem, solution, paths=20_000, threads=1)
    if problem.run_slots == 1:
        return histories.ends_on_best > 0.99
    return all(abs(histories.endings[p.name] - p.prior) < 0.015 for p in problem.projects)


def intermediate(solution: pb.Solution) -> bool:
    """Disentanglement is worth no more at an extreme discount rate than at the best between."""
    patient, *between, impatient = (
        pb.disentanglement(solution.problem.replace({"discount_rate": r}), tol=1e-3, threads=1)
        for r in RATES
    )
    best = max(gain.value + gain.error for gain in between)
    return all(gain.value - gain.error <= best for gain in (patient, impatient))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    claims = {claim.__name__: claim for claim in (persistence, full_learning, intermediate)}
    parser.add_argument("--claims", nargs="+", choices=claims, default=claims)
    parser.add_argument("--terms", nargs="+", choices=terms("good"), default=terms("good"))
    options = parser.parse_args()
    for claim, news in itertools.product(map(claims.get, options.claims), ("good", "bad")):
        for term in options.terms:
            if claim is full_learning and term == "expiry":  # what is best then changes with time
                continue
            ranges = COMMON | {f"*.{news}_rate": (0.5, 5)} | terms(news)[term]
            if claim is full_learning:  # plans leave out what is remote, so little may be
                ranges |= {"discount_rate": (0.01, 0.1)}
            search = pb.find_counterexample(claim, PAIR, ranges, cases=options.cases, threads=1)
            found = search.parameters or f"{search.passed} passed, {search.undecided} undecided"
            print(f"{claim.__name__}, {news} news, {term}: {found}", flush=True)


if __name__ == "__main__":
    main()
