r"""Sets what a path such as `\Package.Variables[User::N].Properties[Value]` names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...dtypes.types import NUMBERS, SsisType, T
from ...errors import InputError, UnsupportedError, UsageError
from ...options import Option
from ..dtsx.document import is_true, number
from ..dtsx.expression_locations import component_property
from ..dtsx.flow_model import Component
from ..dtsx.model import Connection, DeclaredVariable, Owner, Task
from ..variables.secret_places import is_secret_name
from ..variables.store import Variables
from ..variables.values import given_value, saved_value

_PROPERTY = re.compile(r"(.*?)\.(?:Properties\[(.*)\]|(\w+))", re.IGNORECASE | re.DOTALL)
_PART = re.compile(r"(.*?)\.(Variables|Parameters|Connections)\[(.*)\]", re.IGNORECASE | re.DOTALL)
_ENUMERATOR = re.compile(r"(.*)\.ForEachEnumerator(?:\[.*\])?", re.IGNORECASE | re.DOTALL)
# Expressions are found when a package is loaded.
FIXED_PROPERTIES = (
    "expression",
    "evaluateasexpression",
    "initexpression",
    "evalexpression",
    "assignexpression",
)


class PropertyTarget(NamedTuple):
    owner: Owner
    property: str  # in lower case


def find_target(variables: Variables, path: str) -> PropertyTarget | None:
    """None if the package has no such thing."""
    path = path.strip()
    # A parameter's path needs no property.
    if not (found := _PROPERTY.fullmatch(path) or _PROPERTY.fullmatch(f"{path}.Value")):
        return None
    where, name = found[1], found[2] or found[3]
    package, owner = variables.package, None
    if part := _PART.fullmatch(where):
        kind = part[2].lower()
        if kind == "connections":
            owner = package.saved.connection(part[3]) or _named(package.saved.connections, part[3])
            owner = owner or package.saved.connection(f"{{{part[3]}}}")  # a GUID with no braces
        elif task := _task_at(package.saved.root, part[1]):
            spelt = part[3] if kind == "variables" or "::" in part[3] else f"$Package::{part[3]}"
            return (
                PropertyTarget(own[0], name.lower())
                if (own := package.scopes.find(spelt, task))
                else None
            )
    elif enumerator := _ENUMERATOR.fullmatch(where):
        loop = _task_at(package.saved.root, enumerator[1])
        return PropertyTarget(loop.enumerator, name.lower()) if loop and loop.enumerator else None
    elif task := _task_at(package.saved.root, where):
        if not name.startswith("["):
            return PropertyTarget(task, name.lower())
        inner = task.flow and component_property(task.flow, name)
        return PropertyTarget(inner[0], inner[1].lower()) if inner else None
    return PropertyTarget(owner, name.lower()) if owner else None


def _named(choices: Iterable[Connection], name: str) -> Connection | None:
    return next((each for each in choices if each.name.casefold() == name.casefold()), None)


def _task_at(root: Task, path: str) -> Task | None:
    steps = re.sub(r"(?i)\.EventHandlers\[(\w+)\]", r"\\\1", path).strip("\\").split("\\")
    task: Task | None = root if steps[0].lower() in ("package", root.name.lower()) else None
    for name in steps[1:]:
        inner = task.children + task.handlers if task else ()
        task = next((each for each in inner if each.name.casefold() == name.casefold()), None)
    return task


def saved_property(component: Component, name: str) -> str | None:
    """What a component has saved for `property`, or for `column.property`, in lower case."""
    holder, _, name = name.rpartition(".")
    ports = component.inputs + component.outputs
    parts = (part for port in ports for part in (port, *port.columns))
    holders = [part for part in parts if part.name.lower() == holder] if holder else [component]
    return next((part.properties[name] for part in holders if name in part.properties), None)


def set_property(
    variables: Variables, target: PropertyTarget, text: str, *, is_in_file: bool
) -> None:
    """Values in a file are read as a package's own are, and typed ones more strictly."""
    owner, name = target
    if is_secret_name(name, text):
        variables.package.masker.add(text)
    if text.strip() or not is_in_file:
        text = _checked(target, text)
    if name in FIXED_PROPERTIES:
        _refuse_change(variables, target, text)
    elif isinstance(owner, Task) and name == "localeid":
        if number(text) > 0 and number(text) != owner.locale and not variables.package.locale:
            message = f"a setting changes the LocaleID of {owner.name}"
            raise UnsupportedError(
                message,
                hint=f"give {Option('locale', number(text))} to set the locale "
                "of the whole package",
            )
    elif not isinstance(owner, DeclaredVariable):
        variables.configure(owner, name, text)
    elif name == "value":
        _set_value(variables, owner, text, is_in_file=is_in_file)


