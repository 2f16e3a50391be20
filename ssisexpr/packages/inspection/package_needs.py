"""A dry run of a whole package: whether it can be run, and what its user must supply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import Error, UsageError
from ..environment.events import Listener
from ..environment.functions import Functions
from ..loaded import LoadedPackage
from ..runtime.configuring import SETTING_FAULTS, Setting
from ..runtime.context import Context
from ..runtime.findings import Finding, as_lines
from ..runtime.package_options import PackageOptions
from ..runtime.survey import Survey
from ..runtime.visit import Visit


@dataclass(frozen=True)
class DryRun:
    file: str
    findings: list[Finding]
    visits: list[Visit]

    @classmethod
    def of(
        cls,
        package: LoadedPackage,
        options: PackageOptions,
        functions: Functions,
        settings: Sequence[Setting],
    ) -> DryRun:
        """A fault of the user's scripts or settings is raised. Any other is the package's."""
        context = Context(package, options, Listener(), functions, is_dry=True)
        has_run_scripts = False
        try:
            context.run_scripts()
            has_run_scripts = True
            survey = Survey(context, settings)
        except Error as error:
            is_calls = isinstance(error, UsageError) and error.code in SETTING_FAULTS
            if is_calls or (options.init and not has_run_scripts):
                raise context.masked(error) from None
            return cls.refused(package.file, context.masked(error))
        finally:
            for server in context.servers.embedded:
                server.close()
        return cls(package.file, survey.findings, survey.visits)

    @classmethod
    def refused(cls, file: str, error: Error) -> DryRun:
        return cls(file, [Finding.of("the package", error)], [])

    @property
    def is_runnable(self) -> bool:
        return not any(found.blocks for found in self.findings)

    def record(self) -> dict[str, Any]:
        records = {
            found: {
                "kind": found.kind,
                "place": found.place,
                "reason": found.reason,
                "hint": found.advice,
            }
            for found in self.findings
        }
        return {
            "file": self.file,
            "runnable": self.is_runnable,
            "blockers": [record for found, record in records.items() if found.blocks],
            "needs": [record for found, record in records.items() if not found.blocks],
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.file}: {'runnable' if self.is_runnable else 'not runnable'}"
        for title, blocks in (("stopped by", True), ("needs", False)):
            if found := [each for each in self.findings if each.blocks == blocks]:
                yield f"  {title}:"
                yield from (f"  {line}" for line in as_lines(found))
