"""From the texts at the top of a table to its columns. What is in doubt is refused."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import quoted, tidy
from poisson_bandits.readers.columns import (
    ONE_OFFS,
    OTHER_COST,
    WHOLE_STUDY,
    Column,
    Layout,
    is_one_off,
)
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.quantities import plain
from poisson_bandits.readers.remarks import MONEY, PERIOD, Remark, periods, read_remark
from poisson_bandits.readers.units import UNIT

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|%")
# What needs no brackets to be a remark.
_BARE = re.compile(
    rf"{PERIOD}|\bin (?:{UNIT})\b|(?:\bin )?(?:[$€£¥₹](?:k|m|bn|000s?)?(?!\w)|\b(?:usd|eur|gbp)\b)"
)
_END = re.compile(
    r"\b(?:(?P<low>low(?:er|est)?|min(?:imum)?)|(?P<high>high(?:er|est)?|upper|max(?:imum)?)"
    r"|(?P<range>range))(?: (?:case|estimate|bound|end))?\b"
)
_BEST = re.compile(r"\b(?:best guess|best estimate|base case|most likely|best|base|mid|central)\b")
MAPPING = 'To say what a heading means, give --column "Its heading=reward" (columns= in Python).'
_NOTES = {"note", "notes", "comment", "comments", "source", "sources", "remark", "remarks"}
_SETTINGS = ("discount_rate", "annual_discount", "entanglement", "time_unit")
# Words that keep a text above some columns from being a mere caption, such as "Inputs".
_WEIGHTY = re.compile(
    r"%|\b(loss(es)?|costs?|fail\w*|bad|good|expected|per|chance|probability|time|rates?)\b"
)
_STUDY = "stud|trial|test|investig|research|experiment|explor|pilot|audit|learn"
_ABOUT_PAYOFFS = re.compile(r"\b(payoffs?|rewards?|figures|amounts|values|numbers|profits?|all)\b")


class Stack(NamedTuple):
    """The texts over one column. Any may be empty."""

    group: str  # in the row above the header
    head: str
    below: str  # in the header's second row

    def __str__(self) -> str:
        return " / ".join(dict.fromkeys(filter(None, self)))


@dataclass(frozen=True)
class Heading:
    text: str
    column: Column
    label: str  # the words that named the column
    remark: Remark
    end: str = ""  # "low", "high" or "range", if it holds the range of another column

    @property
    def key(self) -> str:
        return f"{self.column.name} {self.end}".strip()

    @property
    def called(self) -> str:
        """How a message names the column: by the user's words, if they are not its own."""
        own = self.label.replace(" ", "") == self.column.name.replace("_", "")
        return self.key if own else repr(f"{self.label} {self.end}".strip())

    def refusal(self) -> str:
        """Why its remark is refused."""
        strange, name = self.remark.strange, self.column.name
        if name == "attention_cost" and (is_one_off(strange) or _per_study(strange)):
            remedy = f"It seems to be a lump sum. {WHOLE_STUDY}"
        elif self.column.kind == "flow" and is_one_off(strange):
            remedy = ONE_OFFS
        elif name == "reward" and strange == "expected":
            remedy = "If it is the average over good and bad, head the column expected_reward."
        else:
            remedy = (
                f"The column must hold {self.column.meaning}. "
                "Make sure that it does, and take those words out of the heading."
            )
        where = f"In the heading {quoted(self.text)}"
        return f"{where}, the remark {strange!r} is not understood. {remedy}"


def named(text: object, layout: Layout) -> Column | None:
    """The column that one cell names. "Payoff (if bad)" is not the column "Payoff"."""
    if not isinstance(text, str) or not (column := layout.column(_naming_words(text))):
        return None
    case = re.search(r"\bif (good|bad)\b", _remarks(text))
    return (case and named_together(text, case[0], layout)) or column


def named_together(upper: str, lower: str, layout: Layout) -> Column | None:
    """The column that two cells name between them, as "Payoff per year" and "if bad" do."""
    first, second = _naming_words(upper), _naming_words(lower)
    return layout.column_in_any_order(first + second) if first and second else None


