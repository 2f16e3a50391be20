"""Checking packages."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from ...connectors.names import counted
from ...packages.dtsx.isolation import Unreadable
from ..outline import Outline
from ..scan import Options, Paths, each_path, loader_for
from .baseline import Baseline
from .expressions import expression_findings
from .findings import Finding
from .loops import loop_findings
from .structure import structure_findings

SPECULATIVE = ("may-truncate",)  # true of most casts that are written on purpose


@dataclass(frozen=True)
class CheckReport:
    findings: list[Finding]
    passed: bool
    packages: int  # that were read
    unreadable: int
    accepted: int  # the findings that the baseline has

    @property
    def summary(self) -> str:
        errors = sum(finding.severity == "error" for finding in self.findings)
        counts = f"{counted(errors, 'error')} and {counted(len(self.findings) - errors, 'warning')}"
        parts = [f"{counts} in {counted(self.packages, 'package')}"]
        if self.accepted:
            parts.append(f"{self.accepted:,} more in the baseline")
        if self.unreadable:
            parts.append(f"{counted(self.unreadable, 'file')} could not be read")
        return "; ".join(parts)


def check_packages(
    paths: Paths,
    *,
    all: bool = False,
    strict: bool = False,
    ignore: Collection[str] = (),
    baseline: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> CheckReport:
    """Check the packages at or under `paths`. An error or a file that cannot be read fails.

    `all` adds the casts that only might truncate, and `strict` fails on a warning too. The codes
    of `ignore` are left out, and so is what an earlier report's JSON, the `baseline`, has.
    """
    accepted = Baseline(Path(baseline)) if baseline is not None else None
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    ignored |= set(() if all else SPECULATIVE)
    found: dict[Finding, None] = {}  # a project's files are met with each of its packages
    unreadable, read = set(), 0
    for outcome in loader_for(options).each(each_path(paths), lambda p: findings_of(Outline(p))):
        if isinstance(outcome, Unreadable):
            unreadable.add(finding := Finding.of_unreadable(outcome))
            found[finding] = None
        else:
            read += 1
            found |= dict.fromkeys(outcome)
    kept = [finding for finding in found if finding.code not in ignored]
    new = accepted.new_among(kept) if accepted else kept
    fails = any(strict or each.severity == "error" or each in unreadable for each in new)
    return CheckReport(new, not fails, read, len(unreadable), len(kept) - len(new))


def findings_of(outline: Outline) -> list[Finding]:
    """In the order of the package's file, after those of its project's files."""
    package = outline.package
    findings = [
        *(
            Finding.of_unreadable(Unreadable(*each), "warning")
            for each in package.project.unreadable
        ),
        *expression_findings(outline),
        *structure_findings(outline),
        *loop_findings(outline),
    ]
    return sorted(findings, key=lambda each: each.line if each.file == package.file else 0)
