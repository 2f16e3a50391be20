"""One execution of a script: the commands that it is given, and the requests that it makes.

The commands are `task`; or `component`, `rows`, `finish` and `conclude`; and last `end`. The script
answers each but the last with `done` or `threw`, and until then may make any request.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ...errors import Error, ErrorLevel, InputError, UnsupportedError, clip
from . import values
from .compiler import CompiledScript
from .environment import ScriptEnvironment
from .requests.base import Requests, ScriptError
from .requests.connections import ConnectionRequests
from .requests.events import EventRequests
from .requests.files import FileRequests
from .requests.sql import SqlRequests
from .requests.variables import VariableRequests
from .runner import MALFORMED
from .wire import malformed

_GROUPS = (ConnectionRequests, EventRequests, FileRequests, SqlRequests, VariableRequests)
_SERVED_BY = {name: group for group in _GROUPS for name in group.signatures}
_WRAPPER = re.compile(r"(buffer|component)wrapper\.cs", re.IGNORECASE)


class _ScriptFailedError(InputError):
    """The script has thrown an exception, and can be given another command."""


class ScriptJob:
    def __init__(self, environment: ScriptEnvironment, script: CompiledScript) -> None:
        assert environment.scripts
        self._environment, self._runner, self._script = environment, environment.scripts, script
        self._number = next(self._runner.job_numbers)
        self._cleanup = ExitStack()
        self.variables = VariableRequests(environment, self._cleanup)
        self._groups: dict[type[Requests], Requests] = {VariableRequests: self.variables}
        self._has_begun = self._is_waiting = False

    def close(self) -> None:
        """Its files and sessions close. A script that still waits for an answer gets none."""
        with self._cleanup:
            if self._has_begun and self._runner.is_running and self._runner.seconds_left() != 0:
                self._runner.send(self._number, "end")

    def start(self, verb: str, locale: str | int, *arguments: Any) -> Any:
        """The first command, which also loads the script."""
        now, runner = self._environment.package.now, self._runner
        clock = values.ticks_of(now) if now else None
        setting = [*runner.loading(self._script), str(locale), clock, runner.take_forgotten()]
        has_transaction = self._environment.databases.transaction is not None
        self._has_begun = True
        return self.run(verb, setting, *arguments, has_transaction)

    def run(self, *command: Any) -> Any:
        """The result of a command that gives no rows."""
        try:
            next(self.stream(*command))
        except StopIteration as stop:
            return stop.value
        self._runner.close()
        raise UnsupportedError("its script adds rows at a point where no output can accept them")

    @contextmanager
    def distrusting(self) -> Iterator[None]:
        """For reading what the script sent. A refusal kills it, so no `catch` or `finally` runs."""
        try:
            yield
        except BaseException as error:
            if not isinstance(error, Error) or error.level is ErrorLevel.RUN:
                self._runner.close()
            if isinstance(error, MALFORMED):
                raise malformed() from error
            raise

    def stream(self, *command: Any) -> Generator[list[Any], None, Any]:
        """Yield each batch of rows that the script sends, and return the command's result."""
        runner, message = self._runner, list(command)
        while True:
            with self.distrusting():
                runner.send(self._number, *message)
                verb, arguments = runner.receive(self._number)
                if verb == "threw":
                    raise self._failure(*arguments)
                if verb == "done":
                    [result] = arguments
                    return result
                message = ["ok", None] if verb == "rows" else self._serve(verb, arguments)
            if verb == "rows":
                self._is_waiting = True
                yield arguments
                self._is_waiting = False

    def stop_rows(self) -> None:
        """If the script waits to add more rows, have that throw, and let its command end."""
        if self._is_waiting:
            throw = "throw", "InvalidOperationException", ["The data flow has failed."]
            with suppress(_ScriptFailedError):
                for _ in self.stream(*throw):  # the rows of its other outputs go nowhere
                    pass

    def _serve(self, request: str, arguments: Sequence[Any]) -> list[Any]:
        group = _SERVED_BY[request]
        if group not in self._groups:
            self._groups[group] = group(self._environment, self._cleanup)
        try:
            return ["ok", self._groups[group].serve(request, arguments)]
        except ScriptError as thrown:
            return ["throw", thrown.type_name, thrown.facts]

    def _failure(self, type_name: str, message: str, frames: list[Any]) -> InputError:
        """It gives the innermost line that the author wrote."""
        places = (
            f" ({name}, line {line:d})"
            for file, line in frames
            if (numbered := re.search(r"(\d+)\.cs$", file or ""))
            for name in self._script.file_names[int(numbered[1]) :][:1]
            if not _WRAPPER.fullmatch(name)
        )
        said = self._environment.package.masker.text(message.strip())
        what = f"{clip(type_name, 80)}: {clip(said, 1000)}{next(places, '')}"
        return _ScriptFailedError(f"its script threw {what}", code="script-failed")
