"""Which properties a run follows, so that a setting of any other can be refused."""

from __future__ import annotations

from ..dtsx.flow_model import Component
from ..dtsx.model import Connection, DeclaredVariable, Owner, Task
from ..resources.databases.connection_strings import DATABASE_KINDS
from ..variables.store import PropertyValue, Variables
from .property_paths import FIXED_PROPERTIES, PropertyTarget, saved_property
from .tasks.step import IDLE_PROPERTIES, read_step

_OF_ANY_CONNECTION = "connectionstring description delayvalidation name protectionlevel"
_OF_A_DATABASE = """
    servername initialcatalog username password retainsameconnection connectretrycount
    connectretryinterval
"""
_OF_A_FLAT_FILE = """
    alwayscheckforrowdelimiters codepage columnnamesinfirstdatarow datarowstoskip fileusagetype
    format headerrowdelimiter headerrowstoskip localeid rowdelimiter textqualifier unicode
"""
_OF_A_WORKBOOK = """
    excelfilepath firstrowhascolumnname username password retainsameconnection connectretrycount
    connectretryinterval
"""
# Only Python replacements reach a server by FTP or HTTP, and mail is not sent.
_OF_A_REMOTE_SERVER = """
    chunksize retries servername serverpassword serverport serverurl serverusername timeout
    usepassivemode
"""
_OF_CONNECTIONS = {
    **dict.fromkeys(DATABASE_KINDS, _OF_A_DATABASE),
    **dict.fromkeys(("FLATFILE", "MULTIFLATFILE"), _OF_A_FLAT_FILE),
    **dict.fromkeys(("FILE", "MULTIFILE"), "fileusagetype"),
    **dict.fromkeys(("FTP", "HTTP"), _OF_A_REMOTE_SERVER),
    "EXCEL": _OF_A_WORKBOOK,
    "SMTP": "enablessl smtpserver timeout usewindowsauthentication",
}
# Properties of components that change no result here
_IDLE_IN_COMPONENTS = """
    description validateexternalmetadata commandtimeout bulkinserttablock bulkinserttimeout
    maximumthreads maxbuffersperinput maxmemoryusage maxmemoryusage64 timeout statementtimeout
    keyscale countdistinctscale autoextendfactor nomatchcachepercentage
"""


def is_followed(variables: Variables, target: PropertyTarget) -> bool:
    """False for a property that a run would never read, such as one that is misspelt."""
    owner, name = target
    if isinstance(owner, Connection):
        own = _OF_CONNECTIONS.get(owner.kind.partition(":")[0].upper())
        saved = " ".join(owner.settings).lower()
        return name in f"{_OF_ANY_CONNECTION} {own or saved}".split()
    if isinstance(owner, DeclaredVariable):
        return name in ("value", "expression", "evaluateasexpression", "description", "name")
    for task in variables.package.saved.tasks:
        if owner is task or owner is task.enumerator:
            return _of_task(variables, task, target)
        if isinstance(owner, Component) and task.flow and owner in task.flow.components:
            return _of_component(variables, task, owner, name)
    return False


def _of_task(variables: Variables, task: Task, target: PropertyTarget) -> bool:
    owner, name = target
    if name in FIXED_PROPERTIES:
        return variables.package.saved.location(owner, name) is not None or task.kind == "ForLoop"
    step = read_step(variables, task)
    if target in step.followed or (owner is task and name in IDLE_PROPERTIES):
        return True
    # Such a task is refused, skipped or replaced by a function, so it reads nothing of its own.
    is_unread = bool(step.refusals) or step.lacks_replacement
    parts = (each for data in (task.data,) if data for each in (data, *data.children))
    return is_unread and any(name == key.lower() for e in parts for key in (e.name, *e.plain()))


def _of_component(variables: Variables, task: Task, component: Component, name: str) -> bool:
    saved = saved_property(component, name)
    is_same = saved and variables.property_of(component, name, saved).text.lower() == saved.lower()
    if is_same or name in _IDLE_IN_COMPONENTS.split():
        return True
    recorder = _Recorder(variables)
    plan = read_step(recorder, task).description.plan
    if PropertyTarget(component, name) in recorder.read:
        return True
    node = (
        next((each for each in plan.nodes if each.component is component), None) if plan else None
    )
    is_unread = node is None or bool(node.refusals)
    return is_unread and saved is not None


class _Recorder(Variables):
    """A view of a run's variables, which remembers the properties that were asked of it."""

    def __init__(self, variables: Variables) -> None:
        vars(self).update(vars(variables))
        self.read: set[PropertyTarget] = set()

    def property_of(self, owner: Owner, name: str, saved: str) -> PropertyValue:
        self.read.add(PropertyTarget(owner, name.lower()))
        return super().property_of(owner, name, saved)
