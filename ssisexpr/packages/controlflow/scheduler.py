"""Runs a package's control flow: its order, failures, events and transactions."""

from __future__ import annotations

import datetime as dt
import gc
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from ...connectors import Outputs
from ...dataclass import dataclass
from ...errors import (
    Error,
    ErrorLevel,
    EvaluationError,
    InputError,
    LimitError,
)
from ...limits import MAX_RUN_DEPTH
from ..dtsx.model import Constraint, Task
from ..resources.databases.servers import Databases, Transaction
from ..resources.events import TaskRun
from ..variables.analysis import as_usage_error
from ..variables.store import Variables
from .child_packages import child_variables
from .configurations import Configurator, PropertySetting
from .constraints import Schedule
from .state import RunState
from .tasks.base.controls import ExecutionSettings
from .tasks.base.description import PackageCall
from .tasks.base.kind import ContainerKind, TaskEnvironment, TaskKind
from .tasks.step import read_controls, read_step

_TASK_FAILED = 0xC0024107 - (1 << 32)  # the ErrorCode of an error that has none of SSIS's


class RunEndedError(Exception):
    """Carries what ends the run past every container, which would otherwise take it as its own."""

    def __init__(self, error: Error) -> None:
        super().__init__(error.message)
        self.error = error


@dataclass(eq=False)
class ContainerFrame:
    """A handler's parent is its owner, and a child package's is the task that called it."""

    task: Task
    variables: Variables
    controls: ExecutionSettings
    parent: ContainerFrame | None
    run: TaskRun | None  # a package and a handler have that of their parent
    depth: int
    transaction: Transaction | None = None
    errors: int = 0
    is_failed: bool = False

    @property
    def has_failed(self) -> bool:
        return self.is_failed or 0 < self.controls.max_errors <= self.errors

    @property
    def is_handler(self) -> bool:
        return self.task.parent is not None and self.task in self.task.parent.handlers

    @property
    def package(self) -> ContainerFrame:
        return next(frame for frame in self.outwards() if frame.task.parent is None)

    def outwards(self) -> Iterator[ContainerFrame]:
        frame: ContainerFrame | None = self
        while frame:
            yield frame
            frame = frame.parent


