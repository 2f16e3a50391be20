"""Which of a project's files or folders each saved path means."""

from __future__ import annotations

import ntpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from ...packages.resources.files.file_system import Access
from ...packages.resources.files.windows_paths import (
    PathParts,
    folded,
    folded_name,
    matches,
    path_parts,
)
from ...packages.run.preflight.usage import PathUse
from .answers import MOST_CHOICES, Answers, Entry, Question, to_fill_in
from .folder import ProjectFolder, by_likeness

_NOT_DATA = {".dtsx", ".dtproj", ".params", ".conmgr", ".database", ".user", ".sln", ".md", ".png"}


def path_key(saved: str) -> PathParts:
    return folded(path_parts(saved))


def match_paths(folder: ProjectFolder, uses: Iterable[PathUse]) -> Answers:
    """What the packages write needs no entry, since it lands under the output folder."""
    return _Matcher(folder).run(list(dict.fromkeys(map(_plain, uses))))


def _plain(use: PathUse) -> PathUse:
    """With a folder that its pattern names moved into its path."""
    saved, pattern = use.saved.strip().strip('"'), use.pattern
    if pattern:
        saved, pattern = ntpath.split(ntpath.join(saved + "\\", pattern))
    return use._replace(saved=saved.rstrip("\\/") or saved, pattern=pattern)


