"""Goes through a package without running it, to find all that is refused or lacking.

A value that an earlier task may change is not judged: it is refused, if at all, when it is reached.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .... import tsql
from ....errors import CompileError, Error, ErrorLevel, UnsupportedError, UsageError
from ....limits import MAX_RUN_DEPTH
from ....options import FOLDER, INPUT, OUTPUT, Option
from ...controlflow.child_packages import child_variables
from ...controlflow.configurations import Configuring, Setting
from ...controlflow.constraints import possible_order
from ...controlflow.tasks.base.description import Call
from ...controlflow.tasks.step import TaskStep, read_step
from ...dataflow.components.base.column_types import SavedTypeError
from ...dataflow.plan import Node, Plan
from ...dtsx.document import DTS, number
from ...dtsx.model import Task
from ...variables.analysis import as_usage_error
from ...variables.loaded_package import LoadedPackage
from ...variables.store import PropertyValue, Variables
from ..context import RunContext
from ..overrides import Diversion
from .data import DataSurvey
from .obstacles import Finding
from .state import Outlook, Visit

RAISED_EVENTS = frozenset(
    "OnError OnPostExecute OnPreExecute OnTaskFailed OnVariableValueChanged OnWarning".split()  # noqa: SIM905
)


class Survey:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._findings: dict[Finding, None] = {}
        self._called: set[object] = set()
        self.data = DataSurvey(context, self._add)
        self.steps: list[tuple[LoadedPackage, TaskStep]] = []  # of every task that may run

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings)

    def check_package(self, given: Sequence[Setting]) -> None:
        self._package(Outlook(Variables(self._context.package, traces=True)), given, 0)
        self.data.sql.check_tables()

    def check_flow(self, variables: Variables, plan: Plan, overrides: Diversion) -> None:
        """A flow that is run by itself, in which the user may give any source or destination."""
        sources = self._context.options.sources
        for node in plan.nodes:
            name, write = node.component.name, node.description.write
            visit = Visit(Outlook(variables), plan.task, name)
            # A run has refused these through its plan, as a task does.
            refusals = [e for e in node.refusals if self._context.is_dry and self._stands(e, node)]
            if refusals:
                self._add(name, refusals[0])
                continue
            reads = [read for read in node.description.reads if read.name not in sources]
            ways = [Option("sources", {read.name: INPUT}) for read in reads]
            ways += (
                [Option("destinations", {name: OUTPUT})]
                if write and not overrides.is_named(write)
                else []
            )
            if node.lacks_function and (ways or not (write or node.description.reads)):
                self._add(name, _lacks_function(node.title, *ways))
                continue
            for read in reads:
                self.data.check_source(replace(visit, place=read.name), read)
            if write and overrides.loads_own_table(write):
                self.data.check_dataset(visit, write.dataset, is_written=True)
            elif write and overrides.has_nowhere(write) and not self._context.is_dry:
                hint = f"give {Option('output', FOLDER)}, {ways[-1]} or {Option('drop', [name])}"
                self._add(
                    name, UsageError("its rows have nowhere to go", code="no-output", hint=hint)
                )
            elif write and name in self._context.options.destinations:
                self.data.sql.note_table_at(self._context.options.destinations[name], write.dataset)

    def _add(self, place: str, error: Error) -> None:
        self._findings[Finding.of(place, as_usage_error(self._context.masked(error)))] = None

    def _package(self, outlook: Outlook, given: Sequence[Setting], depth: int) -> None:
        configuring = Configuring(self._context, outlook.variables, self.data.files)
        configuring.apply(given)
        for name, error in configuring.problems:
            self._add(outlook.prefix + name, error)
        if any(outlook.is_changed_in_caller(name) for name in configuring.from_parent):
            outlook.is_open = True
        # A configuration that is lacking may set anything.
        outlook.is_open |= bool(configuring.problems) and not self._context.is_dry
        for saved in outlook.variables.package.saved.connections:
            connection = outlook.variables.connection(saved.id, saved.name)
            if self._context.servers.given_name(connection):
                self._context.servers.target(connection)  # SQL elsewhere may name its database
        root = outlook.variables.package.saved.root
        self._task(outlook, root, depth)
        if number(root.settings.get("LoggingMode")) == 1 and root.xml.all(DTS + "LogProvider"):
            self._context.note("the package's log providers write nothing")

    def _task(self, outlook: Outlook, task: Task, depth: int) -> None:
        context, package = self._context, outlook.variables.package
        functions = context.functions_of(package)
        step = read_step(outlook.variables, task, functions.find)
        visit = Visit(outlook, task, outlook.prefix + (task.place or task.name))
        disable = outlook.variables.property_of(task, "Disable", "")
        is_off = step.controls.disabled and outlook.is_settled(disable) and not disable.problem
        is_replaced = step.description.needs_function and not step.lacks_function
        is_off = is_off or context.skips(package, task)
        if is_off or is_replaced:
            self._learn_unused(outlook.variables, task)
        if is_off or depth > MAX_RUN_DEPTH:  # the run meets that limit, if it gets so deep
            return
        self.steps.append((package, step))
        handlers = () if step.controls.has_handlers_off else task.handlers
        for handler in handlers:  # it may run before any task that it serves
            outlook.expect_changes(handler, functions.find)
        self._check(visit, step)
        if is_replaced and isinstance(context.options.database, tsql.Database):
            self.data.expect_anything()  # the function can reach that database
        if step.repeats:  # a later pass sees what an earlier one did
            outlook.expect_changes(task, functions.find)
        outlook.note_changes(task, step.description.assigns, functions.find)
        has_connections = all(each.saved for each in step.description.connections)
        if step.description.call and has_connections and not step.refusals:
            self._child(visit, step.description.call, depth)
        if not is_replaced:
            self._children(visit, depth)
        for handler in handlers:
            self._handler(outlook, handler, depth)

    def _learn_unused(self, variables: Variables, task: Task) -> None:
        """A data flow that does not run has still saved its tables' columns."""
        for flow in (each for each in task.walk() if each.flow):
            tables = read_step(variables, flow).description.saved_tables
            self._context.learn_saved_tables(tables)

    def _children(self, visit: Visit, depth: int) -> None:
        task, outlook = visit.task, visit.outlook
        ordered = possible_order(task)
        if len(ordered) < len(task.children):
            self._add(visit.place, UnsupportedError("its precedence constraints run in a circle"))
        for child in ordered:
            self._task(outlook, child, depth + 1)
        for link in task.constraints:
            site = outlook.variables.package.saved.site(link)
            if not (link.before and link.after) or (link.test != "outcome" and site is None):
                problem = f"its constraint {link.name} lacks a task or its expression"
                self._add(visit.place, UnsupportedError(problem))
            elif site:
                self._check_settings(visit, (), [outlook.variables.outcome(site)])

    def _handler(self, outlook: Outlook, handler: Task, depth: int) -> None:
        package = outlook.variables.package
        live = (t for t in handler.children if not (t.disabled or self._context.skips(package, t)))
        if handler.name in RAISED_EVENTS:
            self._task(outlook, handler, depth + 1)
            if handler.name == "OnWarning" and any(live):
                self._context.note("OnWarning is raised only for a loop that finds no file")
        elif any(live) and not self._context.skips(package, handler):
            problem = f"SSIS raises {handler.name} at times that cannot be followed"
            hint = f"give {Option('skip', [handler.place])}"
            self._add(outlook.prefix + handler.place, UnsupportedError(problem, hint=hint))

    def _check(self, visit: Visit, step: TaskStep) -> None:
        variables, described = visit.outlook.variables, step.description
        self._check_settings(visit, step.refusals, step.needed)
        if step.lacks_function:
            self._add(visit.place, _lacks_function(step.title, Option("skip", ["TASK"])))
        resumes = step.task.parent is None and step.controls.uses_checkpoints
        if resumes and self._context.options.checkpoints:
            message = "it saves checkpoints, and a second run would not resume from them"
            hint = f"give {Option('checkpoints', False)}"
            self._add(visit.place, UsageError(message, code="checkpoints", hint=hint))
        values = list(map(variables.outcome, described.expressions))
        if described.statements:  # a function or a child package may never read what it is given
            values += [variables.named(name, step.task) for name in described.uses]
        self._check_settings(visit, (), values)
        for node in described.plan.nodes if described.plan else ():
            inner = visit.of_component(node.component.name)
            self._check_settings(
                inner, [e for e in node.refusals if self._stands(e, node)], node.needed
            )
            if node.lacks_function:
                self._add(inner.place, _lacks_function(node.title))
            else:
                self.data.check_component(inner, node)
        if not step.refusals:
            self.data.check_task(visit, described)

    def _stands(self, refusal: Error, node: Node) -> bool:
        if isinstance(refusal, SavedTypeError) and (write := node.description.write):
            return not self.data.sql.lifts(refusal, write.dataset)
        return True

    def _check_settings(
        self, visit: Visit, refusals: Sequence[Error], needed: Sequence[PropertyValue]
    ) -> None:
        """A computed setting may be refused only for the value that it has so far."""
        is_sure = self._context.is_dry or all(map(visit.outlook.is_settled, needed))
        for error in refusals:
            if is_sure or isinstance(error, CompileError):
                self._add(visit.place, error)
        for problem in filter(None, map(visit.problem_of, needed)):
            self._add(visit.place, problem)

    def _child(self, visit: Visit, call: Call, depth: int) -> None:
        context, outlook, task = self._context, visit.outlook, visit.task
        if call.name.problem or not outlook.is_settled(call.name):
            self.data.expect_anything()
            outlook.is_open |= bool(context.functions)
            return
        try:
            child = context.children.find(call, outlook.variables.package, self.data.files)
            variables = child_variables(call, child, outlook.variables, task)
        except Error as error:
            if error.level is ErrorLevel.RUN or error.code.startswith(
                ("package-", "not-a-package")
            ):
                self._add(visit.place, error)
            self.data.expect_anything()
            return
        if (key := (task, child.file)) in self._called:
            return
        self._called.add(key)
        inner = Outlook(variables, f"{child.file_name}/", outlook, task)
        for name, source in call.parameters.items():
            if inner.is_changed_in_caller(source):
                inner.changed.add(child.saved.root.variables[f"$Package::{name}"])
        self._package(inner, (), depth + 1)
        outlook.is_open |= inner.has_called_function


def _lacks_function(title: str, *others: Option) -> UsageError:
    """`others` are the options that would serve as well."""
    hint = ", or ".join([f"give it in {Option('scripts')}", *map(str, others)])
    message = f"its kind, {title}, needs a function of yours"
    return UsageError(message, code="not-supplied", hint=hint)
