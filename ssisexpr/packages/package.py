"""A package as Python users see it, and finding packages."""

from __future__ import annotations

import datetime as dt
import inspect
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar

from ..dataclass import dataclass
from ..errors import Error, UsageError, show
from .dtsx.build_configurations import configuration_names
from .dtsx.isolation import UnreadableFile, isolated
from .dtsx.project import Project, find_packages
from .variables.loaded_package import LoadedPackage

if TYPE_CHECKING:
    from ..tsql import Database
    from .resources.events import Listener
    from .run.options import FilePath, GivenRows, InitScripts, RunOptions
    from .run.profile import Profile
    from .run.single_flow import FlowResult
    from .run.whole_package import PackageResult
    from .scripting.replacements import Scripts

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def _checking_keywords(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An unknown keyword, or a value of the wrong type, is a UsageError that names it."""

    @wraps(method)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        from .run.keywords import checked_keywords

        checked_keywords(
            method, dict(zip(inspect.signature(method).parameters, arguments, strict=False))
        )
        return method(*arguments, **checked_keywords(method, keywords))

    return checked


class Package(LoadedPackage):
    """A package that `load_package` has read, with its project's parameters and connections.

    `name` is the package's name, and `file` is the path from which it was read. Running a package
    does not change this object, so you can run it again.
    """

    @_checking_keywords
    def run(
        self,
        flow: str | None = None,
        sources: Mapping[str, GivenRows] | None = None,
        *,
        destinations: Mapping[str, FilePath] | None = None,
        drop: str | Collection[str] = (),
        to: str = "csv",
        append: bool = False,
        replace: bool = False,
        output: FilePath | None = None,
        paths: Mapping[str, FilePath] | None = None,
        connections: Mapping[str, str] | None = None,
        trust_sql: bool = False,
        scripts: Scripts | None = None,
        run_scripts: bool = False,
        expect: Mapping[str, GivenRows] | None = None,
        unchecked: str | Collection[str] = (),
        delimiter: str | None = None,
        quote: str | None = None,
        encoding: str | int | None = None,
        skip_rows: int | None = None,
        header: bool = True,
        nulls: str | Collection[str] = (),
        query: str | None = None,
        excel_mixed: Literal["error", "null"] = "error",
        listener: Listener | None = None,
    ) -> FlowResult:
        """Run one data flow, as `ssisexpr run` does, and return a `FlowResult`.

        The outputs appear together or not at all. Rows that you supply may be a list of
        dictionaries, a data frame, the path of a file, or a database URL with a table.

        - `flow` is the data flow's name or its path in the package. A package's only flow needs no
          name.
        - `sources` maps the names of sources and of components with a reference table to their
          rows.
        - `destinations` maps the names of destinations to files or database tables. `drop` names
          the destinations whose rows are discarded.
        - `output` is a folder for every other destination, and `to` is the format of its files.
          Without `output`, those rows are kept in the result.
        - `append` adds to an existing table, and `replace` replaces its rows.
        - `paths` maps the folders and files that the package names to local ones.
        - `connections` maps the names of connection managers to database URLs. `trust_sql` sends
          SQL even if its effects cannot be checked.
        - `scripts` maps names to Python replacements, or is the path of a file that defines such a
          mapping. `run_scripts` runs the package's own scripts in a sandbox.
        - `expect` maps the names of destinations to the rows that they should receive. `unchecked`
          names the columns that are not compared.
        - `delimiter`, `quote`, `encoding`, `skip_rows`, `query` and `excel_mixed` control reading,
          like the command's options of those names. `nulls` is `--null`, and `header=False` is
          `--no-header`.
        - `listener` is an object whose methods are called with progress and notes during the run.

        A flow that fails or is refused raises `Error`. An unknown keyword or a value of the wrong
        type raises `UsageError`.
        """
        options = _options(locals(), "flow")
        from .run.single_flow import run_flow

        return run_flow(self, flow, options, listener)

    @_checking_keywords
    def execute(
        self,
        *,
        database: FilePath | Database | None = None,
        schema: InitScripts = (),
        accept_schema: bool = False,
        init: InitScripts = (),
        tables: Mapping[str, GivenRows] | None = None,
        keep_inputs: bool = False,
        to: str = "csv",
        publish: str | None = None,
        replace: bool = False,
        same_server: Mapping[str, str] | Sequence[tuple[str, str]] = (),
        best_fit: bool = False,
        skip: str | Collection[str] = (),
        set: Mapping[str, Any] | Sequence[tuple[str, Any]] = (),
        configurations: FilePath | Sequence[FilePath] = (),
        env: str | Mapping[str, Any] | Collection[str] = (),
        checkpoints: bool = True,
        timeout: float | None = None,
        log: FilePath | None = None,
        output: FilePath | None = None,
        paths: Mapping[str, FilePath] | None = None,
        connections: Mapping[str, str] | None = None,
        trust_sql: bool = False,
        scripts: Scripts | None = None,
        run_scripts: bool = False,
        program: Mapping[str, FilePath] | None = None,
        expect: Mapping[str, GivenRows] | None = None,
        unchecked: str | Collection[str] = (),
        delimiter: str | None = None,
        quote: str | None = None,
        encoding: str | int | None = None,
        skip_rows: int | None = None,
        header: bool = True,
        nulls: str | Collection[str] = (),
        query: str | None = None,
        excel_mixed: Literal["error", "null"] = "error",
        listener: Listener | None = None,
    ) -> PackageResult:
        """Run the whole package, as `ssisexpr exec` does, and return a `PackageResult`.

        - `database` is a file that keeps the embedded databases between runs, or an open
          `Database`.
        - `schema` defines the databases. It is a path, a list of paths, or a mapping from database
          names to paths. `accept_schema` records a changed schema without running the changes.
        - `init` names SQL scripts in the same way. They run after the schema, on every run.
        - `tables` maps the names of embedded tables to the rows that they start with.
        - `keep_inputs` makes the run a trial, which leaves the mapped folders and `database`
          unchanged.
        - `output` is the folder for changed tables, unmapped files and mail. `to` is the tables'
          format.
        - `publish` is the URL of a database that receives the changed tables after a success.
          `replace` lets it replace the rows of existing tables.
        - `same_server` pairs server names that mean the same server.
        - `best_fit` replaces any character that a `varchar` column cannot hold.
        - `skip` names tasks, containers or event handlers to skip.
        - `set` and `configurations` work like dtexec's `/Set` and `/ConfigFile`.
        - `env` gives the environment variables that the package sees, as names or as a mapping.
        - `checkpoints=False` runs a package that saves checkpoints from its start.
        - `timeout` ends the run after that many seconds.
        - `log` is a file to which a line of JSON is appended for each event.
        - `program` maps the executables that the package starts to your own programs.
        - `expect` maps embedded tables or written files to the rows that they should hold.

        The other keywords, and the forms that rows may take, are the same as for `Package.run`.

        A package that fails does not raise an exception, so check `succeeded`. A refusal raises
        `Error`. An exception that ends the run, including `KeyboardInterrupt`, has the result so
        far in its `done` attribute, with the database still open.
        """
        options = _options(locals())
        from .run.whole_package import PackageRun

        execution = PackageRun([self], options, listener)
        try:
            return execution.run()
        except Error as error:
            raise error.amended(done=execution.result()) from error.__cause__


def _options(arguments: Mapping[str, Any], *others: str) -> RunOptions:
    from .run.options import RunOptions

    given = {k: v for k, v in arguments.items() if k not in ("self", "listener", *others)}
    return RunOptions.of(**given, returns_rows=True)


@dataclass(frozen=True)
class Loader:
    """Loads packages, each with the same values for its variables."""

    variables: Mapping[str, Any]
    now: dt.datetime | None = None
    locale: str | int | None = None
    exclude: Collection[str] = ()  # patterns of what a folder's scan leaves out
    reveal: bool = False
    alone: bool = False  # whether to read no other file of a package's folder
    environment: str | None = None  # of the profile, or a build configuration, or both
    profile: Profile | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The keywords with which a review loads packages in the same way."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("alone", "environment", "profile")
        }

    def _load(self, project: Project, member: str) -> Package:
        project = project.alone() if self.alone else project
        return Package(
            project, member, self.variables, self.now, self.locale, self.reveal, self.environment
        )

    def one(self, path: str | os.PathLike[str]) -> Package:
        """The only package at or under `path`."""
        [package] = self.in_turn([path])
        return package

    def in_turn(self, paths: Sequence[str | os.PathLike[str]]) -> list[Package]:
        """The only package at or under each path. A variable must be in at least one of them."""
        packages = list(map(self._only, paths))
        self._refuse_unknown_environment(package.project for package in packages)
        unused = set(self.variables).difference(*(package.overridden for package in packages))
        declared = {variable.name for package in packages for variable in package.declared()}
        self._refuse_unknown_variables(unused, declared, " or ".join(p.file for p in packages))
        return packages

    def _only(self, path: str | os.PathLike[str]) -> Package:
        found = list(find_packages(path, self.exclude))
        if len(found) > 1:
            names = [
                one.file if isinstance(one, UnreadableFile) else one[0].label(one[1])
                for one in found
            ]
            hint = "name one: " + ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
            raise UsageError(f"{path} holds {len(found)} packages", code="many-packages", hint=hint)
        if isinstance(package := self.if_readable(found[0]), UnreadableFile):
            raise package.error
        return package

    def each(
        self,
        paths: Sequence[str | os.PathLike[str]],
        analyse: Callable[[Package], Result],
        *,
        judges_call: bool = False,
    ) -> Iterator[Result | UnreadableFile]:
        """The analysis of each package at or under `paths`. One that fails does not stop the rest.

        A variable that is given must be in at least one of them. With `judges_call`, a UsageError
        of the analysis says that the call is wrong, and does stop the rest.
        """
        scan = (each for path in paths for each in find_packages(path, self.exclude))
        self._refuse_unknown_environment(f[0] for f in scan if not isinstance(f, UnreadableFile))
        unused, declared = set(self.variables), set[str]()
        any_read = any_failed = False
        for found in (each for path in paths for each in find_packages(path, self.exclude)):
            if isinstance(package := self.if_readable(found), UnreadableFile):
                any_failed |= package.is_internal
                yield package
                continue
            if unused:
                any_read = True
                unused -= package.overridden
                declared |= {variable.name for variable in package.declared()}
            yield isolated(package.file, analyse, package, judges_call=judges_call)
        if any_read and not any_failed:  # or else the variable may be in the one that failed
            self._refuse_unknown_variables(unused, declared, " or ".join(map(str, paths)))

    def if_readable(self, found: tuple[Project, str] | UnreadableFile) -> Package | UnreadableFile:
        if isinstance(found, UnreadableFile):
            return found
        return isolated(found[0].label(found[1]), self._load, *found, judges_call=True)

    def _refuse_unknown_environment(self, projects: Iterable[Project]) -> None:
        if self.environment is None:
            return
        wanted, known = (
            self.environment.casefold(),
            [*self.profile.environments] if self.profile else [],
        )
        if wanted not in map(str.casefold, known):
            known += (name for project in projects for name in configuration_names(project))
        if wanted not in map(str.casefold, known):
            message = f"no environment or build configuration is called {show(self.environment)}"
            hint = f"choose from {', '.join(map(show, dict.fromkeys(known)))}" if known else None
            raise UsageError(message, code="unknown-environment", hint=hint)

    def _refuse_unknown_variables(self, names: set[str], declared: set[str], where: str) -> None:
        """A profile's variable may be for one of its packages that this call leaves out."""
        own = {name for name in names if self.profile and self.profile.sets_variable(name)}
        for path in self.profile.packages if self.profile and own else ():
            for other in map(self.if_readable, find_packages(path, self.exclude)):
                if not isinstance(other, UnreadableFile):
                    names = names - (own & other.overridden)
        for name in sorted(names):
            near = get_close_matches(name, declared, 1)
            message = f"{where} has no variable or parameter {name}"
            hint = f"did you mean {near[0]}?" if near else None
            raise UsageError(message, code="unknown-variable", hint=hint)


def load_package(
    path: str | os.PathLike[str],
    variables: Mapping[str, Any] | None = None,
    now: dt.datetime | None = None,
    locale: str | int | None = None,
    *,
    reveal: bool = False,
    environment: str | None = None,
) -> Package:
    """Read one package, and return it as a `Package`.

    - `path` is a `.dtsx` file, `Project.ispac#Package.dtsx`, or a folder or archive that holds just
      one package.
    - `variables` maps names such as `User::Mode` to values, which override variables and
      parameters.
    - `now` pins the clock and `System::StartTime`.
    - `locale` replaces every locale in the package. It is a name such as `de-DE`, or an LCID.
    - `reveal` shows passwords and keys instead of masking them.
    - `environment` names a build configuration of the project. Its values apply before `variables`.

    A file that cannot be read as a package raises `Error`. An unknown variable, locale or
    environment raises `UsageError`.
    """
    return Loader(variables or {}, now, locale, reveal=reveal, environment=environment).one(path)
