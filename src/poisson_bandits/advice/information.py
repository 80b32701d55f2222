"""The expected value of partial perfect information, from one sample of losses.

With L_m what move m loses, to learn input x alone before moving is worth

    min over m of E[L_m]  -  E[min over m of E[L_m | x]].

The inner means come from a regression on a spline in x, after Strong, Oakley and Brennan (2014).
If the inputs are independent, polynomials in the others are in the regression too, where they take
out noise. The error comes from fitting again with the residuals' signs flipped at random.
"""

from collections.abc import Iterator

import numpy as np

from poisson_bandits.model.arrays import Floats

CONFIDENCE = 0.95
_DEGREE = 3
_DRAWS_A_TERM = 8  # with fewer, more terms would add more noise than they take out
_REFITS = 100
_RIDGE = 1e-9  # an input with few distinct values has terms to spare


def partial_information(
    values: Floats, losses: Floats, independent: bool, seed: int
) -> Iterator[tuple[float, float]]:
    """Each input's worth and its error. Rows are draws, and columns inputs or moves."""
    size = len(values)
    # Against the move that is best on average, what all moves share has gone.
    gaps = losses - losses[:, [losses.mean(axis=0).argmin()]]
    bases = [_polynomials(column) for column in values.T]
    explained = [-np.square(basis.T @ gaps).sum() for basis in bases]
    room = size // (_DRAWS_A_TERM * _DEGREE) * independent
    controls = np.argsort(explained, kind="stable")[:room].tolist()
    signs = np.random.default_rng([seed, 0, 1]).choice([-1.0, 1.0], (_REFITS, size))
    for k, column in enumerate(values.T):
        own = _spline(column)
        design = np.column_stack([own, *(bases[j] for j in controls if j != k)])
        solver = np.linalg.inv(design.T @ design + _RIDGE * np.eye(design.shape[1])) @ design.T
        terms, width = solver @ gaps, own.shape[1]
        residuals = (gaps - design @ terms) * np.sqrt(size / (size - design.shape[1]))
        worth = _worth(own, terms[:width])
        refits = [_worth(own, terms[:width] + solver[:width] * row @ residuals) for row in signs]
        # Noise can only seem to be information, so the refits overstate as the fit itself does.
        yield worth, float(np.quantile(np.abs(np.array(refits) - worth), CONFIDENCE))


def _spline(column: Floats) -> Floats:
    """A basis for broken lines, since a loss has corners where a later decision changes."""
    knots = np.unique(np.quantile(column, np.linspace(0, 1, round(len(column) ** (1 / 3)) + 1)))
    return np.column_stack([np.interp(column, knots, peak) for peak in np.eye(len(knots))])


def _polynomials(column: Floats) -> Floats:
    """Orthonormal over the sample, and with mean 0."""
    scaled = (column - column.mean()) / (np.ptp(column) or 1.0)
    return np.linalg.qr(np.vander(scaled, _DEGREE + 1, increasing=True))[0][:, 1:]


def _worth(basis: Floats, terms: Floats) -> float:
    means = terms.T @ basis.T
    return float(means.mean(axis=1).min() - means.min(axis=0).mean())
