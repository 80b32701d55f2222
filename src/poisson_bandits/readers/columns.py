"""The columns of each kind of table: their headings, and what they mean."""

import difflib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from poisson_bandits.model.problem import MAX_PROJECTS
from poisson_bandits.readers.remarks import Kind

_FILLERS = {"if", "when", "to", "a", "the", "of", "mean"}
_ONE_OFF = re.compile(
    r"\b(e?npvs?|rnpv|pv|dcf|present values?|(?<!un)discounted|totals?|lifetime|cumulative|lump"
    r"|one.?off|one.?time|once|up.?front|initial|capex|capital|launch|switching|set.?up"
    r"|investment|\d+.(years?|yrs?|months?))\b"
)
WHOLE_STUDY = (
    "If it is paid per unit of time while investigating, head it 'attention cost'. If it is the "
    "price of a whole study, divide it by the mean years to a verdict, and give that as "
    "'attention_cost (per year)'."
)
OTHER_COST = (
    "The model's only cost is that of investigating. Take a cost of running off the payoffs, "
    "which are per unit of time. A lump sum has no place in them."
)
NO_ONE_OFFS = (
    "It seems to be a lump sum or a present value, and the model has no place for one: "
    "all its payoffs and costs are per unit of time."
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    labels: tuple[str, ...] = ()  # its other headings
    restating: str = ""  # a pattern for the words of a remark that only repeat the meaning
    telltales: tuple[str, ...] = ()  # words that show an unknown heading to be meant for it

    def hint(self) -> str:
        caution = " A lump sum or a present value cannot go there." if self.kind == "flow" else ""
        return f"If it holds {self.meaning}, head it {self.name!r}.{caution}"


@dataclass(frozen=True)
class Layout:
    """One kind of table. Its first column names the row."""

    columns: tuple[Column, ...]
    required: tuple[str, ...]
    most_rows: int
    rows_are: str
    # Optional columns that an unknown heading might have been meant for.
    expected: tuple[str, ...] = ()

    def column(self, words: Sequence[str]) -> Column | None:
        """The column that these words name, whatever their spacing."""
        return self._by_letters.get("".join(words))

    def column_in_any_order(self, words: Sequence[str]) -> Column | None:
        """The column that the words of two rows name together, as "payoff" and "if bad" do."""
        wanted = set(words) - _FILLERS
        return next((c for label, c in self._labels if set(label) - _FILLERS == wanted), None)

    def misspelt(self, words: Sequence[str]) -> Column | None:
        names = {column.name: column for column in self.columns}
        close = difflib.get_close_matches("_".join(words), names, n=1, cutoff=0.8)
        labels = difflib.get_close_matches("".join(words), self._by_letters, n=1, cutoff=0.85)
        return names[close[0]] if close else self._by_letters[labels[0]] if labels else None

    def resembled(self, words: Sequence[str]) -> Column | None:
        """The column that a heading adds words to, leaves words out of, or has a telltale of."""
        for column in sorted(self.columns, key=lambda column: -len(column.name)):
            parts = set(column.name.split("_"))
            if (parts <= set(words) and column != self.columns[0]) or parts >= set(words):
                return column
        return next((c for c in self.columns[::-1] if set(c.telltales) & set(words)), None)

    @functools.cached_property
    def _labels(self) -> list[tuple[list[str], Column]]:
        return [(re.split("[ _]", text), c) for c in self.columns for text in (c.name, *c.labels)]

    @functools.cached_property
    def _by_letters(self) -> dict[str, Column]:
        return {"".join(label): column for label, column in self._labels}


def is_one_off(text: str) -> bool:
    """Whether a heading, key or remark speaks of a one-off sum or a present value."""
    return bool(_ONE_OFF.search(text.lower().replace("_", " ")))


_PAYOFF = r"payoffs?|rewards?|profits?|margin|income|revenue|benefits?|gains?|savings?|return|cash"
_PAYOFF += r"|earnings|ebit|ebitda|impact|(?:x|multiples of) cash(?: transfers)?"
_GOOD = r"good|works?|succeeds|success|successful"
_BAD = r"bad|fails?|failure|unsuccessful|(?:does not|doesn't) work|not good"
_VERDICT = r"verdict|news|until|study|result|find out|know"
_SIGNED = r"(?:negative|minus)(?: ?= ?| for | if | means )(?:a )?(?:loss(?:es)?|costs?)"
_SIGNED += r"|(?:loss(?:es)?|costs?)(?: ?= ?| is | are | as | )negative|(?:can|may) be negative"

# The labels include what the advice, the sensitivity and the app call the columns. Of the columns
# whose telltales a heading has, the last counts.
PROJECTS = Layout(
    (
        Column("name", "name", "the name of each option", ("option",)),
        Column(
            "verdict_time",
            "time",
            "the mean time to a verdict",
            ("time to a verdict", "mean time to a verdict"),
            rf"{_VERDICT}|good or bad|either way",
            ("verdict",),
        ),
        Column(
            "good_time",
            "time",
            "the mean time to a good verdict",
            ("time to a good verdict", "time to good news"),
            rf"{_VERDICT}|{_GOOD}",
        ),
        Column(
            "bad_time",
            "time",
            "the mean time to a bad verdict",
            ("time to a bad verdict", "time to bad news"),
            rf"{_VERDICT}|{_BAD}",
        ),
        Column("good_rate", "rate", "the rate of good news", ("good news rate",), _GOOD),
        Column("bad_rate", "rate", "the rate of bad news", ("bad news rate",), _BAD),
        Column(
            "expected_reward",
            "flow",
            "the payoff per unit of time, averaged over good and bad",
            ("expected", "expected payoff"),
            rf"{_SIGNED}|{_PAYOFF}|expected|mean|(?:probability|risk).(?:weighted|adjusted)",
        ),
        Column(
            "reward",
            "flow",
            "the payoff per unit of time if good",
            ("if good", "payoff", "payoff if good", "reward if good"),
            rf"{_SIGNED}|{_PAYOFF}|{_GOOD}|upside|expected(?=.*\bif\b)",
            ("good", "payoff", "payoffs"),
        ),
        Column(
            "bad_reward",
            "flow",
            "the payoff per unit of time if bad, with a loss as a negative number",
            ("if bad", "payoff if bad", "reward if bad"),
            rf"{_SIGNED}|{_PAYOFF}|{_BAD}|downside|expected",
            ("bad", "downside", "fails", "failure"),
        ),
        Column(
            "prior",
            "share",
            "the chance that the option is good",
            ("chance",),
            rf"{_GOOD}|chance|probability|prob|p|likelihood|belief|prior|initial|being|working",
            ("chance", "probability"),
        ),
        Column(
            "needs_proof",
            "word",
            "whether the option may be run only once it is known to be good",
            ("needs proof to run",),
            r"yes|no|y|n|true|false|x|tick|before|run|running|launch|use",
            ("proof", "proven", "proved"),
        ),
        Column(
            "attention_cost",
            "flow",
            "the cost per unit of time of investigating",
            ("study cost",),
            r"costs?|while|(?:full )?attention|investigat(?:ing|ion|ed)|studying"
            r"|research|expected",
            ("cost", "costs"),
        ),
    ),
    required=("name", "prior"),
    most_rows=MAX_PROJECTS,
    rows_are="options",
)

LOG = Layout(
    (
        Column("project", "name", "the name of an option", ("name",)),
        Column(
            "duration",
            "time",
            "how long the option was investigated",
            restating=r"spent|so far|investigat(?:ing|ion|ed)|stud(?:y|ied)|actual",
        ),
        Column(
            "share",
            "share",
            "the option's share of all attention",
            ("attention", "share of attention"),
            r"share|all|attention|effort|time",
        ),
        Column(
            "verdict",
            "word",
            "good, bad, or nothing",
            ("verdict if any",),
            r"good|bad|none|no news|result|outcome",
        ),
    ),
    required=("project", "duration"),
    expected=("share", "verdict"),
    most_rows=10_000,
    rows_are="entries",
)

COSTS = Layout(
    (
        Column(
            "level",
            "share",
            "a level of entanglement",
            ("entanglement", "alpha"),
            r"entanglement|alpha|level",
        ),
        Column("cost", "flow", "the cost of a level, per unit of time", restating=r"costs?"),
    ),
    required=("level", "cost"),
    most_rows=10_000,
    rows_are="levels",
)
