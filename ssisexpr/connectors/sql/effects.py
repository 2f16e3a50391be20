"""What a SQL text can do on the server that gets it. Whatever is in doubt counts against it.

Statements are told by their words, since sqlglot's parser takes a `COMMIT` or an `EXEC` that
follows a T-SQL query for an alias. SQL Server needs no semicolons, but reserves those words.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ...errors import show
from ...sqltext.ambiguity import tokenize_strictly
from ...sqltext.names import DottedName, name_at, names
from ...sqltext.tokens import (
    Token,
    Tokens,
    UnreadableError,
    edited,
    server_of,
    split_at,
    word_at,
    word_set,
)


class Effect(IntEnum):
    """From the least to the most. All past CHANGES need the user's trust."""

    READS = 0
    CHANGES = 1  # the rows or the tables of the database that it is sent to
    PROCEDURE = 2  # runs code that we do not see: a procedure, a function or SQL made of text
    OUTSIDE = 3  # reaches a file, a process, another database or server, or the server's settings
    UNREADABLE = 4


class Judgement(NamedTuple):
    """`cause` ends a sentence that starts with "the query"."""

    effect: Effect
    cause: str = ""


_KNOWN_SERVERS = word_set("mssql postgresql mysql sqlite oracle")
_QUERIES = word_set("SELECT WITH VALUES TABLE ( ;")
_CHANGING = word_set("INSERT UPDATE DELETE MERGE INTO")
_TRANSACTIONS = word_set("BEGIN START COMMIT END ROLLBACK SAVEPOINT RELEASE")
_CALLS = word_set("CALL EXEC EXECUTE DO PREPARE")
_DEFINING = word_set("CREATE ALTER DROP")
_MODIFIERS = word_set(
    "OR REPLACE ALTER UNIQUE CLUSTERED NONCLUSTERED COLUMNSTORE GLOBAL TEMP TEMPORARY UNLOGGED"
    " MATERIALIZED"
)
_TABLE_PARTS = word_set("TABLE VIEW INDEX COLUMN CONSTRAINT SEQUENCE STATISTICS")
_OUTSIDE = word_set(
    "ATTACH BACKUP BULK CHECKPOINT COPY DENY DETACH GRANT KILL LOAD PRAGMA RECONFIGURE RESTORE"
    " REVERT REVOKE SETUSER SHUTDOWN VACUUM"
)
_MYSQL_ENGINES = word_set("INNODB MYISAM ARIA MEMORY")

_TSQL_READING = _QUERIES | word_set(
    "BEGIN BREAK CLOSE CONTINUE DEALLOCATE DECLARE ELSE END FETCH GO GOTO IF OPEN PRINT RAISERROR"
    " RETURN SET THROW USE WHILE"
)
_TSQL_CHANGING = _CHANGING | word_set(
    "COMMIT ROLLBACK SAVE TRAN TRANSACTION TRUNCATE TRIGGER UPDATETEXT WRITETEXT WAITFOR"
)
_TSQL_OUTSIDE = _OUTSIDE - word_set("ATTACH COPY DETACH LOAD PRAGMA VACUUM")
_TSQL_STARTS = _TSQL_READING | _TSQL_CHANGING | _TSQL_OUTSIDE | _DEFINING
_TSQL_STARTS |= word_set("DBCC DISABLE ENABLE EXEC EXECUTE")
_TSQL_OUTSIDE_PAIRS = {
    *((word, "CONVERSATION") for word in ("BEGIN", "END", "GET", "MOVE", "ON")),
    *(("ADD", word) for word in ("SIGNATURE", "COUNTER", "SENSITIVITY")),
    *(("BEGIN", "DIALOG"), ("WITH", "LOG"), ("COPY", "INTO")),
    *(("ALL", "SERVER"), ("ON", "DATABASE")),
}
_BEFORE_COLUMN = word_set("SELECT , . AS WHERE AND OR ON BY =")
_BEFORE_TARGET = _CHANGING | word_set("TABLE TRUNCATE VIEW")


def judge(sql: str, url: str) -> Judgement:
    """The most that `sql` can do in the database at `url`, and the first cause of that."""
    server = server_of(url)
    if server not in _KNOWN_SERVERS:
        return Judgement(
            Effect.UNREADABLE, "is for a kind of server whose SQL ssisexpr cannot analyse"
        )
    try:
        tokens = tokenize_strictly(sql, server)
    except UnreadableError as error:
        return Judgement(Effect.UNREADABLE, f"has {error.cause}")
    found = [Judgement(Effect.READS)]
    found += _tsql_verdicts(sql, tokens) if server == "mssql" else _verdicts(sql, tokens, server)
    found += _reaching_names(tokens, server)
    if max(found).effect == Effect.CHANGES and server in ("mssql", "mysql"):
        found += _other_databases(tokens, server, url)
    return max(found, key=lambda verdict: verdict.effect)


