"""The paper's problems, and the ranges from which checks draw them. L always pays 1 if good."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project

Row = tuple[float, float, float, float]
"""A prior, a reward, a good rate and a bad rate."""

SAFE: Row = (1, 1, 0, 0)


def project(name: str, row: Row) -> Project:
    return Project(name, prior=row[0], reward=row[1], good_rate=row[2], bad_rate=row[3])


def pair(low: Row, high: Row, r: float = 1, alpha: float = 0) -> Problem:
    return Problem([project("L", low), project("H", high)], discount_rate=r, entanglement=alpha)


def rates(news: str, rate: float, slower: float) -> tuple[float, float]:
    """The good and bad rates, where the other verdict comes at the share ``slower`` of ``rate``."""
    return (rate, slower * rate) if news == "good" else (slower * rate, rate)


def fastest(risky: Project) -> float:
    return max(risky.good_rate, risky.bad_rate)


def favourite_first(problem: Problem) -> list[Project]:
    return sorted(problem.projects, key=lambda p: -p.expected_reward)


@dataclass(frozen=True)
class Family:
    """The problems of which a result speaks, as ``find_counterexample`` takes them."""

    build: Callable[..., Problem]
    ranges: Mapping[str, Any]
    where: Callable[[Problem], bool] | None = None

    def but(self, where: Callable[[Problem], bool] | None = None, **ranges: Any) -> Self:
        return replace(self, ranges={**self.ranges, **ranges}, where=where or self.where)


def _one_safe(
    prior: float, reward: float, news: str, rate: float, slower: float, r: float, alpha: float
) -> Problem:
    return pair(SAFE, (prior, reward, *rates(news, rate, slower)), r, alpha)


def _two_risky(reward: float, news: str, r: float, alpha: float, **of: float) -> Problem:
    low, high = (rates(news, of[f"rate_{z}"], of[f"slower_{z}"]) for z in "LH")
    return pair((of["L_prior"], 1, *low), (of["H_prior"], reward, *high), r, alpha)


_SHARED = {"reward": (1.2, 4), "news": {"good", "bad"}, "r": (0.2, 3), "alpha": 0}
_SLOWER = {0, 0.25, 0.5, 0.75}

PURE_NEWS = Family(_one_safe, _SHARED | {"prior": (0.05, 0.95), "rate": (0.3, 5), "slower": 0})
TWO_RISKY = Family(
    _two_risky,
    _SHARED
    | {"L_prior": (0.1, 0.9), "rate_L": (0.3, 5), "slower_L": _SLOWER}
    | {"H_prior": (0.1, 0.7), "rate_H": (0.3, 5), "slower_H": _SLOWER},
)
