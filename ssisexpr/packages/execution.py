"""Runs a project's packages in turn, or only says what they need."""

from __future__ import annotations

import datetime as dt
import inspect
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, overload

from ..connectors import Outputs
from ..connectors.variable_file import read_variable_file
from ..dtypes.locales import find_locale
from ..errors import Error, UsageError
from ..options import FILE, Option
from .controlflow.tasks.step import TaskStep
from .dtsx.isolation import UnreadableFile, isolated
from .dtsx.project import find_packages
from .package import Loader, Package
from .run.dry_run import DryRun
from .run.keywords import checked_keywords
from .run.options import FilePath, RunOptions
from .run.package_report import prepare_junit, write_junit
from .run.profile import Profile
from .run.profile_keywords import merged_keywords, profile_keys
from .run.stubs import stubs as stub_text
from .run.whole_package import PackageResult, PackageRun, given_settings, interruption_error
from .scripting.compiler import ScriptCompiler
from .scripting.replacements import Replacements
from .variables.loaded_package import LoadedPackage

Packages = FilePath | Sequence[FilePath]


@overload
def execute(packages: Packages = (), *, dry_run: Literal[True], **options: Any) -> list[DryRun]: ...
@overload
def execute(packages: Packages = (), **options: Any) -> PackageResult: ...
def execute(
    packages: Packages = (),
    *,
    profile: FilePath | None = None,
    environment: str | int | None = None,
    **options: Any,
) -> PackageResult | list[DryRun]:
    """Run packages in turn on one database until one fails, and return a `PackageResult`.

    - `packages` is a path or a list of paths. It replaces the profile's packages.
    - `profile` is a TOML file of options.
    - `environment` names an environment of the profile, or a build configuration of the project.
    - `options` are the keywords of `load_package` and `Package.execute`. There are also `var_file`,
      `exclude`, `junit`, `dry_run` and `stubs`, which work like the options of `ssisexpr exec`. A
      keyword may be spelt like a profile's key, as in `var=["User::Mode=full"]`.

    Each keyword replaces the profile's value, except that `variables`, `paths`, `tables` and
    `connections` merge by name. Failures and refusals are reported as by `Package.execute`. With
    `dry_run=True`, no package runs, and the result is a list with a `DryRun` for each package.
    """
    if not isinstance(profile, str | os.PathLike | None):
        raise UsageError(f"{Option('profile')} takes a path", code="bad-option")
    chosen = Profile.read(profile, None if environment is None else str(environment))
    own, shared = (inspect.signature(each).parameters for each in (_execute, Package.execute))
    names = {*own, *shared, "packages"} - {"self", "listener", "paths_given", "chosen", "options"}
    chosen.refuse_unknown_keys(profile_keys(names), "exec")
    keywords = merged_keywords(chosen, options)
    of_call = {name: keywords.pop(name) for name in names.difference(shared) & keywords.keys()}
    of_call = checked_keywords(_execute, of_call)
    keywords = checked_keywords(Package.execute, keywords, without=("self",))
    return _execute(packages_to_run(packages, chosen), chosen, keywords, **of_call)


def _execute(
    paths_given: list[str],
    chosen: Profile,
    options: dict[str, Any],
    *,
    variables: Mapping[str, Any] | None = None,
    var_file: FilePath | None = None,
    now: dt.datetime | None = None,
    locale: str | int | None = None,
    exclude: str | Collection[str] = (),
    reveal: bool = False,
    junit: FilePath | None = None,
    dry_run: bool = False,
    stubs: FilePath | None = None,
    format: Literal["text", "json"] = "text",
) -> PackageResult | list[DryRun]:
    known = None if locale is None else find_locale(locale)
    values = read_variable_file(var_file, known.name if known else None) if var_file else {}
    patterns = [exclude] if isinstance(exclude, str) else exclude
    loader = Loader(
        values | dict(variables or {}),
        now,
        locale,
        patterns,
        reveal,
        environment=chosen.environment,
        profile=chosen,
    )
    listener = options.pop("listener", None)
    given = RunOptions.of(
        **options,
        decimal_point=known.decimal if known else ".",
        named_files=[file for file in (chosen.file, var_file) if file],
        returns_rows=True,
    )
    if dry_run:
        dry_runs = DryRuns(loader, given, stubs)
        found = [
            DryRun.refused(each.file, each.error) if isinstance(each, UnreadableFile) else each
            for each in dry_runs.of(paths_given)
        ]
        dry_runs.write_stubs()
        return found
    if stubs:
        message = f"{Option('stubs')} works only with a dry run"
        raise UsageError(message, code="dry-run-only", hint=f"add {Option('dry_run', True)}")
    return _reported(PackageRun(loader.in_turn(paths_given), given, listener), junit)


