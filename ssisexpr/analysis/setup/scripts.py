"""What each of a project's SQL scripts defines and fills, without running any."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from ...dataclass import dataclass
from ...errors import Error
from ...packages.schema.omissions import Lines, merged, with_checked_omissions, with_omissions
from ...packages.schema.sources import read_schema
from ...tsql.deployment.contents import Contents
from ...tsql.deployment.repeats import signature
from ...tsql.deployment.steps import Step, create_altered_modules, read_steps
from ...tsql.schema import Key, ObjectName, Rule, fold
from ...tsql.syntax import definitions as ddl
from .answers import Entry
from .folder import ProjectFolder
from .stray_statements import (
    PackageWork,
    StatementLines,
    loading_steps,
    repeating_steps,
    undoing_steps,
)

NO_DATABASE = "no_database_yet"  # where a script is taken to start, until its database is known
_DEFINITION = re.compile(rb"(?im)^\W*CREATE\s+(TABLE|VIEW|PROC|PROCEDURE)\s")
_DEFINING_WORDS = ("create", "alter", "insert", "merge", ":r")
_SNIFFED_BYTES = 4096
_SEARCHED_BYTES = 1 << 20


@dataclass(eq=False)
class Candidate:
    """A script or a database project, as it would run from one database."""

    file: Path
    database: str
    contents: Contents = field(default_factory=Contents)
    signatures: dict[Key, str] = field(default_factory=dict)  # equal for equal definitions
    columns: defaultdict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
    optional_columns: defaultdict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
    parents: defaultdict[Key, set[Key]] = field(default_factory=lambda: defaultdict(set))
    triggered: set[Key] = field(default_factory=set)  # the tables on which it creates triggers
    statements: set[str] = field(default_factory=set)  # digests of those that change something
    # The tables that it fills, each with the digests of those statements
    seeds: defaultdict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
    reshaped: set[Key] = field(default_factory=set)  # those whose columns or defaults it alters
    histories: set[Key] = field(default_factory=set)  # of its system-versioned tables
    altered_modules: set[Key] = field(default_factory=set)  # those that it has only as ALTER
    texts: list[str] = field(default_factory=list)
    included: list[Path] = field(default_factory=list)
    parts: list[Path] = field(default_factory=list)  # the scripts that a project lists
    removes: bool = False  # a constraint or a column
    error: Error | None = None
    omitted: Lines = ()  # the statements that are no part of a schema, and those that fail
    loads: Lines = ()  # the statements that may do a package's load beforehand
    lines: StatementLines | None = None  # None if no part of it can be left out

    @property
    def entry(self) -> Entry:
        is_named = self.database != NO_DATABASE
        path = with_checked_omissions(self.file, self.omitted)
        return Entry(self.database if is_named else "master" if "=" in str(path) else None, path)

    @property
    def is_project(self) -> bool:
        return self.file.suffix.lower() == ".sqlproj"

    @property
    def only_seeds(self) -> bool:
        return bool(self.seeds) and not self.contents.defines

    @property
    def is_worksheet(self) -> bool:
        """Whether it also shows rows, as someone's trials do."""
        return bool(self.lines and self.lines.has_queries)

    def moved_to(self, database: str) -> Candidate:
        """What was read with no database, as it would start in one, with the same digests."""

        def moved(item: Any) -> Any:
            if isinstance(item, ObjectName):
                return item._replace(database=database) if item.database == NO_DATABASE else item
            if isinstance(item, tuple):
                return (fold(database), *item[1:]) if item[:1] == (NO_DATABASE,) else item
            if isinstance(item, set):
                return set(map(moved, item))
            if isinstance(item, dict):
                pairs = {moved(key): moved(value) for key, value in item.items()}
                return defaultdict(set, pairs) if isinstance(item, defaultdict) else pairs
            if isinstance(item, Contents | Candidate):
                return replace(item, **{name: moved(value) for name, value in vars(item).items()})
            return item

        found: Candidate = moved(self)
        found.database = database
        return found

    def add(self, step: Step) -> None:
        self.contents.add(step.contents)
        self.error = self.error or (step.error and step.script.placed(step.error, step.line))
        for key in step.contents.inserts:
            self.seeds[key].update(source.digest for source in step.sources.values())
        for statement, (digest, contents, _) in step.sources.items():
            node = statement.action
            if contents.writes or contents.calls:
                self.statements.add(digest)
            self.removes |= isinstance(node, ddl.DropFromTable)
            if _reshapes(node):
                self.reshaped.update(contents.alters)
            if isinstance(node, ddl.CreateTable | ddl.CreateModule):
                self.signatures |= dict.fromkeys(contents.defines, signature(node))
            if isinstance(node, ddl.CreateTable | ddl.AddToTable):
                for key in contents.defines | contents.alters:
                    self.parents[key].update(contents.parents)
                    self.columns[key].update(fold(column.name) for column in node.spec.columns)
                    self.optional_columns[key].update(map(fold, _optional_columns(node.spec)))
            if isinstance(node, ddl.CreateTable) and node.versioning and node.versioning.history:
                self.histories.add(ObjectName.of(node.versioning.history, step.state.database).key)
            if isinstance(node, ddl.CreateModule) and node.kind == "TRIGGER" and node.table:
                self.triggered.add(ObjectName.of(node.table, step.state.database).key)