def _changes(word: str) -> Judgement:
    return Judgement(Effect.CHANGES, f"has {word}, so it does more than read")


def _outside(what: str) -> Judgement:
    return Judgement(Effect.OUTSIDE, f"has {what}, which reaches beyond the database's tables")


def _unknown(token: Token) -> Judgement:
    start = show(token.text) if not token.is_string else "a string"
    return Judgement(Effect.UNREADABLE, f"has a statement that starts with {start}")


def _definition(tokens: Tokens, at: int) -> Judgement:
    """Of CREATE, ALTER or DROP."""
    kind = at + 1
    while word_at(tokens, kind) in _MODIFIERS and kind < at + 6:
        kind += 1
    words = f"{tokens[at].word} {word_at(tokens, kind)}".strip(" ;")
    return _changes(words) if word_at(tokens, kind) in _TABLE_PARTS else _outside(words)


def _tsql_verdicts(sql: str, tokens: Tokens) -> Iterator[Judgement]:
    for at, token in enumerate(tokens):
        before, word, after = word_at(tokens, at - 1), token.word, word_at(tokens, at + 1)
        starts_batch = at == 0 or (before == "GO" and "\n" in sql[tokens[at - 1].end : token.start])
        is_label = token.is_name and after == ":"
        if (starts_batch or before == ";") and word not in _TSQL_STARTS and not is_label:
            # A batch may start with a procedure's bare name, or with ODBC's {call ...}.
            is_call = starts_batch and (token.is_name or word == "{")
            yield Judgement(Effect.PROCEDURE, "calls a procedure") if is_call else _unknown(token)
        elif word in ("EXEC", "EXECUTE") or (word == "CALL" and before.endswith(("{", "="))):
            yield Judgement(Effect.PROCEDURE, f"has {word}, which runs a procedure or other SQL")
        elif word in _TSQL_OUTSIDE or (word == "DBCC" and after != "CHECKIDENT"):
            yield _outside(word)
        elif (word, after) in _TSQL_OUTSIDE_PAIRS and word_at(tokens, at + 2) not in (".", "AS"):
            yield _outside(f"{word} {after}")
        elif word == "RECEIVE" and before not in _BEFORE_COLUMN:
            yield _outside(word)
        elif word in _DEFINING:
            yield _definition(tokens, at)
        elif (word, after) in (("NEXT", "VALUE"), ("SET", "IDENTITY_INSERT")):
            yield _changes(f"{word} {after}")
        elif word == "DBCC" or (word in _TSQL_CHANGING and after not in ("JOIN", "UNION")):
            yield _changes(word)


def _verdicts(sql: str, tokens: Tokens, server: str) -> Iterator[Judgement]:
    """For the servers that end each statement with a semicolon."""
    for statement in filter(None, split_at(tokens, ";")):
        yield _first_word(statement, server)
        yield from _later_words(statement, server)
        for name in _unknown_calls(sql, statement, server):
            cause = f"calls {show(name)}, a function that may do more than read"
            yield Judgement(Effect.PROCEDURE, cause)


def _first_word(statement: Tokens, server: str) -> Judgement:
    word = statement[0].word
    if word in _QUERIES:
        return Judgement(Effect.READS)
    if word in _DEFINING:
        return _definition(statement, 0)
    if word in _CALLS or word == "{":
        return Judgement(Effect.PROCEDURE, "runs a procedure or other SQL")
    if word in _OUTSIDE:
        return _outside(word)
    # With more words, BEGIN opens a block of code in MariaDB and Oracle.
    rest = {token.word for token in statement[1:2]}
    is_transaction = word in _TRANSACTIONS and rest <= {"TRANSACTION", "WORK", "TO"}
    if word in _CHANGING or word in ("TRUNCATE", "REPLACE") or is_transaction:
        return _changes(word)
    return _unknown(statement[0])


def _later_words(statement: Tokens, server: str) -> Iterator[Judgement]:
    defines = statement[0].word in _DEFINING
    for at, token in enumerate(statement):
        before, word, after = word_at(statement, at - 1), token.word, word_at(statement, at + 1)
        if word in ("OUTFILE", "DUMPFILE") and before == "INTO":
            yield _outside(f"INTO {word}")
        elif word == "@" and server == "oracle":
            yield _outside("a database link")
        elif defines and word in ("DIRECTORY", "EXTERNAL"):
            yield _outside(word)
        elif defines and word == "ENGINE" and server == "mysql":
            if word_at(statement, at + 1 + (after == "=")) not in _MYSQL_ENGINES:
                yield _outside("an ENGINE that may keep its rows elsewhere")
        elif word in _CHANGING and before != "." and (word, after) != ("INSERT", "("):
            yield _changes(word)
        elif word == "NEXTVAL" or (word, after) == ("NEXT", "VALUE"):
            yield _changes("a sequence's next value")


