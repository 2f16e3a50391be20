"""Checks packages, and leaves out the findings that a team has accepted."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ... import tsql
from ...connectors.names import counted
from ...connectors.oserrors import naming_os_errors
from ...dataclass import dataclass
from ...errors import UsageError
from ...packages.dtsx.isolation import UnreadableFile
from ...packages.schema.sources import Schema, read_schema
from ...packages.variables.loaded_package import LoadedPackage
from ..display import without_secrets
from ..outline import Outline
from ..scan import Paths, ScanOptions, each_path, loader_for, schema_database
from .expressions import expression_findings
from .findings import Finding
from .structure import structure_findings
from .validation import validation_findings
from .widths import width_findings

SPECULATIVE = ("may-truncate", "narrow-column")  # true of much that is written on purpose


@dataclass(frozen=True)
class CheckReport:
    """The result of `check_packages`.

    - `findings` lists the errors and warnings, apart from those ignored or in the baseline.
    - `passed` is false if there is an error or an unreadable file, or with `strict` any finding.
    - `packages` counts the packages that were read, and `unreadable` the files that were not.
    - `accepted` counts the findings that the baseline left out.
    """

    findings: list[Finding]
    passed: bool
    packages: int
    unreadable: int
    accepted: int

    @property
    def summary(self) -> str:
        """The counts in one line, such as `0 errors and 1 warning in 1 package`."""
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
    schema: Schema = (),
    **options: Unpack[ScanOptions],
) -> CheckReport:
    """Find what is broken or risky in packages, as `ssisexpr check` does. Return a `CheckReport`.

    - `paths` names one or more packages, archives or folders.
    - `all` adds warnings about casts and columns that might truncate.
    - `strict` makes a warning fail the check.
    - `ignore` lists the codes of findings to leave out.
    - `baseline` is the JSON report of an earlier check, whose findings are left out.
    - `schema` names SQL scripts or database projects against which the packages' SQL is checked.
    - `options` control how the packages are found and loaded.

    A file that cannot be read is reported as a finding, and does not raise an exception.
    """
    accepted = _read_baseline(Path(baseline)) if baseline is not None else Counter()
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if not all:
        ignored.update(SPECULATIVE)
    found: dict[Finding, None] = {}  # a project's files are met with each of its packages
    unreadable, read = set(), 0
    with schema_database(read_schema(schema)) as database:
        outcomes = list(
            loader_for(options).each(each_path(paths), lambda p: findings_of(Outline(p), database))
        )
    for outcome in outcomes:
        if isinstance(outcome, UnreadableFile):
            unreadable.add(finding := Finding.of_unreadable(outcome))
            found[finding] = None
        else:
            read += 1
            found |= dict.fromkeys(outcome)
    kept = [finding for finding in found if finding.code not in ignored]
    new = []
    for finding in kept:  # each accepted finding excuses one like it
        key = _key(finding.file, finding.code, finding.place, finding.message)
        accepted[key] -= 1
        if accepted[key] < 0:
            new.append(finding)
    fails = any(strict or each.severity == "error" or each in unreadable for each in new)
    return CheckReport(new, not fails, read, len(unreadable), len(kept) - len(new))


def findings_of(outline: Outline, database: tsql.Database | None = None) -> list[Finding]:
    """In the order of the package's file, after those of its project's files."""
    package = outline.package
    shared = [UnreadableFile(*each) for each in package.project.unreadable]
    own = [*expression_findings(outline), *structure_findings(outline)]
    own += [*validation_findings(outline, database, own), *width_findings(outline, database)]
    findings = [Finding.of_unreadable(file, "warning") for file in shared]
    findings += [_without_secrets(finding, package) for finding in own]
    return sorted(findings, key=lambda each: each.line if each.file == package.file else 0)


def _without_secrets(finding: Finding, package: LoadedPackage) -> Finding:
    """The source is left alone: it was masked to the same length, so that the span still fits."""
    found = finding.diagnostic
    place, message, hint = without_secrets([finding.place, found.message, found.hint], package)
    return replace(finding, place=place, diagnostic=replace(found, message=message, hint=hint))


def _read_baseline(path: Path) -> Counter[tuple[str, ...]]:
    """An earlier report. It still holds when lines move, or the project is checked elsewhere."""
    with naming_os_errors("read", str(path)):
        content = path.read_bytes()
    try:
        records = json.loads(content)
        return Counter(_key(r["file"], r["code"], r["place"] or "", r["message"]) for r in records)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        message = f"{path} is not the JSON report of an earlier check"
        raise UsageError(message, code="bad-baseline") from None


def _key(file: str, code: str, place: str, message: str) -> tuple[str, str, str, str]:
    return re.split(r"[\\/]", file)[-1], code, place, message.replace(file, "")