def _reshapes(node: object) -> bool:
    if isinstance(node, ddl.AddToTable):
        return bool(node.spec.columns or _optional_columns(node.spec))
    return isinstance(node, ddl.AlterColumn)


def _optional_columns(spec: ddl.TableSpec) -> list[str]:
    """Those that get a value though none is given."""
    own = (c.name for c in spec.columns if c.identity or c.computed or c.generated)
    defaults = (each for each in spec.constraints if each.rule is Rule.DEFAULT)
    return [*own, *(column for each in defaults for column in each.columns)]


def read_candidate(
    file: Path,
    database: str = NO_DATABASE,
    omitted: Lines = (),
    work: PackageWork | None = None,
) -> Candidate:
    """With `work`, its stray statements are left out too."""
    candidate = Candidate(file, database, omitted=omitted)
    try:
        scripts = read_schema([(database, with_omissions(file, omitted))])
    except Error as error:
        candidate.error = error
        return candidate
    steps = [step for script in scripts for step in read_steps(script)]
    candidate.altered_modules = {
        key for step in steps for key in step.contents.bodies if key in step.contents.alters
    }
    create_altered_modules(steps)
    if work is not None and not (candidate.is_project or scripts[0].included):
        candidate.lines = lines = StatementLines(scripts[0])
        stray = (*undoing_steps(steps), *repeating_steps(steps, work))
        ranges = [*lines.with_markers(), *filter(None, (lines.around(s.line) for s in stray))]
        if ranges:
            return read_candidate(file, database, merged([*omitted, *ranges]), work)
        candidate.loads = merged(
            filter(None, (lines.around(s.line) for s in loading_steps(steps, work)))
        )
    for script in scripts:
        candidate.texts.append(script.text)
        candidate.included += script.included
        candidate.parts.append(script.file)
    for step in steps:
        candidate.add(step)
    for key in candidate.contents.calls.keys() & candidate.contents.bodies.keys():
        for table in candidate.contents.bodies[key].inserts:
            candidate.seeds[table].add(candidate.signatures.get(key, ""))
    return candidate


def names_any(file: Path, names: Iterable[str]) -> bool:
    """Whether a file that cannot be read as a script may define or fill one of some names."""
    with suppress(OSError), file.open("rb") as opened:
        text = opened.read(_SEARCHED_BYTES).replace(b"\0", b"").decode("utf-8", "replace")
        words = set(re.findall(r":r\b|\w+", fold(text)))
        return not (words.isdisjoint(names) or words.isdisjoint(_DEFINING_WORDS))
    return True


def _is_script(file: Path) -> bool:
    """Some are saved as plain text."""
    if file.suffix.lower() == ".sql":
        return True
    try:
        with file.open("rb") as opened:
            return bool(_DEFINITION.search(opened.read(_SNIFFED_BYTES).replace(b"\0", b"")))
    except OSError:
        return False


def find_candidates(folder: ProjectFolder, project: Candidate | None = None) -> list[Candidate]:
    """A database project stands for its folder, and a script for those that it includes.

    With `project`, they are the scripts in the folder of that one, which does not load as a whole.
    """
    files = list(filter(_is_script, folder.ending_with(".sql", ".txt")))
    if project:
        inner = {file.resolve() for file in project.included}
        files = [f for f in files if project.file.parent in f.parents and f.resolve() not in inner]
    else:
        projects = folder.ending_with(".sqlproj")
        homes = {each.parent for each in projects}
        files = [*projects, *(file for file in files if homes.isdisjoint(file.parents))]
    found = list(map(read_candidate, files))
    included = {file.resolve() for each in found for file in each.included}
    return [each for each in found if each.file.resolve() not in included]


def starting_database(path: Path, used: Collection[ObjectName]) -> str | None:
    """The one database in which the most of some scripts' objects with no USE are used."""
    scripts = read_schema([(NO_DATABASE, path)])
    if any(script.project for script in scripts):
        return None
    written = {key for s in scripts for step in read_steps(s) for key in step.contents.writes}
    own = (name for name in used if name._replace(database=NO_DATABASE).key in written)
    counts = Counter(name.key[0] for name in own)
    best = [database for database, count in counts.items() if count == max(counts.values())]
    return next((name.database for name in used if [name.key[0]] == best), None)
