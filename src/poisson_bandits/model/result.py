"""What all results share: they turn into plain data, and print themselves through the views."""

import dataclasses
import html
import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """A result holds numbers only. Its ``str`` is a short account, which notebooks show too."""

    derived: ClassVar[tuple[str, ...]] = ()
    """The properties that ``to_dict`` gives beside the fields that ``repr`` shows."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as ``--json`` prints it."""
        return picked(self, *_shown(self), *self.derived)

    def table(self) -> list[dict[str, Any]]:
        """Flat rows, as ``to_dataframe`` gives them. By default one, of the single figures."""
        return [{key: x for key, x in self.to_dict().items() if not isinstance(x, dict | list)}]

    def to_dataframe(self) -> "pd.DataFrame":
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
        # The classes stop Jupyter from typesetting a name such as $x$.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(str(self))}</pre>'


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
