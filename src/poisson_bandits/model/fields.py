"""Limits and families of fields, apart from the model so that naming them loads no compiler."""

MAX_PROJECTS = 200
MAX_STUDIES = 10
TRUE_RATES = ("good_rate", "bad_rate")
RATES = (*TRUE_RATES, "false_good_rate", "false_bad_rate")
TIMES = {
    "verdict_time": TRUE_RATES,
    "good_time": ("good_rate",),
    "bad_time": ("bad_rate",),
}
"""The rates that each mean time stands for."""
