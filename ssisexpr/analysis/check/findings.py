"""A finding, and its forms for people and for tools."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from ... import __version__
from ...connectors.names import counted
from ...dataclass import dataclass
from ...errors import Diagnostic, Span, one_line
from ...packages.dtsx.isolation import UnreadableFile

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """An error or a warning from `check_packages`.

    - `file` and `line` say where it is, and `place` is its path in the package.
    - `source` is the expression at fault, or empty if the finding is not about an expression.
    - `diagnostic` has the details, including any hint.
    """

    file: str
    line: int
    place: str
    source: str
    diagnostic: Diagnostic

    @classmethod
    def of_unreadable(cls, file: UnreadableFile, severity: Severity | None = None) -> Finding:
        """SSIS accepts an encrypted package, so not being able to look inside it is a warning."""
        error = file.error
        severity = severity or ("warning" if error.code == "package-encrypted" else "error")
        found = Diagnostic(error.code, error.message, Span(0, 0), error.hint, severity=severity)
        return cls(file.file, 1, "", "", found)

    @property
    def code(self) -> str:
        """The code of this kind of finding, such as `null-condition`."""
        return self.diagnostic.code

    @property
    def severity(self) -> Severity:
        """Either `"error"` or `"warning"`."""
        return self.diagnostic.severity

    @property
    def message(self) -> str:
        """A description of what is wrong."""
        return self.diagnostic.message

    def as_disabled(self) -> Finding:
        """SSIS does not validate what is disabled."""
        if self.severity != "error":
            return self
        message = self.message + " (in a disabled task)"
        warning = replace(self.diagnostic, severity="warning", message=message)
        return replace(self, diagnostic=warning)

    @property
    def where(self) -> str:
        """The file, line and path in the package, as one string."""
        return f"{self.file}:{self.line}, {self.place}" if self.place else self.file

    def render(self) -> str:
        """Return the finding as the text report shows it."""
        return self.diagnostic.render(self.source or None, self.where if self.place else None)

    def to_json(self) -> dict[str, Any]:
        """Return the finding as the JSON report has it."""
        found = self.diagnostic
        return {
            "severity": found.severity,
            "code": found.code,
            "message": found.message,
            "file": self.file,
            "line": self.line,
            "place": self.place or None,
            "expression": self.source or None,
            "span": found.span if self.source else None,
            "hint": found.hint,
            "ssis_code": found.ssis_code and f"0x{found.ssis_code:08X}",
        }


def grouped_text(findings: Iterable[Finding]) -> Iterator[str]:
    """A paragraph for each. The repeats of a warning get a line each, below the first."""
    groups: dict[object, list[Finding]] = {}
    for each in findings:
        # A warning about an expression is a repeat only if it says the same.
        key = each.code, each.message if each.source else each.diagnostic.hint
        groups.setdefault(key if each.severity == "warning" else object(), []).append(each)
    for first, *repeats in groups.values():
        lines = [f"  and in {counted(len(repeats), 'more place')}:"] if repeats else []
        for each in repeats:
            other = each.message if each.message != first.message else ""
            other += " ".join(each.source.split()) if each.source != first.source else ""
            lines.append(one_line(f"    {each.where}" + (other and f": {other}")))
        yield "\n".join([first.render(), *lines])


def as_sarif(findings: Sequence[Finding]) -> dict[str, Any]:
    rules = [{"id": code} for code in sorted({finding.code for finding in findings})]
    driver = {"name": "ssisexpr", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(map(_sarif_result, findings))}],
    }


def _sarif_result(finding: Finding) -> dict[str, Any]:
    """A finding in an archive stands at the archive, since no tool can open what is inside it."""
    found, file, line = finding.diagnostic, finding.file, finding.line
    text = found.message + (f"\nhint: {found.hint}" if found.hint else "")
    if (at := file.lower().rfind(".ispac#")) >= 0 and not os.path.exists(file):
        file, member = file[: at + len(".ispac")], file[at + len(".ispac#") :]
        text += f"\nin {member}, line {finding.line}"
        line = 1
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
    physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    location: dict[str, Any] = {"physicalLocation": physical}
    if finding.place:
        location["logicalLocations"] = [{"fullyQualifiedName": finding.place}]
    # In SARIF a brace starts a placeholder, and `[text](0)` is a link.
    text = re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text)
    return {
        "ruleId": found.code,
        "level": found.severity,
        "message": {"text": text.replace("{", "{{").replace("}", "}}")},
        "locations": [location],
    }
