"""Values, simulations and histories as text."""

import math
from collections.abc import Sequence
from functools import singledispatch

from poisson_bandits.evaluation.history import History
from poisson_bandits.evaluation.simulation import Simulation
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.text import figure, listing, percent, table, with_error
from poisson_bandits.views.text.policies import time_heading

_MOST_COUNTS = 5


@singledispatch
def describe(result: object) -> str:
    return repr(result)


@describe.register
def _evaluation(result: Evaluation) -> str:
    sampled = f" (sampled, at {result.confidence:.2%} confidence)" if result.confidence else ""
    return with_error(result.value, result.error) + sampled


@describe.register
def _history(history: History) -> str:
    rows: list[Sequence[str]] = [
        (time_heading(history.problem.time_unit), "News", "Run", "Investigate")
    ]
    rows += [
        (figure(row["time"]), row["news"], row["run"], row["investigate"] or "nothing")
        for row in history.table()
    ]
    good = [p.name for p in history.problem.projects if p.uncertain and history.good[p.name]]
    truth = f"In truth good: {listing(sorted(good)) or 'none'}."
    return f"{truth} Payoff {figure(history.payoff, 6)}.\n{table(rows)}"


@describe.register
def _simulation(result: Simulation) -> str:
    quantiles = ", ".join(f"{level:.0%}: {figure(x)}" for level, x in result.quantiles.items())
    endings = sorted(result.endings.items(), key=lambda item: (-item[1], item[0]))
    rows = [(name, _chance(result, share)) for name, share in endings if share]
    parts = [
        result.problem.note,
        f"Mean payoff {with_error(result.mean, result.stderr)} over {result.paths:,} paths "
        f"(seed {result.seed}; each ± is one standard error)\n"
        f"Standard deviation {figure(result.std)}; quantiles {quantiles}",
        f"Ends on\n{table([*rows, ('(the truly best)', _chance(result, result.ends_on_best))])}",
        f"Changes of what is run: {_counts(result.run_switches)}\n"
        f"Changes of free attention: {_counts(result.attention_switches)}",
        *(f"History {k}. {history}" for k, history in enumerate(result.histories, 1)),
    ]
    return "\n\n".join(filter(None, parts))


def _chance(result: Simulation, chance: float) -> str:
    stderr = math.sqrt(abs(chance * (1 - chance)) / result.paths)
    return f"{percent(chance)} ± {figure(100 * stderr, 1)}" if stderr > 1e-9 else percent(chance)


def _counts(chances: dict[int, float]) -> str:
    """The common counts one by one, and the rest together."""
    parts = [f"{k} ({percent(chance)})" for k, chance in chances.items() if k < _MOST_COUNTS]
    more = sum(chance for k, chance in chances.items() if k >= _MOST_COUNTS)
    return ", ".join([*parts, f"{_MOST_COUNTS} or more ({percent(more)})"] if more else parts)
