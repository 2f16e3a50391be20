"""Turns a saved script into an assembly that can run here, or says what it needs that we lack."""

from __future__ import annotations

import binascii
import re
from collections.abc import Sequence
from dataclasses import field
from typing import Any

from ... import limits
from ...dataclass import dataclass
from ...errors import Error, LimitError, UnsupportedError, clip
from ...options import Option
from . import toolchain
from .sandbox import ASSEMBLIES, Sandbox
from .saved_script import SavedScript

_ERROR = re.compile(r"^(?:.*?(\d+)\.cs\((\d+),\d+\): )?error (CS\d+): (.*)$", re.MULTILINE)
_USING = re.compile(r"\busing\s+(static\s+|\w+\s*=\s*)?[\w.\s]+;")
_UNKNOWN_NAME = ("CS0234", "CS0246")
_MOST_NAMED = 8
_ADVICE = re.compile(r"\. Are you missing .*")


@dataclass(frozen=True, eq=False)
class CompiledScript:
    assembly: bytes = field(repr=False)
    symbols: bytes | None = field(repr=False)  # None for a saved binary
    entry_class: str
    file_names: Sequence[str]  # the compiler knows each by its position
    used: Sequence[str]  # the members of ours that it can reach
    note: str | None  # why its saved binary runs

    def uses(self, pattern: str) -> bool:
        return any(re.search(pattern, member) for member in self.used)


class ScriptCompiler:
    """It compiles each script once. Its sandbox starts when it is first needed."""

    def __init__(self) -> None:
        self._sandbox: Sandbox | None = None
        self._compiled: dict[SavedScript, CompiledScript | Error] = {}

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def compile(self, script: SavedScript) -> CompiledScript:
        if script not in self._compiled:
            try:
                self._compiled[script] = self._compile(script)
            except Error as error:
                self._compiled[script] = error.amended()
        if isinstance(found := self._compiled[script], Error):
            raise found.amended()
        return found

    def _compile(self, script: SavedScript) -> CompiledScript:
        if script.is_of_2005:
            raise _refusal("its script is for the script engine of SQL Server 2005")
        why = "is in Visual Basic" if script.files else "has no source"
        if script.sources:
            answer = self._from_source(script)
            if answer[0] != "errors":
                return _accepted(script, answer, None)
            why = f"does not compile here ({_first_error(answer[1], script)})"
        if not script.binary:
            raise _refusal(f"its script {why}, and the package contains no compiled binary")
        try:
            binary = binascii.a2b_base64(script.binary)
        except ValueError:
            raise _refusal(f"its script {why}, and its saved binary is damaged") from None
        note = f"its script {why}, so its saved binary runs, which may differ from the source"
        return _accepted(script, self._ask("binary", script.entry_point, binary), note)

    def _from_source(self, script: SavedScript) -> list[Any]:
        """A `using` of a namespace that we lack is dropped, since the script may never need it."""
        texts = [text for _, text in script.sources]
        while True:
            answer = self._ask("source", script.entry_point, texts, script.compiler_options)
            fixed = _without_unknown_usings(texts, answer[1]) if answer[0] == "errors" else texts
            if fixed == texts:
                return answer
            texts = fixed

    def _ask(self, *command: Any) -> list[Any]:
        if not (self._sandbox and self._sandbox.is_open):
            ours = f"{ASSEMBLIES}/Host.exe:{ASSEMBLIES}/Framework.dll"
            monos = ":".join(f"{toolchain.LIBRARY_FOLDER}/{n}.dll" for n in toolchain.LIBRARIES)
            self._sandbox = Sandbox("Compiler.exe", ours, monos, has_scratch_folder=True)
        try:
            self._sandbox.send(command, limits.MAX_COMPILE_SECONDS)
            return self._sandbox.receive(limits.MAX_COMPILE_SECONDS)
        except BaseException as error:
            self._sandbox.close()
            if isinstance(error, LimitError) and error.code == "timeout":
                problem = f"takes more than {limits.MAX_COMPILE_SECONDS} seconds to compile"
                raise _refusal(f"its script {problem}") from None
            raise


def _refusal(message: str) -> UnsupportedError:
    hint = f"give a Python replacement for it in {Option('scripts')}"
    return UnsupportedError(message, code="unsupported-script", hint=hint)


def _accepted(script: SavedScript, answer: list[Any], note: str | None) -> CompiledScript:
    if answer[0] == "unreadable":
        raise _refusal(f"its script's assembly cannot be read: {clip(answer[1], 200)}")
    if answer[0] == "no entry":
        wanted = f"public method {script.entry_point}" if script.entry_point else "component class"
        raise _refusal(f"its script has no {wanted}")
    _, assembly, symbols, entry_class, lacking, used = answer
    # The type says all that its members would.
    if named := [name for name in lacking if name.rpartition(".")[0] not in lacking]:
        shown = ", ".join(clip(name, 120) for name in named[:_MOST_NAMED])
        more = f" and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        verb = "is" if len(named) == 1 else "are"
        raise _refusal(f"its script uses {shown}{more}, which {verb} not supported")
    names = [name for name, _ in script.sources]
    return CompiledScript(assembly, symbols, entry_class, names, used, note)


def _without_unknown_usings(texts: list[str], errors: str) -> list[str]:
    files = [text.split("\n") for text in texts]
    for file, line, code, _ in _ERROR.findall(errors):
        if code in _UNKNOWN_NAME and file and int(file) < len(files):
            lines, at = files[int(file)], slice(int(line) - 1, int(line))
            lines[at] = [_USING.sub("", each) for each in lines[at]]
    return ["\n".join(lines) for lines in files]


def _first_error(errors: str, script: SavedScript) -> str:
    if not (found := _ERROR.search(errors)):
        return clip(" ".join(errors.split()), 200)
    file, line, _, message = found.groups()
    names = dict(enumerate(name for name, _ in script.sources))
    place = f"{names.get(int(file), 'a file')}, line {line}: " if file else ""
    return place + clip(_ADVICE.sub("", message.strip()).replace("`", "'"), 200)
