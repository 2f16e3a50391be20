"""Which component a class id stands for, and which type each of the format's codes."""

import re
from functools import lru_cache

from ...dtypes import SsisType
from ...dtypes.types import PARAMETERS, STRINGS, T, TypeId
from ...errors import UsageError
from .document import number
from .flow_model import Component

# The first group of each class id tells them apart, except where the whole is given.
_CLASS_IDS = {
    "Aggregate": "5B201335 9ABE8DF3 F40CF2A6",
    "Cache": "BF818E79",
    "CharacterMap": "C86C867A DEC33219 2D9FDEDD",
    "ConditionalSplit": "7F88F654 3AE878C6 53A228EE",
    "DataConvert": "62B1106C BD06A22E C3BF62C8",
    "DerivedColumn": "49928E82 2932025B 9CF90BF0",
    "ExcelDestination": "1F5D5712 C9269E28",
    "ExcelSource": "8C084929 A4B1E1C8 B551FCA8",
    "Extractor": "A9823821",
    "FlatFileDestination": "8DA75FED D658C424 A1DF9F6D",
    "FlatFileSource": "D23FD76B 5ACD952A 90C7770B",
    "FuzzyGrouping": "836E0D0B 0A1BDBA0",
    "FuzzyLookup": "E4A5F949 5056651F 9F4EB4D4",
    "Inserter": "9053CAE0",
    "Lineage": "4FCE8297",
    "Lookup": "671046B0 27648839 0FB4AABB",
    "ManagedComponentHost": "874F7595 2E42D45B BF01D463",
    "Merge": "36E0E750 08AE886A",
    "MergeJoin": "14D43A4F A18A4D58 0D598A60",
    "Multicast": "EC139FBC 1ACA4459 F1CEE4CE-066D-4FBE-9DC4-4C697A617264",
    "OLEDBCommand": "93FFEC66 8E61C8F6 C60ACAD1",
    "OLEDBDestination": "4ADA7EAA 5A0B62E8 E2568105-9550-4F71-A638-B7FE42E66922",
    "OLEDBSource": "165A526D BCEFE59B 2C0A8BE5",
    "PctSampling": "05322586",
    "Pivot": "AEB2AFAE",
    "RawDestination": "04762BB6",
    "RawSource": "480C7D5A",
    "RecordsetDestination": "167AF7E9",
    "RowCount": "E2697D8C 150E6007 DE50D3C7",
    "RowSampling": "284A868A",
    "SCD": "25BBB0C5",
    "Sort": "5B1A3FF5 07127A7C F1CEE4CE-066D-4FBE-9DC4-CD97202F3450",
    "TermExtraction": "056F53D1",
    "TermLookup": "ACCC729A",
    "UnPivot": "B8B094A9",
    "UnionAll": "B594E9A8 4D9F9B7C C5E47A29",
}
_KINDS = {class_id: kind for kind, ids in _CLASS_IDS.items() for class_id in ids.split()}

# For a class id that is not listed: a property that only one stock component has.
_DISTINCTIVE_PROPERTIES = {
    "evaluationorder": "ConditionalSplit",
    "isdefaultout": "ConditionalSplit",
    "friendlyexpression": "DerivedColumn",
    "copycolumnid": "CopyMap",
    "wordorphrase": "TermExtraction",
    "reftermtable": "TermLookup",
    "cachecolumnname": "Cache",
    "sortcolumnid": "Sort",
    "aggregationtype": "Aggregate",
    "numkeycolumns": "MergeJoin",
    "retainnulls": "FlatFileSource",
    "fastparse": "DataConvert",  # after the source, which has it too
    "sqlcommandparam": "Lookup",
}
_TITLES = {
    "BDD": "Balanced Data Distributor",
    "Cache": "Cache Transform",
    "CopyMap": "Copy Column",
    "DataConvert": "Data Conversion",
    "Extractor": "Export Column",
    "Inserter": "Import Column",
    "Lineage": "Audit",
    "PctSampling": "Percentage Sampling",
    "RawDestination": "Raw File Destination",
    "RawSource": "Raw File Source",
    "SCD": "Slowly Changing Dimension",
    "ScriptComponentHost": "Script Component",
    "DataReaderSourceAdapter": "ADO.NET Source",
    "ADONETDestination": "ADO.NET Destination",
    "SSISODBCSrc": "ODBC Source",
    "SSISODBCDst": "ODBC Destination",
    "UnPivot": "Unpivot",
    "XmlSourceAdapter": "XML Source",
}
_TITLED = {title.replace(" ", ""): kind for kind, title in _TITLES.items()}
_OLD_NAMES = {"BestMatch": "FuzzyLookup", "GroupDups": "FuzzyGrouping"}


