"""sqlcmd's `:setvar`, `$(Name)` and `:r`. A script reaches no program, server or foreign file."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import field
from pathlib import Path

from ... import limits
from ...dataclass import dataclass
from ...errors import Error, InputError, LimitError, RefusalError, SqlError, UnsupportedError, show
from ...sqltext.batches import UnsupportedSqlError
from ..scripts import read_script

_VARIABLE = re.compile(r"\$\(([^\W\d][\w-]*)\)")
_COMMANDS = "setvar|r|on|connect|out|error|perftrace|exit|quit|reset|ed|xml|listvar|serverlist|list"
_PIECE = re.compile(
    rf"""(?<![^\r\n])[ \t\ufeff]*+(?P<command>:?!!|:(?:{_COMMANDS})\b)(?P<rest>[^\r\n]*)
    | (?P<line_comment>--[^\r\n]*) | (?P<comment>/\*)
    | (?P<string>'[^']*+') | \[(?:[^\]]++|\]\])*+\] | "[^"]*+" | {_VARIABLE.pattern}""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HAVE_COMMANDS = re.compile(r"(?<![^\r\n])[ \t\ufeff]*+[:!]|\$\(")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ARGUMENT = re.compile(r'--.*|/\*.*?\*/|((?:"[^"]*"|[^\s"])+)')


@dataclass(eq=False)
class Script:
    """A file's text, with what it includes, and the database in which it starts."""

    file: Path
    database: str
    text: str = ""
    # From each of these lines of `text` on, it comes from that file and that line
    origins: list[tuple[int, Path, int]] = field(default_factory=list)
    included: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    project: Path | None = None
    stage: int = 0  # -1 before its project's objects, and 1 after them
    options: tuple[tuple[str, str], ...] = ()  # the SET options that its project changes
    hint: str | None = None  # for a statement that fails and has no hint of its own

    def locate(self, line: int) -> tuple[Path, int]:
        at = bisect_right(self.origins, line, key=lambda origin: origin[0])
        first, file, own = self.origins[at - 1] if at else (1, self.file, 1)
        return file, own + line - first

    def place(self, line: int) -> str:
        return "{}, line {}".format(*self.locate(line))

    def placed(self, error: Error, line: int | None = None) -> Error:
        """`error` with its file. `line` serves for one that has no line of this script."""
        if isinstance(error, SqlError | UnsupportedError):
            error = error.amended(hint=error.hint or self.hint)
        if isinstance(error, SqlError | UnsupportedSqlError) and error.line and not error.procedure:
            number = f" (error {error.number})" if isinstance(error, SqlError) else ""
            message = f"{self.place(error.line)}: {error.reason}{number}"
            return error.amended(message=message, script_line=self.locate(error.line))
        if line:
            return error.within(self.place(line)).amended(script_line=self.locate(line))
        return error.amended(message=f"{self.file}, {error.message}", script_line=(self.file, None))


