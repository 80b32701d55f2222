"""The other forms in which people give an input, and the conversions each way.

    npv, bad_npv      = reward, bad_reward x the annuity from the earliest launch to the end
    expected_reward   = prior x reward + (1 - prior) x bad_reward
    good_time         = 1 / good_rate, and so for bad_time; verdict_time stands for both
    specificity       = 1 - pass_if_bad
    annual_discount   = exp(discount_rate x a year) - 1

Chances q_k of passing each stage in turn are a project that is good if it would pass them all:
prior = the product of all q, pass_if_good = 1, and

    pass_if_bad_k = q_k (1 - the product of q after k) / (1 - the product of q from k on).
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from poisson_bandits.model.checks import LARGEST, InputError, limit, number
from poisson_bandits.model.fields import TIMES
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.project import Project
from poisson_bandits.model.units import SECONDS, rescaled, unit_named

PRESENT_VALUES = {"npv": ("reward",), "bad_npv": ("bad_reward",)}
_PAYOFFS = PRESENT_VALUES | {"expected_reward": ("reward",)}
PROJECT_FORMS = _PAYOFFS | TIMES | {"log_odds": ("prior",)}
STUDY_FORMS = {"specificity": ("pass_if_bad",), "pass_chance": ("pass_if_good", "pass_if_bad")}
FORMS = PROJECT_FORMS | STUDY_FORMS | {"annual_discount": ("discount_rate",)}
"""The fields that each form stands for."""
QUOTABLE = ("npv", "pass_chance", "specificity", "expected_reward")

_CHANCE = "Give a probability from 0 to 1."


class Timing(NamedTuple):
    """What a present value depends on, beside its project."""

    discount_rate: float
    horizon: float

    def worth(self, project: Project) -> float:
        """The present value, as of the project's earliest launch, of a flow of 1 from then on."""
        waits = project.studies if project.needs_proof else ()
        launch = sum(study.duration - (study.elapsed or 0.0) for study in waits)
        return annuity(self.discount_rate, max(min(project.expires, self.horizon) - launch, 0.0))


def fills(key: str) -> tuple[str, ...]:
    """The fields that a field or a form sets."""
    return FORMS.get(key, (key,))


def check_one_form(keys: Iterable[str]) -> None:
    first: dict[str, str] = {}
    for key in keys:
        for field in fills(key):
            if first.setdefault(field, key) != key:
                raise InputError(f"{key} is given, and {first[field]} too. Keep one of them.")


def continuous_rate(annual_discount: object, time_unit: str | None) -> float:
    annual = number(annual_discount, "annual_discount", "Give one such as 0.08, for 8%.", low=0)
    return rescaled(math.log1p(annual), _real(time_unit), "year")


def annual_rate(discount_rate: float, time_unit: str | None) -> float:
    yearly = rescaled(discount_rate, "year", _real(time_unit))
    return math.expm1(yearly) if yearly < math.log(LARGEST) else math.inf


def _real(time_unit: str | None) -> str:
    if unit := unit_named(str(time_unit)):
        return unit
    raise InputError(
        f"annual_discount needs a unit of time, and time_unit is {time_unit!r}. "
        f"Use discount_rate, or choose from {', '.join(SECONDS)}."
    )


def project_from(given: Mapping[str, Any], timing: Timing, base: Project | None = None) -> Project:
    """A project from fields in any form, its studies' too. Those of ``base`` fill the rest."""
    fields = dict(given)
    try:
        check_one_form(fields)
        for form in TIMES.keys() & fields.keys():
            time = limit(fields.pop(form), form, "Give a time above 0.", low=1 / LARGEST)
            fields |= dict.fromkeys(TIMES[form], 1 / time)
        log_odds = None
        if "log_odds" in fields:
            log_odds = number(fields.pop("log_odds"), "log_odds", "Give a finite number.")
            fields["prior"] = 0.5
        if isinstance(studies := fields.get("studies"), list):
            fields |= _stages(studies, fields.get("prior"))
    except InputError as error:
        raise InputError(f"Project {base.name if base else fields['name']!r}: {error}") from None
    payoffs = {}
    if not _PAYOFFS.keys().isdisjoint(fields):  # they depend on the other fields
        payoffs = {
            key: fields.pop(key) for key in ("reward", "bad_reward", *_PAYOFFS) if key in fields
        }
        fields |= {"reward": 0.0, "bad_reward": 0.0}
    project = base.replace(**fields) if base else Project(**fields)
    project = project if log_odds is None else project.believed(log_odds)
    if not payoffs:
        return project
    try:
        flows = _flows(project, payoffs, timing, base or project)
    except InputError as error:
        raise InputError(f"Project {project.name!r}: {error}") from None
    return project.replace(**flows)


