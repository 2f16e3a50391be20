"""The functions on text that go by what its characters are, not by where they stand."""

from collections.abc import Sequence

from ..dtypes.promotion import wstr
from ..dtypes.types import INTEGER_BYTES, SsisType
from ..faults import Fault
from .declaration import (
    I4,
    INTEGER,
    TEXT,
    UI2,
    Computed,
    RowFault,
    Units,
    as_long_as,
    function,
)
from .forms import BINARY, Forms, Sql
from .text import UNBOUNDED

_POSTGRES_TOKENS = "ARRAY_REMOVE(REGEXP_SPLIT_TO_ARRAY({text}, {delimiters}), '')"
_ONE_IF_EMPTY = "CASE WHEN {text} = '' THEN 1 ELSE %s END"
# Spark makes `ß` two capitals, lowers a sigma by its place in a word, and has a later Unicode.
_EACH_CHARACTER = "ARRAY_JOIN(TRANSFORM(SPLIT({text}, ''), c -> %s), '')"
_NEWLY_PAIRED = "ƛɤ\u1c89\u1c8a\ua7cb\ua7cc\ua7cd\ua7ce\ua7cf\ua7d2ꟓ\ua7d4ꟕ\ua7da\ua7db\ua7dc"
_WITH_IOTA = "ᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾳῃῳ"
_WITH_IOTA_CAPITALS = "".join(letter.title() for letter in _WITH_IOTA)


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
    """Returns `text` in upper case.

    Each character maps to a single character, so `ß` is unchanged (observed).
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
            tsql=f"REPLACE(LOWER(REPLACE({UNBOUNDED} COLLATE {BINARY}, N'İ', N'🄸')), N'🄸', N'İ')",
        ),
        by_units=True,
    ),
)
def lower(text: Units) -> Units:
    """Returns `text` in lower case.

    Each character maps to a single character, so `İ` is unchanged (observed).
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
    """Returns `text` without spaces at either end. Tabs and no-break spaces are kept."""
    return text.strip(" ")


@function(
    "LTRIM",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'LTRIM(" a ")': '"a "'},
    sql=Sql(Forms("LTRIM({text})", duckdb="LTRIM({text}, ' ')")),
)
def ltrim(text: Units) -> Units:
    """Returns `text` without leading spaces."""
    return text.lstrip(" ")


@function(
    "RTRIM",
    params={"text": TEXT},
    result=as_long_as("text"),
    examples={'RTRIM(" a ")': '" a"'},
    sql=Sql(Forms("RTRIM({text})", duckdb="RTRIM({text}, ' ')")),
)
def rtrim(text: Units) -> Units:
    """Returns `text` without trailing spaces."""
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
    """Splits `text` at each character of `delimiters`, and returns token number `occurrence`.

    Empty tokens are skipped, so an empty field shifts the later tokens (observed). An occurrence
    past the last token gives `""`, and empty `delimiters` are an error (observed). An occurrence
    below 1 is also an error (inferred).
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
    """Returns the number of tokens in `text`, which is split as it is by TOKEN.

    Empty text gives 1 and NULL gives NULL (observed). Text that contains only delimiters gives 0
    (inferred).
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
    """Returns the Unicode value of the first character of `text`, or NULL if `text` is empty."""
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
    """Returns `number` in upper-case hexadecimal, with no prefix and no leading zeros.

    A negative number is written in two's complement, at the width of its type (inferred).
    """
    return f"{number % 256 ** INTEGER_BYTES[types[0].id]:X}"