def read_sqlcmd(
    file: Path,
    database: str = "master",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Script:
    """`:r` reads only under `folder`, which by default is the file's own.

    With `variables` it is known to be meant for sqlcmd, as it is from its first directive on.
    """
    return _Expansion(Script(file, database), folder or file.parent, variables).run()


def find_within(folder: Path, base: Path, written: str) -> Path | None:
    """The file that a Windows path means from `base`, in any letter case. It need not exist.

    None means that the path or a link leads out of `folder`.
    """
    written = written.replace("\\", "/")
    if "\0" in written or (re.match(r"[A-Za-z]:|//", written) and os.name != "nt"):
        return None
    path = Path(os.path.normpath(base / written))
    if not is_within(path, folder):
        return None
    if not os.path.exists(path):
        found = Path()
        for part in path.parts:
            if not os.path.exists(found / part) and os.access(found, os.R_OK) and found.is_dir():
                part = next((n for n in os.listdir(found) if n.lower() == part.lower()), part)
            found /= part
        path = found
    return path if is_within(path, folder) else None


def is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


class _Expansion:
    def __init__(self, script: Script, folder: Path, variables: Mapping[str, str] | None) -> None:
        self._script, self._folder, self._is_sqlcmd = script, folder, variables is not None
        self._variables = {"databasename": script.database}
        self._variables |= {name.lower(): value for name, value in (variables or {}).items()}
        self._texts: dict[Path, str] = {}
        self._pieces: list[str] = []
        self._size, self._line = 0, 1

    def run(self) -> Script:
        script = self._script
        reading = {os.path.realpath(script.file): self._read(script.file)}  # outermost first
        while reading:
            if (found := next(next(reversed(reading.values())), None)) is None:
                reading.popitem()
                continue
            place, file = found
            if (real := os.path.realpath(file)) in reading:
                message = f"{place}: the :r includes form a cycle, back to {file}"
                raise InputError(message, code="sqlcmd-include")
            script.included.append(file)
            if len(script.included) > limits.MAX_SCRIPT_INCLUDES:
                message = f"{script.file} includes more than {limits.MAX_SCRIPT_INCLUDES:,} files"
                raise LimitError(message, code="script-too-long")
            reading[real] = self._read(file)
        script.text = "".join(self._pieces)
        return script

    def _count(self, size: int) -> None:
        self._size += size
        if self._size > limits.MAX_SCRIPT_BYTES:
            message = (
                f"{self._script.file}, with its includes and variables, is longer than "
                f"{limits.MAX_SCRIPT_BYTES:,} characters"
            )
            raise LimitError(message, code="script-too-long")

    def _add(self, text: str) -> None:
        self._count(len(text))
        self._pieces.append(text)
        self._line += text.count("\n")

    def _read(self, file: Path) -> Iterator[tuple[str, Path]]:
        """Adds a file's text. It stops at each `:r`, to give its place and the file to add."""
        if file not in self._texts:
            self._texts[file] = read_script(file)
        text, done, line = self._texts[file], 0, 1
        self._script.origins.append((self._line, file, 1))
        for found in _commands_and_variables(text):
            self._add(before := text[done : found.start()])
            line, done = line + before.count("\n"), found.end()
            place = f"{file}, line {line}"
            if not found["command"]:
                self._add(self._filled(found[0], place, is_string=bool(found["string"])))
                line += found[0].count("\n")
            elif included := self._follow(found["command"].lower(), found["rest"], file, place):
                yield place, included
                self._add("\n")
                self._script.origins.append((self._line, file, line))
        self._add(text[done:])

    def _filled(self, text: str, place: str, is_string: bool = False) -> str:
        def value(found: re.Match[str]) -> str:
            if (known := self._variables.get(found[1].lower())) is not None:
                self._count(len(known))
                return known
            if is_string and not self._is_sqlcmd:
                self._script.notes.append(
                    f"{place}: nothing sets {found[0]}, so it is left as literal text"
                )
                return found[0]
            message = f"{place}: nothing sets the sqlcmd variable {found[0]}"
            hint = f"give a script that has `:setvar {found[1]} VALUE` and includes this one by :r"
            raise InputError(message, code="sqlcmd-variable", hint=hint)

        return _VARIABLE.sub(value, text)

    def _follow(self, command: str, rest: str, file: Path, place: str) -> Path | None:
        self._is_sqlcmd = True
        written = [each for each in _ARGUMENT.findall(rest) if each]
        if command == ":on" and [each.lower() for each in written[:1]] == ["error"]:
            return None  # an error always ends the script
        if command not in (":setvar", ":r"):
            message = f"{place}: sqlcmd's {command} is refused"
            hint = "only :setvar, :r and :on error are supported"
            raise RefusalError(message, code="sqlcmd-command", hint=hint)
        if not written:
            raise InputError(f"{place}: {command} lacks a name", code="sqlcmd-command")
        if command == ":r":
            path = self._filled(" ".join(written), place).replace('"', "").removesuffix(";")
            return self._included(path, file, place)
        name, value = written[0].lower(), " ".join(written[1:])
        if not value:
            self._variables.pop(name, None)
            return None
        if value[0] == value[-1] == '"':
            value = value[1:-1].replace('""', '"')
        self._variables[name] = self._filled(value, place)
        return None

    def _included(self, written: str, file: Path, place: str) -> Path:
        """SSDT starts from the including file, and sqlcmd from where it was started."""
        bases = (file.parent, self._script.file.parent, self._folder)
        found = [find_within(self._folder, base, written) for base in bases]
        if path := next((each for each in found if each and os.path.isfile(each)), None):
            return path
        if found[0] is None:
            message = f"{place}: :r {show(written)} leads out of the folder {self._folder}"
            raise RefusalError(message, code="sqlcmd-include")
        raise InputError(f"{place}: :r finds no file {show(written)}", code="sqlcmd-include")


def _commands_and_variables(text: str) -> Iterator[re.Match[str]]:
    """Each directive, and each piece outside the comments that holds a variable."""
    at = 0 if _MAY_HAVE_COMMANDS.search(text) else len(text)
    while found := _PIECE.search(text, at):
        at = found.end()
        if found["comment"]:
            depth = 1
            while depth and (edge := _COMMENT_EDGE.search(text, at)):
                depth, at = depth + (1 if edge[0] == "/*" else -1), edge.end()
            if depth:
                return
        elif found["command"] or (found.lastgroup != "line_comment" and "$(" in found[0]):
            yield found
