"""Loads the packages that an analysis is asked about, and builds one result from them all."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol, TypedDict, TypeVar

from .. import tsql
from ..packages.dtsx.isolation import UnreadableFile, isolated
from ..packages.package import Loader, Package
from ..tsql.deployment.sqlcmd import Script
from .outline import Outline

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]

Result = TypeVar("Result")
Built_co = TypeVar("Built_co", covariant=True)

STEADY_CLOCK = dt.datetime(2000, 1, 1)
STEADY_ID = "{00000000-0000-0000-0000-000000000000}"
_STEADY_VARIABLES = {
    "System::ExecutionInstanceGUID": STEADY_ID,
    "System::MachineName": "{machine}",
    "System::PackageID": STEADY_ID,
    "System::VersionGUID": STEADY_ID,
    "System::UserName": "{user}",
}


class ScanOptions(TypedDict, total=False):
    """The keywords that every function on a folder of packages accepts.

    `variables`, `now`, `locale` and `reveal` mean the same as in `load_package`. `exclude` has glob
    patterns for the files and folders to skip when a folder is searched.
    """

    variables: Mapping[str, Any] | None
    now: dt.datetime | None
    locale: str | int | None
    exclude: Collection[str]
    reveal: bool


def loader_for(options: ScanOptions) -> Loader:
    given: dict[str, Any] = {**options, "variables": options.get("variables") or {}}
    return Loader(**given)


def each_path(paths: Paths) -> list[AnyPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


@contextmanager
def schema_database(scripts: Sequence[Script]) -> Iterator[tsql.Database | None]:
    """A database in memory that the user's schema has made, if there is a schema."""
    if not scripts:
        yield None
        return
    with tsql.Database() as database:
        database.session().deploy(scripts)
        yield database


class ResultBuilder(Protocol[Built_co]):
    def add(self, outline: Outline) -> object: ...

    def finish(self) -> Built_co: ...


def gather(
    paths: Paths,
    options: ScanOptions,
    start: Callable[[], ResultBuilder[Result]],
    *,
    alone: bool = False,
) -> tuple[Result, list[UnreadableFile]]:
    """What a builder makes of the packages at or under `paths`, and the files that were left out.

    The packages get values that are the same at any time and on any machine.

    A package that fails may leave half of itself in the builder, so the work starts again without
    it. If the builder fails as it finishes, the packages at fault are those that fail alone.
    """
    paths, loader = each_path(paths), loader_for(options)
    variables = {**_STEADY_VARIABLES, **loader.variables}
    loader = replace(loader, variables=variables, now=loader.now or STEADY_CLOCK, alone=alone)
    failed: dict[str, UnreadableFile] = {}

    def add(package: Package) -> UnreadableFile | None:
        if (real := os.path.realpath(package.file)) in added:  # two of the paths lead to it
            return None
        added.add(real)
        if package.file not in failed:
            remember(isolated(package.file, lambda: builder.add(Outline(package))))
        return failed.get(package.file)

    def build_alone(package: Package) -> None:
        single = start()
        single.add(Outline(package))
        single.finish()

    def remember(outcome: object) -> None:
        if isinstance(outcome, UnreadableFile):
            failed.setdefault(outcome.file, outcome)

    while True:
        builder, known, added = start(), len(failed), set[str]()
        left_out = [each for each in loader.each(paths, add) if each]
        if len(failed) > known:
            continue
        result = isolated(" and ".join(map(str, paths)), builder.finish)
        if not isinstance(result, UnreadableFile):
            return result, left_out
        for outcome in loader.each(paths, build_alone):
            remember(outcome)
        if len(failed) == known:
            raise result.error
