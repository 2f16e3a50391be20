"""The tasks that no model replaces, each with what it does that a person must take over."""

from collections.abc import Iterator

from ...packages.controlflow.tasks.step import TaskStep
from ...sqltext.statements import cut_statements
from ...sqltext.tokens import scan
from ..flows.caveats import conditions
from .effects import KINDS_OF_EFFECT, Effects
from .estate import Left, Member, Need, PackageTask
from .links import Links
from .order import RunOrder


def tasks_left(member: Member, effects: Effects, links: Links) -> Iterator[Left]:
    outline = member.variables.outline
    for task, step in outline.steps.items():
        if task.flow or (task.is_container and not step.repeats):
            continue
        need = Need.TASK
        if task not in outline.running:
            reason, need = "it is disabled", Need.NOTHING
        elif step.repeats:
            reason = "dbt has no loops, so a model does one pass"
        elif call := step.description.call:
            reason, need = _call_of(PackageTask(member, task), call.name.shown, links.order)
        else:
            reason, need = _work_of(member, step, effects, links)
        yield Left(member.file, task.place, step.title, reason, need)


def _call_of(package_task: PackageTask, name: str, order: RunOrder) -> tuple[str, Need]:
    member, task = package_task
    if (child := order.children.get(task)) is None:
        return f"it calls {name or 'a package'}, which is not in this project", Need.TASK
    if member.package.saved.property_locations(task):
        return "it calls a package under settings that an expression computes", Need.TASK
    if any(conditions(member.variables, task)):
        return f"it calls {name} only in some runs, and dbt always builds its models", Need.TASK
    if order.calls_to(child)[1:]:
        return f"it is one of several calls of {name}, whose models do one pass", Need.TASK
    return f"it calls {name}, which is in this project", Need.NOTHING


def _work_of(member: Member, step: TaskStep, effects: Effects, links: Links) -> tuple[str, Need]:
    own, described = effects.of_task[step.task], step.description
    unread = effects.unread.get(PackageTask(member, step.task))
    does = [
        f"{how} {', '.join(tables)}"
        for how in KINDS_OF_EFFECT
        if (tables := [each.table for each in own if each.how == how])
    ]
    if described.assigns:
        does.append(f"sets {', '.join(f'@[{name}]' for name in described.assigns)}")
    if unread:
        does.append(f"may change any table, through {', '.join(unread)}")
    only_truncates = all(_only_empties(each.sql.text) for each in described.statements)
    if own and only_truncates and all(map(links.is_rebuilt, own)) and len(does) == 1:
        return f"it {does[0]}, as dbt does when it rebuilds a model", Need.NOTHING
    what = "its SQL is" if described.statements else "this kind of task is"
    return f"{what} not translated" + (f"; it {' and '.join(does)}" if does else ""), Need.TASK


def _only_empties(sql: str) -> bool:
    tokens = [token for token in scan(sql, "mssql") if token.word != "GO"]
    return all(each[0].word in ("TRUNCATE", "DELETE") for each in cut_statements(tokens))