def _reaching_names(tokens: Tokens, server: str) -> Iterator[Judgement]:
    for name in names(tokens):
        # PostgreSQL also calls f(x) for x.f, with no brackets.
        if _is_outside_function(name.parts[-1]):
            yield _outside(name.parts[-1].upper())
        elif server == "mssql" and len(name.parts) > 3 and _names_a_table(tokens, name.first):
            yield Judgement(Effect.OUTSIDE, f"names the linked server {show(name.parts[0])}")


def _names_a_table(tokens: Tokens, at: int) -> bool:
    """Whether a name of four parts may be a table's, as it is no column's: db.dbo.t.column."""
    is_column = tokens[at + 2].text.lower() == "dbo"
    return not is_column or word_at(tokens, at - 1) in {"FROM", "JOIN", "USING", *_BEFORE_TARGET}


def _other_databases(tokens: Tokens, server: str, url: str) -> Iterator[Judgement]:
    """For a text that changes tables: the other databases on the server that it may change."""
    from .urls import database_in

    own = {(database_in(url) or "").casefold(), "tempdb" if server == "mssql" else "dbo", ""}
    width = 3 if server == "mssql" else 2
    found = list(names(tokens))
    targets = _targets(tokens, server)
    # Only these may stand for a table that is named elsewhere in the statement.
    changed = {n.parts[0].casefold() for n in found if n.first in targets and len(n.parts) == 1}
    aliases = {
        name.parts[0].casefold()
        for name in found
        if targets.get(name.first) in ("UPDATE", "DELETE") and len(name.parts) == 1
    }
    # A change to a common table expression goes to whatever that reads.
    changes_any = any(
        word_at(tokens, name.first - 1) in ("WITH", ",")
        and word_at(tokens, name.after) in ("AS", "(")
        and name.parts[0].casefold() in changed
        for name in found
        if len(name.parts) == 1
    )
    for name in found:
        is_used = word_at(tokens, name.first - 1) == "USE"
        if (len(name.parts) < width and not is_used) or name.parts[0].casefold() in own:
            continue
        alias = name_at(tokens, name.after + (word_at(tokens, name.after) == "AS"))
        is_table = word_at(tokens, name.first - 1) in ("FROM", "JOIN", "USING") or server == "mssql"
        called = {name.parts[-1].casefold(), alias.parts[0].casefold()}
        if is_used or name.first in targets or (is_table and (changes_any or called & aliases)):
            yield Judgement(Effect.OUTSIDE, f"may change another database, {show(name.parts[0])}")


def _targets(tokens: Tokens, server: str) -> dict[int, str]:
    """Where the names of the tables that are changed may start, and the word that leads there."""
    found: dict[int, str] = {}
    verb, depth, expects = "", 0, False
    for at, token in enumerate(tokens):
        word = token.word
        if depth or (expects and (word_at(tokens, at - 1), word) == ("TOP", "(")):
            depth += (word == "(") - (word == ")")
        elif word in _BEFORE_TARGET or word in ("INDEX", "TRIGGER"):
            verb, expects = word, word in _BEFORE_TARGET
        elif word in ("SET", "SELECT", "WHERE", "VALUES", "(", ";"):
            verb, expects = "", False
        elif expects:
            expects = word in ("FROM", "TOP", "PERCENT", "IF", "NOT", "EXISTS", "IGNORE")
            found[at] = verb
        elif verb:  # a list of tables, or the table of an index
            is_joined = word == "JOIN" and server == "mysql" and verb == "UPDATE"
            expects = word == "," or is_joined or (word == "ON" and verb in ("INDEX", "TRIGGER"))
    return found


# Which of the functions that a statement calls may do more than work out a value

# A function of SQL Server cannot change a table, and SQLite has none but its own.
_DIALECTS = {"postgresql": "postgres", "mysql": "mysql", "oracle": "oracle"}
_OUTSIDE_FUNCTIONS = (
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


def _is_outside_function(name: str) -> bool:
    """Whether a server's own function of this name reaches a file, a process or another server."""
    return name.lower().startswith(_OUTSIDE_FUNCTIONS)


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


def _unknown_calls(sql: str, statement: Tokens, server: str) -> list[str]:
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
