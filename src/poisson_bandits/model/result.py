"""What all results share: they turn into plain data, and print themselves through the views."""

import dataclasses
import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("run", "investigate")


class Result:
    """A result holds numbers only. Its ``str`` is a short account, and notebooks add a table."""

    derived: ClassVar[tuple[str, ...]] = ()
    """The properties that ``to_dict`` gives beside the fields that ``repr`` shows."""

    in_prose: ClassVar[bool] = False
    """Whether its words say more than its table, and so come first in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as ``--json`` prints it."""
        return picked(self, *_shown(self), *self.derived)

    def table(self) -> list[dict[str, Any]]:
        """Flat rows, as ``to_dataframe`` gives them. By default there is one."""
        return [flat(self.to_dict())]

    def to_dataframe(self) -> "pd.DataFrame":  # noqa: UP037, or inspect.signature fails
        """The result as a pandas table, ready for ``to_latex`` or ``to_csv``."""
        import pandas as pd

        return pd.DataFrame(self.table())

    def __str__(self) -> str:
        return str(self._shown_as(f"text.{type(self).__module__.split('.')[1]}.describe"))

    def _shown_as(self, view: str, *more: Any) -> Any:
        """What a function of the views makes of it. This is the one import that points forwards."""
        module, _, name = f"poisson_bandits.views.{view}".rpartition(".")
        return getattr(importlib.import_module(module), name)(self, *more)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return str(self._shown_as("notebook.as_html"))


def flat(data: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """One row: nested keys are joined by dots, names by commas, and other lists are left out."""
    row: dict[str, Any] = {}
    for key, entry in data.items():
        if isinstance(entry, Mapping):
            row |= flat(entry, f"{prefix}{key}.")
        elif not isinstance(entry, list | tuple):
            row[f"{prefix}{key}"] = entry
        elif key in _NAMES:
            row[f"{prefix}{key}"] = ", ".join(entry)
        elif len(entry) == 2 and all(isinstance(end, float) for end in entry):
            row |= {f"{prefix}{key}.low": entry[0], f"{prefix}{key}.high": entry[1]}
    return row


def picked(owner: object, *names: str) -> dict[str, Any]:
    """Those attributes, as plain data."""
    return {name: as_data(getattr(owner, name)) for name in names}


def as_data(value: Any) -> Any:
    """Nothing but dicts, lists, numbers, text and None."""
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return picked(value, *_shown(value))
    if hasattr(value, "_asdict"):
        return picked(value, *value._fields)
    if isinstance(value, Mapping):
        return {key: as_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(entry) for entry in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _shown(owner: Any) -> list[str]:
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return [field.name for field in fields if field.repr]
