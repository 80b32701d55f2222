"""The compiled code under threads, after a fork, without a cache, and after an edit."""

import ast
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import cases
import pytest

import poisson_bandits as pb

PROBLEMS = [reference.problem for reference in cases.references("two", "three", "four")[::9]]
PROBE = """
from poisson_bandits.compiled import kernel
from poisson_bandits.formulas.one_safe import probability

@kernel
def probe(x):
    return probability(x)

print(probe(0.0), sum(probe.stats.cache_hits.values()))
"""


def account(problem):
    solution = pb.solve(problem, threads=2)
    return str(solution), pb.simulate(problem, solution, paths=2000).mean


def test_threads_and_forked_workers_give_the_same_answers():
    expected = list(map(account, PROBLEMS))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(account, PROBLEMS)) == expected
    if "fork" in multiprocessing.get_all_start_methods():
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as workers:
            assert list(workers.map(account, PROBLEMS)) == expected


@pytest.fixture
def copy(tmp_path):
    package = tmp_path / "poisson_bandits"
    shutil.copytree(Path(pb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "probe.py").write_text(PROBE)
    return package


def probe(package, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-m", "poisson_bandits.probe"]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert not done.stderr
    return done.stdout.split()


def test_an_edit_to_a_callee_in_another_file_is_never_served_from_the_cache(copy):
    assert probe(copy) == ["0.5", "0"]
    assert probe(copy) == ["0.5", "1"]
    formulas = copy / "model" / "odds.py"
    formulas.write_text(formulas.read_text().replace("/ (1.0 + odds)", "/ (3.00 + odds)"))
    assert probe(copy) == ["0.25", "0"]


def test_kernels_run_where_no_cache_can_be_written(copy):
    # A file in a folder's place stops even the superuser, whom permissions do not.
    blocked = copy / "__pycache__"
    blocked.write_text("")
    for _ in range(2):
        assert probe(copy, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["0.5", "0"]


def test_every_constant_in_a_kernel_comes_from_a_file_that_the_cache_watches():
    root = Path(pb.__file__).parent
    sources = {path: path.read_text(encoding="utf-8") for path in root.rglob("*.py")}
    for path, source in sources.items():
        tree, unwatched = ast.parse(source), set()
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("poisson_bandits."):
                origin = sources.get(root.joinpath(*node.module.split(".")[1:]).with_suffix(".py"))
                if origin and "poisson_bandits.compiled" not in origin:
                    unwatched |= {alias.asname or alias.name for alias in node.names}
        for node in ast.walk(tree):
            marks = {ast.unparse(mark) for mark in getattr(node, "decorator_list", ())}
            if marks & {"kernel", "allocating_kernel", "formula"}:
                names = {
                    n.id for line in node.body for n in ast.walk(line) if isinstance(n, ast.Name)
                }
                assert not names & unwatched, f"{path.name}: {node.name}"
