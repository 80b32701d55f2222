"""How a result shows in a notebook."""

import html
import math

from poisson_bandits.model.result import Result
from poisson_bandits.model.text import figure

_MOST_ROWS, _DIGITS = 60, 7


def as_html(result: Result) -> str:
    """Its table and its words, with the lesser of the two folded away."""
    frame = result.to_dataframe().fillna(math.nan)
    single = len(frame) == 1  # one long row reads better downwards
    table = (frame.astype(object).T if single else frame).to_html(
        header=not single,
        index=single,
        max_rows=_MOST_ROWS,
        na_rep="",
        float_format=lambda number: figure(number, _DIGITS),
    )
    words = f"<pre>{html.escape(str(result))}</pre>"
    shown, title, folded = (
        (words, "As a table", table) if result.in_prose else (table, "In words", words)
    )
    # The classes stop Jupyter from typesetting a name such as $x$.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{shown}'
        f"<details><summary>{title}</summary>{folded}</details></div>"
    )
