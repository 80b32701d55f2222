"""Imports point one way."""

import ast
import re
from pathlib import Path

import poisson_bandits as pb

ROOT = Path(pb.__file__).parent
# Each may import only from those before it.
LAYERS = [
    *("compiled", "model", "progress", "dynamics", "formulas", "policies", "evaluation", "solvers"),
    *("games", "statics", "advice", "fitting", "readers", "views", "paper", "app", "cli"),
    "__main__",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_layer_imports_a_later_one():
    for path in set(ROOT.rglob("*.py")) - {ROOT / "__init__.py"}:
        layer = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for name in imports(path):
            package, _, rest = name.partition(".")
            if package == "poisson_bandits":
                # The public names stand for everything up to the views.
                used = rest.partition(".")[0] if rest.partition(".")[0] in LAYERS else "paper"
                assert LAYERS.index(used) <= LAYERS.index(layer), f"{path} imports {name}"


def test_every_public_name_loads_and_is_documented():
    reference = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    for name in pb.__all__:
        assert getattr(pb, name).__doc__, name
        assert re.search(rf"(::: poisson_bandits|`pb)\.{name}\b", reference), name
