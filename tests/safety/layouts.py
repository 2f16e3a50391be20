"""Every way that Arrow holds text, and expressions that take text through each kind of kernel."""

import pyarrow as pa

TEXT_LAYOUTS = {
    "string": pa.string(),
    "large_string": pa.large_string(),
    "string_view": pa.string_view(),
    "dictionary": pa.dictionary(pa.int32(), pa.string()),
    "dictionary of views": pa.dictionary(pa.uint16(), pa.string_view()),
}
_AS_BYTES = {
    pa.string(): pa.binary(),
    pa.large_string(): pa.large_binary(),
    pa.string_view(): pa.binary_view(),
}

TEXT_EXPRESSIONS = [
    "x",
    'UPPER(x) + "/" + LOWER(x)',
    "TRIM(x) + RTRIM(x) + LTRIM(x)",
    "LEN(x) + CODEPOINT(x)",
    "REVERSE(x)",
    "LEFT(x, 3) + RIGHT(x, 2) + SUBSTRING(x, 2, 40)",
    'FINDSTRING(UPPER(x), "COLE", 1) > 0',
    'FINDSTRING(x, "a", 2) + FINDSTRING(x + x, x, 2)',
    'LEFT(LOWER(x), 6) == "cheryl" || RIGHT(x, 2) == "le"',
    'REPLACE(x, "a", "[a]")',
    'REPLACE(x, RIGHT(x, 1), "")',
    'TOKEN(x, "|", 2) + TOKEN(x, " é|", TOKENCOUNT(x, " é|"))',
    'x < "Cheryl" || x == REVERSE(x)',
    'ISNULL(x) || TRIM(x) == "" ? "none" : REPLICATE(x, 2)',
    'x == "Cheryl" ? 1 : x == "e" ? 2 : x == "Cheryl Cole|aCheryl Ce" ? 3 : x == x + "" ? 4 : 5',
    'REPLACENULL(x, "none")',
    'REPLACENULL(x, "")',
    'x == "Cheryl" || x != x',
    "ISNULL(x) ? 1 : 0",
    'LEN(x) == 1 ? UPPER(x) : ""',
    '"<" + x + ">"',
    'UPPER(x) == "CHERYL E"',
    'REPLACE(x, "e", "_") + REPLACE(x, "e", "") + REPLACE(x, "le", "")',
    'FINDSTRING(x, "e", 1) + FINDSTRING(x, "le", 2)',
    "SUBSTRING(x, 60, 8)",
    "(DT_I4)x",
    "(DT_BOOL)x",
    "(DT_DBTIME2,7)x",
    "(DT_WSTR,8)x",
    "(DT_STR,20,1252)x",
    "(DT_NUMERIC,18,2)x",
    "(DT_R8)x",
    "(DT_DBTIMESTAMP)x",
    '(DT_DBDATE)(LEFT(x, 4) + "-" + SUBSTRING(x, 6, 2) + "-" + SUBSTRING(x, 9, 2))',
    "(DT_BYTES,50)x",
    "(DT_GUID)x",
]


def unchecked_text(rows, layout):
    """An array of text in `layout` that holds these bytes, whether or not they are UTF-8."""
    if pa.types.is_dictionary(layout):
        last = len(rows) - 1
        indices = [None if row is None and k % 2 else last - k for k, row in enumerate(rows)]
        values = unchecked_text(rows[::-1], layout.value_type)
        return pa.DictionaryArray.from_arrays(pa.array(indices, layout.index_type), values)
    return pa.array(rows, _AS_BYTES[layout]).view(layout)
