"""What dry runs of a project's packages find."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...packages.dtsx.isolation import UnreadableFile, isolated
from ...packages.package import Package
from ...packages.run.dry_run import DryRun
from ...packages.run.options import RunOptions
from ...packages.run.whole_package import given_settings
from ...packages.scripting.replacements import Replacements

_SECONDS_FOR_SCHEMA = 120


def dry_runs(packages: Sequence[Package], options: RunOptions) -> list[DryRun]:
    """In turn, on one database that is thrown away. A schema that does not load is raised."""
    limited = replace(options, timeout=_SECONDS_FOR_SCHEMA)

    def check(some: Sequence[Package]) -> list[DryRun]:
        return DryRun.of_packages(some, limited, Replacements(None), given_settings(options))

    if not packages:
        return []
    found = isolated(packages[0].file, check, packages)
    if isinstance(found, UnreadableFile):
        if options.schema and not found.is_internal:
            raise found.error
        found = [DryRun.refused(packages[0].file, found.error)]
    if len(packages) > 1 and not any(run.steps for run in found):  # one may have spoilt it for all
        return [run for package in packages for run in dry_runs([package], options)]
    return found
