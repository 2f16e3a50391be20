"""The functions on text. Positions start at 1, and count UTF-16 units."""

from collections.abc import Sequence

from ..dtypes.promotion import MAX_WSTR_LENGTH, text_length, wstr
from ..dtypes.types import INTEGER_BYTES, SsisType
from ..faults import Fault
from .declaration import (
    I4,
    INTEGER,
    TEXT,
    TEXT_OR_BLOB,
    UI2,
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


_END_TYPE = Computed("DT_WSTR, as long as a static `count` from 0 up, or else as `text`", _end_type)

_UNBOUNDED = "CAST({text} AS NVARCHAR(MAX))"  # or T-SQL cuts the result at 4000
_CHARINDEX = f"CAST(CHARINDEX({{search}}, {{text}} COLLATE {BINARY}) AS INT)"
_POSTGRES_TOKENS = "ARRAY_REMOVE(REGEXP_SPLIT_TO_ARRAY({text}, {delimiters}), '')"
_ONE_IF_EMPTY = "CASE WHEN {text} = '' THEN 1 ELSE %s END"
# Spark makes `ß` two capitals, lowers a sigma by its place in a word, and has a later Unicode.
_EACH_CHARACTER = "ARRAY_JOIN(TRANSFORM(SPLIT({text}, ''), c -> %s), '')"
_NEWLY_PAIRED = "ƛɤ\u1c89\u1c8a\ua7cb\ua7cc\ua7cd\ua7ce\ua7cf\ua7d2ꟓ\ua7d4ꟕ\ua7da\ua7db\ua7dc"
_WITH_IOTA = "ᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾳῃῳ"
_WITH_IOTA_CAPITALS = "".join(letter.title() for letter in _WITH_IOTA)


@function(
    "LEN",
    params={"text": TEXT_OR_BLOB},
    result=I4,
    examples={'LEN("Zürich ")': "7", 'LEN((DT_NTEXT)"abc")': "6"},
    sql=Sql(
        {
            "usual": Forms("LENGTH({text})", tsql="LEN({text} + N'.') - 1"),
            "long": Forms("LENGTH({text})", tsql=f"CAST(DATALENGTH({_UNBOUNDED}) / 2 AS INT)"),
        },
        by_units=True,
    ),
)
def length(text: Units | bytes) -> int:
    """The number of characters in `text`, trailing spaces included. For a BLOB, its bytes."""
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
    """The first `count` characters of `text`, or all of it if shorter.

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
    """The last `count` characters of `text`, or all of it if shorter.

    A negative count is an error.
    """
    if count < 0:
        raise RowFault(Fault.NEGATIVE_LENGTH)
    return text[max(0, len(text) - count) :]


@function(
    "SUBSTRING",
    params={"text": TEXT, "start": INTEGER, "length": INTEGER},
    result=Computed(
        "DT_WSTR, as long as a static `length`, or else as `text` from a static `start`",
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
    """Up to `length` characters of `text`, from position `start`.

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
    """The position of that occurrence of `search` in `text`, or 0 if there is none.

    An occurrence below 1 is an error. Letter case matters, and an empty `search` gives 0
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
            tsql=f"REPLACE({_UNBOUNDED} COLLATE {BINARY}, {{search}}, {{replacement}})",
        )
    ),
)
def replace(text: Units, search: Units, replacement: Units) -> Units:
    """`text` with each `search` replaced.

    Letter case matters, and an empty `search` changes nothing (observed). Matches are taken from
    left to right and do not overlap (inferred).
    """
    return text.replace(search, replacement) if search else text


@function(
    "REPLICATE",
    params={"text": TEXT, "count": INTEGER},
    result=Computed("DT_WSTR, a static `count` times as long as `text`, or 4000", _replicate_type),
    examples={'REPLICATE("ab", 3)': '"ababab"'},
    sql=Sql(
        Forms("REPEAT({text}, {count})", tsql=f"REPLICATE({_UNBOUNDED}, {{count}})"),
        least={"count": (0, Fault.NEGATIVE_COUNT)},
    ),
)
def replicate(text: Units, count: int) -> Units:
    """`text` repeated `count` times.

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
    """`text` backwards."""
    return text[::-1]


@function(
    "UPPER",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'UPPER("Straße")': '"STRAßE"'},
    sql=Sql(
        Forms(
            duckdb="REPLACE(UPPER(REPLACE({text}, 'ß', '🄱')), '🄱', 'ß')",
            postgres='UPPER({text} COLLATE "C.utf8")',
            spark=_EACH_CHARACTER
            % (
                f"IF(LENGTH(UPPER(c)) = 1 AND INSTR('{_NEWLY_PAIRED}', c) = 0, UPPER(c), "
                f"TRANSLATE(c, '{_WITH_IOTA}', '{_WITH_IOTA_CAPITALS}'))"
            ),
            tsql="UPPER({text} + N'')",
        ),
        by_units=True,
    ),
)
def upper(text: Units) -> Units:
    """`text` in upper case.

    One character becomes one, so `ß` stays (observed).
    """
    # Title case has the one-to-one capital where the full capital is several letters.
    return "".join(next(c for c in (u.upper(), u.title(), u) if len(c) == 1) for u in text)


