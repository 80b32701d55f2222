"""A user's policy: a Python function from beliefs to an action and how long to hold it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics, Options
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.checks import InputError, number, unknown
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.policies.action import Action
from poisson_bandits.policies.policy import Policy

_SLACK = 1e-9


class Beliefs(dict[str, float]):
    """Each project's probability of being good, with the rest of the state as attributes.

    Attributes:
        time: The time since the start.
        running: The names of the projects that are being run.
        results: For each project with studies, ``"pass"`` or ``"fail"`` for each so far.
        under_way: For each study under way, the time until its result, by its project's name.
        may_run: The names of the projects that can be run now.
        may_study: The names of those that have a dated study to start or to go on with.
    """

    time: float
    running: tuple[str, ...]
    results: dict[str, tuple[str, ...]]
    under_way: dict[str, float]
    may_run: tuple[str, ...]
    may_study: tuple[str, ...]
    _held_back: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        """Those that were held back are noticed when they are read."""
        if name not in vars(self).get("_held_back", ()):
            raise AttributeError(f"The beliefs have no attribute {name!r}.")
        self._read = True
        return self._held_back[name]


Decide = Callable[[Beliefs], tuple[Action, float]]


class Custom(Policy):
    """Calls the function once for each distinct state, and checks what it returns.

    Under the classic terms states with the same beliefs are one, until it looks at their past.
    """

    negligible = 1e-7
    compiled = False

    def __init__(self, dynamics: Dynamics, decide: Decide) -> None:
        super().__init__(dynamics)
        self._decide, self.stationary = decide, dynamics.problem.terms <= CLASSIC
        self._columns = {name: z for z, name in enumerate(dynamics.names)}

    def act(self, state: State) -> Segments:
        dynamics, projects = self.dynamics, self.dynamics.projects
        in_doubt = (state.verdicts == OPEN) & np.isfinite(projects["log_odds"])
        drifts = in_doubt & (projects["good_rate"] != projects["bad_rate"])
        seen = (
            np.hstack([state.attention * drifts, state.verdicts])
            if self.stationary
            else state.fingerprints()
        )
        _, distinct, which = np.unique(seen, axis=0, return_index=True, return_inverse=True)
        everything, state = state, state.rows(distinct)
        (good, _), options = dynamics.chances(state), dynamics.options(state)
        # Only a verdict gives a belief of exactly 0 or 1.
        good = np.where(in_doubt[distinct], good.clip(1e-300, math.nextafter(1, 0)), good)
        segments = Segments.blank(*good.shape)
        for k in range(state.size):
            own = Options(*(part[k] for part in options))
            beliefs = self._beliefs(good[k], state.standings[k], state.time[k], own)
            answer = self._decide(beliefs)
            if self.stationary and "_read" in vars(beliefs):
                self.stationary = False
                return self.act(everything)
            try:
                segments.holds[k] = self._read(
                    answer, state.standings[k], own, segments.exploit[k], segments.free[k]
                )
            except InputError as error:
                raise InputError(
                    f"The policy, at beliefs {dynamics.by_name(good[k])}: {error}"
                ) from None
        if self.stationary:  # where no belief moves, it would be asked the same again
            moving = (dynamics.attention(segments) > 0) & drifts[distinct]
            segments.holds[~moving.any(axis=1)] = math.inf
        return segments.rows(which.ravel())

    def _beliefs(self, good: Floats, standings: Records, time: float, options: Options) -> Beliefs:
        dynamics, names = self.dynamics, self.dynamics.with_shares
        beliefs = Beliefs(dynamics.by_name(good))
        beliefs._held_back = {"time": float(time), "running": names(standings["running"])}
        beliefs.may_run, beliefs.may_study = names(options.may_run), names(options.has_study)
        beliefs.results, beliefs.under_way = {}, {}
        if dynamics.dated:
            beliefs.results = dynamics.results(standings)
            left = dynamics.by_name(options.time_to_result)
            beliefs.under_way = {name: time for name, time in left.items() if time < math.inf}
        return beliefs

    def _read(
        self, answer: object, standings: Records, options: Options, exploit: Floats, free: Floats
    ) -> float:
        """Check an answer, fill in its shares and return its hold."""
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], Action)):
            raise InputError(f"it returned {answer!r}. Return (Action(exploit, explore), hold).")
        (action, hold), model = answer, self.dynamics.model
        invested = self._shares(action.exploit, "exploit")
        attended = self._shares(action.explore, "explore")
        total = sum(invested.values())
        if model.run_slots == 1 and abs(total - 1) > _SLACK:
            raise InputError(f"exploit is {invested}. Its shares must sum to 1.")
        if total > model.run_slots + _SLACK:
            raise InputError(
                f"exploit is {invested}. Its shares must sum to at most {model.run_slots}."
            )
        for name, share in attended.items():
            free[self._columns[name]] = share
        for name, share in invested.items():
            z, tied = self._columns[name], model.entanglement * share
            if share and not options.may_run[z]:
                raise InputError(f"it runs {name!r}, which needs proof. Wait for good news.")
            if free[z] < tied - _SLACK:
                raise InputError(
                    f"explore gives {name!r} {free[z]:g}, but entanglement ties {tied:g} of "
                    "attention to it while it is run, even once it is known. Give at least that."
                )
            exploit[z], free[z] = share, free[z] - tied if free[z] > tied + _SLACK else 0.0
        piloted = sum(
            self._is_pilot(z, standings, options, exploit, free) for z in free.nonzero()[0].tolist()
        )
        spare = 1 - model.entanglement
        if free.sum() - piloted > spare * model.study_slots + _SLACK or free.max() > spare + _SLACK:
            most = spare * model.study_slots + model.entanglement * total + piloted
            raise InputError(
                f"explore is {attended}. Its shares must sum to at most {most:g}"
                + f", and none may have over {spare:g} that is not tied" * (0 < spare < 1 < most)
                + "."
            )
        remedy = "Give a time above 0, or math.inf to hold it until news."
        return math.inf if hold == math.inf else number(hold, "hold", remedy, low=1e-300)

    def _is_pilot(
        self, z: int, standings: Records, options: Options, exploit: Floats, free: Floats
    ) -> bool:
        """Also checks that a dated study which gets attention can have it."""
        model, name = self.dynamics.model, self.dynamics.names[z]
        if not model.projects[z]["stages"]:
            return False
        if not options.has_study[z]:
            raise InputError(f"it studies {name!r}, which has no study left. See may_study.")
        if free[z] != 1:
            raise InputError(f"explore gives {name!r} {free[z]:g}. A dated study takes 1, or 0.")
        pilot = bool(model.studies[z, standings[z]["stage"]]["pilot"])
        if pilot and exploit[z] != 1:
            raise InputError(f"it studies {name!r} by a pilot without running it. Run it too.")
        return pilot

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
