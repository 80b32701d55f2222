"""Results as sentences and tables, with a module for the results of each layer.

Results reach these functions through ``Result._shown_as``, and load only the module they need.
"""

import importlib
from typing import Any


def describe(result: object) -> str:
    """A result's short account."""
    layer = type(result).__module__.split(".")[1]
    return str(_module(layer).describe(result))


def captured(solution: object) -> str:
    return str(_module("solvers").captured(solution))


def headline(solution: object) -> str:
    return str(_module("solvers").headline(solution))


def shortcuts(sensitivity: object) -> str:
    return str(_module("sensitivity").shortcuts(sensitivity))


def fit_messages(fit: object) -> Any:
    return _module("fitting").messages(fit)


def fit_rows(fit: object) -> Any:
    return _module("fitting").rows(fit)


def _module(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")
