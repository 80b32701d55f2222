"""Every check, every remark and every figure, in one run."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.result import Result
from poisson_bandits.model.text import figure, listing, table
from poisson_bandits.paper import games, one_safe, two_risky
from poisson_bandits.paper.check import Outcome
from poisson_bandits.paper.remarks import REMARKS, Finding
from poisson_bandits.progress import Progress, tracking

CHECKS = (*two_risky.GENERAL_CHECKS, *one_safe.CHECKS, *two_risky.CHECKS, *games.CHECKS)


@dataclass(frozen=True)
class Reproduction(Result):
    """How each check went, what each remark's example showed, and the files written."""

    seed: int
    checks: tuple[Outcome, ...]
    remarks: tuple[Finding, ...]
    files: tuple[Path, ...]

    @property
    def passed(self) -> bool:
        return all(c.passed for c in self.checks) and all(r.confirmed for r in self.remarks)

    def __str__(self) -> str:
        checks = [("Result", "What was checked", "Cases", "Worst", "Allowed", "Verdict")]
        for c in self.checks:
            numbers = f"{c.cases:5}", figure(c.worst_discrepancy, 2), figure(c.allowed)
            checks.append((c.result, c.checked, *numbers, "holds" if c.passed else "FAILS"))
        refuted = [r for r in self.remarks if not r.condition]
        qualified = [r for r in self.remarks if r.condition]
        failures = [
            f"{c.result} fails at {', '.join(f'{k}={v}' for k, v in c.counterexample.items())}"
            for c in self.checks
            if c.counterexample
        ]
        summary = (
            f"{sum(c.passed for c in self.checks)} of {len(self.checks)} checks hold, over "
            f"{sum(c.cases for c in self.checks):,} cases (seed {self.seed}). "
            f"Confirmed: {_confirmed(refuted)} counterexamples to remarks in the text, and "
            f"{_confirmed(qualified)} cases that call for a further condition."
        )
        if self.files:
            names = listing(list(dict.fromkeys(path.stem for path in self.files)))
            summary += f"\nIn {self.files[0].parent}, as PDF, PNG and CSV: {names}."
        parts = [
            f"{table(checks, indent='')}\nThe gain is the value of disentanglement. "
            "Worst is the largest discrepancy; where 0 is allowed, it counts violations.",
            _section("Remarks that fail as stated", refuted),
            _section("Statements that hold under a further condition", qualified),
            "\n".join(failures),
            summary,
        ]
        return "\n\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self), "files": list(map(str, self.files))}


def _confirmed(findings: list[Finding]) -> str:
    return f"{sum(finding.confirmed for finding in findings)} of {len(findings)}"


def _section(title: str, findings: list[Finding]) -> str:
    rows = []
    for f in findings:
        rows += [(f.place, f"{f.says}.")]
        rows += [("", f"  That holds if {f.condition}.")] if f.condition else []
        lead = "In a case without it," if f.condition else "But"
        rows += [("", f"  {lead if f.confirmed else 'NOT CONFIRMED:'} {f.found}.")]
    return f"{title}\n{table(rows)}" if rows else ""


def reproduce(
    out: str | os.PathLike[str] | None = None, *, seed: int = 0, progress: Progress = None
) -> Reproduction:
    """Check the paper's results and, given a folder, draw its figures there."""
    seed = count(seed, "seed", low=0)
    with tracking(progress, "Reproducing the paper") as report:
        # Figures come first, so that a folder that cannot be written is refused early.
        files = () if out is None else draw_figures(Path(out))
        outcomes = []
        for done, check in enumerate(CHECKS, 1):
            report(done / (len(CHECKS) + 1))
            outcomes.append(check.run(seed))
        findings = tuple(remark.run() for remark in REMARKS)
    return Reproduction(seed, tuple(outcomes), findings, files)


def draw_figures(folder: Path) -> tuple[Path, ...]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {str(folder)!r}: {error.strerror}. "
            "Give a folder that you may write to."
        ) from None

    from poisson_bandits.paper.figures import FIGURES
    from poisson_bandits.views.files import save_figure, write_csv

    files = []
    for name, draw in FIGURES.items():
        drawing, rows = draw()
        pdf, png, csv = (folder / f"{name}.{suffix}" for suffix in ("pdf", "png", "csv"))
        save_figure(drawing, pdf)
        save_figure(drawing, png)
        write_csv(csv, rows)
        files += [pdf, png, csv]
    return tuple(files)
