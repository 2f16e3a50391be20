"""The System variables, which a package reads but does not declare."""

import datetime as dt
import getpass
import platform
from contextlib import suppress
from uuid import uuid4

from ...dtypes import SsisType
from ...dtypes.types import T
from ..dtsx.model import DeclaredVariable, Task

SET_BY_EVENT = "has a value only when its event is raised"

_OF_EVENTS = {
    T.WSTR: "ErrorDescription ProgressDescription SourceDescription SourceID SourceName "
    "SourceParentGUID VariableDescription VariableID VariableName",
    T.I4: "ErrorCode PercentComplete ProgressCountHigh ProgressCountLow ProgressEvent",
    T.BOOL: "Cancel ExecutionStatus Propagate",
    T.DATE: "EventHandlerStartTime",
}


def system_variables(task: Task, start: dt.datetime) -> dict[str, DeclaredVariable]:
    """Those that `task` adds to the ones around it."""
    saved = task.settings.get
    started = start.replace(microsecond=0, tzinfo=None).isoformat()
    locale = str(task.locale)
    found = {"LocaleID": (T.I4, locale), "LocaleId": (T.I4, locale)}
    found["ContainerStartTime"] = T.DATE, started
    if task.parent:
        found["ParentContainerGUID"] = T.WSTR, task.parent.settings.get("DTSID", "")
    else:
        user = ""
        with suppress(OSError, KeyError):
            user = getpass.getuser()
        texts = {
            "ExecutionInstanceGUID": f"{{{uuid4()}}}".upper(),
            "FailedConfigurations": "",
            "MachineName": platform.node(),
            "PackageID": saved("DTSID", ""),
            "PackageName": task.name,
            "ProductVersion": saved("LastModifiedProductVersion", ""),
            "UserName": user,
            "VersionComment": saved("VersionComments", ""),
        }
        copied = "CreatorComputerName CreatorName LastModifiedProductVersion VersionComments"
        texts |= {name: saved(name, "") for name in (*copied.split(), "VersionGUID")}
        found |= {name: (T.WSTR, text) for name, text in texts.items()}
        found |= {
            "CancelEvent": (T.I4, "0"),
            "CreationDate": (T.DATE, saved("CreationDate", "")),
            "IgnoreConfigurationsOnLoad": (T.BOOL, "0"),
            "InteractiveMode": (T.BOOL, "0"),
            "OfflineMode": (T.BOOL, "0"),
            "ServerExecutionID": (T.I8, "0"),
            "StartTime": (T.DATE, started),
            "VersionBuild": (T.I4, saved("VersionBuild", "0")),
            "VersionMajor": (T.I4, saved("VersionMajor", "1")),
            "VersionMinor": (T.I4, saved("VersionMinor", "0")),
        }
    if not task.is_container:
        found |= {
            "CreationName": (T.WSTR, saved("CreationName", "")),
            "TaskID": (T.WSTR, saved("DTSID", "")),
            "TaskName": (T.WSTR, task.name),
            "TaskTransactionOption": (T.I4, saved("TransactionOption", "1")),
        }
    variables = [
        DeclaredVariable(f"System::{name}", SsisType(type_id), text, read_only=True)
        for name, (type_id, text) in found.items()
    ]
    if task.kind == "EventHandler":
        variables += [
            DeclaredVariable(f"System::{name}", SsisType(type_id), "", unknown=SET_BY_EVENT)
            for type_id, names in _OF_EVENTS.items()
            for name in names.split()
        ]
        variables.append(DeclaredVariable("System::VariableValue", None, ""))
        # Its documented type is DBNull: a task that fails has given no value.
        variables.append(
            DeclaredVariable("System::ExecutionValue", SsisType(T.I4), "", is_null=True)
        )
    return {variable.name: variable for variable in variables}
