"""Goes through a package without running it, to find all that is refused or lacking.

A value that an earlier task may change is not judged: it is refused, if at all, when it is reached.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from .... import tsql
from ....errors import (
    CompileError,
    Error,
    ErrorLevel,
    UnsupportedError,
    UsageError,
    ValidationError,
)
from ....limits import MAX_RUN_DEPTH
from ....options import FOLDER, INPUT, OUTPUT, Option
from ...controlflow.child_packages import child_variables, member_called
from ...controlflow.configurations import Configurator, PropertySetting, settings_for
from ...controlflow.constraints import possible_order
from ...controlflow.tasks.base.description import PackageCall
from ...controlflow.tasks.step import TaskStep, read_step
from ...dataflow.components.base.column_types import SavedTypeError
from ...dataflow.plan import Plan, PlanNode
from ...dtsx.document import DTS, number
from ...dtsx.model import Task
from ...resources.files.file_system import Access
from ...variables.analysis import as_usage_error
from ...variables.loaded_package import LoadedPackage
from ...variables.store import PropertyValue, Variables
from ..context import RunContext
from ..overrides import DestinationOverrides
from .data import DataPreflight
from .obstacles import Obstacle
from .own_code import OwnCodePreflight, lacks_replacement
from .state import PreflightState, PreflightTask
from .usage import PathUse, Usage

RAISED_EVENTS = frozenset(
    "OnError OnPostExecute OnPreExecute OnTaskFailed OnVariableValueChanged OnWarning".split()  # noqa: SIM905
)


class Preflight:
    def __init__(
        self, context: RunContext, known_steps: Mapping[Task, TaskStep] | None = None
    ) -> None:
        self._context, self._known_steps = context, known_steps or {}
        self._obstacles: dict[Obstacle, None] = {}
        self._called: set[object] = set()
        self.data = DataPreflight(context, self._add)
        self._own_code = OwnCodePreflight(context, self.data, self._add)
        self.steps: list[tuple[LoadedPackage, TaskStep]] = []  # of every task that may run
        self.usages: dict[LoadedPackage, Usage] = {}

    @property
    def obstacles(self) -> list[Obstacle]:
        return list(self._obstacles)

    @property
    def failures(self) -> list[tuple[str, str]]:
        """Each place whose SQL would fail in SSIS too, with the reason. That is no obstacle."""
        found = ((place, self._context.shown(e.message)) for place, e in self.data.sql.mistakes)
        return list(dict.fromkeys(found))

    def check_packages(self, given: Sequence[PropertySetting]) -> None:
        """Each in its turn, so that what one leaves is there for the next."""
        with closing(self.data.sql):
            for package in self._context.packages:
                self.check_package(package, given)
        self.data.sql.check_tables()

    def check_package(self, package: LoadedPackage, given: Sequence[PropertySetting]) -> None:
        """All but its tables, which can be judged only after the last package."""
        self._context.turn_to(package)
        self.data.files.project = package.project
        state = PreflightState(Variables(package, traces=True), self.prefix_of(package))
        usage = self.usages[package] = self.data.sql.usage = Usage()
        self._package(state, settings_for(package, self._context.packages, given), 0)
        # Configuration files and child packages are opened without being described.
        unmapped, known = self.data.files.unmapped, {each.saved.strip() for each in usage.paths}
        shown = (path for path in unmapped if self._context.shown(path) == path)
        usage.paths += [PathUse(path, Access.READ) for path in shown if path not in known]
        unmapped.clear()

    def prefix_of(self, package: LoadedPackage) -> str:
        """What the places in a package of the run, and in its children, start with."""
        return f"{package.file}: " if len(self._context.packages) > 1 else ""

    def check_flow(self, variables: Variables, plan: Plan, overrides: DestinationOverrides) -> None:
        """A flow that is run by itself, in which the user may give any source or destination."""
        sources = self._context.options.sources
        self._context.servers.uses.planned = [d.table for d in plan.datasets if d.table]
        for node in plan.nodes:
            name, write = node.component.name, node.description.write
            checked = PreflightTask(PreflightState(variables), plan.task, name)
            # A run has refused these through its plan, as a task does.
            refusals = [e for e in node.refusals if self._context.is_dry and self._stands(e, node)]
            if refusals:
                self._add(name, refusals[0])
                continue
            reads = [read for read in node.description.reads if read.name not in sources]
            ways = [Option("sources", {read.name: INPUT}) for read in reads]
            if write and not overrides.names(write.component):
                ways.append(Option("destinations", {name: OUTPUT}))
            if node.lacks_replacement and (ways or not (write or node.description.reads)):
                self._check_own_code(checked, node, *ways)
                continue
            for read in reads:
                self.data.check_source(replace(checked, place=read.name), read)
            if write and overrides.loads_own_table(write):
                self.data.check_dataset(checked, write.dataset, is_written=True)
            elif write and overrides.has_nowhere(write) and not self._context.is_dry:
                hint = f"give {Option('output', FOLDER)}, {ways[-1]} or {Option('drop', [name])}"
                error = UsageError("its rows have no destination", code="no-output", hint=hint)
                self._add(name, error)

    def _add(self, place: str, error: Error) -> None:
        if (
            self._context.is_single_flow
            and not self._context.is_dry
            and error.code == "two-servers"
        ):
            raise error  # nothing that is given for one component would put it right
        self._obstacles[Obstacle.of(place, as_usage_error(self._context.masked(error)))] = None

    def _package(
        self,
        state: PreflightState,
        given: Sequence[PropertySetting],
        depth: int,
        bound: Collection[str] = (),
    ) -> None:
        """`bound` names the parameters that its caller sets."""
        configurator = Configurator(self._context, state.variables, self.data.files)
        configurator.apply(given)
        for name, error in configurator.problems:
            self._add(state.prefix + name, error)
        for _, error in configurator.missing_parameters(bound) if self._context.is_dry else ():
            self._add(state.prefix + state.variables.package.name, error)
        if any(state.is_changed_in_caller(name) for name in configurator.from_parent):
            state.is_open = True
        # A configuration that is lacking may set anything.
        state.is_open |= bool(configurator.problems) and not self._context.is_dry
        for saved in state.variables.package.saved.connections:
            connection = state.variables.connection(saved.id, saved.name)
            if self._context.servers.given_name(connection):
                self._context.servers.target(connection)  # SQL elsewhere may name its database
        root = state.variables.package.saved.root
        self._task(state, root, depth)
        if number(root.settings.get("LoggingMode")) == 1 and root.xml.all(DTS + "LogProvider"):
            self._context.note("the package's log providers are not run, so they write nothing")

    def _task(self, state: PreflightState, task: Task, depth: int) -> None:
        context, package = self._context, state.variables.package
        replacements = context.replacements_of(package)
        known = None if state.caller else self._known_steps.get(task)
        step = known or read_step(state.variables, task, replacements.find)
        checked = PreflightTask(state, task, state.prefix + (task.place or task.name))
        disable = state.variables.property_of(task, "Disable", "")
        is_off = step.controls.disabled and state.is_settled(disable) and not disable.problem
        is_replaced = step.description.needs_replacement and not step.lacks_replacement
        is_off = is_off or context.skips(package, task)
        if is_off or is_replaced:
            self._learn_unused(state.variables, task)
        if is_off and context.is_dry:
            self._note_idle_calls(state.variables, task)
        if is_off or depth > MAX_RUN_DEPTH:  # the run meets that limit, if it gets so deep
            return
        self.steps.append((package, step))
        handlers = () if step.controls.has_handlers_off else task.handlers
        for handler in handlers:  # it may run before any task that it serves
            state.expect_changes(handler, replacements.find)
        self._check(checked, step)
        if is_replaced and isinstance(context.options.database, tsql.Database):
            self.data.expect_anything()  # the function can reach that database
        if step.repeats:  # a later pass sees what an earlier one did
            state.expect_changes(task, replacements.find)
        state.note_changes(task, step.description.assigns, replacements.find)
        has_connections = all(each.saved for each in step.description.connections)
        if step.description.call and has_connections and not step.refusals:
            self._child(checked, step.description.call, depth)
        if not is_replaced:
            self._children(checked, depth)
        for handler in handlers:
            self._handler(state, handler, depth)

    def _learn_unused(self, variables: Variables, task: Task) -> None:
        """A data flow that does not run has still saved its tables' columns."""
        for flow in (each for each in task.walk() if each.flow):
            tables = read_step(variables, flow).description.saved_tables
            self._context.learn_saved_tables(tables)

    def _note_idle_calls(self, variables: Variables, task: Task) -> None:
        project = variables.package.project
        for each in (each for each in task.walk() if not each.flow):
            call = read_step(variables, each).description.call
            if (
                call
                and not call.name.problem
                and (member := member_called(project, call.name.text))
            ):
                self.data.sql.usage.idle_children.append(project.label(member))

    def _children(self, checked: PreflightTask, depth: int) -> None:
        task, state = checked.task, checked.state
        ordered = possible_order(task)
        if len(ordered) < len(task.children):
            self._add(checked.place, ValidationError("its precedence constraints form a cycle"))
        for child in ordered:
            self._task(state, child, depth + 1)
        for link in task.constraints:
            location = state.variables.package.saved.location(link)
            if not (link.before and link.after) or (link.test != "outcome" and location is None):
                problem = f"its constraint {link.name} is missing a task or its expression"
                self._add(checked.place, ValidationError(problem))
            elif location:
                self._check_settings(checked, (), [state.variables.outcome(location)])

    def _handler(self, state: PreflightState, handler: Task, depth: int) -> None:
        package = state.variables.package
        live = (t for t in handler.children if not (t.disabled or self._context.skips(package, t)))
        if handler.name in RAISED_EVENTS:
            self._task(state, handler, depth + 1)
            if handler.name == "OnWarning" and any(live):
                self._context.note(
                    "ssisexpr raises OnWarning only from a script, "
                    "or from a loop that finds no file"
                )
        elif any(live) and not self._context.skips(package, handler):
            problem = (
                f"the {handler.name} event handler is not supported, "
                "because ssisexpr cannot tell when SSIS would raise that event"
            )
            option = Option("skip", [handler.place])
            self._add(state.prefix + handler.place, UnsupportedError(problem, option=option))

    def _check(self, checked: PreflightTask, step: TaskStep) -> None:
        variables, described = checked.state.variables, step.description
        self._check_settings(checked, step.refusals, step.needed)
        if described.program:
            self._own_code.check_program(checked, described.program)
        elif step.lacks_replacement:
            self._check_own_code(checked, step, Option("skip", ["TASK"]))
        resumes = step.task.parent is None and step.controls.uses_checkpoints
        if resumes and self._context.options.checkpoints:
            message = "it saves checkpoints, and a second run would not resume from them"
            option = Option("checkpoints", False)
            self._add(checked.place, UsageError(message, code="checkpoints", option=option))
        values = list(map(variables.outcome, described.expressions))
        if described.statements:  # a function or a child package may never read what it is given
            values += [variables.named(name, step.task) for name in described.uses]
        self._check_settings(checked, (), values)
        if self._context.is_dry:  # a run refuses such a value only if it reaches the task
            self._check_known_values(checked, step)
        for node in described.plan.nodes if described.plan else ():
            inner = checked.of_component(node.component.name)
            self._check_settings(
                inner, [e for e in node.refusals if self._stands(e, node)], node.needed
            )
            if node.lacks_replacement:
                self._check_own_code(inner, node)
            else:
                self.data.check_component(inner, node)
        if not step.refusals:
            self.data.check_task(checked, described)

    def _check_known_values(self, checked: PreflightTask, step: TaskStep) -> None:
        for name, check in step.description.value_checks:
            value = checked.state.variables.named(name, step.task)
            if checked.state.is_settled(value) and not (value.problem or value.unknown):
                try:
                    check(value.value)
                except Error as error:
                    self._add(checked.place, error)

    def _check_own_code(
        self, checked: PreflightTask, owner: TaskStep | PlanNode, *ways: Option
    ) -> None:
        """A task or a component that no function replaces. `ways` would do without its code."""
        script = owner.description.script
        if script and self._context.scripts:
            self._own_code.check_script(checked, script, owner.description.assigns)
        else:
            self._add(checked.place, lacks_replacement(owner.title, *ways, has_script=bool(script)))

    def _stands(self, refusal: Error, node: PlanNode) -> bool:
        if isinstance(refusal, SavedTypeError) and (write := node.description.write):
            return not self.data.sql.lifts(refusal, write.dataset)
        return True

    def _check_settings(
        self, checked: PreflightTask, refusals: Sequence[Error], needed: Sequence[PropertyValue]
    ) -> None:
        """A computed setting may be refused only for the value that it has so far."""
        is_sure = self._context.is_dry or all(map(checked.state.is_settled, needed))
        for error in refusals:
            if is_sure or isinstance(error, CompileError):
                self._add(checked.place, error)
        for problem in filter(None, map(checked.problem_of, needed)):
            self._add(checked.place, problem)

    def _child(self, checked: PreflightTask, call: PackageCall, depth: int) -> None:
        context, state, task = self._context, checked.state, checked.task
        if call.name.problem or not state.is_settled(call.name):
            self.data.expect_anything()
            self.data.sql.usage.computed_calls.append(task.place)
            state.is_open |= bool(context.replacements)
            return
        try:
            child = context.children.find(call, state.variables.package, self.data.files)
            variables = child_variables(call, child, state.variables, task)
        except Error as error:
            is_unreadable = error.code.startswith(("package-", "not-a-package"))
            if is_unreadable or error.level is ErrorLevel.RUN:
                self._add(checked.place, error)
            self.data.expect_anything()
            return
        self.data.sql.usage.children.append(child.file)
        if (key := (context.package, task, child.file)) in self._called:
            return
        self._called.add(key)
        inner = PreflightState(
            variables, f"{self.prefix_of(context.package)}{child.file_name}/", state, task
        )
        for name, source in call.parameters.items():
            if inner.is_changed_in_caller(source):
                inner.changed.add(child.saved.root.variables[f"$Package::{name}"])
        self._package(inner, (), depth + 1, call.parameters)
        state.is_open |= inner.has_called_replacement