def _checked(target: PropertyTarget, text: str) -> str:
    owner, name = target
    saved = saved_property(owner, name) if isinstance(owner, Component) else None
    return property_value(owner, name, text, saved or "")


def _refuse_change(variables: Variables, target: PropertyTarget, text: str) -> None:
    """Files often set every property to the value that it has."""
    owner, name = target
    if name == "evaluateasexpression":
        is_same = is_true(text) == bool(variables.package.saved.location(owner))
    elif location := variables.package.saved.location(owner, name):
        is_same = text.split() == location.text.split()
    else:
        is_same = isinstance(owner, DeclaredVariable) or not text.strip()
    if not is_same:
        raise UnsupportedError(f"a setting changes an expression of {getattr(owner, 'name', '')}")


def _set_value(
    variables: Variables, variable: DeclaredVariable, text: str, *, is_in_file: bool
) -> None:
    """A value that the user gave with `variables=` stands."""
    package = variables.package
    if is_secret := package.analyser.is_secret(variable, text):
        package.masker.add(text)
    if variable in package.analyser.given:
        return
    if variable.type is None:
        variables.assign(variable, text)
        return
    if not (text.strip() or is_in_file or variable.type.id is T.WSTR):
        message = f"{variable.name} is {variable.type.id}, and the value given for it is empty"
        raise InputError(message, code="variable-value")
    value = None
    if _is_saved_form(variable.type, text.strip(), is_in_file=is_in_file):
        value = saved_value(DeclaredVariable(variable.name, variable.type, text))
    try:
        value = value or given_value(variable, text, package.locale)
    except UsageError as error:
        raise error.converted(InputError, hint=None if is_secret else error.hint) from None
    variables.assign(variable, value.value)


def _is_saved_form(of: SsisType, text: str, *, is_in_file: bool) -> bool:
    """Whether text is as a package saves it. That reader would take a slip for some value."""
    if of.id is T.BOOL:
        return is_true(text)
    if of.id is T.UI2 and len(text) == 1:  # a Char
        return True
    if of.id in NUMBERS:
        point = "[.,]" if is_in_file else "[.]"
        return bool(re.fullmatch(rf"[+-]?[0-9]*{point}?[0-9]+(?:[eE][+-]?[0-9]+)?", text))
    return True


