"""The form is a scenario file whose values are all text, so ``load`` is its only parser."""

import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

import poisson_bandits as pb

Form = dict[str, Any]

_NO_BOXES = dict.fromkeys(("title", "quoted", "ranges"))
_TABLES_LACK = ("discount_rate", "annual_discount", "time_unit")


def to_form(problem: pb.Problem) -> Form:
    """What to put in each box, with all its digits."""
    settings = tomllib.loads(pb.to_toml(problem.replace(_NO_BOXES)))
    # A known project may leave out its rates, but it needs them once its prior is moved.
    projects = [{"good_rate": 0, "bad_rate": 0} | entry for entry in settings.pop("projects")]
    return {**_as_text(settings), "projects": [_as_text(project) for project in projects]}


def read_form(form: Form) -> pb.Problem:
    # Not from_rows: in a table, typing "0,5" in one box would turn another's 12.825 into 12825.
    document = _filled(form) | {"projects": [_filled(project) for project in form["projects"]]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "form.toml")
        path.write_text(tomli_w.dumps(document), encoding="utf-8")
        return _load(str(path), "")


def read_upload(path: str, name: str, form: Form) -> tuple[pb.Problem, str]:
    """An uploaded scenario, and what to say about it. A table takes its discount from the form."""
    if Path(path).suffix.lower() == ".toml":
        return _load(path, f"{name}: "), f"Read {name}."
    settings = {key: text for key, text in _filled(form).items() if key in _TABLES_LACK}
    said = f"Read {name}. A table has no settings, so check the discount and the entanglement."
    problem = _load(path, f"{name}: ", **settings)
    return problem, " ".join([said, *problem.remarks])


def numbers(problem: pb.Problem) -> dict[str, Any]:
    """What the boxes were taken to mean, for the sliders to point at."""
    fields = ("prior", "reward", "good_rate", "bad_rate")
    return {
        "discount_rate": problem.discount_rate,
        "entanglement": problem.entanglement,
        "projects": [{key: getattr(p, key) for key in fields} for p in problem.projects],
    }


def _load(path: str, opening: str, **settings: Any) -> pb.Problem:
    """Load a temporary file, whose name would mean nothing in a message."""
    try:
        return pb.load(path, **settings)
    except pb.InputError as error:
        raise pb.InputError(opening + str(error).removeprefix(f"{path}: ")) from None


def _as_text(entry: Mapping[str, object]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else repr(value).removesuffix(".0")
        for key, value in entry.items()
    }


def _filled(boxes: Mapping[str, object]) -> dict[str, Any]:
    return {key: text for key, text in boxes.items() if isinstance(text, str) and text.strip()}
