"""Check every claim of the advice on fresh problems, and count the failures of each kind."""

import argparse
import secrets
from collections import Counter

import numpy as np
from common import Audit, cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--problems", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first problem")
    options = parser.parse_args()
    checked: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for number in range(options.first, options.first + options.problems):
        audit = Audit(
            cases.analysts(np.random.default_rng([options.seed, number]), 2 + number % 11)
        )
        checked += audit.checked
        failed += audit.failed
        if (number + 1) % 50 == 0:
            print(f"Up to problem {number}: {checked.total():,} claims, {failed.total()} failed")
        for note in audit.notes:
            print(f"Problem {number} ({audit.solution.method}), {note}", flush=True)
    print(f"Seed {options.seed}\n\n| Claim | Checked | Failed |\n|---|---|---|")
    for kind, count in checked.items():
        print(f"| {kind.capitalize()} | {count:,} | {failed[kind]} |")


if __name__ == "__main__":
    main()
