"""Check the claims of the advice on fresh problems, and count the failures of each kind."""

import argparse
import contextlib
import secrets
from collections import Counter

import numpy as np
from common import Audit, WiderAudit, cases, dated, news


def paper(rng: np.random.Generator, number: int, inputs: int | None) -> Audit:
    return Audit(cases.analysts(rng, 2 + number % 11), inputs)


def studies(rng: np.random.Generator, number: int, inputs: int | None) -> WiderAudit:
    return WiderAudit(dated.drawn(rng, 1 + number % 5).replace({"time_unit": "year"}), inputs)


def neighbours(rng: np.random.Generator, number: int, inputs: int | None) -> WiderAudit:
    problem = news.drawn(rng, 1 + number % 2, news.TERMS[number % len(news.TERMS)])
    return WiderAudit(problem.replace({"time_unit": "year"}), inputs)


KINDS = {"paper": paper, "studies": studies, "neighbours": neighbours}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default="paper")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--problems", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first problem")
    parser.add_argument("--inputs", type=int, help="check only so many inputs of each problem")
    options = parser.parse_args()
    checked: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    done = 0
    with contextlib.suppress(KeyboardInterrupt):  # what was checked until then still counts
        for number in range(options.first, options.first + options.problems):
            rng = np.random.default_rng([options.seed, number])
            audit = KINDS[options.kind](rng, number, options.inputs)
            checked, failed, done = checked + audit.checked, failed + audit.failed, done + 1
            for note in audit.notes:
                print(f"Problem {number} ({audit.solution.method}), {note}", flush=True)
            if done % 50 == 0:
                print(f"After {done}: {checked.total():,} claims, {failed.total()} failed")
    print(f"Seed {options.seed}, {done:,} problems\n\n| Claim | Checked | Failed |\n|---|---|---|")
    for kind, count in checked.items():
        print(f"| {kind.capitalize()} | {count:,} | {failed[kind]} |")


if __name__ == "__main__":
    main()
