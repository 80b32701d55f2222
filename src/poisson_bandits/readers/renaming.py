"""``--column``: the user's word on what her own headings mean."""

from collections.abc import Mapping

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import quoted, tidy
from poisson_bandits.readers.columns import ONE_OFFS, Layout, is_one_off
from poisson_bandits.readers.faults import some
from poisson_bandits.readers.header import Line
from poisson_bandits.readers.headings import column_meant, hint, renamed
from poisson_bandits.readers.layouts import LOG, PROJECTS
from poisson_bandits.readers.quantities import plain
from poisson_bandits.readers.remarks import periods

_NOTHING = ("note", "notes", "ignore")


class Renaming:
    """Rewrites the headings of any tables, and knows which of them it never met."""

    def __init__(self, columns: Mapping[str, str] | None) -> None:
        if not isinstance(columns or {}, Mapping):
            raise InputError(f"columns is {columns!r}. Give a dict like {{'Margin': 'reward'}}.")
        self._targets = {str(tidy(str(key))): str(to) for key, to in (columns or {}).items()}
        self._unmet = dict.fromkeys(self._targets)
        for heading, target in self._targets.items():
            column = column_meant(target, PROJECTS) or column_meant(target, LOG)
            mapping = f"The heading {quoted(heading)} cannot be read as {quoted(target)}"
            if not column and plain(target) not in _NOTHING:
                remedy = (
                    hint(target, PROJECTS) or "Give one such as 'reward', or 'note' to ignore it."
                )
                raise InputError(f"{mapping}, as there is no such column. {remedy}")
            timed = periods(plain(f"{heading} {target}"))
            if column and column.kind == "flow" and is_one_off(heading) and not timed:
                raise InputError(
                    f"{mapping}, which is per unit of time. {ONE_OFFS} "
                    f"If it is a flow, say so, as in '{target} (per year)'."
                )

    def __call__(self, line: Line, layout: Layout) -> Line:
        return [self._heading(text, layout) for text in line] if self._targets else line

    def _heading(self, text: object, layout: Layout) -> object:
        for heading, target in self._targets.items() if text and isinstance(text, str) else ():
            new, ignored = renamed(str(tidy(text)), heading, target), plain(target) in _NOTHING
            if new and (ignored or column_meant(target, layout)):
                self._unmet.pop(heading, None)
                return "note" if ignored else new
        return text

    def check(self) -> None:
        if self._unmet:
            raise InputError(
                f"No table has the heading {some([*map(quoted, self._unmet)])}. "
                "Spell it in --column (columns=) as the table does, before the '='."
            )
