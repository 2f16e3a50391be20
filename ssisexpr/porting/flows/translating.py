"""From a package's data flow to one SELECT for each of its destinations."""

from __future__ import annotations

import hashlib
import os
import textwrap
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from pathlib import Path

from ...connectors import Outputs, find_column
from ...connectors.names import listed
from ...connectors.oserrors import naming_os_errors
from ...dataclass import dataclass
from ...dialects import Translation, find_dialect
from ...dtypes import SsisType
from ...errors import Error, UnsupportedError, UsageError
from ...options import Option
from ...packages.dataflow.plan import Plan, PlanNode, choose_flow
from ...packages.resources.files.local_paths import harmless_stem
from ...packages.run.options import by_known_names
from ...packages.schema.sources import Schema
from ...packages.variables.analysis import masked
from ...packages.variables.loaded_package import LoadedPackage
from .builder import FlowBuilder, Select
from .caveats import caveats
from .options import TranslationOptions
from .relations import Relation
from .schemas import source_notes
from .text import as_data, comment, template
from .variables import PackageVariables


@dataclass(frozen=True, eq=False)
class FlowTranslation(Mapping[str, Translation]):
    """The result of `translate_flow`: a mapping from each destination's name to its SELECT.

    `queries` holds the same mapping, and `notes` says what the SQL assumes and leaves out.
    """

    queries: Mapping[str, Translation]
    notes: list[str]
    package: LoadedPackage
    plan: Plan
    options: TranslationOptions
    reads: Mapping[str, Relation]  # by the names under which a run takes their rows

    def __repr__(self) -> str:
        return f"<FlowTranslation {self.plan.task.name}: {listed(list(self))}>"

    def __getitem__(self, name: str) -> Translation:
        return self.queries[find_column(name, self.queries) or name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.queries)

    def __len__(self) -> int:
        return len(self.queries)

    @property
    def relations(self) -> dict[str, dict[str, SsisType]]:
        """The relations that you must provide, each with its columns and their SSIS types."""
        return {each.name: dict(each.columns) for each in self.reads.values()}

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write `DESTINATION.sql` in `folder` for each destination, and return the paths.

        Either all the files are written or none is. A file's last line names its data flow. A file
        from another flow is kept, and the new file gets a number, as in `DESTINATION_2.sql`. If a
        file has been edited, it raises `UsageError` rather than replace it.
        """
        paths: dict[str, Path] = {}
        with Outputs() as outputs:
            made = outputs.make_folder(folder)
            with naming_os_errors("write", str(made)):
                present = {path.name.casefold(): path for path in made.iterdir()}
                for name, sql in self.queries.items():
                    origin, stem = self._origin(made, name), harmless_stem(name)
                    files = (f"{stem}.sql" if at == 1 else f"{stem}_{at}.sql" for at in count(1))
                    free = (file for file in files if file.casefold() not in paths)
                    file = next(f for f in free if _is_for(present.get(f.casefold()), origin, sql))
                    path = paths[file.casefold()] = present.get(file.casefold(), made / file)
                    outputs.open_file(path).write(_signed(f"{sql}\n", origin).encode())
        return list(paths.values())

    def _origin(self, folder: Path, destination: str) -> str:
        """A checksum stands for the package's path, which could show the user's own folders."""
        path = checksum(os.fsencode(seen_from(folder, self.package.file)))[:8]
        said = f'From "{destination}" in "{self.plan.task.place}" of {self.package.file_name}'
        (line,) = comment([" ".join(self.package.masker.message(said).splitlines())])
        return f"{as_data(line) if self.options.dbt else line}; ssisexpr {path}-"


def checksum(content: bytes) -> str:
    """Git may have changed the line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")).hexdigest()[:16]


def _signed(text: str, origin: str) -> str:
    return f"{text}{origin}{checksum(text.encode())[:8]}\n"


def seen_from(folder: Path, path: str | os.PathLike[str]) -> str:
    """A path that stays the same when it and the folder move together."""
    own, start = Path(path).resolve(), folder.resolve()
    return (Path(os.path.relpath(own, start)) if own.anchor == start.anchor else own).as_posix()


