"""Matching a package's parameters to the markers in its SQL."""

from collections.abc import Sequence
from string import digits

from ...errors import InputError, UnsupportedError, show
from ...sqltext.names import name_at
from ...sqltext.tokens import Tokens, edited, tokenize, word_at
from ..names import counted

Mapped = Sequence[tuple[str, object]]
"""Each value, under the name that the package gives it: `0`, `Parameter0:Input`, `@Year:Input`."""


def bind(sql: str, server: str, mapped: Mapped) -> tuple[str, tuple[object, ...]]:
    """The text with a question mark for each value, and the values in the order of the markers."""
    if not mapped:
        return sql, ()
    names = [_input_name(name) for name, _ in mapped]
    values = [value for _, value in mapped]
    tokens = tokenize(sql, server)
    markers = [at for at, token in enumerate(tokens) if token.word == "?"]
    are_named = all(name.startswith("@") for name in names)
    if are_named and not markers:
        return _bind_variables(sql, tokens, dict(zip(map(str.upper, names), values, strict=True)))
    require_markers(len(markers), len(values))
    if are_named and server == "mssql":
        return _bind_arguments(sql, tokens, markers, names, values)
    numbers = [name[len(name.rstrip(digits)) :] for name in names]
    for first in (0, 1):  # OLE DB counts from 0, and ODBC from 1
        wanted = [str(first + at) for at in range(len(values))]
        if sorted(numbers) == sorted(wanted) and not are_named:
            by_number = dict(zip(numbers, values, strict=True))
            return sql, tuple(by_number[number] for number in wanted)
    return sql, tuple(values)


def require_markers(markers: int, values: int) -> None:
    if markers != values:
        message = (
            f"the query has {counted(markers, 'question mark')}, but {counted(values, 'value')}"
        )
        raise InputError(message, code="database")


def _input_name(saved: str) -> str:
    name, _, direction = saved.strip().partition(":")
    if direction.lower() not in ("", "input"):
        raise UnsupportedError(f"the parameter {show(name)} is not an input, but {show(direction)}")
    return name


def _bind_variables(
    sql: str, tokens: Tokens, values: dict[str, object]
) -> tuple[str, tuple[object, ...]]:
    """ADO.NET markers a parameter by its name."""
    edits, ordered, is_call = [], [], False
    for at, token in enumerate(tokens):
        is_call = token.word in ("EXEC", "EXECUTE") or (
            is_call and token.word not in (";", "WHERE")
        )
        last = at + (token.word == "@" and at + 1 < len(tokens))  # only T-SQL joins the two
        name = sql[token.start : tokens[last].end].upper()
        if name in values and not (is_call and word_at(tokens, last + 1) == "="):
            edits.append((token.start, tokens[last].end, "?"))
            ordered.append(values[name])
    return edited(sql, edits), tuple(ordered)


def _bind_arguments(
    sql: str, tokens: Tokens, markers: list[int], names: list[str], values: list[object]
) -> tuple[str, tuple[object, ...]]:
    """Each value goes to the procedure's parameter of its name, wherever that stands."""
    words = [token.word for token in tokens]
    if words[:2] == ["{", "CALL"] and words[-2:] == [")", "}"] and "(" in words:
        # ODBC's spelling of a call has no place for names.
        opening = tokens[words.index("(")]
        edits = [(tokens[0].start, tokens[1].end, "EXEC"), (opening.start, opening.end, " ")]
        sql = edited(sql, [*edits, (tokens[-2].start, tokens[-1].end, "")])
        return bind(sql, "mssql", list(zip(names, values, strict=True)))
    written = [word_at(tokens, at - 2).upper() if words[at - 1] == "=" else "" for at in markers]
    given = [name.upper() for name in names]
    by_name = dict(zip(given, values, strict=True))
    if sorted(written) == sorted(by_name):
        return sql, tuple(by_name[name] for name in written)
    if len(by_name) < len(given) or not _is_argument(tokens, markers[0]):
        return sql, tuple(values)
    unplaced = [name for name in names if name.upper() not in written]
    bare = [at for at, name in zip(markers, written, strict=True) if not name]
    if len(bare) != len(unplaced) or not all(name[1:].isidentifier() for name in unplaced):
        message = f"the procedure call has no parameter {show((unplaced or names)[0])}"
        raise InputError(message, code="database")
    for at in range(bare[0], len(tokens)):  # after a name, SQL Server wants every argument named
        if words[at] in (";", "WITH"):
            break
        if words[at] == "," and word_at(tokens, at + 1) != "?" and word_at(tokens, at + 2) != "=":
            raise UnsupportedError(
                f"the parameter {show(unplaced[0])} is followed by an argument that has no name"
            )
    placed = dict(zip(bare, unplaced, strict=True))
    edits = [(tokens[at].start, tokens[at].start, f" {name} = ") for at, name in placed.items()]
    order = [name or placed[at].upper() for at, name in zip(markers, written, strict=True)]
    return edited(sql, edits), tuple(by_name[name] for name in order)


def _is_argument(tokens: Tokens, marker: int) -> bool:
    """Whether only a procedure's name and a list of values come before the marker."""
    calls = [at + 1 for at in range(marker) if tokens[at].word in ("EXEC", "EXECUTE")]
    start = calls[-1] if calls else 0  # a batch may start with the bare name
    name = name_at(tokens, start + 2 * (word_at(tokens, start + 1) == "="))  # EXEC @status = name
    if name.parts[-1].upper() in ("SP_EXECUTESQL", "SELECT"):
        return False
    return all(
        token.kind != "word" or token.word in ("NULL", "DEFAULT")
        for token in tokens[name.after : marker]
    )