def kind_of(component: Component, class_id: str, contact: str) -> str:
    """What a component is. Its own name says nothing: authors and translators change it."""
    guid = class_id.strip("{}").upper()
    named = re.fullmatch(r"(?:Microsoft|DTSTransform|DTSAdapter|DTS)\.(\w+)(?:\.\d+)?", class_id)
    if named:
        kind = _OLD_NAMES.get(named[1], named[1])
    else:
        kind = _KINDS.get(guid) or _KINDS.get(guid[:8], "")
    if hosted := component.properties.get("usercomponenttypename", "").partition(",")[0]:
        # A third-party class keeps its whole name, so that it never passes for a stock one.
        return hosted.rpartition(".")[2] if hosted.startswith("Microsoft.") else f"{hosted} (.NET)"
    if kind or not class_id.startswith("{"):
        return kind or class_id
    ports = component.inputs + component.outputs
    parts = [component, *ports, *(column for port in ports for column in port.columns)]
    properties = {name for part in parts for name in part.properties}
    title, _, vendor = contact.partition(";")
    if "Microsoft" in vendor or not contact:
        for name, told in _DISTINCTIVE_PROPERTIES.items():
            if name in properties:
                return told
        if "outputcolumnlineageid" in properties:
            return "Merge" if any(port.is_sorted for port in component.outputs) else "UnionAll"
    if "Microsoft" in vendor and (stock := title.replace(" ", "")):
        return _TITLED.get(stock, stock)
    return class_id


def title_of(kind: str) -> str:
    """A kind of component or task in the designer's words."""
    if not kind.isalnum():
        return kind
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", kind)
    return _TITLES.get(kind, spaced.replace("OLEDB", "OLE DB"))


def _codes(listing: str) -> dict[int, TypeId]:
    return {int(code): TypeId[name] for name, code in (pair.split("=") for pair in listing.split())}


# OLE's VARTYPE, for variables and package parameters; .NET's TypeCode, for project parameters.
VARIANT_TYPES = _codes(
    "I2=2 I4=3 R4=4 R8=5 CY=6 DATE=7 WSTR=8 BOOL=11 DECIMAL=14 I1=16 UI1=17 UI2=18 UI4=19 I8=20 "
    "UI8=21 I4=22 UI4=23"
)
PROJECT_TYPES = _codes(
    "BOOL=3 UI2=4 I1=5 UI1=6 I2=7 UI2=8 I4=9 UI4=10 I8=11 UI8=12 R4=13 R8=14 DECIMAL=15 DATE=16 "
    "WSTR=18"
)
_COLUMN_TYPES = {type_id.name: type_id for type_id in T} | {"DATETIME": T.FILETIME}


@lru_cache(maxsize=4096)
def column_type(name: str, *numbers: str | None) -> SsisType | None:
    """The type that a data flow calls `name`, given its length, precision, scale and code page."""
    if (type_id := _COLUMN_TYPES.get(name.upper())) is None:
        return None
    length, precision, scale, code_page = map(number, numbers)
    saved = {
        "length": length,
        "precision": precision or 18,
        "scale": scale,
        "code_page": code_page or 1252,
    }
    try:
        wanted = (str(saved[key]) for key in PARAMETERS.get(type_id, ()))
        return SsisType.parse(",".join([type_id, *wanted]))
    except UsageError:
        # Some providers report lengths and code pages that no cast could name.
        text = SsisType(T.WSTR) if type_id in STRINGS else None
        return SsisType(T.BYTES) if type_id is T.BYTES else text
