"""Reads a project's folder, runs none of its packages, and writes a profile for it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ... import tsql
from ...connectors.oserrors import naming_os_errors
from ...dataclass import dataclass
from ...errors import Error, InputError, UsageError
from ...options import FILE, Option
from ...packages.package import Package
from ...packages.resources.files.file_system import Access
from ...packages.run.dry_run import DryRun
from ...packages.run.options import FilePath, RunOptions
from ...packages.run.preflight.usage import PathUse, Usage
from ...packages.run.profile import split_setting
from ...packages.schema.sources import Schema, read_schema, schema_sources
from ...sqltext.tokens import mentions
from ...tsql import Use
from ...tsql.schema import Key, fold
from .answers import Answers, Entry, Question, some
from .entry_packages import ProjectPackages
from .folder import ProjectFolder, leading_out
from .package_list import PackageList
from .package_order import Ordering, order_packages
from .preflight import dry_runs
from .profile_text import OUTPUT, choice_lines, profile_text
from .saved_paths import match_paths
from .schema_choice import SchemaChoice
from .script_library import ScriptLibrary
from .scripts import Candidate, read_candidate, starting_database
from .stray_statements import PackageWork
from .table_files import match_tables

PROFILE_NAME = "ssisexpr.toml"
_MOST_ROUNDS = 4  # of finding files that lead to more files, as a configuration does


@dataclass(frozen=True)
class ProjectSetup:
    """The result of `setup_project`.

    - `profile` is the file that was written.
    - `packages` lists the profile's packages in the order in which they run.
    - `questions` lists what you still have to decide in the profile.
    - `notes` has remarks that need no answer.
    """

    profile: Path
    packages: list[str]
    questions: list[Question]
    notes: list[str]

    def record(self) -> dict[str, Any]:
        folder = self.profile.parent
        questions = [
            {"key": q.key, "text": q.text, "choices": [each.spelt(folder) for each in q.choices]}
            for q in self.questions
        ]
        return {
            "profile": str(self.profile),
            "packages": self.packages,
            "questions": questions,
            "notes": self.notes,
        }

    def lines(self) -> Iterator[str]:
        yield f"wrote {self.profile}"
        yield from (f"  {number}. {file}" for number, file in enumerate(self.packages, 1))
        yield from (f"note: {note}" for note in self.notes)
        for question in self.questions:
            first, *rest = question.text.split("\n")
            yield f"question ({question.key}): {first}"
            yield from (f"  {line}" for line in rest)
            yield from (f"    {line}" for line in choice_lines(question, self.profile.parent))
        start = "answer the questions in the profile, then run" if self.questions else "now run"
        yield f"{start}: ssisexpr exec --profile {self.profile}"


def setup_project(
    folder: FilePath, output: FilePath | None = None, *, schema: Schema = ()
) -> ProjectSetup:
    """Write a profile that runs a project, as `ssisexpr setup` does. Return a `ProjectSetup`.

    - `folder` holds the project's packages, SQL scripts and data files.
    - `output` is the profile to write. The default is `ssisexpr.toml` in `folder`.
    - `schema` adds SQL scripts or database projects from elsewhere.

    No package is run. If the profile already exists, this raises `UsageError` and leaves it alone.
    """
    profile = Path(folder, PROFILE_NAME) if output is None else Path(output)
    if "\0" in str(profile):
        raise UsageError("a path cannot hold a NUL character", code="bad-path")
    project = ProjectFolder(Path(folder), profile.parent / OUTPUT)
    if os.path.lexists(profile):
        message = f"{profile} already exists, and may contain your edits"
        raise UsageError(message, code="file-exists", option=Option("output", FILE))
    if link := leading_out(profile.parent / OUTPUT):
        message = f"{link} is a symbolic link, so a trial run would write elsewhere"
        raise UsageError(message, code="bad-path", hint="remove it, or put the profile elsewhere")
    answers = _Setup(project, schema).run()
    text = profile_text(answers, profile.parent)
    with naming_os_errors("write", str(profile)), profile.open("x", encoding="utf-8") as file:
        file.write(text)
    return ProjectSetup(
        profile,
        [str(entry.path) for entry in answers["packages"].entries],
        [question for each in answers.values() for question in each.questions],
        [note for each in answers.values() for note in each.notes],
    )


def _combined(runs: Sequence[DryRun]) -> Usage:
    lists = ([item for r in runs for item in getattr(r.usage, f.name)] for f in fields(Usage))
    return Usage(*lists)


class _Setup:
    def __init__(self, folder: ProjectFolder, schema: Schema) -> None:
        self._folder = folder
        self._answers = {key: Answers() for key in ("packages", "schema", "path", "table", "set")}
        self._list = PackageList(folder, self._answers)
        self._given = [Entry(*each) for each in schema_sources(schema)]
        self._chosen: list[Candidate] = []
        self._paths: list[PathUse] = []

    def run(self) -> dict[str, Answers]:
        found = ProjectPackages(self._folder)
        if not (found.readable or found.unreadable):
            message = f"{self._folder.root} contains no .dtsx or .ispac file"
            raise InputError(message, code="no-package")
        for each in found.unreadable:
            self._list.leave_out(each.file, [each.error.message])
        packages = found.entries(self._preflight(found.readable))
        if not packages:
            return self._answers
        library = ScriptLibrary(self._folder)
        runs = self._preflight(packages)
        if self._rename_databases(library, _combined(runs)):
            runs = self._preflight(packages)
        packages = [packages[at] for at in self._order(runs).positions]
        runs = self._choose_schema(packages, library, _combined(runs))
        # Procedures, views and foreign keys may show more files, and another order.
        has_new_paths, ordering = self._match_paths(_combined(runs).paths), self._order(runs)
        for doubt in ordering.doubts:
            files = [
                packages[at].file for at in doubt.positions if packages[at].file not in found.doubts
            ]
            if files[1:]:
                names = some(list(map(self._folder.shown, files)))
                text = f"Is this the right order for {names}? {doubt.reason}"
                self._answers["packages"].questions.append(Question("packages", text))
        if has_new_paths or ordering.positions != sorted(ordering.positions):
            runs = dry_runs([packages[at] for at in ordering.positions], self._options())
        self._answers["table"] = match_tables(self._folder, _combined(runs), self._chosen)
        self._list.add(runs, found.doubts)
        return self._answers

    def _options(self) -> RunOptions:
        """Those of the profile so far, with a first choice for each open question."""
        settings = (split_setting(entry.name or "") for entry in self._answers["set"].assumed)
        return RunOptions(
            output=Path(os.devnull),
            keep_inputs=True,
            paths=dict(self._answers["path"].pairs),
            schema=self._answers["schema"].pairs,
            set=list(filter(None, settings)),
        )

    def _preflight(self, packages: Sequence[Package]) -> list[DryRun]:
        for _ in range(_MOST_ROUNDS):
            runs = dry_runs(packages, self._options())
            self._paths = []
            if not self._match_paths(_combined(runs).paths):
                break
        return runs

    def _match_paths(self, uses: Sequence[PathUse]) -> bool:
        """Whether that has changed the mappings."""
        self._paths += uses
        before, self._answers["path"] = (
            self._answers["path"],
            match_paths(self._folder, self._paths),
        )
        return before.pairs != self._answers["path"].pairs

    def _rename_databases(self, library: ScriptLibrary, usage: Usage) -> bool:
        """Ask about each database that the scripts seem to know by another name."""
        answers, used = self._answers["set"], usage.named(*Use)
        connections = defaultdict[str, set[str]](set)
        for name, database in usage.connections:
            connections[fold(database)].add(name)
        for database in {fold(each): each for _, each in usage.connections}.values():
            if other := library.other_name(database, used):
                choices = [
                    Entry(rf"\Package.Connections[{name}].Properties[InitialCatalog]={other}")
                    for name in sorted(connections[fold(database)])
                ]
                text = (
                    f"The packages use the database {database}, but the scripts define its "
                    f"objects in {other}. If they are the same database, use all of these lines."
                )
                answers.questions.append(Question("set", text, choices))
                answers.assumed += choices
        return bool(answers.assumed)

    def _choose_schema(
        self, packages: Sequence[Package], library: ScriptLibrary, usage: Usage
    ) -> list[DryRun]:
        """Choose again without each statement or script that fails, until the rest load."""
        used = usage.named(*Use).values()
        self._given = [
            Entry(name or starting_database(path, used), path) for name, path in self._given if path
        ]
        scripts = read_schema([(name or "master", path) for name, path in self._given if path])
        sources = dict.fromkeys((each.project or each.file, each.database) for each in scripts)
        given = [read_candidate(*each) for each in sources]
        library.work = PackageWork.of(usage)
        while True:
            choice = SchemaChoice(library, usage, given, self._folder.shown)
            self._answers["schema"], self._chosen = choice.answers, choice.chosen
            choice.answers.entries[:0] = self._given
            self._paths = list(usage.paths)
            self._match_paths([use for each in choice.chosen for use in _files_read(each)])
            try:
                return dry_runs(packages, self._options())
            except Error as error:
                if not (culprit := _culprit(error, choice.chosen[len(given) :])):
                    raise
                library.note_failure(culprit, error)

    def _order(self, runs: Sequence[DryRun]) -> Ordering:
        parents = defaultdict[Key, set[Key]](set)
        for each in self._chosen:
            for key, referred in each.parents.items():
                parents[key] |= referred
        return order_packages([run.usage for run in runs], parents)


def _files_read(script: Candidate) -> list[PathUse]:
    texts = (text for text in script.texts if mentions(text, "BULK"))
    files = (file for text in texts for file in tsql.inspect(text, script.database).files)
    return [PathUse(file, Access.READ) for file in files]


def _culprit(error: Error, scripts: Sequence[Candidate]) -> Candidate | None:
    """The script in which an error occurred, or else the project or script that includes it."""
    file, _ = error.script_line or (None, None)
    holders = [each for each in scripts if file in (*each.parts, *each.included)]
    return min(holders, key=lambda each: each.file != file, default=None)
