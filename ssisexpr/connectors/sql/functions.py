"""Which of the functions that a statement calls may do more than work out a value."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from itertools import pairwise

from ...sqltext.ambiguity import tokenize_strictly
from ...sqltext.names import DottedName, names
from ...sqltext.tokens import Tokens, UnreadableError, edited, word_at

# A function of SQL Server cannot change a table, and SQLite has none but its own.
_DIALECTS = {"postgresql": "postgres", "mysql": "mysql", "oracle": "oracle"}
_OUTSIDE = (
    *("openrowset", "openquery", "opendatasource", "fn_get_audit_file", "fn_trace_gettable"),
    *("fn_xe_", "fn_dump_dblog", "dm_os_file_exists", "dm_os_enumerate_filesystem"),
    *("pg_read_", "pg_ls_", "pg_stat_file", "pg_file_", "pg_terminate_", "pg_cancel_"),
    *("pg_advisory_", "pg_try_advisory_", "pg_create_", "pg_drop_", "pg_stat_reset", "pg_sleep"),
    *("pg_backup_", "pg_promote", "pg_replication_origin_", "lo_import", "lo_export", "lo_unlink"),
    *("dblink", "ts_stat", "fts3_tokenizer", "load_extension"),
)
_WRITING = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "TRUNCATE", "CALL", "EXECUTE"}
_WRITING |= {"COPY", "CREATE", "ALTER", "DROP", "REFRESH", "DO"}
_SYNTAX = """
    AGAINST ALL AND ANY ARRAY AS BETWEEN BY CASE CHECK CONFLICT CUBE DEFAULT DISTINCT ELSE EXCEPT
    EXISTS FILTER FROM GROUP HAVING IN INCLUDE INDEX INTERSECT JOIN KEY LATERAL LIKE LIMIT
    MATERIALIZED NOT OFFSET ON OR OVER RETURNING ROLLUP ROW SELECT SET SETS SOME THEN UNION UNIQUE
    USING VALUE VALUES VARYING WHEN WHERE ZONE
"""
# T-SQL's commonest, which another server refuses in its own words unless it was given them.
_TSQL = " DATEADD DATENAME DATEPART GETDATE ISNULL ISNUMERIC REPLICATE TOP WITH"
# Built-in functions that sqlglot has no class for.
_PURE = """
    ADDDATE ADDTIME AGE ARRAY_LOWER ARRAY_UPPER BIN CARDINALITY CLOCK_TIMESTAMP CONV CRC32
    CURRENT_SETTING DAYNAME EVERY FIELD FIND_IN_SET FROM_DAYS GEN_RANDOM_UUID INSERT INSTR ISFINITE
    JSON_BUILD_ARRAY JSON_BUILD_OBJECT JSON_UNQUOTE JSON_VALID JSON_VALUE JSONB_AGG
    JSONB_ARRAY_ELEMENTS JSONB_BUILD_ARRAY JSONB_BUILD_OBJECT JSONB_EACH LAST_INSERT_ID MAKE_DATE
    MAKE_TIME MAKE_TIMESTAMP MAKEDATE MICROSECOND MID MOD NEXTVAL NOW OCTET_LENGTH PERIOD_DIFF
    PG_TYPEOF QUOTE_IDENT QUOTE_LITERAL REGEXP_MATCH REGEXP_MATCHES REGEXP_SPLIT_TO_ARRAY
    REGEXP_SPLIT_TO_TABLE ROW_TO_JSON SEC_TO_TIME STATEMENT_TIMESTAMP STRCMP SUBDATE SUBTIME SYSDATE
    TIME_FORMAT TIME_TO_SEC TIMESTAMPADD TIMEZONE TO_JSON TO_JSONB UNIX_TIMESTAMP WEEKDAY YEARWEEK
"""


def is_outside_function(name: str) -> bool:
    """Whether a server's own function of this name reaches a file, a process or another server."""
    return name.lower().startswith(_OUTSIDE)


def may_write(body: str, server: str, overloaded: Collection[str] = ()) -> bool:
    """Whether the code of a trigger may do more than check or fill in its own row.

    `overloaded` are names, in capitals, that the database has given to functions of its own.
    """
    try:
        tokens = tokenize_strictly(body, server)
    except UnreadableError:
        return True
    has_verb = any(
        token.word in _WRITING and (token.word, word_at(tokens, at + 1)) != ("REPLACE", "(")
        for at, token in enumerate(tokens)
    )
    calls_own = any(
        name.word in overloaded and after.word == "(" for name, after in pairwise(tokens)
    )
    return has_verb or calls_own or bool(_doubtful_calls(tokens, server))


def _doubtful_calls(tokens: Tokens, server: str) -> list[DottedName]:
    """The names before a bracket, but for SQL's own words and functions."""
    known = _known(_DIALECTS[server])
    return [
        name
        for name in names(tokens)
        if word_at(tokens, name.after) == "("
        and not (
            tokens[name.after - 1].word in known
            and [part.lower() for part in name.parts[:-1]] in ([], ["pg_catalog"])
        )
    ]


def unknown_calls(sql: str, statement: Tokens, server: str) -> list[str]:
    """The functions that a statement may call, but for the built-in ones that only give a value."""
    doubtful = _doubtful_calls(statement, server) if server in _DIALECTS else []
    if not doubtful:
        return []
    start = statement[0].start
    # A number in place of each question mark, which not every dialect parses.
    markers = [(t.start - start, t.end - start, "0") for t in statement if t.word == "?"]
    plain = _plain_names(edited(sql[start : statement[-1].end], markers), _DIALECTS[server])
    return [
        ".".join(name.parts)
        for name in doubtful
        if statement[name.after - 1].start - start not in plain
    ]


@cache
def _known(dialect: str) -> frozenset[str]:
    from sqlglot import Dialect

    found = Dialect.get_or_raise(dialect)
    parser, keywords = found.parser_class, found.tokenizer_class.KEYWORDS
    types = (word for word, kind in keywords.items() if kind in parser.TYPE_TOKENS)
    listed = (_SYNTAX + _PURE + _TSQL).split()
    return frozenset([*parser.FUNCTIONS, *parser.FUNCTION_PARSERS, *types, *listed])


def _plain_names(statement: str, dialect: str) -> set[int]:
    """Where the parser finds a name that is no function's, such as a table's before its columns."""
    from sqlglot import Dialect, exp
    from sqlglot.errors import SqlglotError

    reader = Dialect.get_or_raise(dialect)
    parser = reader.parser()
    parser._warn_unsupported = lambda: None  # type: ignore[method-assign]  # it would log the SQL
    try:
        trees = parser.parse(reader.tokenize(statement), statement)
    except (SqlglotError, RecursionError):
        return set()
    return {
        name.meta.get("start", -1)
        for tree in filter(None, trees)
        for name in tree.find_all(exp.Identifier)
        if not isinstance(name.parent, exp.Func | exp.Column | exp.Dot)
    }
