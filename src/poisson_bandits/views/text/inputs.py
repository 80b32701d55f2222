"""An input's name, and its values as they can be typed into a file."""

from poisson_bandits.advice.inputs import Input
from poisson_bandits.model.fields import TIMES
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import plural
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.units import on_calendar, with_unit

_COMPOUNDING = 1.5  # an error in a continuous rate is at most this much larger once compounded
_CHANCES = {
    "prior": "chance",
    "pass_chance": "pass chance",
    "pass_if_good": "power",
    "pass_if_bad": "false positive rate",
    "specificity": "specificity",
    "entanglement": "entanglement",
    "annual_discount": "yearly discount",
}
_FLOWS = {
    "reward": "payoff if good",
    "bad_reward": "payoff if bad",
    "expected_reward": "expected payoff",
    "attention_cost": "attention cost",
}
_SUMS = {
    "npv": "NPV if good",
    "bad_npv": "NPV if bad",
    "cost": "cost",
    "launch_cost": "launch cost",
}
_WORDS = (
    _CHANCES
    | _FLOWS
    | _SUMS
    | {
        "verdict_time": "time to a verdict",
        "good_time": "time to a good verdict",
        "bad_time": "time to a bad verdict",
        "false_good_rate": "rate of false good news",
        "false_bad_rate": "rate of false bad news",
        "expires": "expiry",
        "discount_rate": "discount",
    }
)


def word(entry: Input, problem: Problem) -> str:
    """An input's name in plain words, without the project's."""
    target, text = entry.target, _WORDS.get(entry.field, entry.field.replace("_", " "))
    if entry.field == "entanglement" and not entry.value:
        return "attention tied to what is run"
    if entry.field == "pass_if_good" and "specificity" in problem.quoted:
        text = "sensitivity"
    if target.project is None:
        return text
    project = problem.project(target.project)
    if target.other:
        return f"{text} with {target.other}"
    if target.stage is None:
        return text if project.uncertain else text.partition(" if ")[0]
    named = project.studies[1:] or project.studies[0].name
    return f"{project.study_name(target.stage) if named else 'study'} {text}"


def label(entry: Input, problem: Problem) -> str:
    text = word(entry, problem)
    return f"{entry.project}: {text}" if entry.project else phrases.capital(text)


def spoken(
    entry: Input, problem: Problem, value: float | None = None, error: float | None = None
) -> str:
    """A value of an input, by default its present one. An error limits the digits."""
    unit, field, stretch = problem.time_unit, entry.field, 1.0
    value = entry.value if value is None else value
    shown, suffix = value, ""
    if field in _CHANCES:
        if error is None:
            return phrases.chance(value)
        shown, suffix = 100 * value, "%"
    elif field == "duration":
        shown, named = on_calendar(value, problem)
        suffix = f" {named if shown == 1 else plural(named)}" if named else ""
    elif field in (*TIMES, "expires", "horizon"):
        shown, suffix = phrases.in_handy_unit(value, unit)
    elif field == "discount_rate":
        (shown, suffix), stretch = phrases.discount_in_parts(value, unit), _COMPOUNDING
    elif field not in (*_SUMS, "correlation") and unit:
        suffix = f" per {unit}"
    if error is not None and abs(value) <= error < 0.01 * abs(entry.value):
        text = "0"  # it has no digits of its own, and is far from the present value
    elif error is not None:
        text = phrases.holding(shown, stretch * error * (shown / value if value else 1))
    else:
        text = (
            phrases.amount(shown)
            if value == shown == entry.value and field not in TIMES
            else phrases.rounded(shown, 3)
        )
    return (with_unit(text, problem) if field in _FLOWS | _SUMS else text) + suffix
