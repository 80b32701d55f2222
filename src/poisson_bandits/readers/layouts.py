"""The columns of each kind of table: their headings, and what they mean."""

from collections.abc import Mapping

from poisson_bandits.model.fields import MAX_PROJECTS, MAX_STUDIES, RATES, TIMES
from poisson_bandits.readers.cells import NO, YES
from poisson_bandits.readers.columns import Column, Layout
from poisson_bandits.readers.dates import is_date
from poisson_bandits.readers.quantities import plain

_PAYOFF = r"payoffs?|rewards?|profits?|margin|income|revenue|benefits?|gains?|savings?|return|cash"
_PAYOFF += r"|earnings|ebit|ebitda|impact|(?:x|multiples of) cash(?: transfers)?"
_GOOD = r"good|works?|succeeds|success|successful"
_BAD = r"bad|fails?|failure|unsuccessful|(?:does not|doesn't) work|not good"
_VERDICT = r"verdict|news|until|study|result|find out|know"
_SIGNED = r"(?:negative|minus)(?: ?= ?| for | if | means )(?:a )?(?:loss(?:es)?|costs?)"
_SIGNED += r"|(?:loss(?:es)?|costs?)(?: ?= ?| is | are | as | )negative|(?:can|may) be negative"
_YES = r"yes|no|y|n|true|false|x|tick"
_CHANCE = r"chance|probability|prob|p|likelihood|rate"
_STUDY = r"(?:per |each |whole )?(?:study|trial|test|stage|phase)"
_STUDIES = ("study", "trial", "test", "stage", "phase")
_NAMES = (
    *("candidate", "alternative", "drug", "asset", "programme", "program"),
    *("option name", "candidate name", "project name"),
)
_AT_LAUNCH = r"launch(?:ed)?|npv|present value|discounted|unrisked|(?:not |un)risk.adjusted"
_NOT_AT_LAUNCH = r"today|now|current|20\d\d(?! prices)"

# The labels include what the advice, the sensitivity and the app call the columns. Of the columns
# whose telltales a heading has, the last counts.
_OF_AN_OPTION = (
    Column(
        "name",
        "name",
        "the name of each option",
        ("option",),
        casual=("project", *_NAMES),
    ),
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
    Column("false_good_rate", "rate", "the rate of good news if it is bad", (), _BAD),
    Column("false_bad_rate", "rate", "the rate of bad news if it is good", (), _GOOD),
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
        ("chance", "probability of success", "chance of success", "success probability"),
        rf"{_GOOD}|chance|probability|prob|p|likelihood|belief|prior|initial|being|working|overall",
        ("chance", "probability"),
        casual=("pos",),
    ),
    Column("log_odds", "rate", "the logarithm of the odds that it is good", everyday=True),
    Column(
        "needs_proof",
        "word",
        "whether the option may be run only once it is known to be good",
        ("needs proof to run",),
        rf"{_YES}|before|run|running|launch|use",
        ("proof", "proven", "proved"),
    ),
    Column(
        "attention_cost",
        "flow",
        "the cost per unit of time of investigating",
        (),
        r"costs?|while|(?:full )?attention|investigat(?:ing|ion|ed)|studying|research|expected",
        ("cost", "costs"),
    ),
    Column(
        "npv",
        "sum",
        "the present value if good, as of launch",
        ("npv if good", "present value if good", "npv if successful"),
        rf"{_SIGNED}|{_PAYOFF}|{_GOOD}|{_AT_LAUNCH}",
        casual=("npv", "npv at launch"),
        rivals=("reward", "expected_reward"),
        contrary=_NOT_AT_LAUNCH,
        everyday=True,
    ),
    Column(
        "bad_npv",
        "sum",
        "the present value if bad, as of launch, with a loss as a negative number",
        ("npv if bad", "present value if bad"),
        rf"{_SIGNED}|{_PAYOFF}|{_BAD}|{_AT_LAUNCH}",
        contrary=_NOT_AT_LAUNCH,
        everyday=True,
    ),
    Column(
        "launch_cost",
        "sum",
        "the one-off sum that is paid when the option starts being run",
        ("switching cost", "switch cost", "cost to launch", "cost to switch", "setup cost"),
        r"costs?|paid|(?:per |each )?(?:launch|switch)|switching|capex",
        everyday=True,
    ),
    Column(
        "running",
        "word",
        "whether the option is being run today",
        ("running now", "running today", "currently running", "already running"),
        _YES,
        everyday=True,
    ),
    Column(
        "expires",
        "time",
        "the time from now at which the option stops paying",
        ("expires in", "expires after", "expiry", "patent expiry", "time to expiry"),
        r"from (?:now|today)|patent",
        everyday=True,
    ),
    Column("group", "name", "the group of options that are correlated", everyday=True),
    Column(
        "correlation",
        "share",
        "the correlation between any two options of the group",
        ("group correlation", "correlation in group", "correlation within group"),
        r"within|group|pairwise|-1 to 1",
        everyday=True,
    ),
)

