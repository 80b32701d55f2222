"""What the remark in a heading such as "reward ($m per year, if good)" says about its column.

Every word must be accounted for, as a unit or as plainly harmless. Any other might change what
the numbers mean, as "loss" or "of failure" would, and is kept so that the column can be refused.
"""

import re
from dataclasses import dataclass
from typing import Literal

from poisson_bandits.model.units import unit_named
from poisson_bandits.readers.money import take_money
from poisson_bandits.readers.units import ADVERBS, UNIT

Kind = Literal["name", "share", "flow", "sum", "time", "rate", "word"]
"""What a column holds. A flow is an amount per unit of time, and a sum is paid once."""
MONEY = ("flow", "sum")

PERIOD = rf"(?:(?:\b(?:per|each|every|an?) |/ ?)(?:{UNIT})|\b(?:{'|'.join(ADVERBS)}))\b"
_PERCENT = r"%|\bper ?cent(?:age)?\b|\bpct\b"
# Where a figure came from, or an example of one: up to the end of the clause.
_ASIDE = r"\b(?:sources?|see|according to|e\.?g|for example|such as)\b(?:(?! per |/)[^,;)\]])*"
_HARMLESS = (
    r"(?:not|no) (?:an? |the )?(?:npv|present value|total|lump sum|one.off|expected)"
    r"|(?<=[(\[])[1-9a-c](?=[)\]])|(?:foot)?notes?(?: \d+)?|v\d+"
    r"|(?<![\d-])(?:fy ?\d\d|(?:fy ?)?20\d\d)(?! ?(?:-|to\b))"
    r"|\w+'s|(?:from|by) (?:the )?(?:finance|sales|marketing|team|model|survey|experts?)"
    r"|best guess|base case|guess(?:es|ed)?|est|estimate[ds]?|approx|approximate(?:ly)?|about"
    r"|rough(?:ly)?|rounded|assumed|assumptions?|forecast|projected|subjective|judge?ment|view"
    r"|experts?|(?:for )?info|with units|(?:high|low|central) (?:case|estimate)"
    r"|draft|revised|updated|latest|current|today|now|provisional|tbc|optional|required|inputs?"
    r"|(?:leave )?blank(?: (?:if|for) (?:none|known|unknown))?|if (?:any|known|applicable)|number"
    r"|our|my|your|an?|the|in|of|on|at|as|to|for|with|and|or|if|when|that|it|is"
)
_AMOUNT = (
    r"(?:after|before|pre|post|net of).tax|(?:ex|excl|excluding|incl|including)\.? vat|net"
    r"|gross|real|nominal|constant|prices|money|currency|amounts?|figures|values?|average|avg"
    r"|(?:same )?units|utils|utility|points|score|lives|[dq]alys?|wellbys?|tonnes|saved|averted"
    r"|(?:blank|default|usually)(?: ?= ?| is | means | )0|0 if (?:blank|none)|t?co2e?"
    r"|arbitrary|unitless|incremental|extra|additional"
)
_OF_KIND = {
    "share": r"0 ?(?:-|to|\.\.) ?1(?:00)?|between 0 and 1|fraction|decimal"
    r"|proportion|(?:100|1) if known",
    "flow": rf"{_AMOUNT}|flow|recurring|ongoing|undiscounted|per (?:unit(?: of)? time|period)"
    r"|steady.state|run.rate",
    "sum": rf"{_AMOUNT}|total|one.?off|one.?time|once|up.?front|lump sum|all.in|fixed",
    "time": r"time|mean|average|avg|expected|typical|calendar|elapsed|total|never"
    r"|full attention|how long",
    "rate": r"rate|poisson|arrivals?|hazard|lambda|λ|events|signals|news|verdicts?|mean|average"
    r"|0 ?(?:=|for|if|means) ?never|per (?:unit(?: of)? time|period)|(?:under )?full attention",
    "word": r"1 ?= ?(?:yes|true)|0 ?= ?(?:no|false)|1 ?(?:/|or) ?0|0 ?(?:/|or) ?1"
    r"|(?:blank|default)(?: ?= ?| is | means | )(?:no|false)",
}
_WITH_A_PERIOD = r"total|each|(?:per )?(?:study|trial|project|option)"


@dataclass(frozen=True)
class Remark:
    percent: bool = False
    units: frozenset[str] = frozenset()  # of time
    unclear: bool = False  # it speaks of time without giving one unit, as in "5 years"
    currency: str | None = None
    scale: str | None = None
    strange: str = ""  # the words that are not understood
    nearby: frozenset[str] = frozenset()  # periods that a title gives for the payoffs

    def __or__(self, other: Remark) -> Remark:
        """This remark, with the other's word on whatever it leaves unsaid."""
        return Remark(**{key: said or getattr(other, key) for key, said in vars(self).items()})


def read_remark(text: str, kind: Kind, restating: str = "") -> Remark:
    """Read a remark in lower case. ``restating`` matches words that repeat the column's meaning."""
    if kind == "name":
        return Remark()
    text = re.sub(r"\bp\.a\b\.?", "pa", text)
    text = re.sub(r"\b(?:calendar|fiscal|financial) (?=year|quarter|month)", "", text)
    unclear = bool(re.search(rf"\d[ -]?(?:{UNIT})\b", re.sub(r"20\d\d", "", text)))
    text = re.sub(_ASIDE, " ", text)
    opening = re.match(rf"\W*(?:in )?(?:{_PERCENT})|\W*0 ?(?:-|to) ?100\b", text)
    percent = bool(opening) and kind in ("share", *MONEY)
    if kind == "share" or (percent and not re.search(rf"(?:{_PERCENT}) of\b", text)):
        text = re.sub(_PERCENT, " ", text)
    units, text = _take_units(text, kind)
    currency = scale = None
    if kind in MONEY:
        currency, scale, text = take_money(text)
    text = " ".join(text.split())
    harmless = [restating, _OF_KIND[kind], _WITH_A_PERIOD if units else "", _HARMLESS]
    text = re.sub(rf"(?<!\w)(?:{'|'.join(filter(None, harmless))})(?!\w)", " ", text)
    strange = " ".join(re.findall(r"\w+|[%¤$€£]", text))
    return Remark(percent, units, unclear or len(units) > 1, currency, scale, strange)


def periods(text: str) -> frozenset[str]:
    """The units in phrases such as "per month" and "yearly"."""
    return _take_units(" ".join(re.findall(PERIOD, text)), "flow")[0]


def _take_units(text: str, kind: Kind) -> tuple[frozenset[str], str]:
    """A time is "in months" and a flow "per month". Either one in the other's place is strange."""
    if kind == "time":
        pattern = rf"(?<!per )\b(?:{UNIT})\b"
    elif kind in ("rate", *MONEY):
        pattern = rf"(?:\b1 ?(?=/))?{PERIOD}|\b(?:year|yr|quarter|month|week|day)\b"
    else:
        return frozenset(), text
    words = (re.findall(r"\w+", phrase)[-1] for phrase in re.findall(pattern, text))
    units = frozenset(unit_named(word) or ADVERBS[word] for word in words)
    return units, re.sub(pattern, " ", text)
