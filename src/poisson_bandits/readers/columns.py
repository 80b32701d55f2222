"""What a column is, and how a heading is matched to one."""

import difflib
import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from poisson_bandits.readers.remarks import Kind

_FILLERS = {"if", "when", "to", "a", "the", "of", "mean"}
_ONE_OFF = re.compile(
    r"\b(e?npvs?|rnpv|pv|dcf|present values?|(?<!un)discounted|totals?|lifetime|cumulative|lump"
    r"|one.?off|one.?time|once|up.?front|initial|capex|capital|launch|switching|set.?up"
    r"|investment|\d+.(years?|yrs?|months?))\b"
)
WHOLE_STUDY = (
    "If it is paid per unit of time while investigating, head it 'attention cost'. If it is the "
    "price of a whole study, head it 'study cost' and give the study's 'duration' in place of any "
    "time or rate of news."
)
OTHER_COST = (
    "A lump sum goes under 'launch cost' or 'study cost', with a row for each study. "
    "Take a cost of running off the payoffs."
)
ONE_OFFS = (
    "It seems to be a lump sum or a present value. Those go under 'NPV if good' or 'NPV if bad' "
    "(as of launch, and not weighted by risk), 'launch cost' or 'study cost'."
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    labels: tuple[str, ...] = ()  # its other headings
    restating: str = ""  # a pattern for the words of a remark that only repeat the meaning
    telltales: tuple[str, ...] = ()  # words that show an unknown heading to be meant for it
    casual: tuple[str, ...] = ()  # headings that give way to any other of it, or of its rivals
    rivals: tuple[str, ...] = ()
    contrary: str = ""  # a pattern for words that are harmless in other remarks, but not in its own
    everyday: bool = False  # its words are in many headings, as in "launch date" or "study lead"

    def hint(self) -> str:
        caution = " A lump sum or a present value cannot go there." if self.kind == "flow" else ""
        return f"If it holds {self.meaning}, head it {self.name!r}.{caution}"


@dataclass(frozen=True)
class Layout:
    """One kind of table. Its first column names the row."""

    columns: tuple[Column, ...]
    required: tuple[str, ...]  # each may offer a choice, as "prior|pass_chance" does
    most_rows: int
    rows_are: str
    # Optional columns that an unknown heading might have been meant for.
    expected: tuple[str, ...] = ()
    # Given what each column holds, by row, the columns that cannot be meant as they are here.
    idle: Callable[[Mapping[str, Mapping[int, object]]], set[str]] = lambda _: set()
    has_ranges: bool = False
    rival: Layout | None = None  # a kind of table that may look like this one

    def lacking(self, found: Collection[str]) -> list[str]:
        choices = [entry.split("|") for entry in self.required]
        return [names[0] for names in choices if not any(name in found for name in names)]

    def column(self, words: Sequence[str]) -> Column | None:
        """The column that these words name, whatever their spacing."""
        return self._by_letters.get("".join(words))

    def column_in_any_order(self, words: Sequence[str]) -> Column | None:
        """The column that the words of two rows name together, as "payoff" and "if bad" do."""
        wanted = set(words) - _FILLERS
        return next((c for label, c in self._labels if set(label) - _FILLERS == wanted), None)

    def misspelt(self, words: Sequence[str]) -> Column | None:
        names = {column.name: column for column in self.columns if not column.everyday}
        close = difflib.get_close_matches("_".join(words), names, n=1, cutoff=0.8)
        casual = {"".join(text.split()) for column in self.columns for text in column.casual}
        firm = [label for label in self._by_letters if label not in casual]
        labels = difflib.get_close_matches("".join(words), firm, n=1, cutoff=0.85)
        return names[close[0]] if close else self._by_letters[labels[0]] if labels else None

    def resembled(self, words: Sequence[str]) -> Column | None:
        """The column that a heading adds words to, leaves words out of, or has a telltale of."""
        for column in sorted(self.columns, key=lambda column: -len(column.name)):
            parts = set(column.name.split("_"))
            longer = parts <= set(words) and column != self.columns[0]
            if (longer and (len(parts) > 1 or not column.everyday)) or (
                parts >= set(words) and not column.everyday and len(parts) < 3
            ):
                return column
        return next((c for c in self.columns[::-1] if set(c.telltales) & set(words)), None)

    @functools.cached_property
    def _labels(self) -> list[tuple[list[str], Column]]:
        return [
            (re.split("[ _]", text), c)
            for c in self.columns
            for text in (c.name, *c.labels, *c.casual)
        ]

    @functools.cached_property
    def _by_letters(self) -> dict[str, Column]:
        return {"".join(label): column for label, column in self._labels}


def is_one_off(text: str) -> bool:
    """Whether a heading, key or remark speaks of a one-off sum or a present value."""
    return bool(_ONE_OFF.search(text.lower().replace("_", " ")))
