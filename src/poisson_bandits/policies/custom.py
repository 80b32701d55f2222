"""A user's policy: a Python function from beliefs to an action and how long to hold it."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, number, unknown
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import Action, by_name
from poisson_bandits.policies.policy import Policy, Segments, chances

Decide = Callable[[dict[str, float]], tuple[Action, float]]

_SLACK = 1e-9


class Custom(Policy):
    """Calls the function once for each distinct state, and checks what it returns."""

    negligible = 1e-7
    compiled = False

    def __init__(self, problem: Problem, decide: Decide) -> None:
        super().__init__(problem.arrays)
        self._problem, self._decide = problem, decide
        self._columns = {name: z for z, name in enumerate(self.arrays.names)}

    @property
    def watched(self) -> list[int]:
        ranked = enumerate(self.arrays.ranked)
        return [z for z, p in ranked if p.uncertain and p.good_rate + p.bad_rate > 0]

    def act(self, states: Floats) -> Segments:
        arrays, projects = self.arrays, self.arrays.projects
        drifts = (projects["good_rate"] != projects["bad_rate"]) & np.isfinite(projects["log_odds"])
        distinct, which = np.unique(
            np.where(drifts | np.isinf(states), states, 0.0), axis=0, return_inverse=True
        )
        good, _ = chances(arrays, distinct)
        # Only a verdict gives a belief of exactly 0 or 1.
        in_doubt = np.isfinite(distinct) & np.isfinite(projects["log_odds"])
        good = np.where(in_doubt, good.clip(1e-300, math.nextafter(1, 0)), good)
        segments = Segments.blank(*distinct.shape)
        for row, beliefs in enumerate(good):
            named = by_name(self._problem, beliefs)
            answer = self._decide(dict(named))
            try:
                segments.holds[row] = self._read(answer, named, *segments.rows(row)[:2])
            except InputError as error:
                raise InputError(f"The policy, at beliefs {named}: {error}") from None
        moving = (segments.attention(arrays.entanglement) > 0) & in_doubt & drifts
        segments.holds[~moving.any(axis=1)] = math.inf  # it would be asked the same again
        return segments.rows(which.ravel())

    def _read(
        self, answer: object, beliefs: dict[str, float], exploit: Floats, free: Floats
    ) -> float:
        """Check an answer, fill in its shares and return its hold."""
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], Action)):
            raise InputError(f"it returned {answer!r}. Return (Action(exploit, explore), hold).")
        action, hold = answer
        invested, attended = (
            self._shares(action.exploit, "exploit"),
            self._shares(action.explore, "explore"),
        )
        if abs(sum(invested.values()) - 1) > _SLACK:
            raise InputError(f"exploit is {invested}. Its shares must sum to 1.")
        if sum(attended.values()) > 1 + _SLACK:
            raise InputError(f"explore is {attended}. Its shares must sum to at most 1.")
        for name, share in attended.items():
            free[self._columns[name]] = share
        for name, share in invested.items():
            z, tied = self._columns[name], self.arrays.entanglement * share
            if share and self.arrays.ranked[z].needs_proof and beliefs[name] < 1:
                raise InputError(f"it runs {name!r}, which needs proof. Wait for good news.")
            if free[z] < tied - _SLACK:
                raise InputError(
                    f"explore gives {name!r} {free[z]:g}, but entanglement ties {tied:g} of "
                    "attention to it while it is run, even once it is known. Give at least that."
                )
            exploit[z], free[z] = share, free[z] - tied if free[z] > tied + _SLACK else 0.0
        remedy = "Give a time above 0, or math.inf to hold it until news."
        return math.inf if hold == math.inf else number(hold, "hold", remedy, low=1e-300)

    def _shares(self, shares: object, field: str) -> dict[str, float]:
        if not isinstance(shares, Mapping):
            raise InputError(f"{field} is {shares!r}. Give a dict from project names to shares.")
        for name in shares.keys() - self._columns.keys():
            raise unknown("project", name, self._columns)
        remedy = "Give a share from 0 to 1."
        return {
            name: number(share, f"{field}[{name!r}]", remedy, low=0, high=1 + _SLACK)
            for name, share in shares.items()
        }