_OF_A_STUDY = (
    Column(
        "study",
        "name",
        "the name of the study",
        ("study name",),
        casual=("stage", "phase", "trial", "test"),
        everyday=True,
    ),
    Column(
        "duration",
        "time",
        "how long the study takes",
        tuple(f"{study} {word}" for study in _STUDIES for word in ("duration", "length")),
        rf"{_STUDY}|{_VERDICT}|planned",
        everyday=True,
    ),
    Column(
        "study_cost",
        "sum",
        "the whole price of the study",
        (*(f"{study} cost" for study in _STUDIES), "cost of study", "cost of trial"),
        rf"{_STUDY}|costs?|paid|start|expected|while|investigat(?:ing|ion|ed)|studying|research",
        everyday=True,
    ),
    Column(
        "power",
        "share",
        "the chance that the study passes a good option",
        ("sensitivity", "pass if good", "true positive", "true positive rate", "study power"),
        rf"{_STUDY}|{_CHANCE}|{_GOOD}|pass(?:es|ing)?|power|sensitivity|statistical",
        everyday=True,
    ),
    Column(
        "false_positive",
        "share",
        "the chance that the study passes a bad option",
        ("false positives", "false positive rate", "pass if bad", "type i error"),
        rf"{_STUDY}|{_CHANCE}|bad|pass(?:es|ing)?|alpha",
        ("positive", "positives"),
        everyday=True,
    ),
    Column(
        "specificity",
        "share",
        "the chance that the study fails a bad option",
        ("true negative", "true negative rate"),
        rf"{_STUDY}|{_CHANCE}|{_BAD}",
        everyday=True,
    ),
    Column(
        "pass_chance",
        "share",
        "the chance of passing this study, once those before it are passed",
        (
            *("pass probability", "pass rate", "chance of passing", "probability of passing"),
            "transition probability",
        ),
        rf"{_STUDY}|{_CHANCE}|this|pass(?:es|ing)?|conditional|success",
        everyday=True,
    ),
    Column("pilot", "word", "whether it must be run during the study", (), _YES, everyday=True),
    Column(
        "elapsed",
        "time",
        "how long the study has been under way",
        ("under way for", "time elapsed"),
        r"so far",
        everyday=True,
    ),
)

STUDY_COLUMNS = {column.name: column.name for column in _OF_A_STUDY} | {
    "study": "name",
    "study_cost": "cost",
    "power": "pass_if_good",
    "false_positive": "pass_if_bad",
}
"""The columns that describe a study, and its key for each."""
NEWS = (*RATES, *TIMES)
_OF_RESULTS = {"duration", "power", "false_positive", "specificity", "pass_chance"}


def _beside_the_point(filled: Mapping[str, Mapping[int, object]]) -> set[str]:
    """A table of random news may have a "stage" or a "duration" that means something else."""
    idle = set() if {"group", "correlation"} <= filled.keys() else {"group", "correlation"}
    of_news = set().union(*(filled.get(name, ()) for name in NEWS))
    dated = set(filled.get("duration", ())) - of_news
    if not filled.keys().isdisjoint(NEWS) and not dated and len(_OF_RESULTS & filled.keys()) < 2:
        idle |= STUDY_COLUMNS.keys() - {"study_cost"}
        running, expires = (filled.get(name, {}).values() for name in ("running", "expires"))
        if running and not any(plain(str(value)) in YES + NO for value in running):
            idle.add("running")
        if expires and all(map(is_date, expires)):
            idle.add("expires")
    return idle


PROJECTS = Layout(
    _OF_AN_OPTION + _OF_A_STUDY,
    required=("name", "prior|pass_chance|log_odds", "reward|expected_reward|npv"),
    most_rows=MAX_PROJECTS * MAX_STUDIES,
    rows_are="options",
    idle=_beside_the_point,
    has_ranges=True,
)

_DATE = r"date|actual|planned|expected|due|[dmy]{1,4}|iso|study|trial|blank|under way|ongoing"
LOG = Layout(
    (
        Column("project", "name", "the name of an option", ("name",), casual=("option", *_NAMES)),
        Column(
            "duration",
            "time",
            "how long the option was investigated",
            restating=r"spent|so far|investigat(?:ing|ion|ed)|stud(?:y|ied)|actual",
            casual=("elapsed", "under way for", "time elapsed"),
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
            "pass, fail, launched, good, bad, or nothing",
            ("verdict if any",),
            r"good|bad|none|no news|result|outcome|pass|fail|under way|launched",
            casual=("result", "outcome", "event", "status"),
        ),
        _OF_A_STUDY[0],
        Column(
            "start",
            "word",
            "the date on which the study started",
            ("started", "start date", "started on", "date started"),
            _DATE,
            everyday=True,
        ),
        Column(
            "end",
            "word",
            "the date on which the study ended, or will",
            ("ended", "end date", "ended on", "date ended", "finished", "finish date"),
            _DATE,
            everyday=True,
        ),
        Column("date", "word", "the date of the event", (), _DATE, everyday=True),
        Column(
            "launched",
            "word",
            "whether, or when, the option was launched",
            ("launch date", "launched on"),
            rf"{_DATE}|{_YES}",
            everyday=True,
        ),
        *(
            Column(
                f"{kind}_signals",
                "word",
                f"how many pieces of {kind} news came",
                (f"{kind} news", f"{sign} signals"),
                r"count|inconclusive",
                ("signal", "signals"),
                everyday=True,
            )
            for kind, sign in (("good", "positive"), ("bad", "negative"))
        ),
    ),
    required=("project", "duration|verdict|start|launched|good_signals|bad_signals"),
    expected=("verdict",),
    most_rows=10_000,
    rows_are="entries",
    rival=PROJECTS,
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
