"""All that the scripts of one run share: their sandbox, and the objects that they have stored."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import pyarrow as pa

from ...errors import Error, UnsupportedError, clip
from ..resources.datasets.ado_data_set import keep_data_set
from ..variables.store import RemoteObject
from . import columns, values
from .compiler import CompiledScript, ScriptCompiler
from .sandbox import Sandbox
from .wire import malformed

# What reading a forged message can raise
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, pa.ArrowException)


class ScriptRunner:
    """Its sandbox starts when the first script's turn comes."""

    def __init__(
        self,
        compiler: ScriptCompiler,
        seconds_left: Callable[[], float | None],
        environment_variables: Mapping[str, str],
        held: dict[object, Any],  # the run's own
    ) -> None:
        self.compiler, self.seconds_left = compiler, seconds_left
        self.environment_variables, self.held = environment_variables, held
        self.job_numbers = count(1)
        self.recordsets = weakref.WeakValueDictionary[int, pa.Table]()  # that scripts were given
        self.spent = weakref.WeakValueDictionary[int, pa.Table]()  # those that one has read
        self._sandbox: Sandbox | None = None
        self._loaded: dict[CompiledScript, int] = {}
        self._objects = weakref.WeakSet[ScriptObject]()
        self._forgotten: list[int] = []  # the objects that no variable holds any more

    @property
    def is_running(self) -> bool:
        return self._sandbox is not None and self._sandbox.is_open

    def close(self, *, keeps_objects: bool = False) -> None:
        with suppress(Error):
            for each in list(self._objects) if keeps_objects else ():
                each.content()
        if self._sandbox:
            self._sandbox.close()

    def send(self, job: int, *message: Any) -> None:
        if self._sandbox is None:
            self._sandbox = Sandbox("Host.exe")
        self._sandbox.send([job, *message], self.seconds_left())

    def receive(self, job: int) -> tuple[str, list[Any]]:
        """The verb and the arguments of a job's next message."""
        assert self._sandbox
        match self._sandbox.receive(self.seconds_left()):
            case [_, "refuse", str(reason)]:
                raise UnsupportedError(clip(reason, 500), code="unsupported-script")
            case [int(sender), str(verb), *arguments] if sender == job:
                return verb, arguments
            case [int(), str(), *_]:
                raise UnsupportedError("a script left a thread running after it finished")
        raise malformed()

    def loading(self, script: CompiledScript) -> list[Any]:
        """How a job names its script: a number, the code unless it has been sent, and its class."""
        code = None if script in self._loaded else [script.assembly, script.symbols]
        return [self._loaded.setdefault(script, len(self._loaded)), code, script.entry_class]

    def take_forgotten(self) -> list[int]:
        return [self._forgotten.pop() for _ in range(len(self._forgotten))]

    def stored_object(self, number: int, type_name: str) -> ScriptObject:
        self._objects.add(made := ScriptObject(self, number, type_name))
        weakref.finalize(made, self._forgotten.append, number)
        return made


class ScriptObject(RemoteObject):
    """It stays in the sandbox, where later scripts may change it."""

    def __init__(self, runner: ScriptRunner, number: int, type_name: str) -> None:
        self._runner, self.number = runner, number
        self.type_name = clip(type_name.partition("`")[0], 60)
        self._content: Any = self

    def content(self) -> Any:
        runner = self._runner
        if runner.is_running:
            try:
                runner.send(job := next(runner.job_numbers), "content", self.number)
                verb, [packed, *_] = runner.receive(job)
                runner.send(job, "end")
                self._content = self._unpacked(packed) if verb == "done" and packed else self
            except BaseException as error:
                runner.close()
                raise malformed() if isinstance(error, MALFORMED) else error from None
        return self._content

    def _unpacked(self, packed: list[Any]) -> Any:
        if packed[0] == "List":
            return list(map(values.unpack, packed[1]))
        if packed[0] != "Tables":
            return values.unpack(packed)
        first, *later = [*map(columns.unpack_table, packed[1])] or [pa.table({})]
        keep_data_set(first, later, self._runner.held)
        return first