def read_headings(
    stacks: Sequence[Stack],
    title: Sequence[tuple[int, Sequence[object]]],
    layout: Layout,
    row: int | None = None,
) -> tuple[dict[int, Heading], list[str]]:
    """The known columns by position, and the unknown headings. Any that come near are refused."""
    faults = Faults()
    for number, line in title:
        if (setting := "_".join(_words(str(line[0]).partition(":")[0]))) in _SETTINGS:
            faults.add(f"Row {number}: {_misplaced(setting)}", number)
    texts = {plain(text[:300]) for _, line in title for text in line if isinstance(text, str)}
    nearby = frozenset().union(*map(_periods_of_payoffs, texts))
    known = _known(stacks, layout)
    firm = {h.column.name for h in known.values() if h.label not in h.column.casual and not h.end}
    headings: dict[int, Heading] = {}
    suggested, strangers = set(), []
    for index, stack in enumerate(stacks):
        text = str(stack._replace(group=""))
        words = _words(text)
        if heading := known.get(index):
            column = heading.column
            if (
                heading.label in column.casual
                and firm & {column.name, *column.rivals}
                and not heading.end
            ):
                strangers.append(text)
            else:
                headings[index] = replace(heading, remark=replace(heading.remark, nearby=nearby))
        elif not words or _NOTES.intersection(words):
            continue
        elif "_".join(words) in _SETTINGS:
            faults.add(f"Column {quoted(text)}: {_misplaced('_'.join(words))}", row, index + 1)
        elif near := layout.misspelt(words) or layout.resembled(words):
            suggested.add(near.name)
            remedy = f"{hint(text, layout)} To have a column ignored, add 'note' to its heading."
            faults.add(f"Unknown column {quoted(text)}. {remedy}", row, index + 1)
        else:
            strangers.append(text)
    found = {heading.column.name for heading in headings.values()} | suggested
    for name in layout.lacking(found) + [
        n for n in layout.expected if strangers and n not in found
    ]:
        faults.add(no_column(name, strangers), row, field=name)
    faults.check()
    return headings, [quoted(text) for text in dict.fromkeys(strangers)]


def no_column(name: str, strangers: Sequence[str]) -> str:
    candidates = [text for text in strangers if not is_one_off(text)][:5]
    one_offs = [text for text in strangers if is_one_off(text) and name == "reward"]
    if one_offs or not candidates:
        remedy = f" {quoted(one_offs[0])} cannot be it. {ONE_OFFS}" if one_offs else ""
        return f"No column is headed {name}. Add one.{remedy}"
    others = listing([*map(quoted, candidates)], "or")
    return (
        f"No column is headed {name}. Add one, or rename {others}"
        f', or say which holds it with --column "HEADING={name}" (columns= in Python).'
    )


def renamed(text: str, heading: str, target: str) -> str | None:
    """The text under another name, if it is that heading. Its remarks stay, or are replaced."""
    if plain(text) != plain(heading) and (
        _remarks(heading)
        or not _naming_words(text)
        or _naming_words(text) != _naming_words(heading)
    ):
        return None
    return target if _remarks(target) else f"{target} {_remarks(text)}".strip()


def title_of(lines: Sequence[tuple[int, Sequence[object]]], stacks: Sequence[Stack]) -> str | None:
    """The first text above the header that has a row to itself, and is about no column."""
    for _, line in lines:
        texts = {str(tidy(text)) for text in line if text is not None} - {""}
        text = texts.pop().removeprefix("# ") if len(texts) == 1 else ""
        about = any(stack.group == text for stack in stacks) or _periods_of_payoffs(plain(text))
        if re.search(r"[^\W\d]", text) and not (about or text.startswith("sep=")):
            return text
    return None


def hint(text: str, layout: Layout) -> str | None:
    """What to do about an unknown heading or key. It never points a one-off sum to a flow."""
    words = _words(text)
    misspelt = layout.misspelt(words)
    near = misspelt or layout.resembled(words)
    if is_one_off(text) and (
        near is None or (near.kind in MONEY and not (misspelt and near.kind == "sum"))
    ):
        return ONE_OFFS
    if near is None:
        return None
    if near.name == "attention_cost" and "attention" not in words:
        studied = len(words) == 1 or re.search(_STUDY, " ".join(words))
        return WHOLE_STUDY if studied else OTHER_COST
    if near.name == "prior" and re.search(r"fail|bad|risk", " ".join(words)):
        return f"A table gives {near.meaning}, which is 100% less the chance that it is bad."
    return f"Did you mean {near.name!r}, {near.meaning}?" if misspelt else near.hint()


def column_meant(text: str, layout: Layout) -> Column | None:
    """The column that a heading names, or holds a part of the range of."""
    part = _part(Stack("", text, ""), layout)
    return named(text, layout) or (part.column if part else None)


