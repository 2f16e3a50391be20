"""When and how often tasks run, as far as constraints and calls between packages say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ...analysis.outline import reachable
from ...packages.controlflow.child_packages import member_called
from ...packages.dtsx.model import Task
from ..flows.caveats import conditions, repeats
from .estate import Member, PackageTask
from .names import first_few


class RunOrder:
    def __init__(self, members: Sequence[Member]) -> None:
        by_file = {member.package.file: member for member in members}
        self.children: dict[Task, Member] = {}  # by the task that calls each
        self._calls = defaultdict[Member, list[PackageTask]](
            list
        )  # to each, with the disabled ones
        for member in members:
            project = member.package.project
            for task, step in member.variables.outline.steps.items():
                call = step.description.call
                name = member_called(project, call.name.text) if call else None
                if name and (child := by_file.get(project.label(name))):
                    self.children[task] = child
                    self._calls[child].append(PackageTask(member, task))
        self._within = cache(self._enclosing)
        self._later = cache(_later)

    def calls_to(self, member: Member) -> list[PackageTask]:
        """Those that are enabled."""
        return [e for e in self._calls[member] if e.task in e.member.variables.outline.running]

    def _enclosing(self, package_task: PackageTask) -> dict[Member, list[Task]]:
        """A task and the calls that lead to it, by their packages."""
        found = defaultdict[Member, list[Task]](list)
        for member, task in reachable([package_task], lambda each: self.calls_to(each.member)):
            found[member].append(task)
        return dict(found)

    def precedes(self, first: PackageTask, second: PackageTask) -> bool:
        """Whether one task ends before another starts. Of a child with two calls, both can hold."""
        if first.member is second.member:
            return self._ends_before(first.task, second.task)
        others = self._within(second)
        return any(
            self._ends_before(one, other)
            for member, tasks in self._within(first).items()
            for one in tasks
            for other in others.get(member, ())
        )

    def _ends_before(self, first: Task, second: Task) -> bool:
        around = {task.parent: task for task in second.outwards()}
        own = next((task for task in first.outwards() if task.parent in around), None)
        return own is not None and around[own.parent] in self._later(own)

    def caveats(self, member: Member) -> Iterator[str]:
        """Why the packages that call one, at any depth, may not run it just once."""
        for each in reachable([member], lambda one: (c.member for c in self.calls_to(one))):
            calls = self.calls_to(each)
            if self._calls[each] and not calls:
                yield f"only a disabled task calls {each.file}, and the SQL ignores that"
            if calls[1:]:
                titles = first_few([call.title for call in calls])
                yield f"{each.file} is called by {titles}, and the SQL does one pass"
            for call in calls:
                for why in (*repeats(call.task), *conditions(call.member.variables, call.task)):
                    yield f"{each.file} is called by {call.title}; {why}"


def _later(task: Task) -> set[Task]:
    links = task.parent.constraints if task.parent else ()
    found = reachable([task], lambda one: (c.after for c in links if c.before is one and c.after))
    return set(found[1:])
