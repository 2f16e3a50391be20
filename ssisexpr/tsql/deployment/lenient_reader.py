"""Reading a batch of a schema, which may hold stray queries and objects that cannot exist here."""

from __future__ import annotations

from ...errors import Error, UnsupportedError
from ...sqltext.batches import RawBatch, UnsupportedSqlError
from ...sqltext.names import name_at
from ...sqltext.statements import MODULES, cut_statements, find
from ...sqltext.tokens import Tokens, word_at, word_set
from ..runtime.planning import first_select
from ..schema import fold
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.batches import BatchReader
from ..syntax.cursor import Cursor

# What cannot be done to one of these would leave the rows of some table other than they should be.
_NEEDED = word_set("DATABASE TABLE INDEX UNIQUE CLUSTERED NONCLUSTERED SCHEMA SEQUENCE")
_KIND_WORDS = word_set("""
    APPLICATION ASYMMETRIC AUDIT BROKER CATALOG COLUMN CREDENTIAL DATA DATABASE ENCRYPTION EVENT
    EXTERNAL FILE FORMAT KEY MASTER MESSAGE NOTIFICATION POLICY SCOPED SECURITY SERVER SESSION
    SOURCE SPECIFICATION SYMMETRIC TABLE TYPE
""")
_ONLY_SHOWS = ("sp_help", "sp_who", "sp_columns", "sp_tables", "sp_spaceused", "sp_depends")


class Unavailable(tree.Node):
    """A statement about an object that cannot exist here."""

    verb: str
    what: str
    reason: str


class LenientReader(BatchReader):
    """It notes each statement's tokens, and passes what a schema can do without."""

    def __init__(self, raw: RawBatch) -> None:
        super().__init__(Cursor(raw))
        self.spans: dict[s.Statement, Tokens] = {}

    def _statement(self) -> s.Statement:
        start = self.cursor.at
        statement = super()._statement()
        self.spans[statement] = self.cursor.tokens[start : self.cursor.at]
        return statement

    def _action(self) -> tree.Node:
        cursor, start = self.cursor, self.cursor.at
        try:
            action = super()._action()
        except Error as error:
            found = cut_statements(cursor.tokens[start:-1])
            if not found or (passed := _passed(found[0], error)) is None:
                raise
            cursor.at = start + len(found[0])
            while isinstance(passed, Unavailable) and _goes_on(cursor):
                cursor.take()
                cursor.skip_statement()
            return passed
        if isinstance(action, ddl.Drop) and action.kind == "TRIGGER" and cursor.accept("ON"):
            cursor.skip_statement()  # it is on a database or a server, so it was never created
            return s.Nothing()
        return s.Nothing() if _only_shows(action) else action

    def _undeclared(self, start: int) -> dict[str, int]:
        """The variable in a rule, which is not created, needs no DECLARE."""
        is_passed = any(isinstance(each.action, Unavailable) for each in self.spans)
        return {} if is_passed else super()._undeclared(start)


def _goes_on(cursor: Cursor) -> bool:
    """Whether a word that usually starts a statement is part of one, as in a security policy."""
    if cursor.word in ("ALTER", "DROP"):
        return cursor.peek().word in ("FILTER", "BLOCK", "FILE", "EVENT", "TARGET", "MEMBER")
    before = cursor.tokens[cursor.at - 1].word
    return cursor.word in ("INSERT", "UPDATE", "DELETE") and before in ("AFTER", "BEFORE")


def _passed(tokens: Tokens, error: Error) -> tree.Node | None:
    """What stands for a statement that cannot be read, unless it is needed."""
    verb, kind, end = word_at(tokens, 0), word_at(tokens, 1), len(tokens)
    if verb in ("SELECT", "WITH") and find(tokens, ["INTO", "INSERT", "UPDATE", "DELETE"]) == end:
        assigns = any(
            each.kind == "variable" and word_at(tokens, at + 1).endswith("=")
            for at, each in enumerate(tokens)
        )
        return None if assigns else s.Nothing()
    if not isinstance(error, UnsupportedError):
        return None
    if verb in ("ENABLE", "DISABLE") and find(tokens, ["DATABASE", "SERVER"]) < end:
        return s.Nothing()
    if verb not in ("CREATE", "ALTER", "DROP") or end < 3:
        return None
    reason, is_mistaken = error.message, isinstance(error, UnsupportedSqlError)
    if is_mistaken or (kind in _NEEDED and (verb, kind) != ("CREATE", "TABLE")):
        return None
    at = 4 if kind == "OR" else 2
    while kind not in ("TABLE", *MODULES) and word_at(tokens, at) in _KIND_WORDS:
        at += 1
    words = " ".join(each.text.lower() for each in tokens[3 if kind == "OR" else 1 : at])
    is_named = at < end and tokens[at].is_identifier and word_at(tokens, at + 1) != "PASSWORD"
    name = ".".join(name_at(tokens, at).parts) if is_named else ""
    if words == "security policy":
        reason = "the embedded database has no logins"
    return Unavailable(verb, f"the {words} {name}".strip(), reason)


def _only_shows(node: tree.Node) -> bool:
    if isinstance(node, s.Execute):
        return fold(node.procedure[-1]).startswith(_ONLY_SHOWS)
    if not (isinstance(node, s.Data) and isinstance(node.body, tree.Query)):
        return False
    select = first_select(node.body)
    return not (select and (select.into or any(item.variable for item in select.items)))
