"""A task or a container, read under the variables' present values. Reading opens nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ....dataclass import dataclass
from ....errors import CompileError, Error
from ...dtsx.kinds import title_of
from ...dtsx.model import DeclaredVariable, Owner, Task
from ...variables.loaded_package import LoadedPackage
from ...variables.store import PropertyValue, Variables
from .base.controls import ExecutionSettings
from .base.description import TaskDescription
from .base.kind import ContainerKind, ExecutableKind
from .base.saved import SavedTask
from .python_replacement import possible_assignments
from .registry import kind_for

# Properties that change no result here, whatever an expression makes them
IDLE_PROPERTIES = frozenset(
    """
    name description delayvalidation loggingmode isolationlevel forcedexecutionvalue
    forceexecutionvalue suspendrequired maxconcurrentexecutables checkpointfilename
    checksignatureonload creatorname creatorcomputername creationdate versionbuild versioncomments
    versionmajor versionminor packagepassword packagepriorityclass protectionlevel updateobjects
    suppressconfigurationwarnings interactivemode offlinemode packagetype dumpdescriptor
    dumponanyerror enabledump localeid bypassprepare executeoutofprocess operationname
    defaultbuffermaxrows defaultbuffersize autoadjustbuffersize enginethreads runinoptimizedmode
    blobtempstoragepath buffertempstoragepath smtpconnection tablelock sorteddata
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class TaskStep:
    task: Task
    controls: ExecutionSettings
    kind: ExecutableKind | None  # None if its settings cannot be read
    description: TaskDescription
    refusals: tuple[Error, ...]  # why it cannot be run; a data flow's components have their own
    needed: tuple[PropertyValue, ...]  # the computed values that a run of it depends on
    lacks_replacement: bool
    followed: Collection[tuple[Owner, str]]  # the properties that were read, in lower case

    @property
    def title(self) -> str:
        return title_of(self.task.kind)

    @property
    def repeats(self) -> bool:
        return isinstance(self.kind, ContainerKind) and self.kind.repeats


def read_controls(variables: Variables, task: Task) -> ExecutionSettings:
    """A task whose Disable has no value is not disabled, so that its turn says why."""
    saved = SavedTask(variables, task, lambda place: False)
    controls = ExecutionSettings.read(saved)
    return replace(controls, disabled=False) if any(v.problem for v in saved.needed) else controls


def read_step(
    variables: Variables, task: Task, has_replacement: Callable[[str], object] = lambda place: False
) -> TaskStep:
    """`has_replacement` is asked of the task's path, and of those of its components."""
    saved = SavedTask(variables, task, has_replacement)
    controls = ExecutionSettings.read(saved)
    is_replaced = task.parent is not None and bool(has_replacement(task.place))
    kind = None
    try:
        kind = kind_for(task, has_replacement=is_replaced).read(saved)
        description = kind.describe()
    except Error as error:
        saved.refusals.append(error)
        description = TaskDescription(assigns=possible_assignments(saved))
    if kind and (description.script or description.program or not description.needs_replacement):
        _refuse_other_expressions(saved)
    if not description.script and (named := task.settings.get("ExecValueVariable", "").strip()):
        description = replace(
            description, assigns=(*description.assigns, saved.variable_name(named))
        )
        if not is_replaced:
            saved.refuse("it stores its ExecutionValue in a variable, which is not supported")
    saved.refusals += [v.problem for v in saved.needed if isinstance(v.problem, CompileError)]
    refusals = {error.message: error for error in saved.refusals}
    return TaskStep(
        task,
        controls,
        kind,
        description,
        tuple(refusals.values()),
        tuple(saved.needed),
        description.needs_replacement and not is_replaced,
        saved.followed,
    )


def assigning_tasks(
    package: LoadedPackage, steps: Iterable[TaskStep]
) -> dict[DeclaredVariable, list[Task]]:
    """Each variable that some of the tasks may set, with those tasks."""
    found: dict[DeclaredVariable, list[Task]] = {}
    for step in steps:
        for name in step.description.assigns:
            for variable in package.scopes.find(name, step.task):
                found.setdefault(variable, []).append(step.task)
    return found


def _refuse_other_expressions(saved: SavedTask) -> None:
    """An expression on a property that no kind follows could change the result."""
    task, package = saved.task, saved.package.saved
    for owner in filter(None, (task, task.enumerator, *task.constraints)):
        for location in package.property_locations(owner):
            name = location.setting.lower()
            # A path that names no component is left over from one that was deleted.
            is_idle = name in IDLE_PROPERTIES or name.startswith("[")
            if not is_idle and (owner, name) not in saved.followed:
                saved.refuse(f"an expression sets its {location.setting}, which is not supported")
