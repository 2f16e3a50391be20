"""Which scripts define or seed what the packages use, and in which database each starts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...options import Option
from ...packages.run.preflight.usage import Usage
from ...packages.schema.omissions import merged, spelt
from ...tsql import ObjectName, Use
from ...tsql.deployment.contents import Names
from ...tsql.schema import Key, fold
from .answers import MOST_CHOICES, Answers, Entry, Question, some
from .script_library import ScriptLibrary
from .scripts import Candidate, names_any


class SchemaChoice:
    """One choice, by what the library knows so far of the scripts that fail."""

    def __init__(
        self,
        library: ScriptLibrary,
        usage: Usage,
        given: Sequence[Candidate],
        shown: Callable[[Path], str],
    ) -> None:
        self._library, self._shown = library, shown
        self._filled = usage.named(Use.INSERT)
        self._created = usage.named(Use.CREATE)
        self._columns: defaultdict[Key, set[str]] = defaultdict(set)
        for name, column in usage.columns:
            self._columns[name.key].add(fold(column))
        self.answers = Answers()
        self.chosen: list[Candidate] = []
        self._assumed: list[Candidate] = []
        self._offered: set[Path] = set()  # the scripts that a question names
        self._given = {each.file.resolve() for each in given}
        self._defined: set[Key] = set()
        self._done: set[str] = set()  # the statements of the chosen scripts
        self._wanted: Names = {}
        self._waiting: list[ObjectName] = []
        self._failed: dict[Path, tuple[Candidate, list[ObjectName]]] = {}
        self._used = usage.named(*Use)
        self._want(self._used.values())
        for each in given:
            self._take(each)
        self._choose()
        own = sorted(self.chosen[len(given) :], key=lambda each: library.position[each.file])
        for each in own:
            self._ask_about_omissions(each)
        self.answers.entries = [each.entry for each in own if each not in self._assumed]
        self.answers.assumed = [each.entry for each in own if each in self._assumed]

    def _want(self, names: Iterable[ObjectName]) -> None:
        for name in names:
            if name.key not in self._wanted:
                self._wanted[name.key] = name
                self._waiting.append(name)

    def _take(self, candidate: Candidate) -> None:
        self.chosen.append(candidate)
        contents = candidate.contents
        self._defined.update(contents.defines)
        self._done |= candidate.statements
        own = (contents.needs | contents.calls | contents.alters | contents.rows).items()
        # A table that the script defines is wanted only once something uses it.
        self._want(
            name for key, name in own if key not in contents.defines or key in contents.parents
        )
        for body in contents.bodies.values():
            self._filled |= body.inserts
            self._want((body.needs | body.calls | body.rows).values())
        self._want(ObjectName(name.database) for name in contents.defines.values())

    def _choose(self) -> None:
        """What only one script defines comes first, since that script may settle the rest."""
        undecided: list[ObjectName] = []
        seen = 0
        while self._waiting or undecided or seen < len(self._wanted):
            if self._waiting:
                if not self._define(name := self._waiting.pop(0), may_ask=False):
                    undecided.append(name)
            elif undecided:
                self._define(undecided.pop(0), may_ask=True)
            else:
                names, seen = list(self._wanted.values())[seen:], len(self._wanted)
                for name in names:
                    self._complete(name)
        for candidate, names in self._failed.values():
            self._ask_about_failure(candidate, names)
        for candidate in self._library.unreadable:
            self._ask_about_unreadable(candidate)
        self._note_rivals()

    def _usable(self, candidates: Iterable[Candidate], name: ObjectName) -> list[Candidate]:
        usable = []
        for each in candidates:
            if each.file.resolve() in self._given or each in self.chosen:
                continue
            if all(digest in self._library.work.statements for digest in each.statements):
                continue
            if each.file in self._library.unusable:
                self._failed.setdefault(each.file, (each, []))[1].append(name)
            else:
                usable.append(each)
        return usable

    def _define(self, name: ObjectName, *, may_ask: bool) -> bool:
        """Whether it is settled."""
        if name.key in self._defined or name.key in self._created:
            return True
        found = self._library.definers(name)
        if not name.name:  # only a script that does nothing else is taken for a database or schema
            if not may_ask:
                return False
            found = [c for c in found if all(len(key) < 3 for key in c.contents.writes)] or (
                found if name.schema else []
            )
        if not (found := self._usable(found, name)):
            return True
        needed = self._columns[name.key]
        found = [each for each in found if needed <= each.columns[name.key]] or found
        built = self._library.built
        found = [c for c in found if c.is_project or c.file.resolve() in built] or found
        found = [each for each in found if each.file not in self._library.failures] or found
        found = [each for each in found if not self._belongs_elsewhere(each)] or found
        found.sort(key=lambda each: (-self._share(each), -len(each.seeds)))
        if len(found) > 1 and not may_ask:
            return False
        versions = {each.signatures.get(name.key) for each in found}
        seeds = {frozenset(each.seeds[name.key]) for each in found if name.key in each.seeds}
        twins = self._twins(found[0], name)
        if len(versions) > 1 or len(seeds) > 1 or twins:
            text = (
                f"Which script defines {name}? The scripts differ. The other entries assume the "
                f"first one; to use another, run setup again and pass it with {Option('schema')}."
            )
            if twins:
                text = (
                    f"In which database does {self._shown(found[0].file)} start? "
                    "It has no USE statement."
                )
            choices = [each.entry for each in found] + twins
            self.answers.questions.append(Question("schema", text, choices[:MOST_CHOICES]))
            self._assumed.append(found[0])
            self._offered.update(each.file for each in found)
            self._defined.update((fold(each.name or ""), *name.key[1:]) for each in twins)
        self._take(found[0])
        return True

    def _share(self, candidate: Candidate) -> int:
        """How many of the objects that the packages use it defines."""
        return len(candidate.contents.defines.keys() & self._used.keys())

    def _elsewhere(self, candidate: Candidate) -> list[Candidate]:
        """The same script, as it would start in each other database that needs it."""
        own = {key[1:] for key in candidate.contents.defines if key[0] == fold(candidate.database)}
        names = (n for key, n in self._used.items() if key[1:] in own and key not in self._defined)
        found = (each for name in names for each in self._library.definers(name))
        return [c for c in dict.fromkeys(found) if c.file == candidate.file and c is not candidate]

    def _belongs_elsewhere(self, candidate: Candidate) -> bool:
        others = [
            *self._elsewhere(candidate),
            *(c for c in self.chosen if c.file == candidate.file),
        ]
        return any(self._fit(other) > self._fit(candidate) for other in others)

    def _fit(self, candidate: Candidate) -> int:
        """How many used objects it defines with all the columns that the packages name."""
        keys = candidate.contents.defines.keys() & self._used.keys()
        return sum(self._columns[key] <= candidate.columns[key] for key in keys)

    def _twins(self, candidate: Candidate, name: ObjectName) -> list[Entry]:
        """The other databases in which a script with no USE would serve just as well."""
        return [
            other.entry
            for other in self._elsewhere(candidate)
            if self._fit(other) == self._fit(candidate)
            and (fold(other.database), *name.key[1:]) in self._used
        ]

    def _complete(self, name: ObjectName) -> None:
        """Take the scripts that give a table its rows, constraints and triggers."""
        if not name.name or (name.key in self._created and name.key not in self._defined):
            return
        changers = [each for each in self._library.changers(name) if self._adds_to(each, name)]
        found: list[Candidate] = []
        for each in self._usable(changers, name):
            is_new = each.file not in self._offered and not each.statements <= self._done
            if is_new and all(each.statements != other.statements for other in found):
                found.append(each)
        versions = [c for c in found if name.key in c.seeds or name.key in c.altered_modules]
        if versions and (versions[1:] or self._is_in_doubt(versions[0])):
            what = "fill" if name.key in versions[0].seeds else "alter"
            self._offer(
                f"Which of these scripts should {what} {name}? Choose all that apply.", versions
            )
        for each in (each for each in found if each.file not in self._offered):
            has_rows = each.contents.inserts or each.contents.deletes
            if each in versions:
                self._take_seed(each)
            elif name.key in each.reshaped and has_rows:
                self._offer(
                    f"Should this script run? It alters {name}, but also changes rows.", [each]
                )
            else:
                self._take(each)

    def _is_in_doubt(self, seed: Candidate) -> bool:
        """Whether its rows may be a trial or another version, and not a further part."""
        for key in seed.seeds:
            others = [each for each in self.chosen if key in each.seeds]
            if any(key not in each.contents.defines for each in others):
                return True
            if seed.is_worksheet and (others or key in self._filled):
                return True
        return False

    def _take_seed(self, seed: Candidate) -> None:
        if twins := [each for each in self.chosen if each.file == seed.file and each.only_seeds]:
            self._assumed += twins
            text = (
                f"In which database does {self._shown(seed.file)} start? It has no USE statement."
            )
            self._offer(text, [*twins, seed])
        else:
            self._take(seed)

    def _offer(self, text: str, candidates: Sequence[Candidate]) -> None:
        """The analysis goes on with the first, since it may need files and other scripts."""
        choices = [each.entry for each in candidates]
        self.answers.questions.append(Question("schema", text, choices))
        self._offered.update(each.file for each in candidates)
        if candidates[0] not in self.chosen:
            self._assumed.append(candidates[0])
            self._take(candidates[0])

    def _adds_to(self, candidate: Candidate, name: ObjectName) -> bool:
        contents, key = candidate.contents, name.key
        made = (k for k in contents.defines if len(k) > 2 and k not in candidate.altered_modules)
        if not self._defined.isdisjoint(made):
            # It is a rival of a chosen script, unless it has the rows that the other one lacks.
            is_seeded = any(key in each.seeds for each in self.chosen)
            return key in candidate.seeds and not is_seeded and key not in self._filled
        if key in candidate.triggered or key in candidate.altered_modules:
            return True
        if key not in candidate.seeds:
            is_plain = key in candidate.reshaped or not (candidate.removes or contents.rows)
            return key in self._defined and is_plain
        if key in self._filled:  # rows such as an unknown member, and no copy of the load itself
            is_own = contents.reads.keys() <= candidate.seeds.keys()
            is_plain = not (contents.updates or contents.calls or candidate.error)
            return is_plain and is_own and key in self._defined
        return True

    def _note_rivals(self) -> None:
        chosen = {key: s for each in self.chosen for key, s in each.signatures.items()}
        taken = {each.file for each in self.chosen} | self._offered | self._failed.keys()
        rivals = defaultdict[Path, list[ObjectName]](list)
        for key, name in self._used.items():
            for each in self._library.definers(name) if key in chosen else ():
                if each.file not in taken and each.signatures.get(key) not in (None, chosen[key]):
                    rivals[each.file].append(name)
        self.answers.notes += [
            f"{self._shown(file)} is not used, "
            f"although it has a different definition of {some(names)}."
            for file, names in rivals.items()
            if file.resolve() not in self._given
        ]

    def _ask_about_unreadable(self, candidate: Candidate) -> None:
        assert candidate.error
        name = self._shown(candidate.file)
        text = f"{name} is left out, since it cannot be read: {candidate.error.message}"
        wanted = [fold(each.name) for each in self._wanted.values() if each.name]
        if candidate.is_project or names_any(candidate.file, wanted):
            text += "\nIf the packages need it, add it once it is fixed."
            self.answers.questions.append(Question("schema", text, [candidate.entry]))
        else:
            self.answers.notes.append(text)

    def _ask_about_omissions(self, candidate: Candidate) -> None:
        name = self._shown(candidate.file)
        if why := self._library.failures.get(candidate.file):
            text = f"Should {name} run without the statements that fail? The first is:\n{why}"
            self.answers.questions.append(Question("schema", text, [candidate.entry]))
            self._assumed.append(candidate)
        elif candidate.loads:
            less = replace(candidate, omitted=merged([*candidate.omitted, *candidate.loads]))
            text = (
                f"Should {name} run without these lines: {spelt(candidate.loads)}? They fill a "
                "table from the same source as a package does, so the rows might be loaded twice."
            )
            self.answers.questions.append(Question("schema", text, [less.entry, candidate.entry]))
            self._assumed.append(candidate)
        elif candidate.omitted:
            self.answers.notes.append(
                f"Some lines of {name} are left out, "
                "because they repeat a package's SQL or undo what the script has set up."
            )

    def _ask_about_failure(self, candidate: Candidate, names: Collection[ObjectName]) -> None:
        seeded = {key for each in self.chosen for key in each.seeds} | self._filled.keys()
        lacking = [
            name
            for name in dict.fromkeys(names)
            if name.name
            and (name.key not in self._defined or name.key in candidate.seeds.keys() - seeded)
        ]
        why = self._library.failures[candidate.file]
        text = f"{self._shown(candidate.file)} is left out, since it does not load: {why}"
        if lacking:
            text += f"\nIt defines or fills {some(lacking)}. Add it once it is fixed."
            whole = replace(candidate, omitted=()).entry
            self.answers.questions.append(Question("schema", text, [whole]))
        else:
            self.answers.notes.append(text)
