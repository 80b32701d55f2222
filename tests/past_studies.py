"""Simulated past studies, and a slow fit that shares nothing with the fast one."""

import numpy as np
from scipy.optimize import minimize


def random_news(rng, size, prior, good_rate, bad_rate, stop):
    """Rows of studies that end at ``stop``, which is a time or a range of times."""
    good = rng.random(size) < prior
    due = rng.exponential(size=size) / np.maximum(np.where(good, good_rate, bad_rate), 1e-30)
    stops = rng.uniform(np.min(stop), np.max(stop), size)
    verdicts = np.where(due > stops, "", np.where(good, "good", "bad"))
    return rows(np.minimum(due, stops), verdicts)


def dated(rng, size, chance, passes_at, fails_at, stop, **more):
    """Rows of studies that take within about 10% of their date, and stop at random."""
    passed = rng.random(size) < chance
    due = np.where(passed, passes_at, fails_at) * rng.normal(1, 0.1, size)
    stops = rng.uniform(0, stop, size)
    verdicts = np.where(due > stops, "", np.where(passed, "pass", "fail"))
    return rows(np.minimum(due, stops), verdicts, **more)


def rows(durations, verdicts, **more):
    pairs = zip(durations, verdicts, strict=True)
    return [{"duration": float(time), "verdict": str(word), **more} for time, word in pairs]


def log_likelihood(studies, prior, good_rate, bad_rate):
    """Study by study, for arrays of the three."""
    times = np.array([row["duration"] for row in studies])
    verdicts = np.array([row["verdict"] for row in studies])
    p, g, b = (np.asarray(value)[..., None] for value in (prior, good_rate, bad_rate))
    good, bad = p * np.exp(-g * times), (1 - p) * np.exp(-b * times)
    each = np.where(verdicts == "good", g * good, np.where(verdicts == "bad", b * bad, good + bad))
    return np.log(np.maximum(each, 1e-300)).sum(axis=-1)


def highest(studies, **held):
    """The greatest log-likelihood with some values held: the best of a grid, polished."""
    free = [name for name in ("prior", "good_rate", "bad_rate") if name not in held]

    def height(point):
        values = {
            name: np.sin(x) ** 2 if name == "prior" else x**2
            for name, x in zip(free, point, strict=True)
        }
        return log_likelihood(studies, **values, **held)

    axes = [np.linspace(0, np.pi / 2, 24) if name == "prior" else _ROOTS for name in free]
    grid = np.array(np.meshgrid(*axes)).reshape(len(free), -1)
    start = grid[:, height(grid).argmax()]
    return -minimize(lambda point: -height(point), start, method="Nelder-Mead").fun


_ROOTS = np.sqrt(np.geomspace(1e-3, 100, 24))
