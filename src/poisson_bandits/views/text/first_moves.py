"""Why today's move beats the next best ones."""

from collections.abc import Iterator

from poisson_bandits.advice.advice import Advice
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.terms import CLASSIC, is_dated
from poisson_bandits.solvers.method import Alternative
from poisson_bandits.views.text.phrases import capital, difference, names, span
from poisson_bandits.views.text.section import Section, columns
from poisson_bandits.views.text.units import given, margin, money

_RUNNERS_UP = 3
_MOST_TIES = 5
_TIE = "nothing: a tie"
_NOTHING = 1e-3  # of the stake; a tie with a larger doubt than this says how large


def ranked(advice: Advice, most: int = _RUNNERS_UP) -> Section:
    """The ties, and at most that many other moves."""
    problem, today = advice.problem, advice.solution.plan.first_move
    distinct = {o.move: o for o in reversed(advice.alternatives) if o.move != today}
    others = [o for o in advice.alternatives if distinct.get(o.move) is o]
    tied = [o for o in others if o.tied]
    shown = [*tied[:_MOST_TIES], *[o for o in others if not o.tied][:most]]

    def loss(other: Alternative) -> str:
        if other.tied and other.error <= max(_NOTHING * problem.stake, advice.solution.error):
            return _TIE
        lost = margin(max(other.loss, 0.0), problem, other.error, 2)
        return f"a tie: {lost}" if other.tied else lost

    def spell(other: Alternative) -> str:
        if is_dated(problem) or loss(other) == _TIE:
            return ""
        return span(other.spell, problem.time_unit, 2) + " units of time" * (not problem.time_unit)

    outlays = [advice.outlay(move) for move in (today, *(o.move for o in shown))]
    cells = {
        "First move": ["As advised", *(capital(difference(o.move, today, problem)) for o in shown)],
        "Costs now": [given(outlay, problem) * any(outlays) for outlay in outlays],
        "For the first": ["", *map(spell, shown)],
        "Would lose": ["", *map(loss, shown)],
    }
    reasons = list(_classic_reasons(advice)) if problem.terms <= CLASSIC else []
    if tied[_MOST_TIES:]:
        reasons.append(f"{len(tied) - _MOST_TIES} more first moves tie as well.")
    if shown and is_dated(problem) and not tied:
        reasons += _trade_off(advice, shown[0], outlays[1] - outlays[0])
    return Section(
        "Why this move", [" ".join(reasons)] * bool(reasons), columns(cells) if shown else ()
    )


def _trade_off(advice: Advice, other: Alternative, extra: float) -> Iterator[str]:
    problem = advice.problem
    loss, error = map(problem.present_value, (other.loss, other.error))
    now, later = given(abs(extra), problem), money(abs(extra - loss), problem, error, 3)
    if loss <= error:
        return
    if extra < 0:
        yield f"The runner-up saves {now} now, but gives up {later} later."
    elif extra > loss + error:
        yield f"The runner-up costs {now} more now, and brings only {later} more later."
    elif extra:
        yield f"The runner-up costs {now} more now, and brings no more later."
    else:
        yield "The runner-up costs the same now, and brings less later."


def _classic_reasons(advice: Advice) -> Iterator[str]:
    problem, first = advice.problem, advice.solution.plan.first_move
    top = problem.never_learning - 1e-9 * problem.stake
    if lesser := [name for name in first.run if problem.project(name).expected_reward < top]:
        why = ", but running it teaches more" * (problem.entanglement > 0)
        yield f"{lesser[0]} is not expected to pay the most today{why}."
    else:
        yield f"No option that you can run is expected to pay more today than {names(first.run)}."
    if not problem.stake or not Contest(problem, thrifty=False).contenders:
        yield "No verdict could change what you run, so there is nothing to investigate."
    elif not first.investigate and problem.entanglement < 1:
        yield "No study is worth its cost today."
