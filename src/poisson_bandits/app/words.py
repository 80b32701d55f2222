"""What the page calls things: the columns and settings that it offers, and its messages."""

import re
from typing import NamedTuple

from poisson_bandits.readers.columns import Column
from poisson_bandits.readers.headings import MAPPING
from poisson_bandits.readers.layouts import PROJECTS
from poisson_bandits.views.text.phrases import capital


class Offer(NamedTuple):
    """Something to add to the sheet, with a line of help."""

    key: str
    label: str
    help: str


SETTINGS = (
    Offer("annual_discount", "Annual discount", "Compounded yearly, such as 8%."),
    Offer(
        "discount_rate", "Discount rate", "Continuous, in place of the annual one: 0.1 per year."
    ),
    Offer("horizon", "Horizon", "When everything ends, such as 5 years. Blank is never."),
    Offer("run_slots", "Run slots", "How many options can run at once, or all. Blank is 1."),
    Offer("study_slots", "Study slots", "How many can be studied at once, or all. Blank is 1."),
    Offer(
        "entanglement", "Entanglement", "The share of attention tied to what is run. Blank is 0."
    ),
    Offer("time_unit", "Time unit", "The unit of bare times, rates and payoffs, such as year."),
    Offer("money_unit", "Money unit", "The unit of bare amounts, such as $m."),
    Offer("title", "Title", "It heads the report, and names the saved files."),
    Offer("correlations", "Correlations", "Pairs of options that tend to be good together."),
    Offer("note", "Note", "Printed with the answer, such as the source of the figures."),
)

# A value for each column, in the order in which the columns are offered.
_EXAMPLES = {
    **{"name": "New supplier", "prior": "35%", "reward": "300", "bad_reward": "-50"},
    **{"duration": "6 months", "study_cost": "40", "power": "80%", "false_positive": "5%"},
    **{"specificity": "95%", "study": "Phase II", "pass_chance": "60%", "needs_proof": "yes"},
    **{"pilot": "yes", "elapsed": "2 months", "launch_cost": "200", "running": "yes"},
    **{"expires": "12 years", "npv": "2400", "bad_npv": "-300", "expected_reward": "105"},
    **{"group": "North", "correlation": "0.4", "verdict_time": "18 months"},
    **{"good_time": "18 months", "bad_time": "never", "attention_cost": "12", "good_rate": "2"},
    **{"bad_rate": "0", "false_good_rate": "0.5", "false_bad_rate": "0"},
}
_COLUMNS = {column.name: column for column in PROJECTS.columns}
_KEYS = [*_COLUMNS, *(setting.key for setting in SETTINGS)]
_SPOKEN = {key: key.replace("_", " ") for key in _KEYS} | {
    "pass_if_good": "power",
    "pass_if_bad": "false positive",
}
_FOR_THE_PAGE = [
    (re.compile(pattern), words)
    for pattern, words in (
        (rf" ?{re.escape(MAPPING)}| or with --set", ""),
        (r", or say which holds it with --column .*?Python\)", ""),
        (r", or choose the scenario's with --sheet .*?\)", ""),
        (r"give --([a-z-]+) \(\w+=\.\.\. in Python\)", r"add the setting \1"),
        (r"Give --([a-z-]+)\.", r"Add the setting \1."),
        (r'--[a-z-]+ (?:"[^"]*"|\S+) \((\w+)="([^"]*)"\)', r"the setting \1 (\2)"),
        (r"the continuous the setting", "the continuous"),
        (r"(?<=setting )([a-z]+)-([a-z]+)", r"\1 \2"),
        (r"Give a row, or a \[\[projects\]\] table, for each", "Give a row for each"),
    )
]


def help_for(column: Column) -> str:
    example = example_for(column)
    return f"{capital(column.meaning)}." + f" For example, {example}." * bool(example)


def example_for(column: Column) -> str:
    return _EXAMPLES.get(column.name, "")


def columns() -> list[Offer]:
    labels = _SPOKEN | {"npv": "NPV if good", "bad_npv": "NPV if bad"}
    return [Offer(key, labels[key], help_for(_COLUMNS[key])) for key in _EXAMPLES]


def worded(message: str) -> str:
    """A message with the page's names in place of options and keys."""
    for pattern, words in _FOR_THE_PAGE:
        message = pattern.sub(words, message)
    message = re.sub(r"\b[a-z]+(?:_[a-z]+)+\b", lambda key: _SPOKEN.get(key[0], key[0]), message)
    return message[:1].upper() + message[1:]
