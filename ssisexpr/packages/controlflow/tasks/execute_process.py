"""Execute Process Task: starts the program that the user gave in place of the saved one."""

from __future__ import annotations

import subprocess
from dataclasses import replace
from typing import Self

from ....connectors.names import counted
from ....dataclass import dataclass
from ....dtypes.charsets import decoded_text
from ....errors import InputError, LimitError, UnsupportedError
from ...scripting.programs import local_argument, split_arguments
from .base.description import ProgramCall, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask
from .python_replacement import PythonReplacement

_IDLE = ("RequireFullFileName", "WindowStyle")
_STREAMS = ("Input", "Output", "Error")


@dataclass(frozen=True)
class ExecuteProcess(TaskKind):
    shape: PythonReplacement
    call: ProgramCall
    streams: tuple[str, ...]  # the variable for each of standard input, output and error, if any
    success_code: int | None  # None if any exit code is a success
    seconds: int  # 0 for no limit
    terminates: bool  # when that time has passed

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        for name in _IDLE:
            saved.value(name)
        parts = (saved.value(name) for name in ("Executable", "Arguments", "WorkingDirectory"))
        streams = (saved.setting(f"Standard{stream}Variable").strip() for stream in _STREAMS)
        is_checked = saved.flag("FailTaskIfReturnCodeIsNotSuccessValue", default=True)
        code = saved.number("SuccessValue")
        return cls(
            PythonReplacement.read(saved),
            ProgramCall(*parts),
            tuple(streams),
            code if is_checked else None,
            max(saved.number("TimeOut"), 0),
            saved.flag("TerminateProcessAfterTimeOut", default=True),
        )

    def describe(self) -> TaskDescription:
        return replace(self.shape.describe(), program=self.call)

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        executable, arguments, folder = (str(environment.use(part)) for part in self.call)
        files, variables = environment.files, environment.variables
        program = environment.programs.find(executable)
        command = [program, *(local_argument(each, files) for each in split_arguments(arguments))]
        start_in = files.mapped_path(folder, is_folder=True) if folder.strip() else None
        if start_in and not start_in.is_dir():
            raise InputError(f"its working folder, {folder}, does not exist", code="bad-path")
        given, *filled = (name and variables.find(name, environment.task) for name in self.streams)
        line = f"{variables.get(given)}\n" if given else ""
        environment.note(
            f"{program} ran without a sandbox, with arguments that the package chose; "
            "a shell or an interpreter lets the package do all that you can"
        )
        left = environment.seconds_left()
        limits = [each for each in (self.seconds or None, left) if each is not None]
        try:
            done = environment.programs.run(command, start_in, line, min(limits, default=None))
        except subprocess.TimeoutExpired:
            if environment.is_late():
                raise LimitError("its program timed out", code="timeout") from None
            message = f"its program exceeded its TimeOut of {counted(self.seconds, 'second')}"
            if not self.terminates:
                raise UnsupportedError(f"{message}, and SSIS would leave it running") from None
            raise InputError(message, code="program-failed") from None
        finally:
            files.forget_listings()
        for variable, written in zip(filled, (done.output, done.errors), strict=True):
            if variable:
                variables.write(variable, decoded_text(written, "utf-8", "its program's output"))
            elif text := written.decode(errors="replace").strip():
                environment.listener.message(text)
        if done.exit_code < 0:
            message = f"its program was killed by signal {-done.exit_code}"
            raise InputError(message, code="program-failed")
        if self.success_code not in (None, done.exit_code):
            message = (
                f"its program exited with {done.exit_code}, "
                f"but its success code is {self.success_code}"
            )
            raise InputError(message, code="program-failed")
        return TaskOutcome()
