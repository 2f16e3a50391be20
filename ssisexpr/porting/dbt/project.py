"""From a folder of packages to the files of one dbt project."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Unpack
from urllib.parse import unquote

from ...analysis.scan import AnyPath, ScanOptions, loader_for
from ...connectors import Notify
from ...connectors.source import ignore
from ...dataclass import dataclass
from ...dialects import find_dialect
from ...dialects.macros import Macros
from ...errors import UsageError
from ...options import Option
from ...packages.dataflow.plan import flows_called
from ...packages.dtsx.isolation import UnreadableFile, isolated
from ...packages.dtsx.project import Archive
from ...packages.package import Loader, Package
from ...packages.run.options import by_known_names
from ...packages.schema.sources import Schema
from ..flows.options import TranslationOptions
from ..flows.variables import PackageVariables
from .assembly import Assembly
from .effects import Effects
from .estate import FlowReader, Left, Member, Need
from .folder import write_project
from .names import snake
from .tables import Tables


@dataclass(frozen=True)
class DbtProject:
    """The result of `translate_project`.

    - `name` is the dbt project's name.
    - `files` maps the path of each file to its text.
    - `models` lists the names of the models.
    - `left` lists the packages, tasks and data flows that were not translated.
    - `source` is the folder or file that was translated, and `packages` lists the packages in it.
    """

    name: str
    files: Mapping[str, str]
    models: Sequence[str]
    left: Sequence[Left]
    source: Path
    packages: Sequence[Path]

    def __repr__(self) -> str:
        return f"<DbtProject {self.name}: {len(self.models)} models>"

    def write(self, folder: str | os.PathLike[str], notify: Notify = ignore) -> list[Path]:
        """Write the project to `folder`, and return the paths.

        Either all the files are written or none is. It will not replace a file that you wrote or
        edited, or a project made from other packages. `notify` is called with a message for each
        obsolete file that is removed.
        """
        return write_project(folder, self.source, self.packages, self.files, notify)


def translate_project(
    path: AnyPath,
    dialect: str,
    *,
    flow: str | None = None,
    drop: Collection[str] = (),
    guarded: bool = False,
    parameters: bool = False,
    schema: Schema = (),
    same_server: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    **options: Unpack[ScanOptions],
) -> DbtProject:
    """Translate the data flows of the packages at or under `path` into one dbt project.

    Anything that has no exact equivalent is left out, and is listed in the result's `left` and in
    the project's README.

    - `dialect`, `drop`, `guarded` and `parameters` mean the same as in `translate_flow`.
    - `flow` selects only the data flows with that name.
    - `schema` gives the scripts that define the databases, so that the effects of procedures are
      known.
    - `same_server` has pairs of saved names that mean one server.

    The other keywords are those of `ScanOptions`.
    """
    settings = TranslationOptions(find_dialect(dialect), guarded, parameters)
    pairs = same_server.items() if isinstance(same_server, Mapping) else same_server
    drop = [drop] if isinstance(drop, str) else drop
    return project_of(loader_for(options), path, settings, flow, drop, schema, pairs)


def project_of(
    loader: Loader,
    path: AnyPath,
    options: TranslationOptions,
    flow: str | None,
    drop: Collection[str],
    schema: Schema,
    same_servers: Iterable[tuple[str, str]],
) -> DbtProject:
    options = options._replace(dbt=True, macros=Macros())
    members, left_out, hide = _members(loader, path, options)
    _reject_unknown_names(members, flow, drop)
    same_servers = list(same_servers)
    reader = FlowReader(options, Tables(same_servers, hide), flow, drop)
    for member in list(members):
        if failed := isolated(member.package.file, reader.add_flows, member):
            members.remove(member)
            why = failed.error.message.replace(member.package.file, member.file)
            left_out.append(Left(member.file, "", "Package", why, Need.FLOW))
    source = Path(path).resolve()
    name = f"ssis_{re.sub('[^a-z0-9_]', '', snake(source.stem))[:50]}".rstrip("_")
    made = Assembly(name, members, left_out, Effects(members, schema, same_servers), options, hide)
    packages = [Path(member.package.file).resolve() for member in members]
    left = [Left(hide(e.file), hide(e.place), e.kind, hide(e.reason), e.need) for e in made.left]
    return DbtProject(name, made.files(), made.model_names, left, source, packages)


def _members(
    loader: Loader, path: AnyPath, options: TranslationOptions
) -> tuple[list[Member], list[Left], Callable[[str], str]]:
    """The packages, those that are left out, and a function that masks the secrets of all."""

    def outlined(package: Package) -> PackageVariables:
        variables = PackageVariables(package, options)
        _ = variables.outline  # a package that cannot be outlined is left out here
        return variables

    def within(file: str) -> str:
        root = Path(path) if os.path.isdir(path) else Path(path).parent
        own = Path(file)
        return (own.relative_to(root) if own.is_relative_to(root) else own).as_posix()

    found = list(loader.each([path], outlined))
    unread = [each for each in found if isinstance(each, UnreadableFile)]
    packages = [each for each in found if isinstance(each, PackageVariables)]
    if unread and not packages:
        raise unread[0].error
    loose = {_identity(each) for each in packages if not isinstance(each.package.project, Archive)}
    copies = [
        p for p in packages if isinstance(p.package.project, Archive) and _identity(p) in loose
    ]
    packages = [each for each in packages if each not in copies]
    maskers = [each.package.masker for each in packages if each.package.masker.count]

    def hide(text: str) -> str:
        return reduce(lambda shown, masker: masker.message(shown), maskers, text)

    left = [
        Left(name, "", "Package", each.error.message.replace(each.file, name), Need.FLOW)
        for each in unread
        for name in [within(each.file)]
    ]
    why = "it is a built copy of a package that is in this project"
    left += [Left(within(each.package.file), "", "Package", why, Need.NOTHING) for each in copies]
    return [Member(each, within(each.package.file), hide) for each in packages], left, hide


def _identity(variables: PackageVariables) -> tuple[str, str | None]:
    package = variables.package
    return unquote(package.file_name).casefold(), package.saved.root.settings.get("DTSID")


def _reject_unknown_names(members: list[Member], flow: str | None, drop: Collection[str]) -> None:
    saved = [member.package.saved for member in members]
    if flow is not None and not any(flows_called(each, flow) for each in saved):
        hint = f"leave out {Option('flow')} to translate them all"
        raise UsageError(f'no data flow is called "{flow}"', code="which-flow", hint=hint)
    flows = (task.flow for each in saved for task in each.flows if task.flow)
    names = dict.fromkeys(component.name for each in flows for component in each.components)
    by_known_names("drop", dict.fromkeys(drop), list(names), "destination")
