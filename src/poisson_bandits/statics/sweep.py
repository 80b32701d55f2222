"""``sweep``: a solver over a grid of parameters."""

import contextlib
import math
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from typing import Any

import numpy as np
import xarray as xr

from poisson_bandits.model.arrays import Integers
from poisson_bandits.model.checks import InputError, count, unknown
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.version import __version__
from poisson_bandits.model.writing import to_toml
from poisson_bandits.progress import Progress, Report, thread_count, tracking
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics import bulk
from poisson_bandits.statics.cells import (
    FAILURE,
    SOLUTION_OUTPUTS,
    Axis,
    Columns,
    Job,
    Outputs,
    read_axes,
    reason,
)
from poisson_bandits.statics.netcdf import Dataset


class SweepWarning(UserWarning):
    """Some cells of a sweep failed."""


def sweep(
    problem: Problem | Callable[..., Problem],
    over: Mapping[Any, Iterable[Any]],
    *,
    outputs: Outputs = None,
    solver: Callable[..., Any] = solve,
    executor: Executor | None = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> xr.Dataset:
    """Solve a problem for every combination of some values.

    Args:
        problem: The problem, or a function that builds one from the swept values, as keywords.
        over: The values of each dimension. A key is a setting, a field such as ``"H.prior"``, or
            an option of the solver such as ``"agents"`` or ``"observer_rewards.H"``. A tuple of
            keys gives them all the same value.
        outputs: Names, or a function of the solver's result that returns outputs by name. For
            ``solve`` the names are ``value`` and ``error`` (the default), ``npv``, ``stake``,
            ``method``, ``cutoff``, ``run``, ``investigate``, ``tied``, ``switch_time`` and
            ``switch_time_error``. For other solvers they are the result's attributes.
        solver: Such as ``solve_team`` or ``solve_agency``.
        executor: Where to run the cells that have no closed form; by default on threads here.
        batch_size: The cells sent at a time; by default half the square root of their number.
        threads: By default, one a core. The answer does not depend on it.
        progress: As for ``solve``.
        options: Passed to the solver, such as ``tol`` or ``agents``.

    Returns:
        A variable for each output, and ``failure``: why a cell has no answer, or else ``""``.
        Its ``attrs`` record the ``problem``, as a scenario file's text, with ``tol`` and the
        package's ``version``.

    Warns:
        SweepWarning: If some cells fail. If all do, ``InputError`` is raised.
    """
    axes, threads = read_axes(over), thread_count(threads)
    if outputs is not None and not callable(outputs):
        outputs = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        for name in outputs:
            if solver is solve and name not in SOLUTION_OUTPUTS:
                raise unknown("output", name, SOLUTION_OUTPUTS)
    if batch_size is not None:
        count(batch_size, "batch_size")
    job = Job(problem, [axis.keys for axis in axes], solver, options, outputs)
    job.check()

    shape = [len(axis.values) for axis in axes]
    with tracking(progress, "Sweeping") as report:
        columns, left = _in_bulk(job, axes, threads, report)
        failures = np.full(math.prod(shape), "", object)
        done, size = 0, batch_size or math.ceil(math.sqrt(len(left)) / 2) or 1
        with contextlib.closing(_batches(job, axes, left, size, executor, threads)) as batches:
            for cells, found in batches:
                if FAILURE in found:
                    failures[cells] = [why or "" for why in found.pop(FAILURE)]
                _store(columns, cells, found, len(failures))
                done += len(cells)
                report(done / len(left))
        report(1.0)
    failed = left[failures[left] != ""]
    if len(failed):
        _complain(axes, failed, failures)

    for column in columns.values():
        if column.dtype == object:
            column[[x is None or (isinstance(x, float) and x != x) for x in column]] = ""
    dims = [axis.name for axis in axes]
    return Dataset(
        {
            f"{name}_output" if name in dims else name: (dims, column.reshape(shape))
            for name, column in (columns | {FAILURE: failures}).items()
        },
        coords={axis.name: axis.values for axis in axes},
        attrs=_record(problem, solver, options),
    )


def _record(
    problem: Problem | Callable[..., Problem], solver: Callable[..., Any], options: dict[str, Any]
) -> dict[str, Any]:
    """What it takes to run the sweep again, in values that netCDF can hold."""

    def named(function: object) -> str:
        return str(getattr(function, "__name__", type(function).__name__))

    others = {key: value for key, value in options.items() if key != "tol" and value is not None}
    record = {
        "problem": to_toml(problem) if isinstance(problem, Problem) else named(problem),
        "solver": named(solver),
        "tol": options.get("tol") or "default",
        "options": others and repr(others),
        "version": __version__,
        **{key: getattr(problem, key, None) for key in ("note", "time_unit")},
    }
    return {key: value for key, value in record.items() if value}


def _in_bulk(job: Job, axes: list[Axis], threads: int, report: Report) -> tuple[Columns, Integers]:
    """The outputs that the closed forms give, and the cells that are left."""
    names = job.outputs or ("value", "error")
    options = {key: value for key, value in job.options.items() if value is not None}
    tol = options.pop("tol", math.inf)
    if (
        isinstance(job.problem, Problem)
        and job.solver is solve
        and not callable(names)
        and set(names) <= set(bulk.OUTPUTS)
        and not options
        and isinstance(tol, float)
        and tol > 0
        and (rows := bulk.closed_forms(job.problem, axes, threads, report)) is not None
    ):
        found = dict(zip(bulk.OUTPUTS, rows, strict=True))
        left = np.isnan(found["value"])
        if tol < math.inf:
            left |= found["error"] > np.maximum(tol * found["stake"], 1e-9 * abs(found["value"]))
        cells = np.flatnonzero(left)
        rows[:, cells] = math.nan
        return {name: found[name] for name in names}, cells
    return {}, np.arange(math.prod(len(axis.values) for axis in axes))


def _batches(
    job: Job, axes: list[Axis], left: Integers, size: int, executor: Executor | None, threads: int
) -> Generator[tuple[Integers, Columns]]:
    """Each batch's cells and outputs, as it finishes. A batch that is lost fails as a whole."""
    shape, stopped = [len(axis.values) for axis in axes], threading.Event()
    futures: dict[Future[Columns], Integers] = {}
    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(threads) as pool:
        try:
            for start in range(0, len(left), size):
                cells = left[start : start + size]
                indices = np.unravel_index(cells, shape)
                values = [axis.values[index] for axis, index in zip(axes, indices, strict=True)]
                try:
                    futures[pool.submit(job.run, values, None if executor else stopped)] = cells
                except Exception as error:
                    yield _lost(cells, error)
            for future in as_completed(futures):
                cells = futures.pop(future)
                try:
                    yield cells, future.result()
                except Exception as error:
                    yield _lost(cells, error)
        finally:
            stopped.set()
            for future in futures:
                future.cancel()


def _lost(cells: Integers, error: Exception) -> tuple[Integers, Columns]:
    return cells, {FAILURE: np.full(len(cells), f"The executor lost it. {reason(error)}", object)}


def _store(columns: Columns, cells: Integers, found: Columns, size: int) -> None:
    for name, entries in found.items():
        if name not in columns:
            columns[name] = np.full(size, math.nan)
        if entries.dtype == object:
            columns[name] = columns[name].astype(object, copy=False)
        columns[name][cells] = entries


def _complain(axes: list[Axis], failed: Integers, failures: np.ndarray) -> None:
    index = np.unravel_index(failed[0], [len(axis.values) for axis in axes])
    where = ", ".join(f"{a.name}={a.values[k]}" for a, k in zip(axes, index, strict=True))
    first = f"The first, at {where}: {failures[failed[0]]}"
    if len(failed) == len(failures):
        raise InputError(f"Every cell of the sweep failed. {first}")
    counted = f"{len(failed):,} of {len(failures):,} cells failed; {FAILURE!r} has each reason."
    warnings.warn(f"{counted} {first}", SweepWarning, stacklevel=3)
