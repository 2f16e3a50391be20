"""What statements define, change and need, as far as their tokens tell. Nothing is refused."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import field, fields

from ...dataclass import dataclass
from ...errors import Error
from ...sqltext.names import name_at, names
from ...sqltext.statements import CHANGES, MODULES, cut_statements, find, outermost
from ...sqltext.tokens import Tokens, mentions, tokenize, word_at, word_set
from ..runtime.procedures import IDLE_PROCEDURES
from ..schema import Key, ObjectName, fold

Names = dict[Key, ObjectName]

_OBJECTS = ("TABLE", "SYNONYM", "SEQUENCE", "TYPE", "AGGREGATE", *MODULES)
_BEFORE_TABLES = word_set("FROM JOIN APPLY USING")
_BEFORE_OBJECTS = _BEFORE_TABLES | word_set("""
    INSERT INTO UPDATE DELETE MERGE REFERENCES EXEC EXECUTE TABLE FOR IDENTITY_INSERT
""")
_DEEPEST_LITERAL = 4


@dataclass
class Contents:
    """Each is by `ObjectName.key`. Temporary tables are left out."""

    defines: Names = field(default_factory=dict)  # databases and schemas too
    alters: Names = field(default_factory=dict)
    drops: Names = field(default_factory=dict)
    inserts: Names = field(default_factory=dict)  # MERGE too
    updates: Names = field(default_factory=dict)
    deletes: Names = field(default_factory=dict)  # TRUNCATE too
    reads: Names = field(default_factory=dict)
    calls: Names = field(default_factory=dict)
    needs: Names = field(default_factory=dict)  # all that may be a name of an object or a type
    parents: Names = field(default_factory=dict)  # to which its foreign keys refer
    defaults: Names = field(default_factory=dict)  # the tables to which ALTER adds a default
    bodies: dict[Key, Contents] = field(default_factory=dict)  # of the modules that it defines
    is_dynamic: bool = False  # it runs SQL that it computes, or a system procedure

    @property
    def rows(self) -> Names:
        """The tables whose rows it changes."""
        return self.inserts | self.updates | self.deletes

    @property
    def uses_rows(self) -> bool:
        return bool(self.rows or self.reads or self.calls)

    @property
    def writes(self) -> Names:
        return self.defines | self.alters | self.drops | self.rows

    def add(self, other: Contents) -> None:
        for each in fields(self):
            mine = getattr(self, each.name)
            mine |= getattr(other, each.name)
            setattr(self, each.name, mine)


def contents_of(tokens: Tokens, database: str, depth: int = 0) -> Contents:
    """Of one statement that encloses no other, or of a condition."""
    reader = _Reader(tokens, database)
    verb = word_at(tokens, 0)
    if verb in ("CREATE", "ALTER", "DROP"):
        reader.definition(verb)
    elif verb in ("ENABLE", "DISABLE"):
        reader.note(reader.found.alters, find(tokens, ["ON"]) + 1)
    elif verb == "DBCC" and word_at(tokens, 1) == "CHECKIDENT" and len(tokens) > 3:
        with suppress(Error):
            inner = _Reader(tokenize(tokens[3].text, "mssql"), database)
            inner.note(reader.found.alters, 0)
    else:
        reader.data(depth)
    if verb not in ("DROP", "GRANT", "DENY", "REVOKE"):
        reader.mentions()
    return reader.found


class _Reader:
    def __init__(self, tokens: Tokens, database: str) -> None:
        self.tokens, self.database, self.found = tokens, database, Contents()

    def name(self, at: int) -> ObjectName | None:
        if at >= len(self.tokens) or not self.tokens[at].is_identifier:
            return None
        parts = name_at(self.tokens, at).parts
        is_local = len(parts) < 4 and parts[-1][:1] not in ("", "#")
        return ObjectName.of(parts, self.database) if is_local else None

    def note(self, kind: Names, at: int) -> ObjectName | None:
        if name := self.name(at):
            kind[name.key] = name
        return name

    def mentions(self) -> None:
        tokens, found = self.tokens, self.found
        is_definition = word_at(tokens, 1) in ("TABLE", "TYPE")
        for parts, first, _ in names(tokens):
            before = word_at(tokens, first - 1)
            is_type = tokens[first - 1].is_name and word_at(tokens, first - 2) in ("(", ",", "ADD")
            is_listed = before == "," and not is_definition and word_at(tokens, 0) != "INSERT"
            if before in _BEFORE_OBJECTS or parts[1:] or is_type or is_listed:
                self.note(found.needs, first)
            if before == "REFERENCES":
                self.note(found.parents, first)
            elif before in _BEFORE_TABLES and not found.bodies:
                self.note(found.reads, first)
        for name in list(found.writes.values()):
            found.needs[name.key[:2]] = name._replace(name="")

    def definition(self, verb: str) -> None:
        tokens, found = self.tokens, self.found
        at = 3 if word_at(tokens, 1) == "OR" else 1
        kind, start = word_at(tokens, at), at + 1
        if (kind, word_at(tokens, start)) == ("EXTERNAL", "TABLE"):
            kind, start = "TABLE", start + 1
        start += 2 * (word_at(tokens, start) == "IF")
        into = {"CREATE": found.defines, "ALTER": found.alters, "DROP": found.drops}[verb]
        if start >= len(tokens):
            return
        if kind in ("DATABASE", "SCHEMA"):
            own = tokens[start].text
            name = ObjectName(own) if kind == "DATABASE" else ObjectName(self.database, own)
            into[name.key] = name
            if word_at(tokens, start + 1) == "TRANSFER":
                found.is_dynamic = True
                if moved := self.note(found.alters, start + 2 + 2 * self._has("::")):
                    found.defines[moved._replace(schema=own).key] = moved._replace(schema=own)
        elif kind in _OBJECTS:
            self._object(verb, kind, start, into)
        elif self._has("INDEX"):
            self.note(found.alters, find(tokens, ["ON"]) + 1)

    def _has(self, word: str) -> bool:
        return find(self.tokens, [word]) < len(self.tokens)

    def _object(self, verb: str, kind: str, start: int, into: Names) -> None:
        tokens, found = self.tokens, self.found
        name = self.note(into, start)
        if verb == "DROP":
            for at in (at for at, word in outermost(tokens) if word == ","):
                self.note(into, at + 1)
        elif name and kind == "TABLE" and verb == "ALTER" and self._has("DEFAULT"):
            if self._has("FOR"):
                found.defaults[name.key] = name
        elif name and kind in (*MODULES, "SYNONYM"):
            if kind == "TRIGGER":
                self.note(found.needs, find(tokens, ["ON"]) + 1)
            body = found.bodies[name.key] = Contents()
            first = find(tokens, ["AS", "FOR"] if kind == "SYNONYM" else ["AS"]) + 1
            for statement in cut_statements(tokens[first:]):
                if word_at(statement, 0) not in ("CREATE", "ALTER"):
                    body.add(contents_of(statement, self.database, _DEEPEST_LITERAL))

    def data(self, depth: int) -> None:
        tokens, found = self.tokens, self.found
        verb = find(tokens, (*CHANGES, "TRUNCATE", "SELECT"))
        word = word_at(tokens, verb)
        if word in (*CHANGES, "TRUNCATE") and word_at(tokens, 0) not in ("GRANT", "DENY", "REVOKE"):
            kinds = {"UPDATE": found.updates, "DELETE": found.deletes, "TRUNCATE": found.deletes}
            at = verb + 1 + (word_at(tokens, verb + 1) in ("INTO", "FROM", "TABLE"))
            self.note(kinds.get(word, found.inserts), self._behind_alias(at))
        elif word == "SELECT" and (name := self.note(found.defines, find(tokens, ["INTO"]) + 1)):
            found.inserts[name.key] = name
        if (call := find(tokens, ("EXEC", "EXECUTE"))) < len(tokens):
            self._call(call + 1 + 2 * (word_at(tokens, call + 2) == "="), depth)

    def _behind_alias(self, at: int) -> int:
        """Where the table stands that the target of an UPDATE or a DELETE means."""
        tokens = self.tokens
        if at < len(tokens) and word_at(tokens, at + 1) != "." and self._has("FROM"):
            for _, first, after in names(tokens):
                alias = after + (word_at(tokens, after) == "AS")
                is_table = word_at(tokens, first - 1) in _BEFORE_TABLES and alias < len(tokens)
                if is_table and fold(tokens[alias].text) == fold(tokens[at].text):
                    return first
        return at

    def _call(self, at: int, depth: int) -> None:
        tokens, found = self.tokens, self.found
        name = self.name(at)
        own = fold(name.name) if name else "sp_executesql"
        texts = [each.text for each in tokens[at:] if each.is_string]
        if own in IDLE_PROCEDURES:
            return
        if name and own not in ("sp_executesql", "sp_rename", "sp_msforeachtable"):
            found.calls[name.key] = name
            return
        found.is_dynamic = True
        is_literal = own == "sp_executesql" and texts and depth < _DEEPEST_LITERAL
        if is_literal and mentions(texts[0], "CREATE", "ALTER", "DROP", *CHANGES):
            with suppress(Error):
                for statement in cut_statements(tokenize(texts[0], "mssql")):
                    found.add(contents_of(statement, self.database, depth + 1))
