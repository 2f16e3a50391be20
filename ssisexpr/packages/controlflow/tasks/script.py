"""Script Task: runs its own code in the sandbox, if the user has allowed that."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from ....dataclass import dataclass
from ....errors import InputError, UnsupportedError
from ...scripting.saved_script import SavedScript, listed_variables
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask
from .python_replacement import PythonReplacement

_SUCCESS, _FAILURE = 0, 1  # DTSExecResult


@dataclass(frozen=True)
class ScriptTask(TaskKind):
    shape: PythonReplacement
    script: SavedScript
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    value_variable: str  # the one that gets Dts.ExecutionValue, if any

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        data, reads, writes = saved.task.data, "ReadOnlyVariables", "ReadWriteVariables"
        named = saved.task.settings.get("ExecValueVariable", "").strip()
        return cls(
            PythonReplacement.read(saved),
            SavedScript.of_task(data, saved.setting("EntryPoint")),
            listed_variables(saved.setting(reads)),
            listed_variables(saved.setting(writes)),
            named and saved.variable_name(named),
        )

    def describe(self) -> TaskDescription:
        described = self.shape.describe()
        assigns = *described.assigns, *filter(None, [self.value_variable])
        return replace(described, script=self.script, assigns=assigns)

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        if environment.scripts is None or self.script.is_empty:
            return self.shape.start(environment) if environment.scripts is None else TaskOutcome()
        from ...scripting.job import ScriptJob

        compiled = environment.scripts.compiler.compile(self.script)
        locale = environment.package.locale or environment.task.locale
        with closing(ScriptJob(environment, compiled)) as job:
            names = job.variables.lock_all(self.reads, writes=False)
            names += job.variables.lock_all(self.writes, writes=True)
            outcome = job.start("task", locale, self.script.entry_point, names)
            with job.distrusting():
                result, has_value, value = outcome
                if has_value and self.value_variable:
                    self._keep_value(value, environment)
        if result == _FAILURE:
            raise InputError("its script set TaskResult to Failure", code="script-failed")
        if result != _SUCCESS:
            raise UnsupportedError("its script set TaskResult to neither Success nor Failure")
        return TaskOutcome()

    def _keep_value(self, packed: Any, environment: TaskEnvironment) -> None:
        from ...scripting.values import unpack

        if packed is None:
            raise UnsupportedError("its script's ExecutionValue is not a single value")
        variable = environment.variables.find(self.value_variable, environment.task)
        environment.variables.write(variable, unpack(packed))
