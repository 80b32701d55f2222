"""The expected value of partial perfect information, from one sample of losses.

With L_m what move m loses, to learn input x alone before moving is worth

    min over m of E[L_m]  -  E[min over m of E[L_m | x]].

The inner means come from a regression on polynomials in x, after Strong, Oakley and Brennan (2014).
If the inputs are independent, the others' polynomials are in the regression too, where they take
out noise. The error comes from fitting again with the residuals' signs flipped at random.
"""

from collections.abc import Iterator

import numpy as np

from poisson_bandits.model.arrays import Floats

CONFIDENCE = 0.95
_DEGREE = 4
_DRAWS_A_TERM = 8  # with fewer, more terms would add more noise than they take out
_REFITS = 100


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
    for k, basis in enumerate(bases):
        own = np.column_stack([np.ones(size), basis])
        design = np.column_stack([own, *(bases[j] for j in controls if j != k)])
        solver = np.linalg.pinv(design.T @ design, hermitian=True) @ design.T
        terms, width = solver @ gaps, own.shape[1]
        residuals = (gaps - design @ terms) * np.sqrt(size / (size - design.shape[1]))
        worth = _worth(own @ terms[:width])
        shifts = (signs[:, None] * solver[:width]) @ residuals
        refits = np.array([_worth(own @ (terms[:width] + shift)) for shift in shifts])
        # Noise can only seem to be information, so the refits overstate as the fit itself does.
        yield worth, float(np.quantile(np.abs(refits - worth), CONFIDENCE))


def _polynomials(column: Floats) -> Floats:
    """Orthonormal over the sample, and with mean 0."""
    scaled = (column - column.mean()) / (np.ptp(column) or 1.0)
    return np.linalg.qr(np.vander(scaled, _DEGREE + 1, increasing=True))[0][:, 1:]


def _worth(means: Floats) -> float:
    return float(means.mean(axis=0).min() - means.min(axis=1).mean())
