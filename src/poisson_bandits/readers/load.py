"""``load``: from a file to a checked problem."""

import os
import tomllib
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.problem import SETTINGS, Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.readers.examples import PREFIX, example_path


def load(path: str | os.PathLike[str], **settings: Any) -> Problem:
    """Read a scenario file, or a shipped ``"example:NAME"``. Keywords override its settings."""
    name = os.fspath(path)
    file = example_path(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else Path(name)
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig")) | settings
        for key in document.keys() - {*SETTINGS, "projects"}:
            raise unknown("key", key, [*SETTINGS, "projects"])
        projects = document.pop("projects")
        for entry in projects:
            for key in entry.keys() - set(FIELDS):
                raise unknown("key", key, FIELDS)
        return Problem([Project(**entry) for entry in projects], **document)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None
