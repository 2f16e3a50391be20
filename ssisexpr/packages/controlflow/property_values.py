"""The values that a property can be set to. Tasks and components would take any other for 0."""

from __future__ import annotations

import re

from ...errors import InputError
from ..dtsx.flow_model import Component
from ..dtsx.model import Owner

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
    return InputError(f"takes {wanted}, and was given something else", code="property-value")
