"""The method ``tree`` beside the model checker Storm, build included, on the same problems.

Storm gets a module for each project and an action for each set of studies, and steps a year at a
time, ending with the chance that discounting implies. Its rewards are shifted above 0. It is asked
for a relative error of 1e-6, by whichever of two of its solvers is faster.
"""

import argparse
import itertools
import math
import secrets
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import stormpy
from common import dated, duration, geometric_mean, seconds
from stormpy.environments import MinMaxMethod

import poisson_bandits as pb


def results_of(project: pb.Project) -> list[tuple[float, float | None, int, int, pb.Study | None]]:
    """Each state of knowledge: payoff, chance of a pass, where a pass and a fail lead, next
    study."""
    states: list = []

    def add(now: pb.Project) -> int:
        place, study = len(states), now.studies[0] if now.studies else None
        payoff = now.expected_reward if now.runnable else -math.inf
        if study is None:
            if (known := (payoff, None, 0, 0, None)) not in states:
                states.append(known)
            return states.index(known)
        states.append(None)
        alone = pb.Problem([now], discount_rate=1, run_slots=2)
        following = [add(alone.after(results={now.name: r}).projects[0]) for r in ("pass", "fail")]
        chance = now.prior * study.pass_if_good + now.doubt * study.pass_if_bad
        states[place] = payoff, chance, *following, study
        return place

    add(project)
    return states


def prism_program(problem: pb.Problem) -> tuple[str, float]:
    """The text, and what its shift of the rewards adds to the present value."""
    studied = [project for project in problem.projects if project.studies]
    known = [project.reward for project in problem.projects if not project.studies]
    survival = math.exp(-problem.discount_rate)
    sets = [
        chosen
        for count in range(int(problem.study_slots) + 1)
        for chosen in itertools.combinations(range(len(studied)), count)
    ]
    labels = {chosen: "a" + "_".join(map(str, chosen)) for chosen in sets}
    lines = ["mdp", "module clock", "over : bool init false;"]
    lines += [
        f"[{a}] !over -> {survival!r}:true + {1 - survival!r}:(over'=true);"
        for a in labels.values()
    ]
    lines += ["[rest] over -> true;", "endmodule"]
    payoffs, costs, dearest = [], [], 0.0
    for z, project in enumerate(studied):
        states = results_of(project)
        longest = int(max(study.duration for study in project.studies))
        lines += [
            f"module p{z}",
            f"k{z} : [0..{len(states) - 1}] init 0;",
            f"t{z} : [0..{longest}] init 0;",
        ]
        for chosen, label in labels.items():
            if z not in chosen:
                lines.append(f"[{label}] true -> (t{z}'=0);")
            for k, (_, chance, passed, failed, study) in enumerate(states if z in chosen else ()):
                if study:
                    last = int(study.duration) - 1
                    lines.append(f"[{label}] k{z}={k} & t{z}<{last} -> (t{z}'=t{z}+1);")
                    lines.append(
                        f"[{label}] k{z}={k} & t{z}={last} -> {chance!r}:(k{z}'={passed})&(t{z}'=0)"
                        f" + {1 - chance!r}:(k{z}'={failed})&(t{z}'=0);"
                    )
        lines.append("endmodule")
        payoffs.append(
            "(" + "".join(f"k{z}={k} ? {max(s[0], 0.0)!r} : " for k, s in enumerate(states)) + "0)"
        )
        costs.append(
            "("
            + "".join(f"k{z}={k} & t{z}=0 ? {s[4].cost!r} : " for k, s in enumerate(states) if s[4])
            + "0)"
        )
        dearest = max(dearest, *(study.cost for study in project.studies))
    parts = [*payoffs, *map(repr, known)]
    flow = f"max({', '.join(parts)})" if problem.run_slots == 1 else " + ".join(parts)
    shift, year = dearest * problem.study_slots, (1 - survival) / problem.discount_rate
    lines += ["rewards", f"!over : {year!r} * ({flow});"]
    lines += [
        f"[{a}] true : {' - '.join([repr(shift), *(costs[z] for z in chosen)])};"
        for chosen, a in labels.items()
    ]
    return "\n".join([*lines, "endrewards", 'label "end" = over;']), shift / (1 - survival)


def with_storm(problem: pb.Problem) -> tuple[float, float]:
    """The present value and the seconds. Writing the program is not timed."""
    text, shift = prism_program(problem)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "problem.nm")).write_text(text)
        began = time.perf_counter()
        program = stormpy.parse_prism_program(str(path))
        [aim] = stormpy.parse_properties('Rmax=? [F "end"]', program)
        model = stormpy.build_model(program, [aim])
    built, runs = time.perf_counter() - began, []
    for method in (MinMaxMethod.VALUE_ITERATION, MinMaxMethod.TOPOLOGICAL):
        settings = stormpy.Environment()  # not the default, which is sound and slower
        settings.solver().min_max().method = method
        began = time.perf_counter()
        found = stormpy.model_checking(model, aim, only_initial_states=True, environment=settings)
        runs.append((time.perf_counter() - began, found.get_value(model.initial_states[0]) - shift))
    return min(runs)[1], built + min(runs)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--problems", type=int, default=3, help="how many of each kind")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    kinds = {
        **{
            f"{n} of three stages, 2 slots, all run": partial(dated.pipeline, rng, n)
            for n in (4, 5, 6, 7)
        },
        "5 of three stages, 3 slots, all run": partial(dated.pipeline, rng, 5, 3),
        **{
            f"{n} of one study, 1 slot, one runs": partial(dated.singles, rng, n)
            for n in (4, 5, 6, 7, 8)
        },
        **{
            f"{n} of one study, 2 slots, one runs": partial(dated.singles, rng, n, study_slots=2)
            for n in (6, 8)
        },
    }
    print(f"Seed {options.seed}\n\n| Projects | `tree` | Storm | Ratio |\n|---|---|---|---|")
    pb.solve(dated.pipeline(rng, 6))  # loads the kernels
    ratios, worst = [], 0.0
    for title, make in kinds.items():
        rows = []
        for problem in [make() for _ in range(options.problems)]:
            theirs, their_time = with_storm(problem)
            worst = max(worst, abs(theirs / pb.solve(problem).npv - 1))
            rows.append([seconds(partial(pb.solve, problem), 0.3), their_time])
        ours, storm = map(geometric_mean, np.transpose(rows))
        ratios.append(storm / ours)
        print(
            f"| {title} | {duration(ours)} | {duration(storm)} | {storm / ours:.0f} |", flush=True
        )
    print(
        f"\nGeometric mean {geometric_mean(np.array(ratios)):.0f}. Values differ by at most "
        f"{worst:.1g}."
    )
    for title, problem in [
        ("8 of three stages, 2 slots", dated.pipeline(rng, 8)),
        ("12 of one study, 1 slot", dated.singles(rng, 12)),
    ]:
        one, two = (seconds(partial(pb.solve, problem, threads=n), 2) for n in (1, 2))
        print(f"{title}: {duration(two)}, or {duration(one)} on one core.")


if __name__ == "__main__":
    main()