def _reported(execution: PackageRun, junit: FilePath | None) -> PackageResult:
    if junit:
        prepare_junit(junit, execution.context)
    ending: Error | None = interruption_error()
    try:
        result, ending = execution.run(), None
    except Error as error:
        raise (ending := error.amended(done=execution.result())) from error.__cause__
    finally:
        if junit:
            write_junit(
                junit, execution.result(), execution.context, str(ending) if ending else None
            )
    return result


def packages_to_run(given: Packages, profile: Profile) -> list[str]:
    """Those that are given replace the profile's."""
    paths = [given] if isinstance(given, str | os.PathLike) else given or ()
    if not (
        isinstance(paths, Collection) and all(isinstance(p, str | os.PathLike) and p for p in paths)
    ):
        raise UsageError(f"{Option('packages')} takes the paths of packages", code="bad-option")
    if not (paths or profile.packages):
        hint = f"name one, or give {Option('profile', FILE)} with packages in it"
        if profile.file:
            hint = (
                f"{profile.file} lists none under packages; "
                "answer any QUESTION that setup left there, or name a package"
            )
        raise UsageError("there is no package to run", code="no-package", hint=hint)
    return [os.fspath(each) for each in paths or profile.packages]


class DryRuns:
    """The dry runs of one call, and the file of Python replacements to start from."""

    def __init__(self, loader: Loader, options: RunOptions, stubs: FilePath | None = None) -> None:
        if stubs and os.path.lexists(stubs):
            message = f"{stubs} already exists, and may contain your edits"
            hint = "name a new file, and copy what you need from it"
            raise UsageError(message, code="file-exists", hint=hint)
        self._loader, self._options, self._stubs = loader, options, stubs
        self._replacements, self._settings = Replacements(options.scripts), given_settings(options)
        self._steps: list[tuple[LoadedPackage, TaskStep]] = []
        self._compiler = ScriptCompiler()

    def of(self, paths: Sequence[FilePath]) -> Iterator[DryRun | UnreadableFile]:
        """Packages that are named one by one are judged as they would run, in turn.

        A folder or an archive gives no order, so with one of those each package is judged alone.
        """
        with closing(self._compiler):
            yield from self._each(paths)

    def _each(self, paths: Sequence[FilePath]) -> Iterator[DryRun | UnreadableFile]:
        loader = self._loader
        is_list = not any(os.path.isdir(p) or len(list(find_packages(p))) > 1 for p in paths)
        if is_list and len(paths) > 1:
            loaded = list(loader.each(paths, lambda package: package, judges_call=True))
            packages = [each for each in loaded if not isinstance(each, UnreadableFile)]
            found = isolated("", self._check, packages, judges_call=True) if packages else None
            if isinstance(found, list):  # or else judging each alone finds the one at fault
                by_package = dict(zip(packages, found, strict=True))
                return (e if isinstance(e, UnreadableFile) else by_package[e] for e in loaded)
        return loader.each(paths, lambda package: self._check([package])[0], judges_call=True)

    def _check(self, packages: Sequence[LoadedPackage]) -> list[DryRun]:
        found = DryRun.of_packages(
            packages, self._options, self._replacements, self._settings, self._compiler
        )
        if self._stubs:
            self._steps += (step for each in found for step in each.steps)
        return found

    def write_stubs(self) -> bool:
        """Whether a file was asked for, and something needs a function."""
        if not (self._stubs and (text := stub_text(self._steps))):
            return False
        with Outputs() as outputs:
            outputs.open_file(Path(self._stubs)).write(text.encode())
        return True