class Scheduler:
    """One run of some packages and their children."""

    def __init__(self, context: RunState) -> None:
        self._context = context
        self._handling: set[tuple[Task, Variables]] = set()
        self.runs: list[TaskRun] = []
        # Whether each task whose Disable is computed was disabled when its package started
        self._at_start: dict[Variables, dict[Task, bool]] = {}
        self.errors: list[tuple[str, Error]] = []  # each with its task's path

    def run_package(
        self,
        variables: Variables,
        caller: ContainerFrame | None = None,
        given: Sequence[PropertySetting] = (),
        bound: Collection[str] = (),  # the parameters that its caller has set
    ) -> bool:
        """Whether it succeeds."""
        context, package = self._context, variables.package
        configurator = Configurator(context, variables, context.files)
        configurator.apply(given)
        for _, error in configurator.problems:
            raise error
        for parameter, lack in configurator.missing_parameters(bound):
            if not parameter.unknown:
                context.note(f"{lack.message}, but its saved value is used; {lack.hint}")
        started = {"StartTime": self._now(), "ExecutionInstanceGUID": f"{{{uuid4()}}}".upper()}
        variables.set_system(package.saved.root, started)
        computed = (t for t in package.saved.tasks if package.saved.property_location(t, "Disable"))
        self._at_start[variables] = {t: read_controls(variables, t).disabled for t in computed}
        try:
            return self._run(package.saved.root, variables, caller) != "failure"
        finally:
            del self._at_start[variables]
            own = {each.xml for each in package.saved.connections if each.file == package.file}
            context.servers.release(own)
            for key in [k for k in context.held if isinstance(k, tuple) and k[-1] in own]:
                del context.held[key]

    def _now(self) -> dt.datetime:
        return (self._context.package.now or dt.datetime.now()).replace(microsecond=0, tzinfo=None)

    def _run(self, task: Task, variables: Variables, parent: ContainerFrame | None) -> str:
        """The outcome that constraints see."""
        variables.move_clock()
        controls = read_controls(variables, task)
        above, depth = (parent.run, parent.depth + 1) if parent else (None, 0)
        frame = ContainerFrame(task, variables, controls, parent, above, depth)
        is_skipped = self._context.skips(variables.package, task)
        if self._at_start[variables].get(task, controls.disabled) != controls.disabled:
            self._context.note(
                f"the Disable property of {self._place(frame)} changed during the run, and was "
                "read just before the task would start; SSIS may read it before an earlier task "
                "sets its variables"
            )
        if task.parent is None or frame.is_handler:
            return "success" if controls.disabled or is_skipped else self._execute(frame)
        run = frame.run = TaskRun(task, variables.package.file, above)
        self.runs.append(run)
        started, outcome = time.perf_counter(), "success"
        try:
            self._context.started(run)
            if controls.disabled or is_skipped:
                run.result = "disabled" if controls.disabled else "skipped"
            else:
                outcome = self._execute(frame)
                run.result = "failure" if outcome == "failure" else "success"
        finally:
            run.result = "stopped" if run.result == "running" else run.result
            run.seconds = time.perf_counter() - started
            self._context.ended(run)
        return outcome

    def _execute(self, frame: ContainerFrame) -> str:
        controls, parent = frame.controls, frame.parent
        if parent and controls.transaction != "NotSupported":
            frame.transaction = parent.transaction
        own = (
            Transaction() if controls.transaction == "Required" and not frame.transaction else None
        )
        self._raise("OnPreExecute", frame)
        removals = self._context.files.removals
        frame.transaction = own or frame.transaction
        try:
            with self._failing(frame):
                if own:
                    removals.settle()  # a table cannot be saved while a transaction holds it
                self._work(frame)
            if own and self._outcome(frame) != "failure":
                with self._failing(frame):
                    own.end(commits=True)
        finally:
            if own:
                own.end(commits=False)
                frame.transaction = None
        with self._failing(frame):
            removals.catch_up()
        if self._outcome(frame) == "failure" and not frame.task.is_container:
            self._raise("OnTaskFailed", frame)
        self._raise("OnPostExecute", frame)
        if (outcome := self._outcome(frame)) == "failure" and parent:
            if not frame.has_failed:  # the failure is forced, and counts though it has no message
                self._context.note(
                    f"{self._place(frame)} failed because its ForceExecutionResult says so"
                )
                for above in parent.outwards():
                    above.errors += 1
            parent.is_failed |= controls.fails_parent
            frame.package.is_failed |= controls.fails_package
        return outcome

    @staticmethod
    def _outcome(frame: ContainerFrame) -> str:
        if (forced := frame.controls.forced_result) != "none":
            return forced
        return "failure" if frame.has_failed else "success"

    def _work(self, frame: ContainerFrame) -> None:
        context, task, variables = self._context, frame.task, frame.variables
        context.check_time()
        if frame.depth > MAX_RUN_DEPTH:
            message = f"containers and child packages are nested more than {MAX_RUN_DEPTH} deep"
            raise LimitError(
                message, code="run-too-deep", hint="check whether a package calls itself"
            )
        variables.set_system(task, {"ContainerStartTime": self._now()})
        step = read_step(variables, task, context.replacements_of(variables.package).find)
        for refusal in step.refusals:
            raise refusal
        for value in step.needed:
            variables.use(value)
        context.learn_saved_tables(step.description.saved_tables)
        plan, context.running = step.description.plan, self._place(frame)
        nodes = plan.nodes if plan else ()
        if step.description.needs_replacement or any(
            n.description.needs_replacement for n in nodes
        ):
            context.files.removals.settle()  # a function sees the folders as they are on disk
        with ExitStack() as cleanup, Outputs(notify=context.note) as outputs:
            environment = self._environment(frame, outputs, cleanup)
            if isinstance(step.kind, ContainerKind):
                self._pass_through(frame, step.kind, environment)
            else:
                assert isinstance(step.kind, TaskKind)
                assert frame.run
                frame.run.rows = step.kind.start(environment).rows
        context.check_interruption()
        if plan:
            context.flow_finished(plan, environment)
        self._raise_changes(frame)

    def _environment(
        self, frame: ContainerFrame, outputs: Outputs, cleanup: ExitStack
    ) -> TaskEnvironment:
        context = self._context
        return TaskEnvironment(
            frame.task,
            frame.variables,
            context.files,
            Databases(context.servers, outputs, cleanup, frame.transaction, context.seconds_left),
            context.replacements_of(frame.variables.package).find,
            context,
            context.reading,
            outputs,
            cleanup,
            given_reading=context.given_reading,
            held=context.held,
            call_package=partial(self._call, frame),
            place=self._place(frame),
            programs=context.programs,
            scripts=context.scripts,
            fire_error=partial(self._fire_error, frame),
            fire_warning=partial(self._fire_warning, frame),
            seconds_left=lambda: context.seconds_left,
        )

    def _pass_through(
        self, frame: ContainerFrame, kind: ContainerKind, environment: TaskEnvironment
    ) -> None:
        """Every child runs whose constraints hold, but a loop that has failed starts no pass."""
        run = frame.run if kind.repeats else None
        if run:
            run.passes = 0
        for passes, _ in enumerate(kind.start(environment), 1):
            self._context.check_time()
            self._raise_changes(frame)
            if run:
                run.passes = passes
            schedule = Schedule(frame.task, partial(self._holds, frame))
            for child in schedule:
                schedule.finished(child, self._run(child, frame.variables, frame))
            if frame.has_failed:
                break
            if kind.repeats:
                gc.collect(0)  # an exception's cycle may hold rows, whose size Python cannot see
        if run and not any(above.run and above.run.passes for above in list(frame.outwards())[1:]):
            self._context.files.removals.settle()  # the outermost loop has ended

    def _holds(self, frame: ContainerFrame, link: Constraint) -> bool:
        with self._failing(frame, is_own=False):
            location = frame.variables.package.saved.location(link)
            return location is not None and frame.variables.holds(location)
        return False

    def _call(self, frame: ContainerFrame, call: PackageCall) -> None:
        context, variables = self._context, frame.variables
        child = context.children.find(call, variables.package, context.files)
        own = child_variables(call, child, variables, frame.task)
        if not self.run_package(own, frame, bound=call.parameters):
            frame.is_failed = True

    # Errors and events

    @contextmanager
    def _failing(
        self, frame: ContainerFrame, *, is_own: bool = True, code: int = _TASK_FAILED
    ) -> Iterator[None]:
        """An error within is raised as the frame's event, or else ends the run."""
        context = self._context
        try:
            yield
        except Error as raised:
            place = self._place(frame)
            # A copy, since the traceback would keep the task's rows in memory
            error = context.masked(frame.variables.cause_of(raised, frame.task)).amended()
            try:
                context.check_time()
            except LimitError as late:
                error = late
            if error.level is ErrorLevel.RUN:
                raise RunEndedError(as_usage_error(error).within(place)) from raised
            frame.is_failed |= is_own
            if frame.run and frame.run.task is frame.task:
                frame.run.error = frame.run.error or error
            self.errors.append((place, error))
            context.log.error(frame.variables.package.file, frame.task.place, error)
            if isinstance(error, EvaluationError):
                code = error.ssis_code - (1 << 32)
            described = str(error.amended(hint=None))
            self._raise("OnError", frame, {"ErrorCode": code, "ErrorDescription": described})

    def _place(self, frame: ContainerFrame) -> str:
        package, task = frame.variables.package, frame.task
        if package is self._context.package and len(self._context.packages) == 1:
            return task.place or task.name
        return "/".join((package.file_name, *task.path))

    def _fire_error(self, frame: ContainerFrame, text: str, code: int) -> None:
        """The task goes on, and fails only if this brings it to its MaximumErrorCount."""
        with self._failing(frame, is_own=False, code=code):
            raise InputError(text, code="script-error")

    def _fire_warning(self, frame: ContainerFrame, text: str, code: int) -> None:
        described = self._context.shown(text)
        self._raise("OnWarning", frame, {"ErrorCode": code, "ErrorDescription": described})

    def _raise_changes(self, frame: ContainerFrame) -> None:
        for variable, value in frame.variables.take_changes():
            scope = next(
                (f for f in frame.outwards() if variable in f.task.variables.values()), None
            )
            facts = {"VariableName": variable.name.partition("::")[2], "VariableValue": value}
            facts |= {"VariableID": variable.id, "VariableDescription": ""}
            if scope:
                self._raise("OnVariableValueChanged", scope, facts)

    def _raise(
        self, event: str, source: ContainerFrame, facts: Mapping[str, Any] | None = None
    ) -> None:
        """Run the handler of the source and of each container above. An error counts in each.

        Within its own package, only an error leaves a handler.
        """
        if source.is_handler and event != "OnError":
            return
        is_error = event == "OnError"
        frame: ContainerFrame | None = source
        while frame:
            frame.errors += is_error
            is_held_in = frame.is_handler and not is_error
            if is_held_in or not self._handle(event, frame, source, facts or {}):
                frame = frame.package  # nothing keeps an event from leaving a child package
            frame = frame.parent

    def _handle(
        self, event: str, owner: ContainerFrame, source: ContainerFrame, facts: Mapping[str, Any]
    ) -> bool:
        """Whether the event goes on upward."""
        variables, saved = owner.variables, source.task.settings
        handler = next((each for each in owner.task.handlers if each.name == event), None)
        is_off = owner.controls.has_handlers_off
        if handler is None or is_off or (handler, variables) in self._handling:
            return True
        if read_controls(variables, handler).disabled:
            return True
        above = source.task.parent
        about = {
            "SourceName": source.task.name,
            "SourceID": saved.get("DTSID", ""),
            "SourceDescription": saved.get("Description", ""),
            "SourceParentGUID": above.settings.get("DTSID", "") if above else "",
            "EventHandlerStartTime": self._now(),
            "ErrorCode": 0,
            "ErrorDescription": "",
            "Cancel": False,
        }
        if "System::Propagate" not in handler.variables:
            about["Propagate"] = True
        variables.set_system(handler, about | dict(facts))
        self._handling.add((handler, variables))
        try:
            self._run(handler, variables, owner)
        finally:
            self._handling.discard((handler, variables))
        return bool(variables.get(variables.find("System::Propagate", handler)))
