"""The user's own programs, which an Execute Process Task starts in place of those that it names."""

from __future__ import annotations

import ntpath
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from ... import limits
from ...connectors.oserrors import naming_os_errors
from ...errors import LimitError, UnsupportedError, UsageError, show
from ...options import LOCAL, Option
from ..resources.files.file_system import Files
from ..resources.files.windows_paths import folded, path_parts

_ROOTED = re.compile(r"[A-Za-z]:(\\|/(?!/))|\\\\[^\\]")
# One backslash between two words may as well be SERVER\INSTANCE or DOMAIN\user.
_RELATIVE = re.compile(r"[.%]\\|^\\\w|\\[^\\]*\.\w+$|\w\\$|\w\\[^\\]+\\\w|^[A-Za-z]:$")
_TOKEN = re.compile(r'(\\*)"|[ \t]+|\\+|[^\\" \t]+')


class Finished(NamedTuple):
    exit_code: int
    output: bytes
    errors: bytes


class Programs:
    def __init__(
        self,
        given: Mapping[str, str | os.PathLike[str]],
        environment_variables: Mapping[str, str],
        *,
        is_trial: bool,
    ) -> None:
        self._is_trial = is_trial
        self._environment = {"PATH": os.environ.get("PATH", os.defpath), **environment_variables}
        self._local = {}
        for saved, local in given.items():
            if not (found := shutil.which(local)) or not path_parts(saved):
                message = f"{Option('program', {saved: local})} names no program that can be run"
                raise UsageError(message, code="bad-option")
            self._local[folded(path_parts(saved))] = os.path.abspath(found)

    def __bool__(self) -> bool:
        return bool(self._local)

    def find(self, executable: str) -> str:
        """The user's program for a saved one, by its whole path or else by its file's name."""
        key = folded(path_parts(executable))
        keys = [
            each for k in (key, folded(path_parts(f"{executable}.exe"))) for each in (k, k[-1:])
        ]
        option = Option("program", {ntpath.basename(executable.strip('" ')): LOCAL})
        if not (local := next(filter(None, map(self._local.get, keys)), None)):
            hint = (
                f"give {option}, a function in {Option('scripts')}, or {Option('skip', ['TASK'])}"
            )
            message = f"it starts {executable}, which is not mapped to a local program"
            raise UsageError(message, code="not-supplied", hint=hint)
        if self._is_trial:
            message = f"{Option('keep_inputs', True)} cannot keep {local} from changing your files"
            hint = f"turn off the trial run, or leave the task out with {Option('skip', ['TASK'])}"
            raise UsageError(message, code="trial-writes", hint=hint)
        return local

    def run(
        self, command: Sequence[str], folder: Path | None, given: str, seconds: float | None
    ) -> Finished:
        """With no shell. It raises TimeoutExpired after killing the program and its children."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            with naming_os_errors("read", command[0]):
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=self._environment,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
            try:
                process.communicate(given.encode(errors="replace"), seconds)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
                raise
            return Finished(process.returncode, _content_of(output), _content_of(errors))


def _content_of(file: IO[bytes]) -> bytes:
    if file.seek(0, os.SEEK_END) > limits.MAX_VALUE_BYTES:
        message = f"its program wrote more than {limits.MAX_VALUE_BYTES // limits.MIB} MiB"
        raise LimitError(message, code="value-too-large")
    file.seek(0)
    return file.read()


def split_arguments(line: str) -> Iterator[str]:
    """As a Windows program splits its command line. Backslashes escape only before a quote."""
    word, is_quoted, closed_at = None, False, -1
    for token in _TOKEN.finditer(line):
        if token[1] is not None:
            slashes, is_escaped = divmod(len(token[1]), 2)
            is_doubled = token[0] == '"' and token.start() == closed_at
            word = (word or "") + "\\" * slashes + ('"' if is_escaped or is_doubled else "")
            if not is_escaped:
                is_quoted = not is_quoted
                closed_at = -1 if is_quoted else token.end()
        elif is_quoted or token[0].strip(" \t"):
            word = (word or "") + token[0]
        elif word is not None:
            yield word
            word = None
    if word is not None:
        yield word


def local_argument(argument: str, files: Files) -> str:
    """With the local path for a mapped one that ends it. Any other Windows path is refused."""
    found = _ROOTED.search(argument)
    is_unclear = _ROOTED.search(argument, found.end()) if found else _RELATIVE.search(argument)
    if is_unclear or "\0" in argument:
        message = f"its argument {show(argument)} holds a Windows path that cannot be mapped"
        raise UnsupportedError(message)
    if not found:
        return argument
    ending = os.sep if argument.endswith(("\\", "/")) else ""
    return f"{argument[: found.start()]}{files.mapped_path(argument[found.start() :])}{ending}"
