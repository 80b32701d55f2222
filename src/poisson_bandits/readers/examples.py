"""The scenarios that ship with the package. Each file opens with a one-line comment."""

from pathlib import Path

from poisson_bandits.model.checks import unknown

PREFIX = "example:"
_FOLDER = Path(__file__).parents[1] / "scenarios"


def examples() -> dict[str, str]:
    """The name and one-line summary of each shipped example. Load one as ``"example:NAME"``."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        for path in sorted(_FOLDER.glob("*.toml"), key=lambda path: path.stem)
    }


def example_path(name: str) -> Path:
    if name not in examples():
        raise unknown("example", name, examples())
    return _FOLDER / f"{name}.toml"