@function(
    "LOWER",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'LOWER("ÉCOLE")': '"école"'},
    sql=Sql(
        Forms(
            duckdb="REPLACE(LOWER(REPLACE({text}, 'İ', '🄸')), '🄸', 'İ')",
            postgres="REPLACE(LOWER(REPLACE({text}, 'İ', '🄸') COLLATE \"C.utf8\"), '🄸', 'İ')",
            spark=_EACH_CHARACTER % f"IF(INSTR('İ{_NEWLY_PAIRED}', c) = 0, LOWER(c), c)",
            tsql=f"REPLACE(LOWER(REPLACE({_UNBOUNDED} COLLATE {BINARY}, N'İ', N'🄸')), N'🄸', N'İ')",
        ),
        by_units=True,
    ),
)
def lower(text: Units) -> Units:
    """`text` in lower case.

    One character becomes one, so `İ` stays (observed).
    """
    return "".join(unit.lower() if len(unit.lower()) == 1 else unit for unit in text)


@function(
    "TRIM",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'TRIM("  a b  ")': '"a b"', 'TRIM("a\\t ")': '"a\\t"'},
    sql=Sql(Forms("TRIM({text})", duckdb="TRIM({text}, ' ')", tsql="LTRIM(RTRIM({text}))")),
)
def trim(text: Units) -> Units:
    """`text` without spaces at either end. Tabs and no-break spaces stay."""
    return text.strip(" ")


@function(
    "LTRIM",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'LTRIM(" a ")': '"a "'},
    sql=Sql(Forms("LTRIM({text})", duckdb="LTRIM({text}, ' ')")),
)
def ltrim(text: Units) -> Units:
    """`text` without leading spaces."""
    return text.lstrip(" ")


@function(
    "RTRIM",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'RTRIM(" a ")': '" a"'},
    sql=Sql(Forms("RTRIM({text})", duckdb="RTRIM({text}, ' ')")),
)
def rtrim(text: Units) -> Units:
    """`text` without trailing spaces."""
    return text.rstrip(" ")


def _tokens(text: Units, delimiters: Units) -> list[Units]:
    if not delimiters:
        raise RowFault(Fault.NO_DELIMITERS)
    unified = "".join(delimiters[0] if unit in delimiters else unit for unit in text)
    return [token for token in unified.split(delimiters[0]) if token]


@function(
    "TOKEN",
    params={"text": TEXT, "delimiters": TEXT, "occurrence": INTEGER},
    result=as_long_as("text"),
    examples={'TOKEN("red|green;blue", "|;", 3)': '"blue"', 'TOKEN("a,,c", ",", 2)': '"c"'},
    sql=Sql(
        # `delimiters` is a pattern for one token, or in PostgreSQL for one delimiter.
        Forms(
            duckdb="COALESCE(REGEXP_EXTRACT_ALL({text}, {delimiters})[{occurrence}], '')",
            postgres=f"COALESCE(({_POSTGRES_TOKENS})[{{occurrence}}], '')",
            spark="COALESCE(GET(REGEXP_EXTRACT_ALL({text}, {delimiters}, 0), "
            "{occurrence} - 1), '')",
        ),
        least={"occurrence": (1, Fault.BAD_OCCURRENCE)},
    ),
)
def token(text: Units, delimiters: Units, occurrence: int) -> Units:
    """That token of `text`, split at each character of `delimiters`.

    No token is empty, so an empty field moves the later ones up; past the last token comes `""`;
    and empty `delimiters` are an error (observed). So is an occurrence below 1 (inferred).
    """
    tokens = _tokens(text, delimiters)
    if occurrence < 1:
        raise RowFault(Fault.BAD_OCCURRENCE)
    return tokens[occurrence - 1] if occurrence <= len(tokens) else ""


@function(
    "TOKENCOUNT",
    params={"text": TEXT, "delimiters": TEXT},
    result=I4,
    examples={'TOKENCOUNT("a,,c", ",")': "2", 'TOKENCOUNT("", ",")': "1"},
    sql=Sql(
        Forms(
            duckdb=_ONE_IF_EMPTY % "LEN(REGEXP_EXTRACT_ALL({text}, {delimiters}))",
            postgres=_ONE_IF_EMPTY % f"CARDINALITY({_POSTGRES_TOKENS})",
            spark=_ONE_IF_EMPTY % "REGEXP_COUNT({text}, {delimiters})",
        )
    ),
)
def tokencount(text: Units, delimiters: Units) -> int:
    """The number of tokens in `text`, split as by TOKEN.

    `""` gives 1 and NULL gives NULL (observed). Delimiters alone give 0 (inferred).
    """
    tokens = _tokens(text, delimiters)
    return len(tokens) if text else 1


@function(
    "CODEPOINT",
    params={"text": TEXT},
    result=UI2,
    examples={'CODEPOINT("Abc")': "65", 'CODEPOINT("")': "NULL"},
    sql=Sql(
        Forms(
            "ASCII(NULLIF({text}, ''))",
            duckdb="UNICODE(NULLIF({text}, ''))",
            tsql="UNICODE({text})",
        ),
        by_units=True,
    ),
)
def codepoint(text: Units) -> int | None:
    """The number of the first character of `text`, or NULL if it is empty."""
    return ord(text[0]) if text else None


@function(
    "HEX",
    params={"number": INTEGER},
    result=Computed(
        "DT_WSTR, two characters for each byte of `number`",
        lambda args: wstr(2 * INTEGER_BYTES[args.type("number").id]),
    ),
    examples={"HEX(400)": '"190"', "HEX(-1)": '"FFFFFFFF"'},
    sql=Sql(Forms("HEX({number})", postgres="UPPER(TO_HEX({number}))", tsql=None)),
)
def hexadecimal(number: int, *, types: Sequence[SsisType]) -> Units:
    """`number` in upper-case hexadecimal, with no prefix and no leading zeros.

    A negative number is written in two's complement, at the width of its type (inferred).
    """
    return f"{number % 256 ** INTEGER_BYTES[types[0].id]:X}"