class _Matcher:
    def __init__(self, folder: ProjectFolder) -> None:
        self._folder, self._answers = folder, Answers()
        self._mapped: dict[PathParts, Path | None] = {}  # None while it is an open question
        self._saved: list[str] = []  # all that the packages read or list
        self._made: set[PathParts] = set()  # the folders that the packages create
        self._files: defaultdict[str, list[Path]] = defaultdict(list)
        for file in folder.files:
            self._files[folded_name(file.name)].append(file)
        self._local = {folded(path.parts): path for path in (*folder.files_in, *folder.files)}

    def run(self, uses: Sequence[PathUse]) -> Answers:
        uses = [use for use in uses if path_parts(use.saved)]
        self._saved = [
            use.saved for use in uses if use.is_settled and use.access is not Access.WRITE
        ]
        writes = [use for use in uses if use.access is Access.WRITE]
        made = {path_key(use.saved) for use in writes}
        targets = {path_key(use.saved)[:-1] for use in writes if not use.is_folder}
        self._made = {path_key(use.saved) for use in writes if use.is_created}
        for use in sorted(uses, key=lambda use: (not use.is_folder, not use.is_settled)):
            key = path_key(use.saved)
            is_made = use.access is Access.READ and key in made
            if use.access is Access.WRITE or key in self._mapped or is_made:
                continue
            if use.is_folder:
                is_filled = key in made or key in targets
                self._match_folder(use, uses, is_filled=is_filled)
            elif use.is_settled:
                self._match_file(use)
            else:
                self._match_computed(use)
        for use in writes:
            self._check_target(use)
        self._join_files(uses)
        return self._answers

    def _join_files(self, uses: Sequence[PathUse]) -> None:
        """One entry for a folder replaces those for its files, if the packages only read there and
        each of their files is in one local folder. It also serves for names that a run computes."""
        groups = defaultdict[PathParts, list[Entry]](list)
        for entry in self._answers.entries:
            if entry.name and entry.path not in self._folder.files_in:
                groups[path_key(entry.name)[:-1]].append(entry)
        for key, files in groups.items():
            homes = {each.path.parent for each in files if each.path}
            own = {path_key(each.name or "") for each in files}
            inside = [use for use in uses if path_key(use.saved)[: len(key)] == key]
            is_plain = all(u.access is Access.READ and path_key(u.saved) in own for u in inside)
            if len(key) > 1 and len(homes) == 1 and is_plain:
                kept = [each for each in self._answers.entries if each not in files]
                self._answers.entries = [*kept, Entry(ntpath.dirname(files[0].name or ""), *homes)]

    def _above(self, saved: str) -> tuple[Path | None, PathParts] | None:
        """The nearest mapped folder that holds a path, with the names that lead on from it."""
        key = path_key(saved)
        for length in range(len(key), 0, -1):
            if key[:length] in self._mapped:
                return self._mapped[key[:length]], key[length:]
        return None

    def _is_found(self, saved: str) -> bool:
        local, rest = self._above(saved) or (None, ())
        return local is not None and (*folded(local.parts), *rest) in self._local

    def _common_end(self, saved: str, local: Path) -> int:
        own = folded(self._folder.parts(local))
        pairs = zip(reversed(path_key(saved)), reversed(own), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _rival(self, saved: str, local: Path) -> str | None:
        """A saved path that differs in one name only, and in that name is like the local one: with
        `north/sales.csv` here, `C:\\in\\south\\sales.csv` is another file."""
        key, end = path_key(saved), self._common_end(saved, local)
        for other in self._saved:
            is_sibling = path_key(other)[: -end - 1] == key[: -end - 1]
            if (
                is_sibling
                and len(path_key(other)) == len(key)
                and self._common_end(other, local) > end
            ):
                return other
        return None

    def _best(self, saved: str, candidates: Iterable[Path]) -> list[Path]:
        """Those whose paths end most like it, if any ends like it at all."""
        lengths = {path: self._common_end(saved, path) for path in candidates}
        longest = max(lengths.values(), default=0)
        return [path for path, length in lengths.items() if length == longest > 0]

    def _map(self, saved: str, local: Path) -> None:
        if "=" in saved:
            self._ask(
                saved, f"The path {saved} cannot be mapped, because it contains an equals sign.", []
            )
            return
        self._mapped[path_key(saved)] = local
        self._answers.entries.append(Entry(saved, local))

    def _ask(self, saved: str, text: str, candidates: Sequence[Path]) -> None:
        self._mapped[path_key(saved)] = None
        choices = [Entry(saved, path) for path in candidates[:MOST_CHOICES]]
        self._answers.assumed += choices[:1]
        if not choices:
            text, choices = f"{text}\n{to_fill_in('PATH')}", [Entry(f"{saved}=PATH")]
        self._answers.questions.append(Question("path", text, choices))
        self._answers.subjects.append(saved)

    def _match_file(self, use: PathUse) -> None:
        saved, name = use.saved, path_parts(use.saved)[-1]
        best = self._best(saved, self._files[folded_name(name)])
        if self._is_found(saved) or (name.lower().endswith(".dtsx") and len(best) > 1):
            return
        if len(best) == 1 and (rival := self._rival(saved, best[0])):
            self._ask(
                saved,
                f"Where is {saved}? The only file of that name is already mapped to {rival}.",
                best,
            )
        elif len(best) == 1:
            self._map(saved, best[0])
        elif best:
            self._ask(saved, f"Which file is {saved}?", best)
        elif use.access is Access.REMOVE:
            if not self._above(saved):
                text = f"A package moves or deletes {saved}. Where would that file be?"
                self._ask(saved, text, [self._folder.root / name])
        else:
            alike = self._folder.ending_with(ntpath.splitext(name)[1].lower())
            text = f"Where is {saved}? No file here has that name."
            self._ask(saved, text, by_likeness(name, alike))

    def _match_computed(self, use: PathUse) -> None:
        """A task may change the file's name, so only its folder is mapped."""
        parent, name = ntpath.split(use.saved)
        if not path_parts(parent) or self._above(use.saved):
            return
        files = self._best(use.saved, self._files[folded_name(name)])
        best = [file.parent for file in files] or self._best(parent, self._folder.files_in)
        if len(best) == 1:
            self._map(parent, best[0])

    def _match_folder(self, use: PathUse, uses: Sequence[PathUse], *, is_filled: bool) -> None:
        saved, files_in = use.saved, self._folder.files_in
        if self._is_found(saved):
            return
        holders = [
            path
            for path, files in files_in.items()
            if use.access is Access.LIST
            and any(
                matches(file.name, use.pattern or "*") and file.suffix.lower() not in _NOT_DATA
                for file in files
            )
        ]
        best = self._best(saved, files_in)
        full = [
            path
            for path in best
            if any(each == path or (use.recurses and path in each.parents) for each in holders)
        ]
        nearby = [each for each in holders if any(path.parent in each.parents for path in best)]
        is_single = len(full or best) == 1 and not self._rival(saved, (full or best)[0])
        if is_single and (full or is_filled or not nearby):
            self._map(saved, (full or best)[0])
        elif use.is_settled and path_key(saved) not in self._made:
            # A folder comes first if it has the file that the loop's connection last had.
            inside = (u.saved for u in uses if path_key(u.saved)[:-1] == path_key(saved))
            known = [f.parent for each in inside for f in self._files[path_key(each)[-1]]]
            others = by_likeness(path_parts(saved)[-1], holders)
            text = f"Which folder is {saved}?"
            if use.pattern:
                text += f" A package looks for {use.pattern} in that folder."
            candidates = full or [*known, *nearby, *best, *others]
            self._ask(saved, text, list(dict.fromkeys(candidates)))

    def _check_target(self, use: PathUse) -> None:
        """Under a mapped folder, a file can be written only in a folder that exists."""
        saved = use.saved if use.is_folder else ntpath.dirname(use.saved)
        above = self._above(saved)
        if not above or not above[1] or self._is_found(saved) or path_key(saved) in self._made:
            return
        best = self._best(saved, self._folder.files_in)
        if any(each.path in best for each in self._answers.assumed):
            text = (
                f"A package writes into {saved}. Which local folder should that be, "
                "other than its input folder?"
            )
            self._ask(saved, text, [self._folder.root, *best])
        elif len(best) == 1:
            self._map(saved, best[0])
        elif above[0]:
            missing = self._folder.shown(above[0].joinpath(*path_parts(saved)[-len(above[1]) :]))
            text = f"A package writes into {saved}. Create {missing}, or say which folder it is."
            self._ask(saved, text, best or [self._folder.root])
