"""A project's scripts by the objects that they concern, and what is known of their failures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...errors import Error
from ...packages.schema.omissions import merged
from ...tsql import ObjectName
from ...tsql.deployment.contents import Names
from ...tsql.schema import Key, fold
from .folder import ProjectFolder
from .scripts import NO_DATABASE, Candidate, find_candidates, read_candidate
from .stray_statements import PackageWork

_Index = defaultdict[Key, list[Candidate]]
_MOST_FAILURES = 10  # of the statements of one script
_MOST_FAILURES_IN_ALL = 30  # since each costs another try of the whole schema


class ScriptLibrary:
    """A project's scripts, by the objects that they concern."""

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder
        self.candidates: list[Candidate] = []
        self.position: dict[Path, int] = {}
        self.work = PackageWork()
        self.failures: dict[Path, str] = {}  # why each of these scripts does not load whole
        self.unusable: set[Path] = set()  # those of which no part can be taken
        self.built: set[Path] = set()  # the scripts of the projects that fail as a whole
        self._failing: defaultdict[Path, list[tuple[int, int]]] = defaultdict(list)
        self._versions: dict[tuple[Path, str], Candidate] = {}
        self._definers: _Index = defaultdict(list)
        self._changers: _Index = defaultdict(list)
        self._add(find_candidates(folder))

    def _add(self, candidates: Sequence[Candidate]) -> None:
        for each in candidates:
            if each.file in self.position:
                continue
            self.position[each.file] = len(self.candidates)
            self.candidates.append(each)
            if each.error and (each.is_project or each.included):
                self.note_failure(each, each.error)
            for key in each.contents.defines:
                self._definers[key].append(each)
            for key in {*each.seeds, *each.contents.alters, *each.triggered, *each.altered_modules}:
                self._changers[key].append(each)

    @property
    def unreadable(self) -> list[Candidate]:
        """Those of which nothing is known but the error."""
        return [each for each in self.candidates if each.error and not each.texts]

    def has_definer(self, name: ObjectName) -> bool:
        return any(self._definers[n.key] for n in (name, name._replace(database=NO_DATABASE)))

    def definers(self, name: ObjectName) -> list[Candidate]:
        """A script that names the database is preferred to one that does not."""
        found = [c for c in self._look_up(name, self._definers) if name.key in c.contents.defines]
        found = [each for each in found if name.key not in each.altered_modules] or found
        named = [each for each in found if each.database == NO_DATABASE]
        return named if any(each.file not in self.failures for each in named) else found

    def changers(self, name: ObjectName) -> list[Candidate]:
        return self._look_up(name, self._changers)

    def _look_up(self, name: ObjectName, index: _Index) -> list[Candidate]:
        found = [self._version(each.file, NO_DATABASE) for each in list(index[name.key])]
        if name.database != NO_DATABASE and name.schema:
            loose = list(index[name._replace(database=NO_DATABASE).key])
            found += [self._version(each.file, name.database) for each in loose]
        return found

    def _version(self, file: Path, database: str) -> Candidate:
        """The script, less its stray statements and those that are known to fail."""
        whole = self.candidates[self.position[file]]
        if (whole.is_project or whole.included) and (file, fold(database)) not in self._versions:
            self._versions[file, fold(database)] = whole.moved_to(database)  # it may be large
        while (key := (file, fold(database))) not in self._versions:
            found = read_candidate(file, database, merged(self._failing[file]), self.work)
            self._versions[key] = found
            if found.error and file not in self.unusable:
                self.note_failure(found, found.error)
        return self._versions[key]

    def note_failure(self, script: Candidate, error: Error) -> None:
        """From now on it comes without the statement that an error names, or else not at all."""
        file = script.file
        self.failures.setdefault(file, error.message)
        at_fault, line = error.script_line or (None, None)
        lines = script.lines.around(line) if at_fault == file and line and script.lines else None
        has_room = (
            len(self._failing[file]) < _MOST_FAILURES
            and sum(map(len, self._failing.values())) < _MOST_FAILURES_IN_ALL
        )
        if lines and has_room and error.code != "schema-conflict":
            self._failing[file].append(lines)
            self._versions = {key: each for key, each in self._versions.items() if key[0] != file}
        else:
            self.unusable.add(file)
            if script.is_project:
                self.built.update(each.resolve() for each in script.parts)
                self._add(find_candidates(self._folder, script))

    def other_name(self, database: str, used: Names) -> str | None:
        """The one unused database in which scripts define the most of what `database` lacks."""
        own = [name for name in used.values() if name.key[0] == fold(database)]
        lacking = {name.key[1:] for name in own if not self.has_definer(name)}
        taken = {key[0] for key in used} | {NO_DATABASE}
        defined = {key: n for each in self.candidates for key, n in each.contents.defines.items()}
        counts = Counter(key[0] for key in defined if key[1:] in lacking and key[0] not in taken)
        for best, count in counts.most_common(1):
            if count > len(own) - len(lacking):
                return next(name.database for key, name in defined.items() if key[0] == best)
        return None
