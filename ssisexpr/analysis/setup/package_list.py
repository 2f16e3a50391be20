"""Which packages a profile lists, and the questions about what they still lack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...packages.run.dry_run import DryRun
from ...packages.run.preflight.obstacles import FUNCTION, Obstacle, as_lines
from ...sqltext.names import name_parts
from ...tsql import Use
from ...tsql.schema import Key
from .answers import Answers, Entry, Question, some, to_fill_in
from .folder import ProjectFolder

_MOST_REASONS = 6
_UNDEFINED = ("table", "procedure")


class PackageList:
    """It adds to `answers`, which has each key of the profile."""

    def __init__(self, folder: ProjectFolder, answers: dict[str, Answers]) -> None:
        self._folder, self._answers = folder, answers

    def add(self, runs: Sequence[DryRun], doubts: Mapping[str, str]) -> None:
        """`doubts` says why each of some files may be a child, which must not run twice."""
        needs: dict[str, Obstacle] = {}
        asked = self._versions([run for run in runs if run.is_runnable]) | {
            file: f"Which of these packages, if any, should also run on their own? {why}"
            for file, why in doubts.items()
        }
        offered = defaultdict[str, list[Entry]](list)
        for run in runs:
            if not run.is_runnable:
                self.leave_out(run.file, self._reasons(run, runs))
                continue
            own = (
                offered[asked[run.file]] if run.file in asked else self._answers["packages"].entries
            )
            own.append(Entry(None, Path(run.file)))
            for need in run.obstacles:
                place = f"{self._folder.shown(run.file)}: {need.place}"
                needs.setdefault(need.reason, replace(need, place=place))
        for text, choices in offered.items():
            self._answers["packages"].questions.append(Question("packages", text, choices))
        listed = [run for run in runs if run.is_runnable and run.file not in asked]
        required = [r.file for r in listed if any(n.kind == "parameter" for n in r.obstacles)]
        if required:
            self._answers["packages"].notes.append(
                f"Some parameters of {some(list(map(self._folder.shown, required)))} are marked "
                "Required. They keep their saved values unless you set them with the var key."
            )
        self._note_shared_tables(listed)
        self._ask_about_rejected_sql(listed)
        self._note_waiting_packages(listed)
        self._ask_about_needs([each for each in needs.values() if not self._is_covered(each)])

    def _versions(self, runs: Sequence[DryRun]) -> dict[str, str]:
        """A question for each package that shares its name and the tables it fills with another."""
        alike = defaultdict[tuple[str, frozenset[Key]], list[str]](list)
        for run in runs:
            if tables := frozenset(run.usage.named(Use.INSERT)):
                alike[Path(run.file).name.casefold(), tables].append(run.file)
        text = (
            "Which {} should run? The copies fill the same tables. "
            "Put the right one in the packages list."
        )
        return {
            file: text.format(Path(files[0]).name)
            for files in alike.values()
            if files[1:]
            for file in files
        }

    def _note_waiting_packages(self, runs: Sequence[DryRun]) -> None:
        """A need of one package has the whole list refused."""
        open_needs = {
            run.file: [n for n in run.obstacles if n.kind != "parameter" and not self._is_given(n)]
            for run in runs
        }
        # A table that is lacking is a need of only the first package that uses it.
        lacking = [n for needs in open_needs.values() for n in needs if n.kind in _UNDEFINED]
        waiting = [
            self._folder.shown(run.file)
            for run in runs
            for used in [list(map(str, run.usage.named(Use.READ, Use.CALL).values()))]
            if open_needs[run.file] or any(_names_one_of(need, used) for need in lacking)
        ]
        if 0 < len(waiting) < len(runs):
            self._answers["packages"].notes.append(
                f"Nothing will run until you supply what is missing for {', '.join(waiting)}. "
                "To run the other packages first, comment those out with # in the list."
            )

    def _ask_about_rejected_sql(self, runs: Sequence[DryRun]) -> None:
        found = {why: (run.file, place) for run in runs for place, why in run.failures}
        lines = [f'"{self._folder.shown(file)}: {at}": {why}' for why, (file, at) in found.items()]
        if lines:
            heading = (
                "Is this the schema that the packages were written for? "
                "SQL Server would reject their SQL:"
            )
            text = "\n".join([heading, *lines[:_MOST_REASONS]])
            self._answers["schema"].questions.append(Question("schema", text))

    def _is_given(self, need: Obstacle) -> bool:
        tables = (".".join(name_parts(name)) for name, _ in self._answers["table"].pairs)
        return need.kind == "table" and _names_one_of(need, tables)

    def _note_shared_tables(self, runs: Sequence[DryRun]) -> None:
        """Two packages that fill just the same tables may be two versions of one load."""
        alike = defaultdict[frozenset[Key], list[str]](list)
        for run in runs:
            alike[frozenset(run.usage.named(Use.INSERT))].append(self._folder.shown(run.file))
        self._answers["packages"].notes += [
            f"{some(files)} fill the same tables. If they are versions of one load, keep only one."
            for tables, files in alike.items()
            if tables and len(files) > 1
        ]

    def _reasons(self, run: DryRun, runs: Sequence[DryRun]) -> list[str]:
        blockers = [each for each in run.obstacles if each.blocks]
        reasons = [line.strip() for line in as_lines(blockers)][:_MOST_REASONS]
        if any(each.kind == FUNCTION for each in blockers):
            tasks = [step.description for _, step in run.steps]
            nodes = [node.description for task in tasks if task.plan for node in task.plan.nodes]
            if any(task.script for task in tasks) or any(node.script for node in nodes):
                reasons.append("To run its own scripts in a sandbox, add: run-scripts = true")
            if any(task.program for task in tasks):
                reasons.append(
                    "To run a local program in place of the saved one, "
                    'add: program = ["SAVED.exe=LOCAL"]'
                )
            reasons.append('To replace a script with Python, add: scripts = "FILE.py"')
        filled = run.usage.named(Use.INSERT).keys()
        readers = [r for r in runs if r.is_runnable and filled & r.usage.named(Use.READ).keys()]
        if names := [self._folder.shown(each.file) for each in readers]:
            reasons.append(f"It fills a table that is read by {some(names)}, so it must run first.")
        return reasons

    def leave_out(self, file: str, reasons: Sequence[str]) -> None:
        text = "\n".join(
            [f"{self._folder.shown(file)} is left out, since it cannot run:", *reasons]
        )
        question = Question("packages", text, [Entry(None, Path(file))])
        self._answers["packages"].questions.append(question)

    def _is_covered(self, need: Obstacle) -> bool:
        """Whether an entry or a question is about the table or the path that it lacks."""
        subjects = self._answers[need.kind].subjects if need.kind in ("path", "table") else ()
        return _names_one_of(need, subjects)

    def _ask_about_needs(self, needs: Sequence[Obstacle]) -> None:
        if undefined := [need.reason for need in needs if need.kind in _UNDEFINED]:
            asked = "Which SQL scripts define these missing objects?"
            text = "\n".join([asked, *undefined, to_fill_in("DATABASE", "FILE.sql")])
            question = Question("schema", text, [Entry("DATABASE=FILE.sql")])
            self._answers["schema"].questions.append(question)
        alike = defaultdict[str, list[Obstacle]](list)  # those that one answer meets
        for need in needs:
            if need.kind not in ("parameter", *_UNDEFINED):
                alike[need.advice or need.reason].append(need)
        for own in alike.values():
            text = "\n".join(line.strip() for line in as_lines(own[:_MOST_REASONS]))
            self._answers["packages"].questions.append(Question("packages", text))


def _names_one_of(need: Obstacle, subjects: Iterable[str]) -> bool:
    return any(f" {each} ".casefold() in f" {need.reason} ".casefold() for each in subjects)