_BOOLEANS = frozenset(
    """
    allowappend alwayscheckforrowdelimiters alwaysusedefaultcodepage autoadjustbuffersize
    bulkinsertcheckconstraints bulkinsertfiretriggers bulkinsertkeepidentity bulkinsertkeepnulls
    bulkinserttablock bypassprepare checkconstraints checksignatureonload
    columnnamesinfirstdatarow delayvalidation disable disableeventhandlers dumponanyerror
    eliminateduplicates enabledump enableinferredmember enablessl escapequalifier
    evaluateasexpression executeoutofprocess expectbom failonfixedattributechange
    failonlookupfailure failpackageonfailure failparentonfailure fastloadkeepidentity
    fastloadkeepnulls fastparse firetriggers firstrowhascolumnname forceexecutionvalue
    forcetruncate iscasesensitive isdestinationpathvariable issourcepathvariable isstoredprocedure
    keepidentity keepnulls needreferencedata overwrite overwritedestinationfile
    passthroughunmatchedpivotkeys recurse retainnulls retainsameconnection runinoptimizedmode
    savecheckpoints suppressconfigurationwarnings suspendrequired tablelock
    treatduplicatekeysaserror treatnullsasequal unicode updatechangingattributehistory
    updateobjects usebinaryformat usebulkinsertwhenpossible useformatfile useprojectreference
    usewindowsauthentication validateexternalmetadata writebom
    """.split()  # noqa: SIM905
)
_NUMBERS = frozenset(
    """
    batchsize bulkinsertfirstrow bulkinsertlastrow bulkinsertmaxerrors bulkinserttimeout
    commandtimeout connectretrycount connectretryinterval datarowstoskip defaultbuffermaxrows
    defaultbuffersize defaultcodepage enginethreads fastloadmaxinsertcommitsize firstrow
    frequencythreshold headerrowstoskip lastrow localeid maxconcurrentexecutables maximumerrorcount
    maximumerrors maxlengthofterm numkeycolumns samplingseed samplingvalue timeout
    """.split()  # noqa: SIM905
)
# Each in the order of its numbers. A task itself refuses an unknown member of any other.
_ENUMERATIONS = {
    "checkpointusage": ("Never", "IfExists", "Always"),
    "fileusagetype": ("FileExists", "CreateFile", "FolderExists", "CreateFolder"),
    "loggingmode": ("UseParentSetting", "Enabled", "Disabled"),
    "packagepriorityclass": ("Default", "AboveNormal", "Normal", "BelowNormal", "Idle"),
    "transactionoption": ("NotSupported", "Supported", "Required"),
}
_COMPONENT_ENUMERATIONS = {
    "accessmode": 5,
    "cachetype": 3,
    "connectiontype": 2,
    "incomingrowchangetype": 2,
    "jointype": 3,
    "nomatchbehavior": 2,
    "scoretype": 2,
    "wordorphrase": 3,
    "writeoption": 4,
}
# These are saved as they are spelt here.
_WORDS = {
    "format": ("Delimited", "FixedWidth", "RaggedRight"),
    "isolationlevel": (
        *("Unspecified", "Chaos", "ReadUncommitted", "ReadCommitted", "RepeatableRead"),
        *("Serializable", "Snapshot", "-1", "16", "256", "4096", "65536", "1048576", "16777216"),
    ),
    "priority": ("Normal", "Low", "High"),
}
_TRUTHS = dict.fromkeys(("true", "1", "-1"), "True") | dict.fromkeys(("false", "0"), "False")
# These hold text even where what was saved looks like a number or a Boolean.
_TEXTS = ("expression", "friendlyexpression", "header", "pivotkeyvalue")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


def property_value(owner: Owner, name: str, text: str, saved: str = "") -> str:
    """`text` as the package would save it, or an error if the property cannot hold it.

    `name` is in lower case. A component's `saved` value tells the type of a property of its own.
    """
    bare, name = text.strip().lower(), name.rpartition(".")[2]
    is_component = isinstance(owner, Component)
    if name in _TEXTS:
        return text
    if name in _BOOLEANS or saved.lower() in ("true", "false"):
        return _one_of(_TRUTHS, bare, "True or False")
    if is_component and (count := _COMPONENT_ENUMERATIONS.get(name)):
        codes = {str(code): str(code) for code in range(count)}
        return _one_of(codes, bare, f"a number from 0 to {count - 1}")
    if not is_component and (members := _ENUMERATIONS.get(name)):
        codes = {key: str(at) for at, m in enumerate(members) for key in (str(at), m.lower())}
        return _one_of(codes, bare, "one of " + ", ".join(members))
    if not is_component and (words := _WORDS.get(name)):
        return _one_of({word.lower(): word for word in words}, bare, "one of " + ", ".join(words))
    # Bulk Insert's CodePage may be a word, which it judges itself.
    is_code_page = name == "codepage" and bare not in ("raw", "acp", "oem")
    if name in _NUMBERS or is_code_page or _INTEGER.fullmatch(saved):
        if not _INTEGER.fullmatch(bare):
            raise _wrong("a whole number")
        return str(int(bare))
    return text


def _one_of(spellings: dict[str, str], text: str, wanted: str) -> str:
    if text not in spellings:
        raise _wrong(wanted)
    return spellings[text]


def _wrong(wanted: str) -> InputError:
    """The value is not quoted, since it may be a secret in the wrong place."""
    return InputError(f"takes {wanted}, but was given a different value", code="property-value")
