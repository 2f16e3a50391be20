"""Every expression of some packages, with its type and its value."""

from typing import Unpack

from ..dataclass import dataclass
from ..errors import CompileError
from ..packages.dtsx.isolation import UnreadableFile
from ..packages.variables.loaded_package import LoadedPackage
from ..packages.variables.package_expression import PackageExpression
from .display import Record, shown_error, without_secrets
from .scan import Paths, ScanOptions, each_path, loader_for


@dataclass(frozen=True)
class ExpressionListing:
    expressions: list[Record]  # the records of `list --format json`
    packages: int  # that were read
    unreadable: list[UnreadableFile]


def list_expressions(paths: Paths, **options: Unpack[ScanOptions]) -> ExpressionListing:
    """The expressions at or under `paths`. Those of a project's connections are listed once."""
    records: dict[object, Record] = {}
    unreadable, read = [], 0
    for outcome in loader_for(options).each(each_path(paths), _records):
        if isinstance(outcome, UnreadableFile):
            unreadable.append(outcome)
            continue
        read += 1
        for shared_key, record in outcome:
            records.setdefault(shared_key or len(records), record)
    return ExpressionListing(list(records.values()), read, unreadable)


def _records(package: LoadedPackage) -> list[tuple[object, Record]]:
    """A record that comes from a file of the project has a key, which all its packages share."""
    records: list[tuple[object, Record]] = []
    for listed in package.expressions:
        shared_key = (listed.file, listed.place) if listed.file != package.file else None
        record = without_secrets(_record(listed, package), package)
        records.append((shared_key, {"file": listed.file, **record}))
    return records


def _record(listed: PackageExpression, package: LoadedPackage) -> Record:
    analysis = listed.analysis
    value = analysis.value.shown if analysis.value else None
    error = analysis.failure
    if analysis.diagnostics:
        error = CompileError(analysis.source, analysis.diagnostics)
    problems = [shown_error(package, analysis, error).message] if error else []
    problems += [f"{name} {why}" for name, why in analysis.unknown.items()]
    return {
        "line": listed.line,
        "place": listed.place,
        "kind": listed.kind,
        "expression": listed.text,
        "type": listed.type and str(listed.type),
        "columns": listed.columns,
        "variables": listed.variables,
        "has_value": analysis.value is not None,
        "value": package.masker.text(value) if isinstance(value, str) else value,
        "disabled": listed.disabled,
        "problem": problems[0] if problems else None,
    }
