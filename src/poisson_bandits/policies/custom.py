"""A user's policy: a Python function from beliefs to an action and how long to hold it."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, number, unknown
from poisson_bandits.policies.action import Action
from poisson_bandits.policies.policy import Policy

Decide = Callable[[dict[str, float]], tuple[Action, float]]

_SLACK = 1e-9


class Custom(Policy):
    """Calls the function once for each distinct state, and checks what it returns."""

    negligible = 1e-7
    compiled = False

    def __init__(self, dynamics: Dynamics, decide: Decide) -> None:
        super().__init__(dynamics)
        self._decide = decide
        self._columns = {name: z for z, name in enumerate(dynamics.names)}

    def act(self, state: State) -> Segments:
        dynamics, projects = self.dynamics, self.dynamics.projects
        in_doubt = (state.verdicts == OPEN) & np.isfinite(projects["log_odds"])
        drifts = in_doubt & (projects["good_rate"] != projects["bad_rate"])
        seen = np.hstack([state.attention * drifts, state.verdicts])
        _, distinct, which = np.unique(seen, axis=0, return_index=True, return_inverse=True)
        good, _ = dynamics.chances(state.rows(distinct))
        # Only a verdict gives a belief of exactly 0 or 1.
        good = np.where(in_doubt[distinct], good.clip(1e-300, math.nextafter(1, 0)), good)
        segments = Segments.blank(*good.shape)
        for k, beliefs in enumerate(good):
            named = dynamics.by_name(beliefs)
            answer = self._decide(dict(named))
            try:
                segments.holds[k] = self._read(answer, named, segments.exploit[k], segments.free[k])
            except InputError as error:
                raise InputError(f"The policy, at beliefs {named}: {error}") from None
        moving = (dynamics.attention(segments) > 0) & drifts[distinct]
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
            z, tied = self._columns[name], self.dynamics.entanglement * share
            if share and self.dynamics.projects[z]["needs_proof"] and beliefs[name] < 1:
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