def _is_for(path: Path | None, origin: str, sql: str) -> bool:
    """Whether a name is free, or is that of an earlier translation of the same destination."""
    if path is None:
        return True
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    before, found, _ = text.rpartition(origin)
    if found and text != _signed(before, origin):
        message = f"{path} has been edited, and would be lost"
        hint = "remove it, or write to another folder and compare the two"
        raise UsageError(message, code="output-exists", hint=hint)
    return bool(found) or text == sql


def translate_flow(
    package: LoadedPackage,
    dialect: str,
    flow: str | None = None,
    *,
    drop: Collection[str] = (),
    guarded: bool = False,
    parameters: bool = False,
    dbt: bool = False,
    schema: Schema = (),
) -> FlowTranslation:
    """Translate a data flow of a loaded package into one SELECT for each destination.

    - `dialect` is `"duckdb"`, `"postgres"`, `"spark"` or `"tsql"`.
    - `flow` names the data flow, if the package has several.
    - `drop` names destinations to leave out.
    - `guarded` makes the SQL fail wherever SSIS fails, including on truncation.
    - `parameters` writes variables as SQL parameters in place of their values.
    - `dbt` makes the SQL read each of the result's `relations` from the dbt source `ssis`.
    - `schema` gives the scripts that define the databases. The notes then name the tables behind
      each source's views and procedures.

    It raises an `UnsupportedError` that names each component with no exact equivalent.
    """
    options = TranslationOptions(find_dialect(dialect), guarded, parameters, dbt)
    made = translated(package, flow, options, [drop] if isinstance(drop, str) else drop)
    if schema:
        made.notes.extend(source_notes(package, made.plan, schema))
    return made


def translated(
    package: LoadedPackage, flow: str | None, options: TranslationOptions, drop: Collection[str]
) -> FlowTranslation:
    try:
        variables = PackageVariables(package, options)
        plan = variables.plan(choose_flow(package.saved, flow))
        builder = FlowBuilder(variables, plan, options)
        selects = _selects(builder, options, drop)
    except Error as error:
        raise masked(error, package.masker) from None
    queries = {
        name: Translation(
            template(each.sql) if options.dbt else each.sql,
            each.query.expressions.assumptions,
            each.query.expressions.markers,
        )
        for name, each in selects.items()
    }
    notes = list(dict.fromkeys(remark for sql in queries.values() for remark in sql.remarks))
    notes += caveats(variables, plan)
    if unread := [node.component.name for node in plan.nodes if node not in builder.visited]:
        notes.append(f"the SQL does not include the work of {listed(unread)}")
    notes = list(map(package.masker.message, notes))
    return FlowTranslation(queries, notes, package, plan, options, builder.relations)


def _selects(
    builder: FlowBuilder, options: TranslationOptions, drop: Collection[str]
) -> dict[str, Select]:
    names = [node.component.name for node in builder.ends]
    dropped = by_known_names("drop", dict.fromkeys(drop), names, "destination")
    selects: dict[str, Select] = {}
    refusals: dict[PlanNode, str] = {}
    for node in builder.ends:
        write = node.description.write
        if node.component.name in dropped or (write and write.is_idle):
            continue
        if isinstance(found := builder.select_for(node), Select):
            selects[node.component.name] = found
        else:
            refusals = found | refusals
    title = f'the data flow "{builder.plan.task.name}"'
    if refusals:
        refused = (node for node in builder.plan.nodes if node in refusals)
        lines = [f'"{node.component.name}": {refusals[node]}' for node in refused]
        message = f"{title} has no exact form in {options.dialect.title}\n"
        others = [name for name in names if name not in selects and name not in dropped]
        hint = (
            " ".join(str(Option("drop", [name])) for name in others) + " would translate the rest"
        )
        message += textwrap.indent("\n".join(lines), "  ")
        raise UnsupportedError(message, code="no-sql-form", hint=hint if selects else None)
    if not selects:
        raise UnsupportedError(f"{title} writes to no destination", code="no-destination")
    if not options.is_trial and any(each.holds_secret for each in selects.values()):
        raise UsageError(
            f"the SQL of {title} would hold a password or a key",
            code="secret",
            hint=f"give {Option('parameters', True)}, or {Option('reveal', True)}",
        )
    return selects