def is_part(text: str) -> bool:
    """Whether a text says only which part of a range its column holds."""
    return bool(_END.fullmatch(plain(text)) or _BEST.fullmatch(plain(text)))


def _known(stacks: Sequence[Stack], layout: Layout) -> dict[int, Heading]:
    """The headings that name a column, or an end of its range."""
    whole = {k: heading for k, stack in enumerate(stacks) if (heading := _heading(stack, layout))}
    parts = {k: heading for k, stack in enumerate(stacks) if (heading := _part(stack, layout))}
    guesses = {h.column for k, h in (whole | parts).items() if not h.end}
    ranged = {h.column for h in parts.values() if h.end}
    for k, part in parts.items():
        # On its own, "verdict time (min)" is in minutes, and "reward (low case)" is the guess.
        alone = part.column not in guesses and k in whole and not whole[k].remark.strange
        if part.column in ranged and not alone:
            whole[k] = part
    return whole


def _part(stack: Stack, layout: Layout) -> Heading | None:
    """A heading such as "prior low" or "reward (best guess)", read without those words."""
    for place in ("below", "head") if layout.has_ranges else ():
        text = plain(getattr(stack, place)[:300]).replace("_", " ")
        if found := _END.search(text) or _BEST.search(text):
            rest = re.sub(r"\(\W*\)", "", text[: found.start()] + text[found.end() :]).strip(
                " ,-_:"
            )
            heading = _heading(stack._replace(**{place: rest}), layout)
            if not rest and not stack.below:  # "Prior" over "low"
                heading = _heading(Stack("", stack.group, ""), layout)
            if heading and heading.column.kind not in ("name", "word"):
                return replace(heading, text=str(stack), end=found.lastgroup or "")
    return None


def _heading(stack: Stack, layout: Layout) -> Heading | None:
    """Of the texts that do not name the column, all but a caption are remarks."""
    texts = list(dict.fromkeys(filter(None, stack)))
    if not (reading := next(_readings(stack, texts, layout), None)):
        return None
    column, naming = reading
    remarks = [
        _remarks(text) if text in naming else plain(text[:300])
        for text in texts
        if text in naming or text != stack.group or not _is_caption(text, column)
    ]
    remark = read_remark(", ".join(filter(None, remarks)), column.kind, column.restating)
    if column.contrary and (found := re.search(rf"\b(?:{column.contrary})\b", " ".join(remarks))):
        remark = replace(remark, strange=found[0])
    label = " ".join(word for text in naming for word in _naming_words(text))
    return Heading(str(stack), column, label, remark)


def _readings(stack: Stack, texts: list[str], layout: Layout) -> Iterator[tuple[Column, list[str]]]:
    """Each column that the stack might name, best first, with the texts that name it."""
    for upper, lower in itertools.pairwise(texts):
        if column := named_together(upper, lower, layout):
            yield column, [upper, lower]
    if not _NOTES.intersection(_words(stack.below)):
        for text in filter(None, [stack.below, stack.head]):
            if column := named(text, layout):
                yield column, [text]


def _is_caption(text: str, column: Column) -> bool:
    """Whether a text above the header says nothing of how to read the column."""
    said = read_remark(plain(text[:300]), column.kind, column.restating)
    one_off = column.kind == "flow" and is_one_off(said.strange)
    return said == Remark(strange=said.strange) and not (one_off or _WEIGHTY.search(said.strange))


def _periods_of_payoffs(title: str) -> frozenset[str]:
    """The period in "Figures per month" or "Monthly", but not in "Monthly review"."""
    found = periods(title)
    meant = found and (_ABOUT_PAYOFFS.search(title) or not read_remark(title, "flow").strange)
    return found if meant else frozenset()


def _per_study(words: str) -> bool:
    return bool(re.search(r"\b(per|each|whole|study)\b", words))


def _naming_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _BARE.sub(" ", _outside(text)))


def _remarks(text: str) -> str:
    return " ".join([*_BRACKETS.findall(plain(text[:300])), *_BARE.findall(_outside(text))])


def _outside(text: str) -> str:
    return _BRACKETS.sub(" ", plain(text[:300]))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _outside(text))


def _misplaced(setting: str) -> str:
    flag = setting.replace("_", "-")
    return f"a table holds no settings. Remove it, and give --{flag} ({setting}=... in Python)."