def study_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """A study's fields, but for what the pass chances of all the stages settle together."""
    fields = {key: value for key, value in given.items() if key not in STUDY_FORMS}
    if "specificity" in given:
        fields["pass_if_bad"] = 1 - number(
            given["specificity"], "specificity", _CHANCE, low=0, high=1
        )
    return fields


def _stages(studies: Sequence[Any], prior: object) -> dict[str, Any]:
    entries = [study_fields(s) if isinstance(s, Mapping) else s for s in studies]
    given = [s["pass_chance"] for s in studies if isinstance(s, Mapping) and "pass_chance" in s]
    if not given:
        return {"studies": entries}
    if len(given) < len(studies):
        raise InputError("pass_chance is given for only some of its studies. Give it for each.")
    if prior is not None:
        raise InputError("prior is given, but its studies' pass chances settle that. Keep one.")
    chances = [number(q, "pass_chance", _CHANCE, low=0, high=1) for q in given]
    later = 1.0
    for entry, chance in zip(entries[::-1], chances[::-1], strict=True):
        failing = 1 - chance * later
        if_bad = min(chance * (1 - later) / failing, 1.0) if failing else 0.0
        entry |= {"pass_if_good": 1.0, "pass_if_bad": if_bad}
        later *= chance
    return {"studies": entries, "prior": later}


def _flows(
    project: Project, given: Mapping[str, Any], timing: Timing, base: Project
) -> dict[str, float]:
    sums = {key: number(value, key, "Give a finite number.") for key, value in given.items()}
    flows = {"reward": base.reward, "bad_reward": base.bad_reward} | sums
    worth = timing.worth(project)
    for form, (field,) in PRESENT_VALUES.items():
        if (total := flows.pop(form, None)) and not worth:
            raise InputError(
                f"{form} is {total:g}, but it cannot be launched before it expires or the horizon "
                "comes. Check those times and its studies' durations, or leave it out."
            )
        if total is not None:
            flows[field] = total and total / worth
    if (expected := flows.pop("expected_reward", None)) is not None:
        prior, bad = project.prior, flows["bad_reward"]
        if (prior == 0 and expected != bad) or (prior < 1 and expected < bad):
            raise InputError(
                f"expected_reward is {expected:g}, which cannot come from that prior and "
                "bad_reward. It must be at least bad_reward, and equal to it at prior 0."
            )
        flows["reward"] = bad + (expected - bad) / prior if 0 < prior < 1 else expected
    if "npv" in sums and project.prior < 1 and flows["reward"] < flows["bad_reward"]:
        raise InputError(
            f"npv is {sums['npv']:g}, below its bad_npv of {flows['bad_reward'] * worth:g}. "
            "The good outcome must be worth at least as much: swap them or lower bad_npv."
        )
    return flows


def pass_chances(project: Project) -> list[float]:
    """The chance of passing each study, once those before it are passed."""
    good, bad, chances = project.prior, project.doubt, []
    for study in project.studies:
        reached = good + bad
        good, bad = good * study.pass_if_good, bad * study.pass_if_bad
        chances.append((good + bad) / reached if reached else 0.0)
    return chances


def is_staged(project: Project) -> bool:
    """Whether to be good is to pass every study, so that the pass chances say everything."""
    studies = project.studies
    return all(s.pass_if_good == 1 for s in studies) and not all(s.pass_if_bad for s in studies)


def value_of(project: Project, field: str, stage: int | None, timing: Timing) -> Any:
    """A field or a form of a project, or of one of its studies."""
    if stage is not None:
        study = project.studies[stage]
        if field == "pass_chance":
            return pass_chances(project)[stage]
        return 1 - study.pass_if_bad if field == "specificity" else getattr(study, field)
    values: list[float] = [getattr(project, name) for name in FORMS.get(field, ())]
    if field in PRESENT_VALUES:
        return values[0] * timing.worth(project)
    if field not in TIMES:
        return getattr(project, field)
    if min(values) < max(values):
        raise InputError(
            f"Project {project.name!r} has no one verdict_time, as its two rates differ. "
            "Ask for good_time or bad_time."
        )
    return 1 / values[0] if values[0] else math.inf
