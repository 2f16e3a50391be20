"""The functions on text. Positions start at 1, and count UTF-16 units."""

from ..dtypes.promotion import MAX_WSTR_LENGTH, text_length, wstr
from ..dtypes.types import SsisType
from ..faults import Fault
from .declaration import (
    I4,
    INTEGER,
    TEXT,
    TEXT_OR_BLOB,
    Arguments,
    Computed,
    RowFault,
    Units,
    as_long_as,
    function,
)
from .forms import BINARY, Forms, Sql


def _end_type(args: Arguments) -> SsisType:
    count = args.value("count")
    return wstr(args.type("text").length if count is None or count < 0 else count)


def _substring_type(args: Arguments) -> SsisType:
    whole = args.type("text").length
    if (length := args.value("length")) is not None:
        return wstr(length)
    if whole is not None and (start := args.value("start")) is not None:
        return wstr(whole - start + 1)
    return wstr(whole)


def _replace_type(args: Arguments) -> SsisType:
    whole, new = args.type("text").length, args.type("replacement").length
    if whole is None or new is None:
        return wstr(None)
    old = text_length(args.value("search") or " ")
    return wstr(whole if new <= old else whole // old * new + whole % old)


def _replicate_type(args: Arguments) -> SsisType:
    whole, count = args.type("text").length, args.value("count")
    if count is None:
        return wstr(MAX_WSTR_LENGTH)
    return wstr(None if whole is None else whole * count)


_END_TYPE = Computed(
    "DT_WSTR of length `count` if that is static and not negative, or else as long as `text`",
    _end_type,
)

UNBOUNDED = "CAST({text} AS NVARCHAR(MAX))"  # or T-SQL cuts the result at 4000
_CHARINDEX = f"CAST(CHARINDEX({{search}}, {{text}} COLLATE {BINARY}) AS INT)"


@function(
    "LEN",
    params={"text": TEXT_OR_BLOB},
    result=I4,
    examples={'LEN("Zürich ")': "7", 'LEN((DT_NTEXT)"abc")': "6"},
    sql=Sql(
        {
            "usual": Forms("LENGTH({text})", tsql="LEN({text} + N'.') - 1"),
            "long": Forms("LENGTH({text})", tsql=f"CAST(DATALENGTH({UNBOUNDED}) / 2 AS INT)"),
        },
        by_units=True,
    ),
)
def length(text: Units | bytes) -> int:
    """Returns the number of characters in `text`, including trailing spaces.

    For a BLOB, it returns the number of bytes.
    """
    return len(text)


@function(
    "LEFT",
    params={"text": TEXT, "count": INTEGER},
    result=_END_TYPE,
    examples={'LEFT("Zürich", 2)': '"Zü"', 'LEFT("fen", 10)': '"fen"'},
    sql=Sql(
        Forms("LEFT({text}, {count})"), least={"count": (0, Fault.NEGATIVE_LENGTH)}, by_units=True
    ),
)
def left(text: Units, count: int) -> Units:
    """Returns the first `count` characters of `text`, or all of it if it is shorter.

    A negative count is an error.
    """
    if count < 0:
        raise RowFault(Fault.NEGATIVE_LENGTH)
    return text[:count]


@function(
    "RIGHT",
    params={"text": TEXT, "count": INTEGER},
    result=_END_TYPE,
    examples={'RIGHT("000" + "42", 4)': '"0042"'},
    sql=Sql(
        Forms("RIGHT({text}, {count})"), least={"count": (0, Fault.NEGATIVE_LENGTH)}, by_units=True
    ),
)
def right(text: Units, count: int) -> Units:
    """Returns the last `count` characters of `text`, or all of it if it is shorter.

    A negative count is an error.
    """
    if count < 0:
        raise RowFault(Fault.NEGATIVE_LENGTH)
    return text[max(0, len(text) - count) :]


@function(
    "SUBSTRING",
    params={"text": TEXT, "start": INTEGER, "length": INTEGER},
    result=Computed(
        "DT_WSTR of length `length` if that is static, or else as long as `text` minus the "
        "characters before a static `start`",
        _substring_type,
    ),
    examples={'SUBSTRING("harbour", 4, 3)': '"bou"', 'SUBSTRING("harbour", 9, 3)': '""'},
    sql=Sql(
        Forms("SUBSTRING({text}, {start}, {length})"),
        least={"start": (1, Fault.SUBSTRING_START), "length": (0, Fault.SUBSTRING_LENGTH)},
        by_units=True,
    ),
)
def substring(text: Units, start: int, length: int) -> Units:
    """Returns up to `length` characters of `text`, from position `start`.

    A start below 1 or a negative length is an error. A start past the end gives `""` (observed).
    """
    if start < 1:
        raise RowFault(Fault.SUBSTRING_START)
    if length < 0:
        raise RowFault(Fault.SUBSTRING_LENGTH)
    return text[start - 1 : start - 1 + length]


@function(
    "FINDSTRING",
    params={"text": TEXT, "search": TEXT, "occurrence": INTEGER},
    result=I4,
    examples={'FINDSTRING("banana", "an", 2)': "4", 'FINDSTRING("banana", "AN", 1) > 0': "FALSE"},
    sql=Sql(
        {
            "first": Forms(
                "INSTR({text}, {search})", postgres="STRPOS({text}, {search})", tsql=_CHARINDEX
            ),
            "first or empty": Forms(
                "INSTR({text}, {search}) * LEAST(LENGTH({search}), 1)",
                postgres="STRPOS({text}, {search}) * LEAST(LENGTH({search}), 1)",
                tsql=_CHARINDEX,
            ),
            "rest": Forms(
                "SUBSTRING({text}, {position} + 1)",
                tsql="SUBSTRING({text}, {position} + 1, 1073741823)",
            ),
        },
        least={"occurrence": (1, Fault.BAD_OCCURRENCE)},
        by_units=True,
    ),
)
def findstring(text: Units, search: Units, occurrence: int) -> int:
    """Returns the position of the given occurrence of `search` in `text`, or 0 if there is none.

    An occurrence below 1 is an error. The search is case-sensitive, and an empty `search` gives 0
    (observed). Occurrences may overlap (inferred).
    """
    if occurrence < 1:
        raise RowFault(Fault.BAD_OCCURRENCE)
    hits = [at + 1 for at in range(len(text)) if search and text.startswith(search, at)]
    return hits[occurrence - 1] if occurrence <= len(hits) else 0


@function(
    "REPLACE",
    params={"text": TEXT, "search": TEXT, "replacement": TEXT},
    result=Computed("DT_WSTR, long enough for the most replacements that can fit", _replace_type),
    examples={'REPLACE("2024-03-12", "-", "")': '"20240312"'},
    sql=Sql(
        Forms(
            "REPLACE({text}, {search}, {replacement})",
            tsql=f"REPLACE({UNBOUNDED} COLLATE {BINARY}, {{search}}, {{replacement}})",
        )
    ),
)
def replace(text: Units, search: Units, replacement: Units) -> Units:
    """Returns `text` with every occurrence of `search` replaced by `replacement`.

    Letter case matters, and an empty `search` changes nothing (observed). Matches are taken from
    left to right and do not overlap (inferred).
    """
    return text.replace(search, replacement) if search else text


@function(
    "REPLICATE",
    params={"text": TEXT, "count": INTEGER},
    result=Computed(
        "DT_WSTR, `count` times as long as `text` if `count` is static, or else of length 4000",
        _replicate_type,
    ),
    examples={'REPLICATE("ab", 3)': '"ababab"'},
    sql=Sql(
        Forms("REPEAT({text}, {count})", tsql=f"REPLICATE({UNBOUNDED}, {{count}})"),
        least={"count": (0, Fault.NEGATIVE_COUNT)},
    ),
)
def replicate(text: Units, count: int) -> Units:
    """Returns `text` repeated `count` times.

    A negative count is an error.
    """
    if count < 0:
        raise RowFault(Fault.NEGATIVE_COUNT)
    return text and text * count


@function(
    "REVERSE",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'REVERSE("stressed")': '"desserts"'},
    sql=Sql(
        # DuckDB's own keeps a combining mark after its letter.
        Forms(
            "REVERSE({text})", duckdb="ARRAY_TO_STRING(LIST_REVERSE(STRING_SPLIT({text}, '')), '')"
        ),
        by_units=True,
    ),
)
def reverse(text: Units) -> Units:
    """Returns `text` with its characters in reverse order."""
    return text[::-1]
