"""Comparisons, maps and searches as text."""

from functools import singledispatch

from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.text import figure, percent, table, with_error
from poisson_bandits.statics.compare import Comparison, Disentanglement
from poisson_bandits.statics.conjectures import Search
from poisson_bandits.statics.entanglement import BestEntanglement
from poisson_bandits.statics.policy_map import PolicyMap
from poisson_bandits.views.text.phrases import rounded_towards


@singledispatch
def describe(result: object) -> str:
    return repr(result)


@describe.register
def _disentanglement(result: Disentanglement) -> str:
    share = (
        ""
        if result.normalised is None
        else f", or {percent(result.normalised)} of full information"
    )
    return (
        f"Value of disentanglement: {with_error(result.value, result.error)}{share}\n"
        f"  ({figure(result.disentangled, 6)} at entanglement 0 against "
        f"{figure(result.entangled, 6)} at 1, before costs of attention)"
    )


@describe.register
def _comparison(result: Comparison) -> str:
    results = {
        "full information": Evaluation(result.full_information, 0.0),
        **result.policies,
        "never learning": Evaluation(result.never_learning, 0.0),
    }
    rows = [("Policy", "Value", "Share of the gain from full information")]
    for name, found in results.items():
        gain, stake = found.value - result.never_learning, result.problem.stake
        share = f"{round(gain / stake, 3) + 0.0:.1%}" if stake else ""
        rows.append((name, with_error(found.value, found.error), share))
    confidence = max(found.confidence or 0 for found in results.values())
    sampled = f"\n  Sampled values are at {confidence:.2%} confidence." if confidence else ""
    parts = [
        result.problem.note,
        table(rows) + sampled,
        str(result.disentanglement or ""),
    ]
    return "\n\n".join(filter(None, parts))


@describe.register
def _best_entanglement(result: BestEntanglement) -> str:
    low, high = (figure(level) for level in result.candidates)
    doubt = f" (no level outside {low} to {high} can be the best)" if low != high else ""
    rows = [
        ("Value", with_error(result.solution.value, result.solution.error)),
        ("Cost", figure(result.cost, 7)),
        ("Net value", with_error(result.value, result.error)),
    ]
    summary = f"Best entanglement {figure(result.entanglement)}{doubt}\n{table(rows)}"
    return "\n\n".join(filter(None, [result.solution.problem.note, summary]))


@describe.register
def _search(result: Search) -> str:
    undecided = f", {result.undecided:,} too close to call" if result.undecided else ""
    tally = f"{result.passed:,} passed{undecided}; seed {result.seed}"
    if result.counterexample is None or result.parameters is None:
        return f"No counterexample in {result.passed + result.undecided:,} cases ({tally})."
    values = table(
        [(name, str(value).removesuffix(".0")) for name, value in result.parameters.items()]
    )
    case = result.passed + result.undecided + 1
    return f"Counterexample from case {case:,} ({tally})\n{values}\n\n{result.counterexample}"


@describe.register
def _policy_map(result: PolicyMap) -> str:
    size, maps = len(result.priors), result.incumbents or {"": result}
    shares = [{pair: where.mean() for pair, where in m.regions().items()} for m in maps.values()]
    headings = [f"If running {name}" if name else "If none is launched" for name in maps]
    rows = [("Run", "Investigate", *(headings if result.incumbents else ["Share of the map"]))]
    for pair in sorted(set().union(*shares)):
        named = (name or "nothing" for name in pair)
        rows.append((*named, *(percent(own.get(pair, 0.0)) for own in shares)))
    band = result.inertia is not None and (
        f"What to run depends on what is running on {percent(result.inertia.mean())} of the map."
    )
    summary = (
        f"{size} x {size} priors of {result.x} and {result.y}. Values are from "
        f"{figure(result.value.min())} to {figure(result.value.max())}, "
        f"each ± {rounded_towards(result.error, 1)}.\n{table(rows)}"
    )
    return "\n\n".join(filter(None, [result.problem.note, summary, band or None]))
