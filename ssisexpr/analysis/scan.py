"""The packages that a review is asked about."""

import datetime as dt
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict

from ..packages.package import Loader

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]

STEADY_CLOCK = dt.datetime(2000, 1, 1)
STEADY_ID = "{00000000-0000-0000-0000-000000000000}"
_STEADY_VARIABLES = {
    "System::ExecutionInstanceGUID": STEADY_ID,
    "System::MachineName": "{machine}",
    "System::PackageID": STEADY_ID,
    "System::VersionGUID": STEADY_ID,
    "System::UserName": "{user}",
}


class Options(TypedDict, total=False):
    """As for `load_package`. `exclude` has patterns of what a folder's scan leaves out."""

    variables: Mapping[str, Any] | None
    now: dt.datetime | None
    locale: str | int | None
    exclude: Collection[str]
    reveal: bool


def loader_for(options: Options) -> Loader:
    given: dict[str, Any] = {**options, "variables": options.get("variables") or {}}
    return Loader(**given)


def steady_loader(options: Options, *, alone: bool = False) -> Loader:
    """One whose values are the same at any time and on any machine."""
    loader = loader_for(options)
    variables = {**_STEADY_VARIABLES, **loader.variables}
    return replace(loader, variables=variables, now=loader.now or STEADY_CLOCK, alone=alone)


def each_path(paths: Paths) -> list[AnyPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
